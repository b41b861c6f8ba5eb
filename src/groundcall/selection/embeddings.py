"""Sentence embeddings from a small local model, cached on disk by content."""

import hashlib
import logging
import os
import sqlite3
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cache

import numpy as np
from numpy.typing import NDArray

from groundcall.core.errors import MissingExtraError, ModelError
from groundcall.core.jsontext import storable

Vectors = NDArray[np.float32]

MODEL = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_WEIGHTS = "onnx/model_quantized.onnx"
_MAX_TOKENS = 128
_WIDTH = 384
_BATCH = 64

logger = logging.getLogger("groundcall")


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
            raise MissingExtraError("Tool search by meaning", "search") from None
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

    def embed(self, text: str) -> Vectors:
        # One text at a time: in a batch, a quantized model's answer would depend on the other texts.
        ids = np.array([self._tokenizer.encode(storable(text)).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), dtype=np.float32)

    def embed_catalog(self, texts: Sequence[str]) -> Vectors:
        """A row for each text. Only texts that no process has cached are embedded."""
        vectors: dict[str, bytes] = {}
        with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
            try:
                self._fill_cached(vectors, texts, pool)
            except (OSError, sqlite3.Error) as error:
                logger.warning(
                    "Tool embeddings cannot be cached (%s), so each start computes them again. "
                    "Make assets/groundcall in HF_HOME writable, or delete it if it is damaged.",
                    error,
                )
                self._fill(vectors, texts, pool)
        return np.frombuffer(b"".join(vectors[text] for text in texts), np.float32).reshape(-1, _WIDTH)

    def _fill_cached(self, vectors: dict[str, bytes], texts: Sequence[str], pool: ThreadPoolExecutor) -> None:
        from huggingface_hub import cached_assets_path

        path = cached_assets_path("groundcall", "embeddings") / "vectors.db"
        with closing(sqlite3.connect(path, timeout=30)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
            # By batches, so that an interrupted start keeps its work and simultaneous starts share some.
            for start in range(0, len(texts), _BATCH):
                batch = texts[start : start + _BATCH]
                for text in batch:
                    for (vector,) in db.execute("SELECT vector FROM vectors WHERE key = ?", [_key(text)]):
                        vectors[text] = vector
                if rows := [(_key(text), vectors[text]) for text in self._fill(vectors, batch, pool)]:
                    with db:
                        db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    def _fill(self, vectors: dict[str, bytes], texts: Sequence[str], pool: ThreadPoolExecutor) -> list[str]:
        missing = [text for text in texts if text not in vectors]
        vectors.update(zip(missing, (row.tobytes() for row in pool.map(self.embed, missing)), strict=True))
        return missing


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


def _key(text: str) -> bytes:
    return hashlib.sha256(f"{_REVISION} {_WEIGHTS} {_MAX_TOKENS} {storable(text)}".encode()).digest()
