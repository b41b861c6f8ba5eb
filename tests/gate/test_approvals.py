import time
from decimal import Decimal
from typing import Annotated

import pytest

from groundcall import DecisionError, Gate, Ledger, Source, ToolError, tool
from tests.support.shop import ANN, Order, Shop, orders, said


def test_approving_executes_nothing_and_resuming_executes_once(shop, ledger_path):
    call = shop.ask(amount=150)
    Ledger(ledger_path).approve(call.id, by="maria")
    assert shop.refunds == []

    statuses = [shop.gate.resume(call.id).status for _ in range(2)]

    assert (statuses, shop.refunds, shop.keys) == (["ok", "ok"], [("ord_1001", 150)], [call.id])
    assert shop.ledger.call(call.id).approved_by == "maria"


def test_resuming_without_an_approval_executes_nothing(shop):
    assert (shop.gate.resume(shop.ask(amount=150).id).status, shop.refunds) == ("pending", [])


def test_nobody_is_asked_about_a_call_that_fails_earlier(shop):
    statuses = [shop.ask("ord_9", 150).status, shop.ask(amount=999).status, shop.ask(amount=-1).status]

    assert (statuses, shop.ledger.pending()) == (["unresolved", "rejected", "invalid"], [])


def test_an_approver_sees_the_record_and_later_messages_but_no_secret(shop):
    shop.ask(amount=150)
    shop.gate.verdict(conversation="c1", scope=ANN, history=said("Refund ord_1001", "It arrived after all"))

    (call,) = shop.ledger.pending()

    assert call.arguments == {"order": "ord_1001", "amount": Decimal(150)}
    assert call.lookups[0].record == {"id": "ord_1001", "customer": "c_ann", "total": "200"}
    texts = [message.text for message in shop.ledger.messages("c1")]
    assert texts == ["Refund ord_1001", "Is that right?", "It arrived after all"]


def test_the_application_is_told_once(shop):
    told = []
    shop.gate = Gate(shop.tools, ledger=shop.ledger, on_pending=told.append)

    calls = [shop.ask(amount=150) for _ in range(2)]

    assert [call.id for call in told] == [calls[0].id]


def test_a_denied_call_is_not_asked_again_until_the_user_speaks(shop):
    call = shop.ask(amount=150)
    shop.ledger.deny(call.id, by="maria", reason="Out of policy.")

    again = shop.ask(amount=150)

    assert (again.id, again.status) == (call.id, "denied")
    assert "Out of policy." in again.reply
    assert shop.ask(amount=150, history=said("Refund ord_1001", "Please try again")).status == "pending"


@pytest.mark.parametrize("decide", [Ledger.deny, Ledger.cancel])
def test_a_decision_is_final(shop, decide):
    call = shop.ask(amount=150)
    decide(shop.ledger, call.id, by="maria")

    with pytest.raises(DecisionError):
        shop.ledger.approve(call.id, by="joe")
    assert (shop.gate.resume_ready(), shop.refunds) == ([], [])


def test_an_approval_expires(ledger_path):
    ahead = 0
    shop = Shop(Ledger(ledger_path, clock=lambda: time.time() + ahead))
    call = shop.ledger.approve(shop.ask(amount=150).id, by="maria")
    ahead = 7 * 24 * 3600 + 1

    assert (shop.gate.resume(call.id).status, shop.refunds) == ("expired", [])


def declare(kind=Decimal, source=orders, doc="", **options):
    def refund_order(order: Annotated[Order, source], amount: kind):
        return "paid"

    refund_order.__doc__ = doc
    return tool(refund_order, effect="irreversible", **options)


def refuse():
    raise ToolError("It was shipped meanwhile.")


@pytest.mark.parametrize(
    ("deployed", "status"),
    [
        (declare(doc="New words."), "ok"),
        (declare(kind=int), "ok"),
        (declare(kind=bool), "rejected"),
        (declare(version="2"), "rejected"),
        (declare(check=refuse), "rejected"),
        (declare(source=Source("order", find=lambda value: None)), "unresolved"),
        (declare(source=Source("order", find=lambda value: Order("ord_7", "", Decimal(1)))), "rejected"),
        (declare(source=Source("order", find=lambda value: 1 / 0)), "approved"),
    ],
)
def test_an_approved_call_is_grounded_and_checked_again(ledger_path, deployed, status):
    before = Gate([declare()], ledger=ledger_path)
    call = before.call(
        "refund_order", {"order": "ord_1001", "amount": 5}, scope=ANN, history=said("ord_1001")
    )
    before.ledger.approve(call.id, by="maria")

    assert Gate([deployed], ledger=ledger_path).resume(call.id).status == status
    assert before.ledger.resolution_rate().looked_up == 1


def test_a_condition_that_returns_nothing_asks(ledger_path):
    assert Shop(ledger_path, needs_approval=lambda amount: None).ask().status == "pending"


def test_only_a_worker_executes_a_worker_only_tool(ledger_path):
    app, worker = Shop(ledger_path, worker_only=True), Shop(ledger_path, worker_only=True)
    queued = [app.ask(amount=60), app.ask(amount=70)]

    assert [app.gate.resume(call.id).status for call in queued] == ["approved", "approved"]
    assert [call.status for call in worker.gate.resume_ready()] == ["ok", "pending"]
    assert (app.refunds, worker.refunds) == ([], [("ord_1001", 60)])


def test_a_read_can_need_approval(ledger_path):
    gate = Gate([tool(lambda: "file", name="export", effect="read", needs_approval=True)], ledger=ledger_path)
    call = gate.ledger.approve(gate.call("export").id, by="maria")

    assert gate.resume(call.id).result == "file"
    assert gate.call("export").status == "pending"
