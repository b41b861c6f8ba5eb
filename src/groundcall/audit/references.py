"""Learning from a log which arguments refer to something that must already exist."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from groundcall.audit.names import matches, sounds_like_identifier, sounds_like_prose, words
from groundcall.audit.steps import Step, Value

MAX_ARGUMENTS = 50_000
"""The most distinct arguments that are learned. Later ones are judged by name and shape."""
_FEWEST_CALLS = 3
_ENOUGH_CALLS = 10

# An email address, a UUID or an IBAN is an identifier under any name.
_SHAPED = re.compile(
    r"[^\s@]+@[\w-]+\.[\w.-]+|[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}|[A-Z]{2}\d\d[A-Z\d]{11,30}"
)
_CODE = re.compile(r"[^\s\d]*+\d\S*")
# The codes of airports, countries, states and currencies, which a model knows without being told.
_PUBLIC_CODE = re.compile(r"[A-Z]{2,3}")


@dataclass(slots=True)
class _Habit:
    """Each call has one vote, shared among the values of a list."""

    calls: float = 0
    copied: float = 0
    record_like: float = 0
    shaped: float = 0
    empty: float = 0

    def is_reference(self) -> bool:
        """Search terms are copied too, but from the user. References come from results, or are codes."""
        if self.calls < _FEWEST_CALLS:
            return False
        usually_copied = self.copied > 0.6 * self.calls and self.record_like > 0.3 * self.calls
        return usually_copied or self.shaped > 0.5 * self.calls


class References:
    """`identifiers` and `ignore` are shell patterns over `tool.argument`, and overrule what is learned."""

    def __init__(self, identifiers: Sequence[str], ignore: Sequence[str]) -> None:
        self._identifiers, self._ignore = identifiers, ignore
        self._habits: dict[tuple[str, str], _Habit] = {}
        self._verdict = lru_cache(MAX_ARGUMENTS)(self._decide)

    def learn(self, steps: Iterable[Step]) -> None:
        """Take one conversation. A call that it repeats teaches nothing new."""
        for step in {(step.tool, step.arguments): step for step in steps}.values():
            grouped: dict[str, list[Value]] = {}
            for value in step.values:
                if not _name_decides(value.pattern):
                    grouped.setdefault(value.pattern, []).append(value)
            for pattern, values in grouped.items():
                self._vote(step.tool, pattern, values)

    def holds(self, tool: str, value: Value) -> bool:
        """Whether the value is an identifier. Ask only after everything is learned."""
        verdict, seldom_empty = self._verdict(tool, value.pattern)
        if value.lookup or value.origin == "untraced":
            return not _matches(tool, value.pattern, self._ignore)
        if value.origin is None or verdict is False:
            return False
        if value.value == "":  # For an optional argument, this is a way to leave it out.
            return bool(verdict) and seldom_empty
        if _PUBLIC_CODE.fullmatch(str(value.value)):
            return self._is_named(tool, value.pattern)
        return verdict or _SHAPED.fullmatch(str(value.value)) is not None

    def _is_named(self, tool: str, pattern: str) -> bool:
        """Whether its name or the user makes it an identifier, whatever the log suggests."""
        return sounds_like_identifier(pattern) or _matches(tool, pattern, self._identifiers)

    def _vote(self, tool: str, pattern: str, values: list[Value]) -> None:
        copied = record_like = shaped = empty = 0
        for each in values:
            if each.origin:
                text = str(each.value)
                copied += each.origin != "unmentioned"
                record_like += each.origin == "verified" or _CODE.fullmatch(text) is not None
                shaped += _SHAPED.fullmatch(text) is not None
                empty += not text
        for key in ((tool, pattern), ("", _shared_name(pattern))):
            if key not in self._habits:
                if len(self._habits) >= MAX_ARGUMENTS:
                    return
                self._habits[key] = _Habit()
            habit = self._habits[key]
            habit.calls += 1
            habit.copied += copied / len(values)
            habit.record_like += record_like / len(values)
            habit.shaped += shaped / len(values)
            habit.empty += empty / len(values)

    def _decide(self, tool: str, pattern: str) -> tuple[bool | None, bool]:
        """True or False for every value, or None to go by its shape; and whether it is seldom empty."""
        if _matches(tool, pattern, self._ignore):
            return False, False
        if self._is_named(tool, pattern):
            return True, False
        if sounds_like_prose(pattern):
            return False, False
        habit = self._habits.get((tool, pattern), _Habit())
        if habit.calls < _ENOUGH_CALLS:  # Other tools' arguments of the same name stand in.
            habit = self._habits.get(("", _shared_name(pattern)), habit)
        return habit.is_reference() or None, habit.empty < 0.05 * habit.calls


@lru_cache(4096)
def _name_decides(pattern: str) -> bool:
    return sounds_like_identifier(pattern) or sounds_like_prose(pattern)


@lru_cache(4096)
def _shared_name(pattern: str) -> str:
    return "_".join(words(pattern.rpartition(".")[2])).removesuffix("s") or pattern


def _matches(tool: str, pattern: str, wanted: Sequence[str]) -> bool:
    return matches(f"{tool}.{pattern}", wanted) or matches(pattern, wanted)
