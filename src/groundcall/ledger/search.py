"""Lists of calls and runs, narrowed by anything that staff know of them.

Each condition has an index that is in the order of the ids. A search goes a stretch at a time: it follows
the index whose next rows reach furthest, which is the sparsest, and tests the other conditions on those.
So a stretch costs the same in a ledger of any size. It takes a second one only where every condition is
common and few rows meet them all.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from groundcall.core.errors import UsageError
from groundcall.core.ids import first_id
from groundcall.core.jsontext import storable
from groundcall.ledger import tables
from groundcall.ledger.conditions import TABLES, Condition, Filters, Kind, Rows
from groundcall.ledger.database import Transaction

__all__ = ["Filters", "Found", "Span", "bodies", "find", "holds"]

STRETCH = 1000
"""How many rows of an index are tested before the search looks up."""
_AT_A_TIME = 10_000


class Found(NamedTuple):
    ids: list[str]
    stopped_at: str | None = None
    """Set if the search gave up before it had enough. It goes on from there, as from a page's last id."""


@dataclass(frozen=True, slots=True)
class Span:
    """The ids between two others, and the end that a search starts from.

    It has one bound on each side, since a database follows an index by only one of two.
    """

    low: str
    high: str
    newest_first: bool

    @classmethod
    def of(cls, kind: Kind, filters: Filters, *, after: str | None, newest_first: bool) -> "Span":
        since, until = filters.get("since"), filters.get("until")
        low = first_id(kind, _moment("since", since)) if since is not None else kind
        high = first_id(kind, _moment("until", until)) if until is not None else f"{kind}z"
        whole = cls(low, high, newest_first)
        return whole if after is None else whole.past(storable(after))

    def past(self, id: str) -> "Span":
        """What is left once the search has come this far."""
        if self.newest_first:
            return replace(self, high=min(self.high, id))
        return replace(self, low=max(self.low, id))

    def up_to(self, id: str) -> "Span":
        return replace(self, low=id) if self.newest_first else replace(self, high=id)

    def in_order(self, ids: Collection[str]) -> list[str]:
        return sorted(ids, reverse=self.newest_first)


def find(
    transaction: Transaction,
    kind: Kind,
    conditions: Sequence[Condition],
    span: Span,
    *,
    limit: int,
    may_give_up: bool = False,
) -> Found:
    """The first `limit` ids that meet all the conditions, or with `may_give_up`, those of one stretch."""
    if not isinstance(limit, int) or limit < 0:
        raise UsageError(f"limit is a whole number from zero up, not {limit!r}.")
    if not conditions:
        ids = TABLES[kind].c.id
        return Found(list(transaction.connection.scalars(_within(sa.select(ids), ids, span).limit(limit))))
    found: list[str] = []
    while True:
        followed, end = _sparsest(transaction, kind, conditions, span)
        others = [condition for condition in conditions if condition is not followed]
        stretch = span if end is None else span.up_to(end)
        found += _follow(transaction, followed, others, stretch, limit - len(found))
        if end is None or len(found) == limit:
            return Found(found)
        if may_give_up:
            return Found(found, stopped_at=end)
        span = span.past(end)


def bodies(transaction: Transaction, kind: Kind, ids: Sequence[str]) -> list[str]:
    """In the same order, without any that a purge has just taken."""
    columns, found = TABLES[kind].c, {}
    for start in range(0, len(ids), _AT_A_TIME):
        query = sa.select(columns.id, columns.body).where(columns.id.in_(ids[start : start + _AT_A_TIME]))
        found.update({row.id: row.body for row in transaction.connection.execute(query)})
    return [found[id] for id in ids if id in found]


def holds(condition: Condition, ids: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    """A lookup for each row. Written as a join, it could lead the database down the wrong index."""
    return sa.or_(*(sa.and_(*(_has(rows, ids) for rows in every)) for every in condition))


def _has(rows: Rows, ids: sa.ColumnElement[str]) -> sa.ColumnElement[bool]:
    if rows.column == "id":
        return ids.in_(rows.values)
    row = rows.table.alias().c
    if rows.table is not tables.facets:
        value = sa.select(row[rows.column]).where(row.id == _InDefaultCollation(ids))
        return value.scalar_subquery().in_(rows.values)
    match = sa.select(row.id).where(row.name.in_(rows.values), row.id == ids)
    return match.limit(1).scalar_subquery().is_not(None)


class _InDefaultCollation(FunctionElement[str]):
    """An id from the facets is bytewise, and PostgreSQL will not look that up in a table's own index."""

    inherit_cache = True


@compiles(_InDefaultCollation)
def _write_collation(element: _InDefaultCollation, compiler: SQLCompiler, **options: Any) -> str:
    id = compiler.process(element.clauses, **options)
    return f'({id} COLLATE "default")' if compiler.dialect.name == "postgresql" else id


def _lanes(condition: Condition) -> list[tuple[Rows, list[Rows]]]:
    """Stretches of index that together have every id that meets it, each with what is left to test.

    Only the rows of a single value are in the order of their ids, so each value is a lane.
    """
    lanes = []
    for first, *rest in condition:
        parts = [first.values] if first.column == "id" else [(value,) for value in first.values]
        lanes += [(replace(first, values=values), rest) for values in parts if values]
    return lanes


def _select(lane: Rows, span: Span) -> tuple[sa.Select[Any], sa.ColumnElement[str]]:
    columns = lane.table.c
    query = sa.select(columns.id).where(columns[lane.column].in_(lane.values))
    return _within(query, columns.id, span), columns.id


def _within(query: sa.Select[Any], ids: sa.ColumnElement[str], span: Span) -> sa.Select[Any]:
    return query.where(ids > span.low, ids < span.high).order_by(ids.desc() if span.newest_first else ids)


def _sparsest(
    transaction: Transaction, kind: Kind, conditions: Sequence[Condition], span: Span
) -> tuple[Condition, str | None]:
    """The condition to follow, and where its stretch ends. None is at the end of the span."""
    if len(conditions) == 1 and all(len(every) == 1 for every in conditions[0]):
        return conditions[0], None  # Nothing is tested, so every row that is read is one that is wanted.
    ends = {}
    for condition in conditions:
        probes = [_select(lane, span)[0].offset(STRETCH).limit(1) for lane, _ in _lanes(condition)]
        reached = [id for probe in probes for id in transaction.connection.scalars(probe)]
        if not reached:
            return condition, None
        ends[span.in_order(reached)[0]] = condition
    furthest = span.in_order(ends)[-1]
    # The time alone, as the row there may be one that this reader must not learn of.
    boundary = furthest[: len(first_id(kind, datetime.min.replace(tzinfo=UTC)))]
    return ends[furthest], boundary if span.low < boundary < span.high else f"{furthest}0"


def _follow(
    transaction: Transaction, followed: Condition, others: Sequence[Condition], span: Span, limit: int
) -> list[str]:
    found: set[str] = set()
    for lane, rest in _lanes(followed):
        query, ids = _select(lane, span)
        query = query.where(*(_has(rows, ids) for rows in rest), *(holds(each, ids) for each in others))
        found.update(transaction.connection.scalars(query.limit(limit)))
    return span.in_order(found)[:limit]


def _moment(name: str, given: object) -> datetime:
    if not isinstance(given, date):
        raise UsageError(f"{name} is a datetime or a date, not {given!r}.")
    moment = given if isinstance(given, datetime) else datetime.combine(given, time())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
