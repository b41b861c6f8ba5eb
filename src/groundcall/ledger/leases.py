"""Locks that outlive no process: held under a lease, renewed by a heartbeat, and fenced."""

import asyncio
import atexit
import contextlib
import dataclasses
import functools
import threading
import time
import weakref
from collections.abc import AsyncIterator, Callable, Iterable
from typing import Any, TypeVar

import sqlalchemy as sa

from groundcall.core.blocking import after_fork, attempts, blocked_loop
from groundcall.core.cached import cached_property
from groundcall.core.errors import LedgerError, UsageError
from groundcall.core.ids import new_id
from groundcall.core.log import log
from groundcall.core.states import MESSAGES, WAITING, Status
from groundcall.ledger import calls, tables
from groundcall.ledger.database import Database, Job, Statement, Transaction
from groundcall.ledger.processes import is_alive, this_process
from groundcall.ledger.records import Call
from groundcall.ledger.waiters import Waiters

T = TypeVar("T")

_locks, _named = tables.locks, sa.bindparam
_mine = _locks.c.holder == _named("whose")
_TAKE = Statement(lambda insert: insert(_locks).on_conflict_do_nothing())
_BY_NAME = Statement(lambda _: sa.select(_locks).where(_locks.c.name == _named("name")))
_BY_HOLDER = Statement(lambda _: sa.select(_locks).where(_mine))
_RENEW = Statement(lambda _: sa.update(_locks).where(_mine).values(until=_named("until")))
_ATTACH = Statement(
    lambda _: sa.update(_locks).where(_mine).values(call=_named("call"), until=_named("until"))
)
_VACATE = Statement(lambda _: sa.update(_locks).where(_mine).values(process=sa.null(), until=0))
_RELEASE = Statement(lambda _: sa.delete(_locks).where(_mine))
_is_ok = sa.exists().where(tables.calls.c.id == _named("call"), tables.calls.c.status == Status.OK.value)
_RELEASE_IF_OK = Statement(lambda _: sa.delete(_locks).where(_mine, _is_ok))
_BREAK = Statement(lambda _: sa.delete(_locks).where(_mine, _locks.c.call.is_(None)))
_EXPIRED = Statement(
    lambda _: (
        sa.select(tables.calls.c.id)
        .where(tables.calls.c.expires_at <= _named("now"))
        .limit(_named("most", type_=sa.Integer))
    )
)
_OF_RUNNING = Statement(
    lambda _: (
        sa.select(_locks)
        .join(tables.calls, tables.calls.c.id == _locks.c.call)
        .where(tables.calls.c.status == Status.RUNNING.value)
    )
)


@dataclasses.dataclass(frozen=True, slots=True)
class Lock:
    name: str
    holder: str
    process: str | None
    """None once the function has ended."""
    until: float
    call: str | None

    def is_for(self, purpose: str) -> bool:
        return self.holder.startswith(f"{purpose}/")

    def is_live(self, now: float) -> bool:
        return self.until > now and is_alive(self.process) is not False

    def may_be_running(self, now: float) -> bool:
        """Also true of a process on this machine that stalled for longer than its lease."""
        return self.is_live(now) or is_alive(self.process) is True


class Lease:
    """One holder's locks. Taking them is all or nothing, so holders cannot deadlock."""

    def __init__(self, keeper: "Keeper", purpose: str) -> None:
        self._purpose = purpose
        self.is_in_hand = False
        """True from its first lock until it has ended, or somebody else has undertaken to end it."""
        self.names: frozenset[str] = frozenset()
        """The locks that it holds for a call."""
        self.keeper = keeper
        self._loop = asyncio.get_running_loop()
        self._in_the_way: Lock | None = None
        self._deadline = 0.0
        self._tries: AsyncIterator[None] | None = None

    @cached_property
    def holder(self) -> str:
        """Made when first needed, which for a plain read is never."""
        return f"{self._purpose}/{new_id('lease')}"

    def take(self, transaction: Transaction, names: Iterable[str], call: str | None = None) -> Lock | None:
        """The lock that is in the way, if any; then the lease is left with none.

        `call` is one that this same transaction starts, so that the locks need no `fence` to be tied to it.
        """
        for name in sorted(names):
            if other := self.take_one(transaction, name, call):
                release(transaction, self.holder)
                return other
        return None

    def take_one(self, transaction: Transaction, name: str, call: str | None = None) -> Lock | None:
        """The lock that is in the way, if any. Those that the lease has already are kept."""
        if not self.is_in_hand:
            self.is_in_hand = True
            self.keeper.keep(self.holder)
            self.keeper.loops[self.holder] = self._loop
        row = {"name": name, "holder": self.holder, "process": this_process(), "call": call}
        while not transaction.changed(_TAKE, until=transaction.now + self.keeper.seconds, **row):
            other = next((Lock(*found) for found in transaction.rows(_BY_NAME, name=name)), None)
            if other and (other.call or other.is_live(transaction.now)):
                self._in_the_way = other
                return other
            if other:
                transaction.execute(_BREAK, whose=other.holder)
        return None

    @property
    def has_waited(self) -> bool:
        return self._tries is not None

    async def wait(self, lock: str | None, patience: float) -> bool:
        """Wait until another try is worth making. False once it has been at it for `patience` seconds.

        `lock` is the one that was in the way, if it was a lock.
        """
        self._refuse_to_wait_for_a_blocked_loop()
        if self._tries is None:
            self._tries, self._deadline = attempts(patience), time.monotonic() + patience
        left = self._deadline - time.monotonic()
        if left <= 0:
            return False
        if lock and await self.keeper.waiters.wait_until_first(self.holder, lock, left):
            return True
        return await anext(self._tries, "over") != "over"

    def _refuse_to_wait_for_a_blocked_loop(self) -> None:
        blocked, other = blocked_loop.get(), self._in_the_way
        if blocked and other and self.keeper.loops.get(other.holder) is blocked:
            raise UsageError(
                "A blocking call was made in async code, and needs a record that another task of the same "
                "event loop is writing to. Nothing was done. Await its async twin, such as `acall` or `arun`."
            )

    def stop_waiting(self) -> None:
        """Let the next lease that wants its lock try."""
        if self.has_waited:
            self.keeper.waiters.leave(self.holder)

    def fence(self, transaction: Transaction, count: int, call: str | None = None) -> None:
        """Refuse to commit unless all `count` locks are still held, and tie them to a call."""

        def require_all(held: int) -> None:
            if held < count:
                raise taken_over()

        row = {"whose": self.holder, "call": call, "until": transaction.now + self.keeper.seconds}
        transaction.execute_many(_ATTACH, [row], then=require_all if count else None)

    def is_stale(self, fenced_at: float) -> bool:
        """So long after a fence, a process that has stalled may have been taken for dead."""
        return self.keeper.database.clock() - fenced_at > self.keeper.seconds / 2

    def ended(self) -> None:
        """Stop the heartbeat."""
        self.is_in_hand, self.names = False, frozenset()
        self.keeper.drop(self.holder)
        self.stop_waiting()

    async def end_with(self, job: Job[T], shortcut: Job[Callable[[], T | None]] | None = None) -> T:
        """Commit the last word on this lease, which may be run twice. If that fails, keep trying.

        `shortcut` is committed first. If what it returns then gives a result, `job` is not needed.
        """
        database = self.keeper.database
        try:
            result = (await database.awrite(shortcut, idempotent=True, about=()))() if shortcut else None
            if result is None:
                result = await database.awrite(job, idempotent=True, about=())
        except BaseException:
            self.end_later(job)
            raise
        self.ended()
        return result

    def end_later(self, job: Job[Any]) -> None:
        self.is_in_hand = False
        self.keeper.loops.pop(self.holder, None)
        self.keeper.keep(self.holder, job)


def taken_over() -> LedgerError:
    return LedgerError(
        "This process stalled for longer than its lease, and another one has taken over. "
        "Nothing more was done; try again."
    )


@contextlib.asynccontextmanager
async def leased(keeper: "Keeper", purpose: str) -> AsyncIterator[Lease]:
    """A lease that ends with the block. `purpose` is the id of the call or run that it is for."""
    lease = Lease(keeper, purpose)

    def let_go(transaction: Transaction) -> None:
        # First, because it waits for a commit of ours that is still on its way.
        release(transaction, lease.holder)
        # A commit can land although it raised, or was cancelled. The function was then never started.
        call = calls.find(transaction, purpose, to_change=True)
        if call and call.holder == lease.holder and call.status in (Status.RUNNING, Status.UNKNOWN):
            status = Status.APPROVED if call.expires_at else Status.FAILED
            calls.move(
                transaction,
                call,
                status,
                message="It was not started.",
                cause="error",
                started_at=None,
                holder=None,
            )

    try:
        yield lease
    except (LedgerError, GeneratorExit):
        if lease.is_in_hand:
            lease.end_later(let_go)
        raise
    finally:
        try:
            if lease.is_in_hand:
                with contextlib.suppress(LedgerError):
                    await lease.end_with(let_go)
        finally:
            lease.stop_waiting()


def release(transaction: Transaction, holder: str) -> None:
    transaction.execute(_RELEASE, whose=holder)


def release_if_ok(transaction: Transaction, holder: str, call_id: str) -> None:
    transaction.execute(_RELEASE_IF_OK, whose=holder, call=call_id)


def vacate(transaction: Transaction, holder: str) -> None:
    """The function has ended, but its outcome is unknown, so its records stay blocked."""
    transaction.execute(_VACATE, whose=holder)


def lock_of(transaction: Transaction, call: Call) -> Lock | None:
    return next((Lock(*row) for row in transaction.rows(_BY_HOLDER, whose=call.holder)), None)


def replace_locks(transaction: Transaction, call: Call) -> None:
    """Make a running or unknown call block the records in `call.locks`, in place of those that it did."""
    if lock := lock_of(transaction, call):
        release(transaction, lock.holder)
        for name in call.locks:
            transaction.execute(_TAKE, **{**dataclasses.asdict(lock), "name": name})


def add_locks(transaction: Transaction, call: Call, names: Iterable[str]) -> None:
    """Make a running or unknown call block these records too."""
    if lock := lock_of(transaction, call):
        for name in sorted(names):
            transaction.execute(_TAKE, **{**dataclasses.asdict(lock), "name": name})


def is_overdue(transaction: Transaction, call: Call) -> bool:
    """Whether `current` would change it."""
    if call.status is Status.RUNNING:
        lock = lock_of(transaction, call)
        return lock is None or not lock.is_live(transaction.now)
    waiting = call.status in WAITING
    return waiting and call.expires_at is not None and call.expires_at.timestamp() <= transaction.now


def current(transaction: Transaction, call_id: str) -> Call:
    """The call, after what time alone does to it: an approval expires, and a lost lease means `unknown`."""
    call = calls.get(transaction, call_id, to_change=True)
    if not is_overdue(transaction, call):
        return call
    if call.status is Status.RUNNING:
        reason = "its process stopped answering"
        return calls.move(transaction, call, Status.UNKNOWN, reason=reason, message=MESSAGES[Status.UNKNOWN])
    return calls.move(transaction, call, Status.EXPIRED, message=MESSAGES[Status.EXPIRED])


def current_if_kept(transaction: Transaction, call_id: str) -> Call | None:
    """A call that was joined from another conversation may have been purged with it."""
    return current(transaction, call_id) if calls.find(transaction, call_id) else None


def overdue(transaction: Transaction, most: int) -> list[str]:
    """The calls that `current` would change."""
    expired = [id for (id,) in transaction.rows(_EXPIRED, now=transaction.now, most=most)]
    running = (Lock(*row) for row in transaction.rows(_OF_RUNNING))
    return sorted({*expired, *(str(lock.call) for lock in running if not lock.is_live(transaction.now))})


class Keeper:
    """Renews this process's leases from a thread, which a busy event loop cannot hold up."""

    def __init__(self, database: Database, seconds: float) -> None:
        self.database = database
        self.seconds = seconds
        self._start_afresh()
        after_fork(self._start_afresh)
        _keepers.add(self)

    def _start_afresh(self) -> None:
        self._guard = threading.Lock()
        self._holders: dict[str, Job[Any] | None] = {}
        self._beating = False
        self._last_problem = ""
        self.loops: dict[str, asyncio.AbstractEventLoop] = {}
        """The event loop that each holder needs to get on."""
        self.waiters = Waiters()

    def keep(self, holder: str, last_job: Job[Any] | None = None) -> None:
        with self._guard:
            if not self._beating:
                threading.Thread(target=self._beat, name="groundcall-leases", daemon=True).start()
                self._beating = True
            self._holders[holder] = last_job

    def drop(self, holder: str) -> None:
        with self._guard:
            self._holders.pop(holder, None)
            self.loops.pop(holder, None)

    def _beat(self) -> None:
        renewed = time.monotonic()
        while True:
            time.sleep(min(self.seconds / 4, 0.5))
            with self._guard:
                holders = dict(self._holders)
                self._beating = bool(holders)
            if not holders:
                return
            if time.monotonic() - renewed >= self.seconds / 4:
                renewed = time.monotonic()
                self._try(functools.partial(self._renew, holders))
            self.catch_up()

    def catch_up(self) -> None:
        """Try again to commit what the ledger could not take."""
        with self._guard:
            owed = [(holder, job) for holder, job in self._holders.items() if job]
        for holder, job in owed:
            started = time.monotonic()
            if self._try(job):
                self.drop(holder)
            elif time.monotonic() - started > 1:
                return  # The ledger is locked or silent, and each of the others would wait as long.

    def _renew(self, holders: Iterable[str], transaction: Transaction) -> None:
        until = transaction.now + self.seconds
        transaction.execute_many(_RENEW, [{"whose": holder, "until": until} for holder in sorted(holders)])

    def _try(self, job: Job[Any]) -> bool:
        try:
            self.database.write(job)
        except Exception as error:
            if str(error) != self._last_problem:  # In an outage, every lease fails twice a second.
                log.warning("Will try again: %s", error)
            self._last_problem = str(error)
            return False
        self._last_problem = ""
        return True


_keepers: "weakref.WeakSet[Keeper]" = weakref.WeakSet()


@atexit.register
def _catch_up_at_exit() -> None:
    for keeper in list(_keepers):
        keeper.catch_up()
