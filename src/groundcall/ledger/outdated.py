"""Giving the writes of format 0001 the identity that they would have today, so that they still protect."""

from collections.abc import Callable, Collection

import sqlalchemy as sa

from groundcall.ledger import calls, facets, leases, tables, tags
from groundcall.ledger.database import Database, Transaction
from groundcall.ledger.records import Call

_BATCH = 200
_REPLACED = (tags.OUTDATED, "same ", "record ", "value ")


def exist(transaction: Transaction, tool: str) -> bool:
    return bool(calls.oldest_tags(transaction, tags.OUTDATED + tool, 1))


def update(database: Database, tools: Collection[str], identify: Callable[[Call], Call]) -> None:
    """`identify` gives a call with its new fingerprints, records and locks. It does no I/O."""

    def update_some(transaction: Transaction) -> bool:
        transaction.exclude_others()
        call_ids = _oldest(transaction, tools)
        for call_id in call_ids:
            _replace(transaction, identify(calls.get(transaction, call_id, to_change=True)))
        return bool(call_ids)

    while database.write(update_some):
        pass


def _oldest(transaction: Transaction, tools: Collection[str]) -> list[str]:
    """One query for each tool, since one for all would sort every mark for each batch."""
    marks: list[tuple[int, str]] = []
    for tool in tools:
        marks += calls.oldest_tags(transaction, tags.OUTDATED + tool, _BATCH)
    return [call_id for _, call_id in sorted(marks)[:_BATCH]]


def _replace(transaction: Transaction, call: Call) -> None:
    old = [name for name in calls.tags_of(transaction, call.id) if name.startswith(_REPLACED)]
    columns = tables.tags.c
    transaction.connection.execute(
        sa.delete(tables.tags).where(columns.call == call.id, columns.name.in_(old))
    )

    # Format 0001 wrote "same FINGERPRINT CONVERSATION" for each conversation that asked for the call.
    parts = [name.split(" ", 2) for name in old if name.startswith("same ")]
    conversations = sorted({part[2] for part in parts if len(part) == 3})
    names = [*tags.same(call), *tags.same_in(call, conversations)]
    if call.started_at and call.is_write:
        names += call.records
    calls.tag(transaction, call.id, names)
    facets.add(transaction, facets.of_waiting(call))
    calls.amend(transaction, call)
    leases.replace_locks(transaction, call)
