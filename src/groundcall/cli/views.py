"""Calls and conversations, as the commands show them to people and to scripts."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TypeVar

from rich.console import Console
from rich.table import Table
from rich.text import Text

from groundcall.cli.terminal import err, out, plain, print_json
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject, dumps
from groundcall.core.messages import Message
from groundcall.core.states import Status
from groundcall.gate.notices import describe
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call, Lookup, Move, Run, Total

T = TypeVar("T", Call, Run)

INDENT = 13
_SHOWN = 400
"""Characters of arguments or of a result. The ledger has the rest."""
_LATEST_MESSAGES = 40
_LARGEST_PAGE = 10_000

_LOOKUPS = {
    "unresolved": "was not found",
    "ambiguous": "matches more than one",
    "outage": "could not be looked up",
    "mentioned": "came from the conversation",
    "unmentioned": "is nowhere in the conversation",
    "unverified": "was not checked",
}


def row(name: str, text: str, style: str = "", console: Console = out) -> None:
    """One labelled line. At a terminal, a long one wraps under its own beginning."""
    if not console.is_terminal:
        console.print(label(name) + plain(text).replace("\n", "\n" + " " * INDENT), soft_wrap=True)
        return
    grid = Table.grid()
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    grid.add_row(label(name), Text(plain(text), style))
    console.print(grid)


def label(name: str) -> Text:
    return Text.assemble((f"{name:>{INDENT - 2}}  ", "dim"))


def found(lookup: Lookup) -> str:
    value = f"{lookup.source or lookup.argument} {short(dumps(lookup.value))}"
    if lookup.outcome == "resolved":
        key = "was found" if lookup.key == lookup.value else f"is {lookup.key}"
        return f"{value} {key}" + (f" ({lookup.label})" if lookup.label else "")
    keys = ", ".join(candidate.key for candidate in lookup.candidates)
    return f"{value} {_LOOKUPS[lookup.outcome]}" + (f"; candidates: {keys}" if keys else "")


def short(text: str) -> str:
    return text if len(text) <= _SHOWN else f"{text[:_SHOWN]}..."


def when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC"


def hint(text: str) -> None:
    """Advice for a person, which a pipe does not get."""
    err.print(plain(text), style="dim", soft_wrap=True)


def page(fetch: Callable[[int], list[T]], limit: int) -> tuple[list[T], str | None]:
    """At most `limit` entries, and the `--after` of the next page if there is one."""
    if not 0 < limit <= _LARGEST_PAGE:
        raise UsageError(f"--limit is from 1 to {_LARGEST_PAGE:,}. For more, go on with --after.")
    entries = fetch(limit + 1)
    return entries[:limit], entries[limit - 1].id if len(entries) > limit else None


def list_calls(calls: Sequence[Call], following: str | None, *, as_json: bool, if_none: str) -> None:
    if as_json:
        print_json({"calls": [call_json(call) for call in calls], "next": following})
        return
    for call in calls:
        out.print(f"{call.id}  {when(call.created_at)}", style="bold", soft_wrap=True)
        row(call.status, short(describe(call)))
        _warn(call)
        _show_totals(call)
        if call.status is Status.APPROVED:
            row("message", call.message)
        if call.scope:
            row("scope", short(dumps(call.scope)))
    if not calls:
        out.print(if_none)
    if following:
        hint(f"There are more. Add --after {following}")


def show_call(ledger: Ledger, call: Call, *, as_json: bool, full: bool) -> None:
    """All that a person needs to decide on a call. Its arguments are never cut short."""
    messages = ledger.messages(call.conversation)
    if as_json:
        print_json({**call_json(call), "messages": [message_json(message) for message in messages]})
        return
    row("call", call.id, "bold")
    row("tool", f"{call.tool} ({call.effect})" if call.effect else call.tool)
    row("status", call.status)
    for name, value in call.arguments.items():
        row("argument", f"{name} = {dumps(value)}", "bold")
    for lookup in call.lookups:
        row("lookup", found(lookup), "" if lookup.outcome == "resolved" else "yellow")
        if lookup.record:
            row("record", "\n".join(f"{name} = {dumps(value)}" for name, value in lookup.record.items()))
    _warn(call)
    _show_totals(call)
    row("scope", dumps(call.scope))
    _show_course(call, full)
    if call.run:
        row("run", call.run)
    show_messages(call.conversation, messages, full=full, call=call.id)


def show_decision(call: Call, *, as_json: bool) -> None:
    if as_json:
        print_json(call_json(call))
        return
    row("call", call.id, "bold")
    row("", describe(call))
    _warn(call)
    _show_move(call.moves[-1])


def _warn(call: Call) -> None:
    if call.repeat_of:
        row("repeats", f"{call.repeat_of}, an earlier call with the same arguments", "red")
    if call.provenance == "unchecked":
        row("warning", "The gate could not see the conversation that this came from.", "yellow")


def _show_totals(call: Call) -> None:
    for total in call.totals:
        row("over limit" if total.is_over else "total", str(total), "yellow" if total.is_over else "")


def _show_course(call: Call, full: bool) -> None:
    row("asked", when(call.created_at))
    for move in call.moves:
        _show_move(move)
    if call.status in (Status.PENDING, Status.APPROVED):
        row("expires", when(call.expires_at) if call.expires_at else "never")
    # An approved call's message says why it could not run, if it has been tried.
    if call.message and call.status is not Status.PENDING:
        row("message", call.message)
    if call.error:
        row("error", f"{call.error}. The log of the process that ran it has the rest.")
    if call.blocked_by:
        row("blocked by", call.blocked_by)
    if call.result_json:
        row("result", call.result_json if full else short(call.result_json))


def _show_move(move: Move) -> None:
    by, reason = f" by {move.by}" if move.by else "", f": {move.reason}" if move.reason else ""
    row(move.status, when(move.at) + by + reason)


def show_messages(conversation: str, messages: Sequence[Message], *, full: bool, call: str = "") -> None:
    """People's and models' words are shown whole. `call` is marked where it was answered."""
    out.print()
    out.print(plain(f"Conversation {dumps(conversation)}"), style="bold", soft_wrap=True)
    shown = messages if full else messages[-_LATEST_MESSAGES:]
    if not messages:
        row("", "The ledger has none of its messages.", "dim")
    if left_out := len(messages) - len(shown):
        row("", f"Earlier messages left out: {left_out:,}. --full shows them.", "dim")
    cut = str if full else short
    for message in shown:
        if message.role in ("user", "model"):
            if message.text:
                row(message.role, message.text)
        else:
            row("this call" if call and message.call == call else message.role, cut(message.text), "dim")
        for attachment in message.attachments:
            row("attached", cut(f"{attachment.name or attachment.url or ''} ({attachment.media_type})"))
        for request in message.requests:
            row("model asks", cut(f"{request.name} {request.arguments}"), "dim")


def pick(record: object, fields: str) -> JsonObject:
    """Named one by one, so that a new field in the ledger does not become a promise."""
    return {name: getattr(record, name) for name in fields.split()}


def call_json(call: Call) -> JsonObject:
    return {
        **pick(call, "id tool effect status arguments message result error scope conversation run"),
        **pick(call, "repeat_of blocked_by provenance created_at started_at ended_at expires_at"),
        "lookups": [
            {
                **pick(lookup, "argument value outcome source key label record"),
                "candidates": [pick(candidate, "key label") for candidate in lookup.candidates],
            }
            for lookup in call.lookups
        ],
        "moves": [pick(move, "status at by reason") for move in call.moves],
        "totals": [_total_json(total) for total in call.totals],
    }


def _total_json(total: Total) -> JsonObject:
    return {
        **pick(total, "name total limit per is_over"),
        "within_seconds": total.within.total_seconds() if total.within else None,
        "text": str(total),
    }


def message_json(message: Message) -> JsonObject:
    return {
        **pick(message, "role text call"),
        "requests": [pick(request, "name arguments") for request in message.requests],
        "attachments": [pick(attachment, "media_type name url") for attachment in message.attachments],
    }
