"""A call's hold on its records, from taking their locks to committing that it runs or waits."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from groundcall.core.blocking import attempts
from groundcall.core.states import Status
from groundcall.gate import holds, repeats
from groundcall.gate.attempt import Attempt, Stop
from groundcall.ledger import calls, leases
from groundcall.ledger.database import Job, Transaction
from groundcall.ledger.leases import Lease, Lock
from groundcall.ledger.records import Call
from groundcall.tools.context import scope_tag

T = TypeVar("T")

LOCK_WAIT = 60.0
_WORKER_LOCK_WAIT = 2.0

WAITING = {
    Status.PENDING: "Not done yet: it waits for approval. Tell the user, and do not call it again.",
    Status.APPROVED: "Not done yet: it is queued. Tell the user, and do not call it again.",
    Status.RUNNING: "It is in progress. Do not call it again.",
}
_BLOCKED = "An earlier action on this record has an unknown outcome, which a person must check."


@dataclass(frozen=True, slots=True)
class Claim:
    attempt: Attempt
    lease: Lease
    reconcile: Callable[[Call, Any, bool], Awaitable[Call]]
    as_worker: bool = False
    """A worker has other calls to get on with, so it does not wait long for this one."""

    async def lock(self, look: Job[Call | T]) -> Call | T:
        """Take the attempt's locks and `look` at the ledger. If that finds a call, no lock is kept."""
        attempt, lease = self.attempt, self.lease

        def take(transaction: Transaction) -> tuple[Call | T, Lock | None, Call | None]:
            if attempt.ctx._locked is not None:
                leases.release(transaction, lease.holder)
            lock = lease.take(transaction, attempt.locks)
            # Asked after the locks, as until then another process could still commit an identical call.
            if isinstance(found := look(transaction), Call):
                leases.release(transaction, lease.holder)
                return found, None, None
            return found, lock, leases.current_if_kept(transaction, lock.call) if lock and lock.call else None

        async for _ in attempts(_WORKER_LOCK_WAIT if self.as_worker else LOCK_WAIT):
            found, lock, blocker = await attempt.conversation.database.awrite(take)
            if isinstance(found, Call):
                lease.ended()
                return found
            if lock is None:
                attempt.ctx._locked = attempt.locks
                return found
            if self.as_worker and lock.is_for(attempt.id):
                break  # Another worker has this very call.
            blocker = blocker and await self.reconcile(blocker, attempt.caller.deps, self.as_worker)
            if blocker and blocker.status is Status.UNKNOWN:
                raise Stop(Status.REJECTED, _BLOCKED, blocked_by=blocker.id)
        raise Stop(Status.FAILED, "Another action on this record is still in progress. Try again later.")

    async def queue(self, call: Call) -> None:
        """Commit a new call that waits for an approver or a worker."""
        await self._insert(call, self._let_go)
        self.lease.ended()

    async def start(self) -> Call:
        """Commit a new call as `running`: after a crash, the only evidence that money may have moved."""
        call = self.attempt.record(Status.RUNNING, **self._starting())
        await self._insert(call, self._fence)
        return await self._unless_given_up(call)

    async def start_approved(self) -> Call:
        """The same for an approved call, unless it has just been withdrawn or has expired."""

        def start(transaction: Transaction) -> Call:
            self.attempt.conversation.touch(transaction)
            call = leases.current(transaction, self.attempt.id)
            if call.status is not Status.APPROVED:
                return call
            self._fence(transaction)
            return calls.move(transaction, call, Status.RUNNING, **self._starting())

        call = await self.attempt.conversation.database.awrite(start, durable=True)
        return await self._unless_given_up(call)

    async def end_approved(self, status: Status, **fields: Any) -> Call | None:
        """Move an approved call that is not to be started, unless it has moved already."""

        def end(transaction: Transaction) -> Call | None:
            call = leases.current(transaction, self.attempt.id)
            if call.status is not Status.APPROVED:
                return None
            self._let_go(transaction)
            return calls.move(transaction, call, status, **fields)

        return await self.attempt.conversation.database.awrite(end)

    def may_run(self, call: Call) -> bool:
        return call.holder == self.lease.holder and call.status in (Status.RUNNING, Status.UNKNOWN)

    async def _unless_given_up(self, call: Call) -> Call:
        """After a stall around the commit, somebody may have been told that the call did not happen."""

        def again(transaction: Transaction) -> Call:
            now = calls.get(transaction, call.id, to_change=True)
            if self.may_run(now):
                self.lease.fence(transaction, len(self.attempt.locks), call.id)
            return now

        if self.may_run(call) and call.started_at and self.lease.is_stale(call.started_at.timestamp()):
            return await self.attempt.conversation.database.awrite(again)
        return call

    def _starting(self) -> dict[str, Any]:
        message, now = WAITING[Status.RUNNING], self.attempt.ctx.now
        return {"message": message, "started_at": now, "holder": self.lease.holder}

    async def _insert(self, call: Call, fence: Job[None]) -> None:
        attempt, conversation = self.attempt, self.attempt.conversation
        answered = holds.of_call(attempt.fingerprint)
        entry = attempt.entry(call, *repeats.same_tags(attempt), *repeats.origin_tags(attempt))

        def insert(transaction: Transaction) -> None:
            if answered in conversation.state.holds:
                # One answer is good for one call.
                conversation.change(transaction, lambda state: state.holds.pop(answered, None))
            else:
                conversation.touch(transaction)
            fence(transaction)
            # Last, because every call to this tool waits for the same rows of tallies.
            calls.insert(transaction, [entry])

        await conversation.acommit(insert, durable=True)
        conversation.state.holds.pop(answered, None)

    def _fence(self, transaction: Transaction) -> None:
        attempt = self.attempt
        self.lease.fence(transaction, len(attempt.locks), attempt.id)
        if attempt.tool.is_write:
            calls.tag(transaction, attempt.id, [*attempt.records, scope_tag(attempt.scope)])

    def _let_go(self, transaction: Transaction) -> None:
        self.lease.fence(transaction, len(self.attempt.locks))
        leases.release(transaction, self.lease.holder)
