"""The lists of calls and runs, and the search box."""

import functools
from operator import attrgetter

from starlette.responses import Response

from groundcall.console.filters import Chosen
from groundcall.console.pagination import page_of
from groundcall.console.refusal import missing
from groundcall.console.text import RUN_STATUSES
from groundcall.console.visit import Visit
from groundcall.core.states import Status
from groundcall.staff.standing import headline_of

ROWS = 50


def calls(visit: Visit) -> Response:
    chosen = Chosen.of(visit.request.query_params)
    search = functools.partial(visit.ledger.calls, chosen.filters(), may_give_up=True)
    return visit.page(
        "calls.html",
        chosen=chosen,
        statuses={status.value: headline_of(status) for status in Status},
        page=page_of(visit, search, attrgetter("id"), size=ROWS, newest_first=True),
    )


def runs(visit: Visit) -> Response:
    chosen = Chosen.of(visit.request.query_params)
    search = functools.partial(visit.ledger.runs, chosen.filters(), may_give_up=True)
    return visit.page(
        "runs.html",
        chosen=chosen,
        statuses={status: words for status, (words, _) in RUN_STATUSES.items()},
        page=page_of(visit, search, attrgetter("run.id"), size=ROWS, newest_first=True),
    )


def find(visit: Visit) -> Response:
    """An id leads to its page, and anything else to the calls, or else the runs, that it matches."""
    ledger, typed = visit.ledger, (visit.query("q") or visit.query("id") or "").strip()
    if ledger.visible("call", [typed]):
        return visit.redirect("calls", typed)
    if ledger.visible("run", [typed]):
        return visit.redirect("runs", typed)
    if ledger.has_conversation(typed):
        return visit.redirect("conversation", id=typed)
    # A name with a space in it is one value, if anything has it.
    for reading in [f'"{typed}"', typed] if " " in typed and ":" not in typed else [typed]:
        filters = Chosen.of({"q": reading}).filters()
        for address, search in (("calls", ledger.calls), ("runs", ledger.runs)):
            found = search(filters, limit=1, newest_first=True, may_give_up=True)
            if typed and (found.rows or found.stopped_at):
                return visit.redirect(address, q=reading)
    raise missing("call, run, conversation, customer or record for", typed)
