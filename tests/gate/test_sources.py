"""The shapes in which people write a `find`, a record and an annotation."""

import asyncio
import enum
from datetime import date
from typing import Annotated, NewType

import pytest
import sqlalchemy as sa
from pydantic import Field
from typing_extensions import TypeAliasType

from groundcall import DeclarationError, Gate, Mentioned, Source, UsageError, tool
from tests.support.shop import ANN, ORDERS, Order, orders

Number = NewType("Number", int)


def gate_for(hint, effect="read"):
    def take(given):
        return given

    take.__annotations__ = {"given": hint}
    return Gate([tool(take, effect=effect)])


def take(hint, value):
    return gate_for(hint).call("take", {"given": value}, scope=ANN)


async def test_a_find_that_raises_stop_iteration_does_not_hang():
    gate = gate_for(Annotated[Order, Source("order", find=lambda value: next(iter([])))])

    assert (await asyncio.wait_for(gate.acall("take", {"given": "x"}), 20)).status == "failed"


@pytest.mark.parametrize(
    ("hint", "value", "passed"),
    [
        (TypeAliasType("Id", str), "#ORD_1001", "ord_1001"),
        (TypeAliasType("Ids", list[str]), ["#ORD_1001"], ["ord_1001"]),
        (Annotated[list[str], Field(min_length=1)] | None, ["#ORD_1001"], ["ord_1001"]),
        (TypeAliasType("Record", Order), "ord_1001", ORDERS[0]),
    ],
)
def test_an_alias_means_what_it_stands_for(hint, value, passed):
    assert take(Annotated[hint, orders], value).result == passed


@pytest.mark.parametrize(("kind", "value", "key"), [(Number, 7, 7), (date, "2030-05-06", date(2030, 5, 6))])
def test_find_gets_the_type_that_it_asks_for(kind, value, key):
    def find(value: kind):
        return {key: {"id": key}}.get(value)

    assert take(Annotated[dict, Source("thing", find=find)], value).result == {"id": key}


@pytest.mark.parametrize("base", [None, str])
def test_a_vocabulary_can_be_an_enum(base):
    plan = enum.Enum("Plan", {"SMALL": "basic"}, type=base)

    assert take(Annotated[plan, Source.of("plan", plan)], "basic").result is plan.SMALL


def test_records_may_come_in_a_tuple():
    def find(value):
        return tuple(order for order in ORDERS if order.id == value)

    hint = Annotated[Order, Source("order", find=find, suggest=lambda: tuple(ORDERS[:2]))]

    assert take(hint, "ord_1001").result is ORDERS[0]
    assert [candidate.key for candidate in take(hint, "x").did_you_mean] == ["ord_1001", "ord_1002"]


def test_a_row_is_one_record():
    rows = Source("order", find=lambda value: (value, "lamp"), key=lambda row: row[0])

    assert take(Annotated[tuple, rows], "a").result == ("a", "lamp")


def test_empty_text_is_no_record():
    assert take(Annotated[str, Source("order", find=lambda value: "")], "a").status == "unresolved"


@pytest.mark.parametrize("hint", [Annotated[str, orders, Mentioned], Annotated[list, orders]])
def test_an_annotation_that_could_never_work_is_refused(hint):
    with pytest.raises(DeclarationError):
        gate_for(hint)


def test_a_database_that_other_threads_cannot_see_is_refused():
    with pytest.raises(DeclarationError, match="StaticPool"):
        Source.sql("order", sa.create_engine("sqlite://"), "orders", scope=None)


def test_a_column_is_given_by_name(tmp_path):
    table = sa.Table("orders", sa.MetaData(), sa.Column("id"), sa.Column("customer"))

    with pytest.raises(DeclarationError, match="by name"):
        Source.sql("order", sa.create_engine(f"sqlite:///{tmp_path}/a.db"), table, scope=table.c.customer)


def test_candidates_cannot_be_held_without_a_history():
    exempt = Source("order", find=lambda value: None, suggest=lambda: ORDERS, provenance=False)

    with pytest.raises(UsageError, match="history="):
        gate_for(Annotated[Order, exempt], "write").call("take", {"given": "x"})
