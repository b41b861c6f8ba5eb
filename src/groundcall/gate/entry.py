"""Entering a conversation whose history the application keeps, for a call or a verdict."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from groundcall.core import spans
from groundcall.core.messages import Message
from groundcall.gate import replies, turns
from groundcall.gate.driver import Driver
from groundcall.gate.facts import Caller, Request
from groundcall.ledger.conversation_state import ConversationState
from groundcall.ledger.guesses import WrongGuess
from groundcall.ledger.records import Call
from groundcall.ledger.store import Store
from groundcall.tools.tool import Tool

if TYPE_CHECKING:
    from groundcall.models.base import Model


async def enter(
    store: Store, caller: Caller, reader: "Model | None", request_tags: tuple[str, ...] = ()
) -> Call | None:
    """Load the conversation. Returns the first answer to the request, if it was delivered before."""
    first = await store.open(caller.conversation, _hearing(caller), _messages(caller), request_tags)
    if caller.transcript:
        await replies.hear(caller, reader)
    return first


def enter_on_a_guess(store: Store, caller: Caller, request_tags: tuple[str, ...]) -> bool:
    """Whether it could, which saves a write one transaction. `take_on_a_guess` has to follow."""
    messages = _messages(caller)
    has_had_calls = any(message.role == "tool" for message in messages)
    looks_new = bool(messages) and not (has_had_calls or caller.conversation.is_shared)
    return store.guesses.open(caller.conversation, _hearing(caller), request_tags, looks_new=looks_new)


async def take_on_a_guess(
    driver: Driver, tool: Tool[..., Any], request: Request, caller: Caller, reader: "Model | None"
) -> Call:
    with spans.execute_tool(request.name) as span:
        try:
            return span.call(await driver.take(tool, placed(request, caller), caller))
        except WrongGuess:
            caller.conversation.forget_guess()
        first = await enter(driver.ledger.store, caller, reader, request.tags)
        return span.call(first or await driver.take(tool, placed(request, caller), caller))


def placed(request: Request, caller: Caller) -> Request:
    """With its place in the conversation that has just been entered."""
    step, sequence = turns.step(_messages(caller)), caller.conversation.state.requests
    return replace(request, step=step, sequence=sequence)


def _messages(caller: Caller) -> Sequence[Message]:
    return caller.transcript.messages if caller.transcript else []


def _hearing(caller: Caller) -> Callable[[ConversationState], None]:
    def hear(state: ConversationState) -> None:
        turns.hear(state, [message.text for message in _messages(caller) if message.is_from_user])
        state.requests += 1

    return hear
