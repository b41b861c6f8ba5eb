"""Every state of a call, and the moves between them. The ledger enforces this table."""

from enum import StrEnum


class Status(StrEnum):
    INVALID = "invalid"
    UNRESOLVED = "unresolved"
    AMBIGUOUS = "ambiguous"
    UNCONFIRMED = "unconfirmed"
    DUPLICATE = "duplicate"
    REJECTED = "rejected"
    PENDING = "pending"
    APPROVED = "approved"
    DENIED = "denied"
    EXPIRED = "expired"
    CANCELLED = "cancelled"
    RUNNING = "running"
    OK = "ok"
    FAILED = "failed"
    UNKNOWN = "unknown"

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
