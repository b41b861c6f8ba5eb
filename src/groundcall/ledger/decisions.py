"""What a person's word does to a call, inside a transaction. `Ledger` says what each decision means."""

import unicodedata
from dataclasses import dataclass
from dataclasses import replace as replace_fields
from typing import Any

from msgspec.structs import replace

from groundcall.core.errors import DecisionError, NewMessagesError, UsageError
from groundcall.core.jsontext import storable
from groundcall.core.states import MESSAGES, MOVES, WAITING, Status
from groundcall.ledger import calls, edits, facets, leases, questions, retries, sharing
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.database import Transaction
from groundcall.ledger.records import Call, Vote

DID_NOT_HAPPEN = {"message": "Not done: it was checked, and did not happen.", "cause": "did_not_happen"}


@dataclass(frozen=True, slots=True)
class Word:
    """Who decides, and what they say."""

    by: str
    reason: str = ""
    note: str = ""
    """For staff alone."""
    seen: int | None = None
    """How many later messages of the customer's they have been shown, if that is known."""

    def move(self, transaction: Transaction, call: Call, status: Status, **changes: Any) -> Call:
        return calls.move(
            transaction, call, status, by=self.by, reason=self.reason, note=self.note, **changes
        )


def word_of(by: str, reason: str = "", note: str = "", seen: int | None = None) -> Word:
    """From what an application passed, which may be anything."""
    if not isinstance(by, str) or not by.strip():
        raise UsageError("Say who decides: by= takes a name or an email address.")
    if not (isinstance(reason, str) and isinstance(note, str)):
        raise UsageError("reason and note are text.")
    if seen is not None and (not isinstance(seen, int) or isinstance(seen, bool)):
        raise UsageError(f"seen is the number of messages that said_since gave, not {seen!r}.")
    return Word(storable(by), storable(reason), storable(note), seen)


def approve(transaction: Transaction, call_id: str, word: Word, arguments: object) -> Call:
    call = leases.current(transaction, call_id)
    changed = edits.changes(transaction, call, arguments) if arguments is not None else {}
    if earlier := _second_approval(transaction, call, word, arguments, is_edit=bool(changed)):
        return earlier
    # An edit can still mend a call that is approved and has not started.
    _require(call, Status.APPROVED, among=WAITING if changed else {Status.PENDING})
    _require_seen(transaction, call, word)
    vote = Vote(word.by, calls.moment(transaction.now), word.reason, word.note)
    if changed:
        call = edits.replace_call(transaction, call, changed, vote)
    else:
        call = replace(call, votes=(*call.votes, vote))
    if len(call.votes) >= call.approvers:
        return word.move(transaction, call, Status.APPROVED, message="Approved, and not done yet.")
    calls.amend(transaction, call)
    return call


def deny(transaction: Transaction, call_id: str, word: Word) -> Call:
    call = leases.current(transaction, call_id)
    if _is_second_click(call, Status.DENIED, word):
        return call
    _require(call, Status.DENIED, among=WAITING)
    _require_seen(transaction, call, word)
    sharing.note_turns(transaction, call)
    return word.move(
        transaction, call, Status.DENIED, message=f"{MESSAGES[Status.DENIED]} {word.reason}".strip()
    )


def cancel(transaction: Transaction, call: Call, word: Word, asked_in: Conversation) -> Call:
    """Withdrawing a call that is held for the user is their no."""
    if _is_second_click(call, Status.CANCELLED, word):
        return call
    if call.held or call.did_you_mean:
        asked_in.change(transaction, lambda state: questions.decline(state, call))
        if Status.CANCELLED not in MOVES.get(call.status, ()):
            return call  # A list of candidates, or a call that was declined before.
    else:
        _require(call, Status.CANCELLED, among=WAITING)
    return word.move(
        transaction, call, Status.CANCELLED, message=MESSAGES[Status.CANCELLED], result_json=None
    )


def settle(
    transaction: Transaction, call_id: str, word: Word, result_json: str | None, was: str | None
) -> Call:
    """`result_json` is None if it did not happen. A settlement can be corrected by another."""
    call = leases.current(transaction, call_id)
    status = Status.FAILED if result_json is None else Status.OK
    if _is_second_click(call, status, word):
        return call
    is_correction = call.is_settled and call.status is not status
    if (call.status is not Status.UNKNOWN and not is_correction) or was not in (None, call.status):
        raise DecisionError(
            f"{_state(call)}, and only an unknown call can be settled, or a settlement reversed."
        )
    lock = leases.lock_of(transaction, call)
    if status is Status.FAILED and lock and lock.may_be_running(transaction.now):
        raise DecisionError(
            f"The function of call {call_id} is still running, so it may yet happen. "
            "Wait for it to end, or stop its process."
        )
    leases.release(transaction, str(call.holder))
    if call.dismissed:
        word, call = _with_dismissal(word, call.dismissed), replace(call, dismissed=None)
    if status is Status.FAILED:
        return word.move(transaction, call, status, result_json=None, done_twice_with=(), **DID_NOT_HAPPEN)
    others = retries.of(transaction, call) if is_correction else []
    return retries.recall(transaction, word.move(transaction, call, status, result_json=result_json), others)


def dismiss(transaction: Transaction, call_id: str, word: Word) -> Call:
    call = leases.current(transaction, call_id)
    if call.status in WAITING:
        raise DecisionError(f"{_state(call)}, and may yet run. Deny it, or remove what is in its way.")
    facets.remove(transaction, [(facets.SETBACK, call.id)])
    if call.dismissed is None:
        call = replace(call, dismissed=Vote(word.by, calls.moment(transaction.now), note=word.note))
        calls.amend(transaction, call)
    return call


def _with_dismissal(word: Word, dismissed: Vote) -> Word:
    """A correction reopens the matter. What was done about it, such as paying by hand, is kept."""
    return replace_fields(
        word, note=f"{dismissed.by} had dealt with it before this. {dismissed.note}".strip()
    )


def _second_approval(
    transaction: Transaction, call: Call, word: Word, arguments: object, *, is_edit: bool
) -> Call | None:
    """The same person's same approval again changes nothing, and is no second vote."""
    if is_edit and call.replaced_by and _is_second_click(call, Status.CANCELLED, word):
        edit = leases.current(transaction, call.replaced_by)
        return None if edits.changes(transaction, edit, arguments) else edit
    has_voted = any(_person(vote.by) == _person(word.by) for vote in call.votes) and call.status in WAITING
    return call if not is_edit and (has_voted or _is_second_click(call, Status.APPROVED, word)) else None


def _is_second_click(call: Call, status: Status, word: Word) -> bool:
    return call.status is status and bool(call.moves) and _person(call.moves[-1].by or "") == _person(word.by)


def _person(name: str) -> str:
    """Maria@example.com is not a second approver beside maria@example.com."""
    return "".join(
        char for char in unicodedata.normalize("NFKC", name).casefold() if char.isalnum() or char in "@+"
    )


def _require(call: Call, status: Status, *, among: frozenset[Status] | set[Status]) -> None:
    if call.status not in among and call.status is Status.APPROVED and call.is_unchecked_edit:
        raise DecisionError(
            f"Call {call.id} is a change that the application or a worker has yet to check. "
            "If it needs your approval too, it will wait for that afterwards."
        )
    if call.status not in among:
        raise DecisionError(f"{_state(call)}, and only a waiting call can be {status}.")


def _state(call: Call) -> str:
    """With who made it so, for whoever comes second."""
    by = f" by {call.moves[-1].by}" if call.moves and call.moves[-1].by else ""
    if call.replaced_by:
        return f"Call {call.id} was edited{by} and became {call.replaced_by}"
    return f"Call {call.id} is {call.status}" + (f" (decided{by})" if by else "")


def _require_seen(transaction: Transaction, call: Call, word: Word) -> None:
    said = sharing.said_since(transaction, call) if word.seen is not None else []
    if word.seen is not None and len(said) != word.seen:
        raise NewMessagesError(
            f"The customer has written since call {call.id} was shown. Read that, and decide again.", said
        )
