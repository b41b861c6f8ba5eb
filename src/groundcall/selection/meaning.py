"""How near each tool is to a request in meaning: as a whole, and token by token."""

from collections.abc import Sequence

import numpy as np

from groundcall.selection.embeddings import Embedder, Vectors, pooled, similarities, unit

_OPENING = 32  # Tokens. A name and a first sentence say what a tool is for, and the rest is detail.
_SCALE = 127  # A byte for each number, as every tool keeps many vectors.


class Meaning:
    def __init__(self, texts: Sequence[tuple[str, str]], embedder: Embedder) -> None:
        """`texts` holds what each tool does, and what it takes."""

        def opening(text: str) -> bytes:
            return (unit(embedder.read(text)[:_OPENING]) * _SCALE).round().astype("b").tobytes()

        self._wholes = embedder.embed_catalog([" ".join(text) for text in texts])
        openings = embedder.cached(f"opening {_OPENING} {_SCALE}", opening, [does for does, _ in texts])
        self._openings = [np.frombuffer(each, "b").reshape(-1, self._wholes.shape[1]) for each in openings]

    def likeness(self, requests: Sequence[Vectors]) -> Vectors:
        """A row for each request, given as its tokens, and a column for each tool."""
        return similarities(np.array([pooled(tokens) for tokens in requests]), self._wholes)

    def coverage(self, requests: Sequence[Vectors], tools: Sequence[int]) -> Vectors:
        """How well each token of a tool's purpose is met by some token of the request, on average.

        Unlike likeness, this is not diluted by all else that a request says, such as its backstory.
        """
        openings = [self._openings[tool] for tool in tools]
        lengths = np.array([len(opening) for opening in openings])
        known = np.divide(np.concatenate(openings), _SCALE, dtype=np.float32)
        met = np.array([similarities(unit(tokens), known).max(axis=0) for tokens in requests])
        return np.asarray(np.add.reduceat(met, lengths.cumsum() - lengths, axis=1) / lengths, np.float32)
