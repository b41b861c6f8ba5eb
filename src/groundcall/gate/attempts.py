"""Which later call is another attempt at one that did not succeed, and so takes its place in the verdict.

Where that is unclear, it does not: the user is then told of both.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from groundcall.core.cached import cached_property
from groundcall.core.jsontext import scalars
from groundcall.core.states import OPEN, Status
from groundcall.grounding.mentions import token
from groundcall.ledger.records import Call
from groundcall.tools.names import names_prose, names_quantity

NOT_FOUND = frozenset({Status.UNRESOLVED, Status.AMBIGUOUS})
_READ_FAILED = {Status.INVALID, Status.FAILED, Status.REJECTED}


class _Attempt:
    """A call, and the values by which it is compared with every other. Each is worked out once."""

    def __init__(self, call: Call) -> None:
        self.call = call

    @cached_property
    def named(self) -> set[str]:
        """All that it could be about."""
        call = self.call
        looked_up = [text for lookup in call.lookups for text in (lookup.value, lookup.key)]
        return {*call.subjects, *map(token, looked_up), *map(token, scalars(call.arguments))}

    @cached_property
    def spelled(self) -> set[tuple[str, str]]:
        return spelled(self.call)


def standing(calls: Sequence[Call]) -> list[Call]:
    """The calls that did not succeed, and that no later attempt has taken the place of."""
    return list(_standing_newest_first(calls))[::-1]


def any_stands(calls: Sequence[Call]) -> bool:
    """Whether `standing` has any. A stream asks before each of the model's turns."""
    return next(_standing_newest_first(calls), None) is not None


def _standing_newest_first(calls: Sequence[Call]) -> Iterator[Call]:
    """In this order, since an attempt that was itself given up takes the place of nothing."""
    statuses = {call.status for call in calls}
    if statuses <= {Status.OK}:
        return
    kept: list[_Attempt] = []
    for call in reversed(calls):
        is_made_good = Status.OK in statuses and call.effect == "read" and call.status in _READ_FAILED
        if call.replaced_by or is_made_good:
            continue
        attempt = _Attempt(call)
        has_failed = call.status is not Status.OK and call.status not in OPEN
        if has_failed and any(_takes_place_of(later, attempt) for later in kept):
            continue
        kept.append(attempt)
        if call.status is not Status.OK:
            yield call


def _takes_place_of(later_attempt: _Attempt, attempt: _Attempt) -> bool:
    later, call = later_attempt.call, attempt.call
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
    return _has_same_subjects(later_attempt, attempt) and _is_same_action(later, call)


def _is_same_action(later: Call, call: Call) -> bool:
    """A read that found nothing is also made good by another tool that finds a record of that kind."""
    sources = {lookup.source for lookup in call.lookups if lookup.key is None}
    found_elsewhere = not call.is_write and any(one.key and one.source in sources for one in later.lookups)
    return later.tool == call.tool or found_elsewhere


def _has_same_subjects(later: _Attempt, attempt: _Attempt) -> bool:
    call = attempt.call
    if not later.named.issuperset(call.subjects):
        return False
    if not (call.is_write and call.fingerprint):
        return True
    return attempt.spelled <= later.spelled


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
