"""Claiming a call: taking its locks, and reading its past under them."""

from collections.abc import Collection

import msgspec
from msgspec.structs import replace

from groundcall.ledger import calls, leases, past, totals
from groundcall.ledger.leases import Lease
from groundcall.ledger.past import Past
from groundcall.ledger.records import Call
from groundcall.ledger.transaction import Transaction

Receipts = tuple[str, str | None]
"""Which receipts a rule reads: those with a tag, and perhaps of one tool alone."""


class Claim(msgspec.Struct, frozen=True):
    call: Call
    is_resumed: bool
    total_keys: Collection[str]
    receipts: Collection[Receipts]
    """Those that its rules have been seen to read. They are locked too."""

    @property
    def locks(self) -> frozenset[str]:
        return frozenset([*self.call.locks, *(tag for tag, _ in self.receipts)])

    @property
    def about(self) -> frozenset[str] | None:
        """As a `Brief` job. None if it is sure to lock other rows too, which such a job may not."""
        return None if self.is_resumed or self.total_keys else self.locks


def take(transaction: Transaction, lease: Lease, claim: Claim, *, for_call: str | None = None) -> Past:
    """Try once. `for_call` is as in `Lease.take`."""
    call = claim.call
    past.foresee(transaction, call, is_resumed=claim.is_resumed)
    lock = lease.take(transaction, claim.locks, for_call)
    # Read after the locks, as until then another process could still commit an identical call.
    known = (past.of_resumed_call if claim.is_resumed else past.of_new_call)(transaction, call)
    if lock:
        holder = leases.current_if_kept(transaction, lock.call) if lock.call else None
        return replace(
            known, busy_lock=lock.name, in_the_way=holder, is_resumed_elsewhere=lock.is_for(call.id)
        )
    counted = [write for wanted in claim.receipts for write in writes(transaction, wanted)]
    if unsettled := past.unsettled(transaction, counted):
        leases.release(transaction, lease.holder)
        return replace(known, in_the_way=unsettled)
    return replace(
        known,
        has_locks=True,
        records_were_written=any(calls.is_tagged(transaction, tag) for tag in call.records),
        totals=totals.read(transaction, claim.total_keys),
    )


def writes(transaction: Transaction, wanted: Receipts) -> list[Call]:
    """Oldest first. A call that was started twice is tagged twice, and stands where it started last."""
    tag, tool = wanted
    distinct = {call.id: call for call in calls.tagged(transaction, tag) if tool in (None, call.tool)}
    return list(reversed(distinct.values()))
