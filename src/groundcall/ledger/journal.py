"""What has been committed, and has yet to be added to the facets, the log of lookups and the tallies.

The gate reads none of those, and writing them with each call would cost more than the call does. Every call
to a tool would also wait for the same few rows of tallies. So a commit adds one row here, and the rows are
applied in batches: now and then by the processes that write, and by a reader just before it reads. No reader
sees a difference, and a crash loses nothing.
"""

import contextlib
import functools
from collections.abc import Collection, Sequence

import msgspec
import sqlalchemy as sa

from groundcall.core.errors import LedgerError
from groundcall.ledger import facets, rates, tables
from groundcall.ledger.database import Database
from groundcall.ledger.transaction import Insert, Statement, Transaction

_BATCH = 500
_ALL = 2**63 - 1

_journal = tables.journal.c
_NOTE = Insert(tables.journal)
# Apart, because SQLite would read every row to find both at once.
_SPAN = Statement(
    lambda _: sa.select(
        *(sa.select(end(_journal.id)).scalar_subquery() for end in (sa.func.min, sa.func.max))
    )
)
# Locked in order, so that two processes never wait for each other's rows.
_oldest = sa.select(_journal.id).where(_journal.id <= sa.bindparam("last")).order_by(_journal.id)
_TAKE = Statement(
    lambda _: (
        sa.delete(tables.journal)
        .where(_journal.id.in_(_oldest.with_for_update().correlate(None)))
        .returning(_journal.id, _journal.body)
    )
)


class _Entry(msgspec.Struct, omit_defaults=True, tag_field="format", tag=1):
    facet_rows: list[facets.Row] = []
    counts: Sequence[rates.Counted] = ()


_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder(_Entry).decode


def note(
    transaction: Transaction, rows: Collection[facets.Row], counts: Sequence[rates.Counted] = ()
) -> None:
    """`rows` are for the facets, and must be of the kind that only a purge removes."""
    if rows or counts:
        transaction.execute(_NOTE, body=_encode(_Entry(list(rows), counts)).decode())


def apply(transaction: Transaction, last: int = _ALL) -> None:
    """Apply the rows up to this id. If another process is at them, this waits until it is done."""
    entries = [_decode(body) for _, body in sorted(transaction.rows(_TAKE, last=last))]
    facets.add(transaction, {row for entry in entries for row in entry.facet_rows})
    rates.count(transaction, [counted for entry in entries for counted in entry.counts])


def catch_up(database: Database) -> None:
    """Apply all that has been committed so far."""
    waiting = database.read(_waiting)
    for first in waiting[::_BATCH]:
        database.write(functools.partial(apply, last=first + _BATCH - 1), idempotent=True)


def keep_short(database: Database) -> None:
    """For a process that starts, since the ones before it may all have ended too soon to apply anything."""
    if len(database.read(_waiting)) > _BATCH:
        with contextlib.suppress(LedgerError):  # This process may only want to read.
            catch_up(database)


def _waiting(transaction: Transaction) -> range:
    [(first, last)] = transaction.rows(_SPAN)
    return range(0) if first is None else range(first, last + 1)
