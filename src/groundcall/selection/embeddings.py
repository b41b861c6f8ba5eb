"""Embeddings from a small local model."""

import os
from collections.abc import Callable, Sequence
from functools import cache

from groundcall.core.errors import MissingExtraError, ModelError
from groundcall.core.jsontext import storable
from groundcall.selection.cache import cached

_FEATURE = "Tool search by meaning"

try:
    import numpy as np
    from numpy.typing import NDArray
except ImportError:
    raise MissingExtraError(_FEATURE, "search") from None

Vectors = NDArray[np.float32]

MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS = "onnx/model_quantized.onnx"
_MAX_TOKENS = 128
_WIDTH = 384


class Embedder:
    """Gives unit vectors whose dot product is high for texts of like meaning. Thread-safe."""

    def __init__(self) -> None:
        # ONNX Runtime reports usage to its maker unless this is set before it loads.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import huggingface_hub  # noqa: F401
            import onnxruntime
            from tokenizers import Tokenizer, Truncation
        except ImportError:
            raise MissingExtraError(_FEATURE, "search") from None
        onnxruntime.disable_telemetry_events()  # In case the application had loaded it already.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Its own threads spin while idle, taking CPU from the application.
        try:
            tokenizer = Tokenizer.from_file(_fetch("tokenizer.json"))
            self._session = onnxruntime.InferenceSession(_fetch(_WEIGHTS), options, ["CPUExecutionProvider"])
        except Exception as error:  # The hub's client, its transport and the runtime share no base class.
            raise ModelError(
                f"The embedding model {MODEL} cannot be loaded ({type(error).__name__}). Allow access to "
                "huggingface.co once, or copy a filled HF_HOME here, or pass embeddings=False."
            ) from error
        tokenizer.padding, tokenizer.truncation = None, Truncation(_MAX_TOKENS)
        self._tokenizer = tokenizer.compile()

    def read(self, text: str) -> Vectors:
        """A row for each token, as it is meant in this text. They are not of unit length."""
        # One text at a time: in a batch, a quantized model's answer would depend on the other texts.
        ids = np.array([self._tokenizer.encode(storable(text)).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, inputs)[0][0])

    def embed(self, text: str) -> Vectors:
        return pooled(self.read(text))

    def nearest(self, text: str, known: Vectors, count: int) -> list[tuple[int, float]]:
        """The `count` rows of `known` that are most like the text, with their similarity, in any order."""
        likeness = similarities(self.embed(text)[None], known)[0]
        rows = np.argpartition(-likeness, min(count, len(likeness) - 1))[:count]
        return [(int(row), float(likeness[row])) for row in rows]

    def embed_catalog(self, texts: Sequence[str]) -> Vectors:
        """A row for each text. Only texts that no process has cached are embedded."""
        rows = self.cached("pooled", lambda text: self.embed(text).tobytes(), texts)
        return np.frombuffer(b"".join(rows), np.float32).reshape(-1, _WIDTH)

    def cached(self, recipe: str, compute: Callable[[str], bytes], texts: Sequence[str]) -> list[bytes]:
        return cached(f"{_REVISION} {_WEIGHTS} {_MAX_TOKENS} {recipe}", compute, texts)


def unit(vectors: Vectors) -> Vectors:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def pooled(tokens: Vectors) -> Vectors:
    return unit(tokens.mean(axis=0))


def similarities(wanted: Vectors, known: Vectors) -> Vectors:
    """A row for each wanted vector, and a column for each known one."""
    # Not a matrix product, for which BLAS would wake a thread on every core.
    return np.asarray(np.vecdot(known[:, None], wanted).T)


@cache
def shared_embedder() -> Embedder:
    return Embedder()


def _fetch(filename: str) -> str:
    from huggingface_hub import hf_hub_download

    # Given a commit, the client makes no request for a file that it already has.
    return str(hf_hub_download(MODEL, filename, revision=_REVISION))
