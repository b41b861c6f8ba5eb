"""Running jobs in transactions, with retries, from any thread or event loop and across a fork.

What a job can do is in `transaction`. How one begins on each kind of database is in `sqlite` and `postgres`.
"""

import contextlib
import itertools
import os
import threading
import time
import weakref
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import TYPE_CHECKING, TypeVar

import sqlalchemy as sa

from groundcall.core.errors import LedgerError, MissingExtraError
from groundcall.core.log import log
from groundcall.ledger.address import Address, parse_address
from groundcall.ledger.brief import Brief, Done, InDoubt
from groundcall.ledger.sqlite import Sqlite
from groundcall.ledger.threads import Threads
from groundcall.ledger.transaction import Job, Statement, Transaction

if TYPE_CHECKING:
    from groundcall.ledger.postgres import Postgres

__all__ = ["Address", "Database", "Job", "Statement", "Transaction"]

T = TypeVar("T")

WAIT = 10
"""Seconds to wait for a locked or silent database."""
_WRITES_BETWEEN_UPKEEPS = 200


class Database:
    """The database at `url`, or one in memory. Nothing is opened until the first transaction."""

    def __init__(self, url: Address | None, clock: Callable[[], float]) -> None:
        self.url = parse_address(url)
        self.clock = clock
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.in_memory = self.is_sqlite and self.url.database is None
        self.prepare: Callable[[Database], None] | None = None
        """Runs before the first transaction."""
        self.upkeep: Callable[[Database], None] | None = None
        """Runs in the background, after every so many writes."""
        self._backend = Sqlite(self.url, WAIT, clock) if self.is_sqlite else _postgres(self.url, clock)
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
        self._turn = self._backend.turn if isinstance(self._backend, Sqlite) else threading.RLock()
        self._threads = Threads(self._backend.threads)
        self._writes = itertools.count(1)
        self._in_upkeep = threading.Lock()

    def create_schema(self) -> None:
        """Make the place for a new ledger's tables, if the database has such places and lacks this one."""
        if not isinstance(self._backend, Sqlite):
            self.write(self._backend.create_schema, idempotent=True)

    def read(self, job: Job[T]) -> T:
        return self._transact(job, writes=False, durable=False, idempotent=True)

    def write(self, job: Job[T], *, durable: bool = False, idempotent: bool = False) -> T:
        """Every commit survives a killed process. A `durable` one also survives a power cut.

        A commit that raised may still have landed, so only an `idempotent` job is then run again.
        """
        result = self._transact(job, writes=True, durable=durable, idempotent=idempotent)
        self._count_write()
        return result

    def _count_write(self) -> None:
        if next(self._writes) % _WRITES_BETWEEN_UPKEEPS == 0:
            self._start_upkeep()

    def _start_upkeep(self) -> None:
        upkeep, in_upkeep = self.upkeep, self._in_upkeep

        def keep_up() -> None:
            try:
                if upkeep:
                    upkeep(self)
            except Exception:
                log.debug("The ledger's upkeep is left for the next time.", exc_info=True)
            finally:
                in_upkeep.release()

        if in_upkeep.acquire(blocking=False):
            try:
                self._threads.start(keep_up)
            except RuntimeError:  # No thread can be started, as when the interpreter is exiting.
                in_upkeep.release()

    def _transact(self, job: Job[T], *, writes: bool, durable: bool, idempotent: bool) -> T:
        if self.prepare:
            self._prepare()
        started, attempts = time.monotonic(), 0
        while True:
            transaction, attempts = None, attempts + 1
            try:
                with self._begin(writes, durable) as transaction:
                    return job(transaction)
            except self._errors as error:
                is_in_doubt = transaction is not None and transaction.may_have_committed and not idempotent
                if is_in_doubt or attempts == 3 or time.monotonic() - started > WAIT / 2:
                    raise self._failure(error) from error
                time.sleep(0.02 * attempts)

    async def aread(self, job: Job[T]) -> T:
        return await self.in_turn(lambda: self.read(job))

    async def awrite(
        self,
        job: Job[T],
        *,
        durable: bool = False,
        idempotent: bool = False,
        about: Collection[str] | None = None,
    ) -> T:
        """With `about`, the job is a `Brief` one."""
        if about is not None and (done := await self.try_brief(Brief(job, about, durable, idempotent))):
            return done.result
        return await self.in_turn(lambda: self.write(job, durable=durable, idempotent=idempotent))

    async def try_brief(self, brief: Brief[T]) -> Done[T] | None:
        """None if it has not been committed, and is for a thread to do."""
        if self.prepare:
            return None
        try:
            done = await self._backend.try_brief(brief, lambda durable: self._begin(True, durable))
        except InDoubt as doubt:
            raise self._failure(doubt.args[0]) from doubt.args[0]
        if done:
            self._count_write()
        return done

    async def in_turn(self, work: Callable[[], T]) -> T:
        """Run blocking work on the ledger's own threads, to its end even if the caller is cancelled."""
        queued = time.monotonic()

        def unless_late() -> T:
            # Behind a locked database, each job in the queue would otherwise wait its own full time.
            if self._failed_at > queued and time.monotonic() - queued > WAIT:
                raise self._failure("it did not answer in time")
            return work()

        return await self._threads.run(unless_late)

    def _failure(self, error: object) -> LedgerError:
        self._failed_at = time.monotonic()
        cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
        wanted = (
            "it is unlocked, writable and has space"
            if self.is_sqlite
            else "the URL is right, the server is up, and the role may write"
        )
        return LedgerError(
            f"The ledger ({self}) cannot be used: {cause}. Check that {wanted}, then try again."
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

    def _begin(self, writes: bool, durable: bool) -> contextlib.AbstractContextManager[Transaction]:
        if isinstance(self._backend, Sqlite):
            return self._backend.begin(writes=writes, durable=durable)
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
        with self._in_upkeep, self._turn:  # An upkeep that is under way would open one again.
            self._backend.close()


def _postgres(url: sa.URL, clock: Callable[[], float]) -> "Postgres":
    try:
        from groundcall.ledger.postgres import Postgres
    except ImportError:
        raise MissingExtraError("A PostgreSQL ledger", "postgres") from None
    return Postgres(url, WAIT, clock)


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
            database._backend.close()


def _after_fork_in_parent() -> None:
    while _forking:
        _forking.pop()._turn.release()
    _one_fork.release()


def _after_fork_in_child() -> None:
    while _forking:
        database = _forking.pop()
        database._backend.start_afresh()
        database._start_afresh()
    _one_fork.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
    )
