"""When two writes are one, and which records a write locks.

Everything here is worked out from a `Call` and its tool, so a stored call can be given its identity anew.
"""

import re
from collections.abc import Collection, Mapping
from typing import Any

from msgspec.structs import replace

from groundcall.core.jsontext import JsonObject, digest
from groundcall.grounding.annotation import Grounding
from groundcall.grounding.mentions import same_value
from groundcall.grounding.source import Mentioned, Source
from groundcall.ledger import tags
from groundcall.ledger.records import Call, Lookup
from groundcall.tools.canonical import comparable
from groundcall.tools.names import names_choice, names_prose
from groundcall.tools.outline import Place
from groundcall.tools.tool import Tool

_CODE = re.compile(r"\S*[\d@]\S*")


def identified(tool: Tool[..., Any], call: Call) -> Call:
    """A call whose arguments have resolved, with its fingerprints, records and locks."""
    fingerprint, *aliases = _fingerprints(tool, call)
    records = {tag_of(tool.sources.get(lookup.source), lookup, call.scope) for lookup in call.lookups} - {""}
    own = principal(tool, call.lookups) if tool.is_write else []
    locks = {tag_of(tool.sources[lookup.source], lookup, call.scope) for lookup in own}
    locks = locks or {tags.fingerprint_lock(each) for each in (fingerprint, *aliases)}
    return replace(
        call,
        fingerprint=fingerprint,
        aliases=tuple(aliases),
        records=tuple(sorted(records)),
        locks=tuple(sorted({*locks, *call.request[:1]})),
    )


def tag_of(source: Grounding | None, lookup: Lookup, scope: Mapping[str, Any] | None) -> str:
    """Names the record or value among the ledger's tags and locks. Empty if nothing stands behind it."""
    if source is Mentioned:
        return tags.value(scope, same_value(lookup.value))
    if isinstance(source, Source) and lookup.key is not None:
        return tags.record(source.name, lookup.key, source.owner(scope or {}))
    return ""


def with_subject(source: Grounding | None, lookup: Lookup, scope: Mapping[str, Any]) -> Lookup:
    """An IBAN is the same account whoever names it, so no key of the scope splits its total."""
    if isinstance(source, Source) and lookup.key is not None:
        return replace(lookup, subject=tags.record("", lookup.key, source.owner(scope)))
    return replace(lookup, subject=tag_of(source, lookup, None))


def principal(tool: Tool[..., Any], lookups: Collection[Lookup]) -> list[Lookup]:
    """What the call is about: records if it has any, else `Mentioned` values, else words of a vocabulary.

    A payment in dollars is not about the dollar, and must not wait for every other one.
    """
    ranked: tuple[list[Lookup], list[Lookup], list[Lookup]] = ([], [], [])
    records, values, words = ranked
    for lookup in lookups:
        source = tool.sources.get(lookup.source)
        if source is Mentioned:
            values.append(lookup)
        elif isinstance(source, Source) and lookup.key is not None:
            (words if source.is_vocabulary else records).append(lookup)
    return records or values or words


def is_unchanged(tool: Tool[..., Any], before: Call, now: Call) -> bool:
    """Whether resolving a call has left it what it was. One that is new has nothing to differ from."""
    if before.fingerprint:
        return means_the_same(tool, before, now)
    return not before.edit_of or _keeps_the_unedited(tool, before, now)


def means_the_same(tool: Tool[..., Any], before: Call, now: Call) -> bool:
    """Whether a call that was resolved again is still the one that was judged or approved.

    An optional parameter may have been added since. But a default that has changed is another value.
    """
    if _found(before) != _found(now):
        return False
    root, spellings = tool.outline.root, _spellings(now)
    # One that nobody passed and that the tool no longer has was no part of it.
    passed = {
        name: value
        for name, value in before.arguments.items()
        if name in now.arguments or name in (before.supplied or before.arguments)
    }
    was, is_now = (comparable(root.without_defaults(each), spellings) for each in (passed, now.arguments))
    return bool(was == is_now)


def _keeps_the_unedited(tool: Tool[..., Any], edit: Call, now: Call) -> bool:
    """The same for an approver's edit, whose changed arguments are being resolved for the first time."""

    def unedited(call: Call) -> Call:
        arguments = {name: value for name, value in call.arguments.items() if name not in edit.edited}
        lookups = tuple(lookup for lookup in call.lookups if lookup.parameter not in edit.edited)
        return replace(call, arguments=arguments, lookups=lookups)

    return means_the_same(tool, unedited(edit), unedited(now))


def _found(call: Call) -> list[tuple[str, str]]:
    return sorted((lookup.source, lookup.key) for lookup in call.lookups if lookup.key is not None)


def _fingerprints(tool: Tool[..., Any], call: Call) -> list[str]:
    """Two calls are one if they share any of these."""
    essential = tool.outline.root.without_defaults(call.arguments)
    # With its defaults too, so that a deploy which gives a required parameter a default changes nothing.
    forms = [essential] if essential == call.arguments else [essential, call.arguments]
    if tool.effect == "irreversible" and not tool.repeatable and _has_record(tool, call):
        identifiers = {text for lookup in call.lookups for text in (lookup.value, lookup.key)}
        # Always under a name of its own, so that "no reason" and "some reason" meet.
        forms.append({"": _without_free_text(tool.outline.root, essential, identifiers)})
    spellings = _spellings(call)
    return [digest([call.scope, call.tool, comparable(form, spellings)]) for form in forms]


def _spellings(call: Call) -> dict[str, str]:
    """No source gives a `Mentioned` value a canonical form, and a@x.com is the same address as A@x.com."""
    return {
        lookup.value: same_value(lookup.value) for lookup in call.lookups if lookup.source == Mentioned.name
    }


def _has_record(tool: Tool[..., Any], call: Call) -> bool:
    """Without one, its text may be all that says who is paid."""
    sources = (tool.sources.get(lookup.source) for lookup in call.lookups)
    return any(each is Mentioned or (isinstance(each, Source) and not each.is_vocabulary) for each in sources)


def _without_free_text(place: Place, value: Any, identifiers: Collection[str | None]) -> Any:
    if isinstance(value, list):
        item = place.item()
        return [_without_free_text(item, each, identifiers) for each in value]
    if not isinstance(value, dict):
        return value
    kept: JsonObject = {}
    for name, member in value.items():
        field = place.field(name)
        if not _is_free_text(name, field, member, identifiers):
            kept[name] = _without_free_text(field, member, identifiers)
    return {name: member for name, member in kept.items() if member != {}}


def _is_free_text(name: str, place: Place, value: Any, identifiers: Collection[str | None]) -> bool:
    """A string that nothing narrows. Unless it is a note, not a payee, a currency or a code like `KB-01`."""
    if isinstance(value, list) and names_prose(name):
        return all(_is_free_text(name, place.item(), each, identifiers) for each in value)
    if not isinstance(value, str) or not place.takes_any_text or value in identifiers:
        return False
    return names_prose(name) or not (names_choice(name) or _CODE.fullmatch(value[:200]))
