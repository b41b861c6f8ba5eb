"""Deleting whole conversations, but not what stops a repeat or holds a limit.

What stays is digests and sums. They name nobody, and go when they no longer matter.
"""

from collections.abc import Sequence

import sqlalchemy as sa

from groundcall.core.states import OPEN, REPEAT_WINDOW
from groundcall.ledger import calls, facets, journal, tables, tags, totals
from groundcall.ledger.conversation import lock_name
from groundcall.ledger.database import Statement, Transaction
from groundcall.ledger.records import Call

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
    ids = _idle(transaction, wanted, most)
    journal.apply(transaction)  # Or it would bring back rows that name them.
    connection = transaction.connection
    their_calls = sa.select(tables.calls.c.id).where(tables.calls.c.conversation.in_(ids))
    _keep_recent_writes(transaction, ids)
    connection.execute(
        tables.tags.delete().where(tables.tags.c.call.in_(their_calls), tables.tags.c.kept_until.is_(None))
    )
    # A total keeps the sum. Only an amount that will leave its window needs a row of its own.
    connection.execute(
        tables.amounts.delete().where(
            tables.amounts.c.call.in_(their_calls), tables.amounts.c.until.is_(None)
        )
    )
    their_runs = sa.select(tables.runs.c.id).where(tables.runs.c.conversation.in_(ids))
    index = tables.facets.c
    for rows in (their_calls, their_runs, [facets.conversation_row(each) for each in ids]):
        connection.execute(tables.facets.delete().where(index.id.in_(rows), index.name != facets.SCOPE_KEYS))
    _untag_shared_calls(transaction, ids)
    for table in (tables.lookups, tables.calls, tables.runs, tables.messages):
        connection.execute(table.delete().where(table.c.conversation.in_(ids)))
    connection.execute(tables.conversations.delete().where(tables.conversations.c.id.in_(ids)))
    return len(ids)


def _idle(transaction: Transaction, wanted: sa.ColumnElement[bool], most: int) -> Sequence[str]:
    """Conversations that no run has and no open call needs, locked for this transaction."""
    conversations, locks = tables.conversations.c, tables.locks.c
    # Not by the index on status, which SQLite would walk once for each conversation.
    is_open = (tables.calls.c.status + "").in_(sorted(OPEN))
    unfinished = sa.exists().where(tables.calls.c.conversation == conversations.id, is_open)
    in_use = sa.exists().where(locks.name == lock_name("") + conversations.id, locks.until > transaction.now)
    query = sa.select(conversations.id).where(wanted, ~unfinished, ~in_use).order_by(conversations.updated_at)
    ids = transaction.connection.scalars(query.limit(most).with_for_update(skip_locked=True)).all()
    # PostgreSQL chose them by an older snapshot. Now that they are locked, no write can start in them.
    return transaction.connection.scalars(query.where(conversations.id.in_(ids))).all()


def _untag_shared_calls(transaction: Transaction, conversation_ids: Sequence[str]) -> None:
    """A call of another conversation has these ones' ids in its tags, and an id can name a person."""
    columns, going = tables.tags.c, set(conversation_ids)
    shared = sa.select(columns.call).where(columns.name.in_([tags.shared_with(each) for each in going]))
    gone = [*map(tags.awaited, going), *map(tags.shared_with, going)]
    for name in transaction.connection.scalars(sa.select(columns.name).where(columns.call.in_(shared))):
        if name.startswith((tags.JOINED, tags.ASKED_AT)) and tags.parts_of(name)[1] in going:
            gone.append(name)
    transaction.connection.execute(tables.tags.delete().where(columns.name.in_(gone)))
    locks = [lock_name(each) for each in going]
    transaction.connection.execute(tables.locks.delete().where(tables.locks.c.name.in_(locks)))


def _keep_recent_writes(transaction: Transaction, conversation_ids: Sequence[str]) -> None:
    """Mark the tags by which a write of the last day is known, so that they outlast it."""
    columns = tables.calls.c
    # Only a write that has started is tagged with its scope, so no other call needs to be read.
    started = sa.exists().where(tables.tags.c.call == columns.id, tables.tags.c.name.startswith("scope "))
    query = sa.select(columns.body).where(columns.conversation.in_(conversation_ids), started)
    for body in transaction.connection.scalars(query).all():
        call = calls.decode(body)
        if call.started_at and call.started_at.timestamp() + REPEAT_WINDOW > transaction.now:
            _keep(transaction, call, call.started_at.timestamp() + REPEAT_WINDOW)


def _keep(transaction: Transaction, call: Call, until: float) -> None:
    names = tags.same(call)
    if call.status in totals.COUNTED:
        names += [*tags.same_in(call, call.conversations), *call.request]
        request = transaction.connection.scalar(sa.select(tables.runs.c.request).filter_by(id=call.run))
        if request:
            calls.tag(transaction, call.id, [tags.run_request(request)], until)
    kept = tables.tags.update().where(tables.tags.c.call == call.id, tables.tags.c.name.in_(names))
    transaction.connection.execute(kept.values(kept_until=until))


def purge_outlived(transaction: Transaction) -> None:
    """The locks of dead processes, which can name a conversation, and what earlier purges had to keep."""
    connection, now, locks = transaction.connection, transaction.now, tables.locks
    connection.execute(locks.delete().where(locks.c.call.is_(None), locks.c.until < now))
    connection.execute(tables.tags.delete().where(tables.tags.c.kept_until <= now))
    with_old_amounts = sa.select(tables.amounts.c.total).where(tables.amounts.c.until <= now).distinct()
    totals.read(transaction, connection.scalars(with_old_amounts).all())


def purge_everything(transaction: Transaction) -> None:
    """For a ledger in memory that starts afresh. Its counters stay, since gates tell of them only once."""
    kept = (tables.version, tables.counters)
    for table in tables.metadata.sorted_tables:
        if table not in kept:
            transaction.connection.execute(table.delete())


def trim_memory(transaction: Transaction) -> None:
    """Keep a ledger in memory under its size, by forgetting the conversations that have been idle longest."""
    while transaction.rows(_USED)[0][0] > MEMORY_BYTES:
        count = sa.select(sa.func.count()).select_from(tables.conversations)
        tenth = 1 + transaction.connection.execute(count).scalar_one() // 10
        purged = purge_batch(transaction, sa.true(), min(tenth, _BATCH))
        # What a purge keeps would fill it in the end, and a ledger in memory promises nothing that lasts.
        transaction.connection.execute(tables.tags.delete().where(tables.tags.c.kept_until.is_not(None)))
        if not purged:
            return
