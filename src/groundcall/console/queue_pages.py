"""A queue's page, and the call that comes next in it."""

import functools
from collections.abc import Mapping
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from starlette.responses import Response

from groundcall.console.filters import Chosen
from groundcall.console.pagination import page_of
from groundcall.console.queues import QUEUES
from groundcall.console.visit import Visit
from groundcall.core.states import Status
from groundcall.ledger.records import Call
from groundcall.ledger.search import Filters
from groundcall.staff.standing import state_of

_ROWS = 20
_LOOK_AHEAD = 50


class Place(NamedTuple):
    """The queue that a person is working through, and how they have narrowed it."""

    name: str
    chosen: Chosen

    @classmethod
    def of(cls, name: str, query: Mapping[str, str]) -> "Place":
        return cls(name, Chosen(Chosen.of(query).without("status")))

    @classmethod
    def around(cls, call: Call, query: Mapping[str, str], now: datetime) -> "Place":
        """A call's address names the queue only where its own state does not."""
        name = "approvals"
        if call.status is Status.UNKNOWN or call.is_settled:
            name = "unknown"
        elif call.status is not Status.PENDING and (call.dismissed or state_of(call, now).needs_person):
            name = "stuck"
        return cls.of(query["queue"] if query.get("queue") in QUEUES else name, query)

    @property
    def filters(self) -> Filters:
        return self.chosen.filters() | QUEUES[self.name].filters

    @property
    def parameters(self) -> dict[str, str]:
        """What a link to one of its calls carries, so that the way back and the next call keep to it."""
        return self.chosen.parameters | ({"queue": self.name} if self.name == "stuck" else {})


def approvals(visit: Visit) -> Response:
    return _queue(visit, "approvals")


def unknown(visit: Visit) -> Response:
    return _queue(visit, "unknown")


def stuck(visit: Visit) -> Response:
    return _queue(visit, "stuck")


def _queue(visit: Visit, name: str) -> Response:
    place = Place.of(name, visit.request.query_params)
    search = functools.partial(visit.ledger.calls, place.filters)
    page = page_of(visit, search, attrgetter("id"), size=_ROWS, newest_first=False)
    return visit.page(
        "queue.html",
        place=place,
        page=page,
        views=[visit.ledger.view(call) for call in page.rows],
        matching=visit.ledger.count(place.filters),
    )


def next_call(visit: Visit, place: Place, decided: Call) -> Call | None:
    """The one after it, or at the end the oldest. None that waits only for this person's colleagues."""
    # An edit has a new id, and keeps the place of the call that it replaced.
    for after in (decided.edit_of or decided.id, None):
        for call in visit.ledger.calls(place.filters, limit=_LOOK_AHEAD, after=after).rows:
            has_voted = call.status is Status.PENDING and visit.person in (vote.by for vote in call.votes)
            if call.id != decided.id and not has_voted:
                return call
    return None
