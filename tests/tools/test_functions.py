"""The kinds of function that people declare, and what they return."""

import functools
from collections.abc import Iterable
from datetime import datetime

import pytest
import sqlalchemy as sa
from pydantic import Field
from sqlalchemy import orm

from groundcall import DeclarationError, Gate, Source, Tool, ToolError, Unchecked, tool

ORDER = {"type": "object", "properties": {"order_id": {"type": "string"}}}


def test_a_model_neither_sees_nor_replaces_what_a_partial_fixed():
    def invoices(year: int, customer: str, api_key: str):
        return customer

    gate = Gate([tool(functools.partial(invoices, customer="ann", api_key="sk-1"), effect="read")])

    assert "sk-1" not in str(gate.schemas())
    assert gate.call("invoices", {"year": 1, "customer": "bob"}).status == "invalid"
    assert gate.call("invoices", {"year": 1}).result == "ann"


def raw(function, schema=ORDER):
    declared = Tool.from_schema("f", "", schema, function, effect="write", ground={"*": Unchecked})
    return Gate([declared]).call("f", {"order_id": "a", "customer_id": "bob"})


@pytest.mark.parametrize(
    "function", [lambda order_id: 1, lambda order_id, customer_id="ann": 1, lambda **_: 1]
)
def test_a_raw_tool_takes_no_argument_that_its_schema_does_not_name(function):
    call = raw(function)

    assert (call.status, "customer_id" in call.message) == ("invalid", True)


@pytest.mark.parametrize("schema", [{**ORDER, "additionalProperties": True}, {"type": "object"}])
def test_a_raw_schema_can_allow_other_arguments(schema):
    assert raw(lambda **given: sorted(given), schema).result == ["customer_id", "order_id"]


PAYEE = {"type": "object", "properties": {"name": {"type": "string"}}}
BANK = {"type": "object", "properties": {"bank": {"type": "string"}}}
EXTRA = {"name": "Ann", "bank": "x"}


@pytest.mark.parametrize("format", ["plain", "chat", "anthropic"])
@pytest.mark.parametrize(
    ("schema", "value", "refused"),
    [
        (PAYEE, EXTRA, "to.bank"),
        ({"$ref": "#/$defs/payee"}, EXTRA, "to.bank"),
        ({"anyOf": [PAYEE, {"type": "null"}]}, EXTRA, "to.bank"),
        ({"type": "array", "items": PAYEE}, [{"name": "Bob"}, EXTRA], "to[1].bank"),
        ({"type": "array", "prefixItems": [BANK, PAYEE]}, [{"bank": "x"}, EXTRA], "to[1].bank"),
        ({"type": "object", "additionalProperties": PAYEE}, {"first": EXTRA}, "to.first.bank"),
        ({"allOf": [PAYEE, BANK]}, EXTRA, None),
        ({**PAYEE, "additionalProperties": True}, EXTRA, None),
        ({**PAYEE, "patternProperties": {"^b": {"type": "string"}}}, EXTRA, None),
        ({"type": "object"}, {"any": [EXTRA]}, None),
        ({}, [[EXTRA]], None),
    ],
)
def test_a_raw_tool_takes_no_nested_field_that_its_schema_does_not_name(schema, value, refused, format):
    parameters = {"type": "object", "properties": {"to": schema}, "$defs": {"payee": PAYEE}}
    pay = Tool.from_schema("pay", "", parameters, lambda to: to, effect="write")

    call = Gate([pay]).call("pay", {"to": value}, format=format)

    assert (call.status, call.result) == (("invalid", None) if refused else ("ok", value))
    assert not refused or f"no parameter '{refused}'" in call.message


def test_a_read_may_answer_that_something_is_not_ok():
    health = tool(lambda: {"ok": False, "success": False}, name="health", effect="read")

    assert Gate([health]).call("health", {}).status == "ok"


def yields():
    yield


async def yields_async():
    yield


def takes_iterable(names: Iterable[str]): ...


class Billing:
    def refund(self, amount: int): ...


async def judges(result):
    return False


@pytest.mark.parametrize(
    ("function", "options", "advice"),
    [
        (yields, {}, "generator"),
        (yields_async, {}, "generator"),
        (takes_iterable, {}, "Take a list"),
        (Billing.refund, {}, "of an instance"),
        (Billing().refund, {"is_error": judges}, "sync function"),
        (Billing().refund, {"is_error": False}, "sync function"),
        (Billing().refund, {"is_error": lambda result, ctx: False}, "one argument"),
        (Billing().refund, {"ground": Unchecked}, "maps paths"),
    ],
)
def test_what_would_be_misreported_is_refused_at_declaration(function, options, advice):
    with pytest.raises(DeclarationError, match=advice):
        tool(function, effect="write", **options)


@pytest.mark.parametrize("options", [{"label": "name"}, {"key": judges}, {"find": "id"}])
def test_a_source_refuses_functions_that_it_cannot_call(options):
    with pytest.raises(DeclarationError):
        Source("order", **{"find": lambda value: value} | options)


@pytest.mark.parametrize("arguments", [{"amount": float("nan")}, {"amount": float("inf")}, [], 0])
def test_bad_arguments_do_not_turn_into_the_default(arguments):
    def refund(amount: float | None = None): ...

    assert Gate([tool(refund, effect="write")]).call("refund", arguments).status == "invalid"


def test_an_empty_list_is_the_same_as_none_given():
    def send(text: str, copies: list[str] = Field(default_factory=list)): ...  # noqa: B008

    gate = Gate([tool(send, effect="write")])
    gate.call("send", {"text": "Hi"})

    assert gate.call("send", {"text": "Hi", "copies": []}).status == "duplicate"


@pytest.mark.parametrize(
    ("result", "status", "shown"),
    [
        ({"id": "a7", "scan": b"\xff"}, "ok", '{"id":"a7","scan":"_w=="}'),
        ({"error": OSError("postgres://admin:hunter2@db")}, "unknown", None),
        (ToolError("Closed."), "failed", '"Closed."'),
    ],
)
def test_awkward_results(result, status, shown):
    call = Gate([tool(lambda: result, name="f", effect="write")]).call("f")

    assert (call.status, call.result_json) == (status, shown)


def test_the_first_moment_in_an_eastern_zone_can_be_compared():
    def book(at: datetime): ...

    gate = Gate([tool(book, effect="write")])
    moments = ["0001-01-01T00:00:00+10:00", "0001-01-01T01:00:00+11:00"]

    assert [gate.call("book", {"at": at}).status for at in moments] == ["ok", "duplicate"]


def test_an_orm_instance_that_was_just_committed_keeps_its_key(tmp_path):
    class Base(orm.DeclarativeBase): ...

    class Ticket(Base):
        __tablename__ = "tickets"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True)

    engine = sa.create_engine(f"sqlite:///{tmp_path}/app.db")
    Base.metadata.create_all(engine)

    def open_ticket():
        with orm.Session(engine) as session:
            session.add(ticket := Ticket(id=7))
            session.commit()
            return ticket

    assert Gate([tool(open_ticket, effect="write")]).call("open_ticket").result_json == '{"id":7}'
