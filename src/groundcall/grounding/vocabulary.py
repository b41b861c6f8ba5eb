"""Lookups in a fixed list of values."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from groundcall.core.blocking import in_thread

V = TypeVar("V")

_SUGGESTIONS = 5
_LEAST_SIMILARITY = 60


class Vocabulary(Generic[V]):
    def __init__(self, values: list[V], key: Callable[[V], str]) -> None:
        self._values = values
        self._key = key
        self._by_spelling: dict[str, list[V]] | None = None
        self._spellings: list[str] = []

    async def find(self, value: Any) -> list[V]:
        index = self._by_spelling if self._by_spelling is not None else await in_thread(self._index)
        alike = index.get(_spelling(value), [])
        return [known for known in alike if self._key(known) == str(value)] or alike

    def suggest(self, value: Any) -> list[V]:
        from rapidfuzz import fuzz, process

        index = self._index()
        near = process.extract(
            _spelling(value),
            self._spellings,
            scorer=fuzz.ratio,
            limit=_SUGGESTIONS,
            score_cutoff=_LEAST_SIMILARITY,
        )
        if not near and len(self._values) <= _SUGGESTIONS:
            return self._values
        return [known for spelling, _, _ in near for known in index[spelling]]

    def _index(self) -> dict[str, list[V]]:
        """Built at the first lookup, so that importing an application stays quick."""
        if self._by_spelling is None:
            index: dict[str, list[V]] = {}
            for value in self._values:
                index.setdefault(_spelling(self._key(value)), []).append(value)
            self._spellings, self._by_spelling = list(index), index
        return self._by_spelling


def _spelling(value: Any) -> str:
    return str(value).strip().casefold()
