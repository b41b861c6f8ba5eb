"""A run's events, as an async or a blocking iterator."""

import asyncio
import contextlib
import queue
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from typing import Any

from groundcall.agent.speaker import Emit, Event
from groundcall.core.blocking import in_background
from groundcall.ledger.records import Run

Work = Callable[[Emit], Coroutine[Any, Any, Run]]


async def async_events(work: Work) -> AsyncGenerator[Event, None]:
    waiting: asyncio.Queue[Event | None] = asyncio.Queue()
    task = asyncio.create_task(work(waiting.put_nowait))
    task.add_done_callback(lambda _: waiting.put_nowait(None))
    try:
        while (event := await waiting.get()) is not None:
            yield event
        yield task.result()
    finally:
        # A reader who leaves cancels the run, which still records how far it got.
        if task.cancel():
            with contextlib.suppress(Exception):
                await asyncio.wait([task])


def blocking_events(work: Work) -> Generator[Event, None, None]:
    waiting: queue.SimpleQueue[Event | None] = queue.SimpleQueue()
    with in_background(work(waiting.put)) as future:
        future.add_done_callback(lambda _: waiting.put(None))
        yield from iter(waiting.get, None)
        yield future.result()
