"""The calls that wait for a worker, and how workers share them out.

A worker takes a ticket for a call before it runs any lookup or hook. A ticket is a lock under the worker's
lease, so it ends with its process. It only saves work: the call's own claim is what keeps it from running
twice.
"""

import itertools
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import sqlalchemy as sa

from groundcall.core.states import Status
from groundcall.ledger import calls, tables
from groundcall.ledger.database import Database, Transaction
from groundcall.ledger.leases import Lease, Lock
from groundcall.ledger.records import Call

_NAMES_IN_A_QUERY = 1000

_calls, _locks = tables.calls.c, tables.locks.c
_these: sa.BindParameter[Any] = sa.bindparam("these", expanding=True)
_WITH_STATUS = sa.select(_calls.id, _calls.status).where(_calls.status.in_(_these))
_STATUSES = sa.select(_calls.id, _calls.status).where(_calls.id.in_(_these))
_BODIES = sa.select(_calls.body).where(_calls.id.in_(_these))
_LOCKS = sa.select(tables.locks).where(_locks.name.in_(_these))
_RETURN_TICKETS = sa.delete(tables.locks).where(
    _locks.holder == sa.bindparam("whose"), _locks.name.not_in(_these)
)


@dataclass(frozen=True, slots=True)
class QueuedCall:
    """As little of a call as a worker has to remember, since the queue may be long."""

    id: str
    status: Status
    tool: str
    locks: tuple[str, ...]


class Miss(Enum):
    """Why a worker did not get a call."""

    GONE = auto()
    """It no longer has the status that it was queued with."""
    TAKEN = auto()
    """Another process is at it."""
    RECORD_BUSY = auto()
    """Another call is at work on one of its records."""


class WorkQueue:
    """Reached as `ledger.work_queue`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def statuses(self) -> dict[str, Status]:
        """The whole queue by id, in its order: unknown calls, which block records, and then approved ones.

        It is one statement. Read in pages, it could show a call without one that was approved before it.
        """
        wanted = {"these": [Status.UNKNOWN.value, Status.APPROVED.value]}
        rows = await self._database.aread(lambda t: t.connection.execute(_WITH_STATUS, wanted).all())
        in_order = sorted((status == Status.APPROVED, id) for id, status in rows)
        return {id: Status.APPROVED if is_approved else Status.UNKNOWN for is_approved, id in in_order}

    async def calls(self, ids: Sequence[str]) -> dict[str, Call]:
        """These calls as they are stored. One that has been purged is left out."""
        return await self._database.aread(lambda transaction: _stored(transaction, ids))

    async def take(
        self, lease: Lease, wanted: Sequence[QueuedCall], *, most: int, keep: Collection[str]
    ) -> dict[str, Call | Miss]:
        """Take tickets for the first `most` of `wanted` that are free, and say what stopped the others.

        Those that came after the last to be taken are left out. The lease's earlier tickets are given back,
        but for those of the calls in `keep`.
        """
        kept = {"whose": lease.holder, "these": [_ticket(id) for id in keep]}

        def take(transaction: Transaction) -> dict[str, Call | Miss]:
            transaction.connection.execute(_RETURN_TICKETS, kept)
            locks = _live_locks(transaction, wanted)
            ids = {queued.id for queued in wanted} | {lock.call for lock in locks.values() if lock.call}
            statuses = {id: Status(status) for id, status in _rows(transaction, _STATUSES, ids)}
            answers: dict[str, Call | Miss] = {}
            taken: list[QueuedCall] = []
            for queued in wanted:
                if len(taken) == most:
                    break
                if miss := _why_not(queued, statuses, locks):
                    answers[queued.id] = miss
                elif lease.take_one(transaction, _ticket(queued.id)):
                    answers[queued.id] = Miss.TAKEN
                else:
                    taken.append(queued)
            # Read under the tickets, as until then another worker could still move them.
            stored = _stored(transaction, [queued.id for queued in taken])
            for queued in taken:
                call = stored.get(queued.id)
                answers[queued.id] = call if call and call.status is queued.status else Miss.GONE
            return answers

        return await self._database.awrite(take)


def _ticket(call_id: str) -> str:
    return f"ticket {call_id}"


def _why_not(queued: QueuedCall, statuses: Mapping[str, Status], locks: Mapping[str, Lock]) -> Miss | None:
    status = statuses.get(queued.id)
    if status is Status.RUNNING:
        return Miss.TAKEN
    if status is not queued.status:
        return Miss.GONE
    if _ticket(queued.id) in locks:
        return Miss.TAKEN
    for lock in (locks[name] for name in queued.locks if name in locks):
        # No waiting ends an unknown call. The gate has it reconciled, or notes that it is in the way.
        if lock.call is None or statuses.get(lock.call) is not Status.UNKNOWN:
            return Miss.TAKEN if lock.is_for(queued.id) else Miss.RECORD_BUSY
    return None


def _live_locks(transaction: Transaction, wanted: Iterable[QueuedCall]) -> dict[str, Lock]:
    """The tickets for these calls, and the locks on their records, that a living process holds."""
    names = {name for queued in wanted for name in (_ticket(queued.id), *queued.locks)}
    locks = (Lock(*row) for row in _rows(transaction, _LOCKS, names))
    return {lock.name: lock for lock in locks if lock.is_live(transaction.now)}


def _stored(transaction: Transaction, ids: Iterable[str]) -> dict[str, Call]:
    found = (calls.decode(body) for (body,) in _rows(transaction, _BODIES, ids))
    return {call.id: call for call in found}


def _rows(transaction: Transaction, query: sa.Executable, keys: Iterable[str]) -> list[Any]:
    """A few at a time, since one call can lock any number of records."""
    remaining, rows = iter(keys), list[Any]()
    while some := list(itertools.islice(remaining, _NAMES_IN_A_QUERY)):
        rows += transaction.connection.execute(query, {"these": some}).all()
    return rows
