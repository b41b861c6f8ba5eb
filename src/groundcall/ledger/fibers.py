"""Blocking code that can pause and be resumed, on one thread.

A job is written once, as plain code that waits for its answers. In a fiber it waits by pausing, so that an
event loop can run it, and many can share a round trip. SQLAlchemy's async API works the same way.
"""

import threading
from collections.abc import Callable

from greenlet import getcurrent, greenlet

_MOST_SPARE = 100


class _Spare(threading.local):
    """A new greenlet costs more than a short job does, as Python maps fresh memory for its frames."""

    def __init__(self) -> None:
        self.greenlets: list[_Carrier] = []


class _Carrier(greenlet):
    """Runs one fiber after another."""

    fiber: "Fiber | None" = None

    def run(self) -> None:
        while self.fiber:
            self.fiber.run_to_its_end()
            self.fiber = None
            pause()


_spare = _Spare()


class Fiber:
    """It does nothing until it is first resumed."""

    def __init__(self, work: Callable[[], object]) -> None:
        self._work = work
        self._carrier = _spare.greenlets.pop() if _spare.greenlets else _Carrier()
        self._carrier.fiber = self
        self.has_ended = False

    def resume(self) -> None:
        """Run it until it pauses or ends, and raise what it raises."""
        self._carrier.parent = getcurrent()
        self._carrier.switch()
        if self.has_ended and not self._carrier.dead and len(_spare.greenlets) < _MOST_SPARE:
            _spare.greenlets.append(self._carrier)

    def abandon(self) -> None:
        """End it where it has paused. Its `finally` blocks run."""
        if not self.has_ended:
            self._carrier.parent = getcurrent()
            self._carrier.throw()

    def run_to_its_end(self) -> None:
        try:
            self._work()
        finally:
            self.has_ended = True
            del self._work  # It may refer to this fiber, and all that it holds would wait for the collector.


def current() -> Fiber | None:
    carrier = getcurrent()
    return carrier.fiber if isinstance(carrier, _Carrier) else None


def pause() -> None:
    """Go back to whoever resumed this fiber."""
    resumer = getcurrent().parent
    assert resumer is not None, "only a fiber can pause"
    resumer.switch()
