"""Step 3: a write takes only identifiers that came from somewhere, and no candidate that is held."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from groundcall.core.jsontext import dumps
from groundcall.core.states import Status
from groundcall.gate import holds
from groundcall.gate.attempt import Attempt, Found, Stop
from groundcall.grounding.mentions import normalize, token
from groundcall.grounding.source import Mentioned, Source
from groundcall.ledger.records import ConversationState

_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def trace(attempt: Attempt) -> None:
    """Record whether each `Mentioned` value was."""
    for place, found in enumerate(attempt.found):
        if found.site.source is Mentioned and attempt.caller.transcript:
            known = all(_is_known(attempt, part) for part in _scalars(found.site.value))
            lookup = msgspec.structs.replace(found.lookup, outcome="mentioned" if known else "unmentioned")
            attempt.found[place] = dataclasses.replace(found, lookup=lookup)


async def vouch(attempt: Attempt) -> None:
    invented = [found.lookup for found in attempt.found if found.lookup.outcome == "unmentioned"]
    if invented:
        values = ", ".join(f"{lookup.argument} {dumps(lookup.value[:100])}" for lookup in invented)
        raise Stop(Status.UNCONFIRMED, f"Not done. Nobody gave {values}. Ask the user to type it.")
    doubted: dict[str, set[str]] = {}
    for found in attempt.found if attempt.caller.holds else ():
        if found.match and _is_doubted(attempt, found):
            doubted.setdefault(found.lookup.source, set()).add(str(found.lookup.key))
    if not doubted:
        return
    transcript, shown = attempt.caller.transcript, attempt.caller.shows

    def typed(key: str, within: int) -> bool:
        spellings = {key, *(found.lookup.value for found in attempt.found if found.lookup.key == key)}
        return transcript is not None and any(transcript.typed(s, within=within) for s in spellings)

    def claim(state: ConversationState) -> tuple[str, ...]:
        return tuple(filter(None, [holds.claim(state, *group, typed, shown) for group in doubted.items()]))

    if held := await attempt.conversation.aupdate(claim):
        names = " and ".join(name.replace(":", " ", 1) for name in held)
        message = f"Not done. The user has not chosen {names}. Ask them, and call again after they answer."
        raise Stop(Status.UNCONFIRMED, message, held=held)


def _is_doubted(attempt: Attempt, found: Found) -> bool:
    held = attempt.conversation.state.holds.get(holds.of_record(found.lookup.source, str(found.lookup.key)))
    if held:
        return not held.freed
    source, value = found.site.source, found.site.value
    if not (attempt.caller.transcript and isinstance(source, Source) and source.provenance):
        return False
    if _is_known(attempt, found.lookup.key):
        return False
    parts = _naming_parts(value, str(found.lookup.key)) if isinstance(value, dict) else [value]
    return not (parts and all(_is_known(attempt, part) for part in parts))


def _naming_parts(value: Any, key: str) -> list[Any]:
    """The fields that name a record. People and results write a date in too many ways to ask for it."""
    parts = [part for part in _scalars(value) if not _DATE.match(str(part))]
    return [part for part in parts if token(part) in normalize(key)] or parts


def _is_known(attempt: Attempt, value: Any) -> bool:
    transcript, wanted = attempt.caller.transcript, token(value)
    in_scope = bool(wanted) and wanted in map(token, _scalars(attempt.scope))
    return in_scope or (transcript is not None and transcript.mentions(value))


def _scalars(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _scalars(member)
    elif value is not None and not isinstance(value, bool):
        yield value
