"""Where a write's identifiers came from, and which of them the user has yet to choose."""

import re
from collections.abc import Iterable
from typing import Any

from groundcall.core.jsontext import scalars
from groundcall.core.messages import Origin
from groundcall.gate.facts import Caller, Provenance
from groundcall.grounding.mentions import normalize, same_value, token
from groundcall.grounding.source import Mentioned, Source
from groundcall.ledger.questions import hold_name
from groundcall.ledger.records import Lookup
from groundcall.tools.names import words
from groundcall.tools.tool import Tool

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def origin_of_value(tool: Tool[..., Any], caller: Caller, value: Any) -> Origin | None:
    """Of a `Mentioned` value. One with several parts is only as good as its worst."""
    return _worst([_origin(tool, caller, part) for part in scalars(value)] or [Origin("user")])


def origin_of_record(tool: Tool[..., Any], caller: Caller, value: Any, key: str) -> Origin | None:
    """By its key, or else by what the model called it."""
    by_key = _origin(tool, caller, key)
    if (by_key and by_key.vouches) or value == key:
        return by_key
    parts = _naming_parts(value, key) if isinstance(value, dict) else [value]
    by_value = _worst([_origin(tool, caller, part) for part in parts]) if parts else None
    return by_value if by_value and (by_value.vouches or by_key is None) else by_key


def trace(tool: Tool[..., Any], caller: Caller, lookups: Iterable[Lookup]) -> Provenance:
    """The table of docs/grounding.md, applied to each identifier of a write."""
    invented: list[Lookup] = []
    unchosen: list[str] = []
    hearsay: list[str] = []
    for lookup in lookups:
        source = tool.sources.get(lookup.source)
        if lookup.outcome == "unmentioned":
            invented.append(lookup)
        elif not caller.hears_replies:
            continue
        elif source is Mentioned:
            name = hold_name(lookup.source, same_value(lookup.value))
            if lookup.is_hearsay or _is_held(caller, name, lookup, by_default=False):
                hearsay.append(name)
        elif isinstance(source, Source) and lookup.key is not None:
            name = hold_name(lookup.source, lookup.key)
            is_guess = lookup.origin is None and source.provenance and caller.transcript is not None
            if _is_held(caller, name, lookup, by_default=lookup.is_hearsay or is_guess):
                (hearsay if lookup.is_hearsay else unchosen).append(name)
    return Provenance(tuple(invented), tuple(dict.fromkeys(unchosen)), tuple(dict.fromkeys(hearsay)))


def _is_held(caller: Caller, name: str, lookup: Lookup, *, by_default: bool) -> bool:
    """Once it has been put to the user, no result can vouch for it, nor can a reply that only names it."""
    user = caller.outermost
    held = user.conversation.state.holds.get(name)
    if held is None:
        return by_default
    since_the_reply = user.conversation.state.turn - held.turn - 1
    if held.freed or lookup.is_hearsay or user.transcript is None or since_the_reply < 1:
        return not held.freed
    spellings = {lookup.value, lookup.key or lookup.value}
    return not any(user.transcript.typed(each, within=since_the_reply) for each in spellings)


def _origin(tool: Tool[..., Any], caller: Caller, value: Any) -> Origin | None:
    """An agent inside a tool also has what the real user said, in the conversation around it."""
    found = caller.transcript.origin(value) if caller.transcript else None
    if found and found.kind == "user":
        found = _only_quoted(tool, caller, value) or found
    if found and found.vouches:
        return found
    if token(value) and same_value(value) in map(same_value, scalars(caller.conversation.scope)):
        return Origin("scope")
    return (_origin(tool, caller.outer, value) if caller.outer else None) or found


def _only_quoted(tool: Tool[..., Any], caller: Caller, value: Any) -> Origin | None:
    """To warn of somebody else's value, or to ask about it, does not make it the user's own."""
    quotation = caller.transcript.quotation(value) if caller.transcript else None
    if quotation is None:
        return None
    from groundcall import consent  # Its word lists are loaded only when they are needed.

    is_asked_for = consent.asks_for(quotation.message, value, " ".join(words(tool.name)))
    return None if is_asked_for else quotation.origin


def _worst(origins: list[Origin | None]) -> Origin | None:
    if None in origins:
        return None
    return next((origin for origin in origins if origin and not origin.vouches), origins[0])


def _naming_parts(value: Any, key: str) -> list[Any]:
    """The fields that name a record. People and results write a date in too many ways to ask for it."""
    parts = [part for part in scalars(value) if not _DATE.match(str(part))]
    return [part for part in parts if token(part) in normalize(key)] or parts
