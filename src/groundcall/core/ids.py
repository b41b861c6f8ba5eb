"""Ids that sort by age, so that one index finds rows, orders them, and picks those of a period."""

import os
import threading
import time
from datetime import UTC, datetime, timedelta

_EPOCH = datetime.fromtimestamp(0, UTC)
_latest = threading.local()


def new_id(kind: str, at: datetime | None = None) -> str:
    """`at` is the time that the record itself gives. By default it is now."""
    now = time.time_ns() // 1000 if at is None else _microseconds(at)
    before, tick = getattr(_latest, kind, (0, 0))
    # Some clocks tick too slowly to order the calls of one turn.
    tick = max(now, tick + 1) if now >= before else now
    setattr(_latest, kind, (now, tick))
    return f"{kind}_{tick:014x}{os.urandom(7).hex()}"


def first_id(kind: str, at: datetime) -> str:
    """Sorts before every id of that time or later, and after every earlier one."""
    return f"{kind}_{min(max(_microseconds(at), 0), 16**14 - 1):014x}"


def _microseconds(at: datetime) -> int:
    return (at - _EPOCH) // timedelta(microseconds=1)
