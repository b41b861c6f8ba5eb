"""What follows for other calls when one that was taken for not done turns out to have happened.

Nothing marks a call as a retry, and its amount or wording may differ. So every call to the same tool on one
of the same records is taken for one: asking once too often costs less than paying twice.
"""

import itertools
from collections.abc import Sequence

import sqlalchemy as sa
from msgspec.structs import replace

from groundcall.core.states import MESSAGES, WAITING, Status
from groundcall.ledger import calls, facets, leases, tables, tags, totals
from groundcall.ledger.database import Transaction
from groundcall.ledger.records import Call

_WHY_SENT_BACK = "an earlier call that it may repeat did happen after all"


def of(transaction: Transaction, first: Call) -> list[Call]:
    """The other tries at `first`, locked. Ask before it moves, as calls are locked before totals."""
    # Those that wait are read first, so that one which starts meanwhile is in either list.
    found = [*_waiting(transaction, first.tool), *_started_after(transaction, first)]
    ids = {other.id for other in found if _may_repeat(other, first)}
    # It may itself be the retry of a call that was corrected while this one counted as not done.
    earlier = calls.find(transaction, first.repeat_of) if first.repeat_of else None
    if earlier and any(move.status is Status.FAILED for move in earlier.moves):
        ids.add(earlier.id)
    return [leases.current(transaction, call_id) for call_id in sorted(ids - {first.id})]


def recall(transaction: Transaction, first: Call, retries: Sequence[Call]) -> Call:
    """Ask again about those that wait, and flag `first`, which is now `ok`, if any has gone ahead."""
    for retry in retries:
        if retry.status in WAITING:
            _ask_again(transaction, retry, first)
        elif retry.started_at and retry.id != first.repeat_of:
            calls.amend(transaction, replace(retry, repeat_of=first.id))
    done = tuple(retry.id for retry in retries if retry.status in totals.COUNTED)
    flagged = replace(first, done_twice_with=done, dismissed=None)
    calls.amend(transaction, flagged)
    if done:
        facets.add(transaction, [(facets.SETBACK, first.id)])
    return flagged


def _ask_again(transaction: Transaction, retry: Call, first: Call) -> None:
    """Whoever approved it believed that the first had not happened, and saw totals without that."""
    retry = replace(retry, votes=(), repeat_of=first.id, totals=totals.brought_up_to_date(transaction, retry))
    if retry.status is Status.PENDING:
        calls.amend(transaction, retry)
    else:
        calls.move(
            transaction, retry, Status.PENDING, reason=_WHY_SENT_BACK, message=MESSAGES[Status.PENDING]
        )


def _waiting(transaction: Transaction, tool: str) -> list[Call]:
    """Not by tags, as an approver's edit has none until it is resumed."""
    columns = tables.calls.c
    query = sa.select(columns.body).where(columns.status.in_(sorted(WAITING)), columns.tool == tool)
    return [calls.decode(body) for body in transaction.connection.scalars(query)]


def _started_after(transaction: Transaction, first: Call) -> list[Call]:
    found = []
    for name in first.records or [tags.scope(first.scope)]:
        later = itertools.takewhile(lambda tag: tag[0] != first.id, calls.newest_first(transaction, name))
        found += [call for _, call in later if call]
    return found


def _may_repeat(other: Call, first: Call) -> bool:
    if other.tool != first.tool:
        return False
    if not set(other.records).isdisjoint(first.records):
        return True
    # An identifier that an approver typed has not been looked up yet, so it may be any record.
    has_new_record = not other.fingerprint and any(one.parameter in other.edited for one in first.lookups)
    return other.scope == first.scope and (has_new_record or not first.records)
