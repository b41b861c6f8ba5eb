"""The reads that the console, the commands, the watcher, the audit and evals make.

Each takes short transactions of its own, changes no record and returns plain values. A call is given as it
is stored: `Ledger.catch_up` first expires those that are overdue.
"""

import contextlib
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, NamedTuple, Required, Self, TypedDict, TypeVar, Unpack

import msgspec
import sqlalchemy as sa

from groundcall.core.jsontext import JsonObject, loads, storable
from groundcall.core.messages import Message
from groundcall.core.states import OPEN, WAITING
from groundcall.ledger import (
    calls,
    conditions,
    definitions,
    facets,
    journal,
    outbox,
    runs,
    search,
    sharing,
    tables,
    tags,
    versions,
)
from groundcall.ledger.conditions import Bounds, Kind
from groundcall.ledger.conversation import history
from groundcall.ledger.database import Address, Database, Transaction
from groundcall.ledger.records import Call, Run
from groundcall.ledger.search import Filters
from groundcall.ledger.sharing import Said

PAGE = 1000
"""How many rows a list holds, unless it is asked for another number."""
UNBOUNDED = Bounds()
_MOST_RECORDS = 50

T = TypeVar("T")

_calls, _conversations, _messages = tables.calls.c, tables.conversations.c, tables.messages.c
_decode_message = msgspec.json.Decoder(Message).decode


class StoredMessage(NamedTuple):
    message: Message
    position: int
    """Its place in the conversation, from 0."""
    run: str | None
    """None in a history that the application handed to the gate."""
    at: datetime | None
    """When it was stored. None in format 0001."""


class SearchOptions(TypedDict, total=False):
    limit: Required[int]
    after: str | None
    """The last id of the page before, or where its search stopped."""
    newest_first: bool
    bounds: Bounds
    may_give_up: bool
    """Stop after one stretch of the index, even with fewer than `limit`."""


@dataclass(frozen=True, slots=True)
class Listing(Generic[T]):
    rows: list[T]
    stopped_at: str | None = None
    """Set if the search gave up. There may be more, from there on."""


class Queries:
    """Reached as `ledger.queries`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    # Whether something is there

    def has_call(self, id: str) -> bool:
        """Whether a call has this id."""
        return self._has(tables.calls, id)

    def has_run(self, id: str) -> bool:
        """Whether a run has this id."""
        return self._has(tables.runs, id)

    def has_conversation(self, id: str) -> bool:
        """Whether a conversation has this id."""
        return self._has(tables.conversations, id)

    def _has(self, table: sa.Table, id: str) -> bool:
        return bool(self._rows(sa.select(table.c.id).filter_by(id=storable(id))))

    # What a reader with bounds may see

    def ids_within(self, kind: Kind, ids: Iterable[str | None], bounds: Bounds) -> set[str]:
        """Those of these calls or runs that exist and are within `bounds`, by the rule that a search uses."""
        self._catch_up_for({}, bounds)
        column = conditions.TABLES[kind].c.id
        query = sa.select(column).where(column.in_({storable(id) for id in ids if id}))
        return {id for (id,) in self._rows(query.where(*_within(kind, column, bounds)))}

    def is_conversation_within(self, id: str, bounds: Bounds) -> bool:
        """Whether it exists, is of one of the scopes, and has made or shares a call to one of the tools."""
        self._catch_up_for({}, bounds)
        id = storable(id)
        row = sa.literal(facets.conversation_row(id))
        of_scope = [search.holds(condition, row) for condition in conditions.of_scopes(bounds)]
        if not self._rows(sa.select(_conversations.id).filter_by(id=id).where(*of_scope)):
            return False
        if bounds.tools is None or self.latest_calls(id, limit=1, bounds=bounds):
            return True
        tagged = tables.tags.c
        shared = sa.select(tagged.call).where(tagged.name.in_([tags.shared_with(id), tags.awaited(id)]))
        return bool(self._rows(shared.where(*_within("call", tagged.call, bounds)).limit(1)))

    # Lists in the order of their ids, a page at a time

    def list_calls(
        self,
        *,
        limit: int = PAGE,
        after: str | None = None,
        newest_first: bool = False,
        **filters: Unpack[Filters],
    ) -> list[Call]:
        """Up to `limit` calls that match the filters given. `after` is the last id of the page before."""
        return self.find_calls(filters, limit=limit, after=after, newest_first=newest_first).rows

    def list_runs(
        self,
        *,
        limit: int = PAGE,
        after: str | None = None,
        newest_first: bool = False,
        **filters: Unpack[Filters],
    ) -> list[Run]:
        """The same for runs, without their calls."""
        return self.find_runs(filters, limit=limit, after=after, newest_first=newest_first).rows

    def find_calls(self, filters: Filters, **options: Unpack[SearchOptions]) -> Listing[Call]:
        """`list_calls` for a page that has to come quickly, or for a reader who may not see everything."""
        return self._listing("call", calls.decode, filters, options)

    def find_runs(self, filters: Filters, **options: Unpack[SearchOptions]) -> Listing[Run]:
        """The same for runs, without their calls."""
        return self._listing("run", runs.decode, filters, options)

    def count_matching(self, filters: Filters, *, bounds: Bounds = UNBOUNDED, up_to: int) -> int:
        """How many calls match. The count stops at `up_to`."""
        self._catch_up_for(filters, bounds)
        options = SearchOptions(limit=up_to, bounds=bounds)
        return len(self._database.read(lambda transaction: _find(transaction, "call", filters, options)).ids)

    def _listing(
        self, kind: Kind, decode: Callable[[str], T], filters: Filters, options: SearchOptions
    ) -> Listing[T]:
        def read(transaction: Transaction) -> Listing[T]:
            found = _find(transaction, kind, filters, options)
            return Listing(list(map(decode, search.bodies(transaction, kind, found.ids))), found.stopped_at)

        self._catch_up_for(filters, options.get("bounds", UNBOUNDED))
        return self._database.read(read)

    def _catch_up_for(self, filters: Filters, bounds: Bounds) -> None:
        """A list that goes by columns alone, as a worker's does, need not wait for the journal."""
        given = {name for name, value in filters.items() if value is not None}
        if bounds != UNBOUNDED or not given <= conditions.BY_COLUMNS:
            journal.catch_up(self._database)

    def scope_keys(self) -> list[str]:
        """Every key that a scope has had, for a search that is given only a value."""
        journal.catch_up(self._database)
        return self._database.read(conditions.scope_keys)

    def conversation_ids(self) -> Iterator[str]:
        """The id of every conversation."""
        first_page = query = sa.select(_conversations.id).order_by(_conversations.id).limit(PAGE)
        while ids := [name for (name,) in self._rows(query)]:
            yield from ids
            query = first_page.where(_conversations.id > ids[-1])

    # Calls. None of these costs more as finished calls pile up.

    def calls_by_id(self, ids: Iterable[str | None]) -> dict[str, Call]:
        """The calls with these ids. An id that is None, or that no call has, is left out."""
        query = sa.select(_calls.body).where(_calls.id.in_({storable(id) for id in ids if id}))
        return {call.id: call for call in self._calls(query)}

    def latest_calls(
        self, conversation: str, *, limit: int, after: str | None = None, bounds: Bounds = UNBOUNDED
    ) -> list[Call]:
        """A conversation's calls, the last turn's first. `after` is the last id of the page before."""
        self._catch_up_for({}, bounds)
        query = sa.select(_calls.body).filter_by(conversation=storable(conversation))
        query = query.where(*_within("call", _calls.id, bounds))
        for last in self.calls_by_id([after]).values():
            query = query.where(sa.tuple_(_calls.turn, _calls.id) < (last.turn, last.id))
        # The order of the index, so that nothing is sorted: a scope's shared conversation never ends.
        return self._calls(query.order_by(_calls.turn.desc(), _calls.id.desc()).limit(limit))

    def writes_to_same_records(self, call: Call, *, limit: int) -> list[Call]:
        """Up to `limit` other writes to an open call's records, in any conversation.

        Those that wait come first, and then the latest to start.
        """
        records = sorted(set(call.locks).intersection(call.records))[:_MOST_RECORDS]
        if not records or call.status not in OPEN:
            return []
        most = limit + 1  # One may be the call itself.

        def read_started(transaction: Transaction) -> list[Call]:
            found = [other for record in records for other in calls.tagged(transaction, record, most)]
            return sorted(found, key=lambda other: other.id, reverse=True)

        def read_waiting(transaction: Transaction) -> list[Call]:
            wanted = [
                conditions.with_facet(*records),
                conditions.in_column("call", "status", *sorted(WAITING)),
            ]
            everything = search.Span.of("call", {}, after=None, newest_first=False)
            found = search.find(transaction, "call", [[[rows]] for rows in wanted], everything, limit=most)
            return list(map(calls.decode, search.bodies(transaction, "call", found.ids)))

        journal.catch_up(self._database)
        started = self._database.read(read_started)
        waiting = self._database.read(read_waiting)
        others = {other.id: other for other in (*waiting, *started) if other.id != call.id}
        return list(others.values())[:limit]

    def said_since(self, call_id: str) -> list[Said]:
        """See `Ledger.said_since`."""
        return self._database.read(lambda t: sharing.said_since(t, calls.get(t, call_id)))

    def said_between(self, call: Call, start: datetime, end: datetime | None) -> list[Said]:
        """Those of `said_since` that were stored after `start`, and no later than `end` if there is one."""

        def read(transaction: Transaction) -> list[Said]:
            said = sharing.said_since(transaction, call)
            query = sa.select(_messages.conversation, _messages.position).where(
                _messages.conversation.in_({one.conversation for one in said}),
                _messages.at > start.timestamp(),
            )
            if end is not None:
                query = query.where(_messages.at <= end.timestamp())
            places = {tuple(row) for row in transaction.connection.execute(query)}
            return [one for one in said if (one.conversation, one.position) in places]

        return self._database.read(read)

    def conversations_sharing(self, call: Call) -> list[str]:
        """Its own, and those in which the same was asked for while it waited."""
        return sorted(self._database.read(lambda transaction: sharing.conversations_of(transaction, call)))

    def parameters(self, call: Call) -> JsonObject | None:
        """The JSON Schema that an edit of a waiting call has to fit. None for a call of format 0001."""
        return self._database.read(lambda transaction: definitions.schema(transaction, call.version))

    def failures_to_tell(self, call_id: str) -> int | None:
        """How often `on_pending` has failed for a call. None once it has succeeded, or is not needed."""
        return self._database.read(lambda transaction: outbox.failures(transaction, call_id))

    def _calls(self, query: sa.Select[str]) -> list[Call]:
        return [calls.decode(body) for (body,) in self._rows(query)]

    # Runs

    def runs_by_id(self, ids: Iterable[str | None]) -> dict[str, Run]:
        """The runs with these ids, without their calls. An id that no run has is left out."""
        wanted = sorted({storable(id) for id in ids if id})
        bodies = self._database.read(lambda transaction: search.bodies(transaction, "run", wanted))
        return {run.id: run for run in map(runs.decode, bodies)}

    def runs_without_deliveries(self, some: Collection[Run]) -> set[str]:
        """The ids of those that format 0001 stored, which kept no record of what the user was given."""
        unsure = [run for run in some if not run.delivered]
        query = sa.select(_messages.run).distinct().where(_messages.at.is_(None))
        query = query.where(_messages.conversation.in_({run.conversation for run in unsure}))
        return {run for (run,) in self._rows(query)} & {run.id for run in unsure} if unsure else set()

    # What was in use

    def versions_in_use(self, *, since: datetime) -> list[versions.Use]:
        """The prompt versions and models that lookups were made under, oldest first."""
        journal.catch_up(self._database)
        return self._database.read(lambda transaction: versions.in_use(transaction, since))

    # One conversation

    def messages(self, conversation: str) -> list[Message]:
        """Its whole history, oldest first."""
        return self._database.read(lambda transaction: history(transaction, conversation))

    def latest_messages(
        self, conversation: str, *, limit: int, run: str | None = None, before: int | None = None
    ) -> list[StoredMessage]:
        """Its messages, newest first. `run` keeps one run's, and `before` those below that position."""
        query = sa.select(_messages.body, _messages.position, _messages.run, _messages.at)
        query = query.filter_by(conversation=storable(conversation))
        if run is not None:
            query = query.filter_by(run=run)
        if before is not None:
            query = query.where(_messages.position < before)
        rows = self._rows(query.order_by(_messages.position.desc()).limit(limit))
        return [
            StoredMessage(_decode_message(row.body), row.position, row.run, row.at and calls.moment(row.at))
            for row in rows
        ]

    def first_scope(self, conversation: str) -> JsonObject:
        """The scope that it began with, without what a login added. Empty if there is no such one."""
        rows = self._rows(sa.select(_conversations.body).filter_by(id=storable(conversation)))
        return dict(loads(rows[0].body).get("scope", {})) if rows else {}

    def scopes_of(self, conversations: Iterable[str]) -> dict[str, JsonObject]:
        """The present scope of each, with what a login added."""
        query = sa.select(_conversations.id, _conversations.body)
        rows = self._rows(query.where(_conversations.id.in_(set(map(storable, conversations)))))
        return {row.id: _present_scope(row.body) for row in rows}

    # The whole ledger, for the audit. As that migrates nothing, these and `messages` have to work on the
    # tables of every release.

    @classmethod
    @contextlib.contextmanager
    def without_migrating(cls, address: Address) -> Iterator[Self]:
        """Queries on the database at `address`, as it is. It is not opened until the first of them."""
        with contextlib.closing(Database(address, time.time)) as database:
            yield cls(database)

    @property
    def sqlite_file(self) -> Path | None:
        """Where a SQLite database lies. None for one on a server, or in memory."""
        database = self._database
        return Path(str(database.url.database)) if database.is_sqlite and not database.in_memory else None

    def all_scopes(self, *, page: int) -> Iterator[tuple[str, JsonObject]]:
        """Each conversation's id and its present scope, the most recently active last.

        They are read `page` at a time, so that a long reader holds nobody up.
        """
        [(newest,)] = self._rows(sa.select(sa.func.max(_conversations.updated_at)))
        query = sa.select(_conversations.updated_at, _conversations.id, _conversations.body)
        # One that is continued meanwhile would otherwise come twice.
        query = query.where(_conversations.updated_at <= (newest or 0))
        for row in self._all_rows(query, order=[_conversations.updated_at, _conversations.id], page=page):
            yield row.id, _present_scope(row.body)

    def all_calls(self, conversation: str, *, page: int) -> Iterator[Call]:
        """Every call of a conversation, oldest first, read `page` at a time."""
        query = sa.select(_calls.id, _calls.body).filter_by(conversation=storable(conversation))
        return (calls.decode(row.body) for row in self._all_rows(query, order=[_calls.id], page=page))

    def _all_rows(self, query: Any, *, order: Sequence[sa.Column[Any]], page: int) -> Iterator[Any]:
        """`order` is the query's first columns."""
        next_page = query = query.order_by(*order).limit(page)
        while True:
            rows = self._rows(next_page)
            yield from rows
            if len(rows) < page:
                return
            next_page = query.where(sa.tuple_(*order) > tuple(rows[-1][: len(order)]))

    def _rows(self, query: Any) -> Sequence[Any]:
        return self._database.read(lambda transaction: transaction.connection.execute(query).all())


def _find(transaction: Transaction, kind: Kind, filters: Filters, options: SearchOptions) -> search.Found:
    wanted = conditions.of_filters(transaction, kind, filters)
    wanted += conditions.of_bounds(kind, options.get("bounds", UNBOUNDED))
    after, newest_first = options.get("after"), options.get("newest_first", False)
    span = search.Span.of(kind, filters, after=after, newest_first=newest_first)
    may_give_up = options.get("may_give_up", False)
    return search.find(transaction, kind, wanted, span, limit=options["limit"], may_give_up=may_give_up)


def _within(kind: Kind, ids: sa.ColumnElement[str], bounds: Bounds) -> list[sa.ColumnElement[bool]]:
    return [search.holds(condition, ids) for condition in conditions.of_bounds(kind, bounds)]


def _present_scope(body: str) -> JsonObject:
    state = loads(body)
    return {**state.get("scope", {}), **state.get("bound", {})}


def are_ledger_tables(names: Collection[str]) -> bool:
    """Whether a database whose tables have these names holds a ledger."""
    return tables.calls.name in names
