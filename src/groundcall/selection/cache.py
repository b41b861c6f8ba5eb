"""What the embedding model made of each text, kept on disk and shared between processes."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from groundcall.core.jsontext import storable
from groundcall.core.log import log

_BATCH = 64


def cached(recipe: str, compute: Callable[[str], bytes], texts: Sequence[str]) -> list[bytes]:
    """`compute` of each text. `recipe` names all that its result depends on besides the text."""
    from huggingface_hub import cached_assets_path

    results: dict[str, bytes] = {}

    def key(text: str) -> bytes:
        return hashlib.sha256(f"{recipe} {storable(text)}".encode()).digest()

    def fill(batch: Sequence[str]) -> list[str]:
        missing = [text for text in batch if text not in results]
        results.update(zip(missing, pool.map(compute, missing), strict=True))
        return missing

    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        try:
            path = cached_assets_path("groundcall", "embeddings") / "vectors.db"
            with closing(sqlite3.connect(path, timeout=30)) as db:
                db.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")
                # By batches, so that an interrupted start keeps its work and simultaneous starts share some.
                for start in range(0, len(texts), _BATCH):
                    batch = texts[start : start + _BATCH]
                    for text in batch:
                        for (vector,) in db.execute("SELECT vector FROM vectors WHERE key = ?", [key(text)]):
                            results[text] = vector
                    if rows := [(key(text), results[text]) for text in fill(batch)]:
                        with db:
                            db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        except (OSError, sqlite3.Error) as error:
            log.warning(
                "Tool embeddings cannot be cached (%s), so each start computes them again. "
                "Make assets/groundcall in HF_HOME writable, or delete it if it is damaged.",
                error,
            )
            fill(texts)
    return [results[text] for text in texts]
