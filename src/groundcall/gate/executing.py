"""Step 7: run the function, and record what came of it."""

import asyncio
import contextlib
import functools
from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

import msgspec

from groundcall.core.blocking import start_thread
from groundcall.core.errors import LedgerError, ScopeError, ToolError
from groundcall.core.jsontext import storable
from groundcall.core.states import MOVES, Status
from groundcall.gate.attempt import MAX_MESSAGE, Attempt, log
from groundcall.ledger import calls, leases
from groundcall.ledger.database import Transaction
from groundcall.ledger.leases import UNKNOWN, Lease
from groundcall.ledger.records import Call
from groundcall.results import as_json, finished, is_unfinished, read_result


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Status
    fields: Mapping[str, Any]
    result: Any = None
    reason: str = ""

    def on(self, call: Call) -> Call:
        """The caller gets the very object that the function returned."""
        if call.status is self.status and "result_json" in self.fields:
            call.__dict__["result"] = self.result
        return call


def result_fields(result: Any, max_result: int) -> dict[str, Any]:
    text = as_json(result)
    return {"result_json": text, "reply_limit": max_result if len(text) > max_result else None}


@dataclass(slots=True)
class Execution:
    attempt: Attempt
    max_result: int
    _thread: Future[Any] | None = field(default=None, init=False)

    async def read(self) -> Call:
        """A read needs no lock and no row ahead of it."""
        started = self.attempt.ctx.now
        outcome = await self._invoke()
        return outcome.on(self.attempt.record(outcome.status, started_at=started, **outcome.fields))

    async def write(self, call: Call, lease: Lease) -> Call:
        """`call` has been committed as `running` under this lease."""
        # From here the function may start, so the lease must never be given back as unused.
        lease.is_in_hand = False
        try:
            outcome = await self._invoke()
        except BaseException as error:
            await self._record(call, lease, self._doubt("it was interrupted", type(error).__name__))
            raise
        return outcome.on(await self._record(call, lease, outcome))

    async def _invoke(self) -> Outcome:
        tool = self.attempt.tool
        try:
            async with asyncio.timeout(tool.timeout) if tool.timeout else contextlib.nullcontext():
                if tool.is_async:
                    outcome = self._start()
                else:
                    self._thread = start_thread(self._start)
                    outcome = await asyncio.wrap_future(self._thread)
                if not isinstance(outcome, Outcome):
                    outcome = self._judge(await finished(outcome))
                return await self._verify(outcome) if tool.verify and outcome.status is Status.OK else outcome
        except Exception as error:
            return self._blame(error)

    def _start(self) -> Any:
        """An `Outcome`, or an awaitable of the result."""
        attempt, signature = self.attempt, self.attempt.tool.signature
        named = (
            {**attempt.values, signature.context: attempt.ctx} if signature.context else {**attempt.values}
        )
        result = attempt.tool.function(*[named.pop(name) for name in signature.positional], **named)
        return result if is_unfinished(result) else self._judge(result)

    def _judge(self, result: Any) -> Outcome:
        tool, arguments = self.attempt.tool, self.attempt.arguments or {}
        meaning = read_result(result, is_write=tool.is_write, arguments=arguments, is_error=tool.is_error)
        if meaning.status is Status.UNKNOWN:
            log.warning(
                "Call %s of %s is unknown: %s. If its result does tell, say how with is_error=.",
                self.attempt.id,
                tool.name,
                meaning.doubt,
            )
            return self._doubt(meaning.doubt, None)
        fields = result_fields(result, self.max_result)
        if meaning.status is Status.OK:
            return Outcome(Status.OK, fields, result)
        return Outcome(Status.FAILED, {**fields, "message": meaning.message}, result)

    async def _verify(self, outcome: Outcome) -> Outcome:
        verify, error = self.attempt.tool.verify, None
        try:
            if verify is None or await verify(self.attempt.inputs(result=outcome.result)):
                return outcome
        except Exception as failure:
            # Even a ToolError: the function has run, so "nothing was done" would be false.
            log.error("verify of %s raised", self.attempt.tool.name, exc_info=failure)
            error = type(failure).__name__
        return self._doubt("verify did not find its effect", error)

    def _blame(self, error: BaseException) -> Outcome:
        if isinstance(error, ToolError) or (isinstance(error, ScopeError) and not self.attempt.tool.is_write):
            return Outcome(Status.FAILED, {"message": storable(str(error)[:MAX_MESSAGE])})
        log.error("Tool %s raised in %s", self.attempt.tool.name, self.attempt.id, exc_info=error)
        reason = "it timed out" if isinstance(error, TimeoutError) else "it raised an unexpected error"
        return self._doubt(reason, type(error).__name__)

    def _doubt(self, reason: str, error: str | None) -> Outcome:
        if self.attempt.tool.is_write:
            return Outcome(Status.UNKNOWN, {"message": UNKNOWN, "error": error}, reason=reason)
        return Outcome(Status.FAILED, {"message": f"The tool failed: {reason}.", "error": error})

    async def _record(self, call: Call, lease: Lease, outcome: Outcome) -> Call:
        database, thread = self.attempt.conversation.database, self._thread
        # A thread cannot be killed. While it lives, so does the lease, and nobody may say "did not happen".
        lives = outcome.status is Status.UNKNOWN and thread is not None and not thread.done()
        job = functools.partial(_conclude, call, lease, outcome, lives)
        try:
            stored = await (database.awrite(job) if lives else lease.end_with(job))
        except LedgerError as error:
            log.warning("The outcome of %s will be recorded later. %s", call.id, error)
            stored = msgspec.structs.replace(call, status=outcome.status, **{"message": "", **outcome.fields})
        finally:
            if lives and thread:
                thread.add_done_callback(functools.partial(self._record_late, call, lease))
        return stored

    def _record_late(self, call: Call, lease: Lease, thread: Future[Any]) -> None:
        error = thread.exception()
        outcome = self._blame(error) if error else thread.result()
        if not isinstance(outcome, Outcome) or (self.attempt.tool.verify and outcome.status is Status.OK):
            outcome = self._doubt("it ended too late to be verified", None)
        lease.end_later(functools.partial(_conclude, call, lease, outcome, False))
        lease.keeper.catch_up()  # Now, as the process may be about to exit.


def _conclude(call: Call, lease: Lease, outcome: Outcome, lives: bool, transaction: Transaction) -> Call:
    """Safe to run twice, and after somebody else has settled the call or even purged it."""
    call = calls.find(transaction, call.id, to_change=True) or call
    if outcome.status in MOVES.get(call.status, ()):
        call = calls.move(transaction, call, outcome.status, reason=outcome.reason, **outcome.fields)
    if call.status is not Status.UNKNOWN:
        leases.release(transaction, lease.holder)
    elif not lives:
        leases.vacate(transaction, lease.holder)
    return call
