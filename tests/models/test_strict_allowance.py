"""Tools that ask more of Anthropic's strict mode than it takes in one request."""

import pytest

from groundcall import Agent, Gate, Tool
from tests.support.providers import call
from tests.support.providers.rules import anthropic_schemas

TEXT, EITHER = {"type": "string"}, {"type": ["string", "integer"]}
TAGS = {"type": "object", "additionalProperties": {"type": "integer", "maximum": 9}}
EXCESSES = {
    "optional parameters": (5, {f"p{n}": TEXT for n in range(6)}, {}),
    "unions": (5, {f"p{n}": EITHER for n in range(4)}, {f"p{n}": n for n in range(4)}),
    "optional parameters of one tool": (1, {f"p{n}": TEXT for n in range(25)}, {}),
    "unions of one tool": (1, {f"p{n}": EITHER for n in range(17)}, {f"p{n}": n for n in range(17)}),
    "tools": (21, {}, {}),
}


def catalog(count, properties, required):
    schema = {"type": "object", "properties": {"tags": TAGS, **properties}, "required": ["tags", *required]}
    return [
        Tool.from_schema(f"tool{n}", "Tags it.", schema, lambda **given: given, effect="read")
        for n in range(count)
    ]


def tagged(value):
    return {"tags": [{"key": "a", "value": value}]}


def warnings(caplog):
    return [message for message in caplog.messages if "strict" in message]


@pytest.mark.parametrize("excess", EXCESSES)
def test_the_gate_falls_back_and_says_so_once(excess, caplog):
    count, _, required = EXCESSES[excess]
    gate, last = Gate(catalog(*EXCESSES[excess])), f"tool{count - 1}"

    tools = gate.schemas("anthropic")

    assert gate.schemas("anthropic") == tools
    assert not list(anthropic_schemas({}, tools))
    assert [tool["name"] for tool in tools if not tool["strict"]] == [last]
    assert gate.call(last, tagged(1) | required).result == {"tags": {"a": 1}, **required}
    assert gate.call(last, tagged(10) | required).status == "invalid"
    [warning] = warnings(caplog)
    assert last in warning


@pytest.mark.parametrize("excess", EXCESSES)
def test_an_agent_falls_back_and_says_so_once(excess, server, caplog):
    _, _, required = EXCESSES[excess]
    agent = Agent(server.model("anthropic"), tools=catalog(*EXCESSES[excess]))

    def script(request):
        loose = next(tool["name"] for tool in request.tools if not tool["strict"])
        steps = [call(loose, tagged(10) | required), call(loose, tagged(1) | required), "Done."]
        return steps[len(request.history) // 2]

    server.script = script
    for _ in range(2):
        refused, accepted = agent.run("Tag it").calls
        assert (refused.status, accepted.result) == ("invalid", {"tags": {"a": 1}, **required})

    assert not server.refused
    assert len(warnings(caplog)) == 1


def test_nothing_is_said_where_strictness_is_turned_off(server, caplog):
    server.script = [call("tool4", tagged(1)), "Done."]
    Agent(server.model("anthropic", strict=False), tools=catalog(*EXCESSES["optional parameters"])).run("Go")
    assert not warnings(caplog)
