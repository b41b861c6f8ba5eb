"""Schemas that are past a limit, invalid or hostile."""

import pytest

from groundcall.core.errors import DeclarationError
from groundcall.schema import Validator, compile_strict
from tests.schema.generate import RULES
from tests.support.providers import ProviderServer

DRAFT_4, DRAFT_7 = (f"http://json-schema.org/draft-0{number}/schema#" for number in "47")
TEXT = {"type": "string"}


def holding(value, **more):
    return {"type": "object", "properties": {"a": value}, "required": ["a"], **more}


def nested(depth):
    schema = TEXT
    for _ in range(depth):
        schema = holding(schema)
    return schema


def wide(count, value=TEXT, *, required=True):
    names = [f"p{number}" for number in range(count)]
    return {"type": "object", "properties": dict.fromkeys(names, value), "required": names * required}


def chained(length, link):
    definitions = {f"d{n}": link({"$ref": f"#/$defs/d{n + 1}"}) for n in range(length)}
    return holding({"$ref": "#/$defs/d0"}) | {"$defs": definitions | {f"d{length}": TEXT}}


def containing_itself():
    schema = holding(TEXT)
    schema["properties"]["a"] = schema
    return schema


@pytest.mark.parametrize(
    ("provider", "within", "past", "words"),
    [
        ("openai", nested(10), nested(11), "11 levels of nesting"),
        ("openai", wide(5000), wide(5001), "5,001 properties"),
        ("openai", holding({"enum": [*range(1000)]}), holding({"enum": [*range(1001)]}), "1,001 enum values"),
        ("anthropic", wide(24, required=False), wide(25, required=False), "25 optional parameters"),
        ("anthropic", wide(16, {"type": ["string", "null"]}), wide(17, {}), "17 union-typed"),
    ],
    ids=["levels", "properties", "enum values", "optional", "unions"],
)
def test_only_a_providers_limit_turns_strictness_off(provider, within, past, words):
    assert compile_strict(within, provider).strict
    compiled = compile_strict(past, provider)
    assert not compiled.strict
    assert words in compiled.reason


CHOICES = [{"anyOf": [{"properties": {f"{k}{n}": TEXT}} for k in "ab"]} for n in range(40)]
REFUSED = {
    "deep": (nested(5000), "nested over 48 levels"),
    "cyclic dict": (containing_itself(), "nested over 48 levels"),
    "wide": (wide(60_000), "over 50,000 subschemas"),
    "long chain of objects": (chained(200, holding), "nested"),
    "long chain of references": (chained(2000, lambda ref: ref), "nested too deeply"),
    "exploding unions": ({"type": "object", "allOf": CHOICES}, "unions expand"),
    "loop": (holding({"$ref": "#/properties/a"}), "back to itself"),
    "dangling": (holding({"$ref": "#/$defs/Order"}), "points at no schema"),
    "not an object": (TEXT, "arguments are an object"),
    "not a dict": ("{}", "it is a str"),
    "python type": (holding({"type": str}), "valid JSON Schema"),
    "unknown type": (holding({"type": "dict"}), "properties/a/type"),
    "required on a property": (holding(TEXT | {"required": True}), "properties/a/required"),
    "bad pattern": (holding({"pattern": "("}), "properties/a/pattern"),
    # The rest were found by fuzzing: an old draft's own rules do not look at these.
    "later keyword": (holding({"prefixItems": 3}) | {"$schema": DRAFT_7}, "a/prefixItems"),
    "inside a later keyword": (holding({"prefixItems": [{"type": "x"}]}) | {"$schema": DRAFT_7}, "0/type"),
    "later condition": (holding(TEXT, dependentRequired=None) | {"$schema": DRAFT_7}, "dependentRequired"),
    "reference of another type": (holding({"$ref": {}}) | {"$schema": DRAFT_4}, "not a string"),
}


@pytest.mark.parametrize("provider", RULES)
@pytest.mark.parametrize("case", REFUSED)
def test_an_unusable_schema_is_refused_with_its_place(case, provider):
    schema, words = REFUSED[case]
    with pytest.raises(DeclarationError, match=words) as caught:
        compile_strict(schema, provider)
    assert len(str(caught.value)) < 800


@pytest.mark.parametrize("provider", RULES)
def test_shared_definitions_do_not_multiply(provider):
    compiled = compile_strict(chained(30, lambda ref: wide(2, ref)), provider)
    assert len(str(compiled.schema)) < 200_000  # Written out, it would have 2**30 parts.


@pytest.mark.parametrize("keyword", ["$ref", "$dynamicRef", "$schema"])
def test_nothing_is_fetched(keyword, tmp_path):
    (tmp_path / "a.json").write_text("{}")
    with ProviderServer() as server:
        for address in (f"{server.url}/a.json", (tmp_path / "a.json").as_uri()):
            with pytest.raises(DeclarationError):
                compile_strict(holding(TEXT) | {keyword: address})
        assert server.connections == 0


def test_deep_arguments_are_refused():
    schema = {"type": "object", "properties": {"a": {"$ref": "#"}}}
    value = {}
    for _ in range(5000):
        value = {"a": value}
    with pytest.raises(ValueError, match="nested too deeply"):
        compile_strict(schema).decode(value)


@pytest.mark.parametrize(
    ("part", "draft", "good", "bad"),
    [
        ({"type": "number", "minimum": 0, "exclusiveMinimum": True}, DRAFT_4, 1, 0),
        ({"type": "array", "items": [TEXT, {"type": "integer"}]}, DRAFT_7, ["a", 1], [1, 1]),
        ({"type": "array", "items": [TEXT, {"type": "integer"}]}, None, ["a", 1, {}], [1, 1]),
    ],
)
def test_old_drafts_keep_their_meaning(part, draft, good, bad):
    schema = holding(part) | ({"$schema": draft} if draft else {})
    compiled = compile_strict(schema)
    assert RULES["openai"](compiled.schema) == []
    assert Validator(compiled.schema).accepts(compiled.encode({"a": good}))
    assert compiled.decode(compiled.encode({"a": good})) == {"a": good}
    assert not Validator(schema).accepts({"a": bad})


def test_an_unknown_provider_is_named():
    with pytest.raises(DeclarationError, match="openai, anthropic"):
        compile_strict(holding(TEXT), "gemini")


def test_a_fault_deep_in_a_recursive_union_is_refused_without_trying_every_reading():
    def operation(name):
        return {"properties": {"a": {"$ref": "#/$defs/term"}, "op": {"const": name}}, "type": "object"}

    term = {"anyOf": [{"type": "integer"}, operation("add"), operation("negate")]}
    validator = Validator(holding({"$ref": "#/$defs/term"}) | {"$defs": {"term": term}})

    def problems(depth, leaf):
        for _ in range(depth):
            leaf = {"a": leaf, "op": "negate"}
        return validator.problems({"a": leaf})

    assert problems(100, 1) == []
    assert problems(3, "x")[0].startswith('a.a.a.a: "x" is not of type')
    assert "nested too deeply to say where" in problems(100, "x")[0]
