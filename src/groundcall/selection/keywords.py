"""BM25 over a catalog, in which a word also matches its relatives.

By spelling, "refnud" finds "refund". With embeddings, "yen" finds "currency".
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import TYPE_CHECKING

from groundcall.core.spelling import nearest_spellings
from groundcall.selection.words import request_terms, spelled_terms

if TYPE_CHECKING:
    from groundcall.selection.embeddings import Embedder

_SATURATION, _LENGTH_WEIGHT = 2, 0.85  # BM25's k1 and b.
_PURPOSE_WEIGHT = 3  # What a tool does counts for more than what it takes.
_SYNONYMS, _RESPELLINGS = 10, 5
_UNRELATED = 0.3  # About the similarity of any two words.
_SHORTEST_RESPELLED = 5  # Of shorter words, too many are a letter apart.
_ALIKE, _RESPELLED_WEIGHT = 0.75, 0.7
_MAX_WIDENED = 64  # Each new word of a request costs a run of the model.


class Keywords:
    def __init__(self, texts: Sequence[tuple[str, str]], embedder: "Embedder | None") -> None:
        """`texts` holds what each tool does, and what it takes."""
        spelled = [spelled_terms(does) * _PURPOSE_WEIGHT + spelled_terms(takes) for does, takes in texts]
        self._size = len(texts)
        self._points = _bm25([[term for term, _ in pairs] for pairs in spelled])
        self._embedder = embedder
        self._relatives = lru_cache(5000)(self._find_relatives)
        counts = Counter(chain(*spelled))
        # A slip seldom hits the first letter, and most of a large vocabulary can then be passed over.
        self._term_of = {word: term for term, word in counts}
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        for word in self._term_of:
            self._spellings[word[0]].append(word)
        if embedder:
            # The commonest spelling of a term stands for it. The model knows only English.
            words = {term: word for (term, word), _ in reversed(counts.most_common()) if word.isascii()}
            self._terms = list(words)
            self._vectors = embedder.embed_catalog(list(words.values()))

    def scores(self, requests: Sequence[str]) -> list[list[float]]:
        """A row for each request, and a column for each tool."""
        asked = [request_terms(request) for request in requests]
        # The first request is the whole text, and the others are its sentences, so theirs come first.
        words = {term: word for terms in reversed(asked) for term, word in terms.items()}
        widened = set(islice(words, _MAX_WIDENED))
        scores = [[0.0] * self._size for _ in requests]
        for term, word in words.items():
            best = self._best_match(term, self._relatives(term, word) if term in widened else [])
            for row in (row for row, terms in zip(scores, asked, strict=True) if term in terms):
                for tool, points in best.items():
                    row[tool] += points
        return scores

    def _best_match(self, term: str, relatives: list[tuple[str, float]]) -> dict[int, float]:
        """Not their sum, or a tool that lists ten synonyms would beat one that has the very word."""
        best = dict(self._points.get(term, {}))
        for relative, weight in relatives:
            for tool, points in self._points[relative].items():
                if weight * points > best.get(tool, 0.0):
                    best[tool] = weight * points
        return best

    def _find_relatives(self, term: str, word: str) -> list[tuple[str, float]]:
        return self._by_meaning(word) + ([] if term in self._points else self._by_spelling(word))

    def _by_spelling(self, word: str) -> list[tuple[str, float]]:
        if len(word) < _SHORTEST_RESPELLED or not (spellings := self._spellings.get(word[0])):
            return []
        found = nearest_spellings(word, spellings, least=_ALIKE, limit=_RESPELLINGS)
        return [(self._term_of[spelling], _RESPELLED_WEIGHT * likeness) for spelling, likeness in found]

    def _by_meaning(self, word: str) -> list[tuple[str, float]]:
        if not (self._embedder and self._terms and word.isascii()):
            return []
        nearest = self._embedder.nearest(word, self._vectors, _SYNONYMS)
        return [(self._terms[row], (likeness - _UNRELATED) / (1 - _UNRELATED)) for row, likeness in nearest]


def _bm25(tools: list[list[str]]) -> dict[str, dict[int, float]]:
    """From the terms of each tool, the points that a term earns for each tool that has it.

    A term is worth more the fewer tools have it. Each repeat adds less, and a long text needs more repeats.
    """
    usual_length = sum(map(len, tools)) / len(tools) or 1
    holders = Counter(term for terms in tools for term in set(terms))
    rarity = {term: math.log((len(tools) + 1) / (count + 0.5)) for term, count in holders.items()}
    points: dict[str, dict[int, float]] = {term: {} for term in holders}
    for tool, terms in enumerate(tools):
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(terms) / usual_length)
        for term, repeats in Counter(terms).items():
            points[term][tool] = rarity[term] * repeats / (repeats + damping)
    return points
