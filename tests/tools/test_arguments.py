import json
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated, Literal
from uuid import UUID

import pytest
from pydantic import BaseModel, Field, SecretStr

from groundcall import Gate, Tool, tool


class Size(Enum):
    SMALL = "s"
    LARGE = "l"


class Cat(BaseModel):
    kind: Literal["cat"]
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog"]
    tricks: list[str]


class Tree(BaseModel):
    value: int
    children: "list[Tree]" = []


@dataclass
class Point:
    x: float
    y: float = 0


UID = "12345678-1234-5678-1234-567812345678"


@pytest.mark.parametrize("format", ["responses", "anthropic", "plain"])
@pytest.mark.parametrize(
    ("hint", "written", "expected"),
    [
        (Decimal, "60.10", Decimal("60.10")),
        (Decimal, 60.1, Decimal("60.1")),
        (date, "2030-05-01", date(2030, 5, 1)),
        (datetime, "2030-05-01T10:00:00", datetime(2030, 5, 1, 10)),
        (UUID, UID, UUID(UID)),
        (Size, "l", Size.LARGE),
        (int | str, "7", "7"),
        (int | None, None, None),
        (tuple[int, str], [1, "a"], (1, "a")),
        (set[int], [2, 1], {1, 2}),
        (dict[str, int], {"a": 1}, {"a": 1}),
        (dict, {"a": [1, {"b": None}]}, {"a": [1, {"b": None}]}),
        (Point, {"x": 1}, Point(1)),
        (Annotated[Cat | Dog, Field(discriminator="kind")], {"kind": "cat"}, Cat(kind="cat")),
        (Tree, {"value": 1, "children": [{"value": 2}]}, Tree(value=1, children=[Tree(value=2)])),
    ],
)
def test_ordinary_types_reach_the_function(hint, written, expected, format):
    def echo(thing: hint):
        return thing

    declared = tool(echo, effect="read")
    provider = {"responses": "openai", "anthropic": "anthropic"}.get(format)
    arguments = {"thing": written}
    wire = declared.definition.compiled(provider).encode(arguments) if provider else arguments

    call = Gate([declared]).call("echo", json.dumps(wire), format=format)

    assert (call.status, call.result, type(call.result)) == ("ok", expected, type(expected))


def search(query: str, limit: Annotated[int, Field(le=50)] = 10):
    return limit


@pytest.mark.parametrize("arguments", [{"query": "a"}, {"query": "a", "limit": None}])
def test_null_means_the_default(arguments):
    assert Gate([tool(search, effect="read")]).call("search", arguments).result == 10


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ('{"query": "a", "limit": 1', "not valid JSON"),
        ('{"query": "a", "limit": NaN}', "not valid JSON"),
        ('["a"]', "JSON object"),
        ('{"query": "a", "limit": 1.000000000000000001}', "too many digits"),
        ("", "query"),
        ('{"query": 5}', "query"),
        ('{"query": "a", "limit": 51}', "limit"),
        ('{"query": "a", "limit": true}', "limit"),
        ('{"query": "a", "admin": true}', "admin"),
        ('{"query": "\\ud800"}', "not valid JSON"),
        (json.dumps({"query": "a" * 1_000_001}), "over 1,000,000"),
        ('{"query": ' + "[" * 5000 + "]" * 5000 + "}", "not valid JSON"),
        (7, "not valid JSON"),
        ({"query": object()}, "not valid JSON"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_arguments_are_invalid_and_say_why(arguments, cause):
    call = Gate([tool(search, effect="read")]).call("search", arguments)

    assert call.status == "invalid"
    assert cause in json.loads(call.reply)["message"]
    assert len(call.reply) < 1000


@pytest.mark.parametrize(
    "name", ["serch", "__import__", "", "a\0b", "x" * 10_000], ids=lambda name: name[:12]
)
def test_only_registered_tools_can_be_named(name):
    gate = Gate([tool(search, effect="read")])

    call = gate.call(name, {"query": "a"})

    assert call.status == "invalid"
    assert gate.ledger.call(call.id).message.startswith("There is no tool")


def test_a_raw_schema_is_made_strict_and_still_validated():
    schema = {
        "type": "object",
        "properties": {"tags": {"type": "array", "items": {"type": "string"}, "uniqueItems": True}, "n": {}},
        "required": ["tags"],
    }
    gate = Gate([Tool.from_schema("blog.tag", "Tag it.", schema, lambda **given: given, effect="read")])
    (offered,) = gate.schemas("chat")

    assert (offered["function"]["name"], offered["function"]["strict"]) == ("blog_tag", True)
    assert gate.call("blog_tag", {"tags": ["a"], "n": None}).result == {"tags": ["a"]}
    assert gate.call("blog.tag", {"tags": ["a", "a"], "n": None}).status == "invalid"


def test_a_secret_argument_is_not_kept(ledger_path):
    def set_pin(pin: SecretStr):
        return len(pin.get_secret_value())

    gate = Gate([tool(set_pin, effect="write")], ledger=ledger_path)
    call = gate.call("set_pin", {"pin": "hunter2"})

    stored = gate.ledger.call(call.id)
    assert stored.result == 7
    assert "hunter2" not in str([stored.arguments, stored.supplied])
