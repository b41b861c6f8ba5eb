"""One async implementation behind both the blocking and the async API."""

import asyncio
import contextlib
import contextvars
import functools
import os
import random
import threading
import time
import weakref
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Literal, ParamSpec, TypeVar

from groundcall.core.errors import UsageError

P = ParamSpec("P")
T = TypeVar("T")

MAX_THREADS = 512
"""The size of each pool of threads."""

_Purpose = Literal["tool", "ledger"]
"""Each has its own pools, so that an approval or a look at the ledger never queues behind slow tools."""

_depth = contextvars.ContextVar("groundcall_depth", default=0)
"""How many pooled threads wait, one for the next, for the code that is running.

Each depth has its own pools. A thread then waits only for deeper ones, so a full pool always drains.
"""

blocked_loop = contextvars.ContextVar[asyncio.AbstractEventLoop | None]("groundcall_blocked", default=None)
"""The application's event loop, if it has made the blocking call that is running, and so stands still."""


class _Background:
    """The loop that serves blocking calls, and the threads that run users' sync functions."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self.thread: threading.Thread | None = None
        self._pools: dict[tuple[_Purpose, int], ThreadPoolExecutor] = {}

    def pool(self, purpose: _Purpose, depth: int) -> ThreadPoolExecutor:
        with self._lock:
            if (purpose, depth) not in self._pools:
                self._pools[purpose, depth] = ThreadPoolExecutor(MAX_THREADS, f"groundcall-{purpose}")
            return self._pools[purpose, depth]

    def loop(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self.thread = threading.Thread(
                    target=_serve, args=[self._loop], name="groundcall", daemon=True
                )
                self.thread.start()
            return self._loop


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    while True:
        # A tool that calls sys.exit() ends its own caller, and not the loop that everyone shares.
        with contextlib.suppress(KeyboardInterrupt, SystemExit):
            loop.run_forever()


_background = _Background()
_resets: "weakref.WeakKeyDictionary[object, Callable[[Any], None]]" = weakref.WeakKeyDictionary()


def after_fork(reset: Any) -> None:
    """Call a bound method in a forked child, which has none of its parent's threads."""
    _resets[reset.__self__] = reset.__func__


def _reset_all() -> None:
    for owner, reset in list(_resets.items()):
        reset(owner)


after_fork(_background.reset)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine from blocking code: a script, a thread or a notebook."""
    with in_background(work) as future:
        return future.result()


@contextlib.contextmanager
def in_background(work: Coroutine[Any, Any, T]) -> Iterator[Future[T]]:
    """Leaving the block early cancels the work."""
    if threading.current_thread() is _background.thread:
        work.close()
        raise UsageError("An async tool or hook made a blocking call. Await its async twin, such as `arun`.")
    ended, callers_loop = threading.Event(), blocked_loop.get()
    with contextlib.suppress(RuntimeError):
        callers_loop = asyncio.get_running_loop()

    async def watched() -> T:
        blocked_loop.set(callers_loop)
        try:
            return await work
        finally:
            ended.set()

    future = asyncio.run_coroutine_threadsafe(watched(), _background.loop())
    try:
        yield future
    finally:
        # After Ctrl-C, let the work record how far it got before the process exits.
        if future.cancel():
            ended.wait(10)


def start_thread(work: Callable[[], T]) -> Future[T]:
    """Start a sync function, such as a tool or a hook. It may make blocking calls of its own."""
    return _start("tool", work)


def _start(purpose: _Purpose, work: Callable[[], T]) -> Future[T]:
    depth = _depth.get()

    def guarded() -> T:
        _depth.set(depth + 1)
        try:
            return work()
        except StopIteration as error:  # A future cannot carry this one, so its caller would wait for ever.
            raise RuntimeError("the function raised StopIteration") from error

    return _background.pool(purpose, depth).submit(contextvars.copy_context().run, guarded)


async def in_thread(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(start_thread(work))


async def attempts(seconds: float) -> AsyncIterator[None]:
    """Yield at once, then after growing pauses, until the time is up."""
    deadline, pause = time.monotonic() + seconds, 0.004
    yield
    while time.monotonic() < deadline:
        await asyncio.sleep(pause * random.uniform(0.5, 1))
        pause = min(pause * 1.5, 0.25)
        yield


def blocking(method: Callable[P, Coroutine[Any, Any, T]]) -> Callable[P, T]:
    """The blocking twin of an async method."""

    @functools.wraps(method)
    def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        return wait_for(method(*args, **kwargs))

    return twin


def threaded(method: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """The async twin of one of groundcall's own blocking methods."""

    @functools.wraps(method)
    async def twin(*args: P.args, **kwargs: P.kwargs) -> T:
        return await asyncio.wrap_future(_start("ledger", functools.partial(method, *args, **kwargs)))

    return twin
