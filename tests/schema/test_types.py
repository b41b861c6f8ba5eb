"""Ordinary Python types, through pydantic's schema, the wire and back."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum, IntEnum
from typing import Annotated, Any, Literal, NamedTuple, NotRequired
from uuid import UUID

import jsonschema
import pytest
from pydantic import AnyUrl, BaseModel, ConfigDict, Field, create_model
from typing_extensions import TypedDict

from groundcall.schema import Validator, compile_strict
from tests.schema.generate import RULES


class Colour(Enum):
    RED = "red"
    BLUE = "blue"


class Level(IntEnum):
    LOW = 1
    HIGH = 2


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog"] = "dog"
    tricks: dict[str, bool]


class Sum(BaseModel):
    left: "int | Sum"
    right: "int | Sum"


class Tree(BaseModel):
    labels: dict[str, int] = {}
    children: list["Tree"] = []


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")
    name: str


@dataclass
class Address:
    city: str
    floor: int | None = 0


class Point(NamedTuple):
    x: float
    label: str = "origin"


class Filter(TypedDict):
    field: str
    limit: NotRequired[int]


Pet = Annotated[Cat | Dog, Field(discriminator="kind")]
CASES = {
    "scalars": (tuple[str, int, float, bool, None], [("", -1, 0.5, False, None)]),
    "optional": (int | None, [None, 0]),
    "enum": (Colour, [Colour.BLUE]),
    "int enum": (Level, [Level.HIGH]),
    "literal": (Literal["a", 1, True, None], ["a", 1, None]),
    "union": (int | str | list[int], [1, "1", [1]]),
    "list or dict": (list[int] | dict[str, int], [[], {}, [1], {"a": 1}]),
    "discriminated": (list[Pet], [[Cat(), Dog(tricks={"sit": True}), Dog(tricks={})]]),
    "expression": (int | Sum, [1, Sum(left=Sum(left=1, right=Sum(left=2, right=3)), right=4)]),
    "tree": (Tree, [Tree(children=[Tree(labels={"a": 1}, children=[Tree()])])]),
    "extra fields": (Open, [Open(name="a", other_properties=[1], more={"b": None})]),
    "dataclass": (Address, [Address("Oslo"), Address("Oslo", None)]),
    "named tuple": (Point, [Point(1.5), Point(1.5, "here")]),
    "typed dict": (Filter, [{"field": "a"}, {"field": "a", "limit": 3}]),
    "free dict": (dict[str, Any], [{}, {"a": {"b": [1, None]}, "c": "{}", "d": None}]),
    "int keys": (dict[int, list[str]], [{1: ["a"]}]),
    "enum keys": (dict[Colour, Address], [{Colour.RED: Address("Oslo")}]),
    "any": (Any, [None, "[1]", [1], {"json_text": "1"}, 1.5]),
    "bare list": (list, [[1, "a", {}]]),
    "pair": (tuple[float, float], [(1.5, 2.5)]),
    "long tuple": (tuple[int, ...], [(), (1, 2, 3)]),
    "empty tuple": (tuple[()], [()]),
    "sets": (tuple[set[int], frozenset[str]], [({1, 2}, frozenset("a"))]),
    "decimal": (Annotated[Decimal, Field(gt=0, decimal_places=2)], [Decimal("12345678901234567.10")]),
    "date": (date, [date(2027, 1, 2)]),
    "datetime": (datetime, [datetime(2027, 1, 2, 3, tzinfo=UTC)]),
    "time": (time, [time(3, 4, tzinfo=UTC)]),
    "duration": (timedelta, [timedelta(days=1, seconds=5)]),
    "uuid": (UUID, [UUID(int=7)]),
    "url": (AnyUrl, [AnyUrl("https://example.com/a")]),
    "bytes": (bytes, [b"abc"]),
}


@pytest.fixture(params=RULES)
def provider(request):
    return request.param


def strict(schema, provider):
    compiled = compile_strict(schema, provider)
    assert (compiled.strict, RULES[provider](compiled.schema)) == (True, [])
    return compiled


@pytest.mark.parametrize("optional", [False, True], ids=["required", "defaulted"])
@pytest.mark.parametrize("case", CASES)
def test_a_type_survives_the_wire(case, optional, provider):
    hint, values = CASES[case]
    model = create_model("Arguments", value=(hint, values[-1] if optional else ...))
    schema = model.model_json_schema()
    compiled = strict(schema, provider)
    for sent in [*(model(value=value) for value in values), *([model()] if optional else [])]:
        plain = sent.model_dump(mode="json", exclude_unset=not sent.model_fields_set)
        wire = json.loads(json.dumps(compiled.encode(plain)))
        jsonschema.validate(wire, compiled.schema)
        back = compiled.decode(wire)
        assert Validator(schema).problems(back) == []
        assert model.model_validate(back) == sent


def test_a_hand_written_schema_is_closed(provider):
    schema = {"type": "object", "properties": {"name": {"type": "string"}, "age": {"type": "integer"}}}
    assert strict(schema, provider).schema["additionalProperties"] is False


def test_null_stands_for_the_default():
    model = create_model("Search", query=(str, ...), limit=(int, 10))
    compiled = strict(model.model_json_schema(), "openai")
    assert compiled.schema["properties"]["limit"] == {
        "type": ["integer", "null"],
        "description": "(default: 10)",
    }
    assert model(**compiled.decode({"query": "a", "limit": None})).limit == 10


def test_leaving_a_field_out_differs_from_clearing_it():
    schema = {"type": "object", "properties": {"note": {"type": ["string", "null"]}}}
    compiled = strict(schema, "openai")
    assert compiled.decode({"note": None}) == {}
    assert compiled.decode({"note": {"is_null": True}}) == {"note": None}
    assert "is_null" in compiled.schema["properties"]["note"]["description"]


def test_a_discriminated_union_is_any_of_and_needs_its_tag(provider):
    model = create_model("Owner", pets=(list[Pet], ...), name=(str, "nobody"))
    wire = strict(model.model_json_schema(), provider).schema
    assert '"default"' not in json.dumps(wire)
    assert ["kind" in pet["required"] for pet in wire["properties"]["pets"]["items"]["anyOf"]] == [True, True]


def test_a_described_enum_is_inlined_with_its_description(provider):
    model = create_model("Paint", colour=(Colour, Field(description="Of the wall.")))
    wire = strict(model.model_json_schema(), provider).schema["properties"]["colour"]
    assert wire == {"type": "string", "enum": ["red", "blue"], "description": "Of the wall."}


def test_recursion_is_kept_where_the_provider_has_it():
    assert "$defs" in strict(Sum.model_json_schema(), "openai").schema
    assert "like the enclosing one" in json.dumps(strict(Sum.model_json_schema(), "anthropic").schema)


def test_what_the_wire_cannot_say_is_told_in_words_and_checked_locally(provider):
    code = {"type": "string", "minLength": 3, "pattern": "^(?!x)"}
    schema = {"type": "object", "properties": {"code": code}, "required": ["code"]}
    compiled = strict(schema, provider)
    assert compiled.schema["properties"]["code"]["description"] == '(minLength: 3, pattern: "^(?!x)")'
    assert len(Validator(schema).problems(compiled.decode({"code": "x"}))) == 2


def test_a_server_that_ignores_the_encoding_is_still_understood(provider):
    model = create_model("Plain", tags=(dict[str, int], ...), pair=(tuple[int, str], ...), rest=(Any, ...))
    plain = {"tags": {"a": 1}, "pair": [1, "b"], "rest": {"c": [2]}}
    assert strict(model.model_json_schema(), provider).decode(plain) == plain


@pytest.mark.parametrize(
    ("value", "words"),
    [
        ([{"key": "a", "value": 1}, {"key": "a", "value": 2}], r'value: the key "a" is given twice'),
        ([{"key": "a", "value": {"json_text": "[1,"}}], r"value\.a: json_text must hold complete"),
        ([{"key": "a", "value": {"json_text": "[NaN]"}}], r"json_text must hold complete"),
        ([{"key": "a", "value": {"json_text": "[" * 10**5 + "]" * 10**5}}], r"json_text must hold complete"),
    ],
    ids=["repeated key", "cut off", "nan", "deep"],
)
def test_an_ambiguous_or_broken_value_is_never_repaired(value, words, provider):
    compiled = strict(create_model("Free", value=(dict, ...)).model_json_schema(), provider)
    with pytest.raises(ValueError, match=words):
        compiled.decode({"value": value})


def test_problems_name_the_path_and_the_branch_that_was_meant():
    validator = Validator(create_model("Owner", pets=(list[Pet], ...)).model_json_schema())
    assert validator.problems({"pets": [{"kind": "cat", "lives": "x"}]}) == [
        'pets[0].lives: "x" is not of type "integer"'
    ]
    problems = validator.problems({"pets": [{"kind": "cat", "lives": "x" * 10**6}] * 50})
    assert len(problems) == 10
    assert max(map(len, problems)) < 200
