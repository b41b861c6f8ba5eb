"""Recording a person's decision. Nothing here executes a tool."""

from collections.abc import Callable

from starlette.responses import Response

from groundcall.console import pages
from groundcall.console.visit import Refusal, Visit
from groundcall.core.errors import DecisionError
from groundcall.core.states import Status
from groundcall.ledger.records import Call

_STALE = "Your decision was not recorded: this call changed after you opened it."


def approve(visit: Visit, id: str) -> Response:
    return _decide(visit, id, Status.APPROVED, visit.ledger.approve)


def deny(visit: Visit, id: str) -> Response:
    return _decide(visit, id, Status.DENIED, visit.ledger.deny)


def settle(visit: Visit, id: str) -> Response:
    if visit.form.get("happened") not in ("yes", "no"):
        raise Refusal(400, "Nothing was recorded", "Go back, and say whether it happened.")
    happened = visit.form["happened"] == "yes"
    return _decide(
        visit, id, Status.OK if happened else Status.FAILED, visit.ledger.settle, happened=happened
    )


def _decide(visit: Visit, id: str, status: Status, record: Callable[..., Call], **more: bool) -> Response:
    call = pages.current_call(visit, id)
    # The ledger would let a denial overrule an approval that this person never saw.
    if visit.form.get("seen") == str(len(call.moves)):
        try:
            record(id, by=visit.person, reason=visit.form.get("reason", "").strip(), **more)
        except DecisionError as error:
            return pages.call(visit, id, refused=f"Your decision was not recorded. {error}")
    elif not _is_second_click(visit, call, status):
        return pages.call(visit, id, refused=_STALE)
    return visit.redirect("calls", id)


def _is_second_click(visit: Visit, call: Call, status: Status) -> bool:
    """A worker may have taken the call further since the first."""
    return call.status is not Status.PENDING and any(
        (str(seen), move.status, move.by) == (visit.form.get("seen"), status, visit.person)
        for seen, move in enumerate(call.moves)
    )
