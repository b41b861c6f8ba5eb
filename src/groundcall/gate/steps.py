"""The way of one call. Every entry point comes through `take` or `resume`."""

import difflib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from groundcall.core import spans
from groundcall.core.blocking import in_thread
from groundcall.core.errors import UsageError
from groundcall.core.hooks import call_with
from groundcall.core.ids import new_id
from groundcall.core.jsontext import storable
from groundcall.core.states import Status
from groundcall.gate import holds, parsing, provenance, repeats, rules, subjects
from groundcall.gate.attempt import Ask, Attempt, Caller, Stop, log
from groundcall.gate.claims import WAITING, Claim
from groundcall.gate.executing import Execution
from groundcall.gate.reconciling import attempt_again, reconcile
from groundcall.gate.resolving import fingerprint
from groundcall.ledger import calls, leases
from groundcall.ledger.database import Transaction
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call, Lookup
from groundcall.results import snapshot
from groundcall.tools.context import NeedsLock
from groundcall.tools.tool import Tool


@dataclass(frozen=True, slots=True)
class Steps:
    tools: Mapping[str, Tool[..., Any]]
    ledger: Ledger
    max_result: int
    on_pending: Callable[[Call], object] | None

    async def take(self, tool: Tool[..., Any], ask: Ask, caller: Caller) -> Call:
        """A call that stops, or only reads, is left in the conversation's `unsaved`."""
        attempt, database = Attempt(tool, caller, new_id("call"), ask), self.ledger.database
        try:
            attempt.supplied = parsing.read(ask.arguments)
            attempt.supplied = parsing.decode(tool, attempt.supplied, ask.provider)
            await rules.ground(attempt)
            if tool.is_write:
                await provenance.vouch(attempt)
            if tool.is_write or tool.confirm or tool.outlives_process:
                return await self._take_under_lock(attempt)
            await rules.check(attempt)
            call = await Execution(attempt, self.max_result).read()
        except Stop as stop:
            # Another delivery of this request may be the very reason that this one stopped.
            if ask.request and (
                first := await database.awrite(lambda t: repeats.redelivered(t, ask.request))
            ):
                return first
            attempt.subjects = subjects.of_stopped(attempt, stop.status)
            call = attempt.record(stop.status, **stop.fields)
            if caller.holds and (candidates := holds.of_candidates(call)):
                await caller.conversation.aupdate(lambda s: holds.hold(s, candidates, shown=caller.shows))
        caller.conversation.unsaved.append(attempt.entry(call))
        return call

    async def _take_under_lock(self, attempt: Attempt) -> Call:
        attempt.fingerprint = fingerprint(attempt)
        attempt.locks = {*subjects.locks(attempt), *attempt.ask.request[:1]}

        def look(transaction: Transaction) -> Call | repeats.Past:
            return repeats.standing_answer(transaction, attempt) or repeats.past(transaction, attempt)

        async with leases.leased(self.ledger.keeper, attempt.id) as lease:
            claim = Claim(attempt, lease, self._reconcile)
            while True:
                if isinstance(past := await claim.lock(look), Call):
                    return past
                try:
                    asks = await _judge(attempt, past)
                    break
                except NeedsLock as more:
                    attempt.locks.add(more.name)
            if not asks and not attempt.tool.worker_only:
                call = await claim.start()
                return await self._execute(claim, call) if claim.may_run(call) else call
            status = Status.PENDING if asks else Status.APPROVED
            call = attempt.record(
                status,
                message=WAITING[status],
                expires_at=attempt.created_at + attempt.tool.expires,
                repeat_of=past.repeat_of,
                lookups=await in_thread(lambda: _with_records(attempt)),
            )
            await claim.queue(call)
        await attempt.caller.keep_history(call)
        return await self._announce(call)

    async def _execute(self, claim: Claim, call: Call) -> Call:
        claim.attempt.ctx._locked = None
        return await Execution(claim.attempt, self.max_result).write(call, claim.lease)

    async def _announce(self, call: Call) -> Call:
        if self.on_pending and call.status is Status.PENDING:
            try:
                await call_with(self.on_pending, call)
            except Exception:
                log.exception("on_pending raised. Call %s still waits in the ledger.", call.id)
        return call

    async def resume(self, call: Call, deps: Any, *, as_worker: bool = False) -> Call:
        """Execute an approved call, or reconcile an unknown one. Any other is returned as it is.

        A worker reports only its own work, so it gets `call` back if another process has moved it.
        """
        if call.status is not Status.APPROVED:
            return await self._reconcile(call, deps, as_worker)
        tool = self.tools.get(call.tool)
        if tool is None:
            raise UsageError(f"Call {call.id} is to '{call.tool}'. Resume it where that tool is declared.")
        if tool.worker_only and not as_worker:
            return call
        attempt = attempt_again(tool, call, self.ledger, deps)
        with spans.execute_tool(call.tool) as span:
            async with leases.leased(self.ledger.keeper, call.id) as lease:
                moved = await self._resume(Claim(attempt, lease, self._reconcile, as_worker), call)
            return span.call(moved or (call if as_worker else await self.ledger.acall(call.id)))

    async def _resume(self, claim: Claim, call: Call) -> Call | None:
        """None unless this process moved it."""
        attempt = claim.attempt

        def look(transaction: Transaction) -> Call | bool:
            """The call if it has moved on, else whether a person approved it."""
            now = leases.current(transaction, call.id)
            return bool(now.approved_by) if now.status is Status.APPROVED else now

        try:
            while True:
                if isinstance(is_approved := await claim.lock(look), Call):
                    return None
                try:
                    await _judge_again(attempt, call)
                    # Calls that were queued side by side did not see each other's receipts.
                    asks = not is_approved and await rules.holds_true(attempt, attempt.tool.needs_approval)
                    break
                except NeedsLock as more:
                    attempt.locks.add(more.name)
        except Stop as stop:
            if stop.status is Status.FAILED or "blocked_by" in stop.fields:
                return None  # An outage or a busy record is no reason to lose an approval.
            return await claim.end_approved(stop.status, **stop.fields)
        if asks:
            pending = await claim.end_approved(Status.PENDING, message=WAITING[Status.PENDING])
            return pending and await self._announce(pending)
        started = await claim.start_approved()
        return await self._execute(claim, started) if claim.may_run(started) else None

    async def _reconcile(self, call: Call, deps: Any, as_worker: bool) -> Call:
        tool = self.tools.get(call.tool)
        if call.status is not Status.UNKNOWN or tool is None or tool.reconcile is None:
            return call
        if tool.worker_only and not as_worker:
            return call
        with spans.execute_tool(call.tool) as span:
            attempt = attempt_again(tool, call, self.ledger, deps)
            moved = await reconcile(attempt, call, self.max_result)
            return span.call(moved or (call if as_worker else await self.ledger.acall(call.id)))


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


async def _judge(attempt: Attempt, past: repeats.Past) -> bool:
    """Steps 4 to 6, under the locks. Raises `Stop`, or says whether the call needs approval."""
    if past.records_changed:
        await rules.ground_again(attempt, attempt.fingerprint)
    if first := past.duplicate_of:
        message = "Not done again: this was already done, with this result. Tell the user."
        receipt = {"result_json": first.result_json, "reply_limit": first.reply_limit}
        await rules.hold(attempt, Status.DUPLICATE, message, repeat_of=first.id, **receipt)
    await rules.check(attempt)
    if await rules.holds_true(attempt, attempt.tool.confirm):
        message = "Not done yet. Ask the user to confirm, and call again after they answer."
        await rules.hold(attempt, Status.UNCONFIRMED, message)
    return bool(past.repeat_of) or await rules.holds_true(attempt, attempt.tool.needs_approval)


async def _judge_again(attempt: Attempt, call: Call) -> None:
    """Steps 2 and 5, just before an approved call runs."""
    if call.version != attempt.tool.version:
        raise Stop(Status.REJECTED, "The tool has changed since this was asked for. Ask for it again.")
    await rules.ground_again(attempt, call.fingerprint)
    await rules.check(attempt)


def _with_records(attempt: Attempt) -> tuple[Lookup, ...]:
    return tuple(
        msgspec.structs.replace(found.lookup, record=snapshot(found.match.record))
        if found.match
        else found.lookup
        for found in attempt.found
    )
