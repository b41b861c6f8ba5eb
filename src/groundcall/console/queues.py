"""The queues: everything that needs a person is in one of them."""

from typing import NamedTuple

from groundcall.core.states import Status
from groundcall.ledger.search import Filters
from groundcall.staff.standing import RUNS_TOO_LONG


class Queue(NamedTuple):
    tab: str
    title: str
    meaning: str
    when_empty: str
    button: str
    filters: Filters


QUEUES = {
    "approvals": Queue(
        "Approvals",
        "Waiting for approval",
        "None of these has happened. Each waits for a person.",
        "Nothing is waiting for approval.",
        "Review",
        {"status": Status.PENDING.value},
    ),
    "unknown": Queue(
        "Unknown",
        "Unknown outcomes",
        "Each may or may not have happened, and blocks its records until somebody finds out.",
        "No outcome is unknown.",
        "Settle",
        {"status": Status.UNKNOWN.value},
    ),
    "stuck": Queue(
        "Stuck",
        "Stuck calls",
        "Approved and then not done, done twice, running for too long, or waiting with staff not notified.",
        "Nothing is stuck.",
        "Open",
        {"stuck_after": RUNS_TOO_LONG},
    ),
}
"""By their addresses."""
