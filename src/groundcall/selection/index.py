"""Finding the tools that a request needs."""

import heapq
import math
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from groundcall.core.errors import MissingExtraError, ModelError, UsageError
from groundcall.core.log import log
from groundcall.schema.paths import described, last_name, listed, walk
from groundcall.selection.catalog import SHOWN, Entry, read_catalog
from groundcall.selection.keywords import Keywords
from groundcall.selection.words import mentioned_names, spaced

# Search by meaning needs numpy, which comes with the extra, so its modules are imported where they are used.
if TYPE_CHECKING:
    from groundcall.selection.embeddings import Embedder

_MAX_QUERY = 8000
_FIRST_STEPS, _LAST_STEPS = 4, 12
_STEP_END = re.compile(r"(?<=[.?!;])\s|[\n\u3002\uff1b\uff1f]|\b(?:then|also)\b|, and\b", re.IGNORECASE)
_SHORTLIST = 100

_STRONG_MATCH = 30.0  # In BM25 points: a step's best match that scores this counts as a likeness of one.
_CONTEXT_WEIGHT = 0.15
_BROAD, _SHARP = 0.1, 0.04  # Temperatures.
_FAVOURITE_WEIGHT = 0.3


class ToolIndex:
    """Ranks tools by the keywords of a request and, with the `search` extra, by its meaning.

    By default embeddings are used if the extra is installed and its model can be loaded; a model that
    cannot is logged as a warning. `embeddings=True` raises in both cases, and `False` never uses them.
    An index does not change once built, and can be searched from many threads.
    """

    def __init__(self, definitions: Iterable[object], *, embeddings: bool | None = None) -> None:
        tools = read_catalog(definitions)
        self._names = [tool.name for tool in tools]
        self._known = frozenset(self._names)
        self._embedder = _load_embedder(embeddings) if tools else None
        if not tools:
            return
        texts = [(f"{spaced(tool.name)}. {tool.description}", _parameter_text(tool)) for tool in tools]
        self._keywords = Keywords(texts, self._embedder)
        if self._embedder:
            from groundcall.selection.meaning import Meaning

            self._meaning = Meaning(texts, self._embedder)

    @property
    def embeddings(self) -> bool:
        """Whether this index searches by meaning too."""
        return self._embedder is not None

    def search(self, query: str, k: int = SHOWN) -> list[str]:
        """The names of the best `k` tools, best first; fewer only if there are no more tools.

        Tools that the query names come first. Ties, as for an empty query, keep the definitions' order.
        """
        if k < 0:
            raise UsageError(f"k is {k}. Ask for zero or more tools.")
        if len(query) > _MAX_QUERY:  # Around pasted text, the request stands at the start or at the end.
            query = f"{query[: _MAX_QUERY // 2]}\n{query[-_MAX_QUERY // 2 :]}"
        query = query.strip()
        if not (query and k and self._names):
            return list(dict.fromkeys(self._names))[:k]
        # A tool called `search` is not named by every sentence that has the word.
        named = [query, *mentioned_names(query)]
        repeats = len(self._names) - len(self._known)
        ranked = [self._names[row] for row in self._ranked(_steps(query), k + repeats)]
        return list(dict.fromkeys([name for name in named if name in self._known] + ranked))[:k]

    def _ranked(self, steps: list[str], count: int) -> list[int]:
        keywords = [_as_likeness(points) for points in self._keywords.scores(steps)]
        if not self._embedder:
            return _best(_joint(keywords), count)
        tokens = [self._embedder.read(step) for step in steps]
        rough = (self._meaning.likeness(tokens) + keywords) / 2
        rows = _best(_joint(rough.tolist()), max(count, _SHORTLIST))
        # Coverage costs far more for each tool, so it only orders the shortlist.
        shortlist = rows[:_SHORTLIST]
        fine = (2 * rough[:, shortlist] + self._meaning.coverage(tokens, shortlist)) / 3
        return [shortlist[place] for place in _best(_joint(fine.tolist()), count)] + rows[_SHORTLIST:]


def _as_likeness(points: list[float]) -> list[float]:
    scale = 2 / (max(points) + _STRONG_MATCH)
    return [each * scale for each in points]


def _joint(scores: list[list[float]]) -> list[float]:
    """One score for each tool, from a row for the whole request and one for each of its steps."""
    if len(scores) == 1:
        return scores[0]
    context = [_CONTEXT_WEIGHT * score for score in scores[0]]
    kept = 1 - _CONTEXT_WEIGHT
    steps = [[kept * own + shared for own, shared in zip(row, context, strict=True)] for row in scores]
    # Each step shares out one vote, so a wordy step cannot crowd out the tool of a short one, and
    # "Can you help me?" spreads its vote too thinly to matter. A step's clear favourite gets more.
    votes = map(sum, zip(*[_votes(step, _BROAD) for step in steps], strict=True))
    favourites = map(max, *[_votes(step, _SHARP) for step in steps])
    return [vote + _FAVOURITE_WEIGHT * favourite for vote, favourite in zip(votes, favourites, strict=True)]


def _votes(scores: list[float], temperature: float) -> list[float]:
    weights = [math.exp(score / temperature) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]


def _load_embedder(wanted: bool | None) -> "Embedder | None":
    if wanted is False:
        return None
    try:
        from groundcall.selection.embeddings import shared_embedder

        return shared_embedder()
    except (MissingExtraError, ModelError) as error:
        if wanted:
            raise
        if isinstance(error, ModelError):
            log.warning("Searching tools by keywords only. %s", error)
        return None


def _parameter_text(tool: Entry) -> str:
    parts = []
    for path, schema in walk(tool.parameters):
        parts += [spaced(last_name(path)), described(schema)]
        parts += [spaced(value) for value in listed(schema, "enum") if isinstance(value, str)]
    return " ".join(part for part in dict.fromkeys(parts) if part)


def _steps(query: str) -> list[str]:
    """The whole query, then each thing that it may be asking for."""
    steps = list(dict.fromkeys(part.strip() for part in _STEP_END.split(query) if len(part.strip()) > 8))
    del steps[_FIRST_STEPS:-_LAST_STEPS]
    return [query, *steps] if len(steps) > 1 else [query]


def _best(scores: list[float], count: int) -> list[int]:
    """The rows of the highest scores, without sorting them all. Ties keep their order."""
    return heapq.nlargest(count, range(len(scores)), key=scores.__getitem__)
