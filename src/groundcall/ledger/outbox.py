"""That staff have yet to be told of a pending call.

Its row is written in the transaction that makes the call pending, so no crash can lose it. It stays until the
telling has succeeded, or the call no longer waits.
"""

from collections.abc import Collection

import sqlalchemy as sa

from groundcall.ledger import tables
from groundcall.ledger.database import Statement, Transaction
from groundcall.ledger.records import Call

_PAUSES = (0, 5, 30, 120, 300)
"""Seconds before the next try, by the number that have failed. The last goes on while the call waits."""

_outbox, _named = tables.outbox.c, sa.bindparam
_this = _outbox.call == _named("call_id")
_ADD = Statement(lambda insert: insert(tables.outbox).on_conflict_do_nothing())
_REMOVE = Statement(lambda _: sa.delete(tables.outbox).where(_this))
_FAILURES = Statement(lambda _: sa.select(_outbox.failures).where(_this))
_DUE = Statement(lambda _: sa.select(_outbox.due).where(_this))
_PUT_OFF = Statement(
    lambda _: sa.update(tables.outbox).where(_this).values(due=_named("due"), failures=_named("failures"))
)


def lock_name(call_id: str) -> str:
    return f"telling {call_id}"


def add(transaction: Transaction, call: Call) -> None:
    transaction.execute(_ADD, call=call.id, tool=call.tool, due=0.0, failures=0)


def remove(transaction: Transaction, call_id: str) -> None:
    transaction.execute(_REMOVE, call_id=call_id)


def failures(transaction: Transaction, call_id: str) -> int | None:
    """How often telling has failed so far. None if there is nothing to tell."""
    return next((count for (count,) in transaction.rows(_FAILURES, call_id=call_id)), None)


def is_due(transaction: Transaction, call_id: str) -> bool:
    return any(due <= transaction.now for (due,) in transaction.rows(_DUE, call_id=call_id))


def put_off(transaction: Transaction, call_id: str) -> None:
    failed = failures(transaction, call_id) or 0
    pause = _PAUSES[min(failed, len(_PAUSES) - 1)]
    due = transaction.now + pause if pause else 0.0
    transaction.execute(_PUT_OFF, call_id=call_id, due=due, failures=failed + 1)


def due(transaction: Transaction, tools: Collection[str], most: int) -> list[str]:
    query = sa.select(_outbox.call).where(_outbox.due <= transaction.now, _outbox.tool.in_(tools))
    return list(transaction.connection.scalars(query.order_by(_outbox.due, _outbox.call).limit(most)))
