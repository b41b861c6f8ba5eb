"""Where a call stands and how it got there, in the words of support staff. Nothing here reads the ledger."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from groundcall.core.states import MOVES, OPEN, Status
from groundcall.ledger.records import Call, Move
from groundcall.staff.text import span

Tone = Literal["good", "plain", "warn", "bad"]

RUNS_TOO_LONG = timedelta(minutes=5)
"""A function with no `timeout` can hang while its process lives. After this long, staff are shown it."""

_VOIDED = MOVES[Status.APPROVED] - MOVES[Status.PENDING] - OPEN
"""The ends that only the gate's second look at an approved call leads to."""

_STATES: dict[str, tuple[str, Tone]] = {
    # By status.
    "invalid": ("Not done: the request was malformed", "plain"),
    "unresolved": ("Not done: a record was not found", "plain"),
    "ambiguous": ("Not done: more than one record matched", "plain"),
    "unconfirmed": ("Not done: held for the customer to confirm", "plain"),
    "duplicate": ("Not done: it would repeat an earlier call", "plain"),
    "rejected": ("Not done: it was refused", "plain"),
    "pending": ("Waiting for approval", "warn"),
    "approved": ("Approved, not done yet", "warn"),
    "denied": ("Denied", "plain"),
    "expired": ("Not done: nobody decided in time", "plain"),
    "cancelled": ("Withdrawn", "plain"),
    "running": ("In progress", "warn"),
    "ok": ("Done", "good"),
    "failed": ("Not done: it failed", "bad"),
    "unknown": ("Outcome unknown", "bad"),
    # What a status alone does not say.
    "queued": ("Queued, not done yet", "warn"),
    "blocked": ("Approved, but it could not run", "bad"),
    "voided": ("Approved, but it will not run", "bad"),
    "failed_after_approval": ("Approved, but it failed", "bad"),
    "edited": ("Changed by staff into another call", "plain"),
    "edit_unchecked": ("Changed by staff, not checked yet", "warn"),
    "running_too_long": ("Running for too long", "bad"),
    "settled_done": ("Checked: it happened", "good"),
    "settled_not_done": ("Checked: it did not happen", "plain"),
    "done_twice": ("It happened, and may have been done twice", "bad"),
}
_SETBACKS = {"voided", "failed_after_approval", "done_twice"}
_NEED_A_PERSON = {"pending", "unknown", "blocked", "running_too_long"}

_MOVES = {
    Status.PENDING: "Sent back for approval",
    Status.APPROVED: "Queued again",
    Status.EXPIRED: "Expired",
    Status.RUNNING: "Started",
    Status.FAILED: "Failed",
    Status.UNKNOWN: "Its outcome became unknown",
}
_CHECKED_LATER = (
    "Once approved, the change is checked by the application or a worker. It then runs, or comes back for "
    "approval if it needs more approvers, repeats an earlier call or breaks a rule."
)
_OLD_REASONS = {"its lease was lost": "its process stopped answering"}
"""As format 0001 stored them."""


@dataclass(frozen=True, slots=True)
class State:
    name: str
    """Its status, or a more exact key of `_STATES`, such as `blocked`."""
    headline: str
    detail: str
    """Why, or what happens next. It may be empty."""
    tone: Tone
    needs_person: bool
    can_dismiss: bool
    """It was approved and will never succeed, or was done twice, and nobody has dealt with that."""


@dataclass(frozen=True, slots=True)
class Event:
    """One line of a call's history."""

    at: datetime
    text: str
    """With the name of whoever did it, as in `Denied by maria`."""
    by: str | None = None
    reason: str = ""
    note: str = ""
    """For staff alone."""


def state_of(call: Call, now: datetime) -> State:
    """`now` is the ledger's time."""
    name = _name(call, now)
    headline, tone = _STATES[name]
    is_setback = name in _SETBACKS or call.is_owed
    can_dismiss = is_setback and call.dismissed is None
    if is_setback:
        tone = "bad" if can_dismiss else "plain"
    return State(
        name,
        headline,
        _detail(call, name, now),
        tone=tone,
        needs_person=name in _NEED_A_PERSON or can_dismiss,
        can_dismiss=can_dismiss,
    )


def headline_of(status: Status) -> str:
    """The words for a status by itself, as in a list to choose from."""
    return _STATES[status][0]


def _name(call: Call, now: datetime) -> str:
    if call.replaced_by:
        return "edited"
    if call.done_twice_with and call.status is Status.OK:
        return "done_twice"
    if call.is_settled:
        return "settled_done" if call.status is Status.OK else "settled_not_done"
    if why_left(call):
        return "blocked"
    if why_voided(call):
        return "voided"
    if call.status is Status.FAILED and call.approved_by:
        return "failed_after_approval"
    if call.status is Status.APPROVED and call.is_unchecked_edit:
        return "edit_unchecked"
    if call.status is Status.APPROVED and not call.approved_by:
        return "queued"
    if call.status is Status.RUNNING and now - (call.started_at or call.created_at) >= RUNS_TOO_LONG:
        return "running_too_long"
    return call.status.value


def _detail(call: Call, name: str, now: datetime) -> str:
    started, why = (
        span(call.started_at or call.created_at, now),
        _reason(call.moves[-1]) if call.moves else "",
    )
    match name:
        case "pending":
            count = f"It has {len(call.votes)} of {call.approvers} approvals." if call.approvers > 1 else ""
            sentences = [f"It was sent back because {why}." if why else "", count]
            if call.is_unchecked_edit:
                sentences.append(_CHECKED_LATER if call.votes else "Change it again, or deny it.")
            return " ".join(filter(None, sentences))
        case "edit_unchecked":
            return _CHECKED_LATER
        case "approved" | "queued":
            return "It runs when the application or a worker resumes it."
        case "blocked":
            return f"{why_left(call)} It is tried again when the application or a worker resumes it."
        case "voided":
            return why_voided(call)
        case "done_twice":
            return (
                "While it counted as not done, another try went ahead. "
                "Look for both in the system that it writes to, and undo one if it is too many."
            )
        case "settled_not_done" if call.is_owed:
            return (
                "The customer may expect it, and it is not tried again by itself. Have it done, or tell them."
            )
        case "running_too_long":
            return (
                f"It started {started} and has not ended, so it may yet happen. "
                "If it hangs, have its process stopped. It can then be settled."
            )
        case "unknown":
            return (
                f"It started {started}{f', and {why}' if why else ''}. Look in the system that it writes to."
            )
        case "failed" | "failed_after_approval" | "rejected":
            return call.message
        case _:
            return ""


def why_left(call: Call) -> str:
    """Why an approved call could not run when it was last tried. Empty for any other call."""
    return call.obstacle


def why_voided(call: Call) -> str:
    """Why a call that was approved will never run. Empty for any other call."""
    statuses = [move.status for move in call.moves]
    if call.status is Status.EXPIRED and statuses[-2:] == [Status.APPROVED, Status.EXPIRED]:
        return "The approval expired before anything ran it."
    if call.status not in _VOIDED or not call.moves:
        return ""
    return call.moves[-1].reason or call.message


def history_of(call: Call) -> list[Event]:
    """What became of it after it was asked for, oldest first, with every vote, reason and note."""
    # The vote that completes an approval is a move as well.
    moved = {(move.by, move.at) for move in call.moves}
    events = [
        Event(vote.at, f"Approved by {vote.by}", vote.by, vote.reason, vote.note)
        for vote in call.votes
        if (vote.by, vote.at) not in moved
    ]
    was_settled = False
    for move in call.moves:
        events.append(Event(move.at, _move(call, move, was_settled), move.by, _reason(move), move.note))
        was_settled = bool(move.by) and move.status in (Status.OK, Status.FAILED)
    if dismissed := call.dismissed:
        events.append(Event(dismissed.at, f"Dealt with by {dismissed.by}", dismissed.by, note=dismissed.note))
    return sorted(events, key=lambda event: event.at)


def _move(call: Call, move: Move, is_correction: bool) -> str:
    if not move.by:
        return _MOVES.get(move.status) or _STATES[move.status][0]
    who = "An automatic check" if move.by == "reconcile" else move.by
    if move.status in (Status.OK, Status.FAILED):
        outcome = "it happened" if move.status is Status.OK else "it did not happen"
        return f"{who} corrected this: {outcome}" if is_correction else f"{who} found that {outcome}"
    if move.status is Status.APPROVED:
        return f"{who} queued it again" if move.by == "reconcile" else f"Approved by {who}"
    if move.status is Status.CANCELLED and call.replaced_by:
        return f"Changed by {who}"
    return f"{_STATES[move.status][0]} by {who}"


def _reason(move: Move) -> str:
    return move.reason if move.by else _OLD_REASONS.get(move.reason, move.reason)
