"""BM25 over a catalog, in which a word also matches its relatives.

By spelling, "refnud" finds "refund". With embeddings, "yen" finds "currency".
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Indel

from groundcall.selection.embeddings import Embedder, Vectors, similarities
from groundcall.selection.words import request_terms, spelled_terms

_PURPOSE_WEIGHT = 3  # What a tool does counts for more than what it takes.
_RELATIVES = 10
_UNRELATED = 0.3  # About the similarity of any two words.
_SHORTEST_RESPELLED = 5  # Of shorter words, too many are a letter apart.
_ALIKE, _RESPELLED_WEIGHT = 0.75, 0.7
_MAX_WIDENED = 64  # Each new word of a request costs a run of the model.


class Keywords:
    def __init__(self, texts: Sequence[tuple[str, str]], embedder: Embedder | None) -> None:
        """`texts` holds what each tool does, and what it takes."""
        import bm25s

        spelled = [spelled_terms(does) * _PURPOSE_WEIGHT + spelled_terms(takes) for does, takes in texts]
        bm25 = bm25s.BM25(k1=2, b=0.85)
        # bm25s needs at least one term.
        bm25.index([[term for term, _ in pairs] or ["?"] for pairs in spelled], show_progress=False)
        self._size, self._matrix, self._columns = len(texts), bm25.scores, bm25.vocab_dict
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

    def scores(self, requests: Sequence[str]) -> Vectors:
        """A row for each request, and a column for each tool."""
        asked = [request_terms(request) for request in requests]
        # The first request is the whole text, and the others are its sentences, so theirs come first.
        words = {term: word for terms in reversed(asked) for term, word in terms.items()}
        widened = set(islice(words, _MAX_WIDENED))
        scores = np.zeros((len(requests), self._size), np.float32)
        for term, word in words.items():
            matches = [(term, 1.0), *(self._relatives(term, word) if term in widened else ())]
            scores[[term in terms for terms in asked]] += self._best_match(matches)
        return scores

    def _best_match(self, matches: list[tuple[str, float]]) -> Vectors:
        """Not their sum, or a tool that lists ten synonyms would beat one that has the very word."""
        best = np.zeros(self._size, np.float32)
        for term, weight in matches:
            if (column := self._columns.get(term)) is not None:
                span = slice(*self._matrix["indptr"][column : column + 2])
                rows = self._matrix["indices"][span]
                best[rows] = np.maximum(best[rows], weight * self._matrix["data"][span])
        return best

    def _find_relatives(self, term: str, word: str) -> list[tuple[str, float]]:
        return self._by_meaning(word) + ([] if term in self._columns else self._by_spelling(word))

    def _by_spelling(self, word: str) -> list[tuple[str, float]]:
        if len(word) < _SHORTEST_RESPELLED or not (spellings := self._spellings.get(word[0])):
            return []
        found = process.extract(word, spellings, scorer=Indel.normalized_similarity, score_cutoff=_ALIKE)
        return [(self._term_of[spelling], _RESPELLED_WEIGHT * likeness) for spelling, likeness, _ in found]

    def _by_meaning(self, word: str) -> list[tuple[str, float]]:
        if not (self._embedder and self._terms and word.isascii()):
            return []
        likeness = similarities(self._embedder.embed(word)[None], self._vectors)[0]
        nearest = np.argpartition(-likeness, min(_RELATIVES, len(likeness) - 1))[:_RELATIVES]
        return [(self._terms[row], (likeness[row] - _UNRELATED) / (1 - _UNRELATED)) for row in nearest]
