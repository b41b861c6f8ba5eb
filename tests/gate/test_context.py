"""What hooks can see and change, and what counts as a turn."""

from typing import Annotated

import pytest
from pydantic import BaseModel

from groundcall import Agent, Context, Gate, Source, UsageError, tool
from groundcall.testing import ScriptedModel, call
from tests.support.shop import ANN, Shop, said


def numbered(name):
    return Source(name, find=lambda value: {"id": value, "kind": name}, provenance=False)


orders, products = numbered("order"), numbered("product")


def test_equal_keys_of_two_sources_are_not_mixed_up():
    @tool(effect="write")
    def add(order: Annotated[int, orders], product: Annotated[int, products], ctx: Context):
        if order == product:
            for ask in (ctx.record, ctx.receipts):
                with pytest.raises(UsageError, match="source="):
                    ask(product)
        return [ctx.record(product, source=products)["kind"], len(ctx.receipts(order, source=orders))]

    gate = Gate([add])
    gate.call("add", {"order": 1, "product": 7})

    assert gate.call("add", {"order": 7, "product": 7}).result == ["product", 0]


class Payment(BaseModel):
    amount: int


def test_a_hook_cannot_change_what_was_approved(ledger_path):
    def add_fee(payment):
        payment.amount += 900

    @tool(effect="irreversible", check=add_fee)
    def pay(payment: Payment):
        return payment.amount

    gate = Gate([pay], ledger=ledger_path)
    pending = gate.call("pay", {"payment": {"amount": 10}})
    gate.ledger.approve(pending.id, by="maria")

    assert gate.resume(pending.id).result == pending.arguments["payment"]["amount"] == 10


def test_a_check_sees_what_the_user_wrote(ledger_path):
    seen = []
    shop = Shop(ledger_path, check=lambda ctx: seen.append(ctx.user_messages))
    shop.ask("ord_1002", history=said("Hello", "ord_1002"))
    agent = shop.agent(call("refund_order", order="ord_1001", amount=150), "Wait.", "Yes.", "Done.")

    run = agent.run("Refund ord_1001", scope=ANN)
    agent.run("Still there?", conversation=run.conversation, scope=ANN)
    shop.ledger.approve(run.pending[0].id, by="maria")
    agent.resume(run.id)

    assert seen == [["Hello", "ord_1002"], ["Refund ord_1001"], ["Refund ord_1001", "Still there?"]]


def test_a_stale_history_is_not_an_answer(ledger_path):
    shop = Shop(ledger_path, confirm=True)
    old, new = said("Hello"), said("Hello", "Refund ord_1001")
    shop.gate.call("list_orders", conversation="c1", scope=ANN, history=old)
    shop.ask(history=new)
    shop.gate.call("list_orders", conversation="c1", scope=ANN, history=old)

    assert shop.ask(history=new).status == "unconfirmed"
    assert shop.ask(history=said("Refund ord_1001", "Yes")).status == "ok"


@tool(effect="read")
def log_in(name: str, ctx: Context):
    ctx.bind(customer=name)


@tool(effect="read")
def balance(ctx: Context):
    return f"{ctx.scope['customer']} has 5"


def test_a_request_id_does_not_fetch_the_call_of_another_login():
    gate = Gate([log_in, balance])
    for name in ("ann", "bob"):
        gate.call("log_in", {"name": name}, conversation=name)
    first = gate.call("balance", conversation="ann", request_id="2")

    assert gate.call("balance", conversation="ann", request_id="2").id == first.id
    with pytest.raises(UsageError, match="request_id"):
        gate.call("balance", conversation="bob", request_id="2")


def test_a_request_id_does_not_fetch_the_run_of_another_login():
    agent = Agent(ScriptedModel([call(log_in, name="ann"), "Hello.", "You have 5."]), tools=[log_in])
    agent.run("I am Ann", conversation="ann")
    first = agent.run("My balance?", conversation="ann", request_id="2")

    assert agent.run("My balance?", conversation="ann", request_id="2").id == first.id
    with pytest.raises(UsageError, match="request_id"):
        agent.run("My balance?", conversation="bob", request_id="2")
