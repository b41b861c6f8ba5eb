"""Transactions on SQLite: one connection, on which a process's threads take turns."""

import contextlib
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from groundcall.ledger.transaction import Statement, Transaction, Values


class SqliteTransaction(Transaction):
    """With no server to wait for, each statement runs at once."""

    def __init__(self, connection: sa.Connection, driver: sqlite3.Connection, now: float) -> None:
        self.now = now
        self._connection, self._driver, self._dialect = connection, driver, connection.dialect

    @property
    def connection(self) -> sa.Connection:
        return self._connection

    def execute(self, statement: Statement, /, **values: Any) -> None:
        self._run(statement, values)

    def execute_many(
        self, statement: Statement, rows: Sequence[Values], *, then: Callable[[int], object] | None = None
    ) -> None:
        if not rows:
            return
        sql, constants, _ = statement.compiled(self._dialect)
        cursor = self._driver.executemany(sql, [{**constants, **row} for row in rows] if constants else rows)
        if then:
            then(cursor.rowcount)

    def changed(self, statement: Statement, /, **values: Any) -> int:
        return self._run(statement, values).rowcount

    def rows(self, statement: Statement, /, **values: Any) -> Sequence[Any]:
        return self._run(statement, values).fetchall()

    def foresee(self, statement: Statement, /, **values: Any) -> None:
        """There is no round trip to share."""

    def need_not_reach_the_disk(self) -> None:
        """Only a durable commit waits for that."""

    def exclude_others(self) -> None:
        """Every writer does."""

    def commit(self) -> None:
        self.may_have_committed = True
        self._driver.commit()

    def _run(self, statement: Statement, values: dict[str, Any]) -> sqlite3.Cursor:
        sql, constants, _ = statement.compiled(self._dialect)
        return self._driver.execute(sql, {**constants, **values} if constants else values)


class Sqlite:
    """A file, or with no database in `url`, memory. `wait` is the seconds to wait for another writer."""

    threads = 1

    def __init__(self, url: sa.URL, wait: float, clock: Callable[[], float]) -> None:
        options = {"timeout": wait, "check_same_thread": False, "isolation_level": None}
        self.engine = sa.create_engine(url, poolclass=sa.NullPool, paramstyle="named", connect_args=options)
        self._path = url.database
        self._wait, self._clock = wait, clock
        self._connection: sa.Connection | None = None

    @contextlib.contextmanager
    def begin(
        self, turn: contextlib.AbstractContextManager[object], *, writes: bool, durable: bool
    ) -> Iterator[Transaction]:
        """A transaction, which is committed unless the block raises. It holds the lock `turn` throughout."""
        with turn:
            connection = self._connection or self._open()
            driver: Any = connection.connection.driver_connection
            try:
                if durable:
                    driver.execute("PRAGMA synchronous = FULL")
                driver.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                transaction = SqliteTransaction(connection, driver, self._clock())
                yield transaction
                transaction.commit()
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
