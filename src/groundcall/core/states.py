"""Every state of a call, and the moves between them. The ledger enforces this table."""

from enum import StrEnum


class Status(StrEnum):
    """Where a call stands. Each member equals its name in lower case, as in `call.status == "ok"`.

    Only `OK` says that the effect happened. With `RUNNING` or `UNKNOWN` it may have.
    """

    INVALID = "invalid"
    """The request does not fit any tool that the model may call."""
    UNRESOLVED = "unresolved"
    """An identifier was not found."""
    AMBIGUOUS = "ambiguous"
    """An identifier matches several records."""
    UNCONFIRMED = "unconfirmed"
    """It is held until the user agrees."""
    DUPLICATE = "duplicate"
    """It repeats a write that has happened, and is held for the user."""
    REJECTED = "rejected"
    """A check, a limit or the reviewer refused it."""
    PENDING = "pending"
    """It waits for approval."""
    APPROVED = "approved"
    """It may run, and waits for a resume or a worker."""
    DENIED = "denied"
    """An approver refused it."""
    EXPIRED = "expired"
    """Its time for approval ran out."""
    CANCELLED = "cancelled"
    """It was declined, withdrawn or replaced before it ran."""
    RUNNING = "running"
    """Its function has started."""
    OK = "ok"
    """It succeeded."""
    FAILED = "failed"
    """It did nothing, and may be tried again."""
    UNKNOWN = "unknown"
    """It may have happened. `reconcile` or a person has to settle it."""

    def __repr__(self) -> str:
        return repr(self.value)


_WAITING_ENDS = {Status.DENIED, Status.EXPIRED, Status.CANCELLED}
_RECHECK_ENDS = {Status.INVALID, Status.UNRESOLVED, Status.AMBIGUOUS, Status.REJECTED}

MOVES: dict[Status, set[Status]] = {
    # The user's no. After a yes, the call is made anew.
    Status.UNCONFIRMED: {Status.CANCELLED},
    Status.DUPLICATE: {Status.CANCELLED},
    Status.PENDING: {Status.APPROVED, *_WAITING_ENDS},
    # Back to pending: a call that was queued with no approval needs one by the time its turn comes.
    Status.APPROVED: {Status.RUNNING, Status.PENDING, *_WAITING_ENDS, *_RECHECK_ENDS},
    # Back to approved: only by the process that committed `running` and knows that it never started.
    Status.RUNNING: {Status.OK, Status.FAILED, Status.UNKNOWN, Status.APPROVED},
    Status.UNKNOWN: {Status.OK, Status.FAILED, Status.APPROVED},
    # A stalled process can return with the receipt of a call that was settled as not having happened.
    Status.FAILED: {Status.OK},
    # And a person can correct a settlement, either way.
    Status.OK: {Status.FAILED},
}

OPEN = frozenset({Status.PENDING, Status.APPROVED, Status.RUNNING, Status.UNKNOWN})
"""The effect may yet happen, or may have happened."""

WAITING = frozenset({Status.PENDING, Status.APPROVED})
"""It has not started, and can still be withdrawn."""

MESSAGES = {
    Status.PENDING: "Not done yet: it waits for approval. Tell the user, and do not call it again.",
    Status.APPROVED: "Not done yet: it is queued. Tell the user, and do not call it again.",
    Status.DENIED: "Not done: approval was denied.",
    Status.EXPIRED: "Not done: the request for approval expired.",
    Status.CANCELLED: "Not done: the request was withdrawn.",
    Status.RUNNING: "It is in progress. Do not call it again.",
    Status.UNKNOWN: "It is not known whether this happened. Do not repeat it: a person has to check.",
}
"""What the model is told of a call in each state that needs no more explanation."""

REPEAT_WINDOW = 24 * 3600
"""For this many seconds after an irreversible call has started, the same call needs approval."""
