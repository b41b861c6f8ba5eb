"""Running jobs in transactions, with retries, from any thread or event loop and across a fork.

How a transaction begins on each kind of database is in `sqlite` and `postgres`.
"""

import asyncio
import contextlib
import os
import threading
import time
import weakref
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import Any, TypeVar

import sqlalchemy as sa

from groundcall.core.blocking import uninterrupted
from groundcall.core.errors import LedgerError
from groundcall.core.log import log
from groundcall.ledger.address import Address, parse_address
from groundcall.ledger.postgres import Postgres
from groundcall.ledger.sqlite import Sqlite

__all__ = ["Address", "Database", "Job", "Statement", "Transaction"]

T = TypeVar("T")
Job = Callable[["Transaction"], T]
"""Work on the ledger. It may be run again after a rollback, so it changes nothing else."""

WAIT = 10
"""Seconds to wait for a locked or silent database."""


class Statement:
    """A statement that is compiled once for each database, as most of a call's cost would be that."""

    def __init__(self, build: Callable[[Any], Any]) -> None:
        """`build` gets the dialect's `insert`, which alone has `on_conflict_do_nothing`."""
        self._build = build
        self._compiled: dict[str, tuple[str, dict[str, Any]]] = {}

    def compiled(self, dialect: sa.Dialect) -> tuple[str, dict[str, Any]]:
        if dialect.name not in self._compiled:
            insert = __import__(f"sqlalchemy.dialects.{dialect.name}", fromlist=["insert"]).insert
            compiled = self._build(insert).compile(dialect=dialect)
            constants = {name: value for name, value in compiled.params.items() if value is not None}
            self._compiled[dialect.name] = str(compiled), constants
        return self._compiled[dialect.name]


class Transaction:
    def __init__(self, connection: sa.Connection, now: float) -> None:
        self.connection = connection
        """For SQLAlchemy statements that are built as they are needed."""
        self.now = now
        self._cursor = connection.connection.cursor()

    def execute(self, statement: Statement, /, **values: Any) -> int:
        """The number of rows that it changed."""
        sql, constants = statement.compiled(self.connection.dialect)
        self._cursor.execute(sql, {**constants, **values})
        return self._cursor.rowcount

    def execute_many(self, statement: Statement, rows: Sequence[Mapping[str, Any]]) -> int:
        # PostgreSQL's executemany is a pipeline, inside which a client that stalls is never timed out.
        if len(rows) < 2 or self.connection.dialect.name == "postgresql":
            return sum([self.execute(statement, **row) for row in rows])
        sql, constants = statement.compiled(self.connection.dialect)
        self._cursor.executemany(sql, [{**constants, **row} for row in rows] if constants else rows)
        return self._cursor.rowcount

    def rows(self, statement: Statement, /, **values: Any) -> Sequence[Any]:
        self.execute(statement, **values)
        return self._cursor.fetchall()

    def exclude_others(self) -> None:
        """Make other transactions that call this wait. In SQLite, every writer already does."""
        if self.connection.dialect.name == "postgresql":
            self._cursor.execute("SET LOCAL lock_timeout = 0")
            self._cursor.execute("SELECT pg_advisory_xact_lock(hashtext('groundcall'))")


class Database:
    """The database at `url`, or one in memory. Nothing is opened until the first transaction."""

    def __init__(self, url: Address | None, clock: Callable[[], float]) -> None:
        self.url = parse_address(url)
        self.clock = clock
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.in_memory = self.is_sqlite and self.url.database is None
        self.prepare: Callable[[Database], None] | None = None
        """Runs before the first transaction."""
        self._backend = Sqlite(self.url, WAIT) if self.is_sqlite else Postgres(self.url, WAIT)
        self._errors = (sa.exc.SQLAlchemyError, self._backend.engine.dialect.loaded_dbapi.Error)
        self._preparing = False
        self._failed_at = 0.0
        self._start_afresh()
        _open.add(self)

    def __str__(self) -> str:
        if self.in_memory:
            return "in memory"
        # Other options may hold a password.
        shown = {name: value for name, value in self.url.query.items() if name == "schema"}
        return self.url.set(query=shown).render_as_string(hide_password=True)

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.clock(), UTC)

    def _start_afresh(self) -> None:
        # SQLite has one writer at a time. Queueing here is fairer and cheaper than its busy loop.
        self._turn = threading.RLock()
        self._threads = ThreadPoolExecutor(self._backend.threads, "groundcall-ledger")

    def create_schema(self) -> None:
        """Make the place for a new ledger's tables, if the database has such places and lacks this one."""
        backend = self._backend
        if isinstance(backend, Postgres):

            def create(transaction: Transaction) -> None:
                transaction.exclude_others()
                backend.create_schema(transaction.connection)

            self.write(create, idempotent=True)

    def read(self, job: Job[T]) -> T:
        return self._transact(job, writes=False, durable=False, idempotent=True)

    def write(self, job: Job[T], *, durable: bool = False, idempotent: bool = False) -> T:
        """Every commit survives a killed process. A `durable` one also survives a power cut.

        A commit that raised may still have landed, so only an `idempotent` job is then run again.
        """
        return self._transact(job, writes=True, durable=durable, idempotent=idempotent)

    def _transact(self, job: Job[T], *, writes: bool, durable: bool, idempotent: bool) -> T:
        if self.prepare:
            self._prepare()
        started, attempts = time.monotonic(), 0
        while True:
            committing, attempts = False, attempts + 1
            try:
                with self._begin(writes, durable) as connection:
                    result = job(Transaction(connection, self.clock()))
                    committing = True
                return result
            except self._errors as error:
                if (committing and not idempotent) or attempts == 3 or time.monotonic() - started > WAIT / 2:
                    raise self._failure(error) from error
                time.sleep(0.02 * attempts)

    async def aread(self, job: Job[T]) -> T:
        return await self.in_turn(lambda: self.read(job))

    async def awrite(self, job: Job[T], *, durable: bool = False) -> T:
        return await self.in_turn(lambda: self.write(job, durable=durable))

    async def in_turn(self, work: Callable[[], T]) -> T:
        """Run blocking work on the ledger's own threads, to its end even if the caller is cancelled."""
        queued = time.monotonic()

        def unless_late() -> T:
            # Behind a locked database, each job in the queue would otherwise wait its own full time.
            if self._failed_at > queued and time.monotonic() - queued > WAIT:
                raise self._failure("it did not answer in time")
            return work()

        return await uninterrupted(asyncio.get_running_loop().run_in_executor(self._threads, unless_late))

    def _failure(self, error: object) -> LedgerError:
        self._failed_at = time.monotonic()
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        return LedgerError(
            f"The ledger ({self}) cannot be used: {cause}. "
            "Check that it is reachable, unlocked, writable and has space, then try again."
        )

    def _prepare(self) -> None:
        with self._turn:
            if self.prepare and not self._preparing:
                self._preparing = True
                try:
                    self.prepare(self)
                    self.prepare = None
                finally:
                    self._preparing = False

    def _begin(self, writes: bool, durable: bool) -> contextlib.AbstractContextManager[sa.Connection]:
        if isinstance(self._backend, Sqlite):
            return self._backend.begin(self._turn, writes=writes, durable=durable)
        return self._backend.begin(durable=durable)

    def scrub(self, *, thoroughly: bool) -> bool:
        """Get what was deleted out of a SQLite database's files. False if a reader was in the way.

        PostgreSQL does that in its own time, by autovacuum and by reusing its log.
        """
        if not isinstance(self._backend, Sqlite) or self.in_memory:
            return True
        try:
            with self._turn:
                return self._backend.scrub(thoroughly=thoroughly)
        except self._errors as error:
            log.warning("Deleted data may still be in the ledger's files. %s", self._failure(error))
            return False

    def close(self) -> None:
        """Drop the connections. The next transaction opens new ones."""
        with self._turn:
            self._backend.close()


_open: "weakref.WeakSet[Database]" = weakref.WeakSet()
_forking: list[Database] = []
_one_fork = threading.Lock()


def _before_fork() -> None:
    _one_fork.acquire()
    # A SQLite connection that crosses a fork leaves the child believing in locks that it does not hold.
    for database in list(_open):
        database._turn.acquire()
        _forking.append(database)
        if database.is_sqlite:
            database.close()


def _after_fork_in_parent() -> None:
    while _forking:
        _forking.pop()._turn.release()
    _one_fork.release()


def _after_fork_in_child() -> None:
    while _forking:
        database = _forking.pop()
        database._backend.engine.dispose(close=False)
        database._start_afresh()
    _one_fork.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
    )
