"""Lists of calls and runs, narrowed by anything that staff know of them.

Each filter has an index that is in the order of the ids. A search follows the one with the fewest rows, and
tests the other filters on what it finds, so a page costs the same in a ledger of any size.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any, Literal, TypedDict

import sqlalchemy as sa

from groundcall.core.errors import UsageError
from groundcall.core.ids import first_id
from groundcall.core.jsontext import storable
from groundcall.ledger import facets, tables
from groundcall.ledger.conversation import as_scope
from groundcall.ledger.database import Transaction

Kind = Literal["call", "run"]

_PROBE = 500
"""How many rows of each index are counted, to choose the one to follow."""


class Filters(TypedDict, total=False):
    status: str | None
    conversation: str | None
    scope: Mapping[str, Any] | None
    """Matches on the keys that are given."""
    record: object
    """A record's key, or a value that a model supplied for one. Letter case does not matter."""
    tool: str | None
    failing: str | None
    """The path of an argument whose identifier was not found, or was ambiguous."""
    since: datetime | date | None
    until: datetime | date | None
    """By when it was made: from `since`, and before `until`. A date or a time with no zone is in UTC."""
    has_setback: bool
    """Only calls that were approved and then did not run or succeed, and that nobody has dismissed."""


@dataclass(frozen=True, slots=True)
class _Condition:
    """A value of a column, or else a facet."""

    value: str
    column: str | None = None


def page(
    transaction: Transaction,
    kind: Kind,
    filters: Filters,
    *,
    limit: int,
    after: str | None,
    newest_first: bool,
) -> list[str]:
    """The bodies of one page. `after` is the last id of the page before."""
    if not isinstance(limit, int) or limit < 0:
        raise UsageError(f"limit is a whole number from zero up, not {limit!r}.")
    table = tables.calls if kind == "call" else tables.runs
    conditions = _conditions(kind, filters)

    def in_range(ids: sa.ColumnElement[str]) -> list[sa.ColumnElement[bool]]:
        since, until = (filters.get(name) for name in ("since", "until"))
        low = first_id(kind, _moment("since", since)) if since is not None else kind
        # One bound on each side, since a database follows an index by only one of two.
        high = first_id(kind, _moment("until", until)) if until is not None else f"{kind}z"
        if after is not None:
            low, high = (
                (low, min(high, storable(after))) if newest_first else (max(low, storable(after)), high)
            )
        return [ids > low, ids < high]

    def follow(condition: _Condition | None) -> tuple[sa.Select[Any], sa.ColumnElement[str]]:
        if condition is None or condition.column:
            where = [table.c[condition.column] == condition.value] if condition and condition.column else []
            return sa.select(table.c.id).where(*where, *in_range(table.c.id)), table.c.id
        index = tables.facets.alias("followed").c
        return sa.select(index.id).where(index.name == condition.value, *in_range(index.id)), index.id

    def size(condition: _Condition) -> int:
        some = follow(condition)[0].limit(_PROBE).subquery()
        return transaction.connection.execute(sa.select(sa.func.count()).select_from(some)).scalar_one()

    first = min(conditions, key=size) if len(conditions) > 1 else next(iter(conditions), None)
    query, ids = follow(first)
    query = query.where(*(_test(table, ids, each) for each in conditions if each is not first))
    row = table.alias("found").c
    bodies = query.with_only_columns(sa.select(row.body).where(row.id == ids).scalar_subquery(), ids)
    bodies = bodies.order_by(ids.desc() if newest_first else ids).limit(limit)
    return [body for body in transaction.connection.scalars(bodies) if body is not None]


def _test(table: sa.Table, ids: sa.ColumnElement[str], condition: _Condition) -> sa.ColumnElement[bool]:
    """A lookup for each row. Written as a join, it could lead the database down the wrong index."""
    if condition.column:
        row = table.alias().c
        return sa.select(row[condition.column]).where(row.id == ids).scalar_subquery() == condition.value
    index = tables.facets.alias().c
    return (
        sa.select(index.id)
        .where(index.name == condition.value, index.id == ids)
        .scalar_subquery()
        .is_not(None)
    )


def _conditions(kind: Kind, filters: Filters) -> list[_Condition]:
    """The likeliest to be rare come first, for when two are too large to count."""
    for unknown in filters.keys() - Filters.__annotations__.keys():
        raise UsageError(f"There is no filter '{unknown}'. Use: {', '.join(Filters.__annotations__)}.")
    conversation, record, failing = filters.get("conversation"), filters.get("record"), filters.get("failing")
    found = [_Condition(storable(conversation), "conversation")] if conversation is not None else []
    found += [_Condition(facets.of_record(record))] if record is not None else []
    found += [_Condition(facets.SETBACK)] if filters.get("has_setback") else []
    found += [_Condition(name) for name in facets.of_scope(as_scope(filters.get("scope")))]
    found += [_Condition(facets.of_failure(failing))] if failing is not None else []
    if (status := filters.get("status")) is not None:
        found.append(_Condition(storable(status), "status"))
    if (tool := filters.get("tool")) is not None:
        name = storable(getattr(tool, "name", tool))
        found.append(_Condition(name, "tool") if kind == "call" else _Condition(facets.of_tool(name)))
    return found


def _moment(name: str, given: object) -> datetime:
    if not isinstance(given, date):
        raise UsageError(f"{name} is a datetime or a date, not {given!r}.")
    moment = given if isinstance(given, datetime) else datetime.combine(given, time())
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
