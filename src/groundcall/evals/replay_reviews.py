"""A reviewer on trial in a replay: its opinions are noted, and stop nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from groundcall.core.answers import Answer
from groundcall.core.errors import UsageError
from groundcall.core.messages import Usage
from groundcall.gate.gate import Gate
from groundcall.gate.reviewer import Reviewer
from groundcall.grounding.transcript import Transcript
from groundcall.ledger.records import Call, Review

MAX_REVIEWS = 100
"""Each review is a paid request with a whole dialogue in it, and a log can have millions of writes."""


@dataclass(frozen=True, slots=True)
class Noted:
    """What the reviewer made of one recorded call."""

    review: Review | None = None
    usage: Usage = field(default_factory=Usage)
    is_over_cap: bool = False


class TrialReviewer(Reviewer):
    """Takes the reviewer's place in the replay's gate, and so gets the writes that it would get.

    It tells the gate to go on whatever the reviewer said, so the rest of a replay is as without it.
    """

    def __init__(self, reviewer: Reviewer, gate: Gate, max_reviews: int) -> None:
        if not isinstance(reviewer, Reviewer):
            raise UsageError("review takes a Reviewer, as in review=Reviewer('anthropic:NAME').")
        if not isinstance(max_reviews, int) or max_reviews < 1:
            raise UsageError(f"The most writes to review is a count from 1 up, not {max_reviews!r}.")
        super().__init__(reviewer.model)
        self._reviewer, self._gate, self._reviews_left = reviewer, gate, max_reviews
        self._noted = Noted()

    async def review(
        self, call: Call, purpose: str, transcripts: Sequence[Transcript], now: datetime
    ) -> tuple[Review, Usage]:
        if transcripts and self._reviews_left:
            self._reviews_left -= 1
            recorded = [self._as_recorded(transcript) for transcript in transcripts]
            self._noted = Noted(*await self._reviewer.review(call, purpose, recorded, now))
        elif transcripts:
            self._noted = Noted(is_over_cap=True)
        return Review(Answer.YES), Usage()

    def take_noted(self) -> Noted:
        """Of the call that has just been replayed."""
        noted, self._noted = self._noted, Noted()
        return noted

    def _as_recorded(self, transcript: Transcript) -> Transcript:
        """The history as it is now. Today's instructions are its policy only if it has none of its own."""
        has_own = any(message.role == "system" and message.text for message in transcript.messages)
        return self._gate.transcript(list(transcript.messages), "" if has_own else transcript.instructions)
