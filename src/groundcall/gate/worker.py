"""Working through the queue of approved and unknown calls, several at once and beside other workers.

A worker reads the ids of the whole queue, and lines calls up by record only as far as it needs to fill its
slots. A call gets a slot when it is first in line on all its records and the ledger has given this worker
its ticket. So a call that waits for a record takes no slot, and one that another worker has is passed over.

Every worker sees the same order, and a call keeps its place until it has moved, whoever is to run it. That
is what keeps the writes to one record in order across workers.
"""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from groundcall.core.blocking import threaded
from groundcall.core.errors import LedgerError, UsageError
from groundcall.core.log import log
from groundcall.core.states import Status
from groundcall.gate.driver import Driver
from groundcall.gate.lines import Lines
from groundcall.ledger.leases import Lease
from groundcall.ledger.records import Call
from groundcall.ledger.work_queue import Miss, QueuedCall

MAX_CONCURRENCY = 256
"""Half of the threads for sync tools, which leaves room for those that outlive their timeout."""

_PAGE = 100
_PATIENCE = 2.0
"""Seconds for which a single pass, with nothing else to do, waits for a record that is busy."""
_RECHECK = 0.05
_LONGEST_REST = 30.0
_IDS_A_SECOND = 10_000
"""A very long queue is read less often, so that reading it takes a fixed share of the worker's time."""


def require_concurrency(concurrency: object, name: str = "concurrency") -> None:
    if type(concurrency) is not int or not 1 <= concurrency <= MAX_CONCURRENCY:
        raise UsageError(
            f"{name} is a whole number from 1 to {MAX_CONCURRENCY}, not {concurrency!r}. "
            "For more calls at once, run more workers."
        )


class _Outcome(Enum):
    MOVED = auto()
    """Here or elsewhere."""
    CROWDED_OUT = auto()
    """This worker's other calls held a lock that one of its rules needs."""
    OUTLASTED = auto()
    """The same, perhaps, but none of them has moved yet."""
    STAYED = auto()


@dataclass(frozen=True, slots=True)
class _Rest:
    """A call that does not move is tried less and less often, to spare the systems behind it."""

    seconds: float
    until: float


class Worker:
    """Good for one `work_once` or `work_until_stopped`. The options are those of `Gate.resume_ready`."""

    def __init__(
        self,
        driver: Driver,
        *,
        deps: Any,
        concurrency: int,
        on_call: Callable[[Call], object],
        only: Callable[[Call], bool] | None = None,
    ) -> None:
        require_concurrency(concurrency)
        self._driver, self._queue = driver, driver.ledger.work_queue
        self._deps, self._concurrency, self._on_call, self._only = deps, concurrency, on_call, only

        # What it remembers from one reading of the queue to the next.
        self._known: dict[str, QueuedCall] = {}
        self._rests: dict[str, _Rest] = {}
        self._warned_of: set[str] = set()
        self._in_hand: dict[asyncio.Task[_Outcome], QueuedCall] = {}

        # Where it stands in the latest reading.
        self._unread: deque[str] = deque()
        self._lines = Lines()
        self._passed_over: dict[QueuedCall, Miss] = {}
        self._outlasted: list[QueuedCall] = []

        self._look_ahead = 0
        """How many more calls to ask for than it has room for, as other workers will have some of them."""
        self._has_spare_tickets = False
        self._first_rest = 0.0
        self._moves = 0
        self._is_stopping = False
        self._woken = asyncio.Event()
        self._loop: asyncio.AbstractEventLoop | None = None

    def stop(self) -> None:
        """Finish the calls in hand, and start no other. Safe from any thread, and in a signal handler."""
        self._is_stopping = True
        if self._loop:
            self._loop.call_soon_threadsafe(self._woken.set)

    async def work_once(self) -> None:
        """Do what is in the queue now."""
        async with self._shift() as lease:
            await self._read_queue()
            last_had_work = time.monotonic()
            while not self._is_stopping:
                await self._fill_slots(lease)
                if self._in_hand:
                    await self._pause(_RECHECK if self._passed_over and self._room else None)
                    last_had_work = time.monotonic()
                elif self._waits_for_a_record and time.monotonic() - last_had_work < _PATIENCE:
                    await self._pause(_RECHECK)
                else:
                    break
        self._collect_ended()
        await self._driver.announce_all_due()

    async def work_until_stopped(self, every: float) -> None:
        """Read the queue again `every` so many seconds, whatever is in hand, and wait out outages."""
        self._first_rest = every
        is_down, next_reading = False, 0.0
        async with self._shift() as lease, self._announcing(every):
            while not self._is_stopping:
                try:
                    if time.monotonic() >= next_reading:
                        length = await self._read_queue()
                        next_reading = time.monotonic() + max(every, length / _IDS_A_SECOND)
                    await self._fill_slots(lease)
                except LedgerError as error:
                    if not is_down:
                        log.error("%s The worker keeps trying.", error)
                    is_down, next_reading = True, time.monotonic() + every
                    while not self._is_stopping and time.monotonic() < next_reading:
                        await self._pause(next_reading - time.monotonic())
                    continue
                if is_down:
                    log.warning("The ledger is back.")
                is_down = False
                await self._pause(next_reading - time.monotonic())
        while self._in_hand:
            try:
                self._collect_ended()
            except LedgerError as error:
                log.error("%s", error)

    @contextlib.asynccontextmanager
    async def _shift(self) -> AsyncIterator[Lease]:
        """Gives the lease for tickets. However the block ends, it waits for the calls in hand."""
        self._loop = asyncio.get_running_loop()
        async with self._driver.ledger.store.lease("worker") as lease:
            try:
                yield lease
            except asyncio.CancelledError:
                for task in self._in_hand:
                    task.cancel()  # A write that has started is finished all the same.
                raise
            finally:
                await asyncio.gather(*self._in_hand, return_exceptions=True)

    @contextlib.asynccontextmanager
    async def _announcing(self, every: float) -> AsyncIterator[None]:
        """In a task of its own, so that a slow `on_pending` keeps no slot empty."""

        async def announce() -> None:
            while True:
                with contextlib.suppress(LedgerError):  # Reading the queue reports an outage.
                    await self._driver.announce_all_due()
                await asyncio.sleep(every)

        task = asyncio.create_task(announce())
        task.add_done_callback(lambda _: self.stop())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])
        if not task.cancelled():
            task.result()

    async def _pause(self, seconds: float | None) -> None:
        """Less, if a call in hand ends or the worker is stopped."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._woken.wait()
        self._woken.clear()

    @property
    def _room(self) -> int:
        return 0 if self._is_stopping else self._concurrency - len(self._in_hand)

    @property
    def _waits_for_a_record(self) -> bool:
        return Miss.RECORD_BUSY in self._passed_over.values()

    # Lining calls up

    async def _read_queue(self) -> int:
        """Start again from the front of the queue. Returns its length."""
        await threaded(self._driver.ledger.catch_up)()
        statuses = await self._queue.statuses()
        self._known = {id: queued for id, queued in self._known.items() if statuses.get(id) is queued.status}
        self._rests = {id: rest for id, rest in self._rests.items() if id in self._known}
        self._warned_of.intersection_update(statuses)
        self._lines, self._passed_over, self._outlasted = Lines(), {}, []
        for queued in self._in_hand.values():
            self._lines.hold_place(queued)
        in_hand = {queued.id for queued in self._in_hand.values()}
        self._unread = deque(id for id in statuses if id not in in_hand)
        return len(statuses)

    async def _line_up(self, count: int) -> None:
        """Read on, until it is the turn of so many calls or the queue ends."""
        while self._unread and self._lines.ready_count < count:
            page = [self._unread.popleft() for _ in range(min(_PAGE, len(self._unread)))]
            if new := [id for id in page if id not in self._known]:
                for call in (await self._queue.calls(new)).values():
                    self._remember(call)
            for id in page:
                if id in self._known:
                    self._join_lines(self._known[id])

    def _remember(self, call: Call) -> None:
        # One that is running is back in the queue if its start is undone, so it keeps its place.
        if call.status in (Status.APPROVED, Status.RUNNING, Status.UNKNOWN):
            status = Status.UNKNOWN if call.status is Status.UNKNOWN else Status.APPROVED
            self._known[call.id] = QueuedCall(call.id, status, call.tool, call.locks)

    def _join_lines(self, queued: QueuedCall) -> None:
        tool, rest = self._driver.tools.get(queued.tool), self._rests.get(queued.id)
        can_move_it = tool is not None and (queued.status is Status.APPROVED or tool.reconcile is not None)
        if can_move_it and (rest is None or rest.until <= time.monotonic()):
            self._warn_if_behind_a_stranger(queued)
            self._lines.join(queued)
        elif queued.status is Status.APPROVED:
            self._lines.hold_place(queued)

    def _warn_if_behind_a_stranger(self, queued: QueuedCall) -> None:
        for first in self._lines.firsts_before(queued):
            if first.tool not in self._driver.tools and first.id not in self._warned_of:
                self._warned_of.add(first.id)
                log.warning(
                    "Call %s waits for %s, an earlier call on its record. This worker has no tool '%s'.",
                    *(queued.id, first.id, first.tool),
                )

    def _set_aside(self, queued: QueuedCall) -> None:
        """An approved call keeps its place. Of an unknown one, the gate tells the calls that it blocks."""
        if queued.status is Status.UNKNOWN:
            self._lines.leave(queued)

    # Filling the slots

    async def _fill_slots(self, lease: Lease) -> None:
        self._collect_ended()
        passed_over_before, self._passed_over = self._passed_over, {}
        while self._room:
            # `only` is asked just before a call is resumed, so it is not asked ahead.
            count = self._room + (0 if self._only else self._look_ahead)
            await self._line_up(count)
            if passed_over_before and self._lines.ready_count < self._room:
                self._lines.offer_again(passed_over_before)
                passed_over_before = {}
            if not self._lines.ready_count:
                break
            if wanted := await self._allowed(self._lines.hand_out(count)):
                await self._take(lease, wanted)
        passed_over_before.update(self._passed_over)
        self._passed_over = passed_over_before
        if self._has_spare_tickets:
            await self._take(lease, [])

    async def _allowed(self, candidates: list[QueuedCall]) -> list[QueuedCall]:
        if self._only is None:
            return candidates
        stored, allowed = await self._queue.calls([queued.id for queued in candidates]), []
        for queued in candidates:
            call = stored.get(queued.id)
            # If it has moved meanwhile, trying to take it finds that out.
            if call is None or call.status is not queued.status or self._only(call):
                allowed.append(queued)
            else:
                self._set_aside(queued)
        return allowed

    async def _take(self, lease: Lease, wanted: list[QueuedCall]) -> None:
        in_hand = [queued.id for queued in self._in_hand.values()]
        self._has_spare_tickets = True  # A commit that raises may still have landed.
        answers = await self._queue.take(lease, wanted, most=self._room, keep=in_hand)
        self._has_spare_tickets = False
        misses = sum(isinstance(answer, Miss) for answer in answers.values())
        self._look_ahead = min(2 * misses, _PAGE)
        for queued in wanted:
            answer = answers.get(queued.id)
            if answer is None or self._is_stopping:
                self._lines.offer_again([queued])
            elif answer is Miss.GONE:
                self._lines.leave(queued)
            elif isinstance(answer, Miss):
                self._passed_over[queued] = answer
            else:
                task = asyncio.create_task(self._resume(answer))
                task.add_done_callback(lambda _: self._woken.set())
                self._in_hand[task] = queued

    async def _resume(self, call: Call) -> _Outcome:
        moves_before = self._moves
        try:
            now = await self._driver.resume(call, self._deps, by_worker=True)
        except Exception as error:
            # Of several that raise together, the worker's caller hears of only one.
            log.error("Resuming call %s raised %s.", call.id, type(error).__name__)
            raise
        if now.status not in (call.status, Status.RUNNING):
            self._moves += 1
            self._on_call(now)
            return _Outcome.MOVED
        stored = (await self._queue.calls([call.id])).get(call.id)
        if stored is None or stored.status is not call.status:
            return _Outcome.MOVED
        if stored.status is not Status.APPROVED or stored.obstacle:
            return _Outcome.STAYED
        if self._moves > moves_before:
            return _Outcome.CROWDED_OUT
        return _Outcome.OUTLASTED if len(self._in_hand) > 1 else _Outcome.STAYED

    def _collect_ended(self) -> None:
        """Raises what a call raised. It keeps its place in line."""
        has_one_moved = False
        for task in [task for task in self._in_hand if task.done()]:
            queued = self._in_hand.pop(task)
            self._has_spare_tickets = True
            match task.result():
                case _Outcome.MOVED:
                    self._lines.leave(queued)
                    has_one_moved = True
                case _Outcome.CROWDED_OUT:
                    self._lines.offer_again([queued])
                case _Outcome.OUTLASTED:
                    self._rest(queued)
                    self._outlasted.append(queued)
                case _Outcome.STAYED:
                    self._rest(queued)
                    self._set_aside(queued)
        if has_one_moved:
            self._lines.offer_again(self._outlasted)
            self._outlasted = []

    def _rest(self, queued: QueuedCall) -> None:
        before = self._rests.get(queued.id)
        seconds = min(2 * before.seconds if before else self._first_rest, _LONGEST_REST)
        self._rests[queued.id] = _Rest(seconds, until=time.monotonic() + seconds)
