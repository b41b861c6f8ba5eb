"""What a reply to a list of candidates can come to."""

from dataclasses import dataclass

from groundcall.core.answers import Answer


@dataclass(frozen=True, slots=True)
class Pick:
    """How a reply to a list of candidates reads."""

    answer: Answer
    keys: tuple[str, ...] = ()
    """The candidates picked, in the list's order. Empty unless the answer is `YES`."""
