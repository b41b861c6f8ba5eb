"""What a list is narrowed by: the parameters of its address, and the words in the search box."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Self, cast

from groundcall.console.refusal import Refusal
from groundcall.ledger.search import Filters

LABELS = {
    "q": "Search",
    "customer": "Customer",
    "record": "Record",
    "tool": "Tool",
    "status": "Status",
    "failing": "Failing argument",
    "unverified": "Unverified argument",
    "outage": "Outage of argument",
    "conversation": "Conversation",
    "day": "Day",
    "since": "From",
    "until": "Before",
}
"""Every parameter. All but `q` and `day` are filters of the ledger under the same name."""

_MOST_WORDS, _LONGEST = 8, 1000
_WORD = re.compile(r'(?:"[^"]*"|\S)+')
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, slots=True)
class Chosen:
    """The filters that a person has chosen."""

    parameters: dict[str, str]

    @classmethod
    def of(cls, query: Mapping[str, str]) -> Self:
        given = {name: query.get(name, "").strip() for name in LABELS}
        if any(len(value) > _LONGEST for value in given.values()):
            raise Refusal(400, "That search is too long", f"Use at most {_LONGEST:,} characters.")
        return cls({name: value for name, value in given.items() if value})

    def __bool__(self) -> bool:
        return bool(self.parameters)

    def label(self, name: str) -> str:
        return LABELS[name]

    def without(self, name: str) -> dict[str, str]:
        return {other: value for other, value in self.parameters.items() if other != name}

    def filters(self) -> Filters:
        """Every one of them has to hold, also where the box and a field name the same."""
        named = [(name, value) for name, value in self.parameters.items() if name != "q"]
        typed, words = _read_search(self.parameters.get("q", ""))
        found: dict[str, Any] = {"words": words}
        for name, value in (*named, *typed):
            if name in ("day", "since", "until"):
                _narrow_time(found, name, value)
            elif found.setdefault(name, value) != value:
                words.append(value)
        return cast("Filters", found)


def _read_search(text: str) -> tuple[list[tuple[str, str]], list[str]]:
    """The words that name a filter, as `tool:refund` or a date does, and the others. Quotes join words."""
    found = [word.replace('"', "") for word in _WORD.findall(text)]
    if len(found) > _MOST_WORDS:
        raise Refusal(400, "That search is too long", f"Use at most {_MOST_WORDS} words.")
    named, bare = [], []
    for word in filter(None, found):
        name, _, value = word.partition(":")
        if _DAY.fullmatch(word):
            named.append(("day", word))
        elif value and name in LABELS.keys() - {"q"}:
            named.append((name, value))
        else:
            bare.append(word)
    return named, bare


def _narrow_time(found: dict[str, Any], name: str, value: str) -> None:
    try:
        moment = datetime.fromisoformat(value)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        end = moment + timedelta(days=1) if name == "day" else moment
    except (ValueError, OverflowError):
        raise Refusal(400, "That is not a date", f"Write it as 2026-03-31, and not as '{value}'.") from None
    if name != "until":
        found["since"] = max(moment, found.get("since", moment))
    if name != "since":
        found["until"] = min(end, found.get("until", end))
