"""Running a tool's function, and reading what came of it."""

import asyncio
import contextlib
import functools
from concurrent.futures import Future
from typing import Any

import msgspec

from groundcall.core.blocking import start_thread
from groundcall.core.errors import ScopeError, ToolError
from groundcall.core.jsontext import storable
from groundcall.core.log import log
from groundcall.core.states import MESSAGES, Status
from groundcall.core.tasks import to_its_end
from groundcall.gate import hooks
from groundcall.gate.facts import Resolved
from groundcall.gate.stop import MAX_MESSAGE
from groundcall.ledger.leases import Lease
from groundcall.ledger.records import Call
from groundcall.ledger.store import Change, Store
from groundcall.results import (
    UNEXPLAINED,
    as_json,
    finished,
    is_found,
    is_unfinished,
    read_result,
    without_credentials,
)
from groundcall.tools.context import Context
from groundcall.tools.tool import Tool


class Outcome(msgspec.Struct, frozen=True):
    change: Change
    result: Any = None

    def on(self, call: Call) -> Call:
        """The caller gets the very object that the function returned."""
        if call.status is self.change.status and "result_json" in self.change.fields:
            call.__dict__["result"] = self.result
        return call


def result_fields(result: Any, max_result: int, *, is_error: bool = False) -> dict[str, Any]:
    text = as_json(result, is_error=is_error)
    return {"result_json": text, "reply_limit": max_result if len(text) > max_result else None}


class Execution:
    def __init__(self, tool: Tool[..., Any], resolved: Resolved, ctx: Context, max_result: int) -> None:
        self._tool, self._resolved, self._ctx, self._max_result = tool, resolved, ctx, max_result
        self._thread: Future[Any] | None = None
        """Where the function's work is being done, if not on the event loop."""

    async def run(self) -> Outcome:
        """Raises only if it is cancelled."""
        tool = self._tool
        try:
            async with asyncio.timeout(tool.timeout) if tool.timeout else contextlib.nullcontext():
                outcome = await self._call()
                if tool.verify and outcome.change.status is Status.OK:
                    return await self._verify(outcome)
                return outcome
        except Exception as error:
            return self._blame(error)

    async def run_started(self, store: Store, lease: Lease, call: Call) -> Call:
        """For a call that is committed as `running`. A write is finished, whoever stops listening."""
        work = self._run_and_record(store, lease, call)
        return await (to_its_end(work) if self._tool.is_write else work)

    async def _run_and_record(self, store: Store, lease: Lease, call: Call) -> Call:
        # From here the function may start, so the lease must never be given back as unused.
        lease.is_in_hand = False
        try:
            outcome = await self.run()
        except BaseException as error:  # The event loop itself is ending, or the function called sys.exit().
            await self._record(store, lease, call, self._doubt("it was interrupted", type(error).__name__))
            raise
        return outcome.on(await self._record(store, lease, call, outcome))

    async def _call(self) -> Outcome:
        if self._tool.is_async:
            returned = self._start()
        else:
            self._thread = start_thread(self._start)
            returned = await asyncio.wrap_future(self._thread)
        if isinstance(returned, Outcome):
            return returned
        if isinstance(returned, Future):
            self._thread = returned
        return self._read(await finished(returned))

    def _start(self) -> Any:
        """An awaitable, or an `Outcome`: read here, in the function's thread, as reading may block."""
        signature, named = self._tool.signature, dict(self._resolved.values)
        if signature.context:
            named[signature.context] = self._ctx
        result = self._tool.function(*[named.pop(name) for name in signature.positional], **named)
        return result if is_unfinished(result) else self._read(result)

    def _read(self, result: Any) -> Outcome:
        tool, arguments = self._tool, self._resolved.arguments or {}
        meaning = read_result(result, is_write=tool.is_write, arguments=arguments, is_error=tool.is_error)
        if meaning.status is Status.UNKNOWN:
            log.warning(
                "The outcome of %s in %s is unknown: %s. If you can tell what such a result means, "
                "give the tool is_error=.",
                *(tool.name, self._ctx.idempotency_key, meaning.doubt),
            )
            return Outcome(Change(Status.UNKNOWN, {"message": MESSAGES[Status.UNKNOWN]}, meaning.doubt))
        fields = result_fields(result, self._max_result, is_error=meaning.status is Status.FAILED)
        if meaning.message == UNEXPLAINED:
            fields["cause"] = "error"
        return Outcome(Change(meaning.status, {**fields, "message": meaning.message[:MAX_MESSAGE]}), result)

    async def _verify(self, outcome: Outcome) -> Outcome:
        tool, error = self._tool, None
        inputs = hooks.inputs(tool, self._resolved, self._ctx) | {"result": outcome.result}
        try:
            if tool.verify and await tool.verify(inputs, is_found):
                return outcome
        except Exception as failure:
            # Even a ToolError: the function has run, so "nothing was done" would be false.
            log.error("verify of %s raised", tool.name, exc_info=failure)
            error = type(failure).__name__
        return self._doubt("verify did not find its effect", error)

    def _blame(self, error: BaseException) -> Outcome:
        if isinstance(error, ToolError) or (isinstance(error, ScopeError) and not self._tool.is_write):
            message = storable(without_credentials(str(error))[:MAX_MESSAGE])
            return Outcome(Change(Status.FAILED, {"message": message}))
        log.error("Tool %s raised in %s", self._tool.name, self._ctx.idempotency_key, exc_info=error)
        reason = "it timed out" if isinstance(error, TimeoutError) else "it raised an unexpected error"
        return self._doubt(reason, type(error).__name__)

    def _doubt(self, reason: str, error: str | None) -> Outcome:
        if self._tool.is_write:
            return Outcome(
                Change(Status.UNKNOWN, {"message": MESSAGES[Status.UNKNOWN], "error": error}, reason)
            )
        return Outcome(
            Change(
                Status.FAILED, {"message": f"The tool failed: {reason}.", "error": error, "cause": "error"}
            )
        )

    async def _record(self, store: Store, lease: Lease, call: Call, outcome: Outcome) -> Call:
        thread = self._thread
        if outcome.change.status is not Status.UNKNOWN or thread is None or thread.done():
            return await store.finish(lease, call, outcome.change)
        try:
            return await store.finish(lease, call, outcome.change, still_runs=True)
        finally:
            # A thread cannot be killed, so it reports for itself when it ends.
            thread.add_done_callback(functools.partial(self._record_late, store, lease, call))

    def _record_late(self, store: Store, lease: Lease, call: Call, thread: Future[Any]) -> None:
        if thread.cancelled():
            outcome = self._doubt("it was interrupted", None)
        else:
            error = thread.exception()
            outcome = self._blame(error) if error else thread.result()
        if not isinstance(outcome, Outcome) or (self._tool.verify and outcome.change.status is Status.OK):
            outcome = self._doubt("it ended too late to be verified", None)
        store.finish_late(lease, call, outcome.change)
