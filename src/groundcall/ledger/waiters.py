"""The leases of this process that wait for the same lock, so that only the first of them asks the database.

If each asked for itself, a thousand calls on one record would cost a thousand times a thousand tries. This
only saves work: the lock in the database is what keeps the calls apart.
"""

import asyncio
import threading
from collections import OrderedDict
from concurrent.futures import Future

_LONGEST_WAIT = 5.0
"""Seconds after which a waiter tries anyway, since the first one may be on an event loop that has stopped."""


class Waiters:
    """Leases may wait from any thread and any event loop."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._by_lock: dict[str, OrderedDict[str, Future[None]]] = {}
        """By holder, oldest first. Each future is done once its holder is the first."""
        self._lock_of: dict[str, str] = {}

    async def wait_until_first(self, holder: str, lock: str, seconds: float) -> bool:
        """Returns whether it had to wait. The holder stays among the waiters until it leaves."""
        if self._lock_of.get(holder) != lock:
            self.leave(holder)
            self._join(holder, lock)
        is_first = self._by_lock[lock][holder]
        if is_first.done():
            return False
        await asyncio.wait([asyncio.wrap_future(is_first)], timeout=min(seconds, _LONGEST_WAIT))
        return True

    def _join(self, holder: str, lock: str) -> None:
        with self._guard:
            self._lock_of[holder] = lock
            waiting = self._by_lock.setdefault(lock, OrderedDict())
            waiting[holder] = Future()
            if len(waiting) == 1:
                waiting[holder].set_result(None)

    def leave(self, holder: str) -> None:
        """It has given the lock back, or given up."""
        with self._guard:
            lock = self._lock_of.pop(holder, None)
            if lock is None:
                return
            waiting = self._by_lock[lock]
            del waiting[holder]
            if not waiting:
                del self._by_lock[lock]
            elif not (first := next(iter(waiting.values()))).done():
                first.set_result(None)
