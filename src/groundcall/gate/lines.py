"""Which queued calls may go next. Each record has a line, and a call must be first in all of its own."""

import heapq
import itertools
from collections import deque
from collections.abc import Iterable

from groundcall.ledger.work_queue import QueuedCall


class Lines:
    """Calls join in the order of the queue. Nothing here costs more as the lines grow."""

    def __init__(self) -> None:
        self._by_lock: dict[str, deque[QueuedCall]] = {}
        self._numbers = itertools.count()
        self._places: dict[str, int] = {}
        self._ready: list[tuple[int, QueuedCall]] = []
        """A heap of those that are first in all their lines, and have not been handed out."""
        self._holding: set[str] = set()

    @property
    def ready_count(self) -> int:
        return len(self._ready)

    def join(self, queued: QueuedCall) -> None:
        """Put a call at the end of its lines. It is handed out when its turn comes."""
        self._append(queued)
        self._offer_if_first(queued)

    def hold_place(self, queued: QueuedCall) -> None:
        """The same for one that is not to be handed out. It only keeps later calls back."""
        self._append(queued)
        self._holding.add(queued.id)

    def firsts_before(self, queued: QueuedCall) -> list[QueuedCall]:
        """The first in each line that this call is about to join."""
        return [self._by_lock[lock][0] for lock in queued.locks if lock in self._by_lock]

    def hand_out(self, most: int) -> list[QueuedCall]:
        """The oldest whose turn it is. Each keeps its place until it leaves."""
        return [heapq.heappop(self._ready)[1] for _ in range(min(most, len(self._ready)))]

    def offer_again(self, some: Iterable[QueuedCall]) -> None:
        for queued in some:
            self._offer_if_first(queued)

    def leave(self, queued: QueuedCall) -> None:
        """Let the calls behind this one move up."""
        del self._places[queued.id]
        moved_up = set()
        for lock in queued.locks:
            line = self._by_lock[lock]
            line.remove(queued)
            if line:
                moved_up.add(line[0])
            else:
                del self._by_lock[lock]
        self.offer_again(each for each in moved_up if each.id not in self._holding)

    def _append(self, queued: QueuedCall) -> None:
        self._places[queued.id] = next(self._numbers)
        for lock in queued.locks:
            self._by_lock.setdefault(lock, deque()).append(queued)

    def _offer_if_first(self, queued: QueuedCall) -> None:
        if all(self._by_lock[lock][0] is queued for lock in queued.locks):
            heapq.heappush(self._ready, (self._places[queued.id], queued))
