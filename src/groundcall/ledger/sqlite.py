"""Transactions on SQLite: one connection, on which a process's threads take turns."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa


class Sqlite:
    """A file, or with no database in `url`, memory. `wait` is the seconds to wait for another writer."""

    threads = 1

    def __init__(self, url: sa.URL, wait: float) -> None:
        options = {"timeout": wait, "check_same_thread": False, "isolation_level": None}
        self.engine = sa.create_engine(url, poolclass=sa.NullPool, paramstyle="named", connect_args=options)
        self._path = url.database
        self._wait = wait
        self._connection: sa.Connection | None = None

    @contextlib.contextmanager
    def begin(
        self, turn: contextlib.AbstractContextManager[object], *, writes: bool, durable: bool
    ) -> Iterator[sa.Connection]:
        """A transaction, which is committed unless the block raises. It holds the lock `turn` throughout."""
        with turn:
            connection = self._connection or self._open()
            driver: Any = connection.connection.driver_connection
            try:
                if durable:
                    driver.execute("PRAGMA synchronous = FULL")
                driver.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield connection
                driver.commit()
            finally:
                driver.rollback()
                if durable:
                    driver.execute("PRAGMA synchronous = NORMAL")

    def _open(self) -> sa.Connection:
        if self._path:
            # It holds customers' conversations, so other users of the machine do not get to read it.
            with contextlib.suppress(OSError):
                Path(self._path).touch(mode=0o600, exist_ok=False)
        connection = self.engine.connect()
        deadline = time.monotonic() + self._wait
        while True:
            try:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()
                break
            except sa.exc.OperationalError as error:
                # SQLite's own timeout does not cover processes that switch a new file to WAL at once.
                if "locked" not in str(error.orig) or time.monotonic() > deadline:
                    raise
                time.sleep(0.01)
        connection.exec_driver_sql("PRAGMA synchronous = NORMAL")
        connection.exec_driver_sql("PRAGMA fullfsync = ON")  # On macOS, fsync alone stops at the cache.
        connection.exec_driver_sql("PRAGMA secure_delete = ON")  # What is deleted is overwritten.
        self._connection = connection
        return connection

    def scrub(self, *, thoroughly: bool) -> bool:
        """Empty the write-ahead log, which has old pages. `thoroughly` first writes the file afresh."""
        connection = self._connection or self._open()
        if thoroughly:
            connection.exec_driver_sql("VACUUM")
        is_busy, *_ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
        return not is_busy

    def close(self) -> None:
        """A database in memory stays open, since its connection is all there is of it."""
        if self._connection is not None and self._path:
            self._connection.close()
            self._connection = None
