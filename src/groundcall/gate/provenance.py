"""Where a write's identifiers came from, and which records the user has yet to choose."""

import re
from typing import Any

from groundcall.core.jsontext import loads, scalars
from groundcall.gate import holds
from groundcall.gate.facts import Caller, Provenance, Resolved
from groundcall.grounding.mentions import normalize, token
from groundcall.grounding.source import Source
from groundcall.ledger.records import ConversationState, Lookup
from groundcall.tools.tool import Tool

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def is_mentioned(caller: Caller, value: Any) -> bool:
    """Whether every part of a `Mentioned` value was."""
    return all(_is_known(caller, part) for part in scalars(value))


async def trace(tool: Tool[..., Any], caller: Caller, resolved: Resolved) -> Provenance:
    invented = tuple(lookup for lookup in resolved.lookups if lookup.outcome == "unmentioned")
    if invented or not caller.hears_replies:
        return Provenance(invented)
    doubted: dict[str, set[str]] = {}
    for lookup in resolved.lookups:
        if lookup.key is not None and _is_doubted(tool, caller, lookup):
            doubted.setdefault(lookup.source, set()).add(lookup.key)
    if not doubted:
        return Provenance()

    def typed(key: str, within: int) -> bool:
        spellings = {key, *(lookup.value for lookup in resolved.lookups if lookup.key == key)}
        transcript = caller.transcript
        return transcript is not None and any(transcript.typed(each, within=within) for each in spellings)

    def choose(state: ConversationState) -> tuple[str, ...]:
        held = [
            holds.claim(state, source, keys, typed, caller.shows_holds) for source, keys in doubted.items()
        ]
        return tuple(name for name in held if name)

    return Provenance(unchosen=await caller.conversation.aupdate(choose))


def _is_doubted(tool: Tool[..., Any], caller: Caller, lookup: Lookup) -> bool:
    held = caller.conversation.state.holds.get(holds.of_record(lookup.source, str(lookup.key)))
    if held:
        return not held.freed
    source = tool.sources[lookup.source]
    if not (caller.transcript and isinstance(source, Source) and source.provenance):
        return False
    if _is_known(caller, lookup.key):
        return False
    parts = _naming_parts(lookup)
    return not (parts and all(_is_known(caller, part) for part in parts))


def _naming_parts(lookup: Lookup) -> list[Any]:
    """The value, or the fields of it that name the record. A date is written in too many ways to ask for."""
    try:
        fields = loads(lookup.value) if lookup.value.startswith("{") else None
    except ValueError:
        fields = None
    if fields is None:
        return [lookup.value]
    parts = [part for part in scalars(fields) if not _DATE.match(str(part))]
    return [part for part in parts if token(part) in normalize(str(lookup.key))] or parts


def _is_known(caller: Caller, value: Any) -> bool:
    wanted = token(value)
    in_scope = bool(wanted) and wanted in map(token, scalars(caller.conversation.scope))
    return in_scope or (caller.transcript is not None and caller.transcript.mentions(value))
