"""Step 4: what the ledger knows of identical calls. These functions run inside a transaction."""

from dataclasses import dataclass

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject, digest
from groundcall.core.states import OPEN, Status
from groundcall.gate.attempt import Attempt
from groundcall.ledger import calls, leases, runs
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.database import Transaction
from groundcall.ledger.records import Call
from groundcall.tools.context import SHARED

DAY = 24 * 3600
_LOOK_BACK = 100
_CLOCK_SKEW = 5


def request_tags(request_id: str, scope: JsonObject, content: object) -> tuple[str, str]:
    if not isinstance(request_id, str) or not request_id:
        raise UsageError(f"request_id is a string that is not empty, not {request_id!r}.")
    return f"request {digest([scope, request_id])}", f"request {digest([scope, request_id, content])}"


def reused_request() -> UsageError:
    return UsageError("This request_id was already used for a different request. Give each its own.")


def redelivered(transaction: Transaction, request: tuple[str, ...]) -> Call | None:
    """The first answer to this request, as it stands now."""
    if not request or not calls.tagged(transaction, request[0], 1):
        return None
    answers = calls.tagged(transaction, request[1])
    if not answers:
        raise reused_request()
    # Deliveries that raced can have left a refusal beside the call that went ahead.
    first = next((call for call in reversed(answers) if call.locks), answers[-1])
    return leases.current(transaction, first.id)


def same_tags(attempt: Attempt) -> tuple[str, str]:
    """For identical calls anywhere, and in this conversation."""
    return f"same {attempt.fingerprint}", f"same {attempt.fingerprint} {attempt.conversation.id}"


def origin_tags(attempt: Attempt) -> tuple[str, ...]:
    """One request of a model is one call, however many processes take its run up."""
    ask, run = attempt.ask, attempt.conversation.run
    return (f"asked {run} {ask.step} {ask.position} {attempt.fingerprint}",) if run and ask.step else ()


def join(transaction: Transaction, conversation: Conversation, call: Call, *tags: str) -> Call:
    """Make an earlier call part of this run or turn too."""
    joined = runs.joined_tag(conversation.id, conversation.run or conversation.state.turn)
    calls.tag(transaction, call.id, [joined, *tags])
    return call


def standing_answer(transaction: Transaction, attempt: Attempt) -> Call | None:
    """An identical call that is the answer to this one: open, just ended, or denied."""
    anywhere, here = same_tags(attempt)
    if first := redelivered(transaction, attempt.ask.request):
        return first
    origin = origin_tags(attempt)
    for tag in origin:
        for made in calls.tagged(transaction, tag, 1):
            return leases.current(transaction, made.id)
    for latest in calls.tagged(transaction, anywhere, 1):
        latest = leases.current(transaction, latest.id) if latest.status in OPEN else latest
        overlapped = (
            latest.status is Status.OK and (latest.ended_at or latest.created_at) > attempt.created_at
        )
        if latest.status in OPEN or overlapped:
            return join(transaction, attempt.conversation, latest, here, *origin, *attempt.ask.request)
        if latest.status is Status.DENIED and _denial_stands(transaction, attempt, latest):
            return join(transaction, attempt.conversation, latest, *attempt.ask.request)
    return None


def _denial_stands(transaction: Transaction, attempt: Attempt, denied: Call) -> bool:
    state, at = attempt.conversation.state, (denied.ended_at or denied.created_at).timestamp()
    if attempt.caller.transcript is None:
        return transaction.now - at < DAY
    same_turn = denied.conversation == attempt.conversation.id and denied.turn == state.turn
    return same_turn or state.heard[2] < at


@dataclass(frozen=True, slots=True)
class Past:
    """What came before a write, read under its locks."""

    duplicate_of: Call | None = None
    repeat_of: str | None = None
    records_changed: bool = False
    """Another write may have come between this call's lookups and its locks."""


def past(transaction: Transaction, attempt: Attempt) -> Past:
    tool, (anywhere, here) = attempt.tool, same_tags(attempt)
    if not tool.is_write:
        return Past()
    started = calls.latest(transaction, anywhere, lambda call: call.started_at)
    repeat_of = receipt = None
    if started and started.started_at:
        if tool.effect == "irreversible" and transaction.now - started.started_at.timestamp() < DAY:
            repeat_of = started.id
        if not tool.repeatable:
            receipt = calls.latest(transaction, here, lambda call: call.status is Status.OK)
    if receipt and _is_superseded(transaction, attempt, receipt):
        receipt = None
    since = attempt.created_at.timestamp() - _CLOCK_SKEW
    latest = [call for lock in attempt.locks for call in calls.tagged(transaction, lock, 1)]
    changed = any(call.ended_at is None or call.ended_at.timestamp() > since for call in latest)
    return Past(receipt, repeat_of, changed and any(found.match for found in attempt.found))


def _is_superseded(transaction: Transaction, attempt: Attempt, receipt: Call) -> bool:
    # Calls that name no conversation share one that never ends.
    if attempt.conversation.id.startswith(SHARED) and transaction.now - receipt.created_at.timestamp() > DAY:
        return True
    records = attempt.locks.intersection(attempt.records)
    for call in calls.tagged(transaction, min(records), _LOOK_BACK) if records else ():
        if call.id == receipt.id:
            break
        # Writing to one account of a transfer, or as somebody else, does not make the transfer new.
        is_other = call.fingerprint != receipt.fingerprint and call.scope == receipt.scope
        if call.status is Status.OK and is_other and records <= set(call.records):
            return True
    return False
