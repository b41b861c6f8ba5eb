"""A result means the same in an agent's own messages, in another program's history and in an audit."""

import json
from typing import Annotated

import msgspec
import pytest

from groundcall import Agent, Gate, Mentioned, tool
from groundcall.audit import read_logs
from groundcall.audit.steps import read_steps
from groundcall.core.messages import Message, ToolRequest
from groundcall.evals import Replay
from groundcall.testing import ScriptedModel, call
from groundcall.wire.history import read_history, reports_success

ADDRESS = "kim@example.org"


@tool(effect="write")
def invite(email: Annotated[str, Mentioned]) -> None:
    """Invite somebody."""


def exchange(result, arguments="{}", name="find", id="c1"):
    request = {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
    text = result if isinstance(result, str) else json.dumps(result)
    return [
        {"role": "assistant", "tool_calls": [request]},
        {"role": "tool", "tool_call_id": id, "name": name, "content": text},
    ]


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (f"Could not find {ADDRESS}", "unconfirmed"),
        ({"success": False, "message": f"No {ADDRESS}"}, "unconfirmed"),
        ({"status": 404, "detail": ADDRESS}, "unconfirmed"),
        ({"data": None, "errors": [{"message": ADDRESS}]}, "unconfirmed"),
        ({"id": 1, "status": "declined", "email": ADDRESS}, "ok"),
        ({"ok": False, "email": ADDRESS}, "ok"),
    ],
)
def test_what_vouches(result, expected):
    find = tool(lambda: result, name="find", effect="read")
    model = ScriptedModel([call(find), call(invite, email=ADDRESS), "Well."])
    history = [{"role": "user", "content": "Invite Kim"}, *exchange(result)]

    own = Agent(model, tools=[find, invite]).run("Invite Kim").calls[-1]
    foreign = Gate([find, invite]).call("invite", {"email": ADDRESS}, history=history, conversation="c")

    assert own.status == foreign.status == expected


@pytest.mark.parametrize(("arguments", "expected"), [("{}", False), ('{"to": "failed"}', True), ("{", False)])
def test_more_counts_once_the_tool_is_known_to_write(arguments, expected):
    answer = read_history(exchange({"status": "failed"}, arguments))[-1]

    assert not answer.failed
    assert reports_success(answer, is_write=True) is expected


def test_the_audit_and_replay_read_a_write_as_the_gate_would(tmp_path):
    log = tmp_path / "log.jsonl"
    messages = [
        {"role": "user", "content": f"Invite {ADDRESS}"},
        *exchange({"status": "declined"}, json.dumps({"email": ADDRESS}), name="invite"),
    ]
    log.write_text(json.dumps({"messages": messages}))
    [conversation] = read_logs([log])

    assert [step.outcome for step in read_steps(conversation, lambda _: True)] == ["failed"]
    assert [step.outcome for step in read_steps(conversation, lambda _: False)] == ["ok"]
    assert [each.then for each in Replay(Gate([invite])).calls(conversation)] == ["failed"]


def test_half_an_emoji_anywhere_can_be_stored():
    half = "a\ud83d"
    request = ToolRequest(half, half, half)
    history = [
        *({"role": role, "content": half} for role in ("system", "user", "note")),
        *exchange(half, {"q": half}, name=half, id=half),
        {"type": "function_call_output", "call_id": "c2", "error": half},
        Message("model", half, requests=(request,)),
        Message("tool", half, answers=request),
    ]

    messages = read_history(history)

    assert msgspec.json.decode(msgspec.json.encode(messages), type=list[Message]) == messages
    assert {message.text for message in messages} == {"a?", ""}
    assert messages[4].answers == messages[3].requests[0] == ToolRequest("a?", "a?", '{"q":"a?"}')
