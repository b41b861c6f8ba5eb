"""`groundcall approvals`."""

import getpass
from typing import Literal

from cyclopts import App

from groundcall.cli import views
from groundcall.cli.options import Flag, Json, Reason, Stray, refuse_stray
from groundcall.cli.targets import open_ledger
from groundcall.core.errors import UsageError

approvals = App(name="approvals", help="List, show, approve and deny waiting calls.")


@approvals.default
@approvals.command(name="list", sort_key=0)
def list_(
    *words: Stray,
    ledger: str | None = None,
    status: Literal["pending", "approved", "denied", "expired", "cancelled"] = "pending",
    conversation: str | None = None,
    limit: int = 50,
    after: str | None = None,
    as_json: Json = False,
) -> None:
    """List the calls that wait for approval, oldest first. This is the default.

    Args:
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        status: Approved calls are those that have not started yet.
        conversation: Only this conversation's.
        limit: How many to list.
        after: Go on after the call with this id.
        as_json: Print JSON.
    """
    refuse_stray("approvals", words)
    opened = open_ledger(ledger)
    calls, following = views.page(
        lambda most: opened.calls(status=status, conversation=conversation, limit=most, after=after), limit
    )
    views.list_calls(calls, following, as_json=as_json, if_none=f"No {status} calls.")
    if calls and status == "pending" and not as_json:
        views.hint("For the records and the conversation: groundcall approvals show ID")


@approvals.command(sort_key=1)
def show(id: str, /, *, ledger: str | None = None, full: Flag = False, as_json: Json = False) -> None:
    """Show a call with its records, its scope and its conversation.

    Args:
        id: The call.
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        full: Show every message, and results at their full length.
        as_json: Print JSON.
    """
    opened = open_ledger(ledger)
    views.show_call(opened, opened.call(id), as_json=as_json, full=full)


@approvals.command(sort_key=2)
def approve(
    id: str,
    /,
    *,
    ledger: str | None = None,
    by: str | None = None,
    reason: Reason = "",
    as_json: Json = False,
) -> None:
    """Approve a call. A worker or the application's `resume` then executes it.

    Args:
        id: The call.
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        by: Who decides. Your user name on this machine by default.
        reason: Kept with the decision.
        as_json: Print JSON.
    """
    call = open_ledger(ledger).approve(id, by=decider(by), reason=reason)
    views.show_decision(call, as_json=as_json)
    if not as_json:
        views.hint("It has not run yet. `groundcall worker` or the application's resume executes it.")


@approvals.command(sort_key=3)
def deny(
    id: str,
    /,
    *,
    ledger: str | None = None,
    by: str | None = None,
    reason: Reason = "",
    as_json: Json = False,
) -> None:
    """Deny a call that is pending, or approved and not yet started.

    Args:
        id: The call.
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        by: Who decides. Your user name on this machine by default.
        reason: The model and the user are told this.
        as_json: Print JSON.
    """
    views.show_decision(open_ledger(ledger).deny(id, by=decider(by), reason=reason), as_json=as_json)


def decider(by: str | None) -> str:
    if by is None:
        try:
            by = getpass.getuser()
        except (KeyError, OSError):  # A container often runs as a user with no name.
            by = ""
    if not by.strip():
        raise UsageError("Say who decides: pass --by with a name or an email address.")
    return by
