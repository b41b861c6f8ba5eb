"""A transaction on PostgreSQL, which saves its statements up until the job needs an answer."""

from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

from groundcall.ledger.postgres_pipeline import Command, Pipeline
from groundcall.ledger.transaction import Insert, Statement, Transaction, Values

_DIALECT: sa.Dialect = PGDialect_psycopg(paramstyle="numeric_dollar")  # type: ignore[no-untyped-call]

_MOST_AT_ONCE = 16_000
"""Characters of values in one round trip, unless a single statement has more.

The server does not time a client out in the middle of a pipeline. This much leaves in one piece, so a client
that stalls cannot keep its row locks that way.
"""
_BYTES_OF_A_STATEMENT = 50

_Read = tuple[str, tuple[Any, ...]]


class PostgresTransaction(Transaction):
    """`opening` begins it, together with the job's first statements."""

    def __init__(
        self, pipeline: Pipeline, connect: Callable[[], sa.Connection], opening: list[Command], now: float
    ) -> None:
        self.now = now
        self._pipeline, self._connect = pipeline, connect
        self._connection: sa.Connection | None = None
        self._unsent = opening
        self._unsent_size = 0
        self._afterwards: list[Callable[[], object]] = []
        self._foreseen: dict[_Read, Command | None] = {}
        """Each with its answer, for as long as that holds."""

    @property
    def connection(self) -> sa.Connection:
        if self._connection is None:
            self._foreseen.clear()
            self._flush()
            self._connection = self._connect()
        return self._connection

    def execute(self, statement: Statement, /, **values: Any) -> None:
        self._add(Command(*_bound(statement, values)))
        self._keep_order()

    def execute_many(
        self, statement: Statement, rows: Sequence[Values], *, then: Callable[[int], object] | None = None
    ) -> None:
        if isinstance(statement, Insert) and len(rows) > 2:
            statement, rows = statement.from_json, [{"rows": msgspec.json.encode(rows).decode()}]
        commands = [self._add(Command(*_bound(statement, row))) for row in rows]
        if then and commands:
            self._afterwards.append(lambda: then(sum(command.count for command in commands)))
        self._keep_order()

    def changed(self, statement: Statement, /, **values: Any) -> int:
        command = self._add(Command(*_bound(statement, values)))
        self._flush()
        return command.count

    def rows(self, statement: Statement, /, **values: Any) -> Sequence[Any]:
        read = _bound(statement, values)
        command = self._foreseen.pop(read, None)
        if command is None:
            command = self._add(Command(*read))
            self._flush()
        return self._pipeline.rows(command)

    def foresee(self, statement: Statement, /, **values: Any) -> None:
        if self._connection is None:
            self._foreseen.setdefault(_bound(statement, values), None)

    def need_not_reach_the_disk(self) -> None:
        self._add(Command("SET LOCAL synchronous_commit = off"))

    def exclude_others(self) -> None:
        self._add(Command("SET LOCAL lock_timeout = 0"))
        self._add(Command("SELECT pg_advisory_xact_lock(hashtext('groundcall'))"))
        self._flush()

    def commit(self) -> None:
        self._foreseen.clear()
        while self._afterwards:
            self._flush()
        commit = self._add(Command("COMMIT"))
        self.may_have_committed = True
        try:
            self._flush()
        finally:
            self.may_have_committed = not commit.was_skipped

    def _add(self, command: Command) -> Command:
        size = _BYTES_OF_A_STATEMENT + sum([len(each) for each in command.parameters if type(each) is str])
        if self._unsent_size and self._unsent_size + size > _MOST_AT_ONCE:
            self._send()
        self._unsent.append(command)
        self._unsent_size += size
        if self._foreseen:
            self._foreseen = dict.fromkeys(self._foreseen)
        return command

    def _keep_order(self) -> None:
        """A job that has the connection may use it at any moment, so nothing can be left waiting."""
        if self._connection is not None:
            self._flush()

    def _flush(self) -> None:
        """Send what waits, with the foreseen reads behind it, and then do what waited for the answers."""
        for read in self._foreseen:
            self._foreseen[read] = command = Command(*read)
            self._unsent.append(command)
        self._send()
        afterwards, self._afterwards = self._afterwards, []
        for action in afterwards:
            action()

    def _send(self) -> None:
        commands, self._unsent, self._unsent_size = self._unsent, [], 0
        if commands:
            self._pipeline.run(commands)


def _bound(statement: Statement, values: Values) -> _Read:
    sql, constants, names = statement.compiled(_DIALECT)
    if constants:
        values = {**constants, **values}
    return sql, tuple([values[name] for name in names])
