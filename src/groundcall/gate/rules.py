"""Steps 2, 5 and 6, as far as they ask the application's own functions or the user."""

from typing import Any

from groundcall.core.errors import ToolError
from groundcall.core.hooks import Hook
from groundcall.core.states import Status
from groundcall.gate import holds, provenance, subjects
from groundcall.gate.attempt import Attempt, Stop, stop_for
from groundcall.gate.resolving import fingerprint, resolve
from groundcall.ledger.records import ConversationState


async def ground(attempt: Attempt) -> None:
    try:
        await resolve(attempt)
    finally:
        provenance.trace(attempt)
    attempt.subjects = subjects.of_resolved(attempt)


async def ground_again(attempt: Attempt, expected: str) -> None:
    """Under the locks, so that the rules judge the records as they are now."""
    await ground(attempt)
    if fingerprint(attempt) != expected:
        raise Stop(Status.REJECTED, "Its arguments now mean something else. Ask for it again.")


async def check(attempt: Attempt) -> None:
    if attempt.tool.check:
        verdict = await _ask(attempt, attempt.tool.check)
        # A reason that is returned, where it should have been raised, must not count as a yes.
        if verdict and isinstance(verdict, str | ToolError):
            raise Stop(Status.REJECTED, str(verdict))
        if isinstance(verdict, Exception) or (verdict is not None and not verdict):
            raise Stop(Status.REJECTED, "A business rule does not allow it.")


async def holds_true(attempt: Attempt, condition: Hook | bool) -> bool:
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


async def hold(attempt: Attempt, status: Status, message: str, **fields: Any) -> None:
    """Stop the call, unless the user has answered to it."""
    name = holds.of_call(attempt.fingerprint)

    def wait(state: ConversationState) -> bool:
        if not (answered := holds.is_answered(state, name)):
            holds.hold(state, [name], shown=attempt.caller.shows)
        return not answered

    if await attempt.conversation.aupdate(wait):
        raise Stop(status, message, held=(name,), **fields)
