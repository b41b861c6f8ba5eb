import asyncio
import json
from typing import Annotated

import pytest
import sqlalchemy as sa
from pydantic import BaseModel
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from groundcall import Context, Gate, ScopeError, Source, Tool, tool
from tests.support.shop import ANN, BOB, Order, orders, said


def test_an_invented_id_is_stopped_with_candidates(shop):
    call = shop.ask("ord_9999")

    reply = json.loads(call.reply)
    assert (call.status, reply["status"], shop.refunds) == ("unresolved", "unresolved", [])
    assert reply["did_you_mean"][0] == {"key": "ord_1001", "label": "$200"}


def test_another_customers_order_looks_exactly_like_a_missing_one(shop):
    theirs, missing = shop.ask("ord_2001"), shop.ask("ord_2002")

    assert theirs.reply.replace("ord_2001", "ord_2002") == missing.reply
    assert shop.refunds == []


def test_the_function_gets_the_record_or_its_canonical_key(shop):
    options = {"scope": ANN, "history": said("#ORD_1001")}

    assert shop.gate.call("get_order", {"order": "#ORD_1001"}, **options).result["total"] == 200
    assert shop.gate.call("add_note", {"order_id": "#ORD_1001", "text": "a"}, **options).result == {
        "noted": "ord_1001"
    }


def test_several_matches_are_ambiguous():
    people = Source("person", find=lambda value: [{"id": "p1"}, {"id": "p2"}, {"id": "p1"}])

    def show(person: Annotated[str, people]): ...

    call = Gate([tool(show, effect="read")]).call("show", {"person": "Sam"})

    assert (call.status, [candidate.key for candidate in call.did_you_mean]) == ("ambiguous", ["p1", "p2"])


ITEMS = {"ord_1001": ["it_1", "it_2"], "ord_1002": ["it_3"]}


async def find_item(value: str, order: Order):
    return value if value in ITEMS.get(order.id, ()) else None


items = Source("item", find=find_item)


class Line(BaseModel):
    item: Annotated[str, items]
    count: int


@tool(effect="read")
def price(
    order: Annotated[Order, orders], lines: list[Line], extra: Annotated[list[str] | None, items] = None
):
    return [line.item for line in lines] + (extra or [])


def ask_price(order, *lines, extra=None):
    arguments = {"order": order, "lines": [{"item": item, "count": 1} for item in lines], "extra": extra}
    return Gate([price]).call("price", arguments, scope=ANN)


def test_items_are_looked_up_inside_the_order_of_the_same_call():
    assert ask_price("ord_1001", "it_1", extra=["it_2"]).result == ["it_1", "it_2"]
    assert ask_price("ord_1002", "it_1").status == "unresolved"


def test_every_bad_identifier_is_reported_at_once():
    call = ask_price("ord_1001", "it_3", "it_1", "it_9", extra=["it_8"])

    assert all(name in call.message for name in ("it_3", "it_9", "it_8"))
    assert "it_1" not in call.message


def test_an_identifier_that_depends_on_a_bad_one_is_not_blamed():
    assert [lookup.argument for lookup in ask_price("ord_9", "it_1").lookups] == ["order"]


def test_too_many_identifiers_are_refused():
    assert "at most 1,000" in ask_price("ord_1001", *["it_1"] * 1001).message


def test_paired_lists_and_whole_objects_in_a_raw_schema():
    old = Source("old", find=lambda value: value.lower())
    new = Source("new", find=lambda value, old_ids, index: value if value == f"{old_ids[index]}+" else None)
    flights = Source(
        "flight", find=lambda value: {"id": "H1/May"} if value == {"no": "H1", "day": "May"} else None
    )
    strings = {"type": "array", "items": {"type": "string"}}
    leg = {"type": "object", "properties": {"no": {"type": "string"}, "day": {"type": "string"}}}
    schema = {"properties": {"new_ids": strings, "old_ids": strings, "legs": {"type": "array", "items": leg}}}
    ground = {"old_ids[]": old, "new_ids": new, "legs[]": flights}
    gate = Gate([Tool.from_schema("swap", "", schema, lambda **given: given, effect="read", ground=ground)])
    good = {"new_ids": ["a+", "b+"], "old_ids": ["A", "b"], "legs": [{"no": "H1", "day": "May"}]}

    assert gate.call("swap", good).result == good | {"old_ids": ["a", "b"]}
    assert gate.call("swap", good | {"new_ids": ["b+", "a+"]}).status == "unresolved"
    assert gate.call("swap", good | {"legs": [{"no": "H1", "day": "June"}]}).status == "unresolved"


def test_a_lookup_that_raises_stops_the_call_and_is_not_the_models_fault():
    def find(value):
        raise ConnectionError("postgres://admin:s3cret@db")

    ran = []
    gate = Gate(
        [tool(lambda a: ran.append(a), name="t", effect="read", ground={"a": Source("a", find=find)})]
    )

    call = gate.call("t", {"a": "x"})

    assert (call.status, call.error, ran) == ("failed", "ConnectionError", [])
    assert "s3cret" not in call.reply
    assert gate.ledger.resolution_rate().looked_up == 0


def test_a_vocabulary_forgives_case_and_never_substitutes_a_near_match():
    def paint(colour: Annotated[str, Source.of("colour", ["Red", "Green"])]):
        return colour

    gate = Gate([tool(paint, effect="write")])
    near = gate.call("paint", {"colour": "Gren"})

    assert gate.call("paint", {"colour": "red"}).result == "Red"
    assert (near.status, near.did_you_mean[0].key) == ("unresolved", "Green")


class Base(DeclarativeBase):
    pass


class Invoice(Base):
    __tablename__ = "invoices"
    id: Mapped[int] = mapped_column(primary_key=True)
    customer_id: Mapped[str]
    total: Mapped[int]


@pytest.mark.parametrize("table", ["invoices", Invoice.__table__, Invoice], ids=["name", "table", "class"])
def test_a_sql_source_sees_only_the_callers_rows(table, tmp_path):
    engine = sa.create_engine(f"sqlite:///{tmp_path}/shop.db")
    Base.metadata.create_all(engine)
    with engine.begin() as connection:
        connection.execute(Invoice.__table__.insert().values([(1, "c_ann", 10), (2, "c_bob", 20)]))
    invoices = Source.sql("invoice", engine, table, scope="customer_id", label="${total}")

    def total(invoice: Annotated[Invoice, invoices]):
        return invoice.total

    gate = Gate([tool(total, effect="read")])
    misses = [gate.call("total", {"invoice": bad}, scope=ANN) for bad in ("2", "1 OR 1=1", "9" * 30)]

    assert gate.call("total", {"invoice": "2"}, scope=BOB).result == 20
    assert {(miss.status, *map(str, miss.did_you_mean)) for miss in misses} == {("unresolved", "1 ($10)")}
    assert gate.call("total", {"invoice": "1"}).status == "failed"


def test_a_login_binds_the_scope_once():
    def log_in(name: str, ctx: Context):
        ctx.bind(customer_id=f"c_{name}")

    def get(order: Annotated[Order, orders]):
        return order.id

    gate = Gate([tool(log_in, effect="read"), tool(get, effect="read")])

    assert gate.call("log_in", {"name": "ann"}, conversation="c").status == "ok"
    assert gate.call("log_in", {"name": "bob"}, conversation="c").status == "failed"
    assert gate.call("get", {"order": "ord_1001"}, conversation="c").status == "ok"
    assert gate.call("get", {"order": "ord_2001"}, conversation="c").status == "unresolved"


def test_a_conversation_cannot_change_hands(shop):
    shop.ask()

    with pytest.raises(ScopeError, match="another scope"):
        shop.ask("ord_2001", scope=BOB)


def test_the_failure_rate_stands_beside_the_unverified_share(shop):
    gate = Gate([*shop.tools, tool(lambda user_id: 1, name="profile", effect="read")], ledger=shop.ledger)
    for order in ("ord_1001", "ord_1002", "ord_9"):
        gate.call("get_order", {"order": order}, scope=ANN)
    gate.call("profile", {"user_id": "u1"}, scope=ANN)

    rate = gate.ledger.resolution_rate()

    assert (rate, rate.unverified_share) == (1 / 3, 1 / 4)


def test_lookups_alone_run_nothing_and_record_nothing(shop):
    (lookup,) = shop.gate.lookups("refund_order", {"order": "ord_1001", "amount": 5}, scope=ANN)

    assert (lookup.outcome, shop.refunds, shop.ledger.calls()) == ("resolved", [], [])


async def test_the_blocking_gate_works_inside_a_running_loop(shop):
    assert asyncio.get_running_loop()
    assert shop.ask().status == "ok"
