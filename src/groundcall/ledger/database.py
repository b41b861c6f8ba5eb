"""Transactions on SQLite or PostgreSQL. What differs between the two stays in this file."""

import asyncio
import contextlib
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

import sqlalchemy as sa

from groundcall.core.blocking import uninterrupted
from groundcall.core.errors import LedgerError, MissingExtraError

T = TypeVar("T")
Job = Callable[["Transaction"], T]
"""Work on the ledger. It may be run again after a rollback, so it changes nothing else."""

Address = str | os.PathLike[str] | sa.URL

WAIT = 10
"""Seconds to wait for a locked or silent database."""
_CONNECTIONS = 8

# The locks count on each statement seeing the latest commits, whatever the server's default is.
# A stalled process must not keep its row locks.
_BEGIN_POSTGRES = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {wait}; "
    "SET LOCAL idle_in_transaction_session_timeout = {stall}"
)
_DURABLY = (
    "; SELECT set_config('synchronous_commit', 'on', true) "
    "WHERE current_setting('synchronous_commit') = 'off'"
)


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
    def __init__(self, url: Address | None, clock: Callable[[], float]) -> None:
        self.url = _parse(url)
        self.clock = clock
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.in_memory = self.is_sqlite and self.url.database in (None, "", ":memory:")
        self.prepare: Callable[[Database], None] | None = None
        """Runs before the first transaction."""
        self._engine = self._create_engine()
        self._errors = (sa.exc.SQLAlchemyError, self._engine.dialect.loaded_dbapi.Error)
        self._connection: sa.Connection | None = None
        self._preparing = False
        self._failed_at = 0.0
        self._start_afresh()
        _open.add(self)

    def __str__(self) -> str:
        return "in memory" if self.in_memory else self.url.set(query={}).render_as_string(hide_password=True)

    def now(self) -> datetime:
        return datetime.fromtimestamp(self.clock(), UTC)

    def _start_afresh(self) -> None:
        # SQLite has one writer at a time. Queueing here is fairer and cheaper than its busy loop.
        self._turn = threading.RLock()
        self._threads = ThreadPoolExecutor(1 if self.is_sqlite else _CONNECTIONS, "groundcall-ledger")

    def _create_engine(self) -> sa.Engine:
        if self.is_sqlite:
            options = {"timeout": WAIT, "check_same_thread": False, "isolation_level": None}
            return sa.create_engine(self.url, poolclass=sa.NullPool, paramstyle="named", connect_args=options)
        # A dead server must not hang its clients.
        limits = {"connect_timeout": WAIT, "tcp_user_timeout": 3000 * WAIT, "keepalives_idle": WAIT}
        try:
            return sa.create_engine(
                self.url,
                isolation_level="AUTOCOMMIT",
                pool_size=_CONNECTIONS,
                max_overflow=2,
                pool_timeout=WAIT,
                connect_args={name: value for name, value in limits.items() if name not in self.url.query},
            )
        except ImportError:
            raise MissingExtraError("A PostgreSQL ledger", "postgres") from None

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
        return self._begin_sqlite(writes, durable) if self.is_sqlite else self._begin_postgres(durable)

    @contextlib.contextmanager
    def _begin_postgres(self, durable: bool) -> Iterator[sa.Connection]:
        begin = _BEGIN_POSTGRES.format(wait=1000 * WAIT, stall=500 * WAIT) + (_DURABLY if durable else "")
        with self._engine.connect() as connection:  # The pool rolls back what was not committed.
            driver: Any = connection.connection.driver_connection
            try:
                driver.execute(begin, prepare=False)
                yield connection
                driver.commit()
            finally:
                if driver.closed:
                    connection.invalidate()
                    self._engine.dispose()  # After a restart, every pooled connection is as dead as this one.

    @contextlib.contextmanager
    def _begin_sqlite(self, writes: bool, durable: bool) -> Iterator[sa.Connection]:
        with self._turn:
            connection = self._connection or self._open_sqlite()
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

    def _open_sqlite(self) -> sa.Connection:
        if not self.in_memory:
            # It holds customers' conversations, so other users of the machine do not get to read it.
            with contextlib.suppress(OSError):
                Path(str(self.url.database)).touch(mode=0o600, exist_ok=False)
        connection = self._engine.connect()
        deadline = time.monotonic() + WAIT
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
        self._connection = connection
        return connection

    def close(self) -> None:
        """Drop the connections. The next transaction opens new ones."""
        with self._turn:
            if self._connection is not None and not self.in_memory:
                self._connection.close()
                self._connection = None
            self._engine.dispose()


def _parse(url: Address | None) -> sa.URL:
    if isinstance(url, sa.URL):
        url = url.render_as_string(hide_password=False)
    if not isinstance(url, str | os.PathLike | None):
        raise LedgerError(
            f"A ledger is named by a URL or a path, and {type(url).__name__} is neither. "
            "For a SQLAlchemy engine, pass engine.url."
        )
    text = os.fspath(url or ":memory:")
    try:
        parsed = sa.make_url(text) if "://" in text else sa.URL.create("sqlite", database=text)
    except (sa.exc.ArgumentError, ValueError):
        raise LedgerError(
            "The ledger's URL cannot be read. Use sqlite:///file.db or postgresql://host/name."
        ) from None
    backend = parsed.get_backend_name()
    if backend in ("postgresql", "postgres"):
        return parsed.set(drivername="postgresql+psycopg")
    if backend != "sqlite":
        raise LedgerError(f"A ledger cannot be kept in '{backend}'. Use SQLite or PostgreSQL.")
    if parsed.database in (None, "", ":memory:"):
        return sa.URL.create("sqlite")
    # Resolved now, so that a later change of directory does not start a second ledger.
    path = Path(str(parsed.database)).expanduser().absolute()
    if not path.parent.is_dir():
        raise LedgerError(
            f"The ledger's folder {path.parent} does not exist. Create it, or name another path."
        )
    return sa.URL.create("sqlite", database=str(path))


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
        database._engine.dispose(close=False)
        database._start_afresh()
    _one_fork.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
    )
