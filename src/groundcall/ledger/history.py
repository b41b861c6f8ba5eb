"""Keeping a conversation's messages whole and true. History is only appended to."""

from collections.abc import Iterable, Sequence

from groundcall.core.jsontext import dumps
from groundcall.core.messages import Message, ToolRequest
from groundcall.core.states import OPEN, Status
from groundcall.ledger.records import Call

_INTERRUPTED = dumps({"status": "failed", "message": "Not done: the run was interrupted before this call."})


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
