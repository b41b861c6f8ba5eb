"""What the lint reports."""

from dataclasses import dataclass
from typing import Literal

Level = Literal["error", "warning", "note"]

LEVELS: tuple[Level, ...] = ("error", "warning", "note")
"""Gravest first."""

RULES = (
    "invalid-name",
    "duplicate-name",
    "invalid-schema",
    "unread-parameters",
    "missing-description",
    "vague-description",
    "vague-parameter",
    "confusable-tools",
    "exclusive-parameters",
    "unverified-identifier",
    "not-strict",
    "too-many-tools",
)


@dataclass(frozen=True, slots=True)
class Finding:
    """A problem with some tools, and how to fix it."""

    rule: str
    level: Level
    tools: tuple[str, ...]
    """Empty where it is about the whole catalog."""
    problem: str
    fix: str
    arguments: tuple[str, ...] = ()
    """Paths, such as `items[].id`."""


def listing(names: tuple[str, ...], most: int = 6) -> str:
    """As in `a, b and c`."""
    if len(names) > most:
        names = (*names[: most - 1], f"{len(names) - most + 1:,} more")
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
