"""Which later call is another attempt at one that did not succeed, and so takes its place in the verdict.

Where that is unclear, it does not: the user is then told of both.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from groundcall.core.jsontext import scalars
from groundcall.core.states import OPEN, Status
from groundcall.grounding.mentions import token
from groundcall.ledger.records import Call
from groundcall.tools.names import names_prose, names_quantity

NOT_FOUND = frozenset({Status.UNRESOLVED, Status.AMBIGUOUS})
_READ_FAILED = {Status.INVALID, Status.FAILED, Status.REJECTED}


def standing(calls: Sequence[Call]) -> list[Call]:
    """The calls that did not succeed, and that no later attempt has taken the place of."""
    any_success = any(call.status is Status.OK for call in calls)
    # Newest first, since an attempt that was itself given up takes the place of nothing.
    kept: list[Call] = []
    for call in reversed(calls):
        if call.replaced_by:
            continue
        if call.status is Status.OK or call.status in OPEN:
            kept.append(call)
        elif any_success and call.effect == "read" and call.status in _READ_FAILED:
            continue
        elif not any(_takes_place_of(later, call) for later in kept):
            kept.append(call)
    return [call for call in reversed(kept) if call.status is not Status.OK]


def _takes_place_of(later: Call, call: Call) -> bool:
    if call.fingerprint and later.fingerprint == call.fingerprint:
        return True
    # Calls that were asked for together cannot be corrections of each other.
    if call.step and later.step == call.step:
        return False
    if call.effect is None:
        return True  # It named no tool, so whatever came next did better.
    if call.status in NOT_FOUND and later.status in NOT_FOUND:
        return later.tool == call.tool and set(call.subjects) <= set(later.subjects)
    if call.status in NOT_FOUND and later.status in (Status.INVALID, Status.UNCONFIRMED):
        return False
    return _is_same_action(later, call) and _has_same_subjects(later, call)


def _is_same_action(later: Call, call: Call) -> bool:
    """A read that found nothing is also made good by another tool that finds a record of that kind."""
    sources = {lookup.source for lookup in call.lookups if lookup.key is None}
    found_elsewhere = not call.is_write and any(one.key and one.source in sources for one in later.lookups)
    return later.tool == call.tool or found_elsewhere


def _has_same_subjects(later: Call, call: Call) -> bool:
    named = {token(text) for lookup in later.lookups for text in (lookup.value, lookup.key)}
    named.update(later.subjects, map(token, scalars(later.arguments)))
    if not named.issuperset(call.subjects):
        return False
    if not (call.is_write and call.fingerprint):
        return True
    return spelled(call) <= spelled(later)


def spelled(call: Call) -> set[tuple[str, str]]:
    return {(name, token(value)) for name, value in particulars(call.arguments)}


def particulars(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """The values that say what is done, and to what. An attempt may change how much, and its wording."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from particulars(member, key)
    elif isinstance(value, list):
        for member in value:
            yield from particulars(member, name)
    elif value is not None and not (names_prose(name) or names_quantity(name)):
        yield name, value
