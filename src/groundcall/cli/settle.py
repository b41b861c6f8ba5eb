"""`groundcall settle`."""

from typing import Annotated, Any

from cyclopts import Parameter

from groundcall.cli import views
from groundcall.cli.approvals import decider
from groundcall.cli.options import Flag, Json, Reason
from groundcall.cli.targets import open_ledger
from groundcall.core.errors import DecisionError, UsageError
from groundcall.core.jsontext import loads
from groundcall.core.states import Status
from groundcall.staff.standing import history_of


def settle(
    id: str | None = None,
    /,
    *,
    happened: Annotated[bool | None, Parameter(negative="--not-happened")] = None,
    result: str | None = None,
    correct: Flag = False,
    ledger: str | None = None,
    by: str | None = None,
    reason: Reason = "",
    limit: int = 50,
    after: str | None = None,
    full: Flag = False,
    as_json: Json = False,
) -> None:
    """Say whether a call with an unknown outcome happened. With no id, list such calls.

    Args:
        id: The call. It is only shown unless --happened or --not-happened is given. Leave it out to
            list the unknown calls.
        happened: Whether it had its effect. Look in the system that it acts on first.
        result: With --happened, what the function would have returned, as JSON.
        correct: Reverse an earlier settlement that was wrong.
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        by: Who decides. Your user name on this machine by default.
        reason: Kept with the decision, such as where you looked.
        limit: How many to list.
        after: Go on after the call with this id.
        full: Show every message, and results at their full length.
        as_json: Print JSON.
    """
    if result is not None and not happened:
        raise UsageError("--result is the receipt of a call that happened, so it goes with --happened.")
    if correct and happened is None:
        raise UsageError("--correct goes with --happened or --not-happened.")
    if id is None and happened is not None:
        raise UsageError("Name the call: groundcall settle ID --happened. With no options, it lists them.")
    opened = open_ledger(ledger)
    if id is None:
        calls, following = views.page(
            lambda most: opened.calls(status="unknown", limit=most, after=after), limit
        )
        views.list_calls(opened, calls, following, as_json=as_json, if_none="No unknown calls.")
        if calls and not as_json:
            views.hint("To see one: groundcall settle ID")
    elif happened is None:
        call = opened.call(id)
        views.show_call(opened, call, as_json=as_json, full=full)
        if call.status is Status.UNKNOWN and not as_json:
            views.hint(
                "\nNothing was settled. Look for it in the system that it acts on (its id is its "
                "idempotency key), then add --happened or --not-happened."
            )
    else:
        call = opened.call(id)
        if call.is_settled and happened != (call.status is Status.OK) and not correct:
            raise DecisionError(
                f"Call {id} is settled: {history_of(call)[-1].text}. If that was wrong, add --correct."
            )
        # With `was`, a colleague's settlement of a moment ago is not reversed unseen.
        call = opened.settle(
            id, happened=happened, by=decider(by), reason=reason, result=_json(result), was=call.status
        )
        views.show_decision(opened, call, as_json=as_json)


def _json(text: str | None) -> Any:
    try:
        return None if text is None else loads(text)
    except ValueError as error:
        raise UsageError(f"""--result is not JSON ({error}). Quote it, as in '{{"id": "re_1"}}'.""") from None
