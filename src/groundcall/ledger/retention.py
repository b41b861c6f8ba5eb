"""Deleting whole conversations."""

import sqlalchemy as sa

from groundcall.core.states import OPEN
from groundcall.ledger import tables
from groundcall.ledger.conversation import lock_name
from groundcall.ledger.database import Transaction

_BATCH = 500
MEMORY_BYTES = 32 * 2**20


def purge_batch(transaction: Transaction, wanted: sa.ColumnElement[bool], most: int = _BATCH) -> int:
    """Delete some of the oldest conversations that are `wanted`, and return how many."""
    conversations, calls, locks = tables.conversations, tables.calls, tables.locks
    unfinished = sa.exists().where(
        calls.c.conversation == conversations.c.id, calls.c.status.in_(sorted(OPEN))
    )
    in_use = sa.exists().where(
        locks.c.name == lock_name("") + conversations.c.id, locks.c.until > transaction.now
    )
    query = (
        sa.select(conversations.c.id).where(wanted, ~unfinished, ~in_use).order_by(conversations.c.updated_at)
    )
    connection = transaction.connection
    ids = connection.scalars(query.limit(most).with_for_update(skip_locked=True)).all()
    their_calls = sa.select(calls.c.id).where(calls.c.conversation.in_(ids))
    connection.execute(tables.tags.delete().where(tables.tags.c.call.in_(their_calls)))
    for table in (tables.lookups, calls, tables.runs, tables.messages):
        connection.execute(table.delete().where(table.c.conversation.in_(ids)))
    connection.execute(conversations.delete().where(conversations.c.id.in_(ids)))
    return len(ids)


def trim_memory(transaction: Transaction) -> None:
    """Keep a ledger in memory under its size, by forgetting the conversations that have been idle longest."""
    used = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"  # noqa: E501
    count = sa.select(sa.func.count()).select_from(tables.conversations)
    while transaction.connection.exec_driver_sql(used).scalar_one() > MEMORY_BYTES:
        if not purge_batch(
            transaction, sa.true(), 1 + transaction.connection.execute(count).scalar_one() // 10
        ):
            return
