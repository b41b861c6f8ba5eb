"""The rows that are written when a call starts, or starts to wait."""

from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from groundcall.core.states import MESSAGES, Status
from groundcall.ledger import calls, facets, journal, tags, totals
from groundcall.ledger.records import Call
from groundcall.ledger.transaction import Transaction

Ceilings = Mapping[str, Decimal]
"""The limits that a call was judged to be within, by the key of their totals."""

_RESOLVED = ("arguments", "lookups", "subjects", "description", "fingerprint", "aliases", "records", "locks")


class CannotStart(Exception):
    """Rolls back a start."""


def record(
    transaction: Transaction,
    holder: str,
    locks: Collection[str],
    call: Call,
    approved: Call | None,
    ceilings: Ceilings,
) -> Call:
    """Store a call as running under these locks. `approved` is its stored self, if it has waited."""
    running: dict[str, Any] = {
        "message": MESSAGES[Status.RUNNING],
        "started_at": calls.moment(transaction.now),
        "holder": holder,
        "locks": tuple(sorted(locks)),
    }
    written_to = [*call.records, tags.scope(call.scope)] if call.is_write else []
    if approved:
        started = calls.move(transaction, as_resolved(transaction, approved, call), Status.RUNNING, **running)
        calls.tag(transaction, call.id, written_to)
    else:
        started = replace(call, status=Status.RUNNING, **running)
        totals.count(transaction, started)
        insert_open(transaction, started, written_to)
    for key, total in totals.read(transaction, ceilings).items():
        if total is None or total > ceilings[key]:
            raise CannotStart
    return started


def insert_open(transaction: Transaction, call: Call, more_tags: Sequence[str]) -> None:
    """With the tags by which an identical call finds it."""
    identity = [*tags.same(call), *tags.same_in(call, call.conversations), *tags.asked(call)]
    calls.tag(transaction, call.id, [*more_tags, *identity])
    calls.insert(transaction, [call])


def as_resolved(transaction: Transaction, stored: Call, judged: Call) -> Call:
    """An approver's edit is stored as they typed it, and gets its records and its identity here."""
    if stored.fingerprint or not judged.fingerprint:
        return stored
    call = replace(stored, **{name: getattr(judged, name) for name in _RESOLVED})
    calls.tag(transaction, call.id, [*tags.same(call), *tags.same_in(call, call.conversations)])
    journal.note(transaction, facets.of_call(call))
    return call
