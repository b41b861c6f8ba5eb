"""Transactions on SQLite: one connection, on which a process's threads take turns."""

import contextlib
import math
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from groundcall.ledger.brief import Begin, Brief, Done, InDoubt
from groundcall.ledger.transaction import Statement, Transaction, Values

T = TypeVar("T")

_PAGES_BEFORE_A_CHECKPOINT = 1000
_QUICK_SYNC, _PROOFS = 0.001, 20
"""An event loop may wait for the disk once so many durable commits have taken less than these seconds.

A slower one undoes as many proofs as would have fitted into its time.
"""
_MOST_IN_A_ROW = 50
"""Commits on an event loop. The next goes to a thread, which can make a checkpoint while other tasks run."""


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

    def changed_in_the_end(self, statement: Statement, /, **values: Any) -> Callable[[], int]:
        count = self.changed(statement, **values)
        return lambda: count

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
        self.start_afresh()

    def start_afresh(self) -> None:
        # SQLite has one writer at a time. Queueing here is fairer and cheaper than its busy loop.
        self.turn = threading.RLock()
        self._may_wait = self._is_set_to_wait = True
        self._in_a_row = self._quick_syncs = 0

    async def try_brief(self, brief: Brief[T], begin: Begin) -> Done[T] | None:
        """Only if it waits neither for another writer nor for a slow disk."""
        may_be_slow = brief.durable and self._path and self._quick_syncs < _PROOFS
        if may_be_slow or self._in_a_row >= _MOST_IN_A_ROW or not self.turn.acquire(blocking=False):
            return None
        transaction = None
        try:
            if self._connection is None:
                return None
            self._may_wait, self._in_a_row = False, self._in_a_row + 1
            with begin(brief.durable) as transaction:
                result = brief.job(transaction)
        except (sqlite3.Error, sa.exc.SQLAlchemyError) as error:
            if transaction and transaction.may_have_committed and not brief.idempotent:
                raise InDoubt(error) from error
            return None
        finally:
            self._may_wait = True
            self.turn.release()
        return brief.committed(result)

    @contextlib.contextmanager
    def begin(self, *, writes: bool, durable: bool) -> Iterator[Transaction]:
        """A transaction, which is committed unless the block raises. It holds `turn` throughout."""
        with self.turn:
            connection = self._ready()
            driver: Any = connection.connection.driver_connection
            if writes and self._may_wait:
                self._in_a_row = 0
            try:
                if durable:
                    driver.execute("PRAGMA synchronous = FULL")
                driver.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                transaction = SqliteTransaction(connection, driver, self._clock())
                yield transaction
                began = time.monotonic()
                transaction.commit()
                if durable:
                    self._note_sync(time.monotonic() - began)
            finally:
                driver.rollback()
                if durable:
                    driver.execute("PRAGMA synchronous = NORMAL")

    def _note_sync(self, seconds: float) -> None:
        is_checkpoints_turn = self._may_wait and self._quick_syncs >= _PROOFS
        if seconds < _QUICK_SYNC:
            self._quick_syncs = min(self._quick_syncs + 1, _PROOFS)
        elif not is_checkpoints_turn:  # That takes long on any disk.
            self._quick_syncs = max(self._quick_syncs - math.ceil(seconds / _QUICK_SYNC), 0)

    def _ready(self) -> sa.Connection:
        """The connection, set to wait only if it is not an event loop that uses it."""
        connection = self._connection or self._open()
        if self._is_set_to_wait != self._may_wait:
            milliseconds, pages = (
                (1000 * self._wait, _PAGES_BEFORE_A_CHECKPOINT) if self._may_wait else (0, 0)
            )
            driver: Any = connection.connection.driver_connection
            driver.execute(f"PRAGMA busy_timeout = {milliseconds:.0f}")
            driver.execute(f"PRAGMA wal_autocheckpoint = {pages}")
            self._is_set_to_wait = self._may_wait
        return connection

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
        self._connection, self._is_set_to_wait = connection, True
        return connection

    def scrub(self, *, thoroughly: bool) -> bool:
        """Empty the write-ahead log, which has old pages. `thoroughly` first writes the file afresh."""
        connection = self._ready()
        if thoroughly:
            connection.exec_driver_sql("VACUUM")
        is_busy, *_ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
        return not is_busy

    def close(self) -> None:
        """A database in memory stays open, since its connection is all there is of it."""
        if self._connection is not None and self._path:
            self._connection.close()
            self._connection = None
