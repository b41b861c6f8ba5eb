"""Deleting whole conversations."""

import sqlalchemy as sa

from groundcall.core.states import OPEN
from groundcall.ledger import tables
from groundcall.ledger.conversation import lock_name
from groundcall.ledger.database import Statement, Transaction

_BATCH = 500
MEMORY_BYTES = 32 * 2**20

_USED = Statement(
    lambda _: sa.text(
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
)


def purge_batch(transaction: Transaction, wanted: sa.ColumnElement[bool], most: int = _BATCH) -> int:
    """Delete some of the oldest conversations that are `wanted`, and return how many."""
    conversations, calls, locks = tables.conversations, tables.calls, tables.locks
    # Not by the index on status, which SQLite would walk once for each conversation.
    is_open = (calls.c.status + "").in_(sorted(OPEN))
    unfinished = sa.exists().where(calls.c.conversation == conversations.c.id, is_open)
    in_use = sa.exists().where(
        locks.c.name == lock_name("") + conversations.c.id, locks.c.until > transaction.now
    )
    query = (
        sa.select(conversations.c.id).where(wanted, ~unfinished, ~in_use).order_by(conversations.c.updated_at)
    )
    connection = transaction.connection
    ids = connection.scalars(query.limit(most).with_for_update(skip_locked=True)).all()
    # PostgreSQL chose them by an older snapshot. Now that they are locked, no write can start in them.
    ids = connection.scalars(query.where(conversations.c.id.in_(ids))).all()
    their_calls = sa.select(calls.c.id).where(calls.c.conversation.in_(ids))
    connection.execute(tables.tags.delete().where(tables.tags.c.call.in_(their_calls)))
    for table in (tables.lookups, calls, tables.runs, tables.messages):
        connection.execute(table.delete().where(table.c.conversation.in_(ids)))
    connection.execute(conversations.delete().where(conversations.c.id.in_(ids)))
    return len(ids)


def purge_locks(transaction: Transaction) -> None:
    """Those of dead processes, which block nothing but can name a conversation."""
    locks = tables.locks
    transaction.connection.execute(
        locks.delete().where(locks.c.call.is_(None), locks.c.until < transaction.now)
    )


def trim_memory(transaction: Transaction) -> None:
    """Keep a ledger in memory under its size, by forgetting the conversations that have been idle longest."""
    while transaction.rows(_USED)[0][0] > MEMORY_BYTES:
        count = sa.select(sa.func.count()).select_from(tables.conversations)
        tenth = 1 + transaction.connection.execute(count).scalar_one() // 10
        if not purge_batch(transaction, sa.true(), min(tenth, _BATCH)):
            return
