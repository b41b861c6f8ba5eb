"""Running one turn's writes in the model's order, where a framework starts them all at once."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Hashable, Sequence
from concurrent.futures import Future

from groundcall.core.blocking import attempts

ARRIVAL_WAIT = 2.0
_MAX_TURNS = 10_000


class WriteOrder:
    """Works across threads and event loops."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turns: dict[Hashable, dict[str, Future[None]]] = {}

    @contextlib.asynccontextmanager
    async def place(self, turn: Hashable, own: str, writes: Sequence[str] | None) -> AsyncIterator[None]:
        """Wait for the writes that stand before `own`, or for those that came first if `writes` is None."""
        if writes is not None and (len(writes) < 2 or own not in writes):
            yield
            return
        done: Future[None] = Future()
        done.set_running_or_notify_cancel()  # So that cancelling one who waits for it does not cancel it.
        with self._lock:
            arrived = self._turns.pop(turn, {})
            if own in arrived:  # The turn is being run again.
                arrived = {}
            earlier = list(arrived) if writes is None else writes[: writes.index(own)]
            arrived[own] = done
            if writes is None or len(arrived) < len(writes):
                self._turns[turn] = arrived
            if len(self._turns) > _MAX_TURNS:
                del self._turns[next(iter(self._turns))]
        try:
            # An earlier write may never come: a guardrail refused it, or it ran before the pause.
            async for _ in attempts(ARRIVAL_WAIT):
                if all(write in arrived for write in earlier):
                    break
            for write in earlier:
                if write in arrived:
                    await asyncio.wrap_future(arrived[write])
            yield
        finally:
            done.set_result(None)
