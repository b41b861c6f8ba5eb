import functools
import inspect
from dataclasses import dataclass
from typing import Annotated
from uuid import UUID

import pytest
from pydantic import BaseModel

from groundcall import Context, DeclarationError, Gate, Mentioned, Source, Tool, Unchecked, tool
from tests.support.shop import Order, orders
from tests.support.strict_rules import openai_violations


def test_a_tool_stays_callable_with_its_signature():
    def add(a: int, b: int = 2) -> int:
        return a + b

    declared = tool(add, effect="read")

    assert declared(1) == 3
    assert inspect.signature(declared) == inspect.signature(add)


@pytest.mark.parametrize(
    "docstring",
    [
        "Find a city.\n\nArgs:\n    name: Its English name.",
        "Find a city.\n\nParameters\n----------\nname : str\n    Its English name.",
        "Find a city.\n\n:param name: Its English name.",
    ],
)
def test_docstrings_describe_the_tool_and_its_parameters(docstring):
    def city(name: str): ...

    city.__doc__ = docstring
    (schema,) = Gate([tool(city, effect="read")]).schemas("responses")

    assert schema["description"] == "Find a city."
    assert schema["parameters"]["properties"]["name"]["description"] == "Its English name."


def test_the_model_sees_a_record_as_a_string_and_never_the_context(shop):
    schema = shop.gate.schemas("responses")[0]

    assert schema["strict"]
    assert list(schema["parameters"]["properties"]) == ["order", "amount"]
    assert schema["parameters"]["properties"]["order"] == {"type": "string"}
    assert not openai_violations(schema["parameters"])


def test_methods_partials_and_callable_objects_are_tools():
    class Desk:
        def greet(self, name: str):
            return f"hi {name}"

        async def __call__(self, name: str):
            return f"hello {name}"

    def join(separator: str, name: str):
        return separator.join(name)

    functions = [Desk().greet, Desk(), functools.partial(join, "-")]
    gate = Gate([tool(function, effect="read") for function in functions])

    assert [gate.call(name, {"name": "al"}).result for name in gate.tools] == ["hi al", "hello al", "a-l"]


class Line(BaseModel):
    item_id: str


@dataclass
class Live:
    socket: object


def by_name(customer_id: str): ...
def by_plural(order_ids: list[str]): ...
def by_type(target: UUID): ...
def by_email(email: str | None = None): ...
def nested(lines: list[Line]): ...
def variadic(**extra: str): ...
def plain(amount: int): ...


@pytest.mark.parametrize(
    ("function", "path"),
    [
        (by_name, "customer_id"),
        (by_plural, "order_ids[]"),
        (by_type, "target"),
        (by_email, "email"),
        (nested, "lines[].item_id"),
    ],
)
def test_a_write_takes_no_identifier_on_trust(function, path):
    with pytest.raises(DeclarationError) as refusal:
        tool(function, effect="write")

    assert f"'{path}' looks like an identifier" in str(refusal.value)
    assert tool(function, effect="read").identifiers[0].source is None
    assert tool(function, effect="write", ground={path: Unchecked}).identifiers[0].source is Unchecked
    assert tool(function, effect="write", ground={"*": Mentioned}).identifiers[0].source is Mentioned


@pytest.mark.parametrize(
    ("declare", "cause"),
    [
        (lambda: tool(plain), "effect="),
        (lambda: tool(plain, effect="delete"), "effect="),
        (lambda: tool(plain, effect="read", name="two words"), "name"),
        (lambda: tool(plain, effect="write", approval=True), "no option 'approval'"),
        (lambda: tool(plain, effect="write", check=lambda amont: None), "Did you mean 'amount'"),
        (lambda: tool(plain, effect="write", check=lambda result: None), "'result', which matches nothing"),
        (lambda: tool(plain, effect="write", timeout=0), "timeout"),
        (lambda: tool(plain, effect="write", ground={"amout": Unchecked}), "no argument"),
        (lambda: tool(variadic, effect="read"), "**extra"),
        (lambda: Gate([plain]), "plain is not a tool"),
        (lambda: Gate([tool(plain, effect="read"), tool(plain, effect="write")]), "Two tools"),
        (lambda: Gate([tool(plain, effect="irreversible")]), "GROUNDCALL_LEDGER"),
        (lambda: Gate([tool(plain, effect="write", needs_approval=True)]), "ledger="),
        (lambda: Source.of("colour", "red"), "list of values"),
        (lambda: Tool.from_schema("t", "", {"type": "objekt"}, variadic, effect="read"), "valid JSON Schema"),
        (lambda: Tool.from_schema("t", "", {"properties": {"a": {}}}, plain, effect="read"), "disagree"),
    ],
)
def test_a_wrong_declaration_names_its_cause(declare, cause):
    with pytest.raises(DeclarationError) as refusal:
        declare()

    assert cause in str(refusal.value)


def test_a_find_that_asks_for_a_missing_sibling_is_refused():
    items = Source("item", find=lambda value, basket: None)

    def remove(order: Annotated[Order, orders], item: Annotated[str, items], ctx: Context): ...

    with pytest.raises(DeclarationError, match="asks for 'basket'"):
        tool(remove, effect="write")


def test_the_environment_can_name_the_ledger(monkeypatch, ledger_path):
    monkeypatch.setenv("GROUNDCALL_LEDGER", str(ledger_path))

    call = Gate([tool(plain, effect="irreversible")]).call("plain", {"amount": 1})

    assert call.status == "pending"
    assert ledger_path.exists()


def test_a_number_in_place_of_a_limit_shows_how_to_write_one():
    with pytest.raises(DeclarationError, match=r'needs_approval=Limit\("amount", 1000\)'):
        tool(lambda: None, name="pay", effect="irreversible", needs_approval=1000)
