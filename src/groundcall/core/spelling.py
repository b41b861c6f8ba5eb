"""Finding the words that are spelled nearly like a given one.

The likeness of two words is the share of their characters that they have in the same order: "refnud" and
"refund" have 5 of 6. `difflib` gives much the same but takes about ten times as long over a large
vocabulary, and RapidFuzz would be an eighth of the base install.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter


def nearest_spellings(
    word: str, known: Iterable[str], *, least: float, limit: int
) -> list[tuple[str, float]]:
    """Up to `limit` of the known words with their likeness, if that is `least` or more. It runs from 0 to 1.

    The nearest comes first, and ties keep their order.
    """
    size = len(word)
    # Two words share at most the shorter one, so most are ruled out by their length.
    shortest, longest = size * least / (2 - least) - 1, size * (2 - least) / least + 1
    candidates = [other for other in known if shortest < len(other) < longest]
    if not (word and candidates):
        return []
    places = _places(word)
    scored = ((other, 2 * _shared(size, places, other) / (size + len(other))) for other in candidates)
    return heapq.nlargest(limit, (pair for pair in scored if pair[1] >= least), key=itemgetter(1))


def _places(word: str) -> dict[str, int]:
    """For each character, a number with a bit set for each place where the word has it."""
    places: dict[str, int] = defaultdict(int)
    for place, character in enumerate(word):
        places[character] |= 1 << place
    return places


def _shared(size: int, places: dict[str, int], other: str) -> int:
    """The length of the longest common subsequence, by Hyyrö's bit-parallel method.

    A row of the usual table is kept as one number, with a bit cleared wherever the row's value goes up.
    """
    row = every_place = (1 << size) - 1
    for character in other:
        matched = row & places[character]
        row = (row + matched) | (row - matched)
    return size - (row & every_place).bit_count()
