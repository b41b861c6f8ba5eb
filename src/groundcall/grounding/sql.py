"""Lookups in a table of the user's own database, always inside the caller's scope."""

import string
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar
from uuid import UUID

import sqlalchemy as sa

from groundcall.core.blocking import in_thread
from groundcall.core.errors import DeclarationError, ToolError
from groundcall.core.jsontext import storable

T = TypeVar("T")
_Query = Callable[[sa.Select[Any], Any], sa.Select[Any]]


class ScopedTable:
    def __init__(
        self,
        engine: Any,
        table: Any,
        *,
        key: str,
        scope: Mapping[str, str] | Sequence[str] | str | None,
        newest: str | None,
        suggest: int | None,
    ) -> None:
        if not isinstance(getattr(engine, "sync_engine", engine), sa.Engine):
            raise DeclarationError("Source.sql takes a SQLAlchemy engine. Make one with create_engine(url).")
        if isinstance(engine.pool, sa.SingletonThreadPool):
            raise DeclarationError(
                "Source.sql reads in other threads, where this in-memory database is empty. Use a file, "
                "or create_engine(url, poolclass=StaticPool, connect_args={'check_same_thread': False})."
            )
        if scope is None:
            scope = ()
        columns: Any = scope if isinstance(scope, Mapping | list | tuple | set) else [scope]
        if not all(isinstance(name, str) for name in (key, "" if newest is None else newest, *columns)):
            raise DeclarationError("Source.sql takes columns by name, as in scope='customer_id'.")
        self._engine, self._table, self._key, self._newest = engine, table, key, newest or key
        self._scope = dict(scope) if isinstance(scope, Mapping) else {column: column for column in columns}
        # The newest rows of a table that everyone shares would be somebody else's.
        self._suggestions = suggest if suggest is not None else 3 if self._scope else 0
        self.unique_within: Sequence[str] = list(self._scope.values())
        """The keys of the scope that it takes, beside a row's key, to name the row."""
        if not isinstance(table, str):
            self._learn(table)

    async def prepare(self) -> None:
        await self._connected(self._reflect_once)

    async def find(self, value: Any, ctx: Any) -> list[Any]:
        def matching(query: sa.Select[Any], columns: Any) -> sa.Select[Any]:
            return query.where(_equals(columns[self._key], value)).limit(2)

        return await self._fetch(matching, ctx.scope)

    async def suggest(self, ctx: Any) -> list[Any]:
        def newest(query: sa.Select[Any], columns: Any) -> sa.Select[Any]:
            return query.order_by(columns[self._newest].desc()).limit(self._suggestions)

        return await self._fetch(newest, ctx.scope) if self._suggestions else []

    async def _fetch(self, narrow: _Query, scope: Mapping[str, Any]) -> list[Any]:
        for key in self._scope.values():
            if scope.get(key) is None:
                raise ToolError(
                    f"This lookup needs '{key}', which the conversation's scope does not have yet."
                )
        return await self._connected(lambda connection: self._select(connection, narrow, scope))

    async def _connected(self, work: Callable[[sa.Connection], T]) -> T:
        if not isinstance(self._engine, sa.Engine):
            async with self._engine.connect() as connection:
                result: T = await connection.run_sync(work)
                return result

        def connect() -> T:
            with self._engine.connect() as connection:
                return work(connection)

        return await in_thread(connect)

    def _reflect_once(self, connection: sa.Connection) -> None:
        if isinstance(self._table, str):
            self._learn(_reflect(self._table, connection))

    def _learn(self, table: Any) -> None:
        """Of the scope's columns, only those in a unique constraint with the key tell rows apart."""
        columns = self._columns(table)
        keys = {columns[column].name: key for column, key in self._scope.items()}
        key_column = columns[self._key]
        naming = [
            names - {key_column.name} for names in _unique_columns(key_column) if key_column.name in names
        ]
        usable = [names for names in naming if names <= keys.keys()]
        if usable:
            self.unique_within = [keys[name] for name in min(usable, key=len)]
        self._table = table

    def _select(self, connection: sa.Connection, narrow: _Query, scope: Mapping[str, Any]) -> list[Any]:
        self._reflect_once(connection)
        columns = self._columns(self._table)
        within = [_equals(columns[column], scope[key]) for column, key in self._scope.items()]
        query = narrow(sa.select(self._table).where(*within), columns)
        if isinstance(self._table, sa.FromClause):
            return list(connection.execute(query))
        from sqlalchemy.orm import Session

        with Session(connection) as session:
            return list(session.scalars(query).unique())

    def _columns(self, table: Any) -> Any:
        columns = sa.inspect(table).columns
        for name in (self._key, self._newest, *self._scope):
            if name not in columns:
                raise DeclarationError(
                    f"Source.sql: no column '{name}'. There are: {', '.join(columns.keys())}."
                )
        return columns


def _unique_columns(column: Any) -> list[set[str]]:
    """The names in each unique constraint or index of the column's table. A view has none."""
    table = getattr(column, "table", None)
    if not isinstance(table, sa.Table):
        return []
    constraints = [each for each in table.constraints if isinstance(each, sa.UniqueConstraint)]
    indexes = [index for index in table.indexes if index.unique]
    groups: list[Any] = [table.primary_key, *constraints, *indexes]
    return [{each.name for each in group.columns} for group in groups]


def _reflect(name: str, connection: sa.Connection) -> sa.Table:
    schema, _, table = name.rpartition(".")
    try:
        return sa.Table(
            table, sa.MetaData(), schema=schema or None, autoload_with=connection, resolve_fks=False
        )
    except sa.exc.NoSuchTableError:
        raise DeclarationError(f"Source.sql: the engine's database has no table '{name}'.") from None


def _equals(column: sa.ColumnElement[Any], value: Any) -> sa.ColumnElement[bool]:
    """A value that the column could not hold matches nothing; a database would call it an error."""
    text = str(value).strip()
    try:
        if isinstance(column.type, sa.Integer):
            return column == sa.literal(int(text), sa.BigInteger) if abs(int(text)) < 2**63 else sa.false()
        if isinstance(column.type, sa.Uuid):
            return column == (UUID(text) if column.type.as_uuid else str(UUID(text)))
    except ValueError:
        return sa.false()
    return column == text if storable(text) == text else sa.false()


def labeller(template: str) -> Callable[[Any], str]:
    """A label from a template of column names, or from one column's name."""
    names = [name for _, name, _, _ in string.Formatter().parse(template) if name]
    if not names:
        return lambda row: str(getattr(row, template))
    return lambda row: template.format_map({name: getattr(row, name) for name in names})
