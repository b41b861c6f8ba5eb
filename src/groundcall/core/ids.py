"""Ids that sort by age, so that one index both finds and orders rows."""

import os
import threading
import time

_latest = threading.local()


def new_id(kind: str) -> str:
    # Some clocks tick too slowly to order the calls of one turn.
    _latest.tick = max(time.time_ns() // 1000, getattr(_latest, "tick", 0) + 1)
    return f"{kind}_{_latest.tick:014x}{os.urandom(7).hex()}"
