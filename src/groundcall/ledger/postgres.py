"""The connections to PostgreSQL, and how a transaction begins on one.

Behind a pooler, each transaction may run in another session of the server. So every setting and every lock
lasts for one transaction, and statements are prepared only on a connection that has a session to itself.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import sqlalchemy as sa

from groundcall.ledger import postgres_schema
from groundcall.ledger.postgres_pipeline import Command, Pipeline
from groundcall.ledger.postgres_transaction import PostgresTransaction
from groundcall.ledger.transaction import Transaction

# The locks count on each statement seeing the latest commits, whatever the server's default is.
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED"
# A stalled process must not keep its row locks.
_SETTINGS = (
    "SELECT set_config('lock_timeout', '{wait:.0f}', true), "
    "set_config('idle_in_transaction_session_timeout', '{stall:.0f}', true)"
)
_DURABLY = (
    ", CASE current_setting('synchronous_commit') "
    "WHEN 'off' THEN set_config('synchronous_commit', 'on', true) END"
)
_IN_SCHEMA = "set_config('search_path', $1, true)"


class Postgres:
    """A pool of connections. `wait` is the seconds to wait for a lock or a silent server."""

    threads = 8

    def __init__(self, url: sa.URL, wait: float, clock: Callable[[], float]) -> None:
        self.engine = self._create_engine(url.difference_update_query(["schema"]), wait)
        self._url, self._clock = url, clock
        self._settings = _SETTINGS.format(wait=1000 * wait, stall=500 * wait)
        self._schema: str | None = None
        """Looked for in each transaction, until there is a ledger in it."""

    def _create_engine(self, url: sa.URL, wait: float) -> sa.Engine:
        # A dead server must not hang its clients.
        limits = {"connect_timeout": wait, "tcp_user_timeout": 3000 * wait, "keepalives_idle": wait}
        options = {name: value for name, value in limits.items() if name not in url.query}
        return sa.create_engine(
            url,
            isolation_level="AUTOCOMMIT",
            pool_size=self.threads,
            max_overflow=2,
            pool_timeout=wait,
            pool_use_lifo=True,  # The connection that was used last has the statements prepared.
            connect_args={**options, "prepare_threshold": None},
        )

    @contextlib.contextmanager
    def begin(self, *, durable: bool) -> Iterator[Transaction]:
        """A transaction in the ledger's schema, which is committed unless the block raises."""
        pooled = self.engine.raw_connection()
        driver: Any = pooled.driver_connection
        try:
            if "pipeline" not in pooled.info:
                pooled.info["pipeline"] = Pipeline(driver)
            connect = functools.partial(sa.Connection, self.engine, pooled)
            settings, schema = self._settings + (_DURABLY if durable else ""), self._schema
            if schema is None:
                opening = [Command(_BEGIN), Command(settings)]
            else:
                opening = [Command(_BEGIN), Command(f"{settings}, {_IN_SCHEMA}", [_search_path(schema)])]
            transaction = PostgresTransaction(pooled.info["pipeline"], connect, opening, self._clock())
            if schema is None:
                path = _search_path(self._find_schema(transaction.connection))
                pooled.info["pipeline"].run([Command(f"SELECT {_IN_SCHEMA}", [path])])
            yield transaction
            transaction.commit()
        finally:
            if driver.closed:
                if pooled.is_valid:
                    pooled.invalidate()
                self.engine.dispose()  # After a restart, every pooled connection is as dead as this one.
            else:
                pooled.close()  # The pool rolls back what was not committed.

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
        self.engine.dispose()


def _search_path(schema: str) -> str:
    # Unless they are named, a session's temporary tables come first.
    return f"{postgres_schema.quoted(schema)}, pg_temp"
