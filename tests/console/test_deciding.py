import threading
import time
from decimal import Decimal

import pytest

from groundcall import Ledger
from tests.console.staff import lose_the_answer, words
from tests.support.shop import Shop


def test_an_approval_names_the_person_and_executes_nothing(ledger_url, visit):
    shop = Shop(ledger_url)
    call = shop.ask(amount=150)

    page = visit(shop.ledger).decide(call, "approve", by="the boss")

    assert "approved by maria" in words(page)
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
def test_settling_unblocks_the_record(ledger_path, visit, answer, status):
    shop = Shop(ledger_path, pay=lose_the_answer)
    call, maria = shop.ask(), visit(shop.ledger)
    assert "ord_1001" in maria.read("/unknown")

    maria.decide(call, "settle", happened=answer, reason="Saw the statement")

    move = shop.ledger.call(call.id).moves[-1]
    assert (move.status, move.by, move.reason) == (status, "maria", "Saw the statement")
    assert "No outcome is unknown" in maria.read("/unknown")
    assert shop.ask(amount=11).blocked_by is None


def test_settling_has_no_default_answer(ledger_path, visit):
    shop = Shop(ledger_path, pay=lose_the_answer)
    call = shop.ask()

    assert visit(shop.ledger).decide(call, "settle").status_code == 400
    assert shop.ledger.call(call.id).status == "unknown"


def test_a_function_that_still_runs_cannot_be_said_not_to_have_happened(ledger_path, visit):
    finish = threading.Event()
    shop = Shop(ledger_path, pay=lambda *_: finish.wait(30), timeout=0.05)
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

    page = maria.submit(stale, mine)

    assert page.status_code == 409
    assert "Your decision was not recorded" in words(page)
    assert f"It is now {status} by tom" in words(page)
    assert shop.ledger.call(call.id).moves == first.moves


def test_an_approval_after_expiry_is_refused(ledger_path, visit):
    days = 0
    shop = Shop(Ledger(ledger_path, clock=lambda: time.time() + days * 86_400))
    call, maria = shop.ask(amount=150), visit(shop.ledger)
    stale = maria.get(f"/calls/{call.id}")
    days = 8

    page = maria.submit(stale, "approve")

    assert page.status_code == 409
    assert "It is now expired" in words(page)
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
    assert "approved by maria" in words(maria.submit(opened, "approve"))
