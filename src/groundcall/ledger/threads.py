"""The threads on which a ledger's transactions run, so that a slow database never stalls an event loop.

Each write comes here at least twice. `ThreadPoolExecutor` would do, but its futures and its semaphore cost
about as much as a short transaction.
"""

import asyncio
import contextlib
import functools
import queue
import threading
from collections.abc import Awaitable, Callable
from typing import TypeVar

T = TypeVar("T")

_IDLE_FOR = 10.0
"""Seconds after which a thread with no work ends, so that a ledger which is dropped leaves none behind."""


class Uncancellable(asyncio.Future[T]):
    """A task that is cancelled while it waits for this gets its CancelledError once this is done."""

    def cancel(self, msg: object = None) -> bool:
        return False


class Threads:
    """Up to `most`, started as they are needed. Work is taken up in the order that it came."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._work: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._guard = threading.Lock()
        self._threads = self._unfinished = 0

    def run(self, work: Callable[[], T]) -> Awaitable[T]:
        """A cancellation is put off until it has ended, so that nothing commits behind the caller's back."""
        loop = asyncio.get_running_loop()
        outcome: asyncio.Future[T] = Uncancellable(loop=loop)

        def run_and_report() -> None:
            try:
                report = functools.partial(outcome.set_result, work())
            except BaseException as error:
                report = functools.partial(outcome.set_exception, error)
            with contextlib.suppress(RuntimeError):  # The loop has been closed, so nobody is waiting.
                loop.call_soon_threadsafe(report)

        self.start(run_and_report)
        return outcome

    def start(self, work: Callable[[], object]) -> None:
        """For work that raises nothing, and that nobody waits for."""
        with self._guard:
            if self._threads <= self._unfinished and self._threads < self._most:
                threading.Thread(target=self._serve, name="groundcall-ledger", daemon=True).start()
                self._threads += 1
            self._unfinished += 1
        self._work.put(work)

    def _serve(self) -> None:
        while True:
            try:
                self._work.get(timeout=_IDLE_FOR)()
            except queue.Empty:
                with self._guard:
                    if self._unfinished < self._threads:
                        self._threads -= 1
                        return
            else:
                with self._guard:
                    self._unfinished -= 1
