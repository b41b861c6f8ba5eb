"""A transaction on PostgreSQL, which saves its statements up until the job needs an answer."""

import abc
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql.psycopg import PGDialect_psycopg

from groundcall.ledger import fibers
from groundcall.ledger.brief import NeedsThread
from groundcall.ledger.postgres_pipeline import Command, Pipeline
from groundcall.ledger.transaction import Insert, Statement, Transaction, Values

_DIALECT: sa.Dialect = PGDialect_psycopg(paramstyle="numeric_dollar")  # type: ignore[no-untyped-call]

_Read = tuple[str, tuple[Any, ...]]


class _Deferring(Transaction):
    """What a whole transaction and one job's part of a shared one have in common."""

    def __init__(self, pipeline: Pipeline, now: float) -> None:
        self.now = now
        self.must_reach_the_disk = True
        self._pipeline = pipeline
        self._unsent: list[Command] = []
        self._afterwards: list[Callable[[], object]] = []
        self._foreseen: dict[_Read, Command | None] = {}
        """Each with its answer, for as long as that holds."""

    @abc.abstractmethod
    def exchange(self) -> None:
        """Have the server answer all that is unsent."""

    def execute(self, statement: Statement, /, **values: Any) -> None:
        self._add(Command(*self._bound(statement, values)))

    def execute_many(
        self, statement: Statement, rows: Sequence[Values], *, then: Callable[[int], object] | None = None
    ) -> None:
        if isinstance(statement, Insert) and len(rows) > 2:
            statement, rows = statement.from_json, [{"rows": msgspec.json.encode(rows).decode()}]
        commands = [Command(*self._bound(statement, row)) for row in rows]
        if then and commands:
            self._afterwards.append(lambda: then(sum(command.count for command in commands)))
        self._add(*commands)

    def changed(self, statement: Statement, /, **values: Any) -> int:
        count = self.changed_in_the_end(statement, **values)
        self._flush()
        return count()

    def changed_in_the_end(self, statement: Statement, /, **values: Any) -> Callable[[], int]:
        command = Command(*self._bound(statement, values))
        self._add(command)
        return lambda: command.count

    def rows(self, statement: Statement, /, **values: Any) -> Sequence[Any]:
        read = self._bound(statement, values)
        command = self._foreseen.pop(read, None)
        if command is None:
            command = Command(*read)
            self._add(command)
            self._flush()
        return self._pipeline.rows(command)

    def foresee(self, statement: Statement, /, **values: Any) -> None:
        self._foreseen.setdefault(self._bound(statement, values), None)

    def need_not_reach_the_disk(self) -> None:
        self.must_reach_the_disk = False

    def _bound(self, statement: Statement, values: Values) -> _Read:
        sql, constants, names = statement.compiled(_DIALECT)
        if constants:
            values = {**constants, **values}
        return sql, tuple([values[name] for name in names])

    def _add(self, *commands: Command) -> None:
        self._unsent += commands
        if commands and self._foreseen:
            self._foreseen = dict.fromkeys(self._foreseen)

    def _flush(self) -> None:
        """Send what waits, with the foreseen reads behind it, and then do what waited for the answers."""
        for read in self._foreseen:
            self._foreseen[read] = command = Command(*read)
            self._unsent.append(command)
        if self._unsent:
            self.exchange()
        afterwards, self._afterwards = self._afterwards, []
        for action in afterwards:
            action()

    def _finish_the_job(self) -> None:
        self._foreseen.clear()
        while self._afterwards:
            self._flush()


class PostgresTransaction(_Deferring):
    """`opening` begins it, together with the job's first statements."""

    def __init__(
        self, pipeline: Pipeline, connect: Callable[[], sa.Connection], opening: list[Command], now: float
    ) -> None:
        super().__init__(pipeline, now)
        self._unsent = opening
        self._connect = connect
        self._connection: sa.Connection | None = None
        self._parts: list[Part] = []

    @property
    def connection(self) -> sa.Connection:
        if self._connection is None:
            self._foreseen.clear()
            self._flush()
            self._connection = self._connect()
        return self._connection

    def foresee(self, statement: Statement, /, **values: Any) -> None:
        if self._connection is None:
            super().foresee(statement, **values)

    def exclude_others(self) -> None:
        self._add(Command("SET LOCAL lock_timeout = 0"))
        self._add(Command("SELECT pg_advisory_xact_lock(hashtext('groundcall'))"))
        self._flush()

    def divide(self, count: int) -> list["Part"]:
        """A part for each of so many jobs. Their statements go with this one's."""
        self._parts = [Part(self._pipeline, self.now, self._add) for _ in range(count)]
        return self._parts

    def exchange(self) -> None:
        commands, self._unsent = self._unsent, []
        self._pipeline.run(commands)

    def commit(self) -> None:
        self._finish_the_job()
        jobs: Sequence[_Deferring] = self._parts or [self]
        self._parts = []  # They refer to this one, and a cycle is slow to free.
        if not any(job.must_reach_the_disk for job in jobs):
            self._unsent.append(Command("SET LOCAL synchronous_commit = off"))
        commit = Command("COMMIT")
        self._unsent.append(commit)
        try:
            self.exchange()
        finally:
            self.may_have_committed = commit.may_have_run

    def _add(self, *commands: Command) -> None:
        super()._add(*commands)
        if self._connection is not None:
            self._flush()  # A job that has the connection may use it at any moment, so nothing can wait.


class Part(_Deferring):
    """One job's part of a shared transaction. The job runs in a fiber, which pauses for its answers."""

    def __init__(self, pipeline: Pipeline, now: float, hand_over: Callable[..., None]) -> None:
        super().__init__(pipeline, now)
        self._hand_over = hand_over

    @property
    def connection(self) -> sa.Connection:
        raise NeedsThread

    def exclude_others(self) -> None:
        raise NeedsThread

    def exchange(self) -> None:
        self._hand_over_unsent()
        fibers.pause()

    def commit(self) -> None:
        self._finish_the_job()
        self._hand_over_unsent()

    def _hand_over_unsent(self) -> None:
        self._hand_over(*self._unsent)
        self._unsent = []

    def _bound(self, statement: Statement, values: Values) -> _Read:
        sql, parameters = super()._bound(statement, values)
        if "FOR UPDATE" in sql:  # It would not keep out the other jobs of this transaction.
            raise NeedsThread
        return sql, parameters
