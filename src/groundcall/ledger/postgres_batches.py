"""Brief jobs on PostgreSQL: those that are waiting at the same moment share a transaction.

A batch runs in a fiber on the event loop, and pauses whenever it waits for the server. Each job runs in a
fiber of its own until it needs an answer. When all do, their statements go in one round trip, and in the end
they have one commit.

Row locks do not keep the jobs of one transaction apart. So they must be about different things, and none may
lock a row that it has not named. If a job raises, the batch is rolled back and the others are run again.
"""

import asyncio
import functools
import itertools
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from groundcall.ledger.brief import Begin, Brief, Done, InDoubt, NeedsThread
from groundcall.ledger.fibers import Fiber
from groundcall.ledger.postgres_transaction import Part, PostgresTransaction
from groundcall.ledger.threads import Uncancellable

T = TypeVar("T")

_MOST_JOBS = 50
_AT_ONCE = 3
"""Batches of one event loop. With a second, the server works on one while the client prepares the next."""


@dataclass(slots=True, eq=False)
class _Waiting:
    brief: Brief[Any]
    outcome: asyncio.Future[Done[Any] | None]
    result: Any = None
    error: Exception | None = None


class _RollBack(Exception):
    """Some of a batch's jobs have raised."""


class Batches:
    """Those of one event loop. `on_idle` is called when it has nothing left to do.

    A batch that has taken longer than `patience` seconds, as when the loop was blocked, is left to threads.
    """

    def __init__(self, begin: Begin, patience: float, on_idle: Callable[[], object]) -> None:
        self._begin, self._patience, self._on_idle = begin, patience, on_idle
        self._loop = asyncio.get_running_loop()
        self._queue: list[_Waiting] = []
        self._in_use: set[str] = set()
        """What the jobs that are queued or under way are about."""
        self._under_way: dict[Fiber, list[_Waiting]] = {}

    def add(self, brief: Brief[T]) -> Awaitable[Done[T] | None] | None:
        """Either gives None if the job is left to a thread."""
        if not self._in_use.isdisjoint(brief.about):
            return None
        self._in_use.update(brief.about)
        waiting = _Waiting(brief, Uncancellable(loop=self._loop))
        if self._under_way or self._queue:
            self._enqueue([waiting])
        else:
            self._launch([waiting])
        return waiting.outcome

    def finish_now(self) -> None:
        """Before the loop's thread blocks on the database, where it could wait for these batches' rows."""
        while self._under_way:
            time.sleep(0.0002)
            for fiber in list(self._under_way):  # Each in turn, as one may be waiting for another.
                fiber.resume()

    def give_up(self) -> list[Fiber]:
        """Once the loop has been closed. Gives the fibers that will never be resumed."""
        # A paused fiber is never collected. It must not keep the tasks, whose leases end when they go.
        for each in itertools.chain(self._queue, *self._under_way.values()):
            del each.outcome
        return list(self._under_way)

    def _enqueue(self, jobs: Sequence[_Waiting]) -> None:
        if not self._queue:
            self._loop.call_soon(self._start)  # Not at once, so that other tasks can add theirs.
        self._queue += jobs

    def _start(self) -> None:
        while self._queue and len(self._under_way) < _AT_ONCE:
            batch, self._queue = self._queue[:_MOST_JOBS], self._queue[_MOST_JOBS:]
            self._launch(batch)

    def _launch(self, batch: list[_Waiting]) -> None:
        def run() -> None:
            try:
                self._commit(batch)
            finally:
                del self._under_way[fiber]
                if self._queue:
                    self._loop.call_soon(self._start)
                elif not self._under_way:
                    self._on_idle()

        fiber = Fiber(run)
        self._under_way[fiber] = batch
        fiber.resume()

    def _commit(self, batch: list[_Waiting]) -> None:
        shared, began = None, time.monotonic()
        try:
            with self._begin(any(each.brief.durable for each in batch)) as shared:
                _run_together(cast(PostgresTransaction, shared), batch)
                if time.monotonic() - began > self._patience:
                    # The server may have ended the session, and a commit that then failed would be in doubt.
                    raise NeedsThread
        except _RollBack:
            for each in batch:
                if each.error:
                    self._end(each, None if isinstance(each.error, NeedsThread) else each.error)
            if others := [each for each in batch if not each.error]:
                self._enqueue(others)
        except BaseException as error:
            for each in batch:
                is_in_doubt = shared is not None and shared.may_have_committed and not each.brief.idempotent
                self._end(each, InDoubt(error) if is_in_doubt else None)
            if not isinstance(error, Exception):
                raise
        else:
            for each in batch:
                self._end(each, each.brief.committed(each.result))

    def _end(self, waiting: _Waiting, outcome: Done[Any] | Exception | None) -> None:
        self._in_use.difference_update(waiting.brief.about)
        if isinstance(outcome, Exception):
            waiting.outcome.set_exception(outcome)
        else:
            waiting.outcome.set_result(outcome)


def _run_together(shared: PostgresTransaction, batch: Sequence[_Waiting]) -> None:
    parts = shared.divide(len(batch))
    running = [Fiber(functools.partial(_run, each, part)) for each, part in zip(batch, parts, strict=True)]
    try:
        while True:
            for fiber in running:
                fiber.resume()
            running = [fiber for fiber in running if not fiber.has_ended]
            if any(each.error for each in batch):
                raise _RollBack
            if not running:
                return
            shared.exchange()
    finally:
        for fiber in running:
            fiber.abandon()


def _run(waiting: _Waiting, part: Part) -> None:
    try:
        waiting.result = waiting.brief.job(part)
        part.commit()
    except Exception as error:
        waiting.error = error
