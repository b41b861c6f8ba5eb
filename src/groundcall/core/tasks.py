"""Work that must reach its end, whoever stops waiting for it."""

import asyncio
import atexit
import contextlib
import os
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

from groundcall.core.log import log

T = TypeVar("T")

GRACE = 5.0
"""Seconds for which a cancelled caller still waits, so that it can usually report the outcome."""

_under_way: set[asyncio.Task[Any]] = set()
"""An event loop keeps only weak references to its tasks."""


async def to_its_end(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` in a task of its own, which cancelling the caller does not reach."""
    task = asyncio.create_task(work)
    _under_way.add(task)
    task.add_done_callback(_under_way.discard)
    try:
        await asyncio.wait([task])
    except asyncio.CancelledError:
        task.add_done_callback(_log_failure)
        await asyncio.wait([task], timeout=GRACE)  # A second cancellation ends this wait, and not the task.
        raise
    return task.result()


def _log_failure(task: asyncio.Task[Any]) -> None:
    if not task.cancelled() and task.exception():
        log.error("A write whose caller had left ended in an error.", exc_info=task.exception())


@atexit.register
def _wait_at_exit() -> None:
    """The loop behind blocking calls is a daemon, and would be cut off between an effect and its record."""
    with contextlib.suppress(KeyboardInterrupt):
        while any(task.get_loop().is_running() for task in _under_way.copy()):
            time.sleep(0.05)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_under_way.clear)
