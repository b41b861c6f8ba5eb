"""`groundcall approvals`."""

import getpass
from collections.abc import Callable
from typing import Annotated

from cyclopts import App, Parameter

from groundcall.cli import views
from groundcall.cli.filters import NO_FILTERS, FilterOptions
from groundcall.cli.options import Flag, Json, Many, Reason, Stray, refuse_stray
from groundcall.cli.targets import open_ledger
from groundcall.cli.terminal import agrees, err
from groundcall.core.errors import DecisionError, NewMessagesError, UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.core.states import Status
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call
from groundcall.staff.attention import needing_a_person
from groundcall.staff.standing import state_of
from groundcall.staff.typed import read_value

approvals = App(name="approvals", help="List, show, approve and deny waiting calls.")

_ANY = "any"


@approvals.default
@approvals.command(name="list", sort_key=0)
def list_(
    *words: Stray,
    ledger: str | None = None,
    status: str | None = None,
    needs_person: Flag = False,
    filters: FilterOptions = NO_FILTERS,
    newest_first: Flag = False,
    limit: int = 50,
    after: str | None = None,
    as_json: Json = False,
) -> None:
    """List the calls that wait for approval, or any others, oldest first. This is the default.

    Args:
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        status: Such as approved, denied, ok or failed; or any. By default pending, or any with --failing.
        needs_person: All that wait, are unknown or run too long, or were approved and then not done.
        newest_first: Turn the order round.
        limit: How many to list.
        after: Go on after the call with this id.
        as_json: Print JSON.
    """
    refuse_stray("approvals", words)
    if needs_person and (status or newest_first):
        raise UsageError("--needs-person goes with neither --status nor --newest-first.")
    status = status or (_ANY if needs_person or filters.failing else Status.PENDING)
    if status not in (_ANY, *Status):
        raise UsageError(f"There is no status '{status}'. Use {_ANY}, or one of: {', '.join(Status)}.")
    opened, wanted = open_ledger(ledger), filters.for_ledger()
    wanted["status"] = None if status == _ANY else status

    def fetch(most: int) -> list[Call]:
        if needs_person:
            return needing_a_person(opened, limit=most, after=after, **wanted)
        return opened.calls(limit=most, after=after, newest_first=newest_first, **wanted)

    calls, following = views.page(fetch, limit)
    which = "calls that need a person" if needs_person else "calls" if status == _ANY else f"{status} calls"
    if_none = f"No {'more ' if after else ''}{which}{' match' if filters.is_narrowed else ''}."
    views.list_calls(opened, calls, following, as_json=as_json, if_none=if_none)
    if as_json:
        return
    if calls:
        views.hint("For the records and the conversation: groundcall approvals show ID")
    elif status != _ANY:
        views.hint("Add --needs-person for all that need somebody, or --status any for every call.")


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
    edits: Annotated[Many, Parameter(name="--set")] = None,
    reason: Reason = "",
    note: Reason = "",
    seen: int | None = None,
    as_json: Json = False,
) -> None:
    """Approve a call. A worker or the application's `resume` then executes it.

    Args:
        id: The call.
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        by: Who decides. Your user name on this machine by default.
        edits: Change an argument, as NAME=VALUE. Repeatable. A new call then takes this one's place.
        reason: Kept with the decision.
        note: For staff alone.
        seen: How many of the customer's later messages you have read. `show` numbers them.
        as_json: Print JSON.
    """
    opened, who = open_ledger(ledger), decider(by)
    asked = opened.call(id)
    arguments = _read_edits(opened, asked, edits) if edits else None

    def decide(count: int) -> Call:
        return opened.approve(id, by=who, reason=reason, note=note, arguments=arguments, seen=count)

    call = _having_read(asked, decide, seen=seen, verb="Approve")
    views.show_decision(opened, call, as_json=as_json)
    if as_json:
        return
    if call.status is Status.PENDING:
        views.hint(f"Somebody else has to approve it too: groundcall approvals approve {call.id}")
    elif call.status is Status.APPROVED and call.is_unchecked_edit:
        views.hint(f"It has not run yet. See what the check finds: groundcall approvals show {call.id}")
    elif call.status is Status.APPROVED:
        views.hint("It has not run yet. `groundcall worker` or the application's resume executes it.")


@approvals.command(sort_key=3)
def deny(
    id: str,
    /,
    *,
    ledger: str | None = None,
    by: str | None = None,
    reason: Reason = "",
    note: Reason = "",
    seen: int | None = None,
    as_json: Json = False,
) -> None:
    """Deny a call that is pending, or approved and not yet started.

    Args:
        id: The call.
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        by: Who decides. Your user name on this machine by default.
        reason: The model and the user are told this.
        note: For staff alone.
        seen: How many of the customer's later messages you have read. `show` numbers them.
        as_json: Print JSON.
    """
    opened, who = open_ledger(ledger), decider(by)

    def decide(count: int) -> Call:
        return opened.deny(id, by=who, reason=reason, note=note, seen=count)

    call = _having_read(opened.call(id), decide, seen=seen, verb="Deny")
    views.show_decision(opened, call, as_json=as_json)


@approvals.command(sort_key=4)
def dismiss(
    id: str, /, *, ledger: str | None = None, by: str | None = None, note: Reason = "", as_json: Json = False
) -> None:
    """Say that a call which was approved and then not done has been dealt with.

    Args:
        id: The call.
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        by: Who dealt with it. Your user name on this machine by default.
        note: For staff alone, such as what the customer was told.
        as_json: Print JSON.
    """
    opened = open_ledger(ledger)
    call = opened.call(id)
    state = state_of(call, opened.now())
    if not (state.can_dismiss or call.dismissed):
        raise DecisionError(
            f"Call {id} cannot be dismissed ({state.headline}). That is for an approved call that has ended "
            "without being done, or one done twice. Deny one that waits, and settle one that is unknown."
        )
    views.show_decision(opened, opened.dismiss(id, by=decider(by), note=note), as_json=as_json)


def _read_edits(ledger: Ledger, call: Call, entries: list[str]) -> JsonObject:
    schema, arguments = ledger.queries.parameters(call), JsonObject()
    for entry in entries:
        name, equals, text = entry.partition("=")
        if not equals or name in arguments:
            raise UsageError(
                f"--set takes NAME=VALUE, once for each name, as in amount=45.50; not {entry!r}."
            )
        arguments[name] = read_value(call, schema, name, text)
    return arguments


def _having_read(call: Call, decide: Callable[[int], Call], *, seen: int | None, verb: str) -> Call:
    """`decide` takes the number of messages read. The ledger checks it in the decision's own transaction."""
    count = seen or 0
    while True:
        try:
            return decide(count)
        except NewMessagesError as error:
            count = len(error.said)
            if not count:
                raise UsageError("The customer has written nothing since. Leave out --seen.") from None
            views.show_said_since(call, error.said, err)
        if not agrees(f"{verb} it all the same?"):
            raise DecisionError(
                f"Nothing was decided. If you have read that and still mean it, add --seen {count}"
            )


def decider(by: str | None) -> str:
    if by is None:
        try:
            by = getpass.getuser()
        except (KeyError, OSError):  # A container often runs as a user with no name.
            by = ""
    if not by.strip():
        raise UsageError("Say who decides: pass --by with a name or an email address.")
    return by
