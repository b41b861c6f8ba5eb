"""Evidence that a sentence is about something else than a write which did not happen.

There is no end to the ways of implying success, so no list of them can tell what is safe beside a notice.
"""

from collections.abc import Collection, Sequence

from groundcall.claims import english
from groundcall.claims.sentences import split
from groundcall.claims.words import content_words, noun, plain, words_of
from groundcall.core.cached import cached_property


class OtherMatters:
    """What else the user asked in their message, and what was read for them.

    `topics` are the words by which a sentence would speak of the write.
    """

    def __init__(self, message: str, reads: Sequence[str], topics: Collection[str]) -> None:
        self._reads = reads
        self._questions = [
            part
            for sentence in split(message)
            for part in english.NEXT_QUESTION.regex.split(plain(sentence).lower())
            if _is_another_question(part, topics)
        ]
        self._asked_about = {_stem(word) for part in self._questions for word in content_words(part)}
        self._expected = [
            answer
            for question, answer in english.ANSWERS
            if any(question.found_in(part) for part in self._questions)
        ]

    def cover(self, lowered: str) -> bool:
        """Whether every clause of a plain sentence answers such a question, or repeats a read."""
        clauses = [each for each in english.CLAUSE_BREAK.regex.split(lowered) if words_of(each)]
        return bool(clauses) and all(self._answers(each) or self._repeats_a_read(each) for each in clauses)

    def _answers(self, clause: str) -> bool:
        shares_a_word = any(_stem(word) in self._asked_about for word in content_words(clause))
        return shares_a_word or any(answer.found_in(clause) for answer in self._expected)

    def _repeats_a_read(self, clause: str) -> bool:
        # The customer's card is in their record, and is also where a refund would go.
        if english.MEANS_OF_PAYMENT.found_in(clause):
            return False
        words = content_words(clause)
        repeated = sum(_stem(word) in self._read for word in words)
        return repeated >= 2 and repeated * 2 >= len(words)

    @cached_property
    def _read(self) -> set[str]:
        return {_stem(word) for result in self._reads for word in words_of(result.lower())}


def _is_another_question(part: str, topics: Collection[str]) -> bool:
    """ "When will I get it?" is still about the write."""
    words = words_of(part)
    is_about_the_write = "it" in words or any(noun(word) in topics for word in words)
    return english.INQUIRES.found_in(part) and not is_about_the_write


def _stem(word: str) -> str:
    """Enough to match "opening" with "opens", and "shipping" with "ship"."""
    stem = noun(word).removesuffix("ing").removesuffix("ed").removesuffix("e").removesuffix("y")
    return stem[:-1] if stem.isalpha() and stem[-2:-1] == stem[-1:] else stem
