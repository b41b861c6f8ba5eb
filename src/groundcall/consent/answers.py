"""What a reply can come to."""

from dataclasses import dataclass
from enum import StrEnum


class Answer(StrEnum):
    """How a reply reads. Only `YES` may lead to an effect."""

    YES = "yes"
    NO = "no"
    """A refusal, a correction, a condition, a second thought or something else. The question is over."""
    UNCLEAR = "unclear"
    """It cannot be told, as in an unknown language. A model may be asked, or else the user again."""


@dataclass(frozen=True, slots=True)
class Pick:
    """How a reply to a list of candidates reads."""

    answer: Answer
    keys: tuple[str, ...] = ()
    """The candidates picked, in the list's order. Empty unless the answer is `YES`."""
