"""Asking a tool's own `reconcile` what came of an unknown call."""

import asyncio
from typing import Any

from msgspec.structs import replace

from groundcall.core.answers import Answer
from groundcall.core.log import log
from groundcall.core.states import Status
from groundcall.gate import hooks, identity, lookups
from groundcall.gate.execution import result_fields
from groundcall.gate.facts import YES, Caller, Request, Resolved
from groundcall.ledger.decisions import DID_NOT_HAPPEN
from groundcall.ledger.records import Call
from groundcall.ledger.store import Change, Store
from groundcall.results import read_finding
from groundcall.tools.tool import Tool

_SECOND_LOOK = 1.0


async def reconcile(
    store: Store,
    tool: Tool[..., Any],
    call: Call,
    caller: Caller,
    context: lookups.MakeContext,
    max_result: int,
) -> Call | None:
    """The settled call, or None unless the answer is certain. It is never run again from here."""
    # Read before asking: "did not happen" is worth nothing if the function could still act afterwards.
    lock = await store.lock_of(call)
    may_be_running = lock is not None and lock.may_be_running(caller.conversation.now().timestamp())

    resolved = await lookups.resolve(tool, Request(call.tool, call.supplied), caller, context)
    now = replace(call, arguments=resolved.arguments or {}, lookups=resolved.lookups)
    if resolved.arguments is None or not identity.means_the_same(tool, call, now):
        # The effect itself may have removed the record, and "my last order" may mean another by now.
        resolved = Resolved(YES, values=call.arguments)

    answer = await _ask(tool, call, hooks.inputs(tool, resolved, context(resolved.identified)))
    if answer is False and not may_be_running:
        # The function may have only just died or timed out, with its last request still on its way.
        await asyncio.sleep(_SECOND_LOOK)
        answer = await _ask(tool, call, hooks.inputs(tool, resolved, context(resolved.identified)))
    if answer is None or (answer is False and may_be_running):
        return None
    if answer is False:
        outcome = Change(Status.FAILED, DID_NOT_HAPPEN)
    else:
        outcome = Change(Status.OK, result_fields(None if answer is True else answer, max_result))
    return await store.reconciled(call, outcome, lock)


async def _ask(tool: Tool[..., Any], call: Call, inputs: dict[str, Any]) -> Any:
    """The result or True if it happened, False if it never will, and None for anything else."""

    def read(answer: Any) -> Any:
        evidence = read_finding(answer)
        return False if evidence.answer is Answer.NO else evidence.found

    try:
        async with asyncio.timeout(tool.timeout):
            return await tool.reconcile(inputs, read) if tool.reconcile else None
    except Exception:
        log.exception("reconcile of %s raised. Call %s stays unknown.", tool.name, call.id)
        return None
