"""A day and its month as one word, so that "the third of May" is no place and matches "03 May"."""

from collections.abc import Sequence
from functools import cache

from groundcall.consent.lexicon import places
from groundcall.consent.phrases import listed
from groundcall.consent.words import is_number

_DIGITS_OF_A_YEAR = 4


def with_whole_dates(words: Sequence[str]) -> list[str]:
    """The words, with each of `3rd of may`, `may 03` and `2027 05 03` replaced by the one word `may 3`."""
    joined: list[str] = []
    start = 0
    while start < len(words):
        word, length = _first_word(words[start : start + 3])
        joined.append(word)
        start += length
    return joined


def is_date(word: str) -> bool:
    return " " in word


def _first_word(words: Sequence[str]) -> tuple[str, int]:
    """The date with which these words start, or else the first of them, and how many words that took."""
    first, second, third = [*words, "", ""][:3]
    if len(first) == _DIGITS_OF_A_YEAR and first.isdecimal() and second in _months() and _day(third):
        return f"{_months()[second]} {_day(third)}", 3
    other, length = (third, 3) if second in ("of", "the") else (second, 2)
    for month, day in [(first, other), (other, first)]:
        if month in _months() and month.isalpha() and _day(day):
            return f"{_months()[month]} {_day(day)}", length
    return first, 1


def _day(word: str) -> str:
    """In digits, or empty if the word is no day."""
    if is_number(word):
        digits = word.rstrip("stndrh").lstrip("0")
        return digits if len(digits) in (1, 2) else ""
    return next(
        (str(day) for day, names in enumerate(places.PLACES, start=1) if (word,) in listed(names)), ""
    )


@cache
def _months() -> dict[str, str]:
    """Each month by its name, its first three letters and its two digits."""
    months = {}
    for number, (name,) in enumerate(listed(places.MONTHS), start=1):
        months.update({name: name, name[:3]: name, f"{number:02}": name})
    return months
