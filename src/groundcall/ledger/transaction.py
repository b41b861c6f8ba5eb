"""What a job can do inside a transaction, in the same words on both kinds of database.

On PostgreSQL each wait for an answer is a round trip, which costs more than the statement. So only `rows`
and `changed` wait. Any other statement goes along with the next of those, or with the commit.
"""

import abc
import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

T = TypeVar("T")
Values = Mapping[str, Any]
Job = Callable[["Transaction"], T]
"""Work on the ledger. It may be run again after a rollback, so it changes nothing else."""


class Compiled(NamedTuple):
    sql: str
    constants: dict[str, Any]
    """The values that the statement was built with."""
    names: Sequence[str]
    """Of its parameters, where the dialect takes them by position."""


class Statement:
    """A statement that is compiled once for each database, as most of a call's cost would be that."""

    def __init__(self, build: Callable[[Any], Any]) -> None:
        """`build` gets the dialect's `insert`, which alone has `on_conflict_do_nothing`."""
        self._build = build
        self._compiled: dict[str, Compiled] = {}

    def compiled(self, dialect: sa.Dialect) -> Compiled:
        if dialect.name not in self._compiled:
            insert = importlib.import_module(f"sqlalchemy.dialects.{dialect.name}").insert
            compiled = self._build(insert).compile(dialect=dialect)
            constants = {name: value for name, value in compiled.params.items() if value is not None}
            self._compiled[dialect.name] = Compiled(str(compiled), constants, compiled.positiontup or ())
        return self._compiled[dialect.name]


class Insert(Statement):
    """Adds a row, with every column but one that the database numbers. `unless_there` skips a known key."""

    def __init__(self, table: sa.Table, *, unless_there: bool = False) -> None:
        names = [column.name for column in table.columns if column is not table.autoincrement_column]

        def finished(statement: Any) -> Any:
            return (statement.on_conflict_do_nothing() if unless_there else statement).inline()

        def from_json(insert: Any) -> Any:
            no_row: sa.ColumnClause[Any] = sa.literal_column(f"NULL::{table.name}")
            rows = sa.func.json_populate_recordset(no_row, sa.bindparam("rows")).table_valued(*names)
            return finished(insert(table).from_select(names, sa.select(rows)))

        super().__init__(lambda insert: finished(insert(table).values({n: sa.bindparam(n) for n in names})))
        self.from_json = Statement(from_json)
        """PostgreSQL's way to add many at once. `rows` is a JSON array of them."""


class Transaction(abc.ABC):
    """Statements run in the order that they are given. One that fails may raise at any later point."""

    now: float
    """When it began, by the ledger's clock."""
    may_have_committed = False
    """From when the commit is sent, unless the database has said that it did not get that far."""

    @property
    @abc.abstractmethod
    def connection(self) -> sa.Connection:
        """For SQLAlchemy statements that are built as they are needed."""

    @abc.abstractmethod
    def execute(self, statement: Statement, /, **values: Any) -> None:
        """For a change whose outcome the job does not need."""

    @abc.abstractmethod
    def execute_many(
        self, statement: Statement, rows: Sequence[Values], *, then: Callable[[int], object] | None = None
    ) -> None:
        """`then` is given the number of rows that changed, before the commit. It may raise, or write more."""

    @abc.abstractmethod
    def changed(self, statement: Statement, /, **values: Any) -> int:
        """Execute it, and wait for the number of rows that it changed."""

    @abc.abstractmethod
    def changed_in_the_end(self, statement: Statement, /, **values: Any) -> Callable[[], int]:
        """Execute it without waiting. What this returns gives that number, once the commit is over."""

    @abc.abstractmethod
    def rows(self, statement: Statement, /, **values: Any) -> Sequence[Any]:
        """Execute it, and wait for what it returns."""

    @abc.abstractmethod
    def foresee(self, statement: Statement, /, **values: Any) -> None:
        """Say that `rows` will soon be asked for just this, so that it can share a round trip.

        It is for reads that lock nothing. The answer is used only if nothing has been executed since, so a
        wrong guess costs time and nothing else.
        """

    @abc.abstractmethod
    def need_not_reach_the_disk(self) -> None:
        """For work that is simply done again if the database crashes. The next durable commit covers it."""

    @abc.abstractmethod
    def exclude_others(self) -> None:
        """Make other transactions that call this wait."""

    @abc.abstractmethod
    def commit(self) -> None:
        """For whoever began it, and not for a job."""
