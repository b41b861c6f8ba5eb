"""Asking a tool's own `reconcile` what came of an unknown call."""

import asyncio
import contextlib
from typing import Any

from groundcall.core.states import Status
from groundcall.gate.attempt import Ask, Attempt, Caller, Stop, log
from groundcall.gate.executing import result_fields
from groundcall.gate.resolving import fingerprint, resolve
from groundcall.ledger import calls, leases
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.database import Transaction
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call
from groundcall.results import read_result
from groundcall.tools.tool import Tool

_SECOND_LOOK = 1.0


def attempt_again(tool: Tool[..., Any], call: Call, ledger: Ledger, deps: Any) -> Attempt:
    """A stored call, in the scope that it was made in."""
    caller = Caller(Conversation(ledger.database, call.conversation, call.scope), deps)
    attempt = Attempt(tool, caller, call.id, Ask(call.tool, call.supplied))
    attempt.supplied, attempt.locks = call.supplied or {}, set(call.locks)
    return attempt


async def reconcile(attempt: Attempt, call: Call, max_result: int) -> Call | None:
    """The settled call, or None unless the answer is certain. It is never run again from here."""
    database = attempt.conversation.database
    # Read before asking: "did not happen" is worth nothing if the function could still act afterwards.
    lock = await database.aread(lambda transaction: leases.lock_of(transaction, call))
    may_be_running = lock is not None and lock.may_be_running(database.clock())
    with contextlib.suppress(Stop):  # The effect itself may have removed the record.
        await resolve(attempt)
    if attempt.arguments is None or fingerprint(attempt) != call.fingerprint:
        # A name such as "my last order" may mean another record by now, which would give a false answer.
        attempt.values, attempt.ctx._resolved = call.arguments, []
    answer = await _ask(attempt)
    if answer is False and not may_be_running:
        # The function may have only just died or timed out, with its last request still on its way.
        await asyncio.sleep(_SECOND_LOOK)
        answer = await _ask(attempt)
    if answer is None or (answer is False and may_be_running):
        return None

    def settle(transaction: Transaction) -> Call | None:
        now = leases.current(transaction, call.id)
        if now.status is not Status.UNKNOWN or now.holder != call.holder:
            return None
        if answer is False and leases.lock_of(transaction, now) != lock:
            return None  # Its process has woken up since the question was put.
        leases.release(transaction, str(now.holder))
        if answer is False:
            return calls.move(transaction, now, Status.FAILED, by="reconcile", message="It did not happen.")
        fields = result_fields(None if answer is True else answer, max_result)
        return calls.move(transaction, now, Status.OK, by="reconcile", **fields)

    return await database.awrite(settle, durable=True)


async def _ask(attempt: Attempt) -> Any:
    try:
        async with asyncio.timeout(attempt.tool.timeout):
            answer = await attempt.tool.reconcile(attempt.inputs()) if attempt.tool.reconcile else None
    except Exception:
        log.exception("reconcile of %s raised. Call %s stays unknown.", attempt.tool.name, attempt.id)
        return None
    if answer is False:
        return False
    meaning = read_result(answer, is_write=True, arguments=attempt.arguments or {})
    return answer if answer and meaning.status is Status.OK else None
