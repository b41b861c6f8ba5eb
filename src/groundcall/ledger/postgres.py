"""Transactions on PostgreSQL.

Behind a pooler, each transaction may run in another session of the server, and nothing tells a client for
sure whether there is one. So nothing is kept in a session: no setting, no lock, no prepared statement.
"""

import contextlib
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from groundcall.core.errors import MissingExtraError
from groundcall.ledger import postgres_schema

# The locks count on each statement seeing the latest commits, whatever the server's default is.
# A stalled process must not keep its row locks.
_BEGIN = (
    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {wait}; "
    "SET LOCAL idle_in_transaction_session_timeout = {stall}"
)
_DURABLY = (
    "; SELECT set_config('synchronous_commit', 'on', true) "
    "WHERE current_setting('synchronous_commit') = 'off'"
)


class Postgres:
    """A pool of connections. `wait` is the seconds to wait for a lock or a silent server."""

    threads = 8

    def __init__(self, url: sa.URL, wait: float) -> None:
        self.engine = self._create_engine(url.difference_update_query(["schema"]), wait)
        self._url = url
        self._begin = _BEGIN.format(wait=1000 * wait, stall=500 * wait)
        self._schema: str | None = None
        """Looked for in each transaction, until there is a ledger in it."""

    def _create_engine(self, url: sa.URL, wait: float) -> sa.Engine:
        # A dead server must not hang its clients.
        limits = {"connect_timeout": wait, "tcp_user_timeout": 3000 * wait, "keepalives_idle": wait}
        options = {name: value for name, value in limits.items() if name not in url.query}
        try:
            return sa.create_engine(
                url,
                isolation_level="AUTOCOMMIT",
                pool_size=self.threads,
                max_overflow=2,
                pool_timeout=wait,
                connect_args={**options, "prepare_threshold": None},
            )
        except ImportError:
            raise MissingExtraError("A PostgreSQL ledger", "postgres") from None

    @contextlib.contextmanager
    def begin(self, *, durable: bool) -> Iterator[sa.Connection]:
        """A transaction in the ledger's schema, which is committed unless the block raises."""
        begin = self._begin + (_DURABLY if durable else "")
        with self.engine.connect() as connection:  # The pool rolls back what was not committed.
            driver: Any = connection.connection.driver_connection
            try:
                if self._schema is None:
                    driver.execute(begin)
                    driver.execute(_enter(self._find_schema(connection)))
                else:
                    driver.execute(f"{begin}; {_enter(self._schema)}")
                yield connection
                driver.commit()
            finally:
                if driver.closed:
                    connection.invalidate()
                    self.engine.dispose()  # After a restart, every pooled connection is as dead as this one.

    def _find_schema(self, connection: sa.Connection) -> str:
        schema = postgres_schema.find(connection, self._url)
        if schema.has_ledger:
            self._schema = schema.name
        return schema.name

    def create_schema(self, connection: sa.Connection) -> None:
        """Make the schema of a new ledger, if it is missing. The caller keeps other processes out."""
        if self._schema is None:
            postgres_schema.create(connection, self._url)

    def close(self) -> None:
        self.engine.dispose()


def _enter(schema: str) -> str:
    # Unless they are named, a session's temporary tables come first.
    return f"SET LOCAL search_path = {postgres_schema.quoted(schema)}, pg_temp"
