"""The calls that need a person: to decide, to find out what happened, or to tell the customer."""

from typing import Unpack

from groundcall.core.states import Status
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call
from groundcall.ledger.search import Filters
from groundcall.staff.standing import state_of


def running_too_long(
    ledger: Ledger, *, limit: int, after: str | None = None, **filters: Unpack[Filters]
) -> list[Call]:
    """Oldest first. `filters` are those of `Ledger.calls`, and `after` is the last id of the page before."""
    filters["status"] = Status.RUNNING.value
    now, found = ledger.now(), list[Call]()
    while len(found) < limit and (page := ledger.calls(after=after, **filters)):
        found += [call for call in page if state_of(call, now).needs_person]
        after = page[-1].id
    return found[:limit]


def needing_a_person(
    ledger: Ledger, *, limit: int, after: str | None = None, **filters: Unpack[Filters]
) -> list[Call]:
    """Those that wait, are unknown or run too long, were approved and then not done, or were done twice."""
    kinds: list[Filters] = [
        {**filters, "status": Status.PENDING.value},
        {**filters, "status": Status.UNKNOWN.value},
        {**filters, "has_setback": True},
    ]
    found = {call.id: call for kind in kinds for call in ledger.calls(limit=limit, after=after, **kind)}
    found |= {call.id: call for call in running_too_long(ledger, limit=limit, after=after, **filters)}
    return [found[id] for id in sorted(found)[:limit]]
