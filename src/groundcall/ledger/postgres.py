"""The connections to PostgreSQL, and how a transaction begins on one.

Behind a pooler, each transaction may run in another session of the server. So settings and prepared
statements are kept in a session only if the connection has that session to itself.
"""

import asyncio
import contextlib
import functools
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import psycopg
import sqlalchemy as sa

from groundcall.ledger import fibers, postgres_schema
from groundcall.ledger.brief import Begin, Brief, Done, NeedsThread
from groundcall.ledger.postgres_batches import Batches
from groundcall.ledger.postgres_pipeline import Command, Pipeline
from groundcall.ledger.postgres_transaction import PostgresTransaction
from groundcall.ledger.transaction import Transaction

T = TypeVar("T")

_MOST_CONNECTIONS = 10
_BATCH_WAIT = 0.25
"""Seconds that a batch waits for a row. Its other jobs wait too, and so may a batch that has the row."""

# The locks count on each statement seeing the latest commits, whatever the server's default is.
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
# The last value says whether the setting ends with the transaction.
_SET = "SELECT set_config($1, $2, $3)"
# A plan that was made while a table was small would go on reading all of it as it grows. The cost by which
# the server avoids such a scan would make it compile the few that it cannot avoid.
_FOR_PREPARED_PLANS = {"enable_seqscan": "off", "jit": "off"}
_DURABLY = (
    "SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'"
)


@dataclass(slots=True)
class _Connection:
    raw: sa.PoolProxiedConnection
    pipeline: Pipeline
    has_settings: bool = False
    """Its session keeps them, so a transaction need not make them."""


class Postgres:
    """`wait` is the seconds to wait for a lock or a silent server.

    It keeps its connections itself, because SQLAlchemy's pool cannot be asked for one without waiting.
    """

    threads = 8

    def __init__(self, url: sa.URL, wait: float, clock: Callable[[], float]) -> None:
        # A dead server must not hang its clients.
        limits = {"connect_timeout": wait, "tcp_user_timeout": 3000 * wait, "keepalives_idle": wait}
        options = {name: value for name, value in limits.items() if name not in url.query}
        self.engine = sa.create_engine(
            url.difference_update_query(["schema"]),
            isolation_level="AUTOCOMMIT",
            poolclass=sa.NullPool,
            connect_args={**options, "prepare_threshold": None},
        )
        self._url, self._wait, self._clock = url, wait, clock
        self._schema: str | None = None
        """Looked for in each transaction, until there is a ledger in it."""
        self.start_afresh()

    def start_afresh(self) -> None:
        """Also in a forked child, which must leave its parent's connections as they are."""
        self._idle: list[_Connection] = []
        """The last is used first, as it has the most statements prepared."""
        self._room = threading.BoundedSemaphore(_MOST_CONNECTIONS)
        self._batches: dict[asyncio.AbstractEventLoop, Batches] = {}
        self._lent: dict[fibers.Fiber, _Connection] = {}
        """To the batches that are under way."""

    async def try_brief(self, brief: Brief[T], begin: Begin) -> Done[T] | None:
        # The event loop on Windows cannot watch another library's socket.
        if self._schema is None or sys.platform == "win32":
            return None
        loop, batches = asyncio.get_running_loop(), self._batches
        if loop not in batches:
            batches[loop] = Batches(begin, patience=self._wait / 4, on_idle=lambda: batches.pop(loop))
        outcome = batches[loop].add(brief)
        return None if outcome is None else await outcome

    @contextlib.contextmanager
    def begin(self, *, durable: bool) -> Iterator[Transaction]:
        """A transaction in the ledger's schema, which is committed unless the block raises."""
        fiber = fibers.current()
        connection = self._take_idle() if fiber else self._take()
        try:
            if fiber:
                self._lent[fiber] = connection
            transaction = self._begin_on(connection, durable=durable)
            yield transaction
            transaction.commit()
        finally:
            try:
                self._give_back(connection)
            finally:
                if fiber:
                    del self._lent[fiber]

    def _take_idle(self) -> _Connection:
        """For an event loop, which can wait neither for a turn nor for a new connection."""
        if self._room.acquire(blocking=False):
            with contextlib.suppress(IndexError):
                return self._idle.pop()
            self._room.release()
        raise NeedsThread

    def _take(self) -> _Connection:
        with contextlib.suppress(RuntimeError, KeyError):  # Unless a loop makes a blocking call.
            self._batches[asyncio.get_running_loop()].finish_now()
        self._take_back_from_closed_loops()
        if not self._room.acquire(timeout=self._wait):
            raise sa.exc.TimeoutError("all its connections are waiting")
        try:
            with contextlib.suppress(IndexError):
                return self._idle.pop()
            raw = self.engine.raw_connection()
            driver = cast(psycopg.Connection[Any], raw.driver_connection)
            raw.detach()  # Or SQLAlchemy would close it when a forked child drops it.
            return _Connection(raw, Pipeline(driver))
        except BaseException:
            self._room.release()
            raise

    def _take_back_from_closed_loops(self) -> None:
        """A loop that is closed with its tasks unfinished would keep its batches' connections for good."""
        for loop in list(self._batches):
            batches = self._batches.pop(loop, None) if loop.is_closed() else None
            for fiber in batches.give_up() if batches else ():
                self._lent.pop(fiber).pipeline.close()
                self._room.release()

    def _give_back(self, connection: _Connection) -> None:
        try:
            if connection.pipeline.roll_back():
                self._idle.append(connection)
            else:
                self.close()  # After a restart, every idle connection is as dead as this one.
        finally:
            self._room.release()

    def _begin_on(self, connection: _Connection, *, durable: bool) -> Transaction:
        pipeline, schema = connection.pipeline, self._schema
        if schema and pipeline.has_own_session and not connection.has_settings:
            kept = self._settings(schema) | _FOR_PREPARED_PLANS
            pipeline.run([_set(*setting, is_local=False) for setting in kept.items()])
            connection.has_settings = True

        settings = {} if connection.has_settings else self._settings(schema)
        if fibers.current() is None:
            settings["lock_timeout"] = _milliseconds(self._wait)
        opening = [Command(_BEGIN), *(_set(*setting) for setting in settings.items())]
        if durable:
            opening.append(Command(_DURABLY))
        connect = functools.partial(sa.Connection, self.engine, connection.raw)
        transaction = PostgresTransaction(pipeline, connect, opening, self._clock())
        if schema is None:
            pipeline.run([_set("search_path", _search_path(self._find_schema(transaction.connection)))])
        return transaction

    def _settings(self, schema: str | None) -> dict[str, str]:
        # A stalled process must not keep its row locks.
        waits = {
            "lock_timeout": _milliseconds(_BATCH_WAIT),
            "idle_in_transaction_session_timeout": _milliseconds(self._wait / 2),
        }
        return waits if schema is None else {**waits, "search_path": _search_path(schema)}

    def _find_schema(self, connection: sa.Connection) -> str:
        schema = postgres_schema.find(connection, self._url)
        if schema.has_ledger:
            self._schema = schema.name
        return schema.name

    def create_schema(self, transaction: Transaction) -> None:
        """Make the schema of a new ledger, if it is missing."""
        transaction.exclude_others()
        if self._schema is None:
            postgres_schema.create(transaction.connection, self._url)

    def close(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._idle.pop().pipeline.close()


def _set(name: str, value: str, *, is_local: bool = True) -> Command:
    return Command(_SET, [name, value, is_local])


def _milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:.0f}"


def _search_path(schema: str) -> str:
    # Unless they are named, a session's temporary tables come first.
    return f"{postgres_schema.quoted(schema)}, pg_temp"
