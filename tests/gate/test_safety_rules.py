"""Rules that one changed line could switch off while every ordinary call still works."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

import pytest

from groundcall import Context, Gate, Ledger, Source, ToolError, tool
from groundcall.testing import call
from tests.support.shop import ANN, BOB, Shop

HOUR = 3600


@pytest.mark.parametrize(("needs_approval", "status"), [(True, "pending"), (False, "ok")])
def test_the_same_request_from_two_customers_is_two_calls(ledger_path, needs_approval, status):
    credited = []

    @tool(effect="irreversible", needs_approval=needs_approval)
    def give_credit(cents: int, ctx: Context):
        credited.append(dict(ctx.scope))

    gate = Gate([give_credit], ledger=ledger_path)

    anns, bobs = (gate.call("give_credit", {"cents": 900}, scope=scope) for scope in (ANN, BOB))

    assert [(one.status, one.scope) for one in (anns, bobs)] == [(status, ANN), (status, BOB)]
    for waiting in gate.ledger.pending():
        gate.resume(gate.ledger.approve(waiting.id, by="maria").id)
    assert credited == [ANN, BOB]


@pytest.mark.parametrize(
    ("rival_takes", "status", "left"), [(70, "rejected", 30), (30, "ok", 10)], ids=["too little", "enough"]
)
def test_a_write_acts_on_its_record_as_it_is_under_the_lock(ledger_path, rival_takes, status, left):
    balances, rivals = {"w_1": 100}, [rival_takes]

    def find(value):
        wallet = {"id": value, "balance": balances[value]}
        if rivals:  # Another call spends from the wallet between this lookup and its locks.
            with ThreadPoolExecutor(1) as thread:
                assert thread.submit(spend, rivals.pop(), "rival").result().status == "ok"
        return wallet

    def covered(wallet, cents):
        if cents > wallet["balance"]:
            raise ToolError("The wallet holds less than that.")

    wallets = Source("wallet", find=find, provenance=False)

    @tool(effect="write", check=covered)
    def debit(wallet: Annotated[dict, wallets], cents: int):
        balances[wallet["id"]] = wallet["balance"] - cents

    def spend(cents, conversation):
        return gate.call("debit", {"wallet": "w_1", "cents": cents}, conversation=conversation)

    gate = Gate([debit], ledger=ledger_path)

    assert (spend(60, "mine").status, balances["w_1"]) == (status, left)


@pytest.mark.parametrize(
    ("hours", "status", "refunds"), [(1.1, "pending", 1), (23.9, "pending", 1), (24.1, "ok", 2)]
)
def test_an_irreversible_call_is_guarded_against_repeats_for_a_whole_day(ledger_path, hours, status, refunds):
    now = time.time()
    shop = Shop(Ledger(ledger_path, clock=lambda: now))
    shop.ask()
    now += hours * HOUR

    again = shop.ask(conversation="c2")

    assert (again.status, len(shop.refunds)) == (status, refunds)


def test_the_model_cannot_withdraw_a_request_before_the_user_has_spoken(shop):
    def withdraw_the_latest(request):
        waiting = [message.text for message in request.messages if message.status == "pending"]
        return call("withdraw_request", call=json.loads(waiting[-1])["call"])

    def ask(order, *then):
        agent = shop.agent(call("refund_order", order=order, amount=150), *then, "It waits for approval.")
        return agent.run(f"Refund {order}", conversation="c1", scope=ANN)

    ask("ord_1001")  # The model is offered the tool only once an earlier request waits.
    ask("ord_1002", withdraw_the_latest)

    assert "Only the user can withdraw" in shop.model.requests[-1].messages[-1].text
    assert [waiting.arguments["order"] for waiting in shop.ledger.pending()] == ["ord_1001", "ord_1002"]
