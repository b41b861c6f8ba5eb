"""The reads that the console, the commands, the watcher, the audit and evals make.

Each takes short transactions of its own, changes nothing and returns plain values. A call is given as it
is stored: `Ledger.catch_up` first expires those that are overdue.
"""

import contextlib
import functools
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, Self, Unpack

import msgspec
import sqlalchemy as sa

from groundcall.core.jsontext import JsonObject, loads, storable
from groundcall.core.messages import Message
from groundcall.core.states import OPEN, Status
from groundcall.ledger import calls, definitions, facets, outbox, runs, search, sharing, tables
from groundcall.ledger.conversation import history
from groundcall.ledger.database import Address, Database, Transaction
from groundcall.ledger.records import Call, Run
from groundcall.ledger.search import Filters
from groundcall.ledger.sharing import Said

PAGE = 1000
"""How many rows a list holds, unless it is asked for another number."""
_MOST_RECORDS, _MOST_SCOPE_KEYS = 50, 50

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
        page = functools.partial(search.page, limit=limit, after=after, newest_first=newest_first)
        return [calls.decode(body) for body in self._database.read(lambda t: page(t, "call", filters))]

    def list_runs(
        self,
        *,
        limit: int = PAGE,
        after: str | None = None,
        newest_first: bool = False,
        **filters: Unpack[Filters],
    ) -> list[Run]:
        """The same for runs, without their calls."""
        page = functools.partial(search.page, limit=limit, after=after, newest_first=newest_first)
        return [runs.decode(body) for body in self._database.read(lambda t: page(t, "run", filters))]

    def scope_keys(self) -> list[str]:
        """Every key that a scope has had, for a search that is given only a value."""
        query = sa.select(tables.facets.c.id).filter_by(name=facets.SCOPE_KEYS).limit(_MOST_SCOPE_KEYS)
        return [key for (key,) in self._rows(query)]

    def conversation_ids(self) -> Iterator[str]:
        """The id of every conversation."""
        first_page = query = sa.select(_conversations.id).order_by(_conversations.id).limit(PAGE)
        while ids := [name for (name,) in self._rows(query)]:
            yield from ids
            query = first_page.where(_conversations.id > ids[-1])

    # Calls. None of these costs more as finished calls pile up.

    def count_calls(self, statuses: Sequence[Status], *, up_to: int) -> dict[Status, int]:
        """How many calls have each status. Each count stops at `up_to`."""

        def count_each(transaction: Transaction) -> dict[Status, int]:
            counts = {}
            for status in statuses:
                some = sa.select(_calls.id).filter_by(status=status.value).limit(up_to).subquery()
                query = sa.select(sa.func.count()).select_from(some)
                counts[status] = transaction.connection.execute(query).scalar_one()
            return counts

        return self._database.read(count_each)

    def calls_by_id(self, ids: Iterable[str | None]) -> dict[str, Call]:
        """The calls with these ids. An id that is None, or that no call has, is left out."""
        query = sa.select(_calls.body).where(_calls.id.in_({storable(id) for id in ids if id}))
        return {call.id: call for call in self._calls(query)}

    def latest_calls(self, conversation: str, *, limit: int, after: str | None = None) -> list[Call]:
        """A conversation's calls, the last turn's first. `after` is the last id of the page before."""
        query = sa.select(_calls.body).filter_by(conversation=storable(conversation))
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

        started = self._database.read(read_started)
        # A call is tagged only when it starts, so those that wait are searched.
        query = sa.select(_calls.body).where(
            _calls.status.in_([Status.PENDING.value, Status.APPROVED.value]),
            sa.or_(*(_calls.body.contains(record) for record in records)),
        )
        waiting = self._calls(query.limit(most))
        others = {other.id: other for other in (*waiting, *started) if other.id != call.id}
        return list(others.values())[:limit]

    def said_since(self, call_id: str) -> list[Said]:
        """See `Ledger.said_since`."""
        return self._database.read(lambda t: sharing.said_since(t, calls.get(t, call_id)))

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
            state = loads(row.body)
            yield row.id, state.get("scope", {}) | state.get("bound", {})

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


def are_ledger_tables(names: Collection[str]) -> bool:
    """Whether a database whose tables have these names holds a ledger."""
    return tables.calls.name in names
