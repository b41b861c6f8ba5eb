"""Removing one customer's data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from groundcall.core.states import MESSAGES, OPEN, WAITING, Status
from groundcall.ledger import calls, facets, journal, leases, retention, tables
from groundcall.ledger.conversation import stored_state
from groundcall.ledger.database import Database, Transaction

_BATCH = 200
_facets, _calls = tables.facets.c, tables.calls.c


@dataclass(frozen=True, slots=True)
class Kept:
    """A conversation that could not be erased yet. Erase again once its cause is gone."""

    conversation: str
    why: str
    calls: tuple[str, ...] = ()
    """Its running or unknown calls."""


@dataclass(frozen=True, slots=True)
class Erasure:
    """What `Ledger.erase` did, and what it could not do yet."""

    conversations: int
    """How many were deleted, with their messages, runs and calls."""
    withdrawn: tuple[str, ...]
    """The calls that were still waiting."""
    kept: tuple[Kept, ...]
    is_out_of_files: bool
    """False if another process was reading, so that old pages could not be overwritten yet."""

    @property
    def is_complete(self) -> bool:
        return not self.kept and self.is_out_of_files


def erase(database: Database, scope: Mapping[str, Any], by: str) -> Erasure:
    journal.catch_up(database)
    ids = database.read(lambda transaction: _conversations(transaction, scope))
    deleted, withdrawn, kept = 0, list[str](), list[Kept]()
    for start in range(0, len(ids), _BATCH):
        batch = ids[start : start + _BATCH]

        def erase_batch(
            transaction: Transaction, batch: list[str] = batch
        ) -> tuple[list[str], int, list[Kept]]:
            cancelled = _withdraw(transaction, batch, by)
            count = retention.purge_batch(transaction, tables.conversations.c.id.in_(batch))
            return (
                cancelled,
                count,
                [_kept(transaction, each) for each in batch if stored_state(transaction, each)],
            )

        cancelled, count, left = database.write(erase_batch, durable=True)
        deleted, withdrawn, kept = deleted + count, withdrawn + cancelled, kept + left
    return Erasure(deleted, tuple(withdrawn), tuple(kept), database.scrub(thoroughly=True))


def _conversations(transaction: Transaction, scope: Mapping[str, Any]) -> list[str]:
    """Those whose scope, with what a login added, has all of these keys."""
    prefix = facets.conversation_row("")
    queries = [
        sa.select(_facets.id).where(_facets.name == name, _facets.id >= prefix)
        for name in facets.of_scope(scope)
    ]
    rows = transaction.connection.scalars(sa.intersect(*queries) if len(queries) > 1 else queries[0])
    return sorted(row.removeprefix(prefix) for row in rows)


def _open_calls(transaction: Transaction, conversations: list[str], statuses: frozenset[Status]) -> list[str]:
    # The sum keeps SQLite off the index on status, which would lead it through every conversation.
    query = sa.select(_calls.id).where(
        _calls.conversation.in_(conversations), (_calls.status + "").in_(statuses)
    )
    return sorted(transaction.connection.scalars(query))


def _withdraw(transaction: Transaction, conversations: list[str], by: str) -> list[str]:
    withdrawn = []
    # Until none is left, as an approver may be putting an edit in the place of one.
    while waiting := _open_calls(transaction, conversations, WAITING):
        for call_id in waiting:
            call = leases.current_if_kept(transaction, call_id)
            if call and call.status in WAITING:
                calls.move(transaction, call, Status.CANCELLED, by=by, message=MESSAGES[Status.CANCELLED])
                withdrawn.append(call_id)
    return withdrawn


def _kept(transaction: Transaction, conversation: str) -> Kept:
    unsettled = tuple(_open_calls(transaction, [conversation], OPEN - WAITING))
    if unsettled:
        return Kept(conversation, "A call in it is running or unknown. Wait for it, or settle it.", unsettled)
    return Kept(conversation, "A run or a new request is using it.")
