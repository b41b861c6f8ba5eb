"""Recording a person's decision. Nothing here executes a tool."""

from typing import Any

from starlette.responses import Response

from groundcall.console import edit_form, pages
from groundcall.console.permitted import Decision
from groundcall.console.queue_pages import Place
from groundcall.console.visit import Visit
from groundcall.core.errors import DecisionError, NewMessagesError, UsageError
from groundcall.core.states import Status
from groundcall.ledger.records import Call

_CHANGED = "This call changed after you opened it."
_NEW_MESSAGES = "The customer has written since you opened this call. Read that, and decide again."


def approve(visit: Visit, id: str) -> Response:
    call = visit.ledger.call_to_decide(id)
    return _decide(visit, call, "approve", Status.APPROVED, seen=_seen(visit), **_typed(visit, "note"))


def edit(visit: Visit, id: str) -> Response:
    call = visit.ledger.call_to_decide(id)
    try:
        arguments = edit_form.changes(call, visit.ledger.parameters(call), visit.form)
    except UsageError as error:
        return pages.call(visit, id, code=400, refused=str(error))
    if not arguments:
        return pages.call(visit, id, code=400, refused="You changed no value. Change one, or press Approve.")
    details = {"arguments": arguments, "seen": _seen(visit), **_typed(visit, "note")}
    return _decide(visit, call, "approve", Status.CANCELLED, **details)


def deny(visit: Visit, id: str) -> Response:
    call = visit.ledger.call_to_decide(id)
    return _decide(visit, call, "deny", Status.DENIED, seen=_seen(visit), **_typed(visit, "reason", "note"))


def settle(visit: Visit, id: str) -> Response:
    call = visit.ledger.call_to_decide(id)
    if visit.form.get("happened") not in ("yes", "no"):
        return pages.call(visit, id, code=400, refused="Say whether it happened.")
    happened = visit.form["happened"] == "yes"
    details = {"happened": happened, "was": call.status, **_typed(visit, "reason")}
    return _decide(visit, call, "settle", Status.OK if happened else Status.FAILED, **details)


def dismiss(visit: Visit, id: str) -> Response:
    call = visit.ledger.call_to_decide(id)
    if call.dismissed and call.dismissed.by != visit.person:
        return pages.call(visit, id, code=409, refused=_CHANGED)
    if not (call.dismissed or visit.ledger.view(call).state.can_dismiss):
        refused = "Only a call that was approved and will never be done can be dismissed."
        return pages.call(visit, id, code=409, refused=refused)
    return _decide(visit, call, "dismiss", call.status, **_typed(visit, "note"))


def _decide(visit: Visit, call: Call, decision: Decision, leads_to: Status, **details: Any) -> Response:
    """`leads_to` is the status that this decision gives the call, by which a second click is known."""
    place = Place.around(call, pages.carried(visit), visit.ledger.now())
    is_second_click = _is_second_click(visit, call, leads_to)
    if not is_second_click and _has_changed(visit, call):
        return pages.call(visit, call.id, code=409, refused=_CHANGED)
    try:
        # Only the ledger can tell the same edit sent twice from a different one.
        if not is_second_click or call.replaced_by:
            call = visit.ledger.decide(decision, call.id, **details)
    except NewMessagesError:
        return pages.call(visit, call.id, code=409, refused=_NEW_MESSAGES)
    except DecisionError as error:
        return pages.call(visit, call.id, code=409, refused=str(error))
    except UsageError as error:
        return pages.call(visit, call.id, code=400, refused=str(error))
    return visit.redirect("calls", call.id, **place.parameters)


def _typed(visit: Visit, *names: str) -> dict[str, str]:
    return {name: visit.form.get(name, "").strip() for name in names}


def _seen(visit: Visit) -> int:
    """A form that does not say has seen none of the customer's later messages."""
    seen = visit.form.get("seen", "")
    return int(seen) if seen.isdecimal() and len(seen) < 10 else 0


def _has_changed(visit: Visit, call: Call) -> bool:
    """The ledger would let a denial overrule an approval that this person never saw."""
    now = pages.as_shown(visit.ledger.view(call))
    is_warned = visit.form.get("repeat", now["repeat"]) == now["repeat"]
    return visit.form.get("moves", "0") != now["moves"] or not is_warned


def _is_second_click(visit: Visit, call: Call, status: Status) -> bool:
    """A worker may have taken the call further since the first. A colleague must not have."""
    shown = visit.form.get("moves", "0")
    decided = [(str(place), move.status, move.by) for place, move in enumerate(call.moves) if move.by]
    return call.status is not Status.PENDING and decided[-1:] == [(shown, status, visit.person)]
