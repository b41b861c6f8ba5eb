"""What calls and runs can be narrowed by, and the index that answers each. search.py follows them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any, Literal, TypedDict

import sqlalchemy as sa

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject, storable
from groundcall.core.states import Status
from groundcall.ledger import calls, facets, tables
from groundcall.ledger.conversation import as_scope
from groundcall.ledger.database import Transaction

Kind = Literal["call", "run"]
TABLES: Mapping[Kind, sa.Table] = {"call": tables.calls, "run": tables.runs}

BY_COLUMNS = frozenset({"status", "conversation", "since", "until"})
"""The filters that need no facet, of a call or of a run."""

_MOST_SCOPE_KEYS, _MOST_STUCK = 50, 2000


class Filters(TypedDict, total=False):
    """The keyword arguments by which `Ledger.calls` and `Ledger.runs` are narrowed."""

    status: str | None
    conversation: str | None
    scope: Mapping[str, Any] | None
    """Matches on the keys that are given."""
    customer: str | None
    """The value of any key of the scope, or `key=value`, as a person would type it."""
    record: object
    """A record's key, or a value that a model supplied for one. Letter case does not matter."""
    tool: str | None
    failing: str | None
    """The path of an argument whose identifier was not found, or was ambiguous. `*` is any argument."""
    unverified: str | None
    """The same for an identifier that nothing stands behind."""
    outage: str | None
    """The same for one whose source could not be asked."""
    words: Sequence[str]
    """Each has to be a customer, a record, a tool, a status or a failing argument."""
    since: datetime | date | None
    until: datetime | date | None
    """By when it was made: from `since`, and before `until`. A date or a time with no zone is in UTC."""
    has_setback: bool
    """Only calls that were approved and then not done, or were done twice, and that nobody has dismissed."""
    stuck_after: timedelta | None
    """Those, and calls that have been running for this long, or of which staff could not be told."""


@dataclass(frozen=True, slots=True)
class Bounds:
    """All that one reader may find. None is no limit, and an empty tuple allows nothing."""

    tools: tuple[str, ...] | None = None
    scopes: tuple[JsonObject, ...] | None = None
    """Each matches on the keys that it has."""


@dataclass(frozen=True, slots=True)
class Rows:
    """The rows that have one of these values in a column, whose index is in the order of their ids."""

    table: sa.Table
    column: str
    values: tuple[str, ...]


Condition = list[list[Rows]]
"""It holds for an id that is in all the `Rows` of any one of its lists."""


def in_column(kind: Kind, column: str, *values: str) -> Rows:
    return Rows(TABLES[kind], column, tuple(map(storable, values)))


def with_facet(*names: str) -> Rows:
    return Rows(tables.facets, "name", names)


def of_filters(transaction: Transaction, kind: Kind, filters: Filters) -> list[Condition]:
    """All of them have to hold. The likeliest to be rare come first. Times are left to the search."""
    for unknown in filters.keys() - Filters.__annotations__.keys():
        raise UsageError(f"There is no filter '{unknown}'. Use: {', '.join(Filters.__annotations__)}.")
    given: dict[str, Any] = {name: value for name, value in filters.items() if value is not None}
    words = given.get("words", ())
    keys = scope_keys(transaction) if words or "customer" in given else []

    plain = [in_column(kind, "conversation", given["conversation"])] if "conversation" in given else []
    if "record" in given:
        plain.append(with_facet(facets.of_record(given["record"])))
    if given.get("has_setback"):
        plain.append(with_facet(facets.SETBACK))
    if "customer" in given:
        plain.append(with_facet(*_of_customer(str(given["customer"]), keys)))
    plain += [with_facet(name) for name in facets.of_scope(as_scope(given.get("scope")))]
    for trouble in sorted(given.keys() & facets.TROUBLES.values()):
        plain.append(with_facet(facets.of_trouble(trouble, storable(given[trouble]))))
    if "status" in given:
        plain.append(in_column(kind, "status", given["status"]))
    if "tool" in given:
        plain.append(_of_tools(kind, getattr(given["tool"], "name", given["tool"])))

    found = [_stuck(transaction, kind, given["stuck_after"])] if "stuck_after" in given else []
    found += [_of_word(kind, word, keys) for word in ([words] if isinstance(words, str) else words)]
    return found + [[[rows]] for rows in plain]


def of_bounds(kind: Kind, bounds: Bounds) -> list[Condition]:
    """A run is within a limit on tools if it has called one of them."""
    found = of_scopes(bounds)
    return found if bounds.tools is None else [*found, [[_of_tools(kind, *bounds.tools)]]]


def of_scopes(bounds: Bounds) -> list[Condition]:
    """The part of `bounds` that holds for conversations too."""
    if bounds.scopes is None:
        return []
    names = [facets.of_scope(scope) for scope in bounds.scopes]
    # Scopes of one key share a test, so that a person with a hundred tenants costs one.
    of_one_key = with_facet(*(each[0] for each in names if len(each) == 1))
    return [[[of_one_key], *([with_facet(name) for name in each] for each in names if len(each) > 1)]]


def scope_keys(transaction: Transaction) -> list[str]:
    query = sa.select(tables.facets.c.id).filter_by(name=facets.SCOPE_KEYS).limit(_MOST_SCOPE_KEYS)
    return list(transaction.connection.scalars(query))


def _of_customer(typed: str, keys: Sequence[str]) -> list[str]:
    """Both readings of `a=b` are tried, as a value may hold that sign too."""
    key, sign, value = storable(typed).partition("=")
    as_pair = facets.of_scope({key: value}) if sign else []
    return [*as_pair, *facets.of_scope(dict.fromkeys(keys, storable(typed)))]


def _of_tools(kind: Kind, *names: str) -> Rows:
    if kind == "call":
        return in_column(kind, "tool", *names)
    return with_facet(*(facets.of_tool(storable(name)) for name in names))


def _of_word(kind: Kind, word: str, keys: Sequence[str]) -> Condition:
    names = [*_of_customer(word, keys), facets.of_record(word), facets.of_trouble("failing", storable(word))]
    return [[with_facet(*names)], [_of_tools(kind, word)], [in_column(kind, "status", word.lower())]]


def _stuck(transaction: Transaction, kind: Kind, too_long: timedelta) -> Condition:
    """No index has running times or failed tellings, but only calls that are open now can have either."""
    scalars, outbox = transaction.connection.scalars, tables.outbox.c
    running = sa.select(tables.calls.c.body).filter_by(status=Status.RUNNING.value)
    long_ago = calls.moment(transaction.now) - too_long
    slow = [
        call.id
        for call in map(calls.decode, scalars(running.order_by(tables.calls.c.id).limit(_MOST_STUCK)))
        if (call.started_at or call.created_at) <= long_ago
    ]
    untold = scalars(
        sa.select(outbox.call).where(outbox.failures > 0).order_by(outbox.call).limit(_MOST_STUCK)
    )
    return [[with_facet(facets.SETBACK)], [in_column(kind, "id", *slow, *untold)]]
