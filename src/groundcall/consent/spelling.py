"""Whether a question is English to its end. "What is the address hapana" refuses, in Swahili."""

from collections.abc import Sequence
from functools import cache

from groundcall.consent.lexicon import questions, spelling
from groundcall.consent.lexicon.kinds import Kind
from groundcall.consent.phrases import Table, phrases_of, words_in
from groundcall.consent.words import is_plain_word

# English keeps coming back to its small words. A longer run without one may be another language.
_MAX_UNKNOWN_IN_A_ROW = 3
_LONGEST_ENDING = 5


def is_english(words: Sequence[str]) -> bool:
    """A word that no list has must stand between English ones, or where English expects a name."""
    unknown_in_a_row = expected = 0
    for phrase, leads_to in _known().split(words):
        if leads_to is not None or _looks_english(phrase[0]):
            # "What time is it" is complete, though "is it" could have opened a question.
            is_complete = len(phrase) > 1 and words[0] in words_in(questions.QUESTION_WORDS)
            unknown_in_a_row, expected = 0, 0 if is_complete else leads_to or 0
            continue
        unknown_in_a_row += 1
        if not is_plain_word(phrase[0]) or unknown_in_a_row > _MAX_UNKNOWN_IN_A_ROW:
            return False
    return unknown_in_a_row <= expected


def _looks_english(word: str) -> bool:
    if not is_plain_word(word):
        return False
    is_plural = word.removesuffix("s") in words_in(spelling.COMMON_WORDS)
    endings = {word[at:] for at in range(1, len(word))[-_LONGEST_ENDING:]}
    has_the_ending = not endings.isdisjoint(words_in(spelling.ENDINGS))
    return is_plural or has_the_ending or phrases_of([word])[0].kind is not Kind.UNKNOWN


@cache
def _known() -> Table[int]:
    """Each English phrase, and how many unknown words may end a question after it."""
    others = [spelling.SMALL_WORDS, spelling.COMMON_WORDS, questions.INFORMATION, questions.ABOUT_PRICE]
    return Table(
        [
            (2, spelling.BEFORE_A_NAME),
            (1, spelling.BEFORE_A_WORD),
            (0, ",".join([*others, questions.HARMLESS])),
        ]
    )
