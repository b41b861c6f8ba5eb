"""The approver sees where a call stands against its limits, and why an approved call did not run."""

from datetime import timedelta

import pytest

from groundcall import Limit
from tests.console.staff import links, listed, lose_the_answer, words
from tests.support.shop import Shop

PER_ORDER = Limit("amount", 100, per="order")


def approved(shop, *arguments, **options):
    return shop.ledger.approve(shop.ask(*arguments, **options).id, by="maria")


def test_the_page_shows_each_total_and_its_limit(ledger_url, maria):
    weekly = Limit(None, 5, per="customer_id", within=timedelta(days=7), name="<b>refunds")
    shop = Shop(ledger_url, needs_approval=PER_ORDER, check=weekly)
    shop.ask(amount=35)
    waiting = shop.ask(amount="70.50")

    page = maria.read(f"/calls/{waiting.id}")
    assert "Over a limit" in maria.read("/approvals")
    assert "Over the limit. amount per order: 105.50 with this call; the limit is 100" in page
    assert "Within the limit. <b>refunds per customer_id within 7 days: 2 with this call" in page


def test_an_approved_call_that_nobody_has_tried_is_no_setback(shop, maria):
    call = approved(shop, amount=150)
    shop.ask("ord_1002", 9000)  # Rejected, and never approved.
    shop.ledger.deny(approved(shop, "ord_1003", 150).id, by="joe")

    assert "Nothing is stuck" in maria.read("/stuck")
    assert "could not run" not in maria.read(f"/calls/{call.id}")


def test_a_call_that_was_left_says_why_until_it_has_run(shop, maria):
    call = approved(shop, amount=150, deps=object())
    why = "It was asked for with deps="

    shop.gate.resume(call.id)
    assert why in maria.read("/stuck")
    assert why in maria.read(f"/calls/{call.id}")
    assert links(maria.get("/approvals"), "1 call is stuck") == ["/stuck"]

    assert shop.gate.resume(call.id, deps=object()).status == "ok"
    assert why not in maria.read("/stuck") + maria.read(f"/calls/{call.id}")


def test_a_call_that_is_blocked_links_to_the_unknown_one(ledger_url, maria):
    shop = Shop(ledger_url, pay=lose_the_answer)
    call = approved(shop, amount=150)
    unknown = shop.ask(amount=5)

    shop.gate.resume(call.id)

    assert listed(maria.get("/stuck")) == [call.id]
    assert links(maria.get(f"/calls/{call.id}"), "See that call") == [f"/calls/{unknown.id}"]


@pytest.mark.parametrize(
    ("deploy", "why"),
    [
        ({"version": "2"}, "The tool's version has changed"),
        ({"check": Limit("amount", 120, name="payouts")}, "It would go over the limit on payouts (120)."),
    ],
)
def test_a_call_that_was_voided_says_why_until_it_is_dismissed(shop, ledger_url, maria, deploy, why):
    call = approved(shop, amount=150)

    Shop(ledger_url, **deploy).gate.resume(call.id)

    for path in ("/stuck", f"/calls/{call.id}"):
        assert "Approved, but it will not run" in maria.read(path)
        assert why in maria.read(path)
    page = maria.decide(call, "dismiss", note="Paid by hand")
    assert "Dealt with by maria" in words(page)
    assert "Nothing is stuck" in maria.read("/stuck")
