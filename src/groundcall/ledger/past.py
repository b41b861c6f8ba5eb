"""What the ledger knows that bears on one call. It is read under the call's locks, and judges nothing."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal

import msgspec

from groundcall.core.errors import UsageError
from groundcall.core.states import OPEN, Status
from groundcall.ledger import calls, leases, tags
from groundcall.ledger.database import Transaction
from groundcall.ledger.records import Call

_LOOK_BACK = 100
"""How many writes to a record are searched for one that came after a receipt."""


class Earlier(msgspec.Struct, frozen=True):
    """An earlier call that is one with this."""

    id: str
    call: Call | None = None
    """None if it has been purged. That leaves a trace only of a write of the last day."""
    age: float = 0.0
    """Seconds since it started, or since it ended if it never did."""
    was_edited: bool = False
    """An approver changed it, and `call` is what it became."""


class Past(msgspec.Struct, frozen=True, kw_only=True):
    became: Call | None = None
    """What this very request has become elsewhere: it was delivered twice, or two processes resumed it."""
    latest: tuple[Earlier, ...] = ()
    """The newest call under each of its fingerprints, as it stands now."""
    is_decided_in_turn: bool = False
    """One of those was denied or edited, and the user has not spoken since."""
    last_started: Earlier | None = None
    """The newest that reached its function, in any conversation."""
    receipt: Earlier | None = None
    """The newest that succeeded in this conversation, unless another write to its records came after."""

    has_locks: bool = False
    busy_lock: str | None = None
    """The first of its locks that somebody else has."""
    in_the_way: Call | None = None
    """The running or unknown call that has one of the locks, or that a rule would have to count."""
    is_resumed_elsewhere: bool = False
    """Another process holds the locks for this very call."""
    approved: Call | None = None
    """The resumed call itself, as it is stored now."""
    approvals: int = 0
    """How many people approved it. One that was only queued for a worker has the same status, and none."""
    records_were_written: bool = False
    """Some write has touched its records, perhaps between this call's lookups and its locks."""
    totals: Mapping[str, Decimal | None] = {}
    """By key, without this call."""


def reused_request() -> UsageError:
    return UsageError("This request_id was already used for a different request. Give each its own.")


def purged_request() -> UsageError:
    return UsageError(
        "This request_id belongs to a write that was made, and whose record has been purged. "
        "It was not made again. To ask for something new, give it a new request_id."
    )


def redelivered(transaction: Transaction, request: Sequence[str]) -> Call | None:
    """The first answer to a request with these tags, as it stands now."""
    if not request or not calls.is_tagged(transaction, request[0]):
        return None
    found = [call for _, call in calls.newest_first(transaction, request[1])]
    answers = [call for call in found if call]
    if not found:
        raise reused_request()
    if len(answers) < len(found):
        raise purged_request()
    return newest_edit(transaction, first_of(transaction, answers))


def first_of(transaction: Transaction, answers: Sequence[Call]) -> Call:
    """`answers` are the calls of one request, newest first."""
    # Deliveries that raced can have left a refusal beside the call that went ahead.
    first = next((call for call in reversed(answers) if call.locks), answers[-1])
    return leases.current(transaction, first.id)


def newest_edit(transaction: Transaction, call: Call) -> Call:
    """The call itself, or the one that approvers have made of it."""
    while call.replaced_by and (edit := leases.current_if_kept(transaction, call.replaced_by)):
        call = edit
    return call


def foresee(transaction: Transaction, call: Call, *, is_resumed: bool) -> None:
    """The reads that show a call to be the first of its kind, as most are. They then take one round trip."""
    identity = [] if is_resumed else [*call.request[:1], *tags.asked(call), *tags.same(call)]
    calls.foresee_newest(transaction, [*identity, *call.records[:1]])


def of_new_call(transaction: Transaction, call: Call) -> Past:
    """What became of the same request, and of the calls that are one with it."""
    if became := redelivered(transaction, call.request) or _asked_before(transaction, call):
        return Past(became=became)
    return _of_identical_calls(transaction, call)


def of_resumed_call(transaction: Transaction, call: Call) -> Past:
    now = leases.current(transaction, call.id)
    if now.status is not Status.APPROVED:
        return Past(became=now)
    # An edit has no fingerprint until it is first resumed, so nothing has compared it with other calls.
    known = Past() if now.fingerprint else _of_identical_calls(transaction, call)
    return msgspec.structs.replace(
        known, approved=now, approvals=len(now.votes) or int(bool(now.approved_by))
    )


def _of_identical_calls(transaction: Transaction, call: Call) -> Past:
    newest = [
        found for name in tags.same(call) if (found := next(calls.newest_first(transaction, name), None))
    ]
    if not newest:
        return Past()
    receipt = _newest(transaction, tags.same_in(call, call.conversations), lambda c: c.status is Status.OK)
    if receipt and receipt.call and _is_superseded(transaction, call, receipt.call):
        receipt = None
    latest = [_as_it_stands(transaction, *found) for found in newest]
    return Past(
        latest=tuple(each for each in latest if each.id != call.id),
        is_decided_in_turn=any(_is_decided_in_turn(transaction, call, earlier) for _, earlier in newest),
        last_started=_newest(transaction, tags.same(call), lambda c: c.started_at is not None),
        receipt=receipt,
    )


def unsettled(transaction: Transaction, writes: Iterable[Call]) -> Call | None:
    """One of these that is running or unknown, so that nobody can say whether it is a receipt."""
    now = (leases.current(transaction, call.id) for call in writes if call.status in OPEN)
    return next((call for call in now if call.status in (Status.RUNNING, Status.UNKNOWN)), None)


def _asked_before(transaction: Transaction, call: Call) -> Call | None:
    for name in tags.asked(call):
        for made in calls.tagged(transaction, name, 1):
            return leases.current(transaction, made.id)
    return None


def _as_it_stands(transaction: Transaction, call_id: str, call: Call | None) -> Earlier:
    if call is None:
        return Earlier(call_id)
    call = newest_edit(transaction, leases.current(transaction, call_id) if call.status in OPEN else call)
    since = call.started_at or call.ended_at or call.created_at
    return Earlier(call.id, call, transaction.now - since.timestamp(), was_edited=call.id != call_id)


def _newest(transaction: Transaction, names: Iterable[str], wanted: Callable[[Call], bool]) -> Earlier | None:
    """Of the newest `wanted` call under each name, the one that started last."""
    found = []
    for name in names:
        for call_id, call in calls.newest_first(transaction, name):
            if call is None or wanted(call):
                found.append(_as_it_stands(transaction, call_id, call))
                break
    return min(found, key=lambda earlier: earlier.age, default=None)


def _is_decided_in_turn(transaction: Transaction, call: Call, earlier: Call | None) -> bool:
    if earlier is None or not (earlier.status is Status.DENIED or earlier.replaced_by):
        return False
    if (earlier.conversation, earlier.turn) == (call.conversation, call.turn):
        return True
    denials = {tags.denied(conversation, call.turn) for conversation in call.conversations}
    return not denials.isdisjoint(calls.tags_of(transaction, earlier.id))


def _is_superseded(transaction: Transaction, call: Call, receipt: Call) -> bool:
    """Freezing a card is new again once it has been unfrozen."""
    records = set(call.locks).intersection(call.records)
    for other in calls.tagged(transaction, min(records), _LOOK_BACK) if records else ():
        if other.id == receipt.id:
            break
        # Writing to one account of a transfer, or as somebody else, does not make the transfer new.
        is_different = set(other.fingerprints).isdisjoint(call.fingerprints) and other.scope == receipt.scope
        if other.status is Status.OK and is_different and records <= set(other.records):
            return True
    return False
