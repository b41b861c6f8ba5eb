"""What every call of one gate shares. Each door comes through `Driver.take` or `Driver.resume`.

Both start a `Passage`, which takes the call from there to its outcome.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from groundcall.core import spans
from groundcall.core.errors import UsageError
from groundcall.core.states import Status
from groundcall.gate import (
    deploys,
    notifier,
)
from groundcall.gate.call_record import new_call
from groundcall.gate.facts import (
    Caller,
    Request,
)
from groundcall.gate.passage import Passage
from groundcall.gate.receipts import ReceiptReader
from groundcall.gate.reconcile import reconcile
from groundcall.gate.reviewer import Reviewer
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call
from groundcall.tools.context import Context, Identified
from groundcall.tools.tool import Tool


@dataclass(slots=True)
class Driver:
    tools: Mapping[str, Tool[..., Any]]
    ledger: Ledger
    max_result: int
    on_pending: Callable[[Call], object] | None
    reviewer: Reviewer | None = None
    _is_introduced: bool = field(default=False, init=False)

    async def take(self, tool: Tool[..., Any], request: Request, caller: Caller) -> Call:
        """A new call. One that stops, or only reads, is left in the conversation's `unsaved`."""
        await self._introduce()
        call = new_call(request, caller, tool)
        async with self.ledger.store.lease(call.id) as lease:
            call = await Passage(self, tool, request, caller, call, lease).run()
        if caller.outer and (call.is_write or call.held):
            caller.outer.nested_calls.append(call)
        return call

    async def resume(self, call: Call, deps: Any, *, by_worker: bool = False) -> Call:
        """Execute an approved call, or reconcile an unknown one. Any other is returned as it is.

        A worker reports only its own work, so it gets `call` back if another process has moved it.
        """
        if call.status is not Status.APPROVED:
            return await self.reconcile(call, deps, by_worker=by_worker)
        tool, store = self.tools.get(call.tool), self.ledger.store
        if tool is None:
            raise UsageError(f"Call {call.id} is to '{call.tool}'. Resume it where that tool is declared.")
        await self._introduce()
        resumed = await deploys.compare(store, tool, call, has_deps=deps is not None, by_worker=by_worker)
        request, caller = Request(call.tool, call.supplied), self._caller_of(call, deps)
        with spans.execute_tool(call.tool) as span:
            async with store.lease(call.id) as lease:
                return span.call(await Passage(self, tool, request, caller, call, lease, resumed).run())

    async def reconcile(self, call: Call, deps: Any, *, by_worker: bool) -> Call:
        tool = self.tools.get(call.tool)
        if call.status is not Status.UNKNOWN or tool is None or tool.reconcile is None:
            return call
        # Without its credentials, `reconcile` would find nothing, and say that nothing happened.
        if (tool.worker_only and not by_worker) or (call.needs_deps and deps is None):
            return call
        caller = self._caller_of(call, deps)
        context = functools.partial(self.context, caller, call.id)
        with spans.execute_tool(call.tool) as span:
            settled = await reconcile(self.ledger.store, tool, call, caller, context, self.max_result)
            return span.call(settled or await self.unmoved(call, by_worker=by_worker))

    def context(
        self,
        caller: Caller,
        call_id: str,
        identified: Sequence[Identified] = (),
        receipts: ReceiptReader | None = None,
    ) -> Context:
        return Context(
            caller.conversation,
            call_id,
            caller.deps,
            read_receipts=receipts or ReceiptReader(self.ledger.store, self.tools),
            transcript=caller.transcript,
            identified=identified,
        )

    async def unmoved(self, call: Call, *, by_worker: bool) -> Call:
        """What to return for a stored call that this process did not move."""
        return call if by_worker else await self.ledger.acall(call.id)

    async def announce(self, call: Call) -> None:
        if self.on_pending and call.status is Status.PENDING:
            await notifier.tell(self.ledger.store, self.on_pending, call.id)

    async def announce_all_due(self) -> None:
        """Tell staff of the pending calls that a crash, an outage or an edit has left them untold of."""
        if self.on_pending:
            await notifier.tell_all_due(self.ledger.store, self.on_pending, list(self.tools))

    async def _introduce(self) -> None:
        if not self._is_introduced:
            claimed = {name: tool for name, tool in self.tools.items() if tool.needs_claim}
            if claimed:
                await deploys.introduce(self.ledger.store, claimed)
            self._is_introduced = True

    def _caller_of(self, call: Call, deps: Any) -> Caller:
        """A stored call goes on in the scope that it was made in."""
        return Caller(self.ledger.store.conversation(call.conversation, call.scope), deps)
