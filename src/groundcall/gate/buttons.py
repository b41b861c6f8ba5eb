"""The user's answer by a click, for the gate and the agent alike."""

from collections.abc import Mapping
from typing import Any

from groundcall.core.errors import UsageError
from groundcall.ledger import questions
from groundcall.ledger.conversation import Conversation, as_scope
from groundcall.ledger.conversation_state import Question
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Button, Call


async def find(ledger: Ledger, call_id: str, scope: Mapping[str, Any] | None) -> tuple[Call, Conversation]:
    """The call, and the conversation in which it was put to the user. Another's raises `ScopeError`."""
    if not isinstance(call_id, str):
        raise UsageError(
            f"A button takes the id of a call, which is text, and got {type(call_id).__name__}. "
            "Pass `notice.call`, of a notice whose `asks` is set."
        )
    call = await ledger.acall(call_id)
    given = call.scope if scope is None else as_scope(scope)
    conversation = ledger.store.conversation(call.asked_in or call.conversation, given)
    await (conversation.refresh() if scope is None else conversation.verify_scope())
    return call, conversation


async def press(conversation: Conversation, call: Call, button: Button) -> Question:
    """Record a yes or a choice. It executes nothing."""
    return await conversation.aupdate(lambda state: questions.press(state, call, button.key))


async def decline(ledger: Ledger, call: Call) -> Call:
    questions.require_question(call)
    return await ledger.acancel(call.id)
