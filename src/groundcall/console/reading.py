"""What the pages ask of the ledger. No query here costs more as finished calls pile up."""

from collections.abc import Iterable

import sqlalchemy as sa

from groundcall.core.jsontext import storable
from groundcall.core.states import OPEN, Status
from groundcall.ledger import calls, tables
from groundcall.ledger.database import Transaction
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call

MOST_COUNTED = 1000
MOST_RELATED = 10
_MOST_RECORDS = 50

_calls = tables.calls.c


def waiting(ledger: Ledger) -> dict[str, int]:
    """How many calls are pending and how many unknown, counted to just past `MOST_COUNTED`."""

    def count(transaction: Transaction, status: str) -> int:
        some = sa.select(_calls.id).filter_by(status=status).limit(MOST_COUNTED + 1).subquery()
        return transaction.connection.execute(sa.select(sa.func.count()).select_from(some)).scalar_one()

    ledger.catch_up()
    return ledger.database.read(lambda t: {status: count(t, status) for status in ("pending", "unknown")})


def exists(ledger: Ledger, table: sa.Table, id: str) -> bool:
    query = sa.select(table.c.id).filter_by(id=storable(id))
    return ledger.database.read(lambda transaction: transaction.connection.scalar(query)) is not None


def _found(ledger: Ledger, query: sa.Select[str]) -> list[Call]:
    return ledger.database.read(lambda t: [calls.decode(body) for body in t.connection.scalars(query)])


def by_id(ledger: Ledger, ids: Iterable[str | None]) -> dict[str, Call]:
    query = sa.select(_calls.body).where(_calls.id.in_({storable(id) for id in ids if id}))
    return {call.id: call for call in _found(ledger, query)}


def of_conversation(ledger: Ledger, conversation: str, limit: int, after: str | None) -> list[Call]:
    """Newest first, in the order of the index: a scope's shared conversation never ends."""
    query = sa.select(_calls.body).filter_by(conversation=storable(conversation))
    for last in by_id(ledger, [after]).values():
        query = query.where(sa.tuple_(_calls.turn, _calls.id) < (last.turn, last.id))
    return _found(ledger, query.order_by(_calls.turn.desc(), _calls.id.desc()).limit(limit))


def on_same_records(ledger: Ledger, call: Call) -> list[Call]:
    """Other writes to the call's records, in any conversation: those that wait, then the latest to start."""
    records = sorted(set(call.locks).intersection(call.records))[:_MOST_RECORDS]
    if not records or call.status not in OPEN:
        return []
    # A call is tagged only when it starts, so those that wait are searched.
    query = sa.select(_calls.body).where(
        _calls.status.in_([Status.PENDING.value, Status.APPROVED.value]),
        sa.or_(*(_calls.body.contains(record) for record in records)),
    )
    most = MOST_RELATED + 2  # One may be the call itself, and one more shows that there are more.
    started = ledger.database.read(lambda t: [c for record in records for c in calls.tagged(t, record, most)])
    found = [*_found(ledger, query.limit(most)), *sorted(started, key=lambda other: other.id, reverse=True)]
    return list({other.id: other for other in found if other.id != call.id}.values())
