import threading
import time
from datetime import date
from decimal import Decimal
from typing import Literal

import pytest

from groundcall import Gate, Ledger, tool
from groundcall.testing import call as asks
from tests.console.staff import form, links, listed, lose_the_answer, words
from tests.support.shop import ANN, Shop


def test_an_approval_names_the_person_and_executes_nothing(ledger_url, visit):
    shop = Shop(ledger_url)
    call = shop.ask(amount=150)

    page = visit(shop.ledger).decide(call, "approve", by="the boss")

    assert "Approved by maria" in words(page)
    assert shop.ledger.call(call.id).approved_by == "maria"
    assert shop.refunds == []
    shop.gate.resume(call.id)
    assert shop.refunds == [("ord_1001", Decimal(150))]


def test_a_denial_carries_its_reason_to_the_model(shop, maria):
    call = shop.ask(amount=150)

    maria.decide(call, "deny", reason=" Déjà remboursé & closed ")

    denied = shop.gate.resume(call.id)
    assert (denied.status, denied.moves[-1].by) == ("denied", "maria")
    assert "Déjà remboursé & closed" in denied.reply


def test_an_approval_can_be_taken_back_before_it_runs(shop, maria):
    call = shop.ask(amount=150)
    maria.decide(call, "approve")

    maria.decide(call, "deny")

    assert shop.gate.resume(call.id).status == "denied"


@pytest.mark.parametrize(("answer", "status"), [("yes", "ok"), ("no", "failed")])
def test_settling_unblocks_the_record(ledger_url, visit, answer, status):
    shop = Shop(ledger_url, pay=lose_the_answer)
    call, maria = shop.ask(), visit(shop.ledger)
    assert "ord_1001" in maria.read("/unknown")

    maria.decide(call, "settle", happened=answer, reason="Saw the statement")

    move = shop.ledger.call(call.id).moves[-1]
    assert (move.status, move.by, move.reason) == (status, "maria", "Saw the statement")
    assert "No outcome is unknown" in maria.read("/unknown")
    assert shop.ask(amount=11).blocked_by is None


def test_settling_has_no_default_answer(ledger_url, visit):
    shop = Shop(ledger_url, pay=lose_the_answer)
    call = shop.ask()

    assert visit(shop.ledger).decide(call, "settle").status_code == 400
    assert shop.ledger.call(call.id).status == "unknown"


def test_a_function_that_still_runs_cannot_be_said_not_to_have_happened(ledger_url, visit):
    finish = threading.Event()
    shop = Shop(ledger_url, pay=lambda *_: finish.wait(30), timeout=0.05)
    call = shop.ask()
    try:
        page = visit(shop.ledger).decide(call, "settle", happened="no")
        assert page.status_code == 409
        assert "still running" in words(page)
        assert shop.ledger.call(call.id).status == "unknown"
    finally:
        finish.set()


@pytest.mark.parametrize("mine", ["approve", "deny"])
@pytest.mark.parametrize(("theirs", "status"), [("approve", "approved"), ("deny", "denied")])
def test_a_decision_on_a_stale_page_says_who_was_first(shop, maria, mine, theirs, status):
    call = shop.ask(amount=150)
    stale = maria.get(f"/calls/{call.id}")
    first = getattr(shop.ledger, theirs)(call.id, by="tom")

    page = maria.submit(stale, mine, note="Called the bank")

    assert page.status_code == 409
    assert "Your decision was not recorded" in words(page)
    assert f"The latest decision: {status.capitalize()} by tom" in words(page)
    assert "Called the bank" in page.text
    assert shop.ledger.call(call.id).moves == first.moves


def test_an_approval_after_expiry_is_refused(ledger_url, visit):
    days = 0
    shop = Shop(Ledger(ledger_url, clock=lambda: time.time() + days * 86_400))
    call, maria = shop.ask(amount=150), visit(shop.ledger)
    stale = maria.get(f"/calls/{call.id}")
    days = 8

    page = maria.submit(stale, "approve")

    assert page.status_code == 409
    assert "nobody decided in time" in words(page)
    assert "Nothing is waiting" in maria.read("/approvals")


def test_a_second_click_is_no_error_even_after_the_refund(shop, maria):
    call = shop.ask(amount=150)
    page = maria.get(f"/calls/{call.id}")
    maria.submit(page, "approve")
    shop.gate.resume(call.id)

    again = maria.submit(page, "approve")

    assert again.status_code == 200
    assert "not recorded" not in words(again)
    assert len(shop.refunds) == 1


@pytest.mark.parametrize("is_deployed", [False])
def test_an_unreachable_ledger_gets_a_page_and_then_recovers(shop, maria, ledger_path):
    call = shop.ask(amount=150)
    opened = maria.get(f"/calls/{call.id}")
    shop.ledger.close()
    kept = ledger_path.rename(ledger_path.with_name("kept.db"))
    ledger_path.mkdir()

    listing, decision = maria.get("/approvals"), maria.submit(opened, "approve")

    assert (listing.status_code, decision.status_code) == (503, 503)
    assert "The ledger cannot be reached" in words(listing)
    assert "may not have been recorded" in words(decision)
    ledger_path.rmdir()
    kept.rename(ledger_path)
    assert "Approved by maria" in words(maria.submit(opened, "approve"))


def asked_in_a_chat(shop, *later):
    agent = shop.agent(asks(shop.refund, order="ord_1001", amount=150), "It waits.", *["I see."] * 70)
    run = agent.run("Refund ord_1001", scope=ANN, conversation="chat")

    def write(*texts):
        for text in texts:
            agent.run(text, scope=ANN, conversation="chat")

    write(*later)
    return run.pending[0], write


@pytest.mark.parametrize(
    ("action", "more"), [("approve", {}), ("deny", {}), ("edit", {"argument.amount": "120"})]
)
def test_a_message_that_came_after_the_page_stops_the_decision_once(shop, maria, action, more):
    call, write = asked_in_a_chat(shop, "Any news?")
    opened = maria.get(f"/calls/{call.id}")
    write("Stop, the parcel has come")

    refused = maria.submit(opened, action, note='Rang "them"', **more)

    assert refused.status_code == 409
    assert "the customer wrote Any news? Stop, the parcel has come Note for staff" in words(refused)
    assert shop.ledger.call(call.id).status == "pending"
    assert form(refused, action)[1].items() >= {"note": 'Rang "them"', **more}.items()
    assert maria.submit(refused, action).status_code == 200
    assert shop.ledger.call(call.id).status != "pending"


@pytest.mark.parametrize(("later", "code"), [((), 200), (("Never mind",), 409)])
def test_a_form_without_seen_has_seen_nothing(shop, maria, later, code):
    call, _ = asked_in_a_chat(shop, *later)
    address, fields = form(maria.get(f"/calls/{call.id}"), "approve")

    assert maria.post(address, data={"csrf": fields["csrf"]}).status_code == code


def test_every_later_message_is_above_the_buttons_from_any_chat_and_however_far_back(shop, maria):
    first = shop.agent(asks(shop.refund, order="ord_1001", amount=150), "It waits.", "I see.")
    first.run("Refund ord_1001 please", scope=ANN, conversation="phone")
    first.run("Actually, keep the money", scope=ANN, conversation="phone")
    call, _ = asked_in_a_chat(shop, "Do not pay it", *(f"Chatter {n}" for n in range(60)))

    above = maria.read(f"/calls/{call.id}").partition("Approve refund_order")[0]

    assert "Actually, keep the money" in above
    assert "In another conversation, chat Do not pay it" in above.replace(" ,", ",")
    assert above.count("Chatter") == 60


def test_a_note_is_for_staff_and_the_reason_for_the_customer(shop, maria):
    call = shop.ask(amount=150)

    page = maria.decide(call, "deny", reason="We need a receipt", note="Third claim this week")

    assert "Note for staff: Third claim this week" in words(page)
    reply = shop.gate.resume(call.id).reply
    assert "We need a receipt" in reply
    assert "Third claim" not in reply


def test_an_edit_pays_the_new_amount_once_however_often_it_is_sent(shop, maria):
    call = shop.ask(amount=150)
    opened = maria.get(f"/calls/{call.id}")

    page = maria.submit(opened, "edit", **{"argument.amount": " 120.10 "})
    again = maria.submit(opened, "edit", **{"argument.amount": "120.10"})
    other = maria.submit(opened, "edit", **{"argument.amount": "130"})

    assert "amount from 150 to 120.10" in words(page)
    assert (again.url, other.status_code) == (page.url, 409)
    shop.gate.resume(shop.ledger.call(call.id).replaced_by)
    assert shop.refunds == [("ord_1001", Decimal("120.10"))]


@pytest.mark.parametrize(
    ("amount", "why"), [("1,5", "a number such as"), ("1.200", "two ways"), ("150", "You changed no value")]
)
def test_an_edit_that_does_not_fit_decides_nothing_and_keeps_the_field(shop, maria, amount, why):
    call = shop.ask(amount=150)

    page = maria.decide(call, "edit", **{"argument.amount": amount})

    assert page.status_code == 400
    assert why in words(page)
    assert form(page, "edit")[1]["argument.amount"] == amount
    assert shop.ledger.call(call.id).status == "pending"


@pytest.mark.parametrize(
    ("name", "typed", "value"),
    [
        ("speed", "fast", "fast"),
        ("boxes", "3", 3),
        ("insured", "true", True),
        ("labels", '["fragile"]', ["fragile"]),
        ("day", "", None),
        ("day", "2027-05-06", date(2027, 5, 6)),
        ("memo", "Ring\r\ntwice", "Ring\ntwice"),
    ],
)
def test_each_kind_of_parameter_can_be_edited_and_the_others_stay(ledger_url, visit, name, typed, value):
    shipped = []

    @tool(effect="write", needs_approval=True)
    def ship(
        speed: Literal["slow", "fast"],
        boxes: int,
        labels: list[str],
        day: date | None,
        memo: str,
        insured: bool,
    ):
        """Ship a parcel."""
        shipped.append(
            {"speed": speed, "boxes": boxes, "labels": labels, "day": day, "memo": memo, "insured": insured}
        )

    asked = {
        "speed": "slow",
        "boxes": 1,
        "labels": ["a"],
        "day": date(2027, 1, 2),
        "memo": "\nA\r\n\u00ad<b>",
        "insured": False,
    }
    gate = Gate([ship], ledger=ledger_url)
    call = gate.call("ship", asked | {"day": "2027-01-02"}, conversation="c")

    visit(gate.ledger).decide(call, "edit", **{f"argument.{name}": typed}).raise_for_status()

    gate.resume(gate.ledger.call(call.id).replaced_by)
    assert shipped == [asked | {name: value}]


def test_two_approvers_see_each_others_votes(ledger_url, visit):
    shop = Shop(ledger_url, approvers=2)
    call, maria, tom = shop.ask(amount=150), visit(shop.ledger), visit(shop.ledger, "tom")
    toms_page = tom.get(f"/calls/{call.id}")

    page = maria.decide(call, "approve", note="Photo seen")

    assert "You have approved this. It waits for 1 more." in words(page)
    assert "1 of 2 approvals" in tom.read("/approvals")
    assert "Approvals: 1 of 2 Approved by maria" in tom.read(f"/calls/{call.id}")
    tom.submit(toms_page, "approve").raise_for_status()
    assert shop.ledger.call(call.id).status == "approved"


def test_a_wrong_settlement_is_corrected_and_its_retry_is_not_approved_unwarned(ledger_url, visit):
    shop = Shop(ledger_url, pay=lose_the_answer)
    call, maria = shop.ask(), visit(shop.ledger)
    maria.decide(call, "settle", happened="no")
    retry = Shop(ledger_url).ask(conversation="c2")
    opened = maria.get(f"/calls/{retry.id}")
    assert "a check found that it did not happen" in words(opened)
    assert "does it again" not in words(opened)

    page = maria.decide(call, "settle", reason="It is on the statement")

    assert "maria corrected this: it happened" in words(page)
    refused = maria.submit(opened, "approve")
    assert refused.status_code == 409
    assert "Approving does it again" in words(refused)


def test_two_people_who_settle_at_once_do_not_correct_each_other(ledger_url, visit):
    shop = Shop(ledger_url, pay=lose_the_answer)
    call, maria = shop.ask(), visit(shop.ledger)
    opened = maria.get(f"/calls/{call.id}")
    shop.ledger.settle(call.id, happened=True, by="tom")

    page = maria.submit(opened, "settle", happened="no")

    assert page.status_code == 409
    assert "tom found that it happened" in words(page)
    assert shop.ledger.call(call.id).status == "ok"


def test_calls_that_wait_on_one_record_are_shown_together(shop, maria):
    first, second = shop.ask(amount=190), shop.ask(amount=145, conversation="c2")
    shop.ask("ord_1002", 180)

    assert maria.read("/approvals").count("1 more waiting on this record") == 2
    for call, other in ((first, second), (second, first)):
        page = maria.get(f"/calls/{call.id}")
        assert "Also waiting on these records" in words(page).partition("Approve refund_order")[0]
        assert listed(page) == [other.id]
        assert links(page, "ord_1001") == ["/calls?record=ord_1001"]
