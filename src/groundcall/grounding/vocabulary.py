"""Lookups in a fixed list of values."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from groundcall.core.blocking import in_thread
from groundcall.core.spelling import nearest_spellings

V = TypeVar("V")

_SUGGESTIONS = 5
_LEAST_SIMILARITY = 0.6


class Vocabulary(Generic[V]):
    def __init__(self, values: list[V], key: Callable[[V], str]) -> None:
        self._values = values
        self._key = key
        self._by_spelling: dict[str, list[V]] | None = None

    async def find(self, value: Any) -> list[V]:
        index = self._by_spelling if self._by_spelling is not None else await in_thread(self._index)
        alike = index.get(_spelling(value), [])
        return [known for known in alike if self._key(known) == str(value)] or alike

    def suggest(self, value: Any) -> list[V]:
        index = self._index()
        near = nearest_spellings(_spelling(value), index, least=_LEAST_SIMILARITY, limit=_SUGGESTIONS)
        if not near and len(self._values) <= _SUGGESTIONS:
            return self._values
        return [known for spelling, _ in near for known in index[spelling]]

    def _index(self) -> dict[str, list[V]]:
        """Built at the first lookup, so that importing an application stays quick."""
        if self._by_spelling is None:
            index: dict[str, list[V]] = {}
            for value in self._values:
                index.setdefault(_spelling(self._key(value)), []).append(value)
            self._by_spelling = index
        return self._by_spelling


def _spelling(value: Any) -> str:
    return str(value).strip().casefold()
