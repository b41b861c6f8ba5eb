"""The way of one call. Every entry point comes through `take` or `resume`."""

import difflib
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from groundcall.core.blocking import attempts, in_thread
from groundcall.core.errors import UsageError
from groundcall.core.hooks import Hook, call_with
from groundcall.core.ids import new_id
from groundcall.core.jsontext import storable
from groundcall.core.states import Status
from groundcall.gate import holds, parsing, provenance, repeats, subjects
from groundcall.gate.attempt import Ask, Attempt, Caller, Stop, log, stop_for
from groundcall.gate.executing import Execution
from groundcall.gate.reconciling import attempt_again, reconcile
from groundcall.gate.resolving import fingerprint, resolve
from groundcall.ledger import calls, leases
from groundcall.ledger.database import Job, Transaction
from groundcall.ledger.leases import Lease, Lock
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call, ConversationState, Lookup
from groundcall.tools.context import NeedsLock, scope_tag
from groundcall.tools.results import snapshot
from groundcall.tools.tool import Tool

LOCK_WAIT = 60.0
_WORKER_LOCK_WAIT = 2.0

_WAITING = {
    Status.PENDING: "Not done yet: it waits for approval. Tell the user, and do not call it again.",
    Status.APPROVED: "Not done yet: it is queued. Tell the user, and do not call it again.",
    Status.RUNNING: "It is in progress. Do not call it again.",
}


@dataclass(frozen=True, slots=True)
class Steps:
    tools: Mapping[str, Tool[..., Any]]
    ledger: Ledger
    max_result: int
    on_pending: Callable[[Call], object] | None

    async def take(self, tool: Tool[..., Any], ask: Ask, caller: Caller) -> Call:
        """A call that stops, or only reads, is left in the conversation's `unsaved`."""
        attempt = Attempt(tool, caller, new_id("call"), ask)
        try:
            attempt.supplied = parsing.read(ask.arguments)
            attempt.supplied = parsing.decode(tool, attempt.supplied, ask.provider)
            await _ground(attempt)
            if tool.is_write:
                await provenance.vouch(attempt)
            if tool.is_write or tool.confirm or tool.outlives_process:
                return await self._take_under_lock(attempt)
            await _check(attempt)
            call = await Execution(attempt, self.max_result).read()
        except Stop as stop:
            attempt.subjects = subjects.of_stopped(attempt, stop.status)
            call = attempt.record(stop.status, **stop.fields)
            if caller.holds and (candidates := holds.of_candidates(call)):
                await caller.conversation.aupdate(lambda s: holds.hold(s, candidates, shown=caller.shows))
        caller.conversation.unsaved.append(attempt.entry(call))
        return call

    async def _take_under_lock(self, attempt: Attempt) -> Call:
        async with leases.leased(self.ledger.keeper, attempt.id) as lease:
            attempt.fingerprint, attempt.locks = fingerprint(attempt), subjects.locks(attempt)
            while True:
                if answer := await self._lock(attempt, lease, lambda t: repeats.standing_answer(t, attempt)):
                    return answer
                past = await self.ledger.database.aread(lambda t: repeats.past(t, attempt))
                try:
                    if past.records_changed:
                        await _ground_again(attempt, attempt.fingerprint)
                    if first := past.duplicate_of:
                        message = "Not done again: this was already done, with this result. Tell the user."
                        receipt = {"result_json": first.result_json, "reply_limit": first.reply_limit}
                        await _hold(attempt, Status.DUPLICATE, message, repeat_of=first.id, **receipt)
                    await _check(attempt)
                    if await _holds_true(attempt, attempt.tool.confirm):
                        message = "Not done yet. Ask the user to confirm, and call again after they answer."
                        await _hold(attempt, Status.UNCONFIRMED, message)
                    asks = bool(past.repeat_of) or await _holds_true(attempt, attempt.tool.needs_approval)
                    break
                except NeedsLock as more:
                    attempt.locks.add(more.name)
            if asks or attempt.tool.worker_only:
                return await self._queue(attempt, lease, Status.PENDING if asks else Status.APPROVED, past)
            call = attempt.record(Status.RUNNING, **_starting(attempt, lease))

            def start(transaction: Transaction) -> None:
                _insert(transaction, attempt, call)
                _fence(transaction, attempt, lease)

            # Commit first: after a crash, this row is the only evidence that money may have moved.
            await attempt.conversation.acommit(start, durable=True)
            return await Execution(attempt, self.max_result).write(call, lease)

    async def _queue(self, attempt: Attempt, lease: Lease, status: Status, past: repeats.Past) -> Call:
        call = attempt.record(
            status,
            message=_WAITING[status],
            expires_at=attempt.created_at + attempt.tool.expires,
            repeat_of=past.repeat_of,
            lookups=await in_thread(lambda: _with_records(attempt)),
        )

        def queue(transaction: Transaction) -> None:
            _insert(transaction, attempt, call)
            lease.fence(transaction, len(attempt.locks))
            leases.release(transaction, lease.holder)

        await attempt.conversation.acommit(queue, durable=True)
        lease.ended()
        return await self._announce(call)

    async def _announce(self, call: Call) -> Call:
        if self.on_pending and call.status is Status.PENDING:
            try:
                await call_with(self.on_pending, call)
            except Exception:
                log.exception("on_pending raised. Call %s still waits in the ledger.", call.id)
        return call

    async def _lock(
        self, attempt: Attempt, lease: Lease, answer: Job[Call | None], wait: float = LOCK_WAIT
    ) -> Call | None:
        """Take the attempt's locks, unless `answer` finds a call that makes this needless."""

        def take(transaction: Transaction) -> tuple[Call | None, Lock | None, Call | None]:
            leases.release(transaction, lease.holder)
            lock = lease.take(transaction, attempt.locks)
            # Asked after the locks, as until then another process could still commit an identical call.
            if found := answer(transaction):
                leases.release(transaction, lease.holder)
                return found, None, None
            return None, lock, leases.current(transaction, lock.call) if lock and lock.call else None

        async for _ in attempts(wait):
            found, lock, blocker = await self.ledger.database.awrite(take)
            if found:
                lease.ended()
                return found
            if lock is None:
                attempt.ctx._locked = attempt.locks
                return None
            if wait < LOCK_WAIT and lock.is_for(attempt.id):
                break  # Another worker has this very call.
            if blocker and (await self._reconcile(blocker, attempt.caller.deps)).status is Status.UNKNOWN:
                message = (
                    "An earlier action on this record has an unknown outcome, which a person must check."
                )
                raise Stop(Status.REJECTED, message, blocked_by=blocker.id)
        raise Stop(Status.FAILED, "Another action on this record is still in progress. Try again later.")

    async def resume(self, call: Call, deps: Any, *, as_worker: bool = False) -> Call:
        """Execute an approved call, or reconcile an unknown one. Any other is returned as it is."""
        if call.status is not Status.APPROVED:
            return await self._reconcile(call, deps)
        tool = self.tools.get(call.tool)
        if tool is None:
            raise UsageError(f"Call {call.id} is to '{call.tool}'. Resume it where that tool is declared.")
        if tool.worker_only and not as_worker:
            return call
        attempt = attempt_again(tool, call, self.ledger, deps)
        async with leases.leased(self.ledger.keeper, call.id) as lease:
            try:
                return await self._resume(attempt, call, lease, _WORKER_LOCK_WAIT if as_worker else LOCK_WAIT)
            except Stop as stop:
                # An outage or a busy record is no reason to lose an approval.
                passing = stop.status is Status.FAILED or "blocked_by" in stop.fields
                ending = functools.partial(
                    _move_approved, call.id, None if passing else stop.status, stop.fields
                )
                return await self.ledger.database.awrite(ending)

    async def _resume(self, attempt: Attempt, call: Call, lease: Lease, wait: float) -> Call:
        if call.version != attempt.tool.version:
            raise Stop(Status.REJECTED, "The tool has changed since this was asked for. Ask for it again.")

        def taken(transaction: Transaction) -> Call | None:
            now = leases.current(transaction, call.id)
            return None if now.status is Status.APPROVED else now

        while True:
            if answer := await self._lock(attempt, lease, taken, wait):
                return answer
            try:
                await _ground_again(attempt, call.fingerprint)
                await _check(attempt)
                # Calls that were queued side by side did not see each other's receipts.
                asks = not call.approved_by and await _holds_true(attempt, attempt.tool.needs_approval)
                break
            except NeedsLock as more:
                attempt.locks.add(more.name)
        database = self.ledger.database
        if asks:
            fields = {"message": _WAITING[Status.PENDING]}
            pending = functools.partial(_move_approved, call.id, Status.PENDING, fields)
            return await self._announce(await database.awrite(pending))

        def start(transaction: Transaction) -> Call:
            started = _move_approved(call.id, Status.RUNNING, _starting(attempt, lease), transaction)
            if started.holder == lease.holder:
                _fence(transaction, attempt, lease)
            return started

        call = await database.awrite(start, durable=True)
        return (
            await Execution(attempt, self.max_result).write(call, lease)
            if call.holder == lease.holder
            else call
        )

    async def _reconcile(self, call: Call, deps: Any) -> Call:
        tool = self.tools.get(call.tool)
        if call.status is not Status.UNKNOWN or tool is None:
            return call
        return await reconcile(attempt_again(tool, call, self.ledger, deps), call, self.max_result)


def no_such_tool(ask: Ask, caller: Caller, known: list[str]) -> Call:
    conversation, name = caller.conversation, storable(str(ask.name)[:128])
    close = difflib.get_close_matches(name, known, n=3)
    advice = f"Did you mean {' or '.join(close)}?" if close else "Use one of the tools that you were given."
    call = Call(
        id=new_id("call"),
        tool=name,
        status=Status.INVALID,
        message=f"There is no tool '{name}'. {advice}",
        conversation=conversation.id,
        run=conversation.run,
        scope=conversation.scope,
        created_at=conversation.database.now(),
        turn=conversation.state.turn,
        step=ask.step,
        position=ask.position,
    )
    conversation.unsaved.append(calls.Entry(call, tags=ask.request))
    return call


async def _ground(attempt: Attempt) -> None:
    try:
        await resolve(attempt)
    finally:
        provenance.trace(attempt)
    attempt.subjects = subjects.of_resolved(attempt)


async def _ground_again(attempt: Attempt, expected: str) -> None:
    """Under the locks, so that the rules judge the records as they are now."""
    await _ground(attempt)
    if fingerprint(attempt) != expected:
        raise Stop(Status.REJECTED, "Its arguments now mean something else. Ask for it again.")


async def _check(attempt: Attempt) -> None:
    if attempt.tool.check:
        verdict = await _ask(attempt, attempt.tool.check)
        if verdict is not None and not verdict:
            raise Stop(Status.REJECTED, "A business rule does not allow it.")


async def _holds_true(attempt: Attempt, condition: Hook | bool) -> bool:
    if isinstance(condition, bool):
        return condition
    answer = await _ask(attempt, condition)
    # A condition that forgot to return must not wave a payment through.
    return answer is None or bool(answer)


async def _ask(attempt: Attempt, hook: Hook) -> Any:
    try:
        return await hook(attempt.inputs())
    except Exception as error:
        raise stop_for(error, f"{hook.role} of {attempt.tool.name}", Status.REJECTED) from None


async def _hold(attempt: Attempt, status: Status, message: str, **fields: Any) -> None:
    """Stop the call, unless the user has answered to it."""
    name = holds.of_call(attempt.fingerprint)

    def wait(state: ConversationState) -> bool:
        if not (answered := holds.is_answered(state, name)):
            holds.hold(state, [name], shown=attempt.caller.shows)
        return not answered

    if await attempt.conversation.aupdate(wait):
        raise Stop(status, message, held=(name,), **fields)


def _starting(attempt: Attempt, lease: Lease) -> dict[str, Any]:
    return {"message": _WAITING[Status.RUNNING], "started_at": attempt.ctx.now, "holder": lease.holder}


def _insert(transaction: Transaction, attempt: Attempt, call: Call) -> None:
    conversation, answered = attempt.conversation, holds.of_call(attempt.fingerprint)
    if answered in conversation.state.holds:
        # One answer is good for one call.
        conversation.state, _ = conversation.change(transaction, lambda s: s.holds.pop(answered, None))
    calls.insert(transaction, [attempt.entry(call, *repeats.same_tags(attempt))])


def _fence(transaction: Transaction, attempt: Attempt, lease: Lease) -> None:
    lease.fence(transaction, len(attempt.locks), attempt.id)
    attempt.ctx._locked = None
    if attempt.tool.is_write:
        calls.tag(transaction, attempt.id, [*attempt.records, scope_tag(attempt.scope)])


def _move_approved(
    call_id: str, status: Status | None, fields: Mapping[str, Any], transaction: Transaction
) -> Call:
    call = leases.current(transaction, call_id)
    return (
        calls.move(transaction, call, status, **fields) if status and call.status is Status.APPROVED else call
    )


def _with_records(attempt: Attempt) -> tuple[Lookup, ...]:
    return tuple(
        msgspec.structs.replace(found.lookup, record=snapshot(found.match.record))
        if found.match
        else found.lookup
        for found in attempt.found
    )
