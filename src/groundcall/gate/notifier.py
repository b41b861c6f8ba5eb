"""Telling staff of a pending call, until that has succeeded.

Each try is a task of its own, so whoever starts it waits only briefly. It holds a lease on the call's row of
the outbox meanwhile. A process that dies or leaves loses the lease and not the row, and a worker tries again.
"""

import asyncio
import atexit
import contextlib
import contextvars
import functools
import os
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import Future

from groundcall.core.errors import LedgerError
from groundcall.core.hooks import is_async
from groundcall.core.log import log
from groundcall.core.states import Status
from groundcall.ledger.records import Call
from groundcall.ledger.store import Store
from groundcall.results import finished, read_result

OnPending = Callable[[Call], object]

PATIENCE = 2.0
"""Seconds for which a request or a worker waits. The telling then goes on without them."""
TIMEOUT = 30.0
"""Seconds after which a try counts as failed."""

_IN_A_ROUND = 100
_SIDE_BY_SIDE = 8
_AGAIN = "Call %s still waits, and a worker will tell of it again."

_under_way: dict[str, asyncio.Task[None]] = {}
"""By the id of the call."""


async def tell(store: Store, on_pending: OnPending, call_ids: Collection[str]) -> None:
    """Each call by itself, so that one whose telling fails or hangs keeps no other back."""
    places = asyncio.Semaphore(_SIDE_BY_SIDE)
    started = []
    for call_id in call_ids:
        if not _is_running(_under_way.get(call_id)):
            task = _under_way[call_id] = asyncio.create_task(_try_once(store, on_pending, call_id, places))
            task.add_done_callback(functools.partial(_forget, call_id))
            started.append(task)
    if started:
        await asyncio.wait(started, timeout=PATIENCE)


async def tell_all_due(store: Store, on_pending: OnPending, tools: Collection[str]) -> None:
    await tell(store, on_pending, await store.due_notifications(tools, _IN_A_ROUND))


async def _try_once(store: Store, on_pending: OnPending, call_id: str, places: asyncio.Semaphore) -> None:
    """A crash between the telling and its record means that staff are told twice."""
    try:
        async with places, store.lease(f"telling-{call_id}") as lease:
            call = await store.take_notification(lease, call_id)
            if call is None:
                return  # Another process is at it or has done it, or the call no longer waits.
            is_delivered = await _deliver(on_pending, call)
            await store.end_notification(lease, call, is_delivered=is_delivered)
    except LedgerError as error:
        log.warning("Staff will be told of %s by a worker. %s", call_id, error)
    except RuntimeError:
        # A process that is exiting has no pool of threads. The lease's keeper records the outcome instead.
        if threading.main_thread().is_alive():
            raise


async def _deliver(on_pending: OnPending, call: Call) -> bool:
    deadline = asyncio.timeout(TIMEOUT)
    try:
        async with deadline:
            answer = on_pending(call) if is_async(on_pending) else await _in_daemon_thread(on_pending, call)
            result = await finished(answer)
    except Exception:
        if deadline.expired():
            log.error(f"on_pending did not return in %g seconds. {_AGAIN}", TIMEOUT, call.id)
        else:
            log.exception(f"on_pending raised. {_AGAIN}", call.id)
        return False
    if read_result(result, is_write=True).status is Status.OK:
        return True
    log.error(f"on_pending returned a failure. {_AGAIN}", call.id)
    return False


def _in_daemon_thread(on_pending: OnPending, call: Call) -> asyncio.Future[object]:
    """In the tools' pool, a function that hangs would take up a place and keep Python from exiting."""
    outcome: Future[object] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(on_pending(call))
        except BaseException as error:
            # A future cannot carry StopIteration, and SystemExit would end the caller's event loop.
            is_plain = isinstance(error, Exception) and not isinstance(error, StopIteration)
            outcome.set_exception(error if is_plain else RuntimeError(f"it raised {type(error).__name__}"))

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=[run], name="groundcall-on-pending", daemon=True).start()
    return asyncio.wrap_future(outcome)


def _is_running(task: asyncio.Task[None] | None) -> bool:
    return task is not None and not task.done() and task.get_loop().is_running()


def _forget(call_id: str, task: asyncio.Task[None]) -> None:
    if _under_way.get(call_id) is task:
        _under_way.pop(call_id, None)


@atexit.register
def _wait_at_exit() -> None:
    """A script or `worker --once` would otherwise cut off every telling that outlasts `PATIENCE`."""
    deadline = time.monotonic() + TIMEOUT
    with contextlib.suppress(KeyboardInterrupt):
        while any(map(_is_running, _under_way.copy().values())) and time.monotonic() < deadline:
            time.sleep(0.05)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_under_way.clear)
