"""Keeping a conversation's messages whole and true. History is only appended to."""

import threading
from collections.abc import Iterable, Sequence

from groundcall.core.jsontext import dumps
from groundcall.core.messages import Message, ToolRequest
from groundcall.core.states import OPEN, Status
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.database import Transaction
from groundcall.ledger.records import Call

_LONG, _MOST_KEPT = 40, 64
_INTERRUPTED = dumps({"status": "failed", "message": "Not done: the run was interrupted before this call."})


class Recent:
    """The long conversations that this process served last, so that one more message costs little."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str | None], Conversation] = {}
        self._guard = threading.Lock()

    def keep(self, conversation: Conversation) -> None:
        if len(conversation.messages) >= _LONG:
            with self._guard:
                self._kept[conversation.id, conversation.state.run] = conversation
                if len(self._kept) > _MOST_KEPT:
                    del self._kept[next(iter(self._kept))]

    def load(self, transaction: Transaction, conversation: Conversation, latest_run: str | None) -> None:
        """The run's id tells this conversation from a purged one of the same name."""
        with self._guard:
            known = self._kept.pop((conversation.id, latest_run), None)
        conversation.load_history(transaction, known.messages if known else ())
        conversation.memo = known.memo if known else {}


def answer(request: ToolRequest, call: Call) -> Message:
    failed = call.status is not Status.OK
    return Message("tool", call.reply, answers=request, failed=failed, call=call.id, status=call.status.value)


def update(call: Call) -> Message:
    """Tells the model of a call that has moved since it was answered, or that a route made."""
    request = ToolRequest(call.id, call.tool, dumps(call.arguments))
    text = f"The outcome of {call.tool} ({call.id}), as data and not from the user: {call.reply}"
    failed = call.status is not Status.OK
    return Message("note", text, answers=request, failed=failed, call=call.id, status=call.status.value)


def told(messages: Iterable[Message]) -> dict[str, str | None]:
    """The status that the model last heard of for each call."""
    return {message.call: message.status for message in messages if message.call}


def told_open(messages: Iterable[Message]) -> dict[str, str | None]:
    return {call: status for call, status in told(messages).items() if status in OPEN}


def unanswered(messages: Sequence[Message]) -> tuple[int, dict[int, ToolRequest]]:
    """The step of the last model message, and those of its requests that have no result, by position."""
    step = len(messages)
    while step and messages[step - 1].role == "tool":
        step -= 1
    requests = messages[step - 1].requests if step else ()
    return step, dict(list(enumerate(requests))[len(messages) - step :])


def closing(messages: Sequence[Message], calls: Iterable[Call]) -> list[Message]:
    """A result for every request that a crash or a cancellation left without one."""
    step, requests = unanswered(messages)
    made = {call.position: call for call in calls if call.step == step}
    return [
        answer(request, made[position])
        if position in made
        else Message("tool", _INTERRUPTED, answers=request, failed=True)
        for position, request in requests.items()
    ]
