"""Calls and conversations, as the commands show them to people."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import TypeVar

from rich.console import Console
from rich.table import Table
from rich.text import Text

from groundcall.cli.json_views import call_json, message_json, view_json
from groundcall.cli.terminal import err, out, plain, print_json
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import dumps
from groundcall.core.messages import Message
from groundcall.core.states import WAITING
from groundcall.gate.notices import describe
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call, Lookup, Run
from groundcall.ledger.sharing import Said
from groundcall.staff.standing import Event, State, Tone, state_of
from groundcall.staff.text import Field, spelled
from groundcall.staff.view import CallView, Caution, Identifier, cautions_of, view_of

T = TypeVar("T", Call, Run)

INDENT = 13
_SHOWN = 400
"""Characters of arguments or of a result. The ledger has the rest."""
_LATEST_MESSAGES = 40
_LARGEST_PAGE = 10_000

_STYLES: dict[Tone, str] = {"good": "green", "plain": "", "warn": "yellow", "bad": "red"}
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


def prose_row(name: str, text: str, style: str = "") -> None:
    """For what people and models write, in which a heart or a no-break space hides nothing."""
    row(name, spelled(text, is_prose=True), style)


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


def list_calls(
    ledger: Ledger, calls: Sequence[Call], following: str | None, *, as_json: bool, if_none: str
) -> None:
    now = ledger.now()
    if as_json:
        print_json({"calls": [call_json(call, now) for call in calls], "next": following})
        return
    for call in calls:
        out.print(f"{call.id}  {when(call.created_at)}", style="bold", soft_wrap=True)
        show_in_brief(call, now)
        for lookup in call.lookups:
            if lookup.outcome in ("unresolved", "ambiguous"):
                row("lookup", spelled(found(lookup)), "yellow")
        _show_cautions(cautions_of(ledger, call))
        _show_totals(call)
        if call.scope:
            row("scope", spelled(short(dumps(call.scope))))
    if not calls:
        out.print(if_none)
    if following:
        hint(f"There are more. Add --after {following}")


def show_in_brief(call: Call, now: datetime) -> None:
    row("action", spelled(short(describe(call))))
    _show_state(state_of(call, now))


def show_call(ledger: Ledger, call: Call, *, as_json: bool, full: bool) -> None:
    """All that a person needs to decide on a call. Its arguments are never cut short."""
    view, messages, now = view_of(ledger, call), ledger.messages(call.conversation), ledger.now()
    if as_json:
        print_json({**call_json(call, now), **view_json(view), "messages": list(map(message_json, messages))})
        return
    row("call", call.id, "bold")
    row("action", spelled(short(view.description)))
    _show_state(view.state)
    _show_cautions(view.cautions)
    row("tool", spelled(f"{call.tool} ({call.effect})" if call.effect else call.tool))
    for field in view.arguments:
        row("argument", _assignment(field), "bold")
    _show_edit(view)
    for identifier in view.identifiers:
        _show_identifier(identifier)
    _show_totals(call)
    for name, others in (("also waits", view.waiting), ("same record", view.recent)):
        for other in others:
            row(name, f"{other.id}  {spelled(short(describe(other)))}: {state_of(other, now).headline}")
    if view.has_more_related:
        row("", "There are more. `groundcall approvals --status any --record KEY` lists them.", "dim")
    row("scope", spelled(dumps(call.scope)))
    _show_course(view, full=full)
    show_messages(call.conversation, messages, full=full, call=call.id)
    # Last, so that it is on the screen when the approver types the next command.
    if view.said_since:
        out.print()
        show_said_since(call, view.said_since, out)


def show_said_since(call: Call, said: Sequence[Said], console: Console) -> None:
    """Every message, whole, and numbered as `--seen` counts them."""
    console.print("Since asking for this, the customer has written:", style="bold yellow")
    for number, message in enumerate(said, 1):
        if message.conversation != call.conversation:
            row("", f"In conversation {spelled(dumps(message.conversation))}:", "dim", console)
        row(f"message {number}", spelled(message.text, is_prose=True), "yellow", console)


def show_decision(ledger: Ledger, call: Call, *, as_json: bool) -> None:
    if as_json:
        print_json(call_json(call, ledger.now()))
        return
    view = view_of(ledger, call)
    row("call", call.id, "bold")
    show_in_brief(call, ledger.now())
    _show_edit(view)
    _show_cautions(view.cautions)
    for event in view.history[-1:]:
        _show_event(event)


def _show_state(state: State) -> None:
    prose_row("state", f"{state.headline}. {state.detail}".strip(), _STYLES[state.tone])


def _show_cautions(cautions: Sequence[Caution]) -> None:
    for caution in cautions:
        see = f" See {caution.call}" if caution.call else ""
        prose_row("warning", caution.text + see, _STYLES[caution.tone])


def _assignment(field: Field) -> str:
    return f"{_exactly(field.path)} = {f'({field.text})' if field.is_blank else _exactly(field.text)}"


def _exactly(text: str | None) -> str:
    """In quotes where a blank at its edge or a line break could not be seen otherwise."""
    if text is None:
        return "(none)"
    shown = spelled(text)
    return shown if shown == " ".join(shown.split()) else dumps(shown)


def _show_edit(view: CallView) -> None:
    for change in view.changes:
        row(
            "changed",
            f"{_exactly(change.path)} from {_exactly(change.before)} to {_exactly(change.after)}",
            "bold",
        )
    if view.call.edit_of:
        row("replaces", view.call.edit_of)
    if view.call.replaced_by:
        row("replaced by", view.call.replaced_by)


def _show_identifier(identifier: Identifier) -> None:
    lookup = identifier.lookup
    row("lookup", spelled(found(lookup)), "" if lookup.outcome == "resolved" else "yellow")
    if identifier.origin:
        row("origin", spelled(identifier.origin), "yellow" if lookup.is_hearsay else "")
    if identifier.excerpt:
        prose_row("excerpt", identifier.excerpt)
    if identifier.record:
        row("record", "\n".join(map(_assignment, identifier.record)))


def _show_totals(call: Call) -> None:
    for total in call.totals:
        row("over limit" if total.is_over else "total", str(total), "yellow" if total.is_over else "")


def _show_course(view: CallView, *, full: bool) -> None:
    call = view.call
    row("asked", when(call.created_at))
    for event in view.history:
        _show_event(event)
    if call.status in WAITING:
        row("expires", when(call.expires_at) if call.expires_at else "never")
    elif call.message and call.message != view.state.detail:
        prose_row("for model", call.message, "dim")
    if call.error:
        row("error", f"{call.error}. The log of the process that ran it has the rest.")
    if call.blocked_by:
        row("blocked by", call.blocked_by)
    if call.result_json:
        prose_row("result", call.result_json if full else short(call.result_json))
    if call.run:
        row("run", call.run)


def _show_event(event: Event) -> None:
    prose_row("then", f"{when(event.at)}  {event.text}" + (f": {event.reason}" if event.reason else ""))
    if event.note:
        prose_row("staff note", event.note)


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
                prose_row(message.role, message.text)
        else:
            prose_row(
                "this call" if call and message.call == call else message.role, cut(message.text), "dim"
            )
        for attachment in message.attachments:
            row("attached", cut(f"{attachment.name or attachment.url or ''} ({attachment.media_type})"))
        for request in message.requests:
            row("model asks", spelled(cut(f"{request.name} {request.arguments}")), "dim")
