"""Filling in a call's record as the driver learns of it."""

import difflib
from typing import Any

from msgspec.structs import replace

from groundcall.core.ids import new_id
from groundcall.core.jsontext import storable
from groundcall.core.states import Status
from groundcall.gate import identity
from groundcall.gate.facts import Caller, Request, Resolved, Totals
from groundcall.gate.subjects import subjects_of
from groundcall.ledger.records import Call, Lookup, Total
from groundcall.results import snapshot
from groundcall.tools.tool import Tool


def new_call(request: Request, caller: Caller, tool: Tool[..., Any] | None) -> Call:
    conversation = caller.conversation
    now = conversation.now()
    call = Call(
        id=new_id("call", now),
        tool=tool.name if tool else storable(str(request.name)[:128]),
        status=Status.INVALID,
        effect=tool.effect if tool else None,
        conversation=conversation.id,
        run=conversation.run,
        scope=conversation.scope,
        created_at=now,
        turn=conversation.state.turn,
        step=request.step,
        position=request.position,
        sequence=request.sequence,
        request=request.tags,
        asked_in=caller.outermost.conversation.id if caller.outer else None,
        model=caller.model,
        prompt_version=caller.prompt_version,
        tool_version=tool.definition_version if tool else "",
    )
    return (
        replace(call, provenance="checked" if caller.transcript else "unchecked") if call.is_write else call
    )


def no_such_tool(request: Request, caller: Caller, known: list[str]) -> Call:
    call = new_call(request, caller, None)
    close = difflib.get_close_matches(call.tool, known, n=3)
    advice = f"Did you mean {' or '.join(close)}?" if close else "Use one of the tools that you were given."
    call = replace(call, message=f"There is no tool '{call.tool}'. {advice}")
    caller.conversation.unsaved.append(call)
    return call


def with_arguments(tool: Tool[..., Any], call: Call, resolved: Resolved, caller: Caller) -> Call:
    arguments = resolved.arguments
    call = replace(
        call,
        arguments=tool.outline.root.without_secrets(resolved.supplied) if arguments is None else arguments,
        lookups=_with_origins(resolved.lookups, call),
        subjects=subjects_of(tool, resolved, caller.transcript),
    )
    return identity.identified(tool, call) if arguments is not None and tool.needs_claim else call


def _with_origins(lookups: tuple[Lookup, ...], before: Call) -> tuple[Lookup, ...]:
    """A resumed call has no history to look in, so it keeps where its values were found."""
    if not before.expires_at:
        return lookups
    known = {(each.argument, each.value, each.key): each for each in before.lookups}
    found = [(each, known.get((each.argument, each.value, each.key), each)) for each in lookups]
    return tuple(
        replace(now, origin=was.origin, outcome=was.outcome, record=was.record) for now, was in found
    )


def with_records(resolved: Resolved, call: Call) -> tuple[Lookup, ...]:
    """The lookups with their records' fields, for the approver."""
    records = {(each.source, each.subject): each.record for each in resolved.identified}
    return tuple(
        replace(lookup, record=snapshot(records[lookup.source, lookup.subject]))
        if lookup.key is not None
        else lookup
        for lookup in call.lookups
    )


def all_totals(totals: Totals) -> tuple[Total, ...]:
    return (*totals.needs_approval, *totals.confirm, *totals.check)
