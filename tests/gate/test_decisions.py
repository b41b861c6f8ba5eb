"""Edits, several approvers, notes, corrections, and what the customer has said since."""

from decimal import Decimal

import pytest

from groundcall import DecisionError, DeclarationError, Gate, NewMessagesError, UsageError
from groundcall.testing import call
from tests.support.postgres import ledger_url, postgres_url  # noqa: F401
from tests.support.shop import ANN, Shop, said


@pytest.fixture
def shop(ledger_url):  # noqa: F811
    return Shop(ledger_url)


def test_an_edit_runs_in_place_of_the_first_call(shop):
    first = shop.ask(amount=150)

    edit = shop.ledger.approve(first.id, by="maria", arguments={"amount": "120.50"})

    assert (edit.status, edit.edit_of, shop.ledger.call(first.id).replaced_by) == (
        "approved",
        first.id,
        edit.id,
    )
    assert shop.ledger.approve(first.id, by="maria", arguments={"amount": 120.5}).id == edit.id
    assert shop.gate.resume(first.id).status == "cancelled"
    assert shop.ask(amount=150).id == edit.id
    assert shop.gate.resume(edit.id).status == "ok"
    assert shop.ask(amount=150).id == edit.id
    assert shop.refunds == [("ord_1001", Decimal("120.50"))]
    assert shop.ask(amount="120.5", conversation="c2").repeat_of == edit.id
    with pytest.raises(DecisionError, match="edited by maria"):
        shop.ledger.approve(first.id, by="joe")


@pytest.mark.parametrize(
    "arguments", [{"amuont": 5}, {"amount": "lots"}, {"amount": -5}, {"order": []}, "amount=5"]
)
def test_an_edit_that_cannot_fit_loses_nothing(shop, arguments):
    first = shop.ask(amount=150)

    with pytest.raises(UsageError):
        shop.ledger.approve(first.id, by="maria", arguments=arguments)
    assert shop.ledger.pending() == [first]


def test_an_edit_into_a_repeat_is_put_to_staff_again(shop):
    paid, first = shop.ask(amount=40), shop.ask(amount=150)
    edit = shop.gate.resume(shop.ledger.approve(first.id, by="maria", arguments={"amount": 40}).id)

    assert (edit.status, edit.repeat_of, len(shop.refunds)) == ("pending", paid.id, 1)
    assert shop.gate.resume(shop.ledger.approve(edit.id, by="maria").id).status == "ok"


def test_the_model_and_the_user_are_told_what_was_really_done(shop):
    agent = shop.agent(call("refund_order", order="ord_1001", amount=150), "It waits.", "All sorted!")
    run = agent.run("Refund ord_1001", scope=ANN)
    shop.ledger.approve(run.pending[0].id, by="maria", arguments={"amount": 50})

    run = agent.resume(run.id)

    assert run.status == "completed"
    assert run.text == "Our staff changed the request. Done: refund order ord_1001 ($200) with amount 50."
    assert '"amount":"50"' in shop.model.requests[-1].messages[-1].text


def test_two_approvers_are_two_people_and_an_edit_starts_the_count_again(ledger_url):  # noqa: F811
    shop = Shop(ledger_url, approvers=2)
    first = shop.ask(amount=150)

    assert [shop.ledger.approve(first.id, by=by).status for by in ("maria", " Maria")] == ["pending"] * 2
    edit = shop.ledger.approve(first.id, by="joe", arguments={"amount": 140})
    assert (shop.gate.resume(edit.id).status, [vote.by for vote in edit.votes]) == ("pending", ["joe"])
    assert shop.gate.resume(shop.ledger.approve(edit.id, by="maria").id).status == "ok"
    assert shop.refunds == [("ord_1001", 140)]


def test_an_edit_cannot_get_round_a_second_approver(ledger_path):
    shop = Shop(ledger_path, approvers=lambda amount: 2 if amount > 180 else 1)
    edit = shop.ledger.approve(shop.ask(amount=150).id, by="maria", arguments={"amount": 190})

    assert (shop.gate.resume(edit.id).status, shop.ledger.call(edit.id).approvers) == ("pending", 2)
    assert shop.ledger.approve(edit.id, by="maria").status == "pending"
    assert shop.gate.resume(shop.ledger.approve(edit.id, by="joe").id).status == "ok"


@pytest.mark.parametrize("answer", [0, None, True, "2", 1.5])
def test_a_number_of_approvers_that_is_none_stops_the_call(ledger_path, answer):
    assert Shop(ledger_path, approvers=lambda: answer).ask(amount=150).status == "rejected"
    with pytest.raises(DeclarationError, match="approvers"):
        Shop(ledger_path, approvers=answer)


def test_one_denial_ends_it_and_its_note_is_for_staff(ledger_path):
    shop = Shop(ledger_path, approvers=2)
    agent = shop.agent(call("refund_order", order="ord_1001", amount=150), "It waits.", "Sorry.")
    run = agent.run("Refund ord_1001", scope=ANN)
    shop.ledger.approve(run.pending[0].id, by="joe")
    denied = shop.ledger.deny(run.pending[0].id, by="maria", reason="It is too late.", note="Suspected fraud")

    text = agent.resume(run.id).text

    assert denied.moves[-1].note == "Suspected fraud"
    assert "too late" in text
    assert "fraud" not in text + str(shop.ledger.messages(run.conversation))


def test_nobody_decides_past_what_the_customer_said_in_any_conversation(shop):
    waiting = shop.ask(amount=150)
    shop.ask(amount=150, conversation="c2", history=said("Hello", "Refund ord_1001"))
    assert shop.ledger.said_since(waiting.id) == []
    later = said("Hello", "Refund ord_1001", "Do NOT refund it", "Thanks")
    shop.gate.verdict(conversation="c2", scope=ANN, history=later)

    with pytest.raises(NewMessagesError) as raised:
        shop.ledger.approve(waiting.id, by="maria", seen=0)

    assert [(each.conversation, each.text) for each in raised.value.said] == [
        ("c2", "Do NOT refund it"),
        ("c2", "Thanks"),
    ]
    assert shop.ledger.deny(waiting.id, by="maria", seen=2).status == "denied"


def test_a_settlement_can_be_corrected_and_a_retry_is_then_asked_about_again(ledger_url):  # noqa: F811
    shop = Shop(ledger_url, pay=lambda *_: 1 / 0)
    lost = shop.ledger.settle(shop.ask(amount=60).id, happened=False, by="maria")
    retry = shop.ledger.approve(shop.ask(amount=60).id, by="maria")

    with pytest.raises(DecisionError, match="maria"):
        shop.ledger.settle(lost.id, happened=True, by="joe", was="unknown")
    assert shop.ledger.settle(lost.id, happened=True, by="joe").status == "ok"

    assert (shop.gate.resume(retry.id).status, len(shop.refunds)) == ("pending", 1)
    assert shop.ask(amount=50).status == "pending"


def test_what_a_function_itself_reported_cannot_be_settled(shop):
    with pytest.raises(DecisionError):
        shop.ledger.settle(shop.ask().id, happened=False, by="maria")


@pytest.mark.parametrize("failure", [lambda: 1 / 0, lambda: {"ok": False}, lambda: False])
def test_a_worker_tells_staff_until_that_has_worked(shop, failure):
    answers, told = [failure, lambda: None], []
    shop.gate = Gate(
        shop.tools, ledger=shop.ledger, on_pending=lambda one: (told.append(one.id), answers.pop(0)())[1]
    )
    waiting = shop.ask(amount=150)

    for _ in range(3):
        shop.gate.resume_ready()

    assert told == [waiting.id] * 2


def test_staff_are_not_told_of_a_call_that_no_longer_waits(shop):
    told, waiting, denied = [], shop.ask(amount=150), shop.ask(amount=160)
    shop.ledger.deny(denied.id, by="maria")

    Gate(shop.tools, ledger=shop.ledger, on_pending=told.append).resume_ready()

    assert [each.id for each in told] == [waiting.id]
