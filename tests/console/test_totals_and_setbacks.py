"""The approver sees where a call stands against its limits, and why an approved call did not run."""

from datetime import timedelta

import pytest

from groundcall import Limit
from tests.console.staff import links, lose_the_answer
from tests.support.shop import Shop

PER_ORDER = Limit("amount", 100, per="order")


def approved(shop, *arguments, **options):
    return shop.ledger.approve(shop.ask(*arguments, **options).id, by="maria")


def test_the_queue_and_the_page_show_each_total_and_its_limit(ledger_path, maria):
    weekly = Limit(None, 5, per="customer_id", within=timedelta(days=7), name="<b>refunds")
    shop = Shop(ledger_path, needs_approval=PER_ORDER, check=weekly)
    shop.ask(amount=35)
    waiting = shop.ask(amount="70.50")

    for path in ("/approvals", f"/calls/{waiting.id}"):
        page = maria.read(path)
        assert "Over the limit. amount per order: 105.50 with this call; the limit is 100" in page
        assert "Within the limit. <b>refunds per customer_id within 7 days: 2 with this call" in page


def test_an_approved_call_that_nobody_has_tried_is_no_setback(shop, maria):
    call = approved(shop, amount=150)
    shop.ask("ord_1002", 9000)  # Rejected, and never approved.
    shop.ledger.deny(approved(shop, "ord_1003", 150).id, by="joe")

    assert "Approved, and not done" not in maria.read("/approvals")
    assert "could not run" not in maria.read(f"/calls/{call.id}")


def test_a_call_that_was_left_says_why_until_it_has_run(shop, maria):
    call = approved(shop, amount=150, deps=object())
    why = "It is approved, but could not run. It was asked for with deps="

    shop.gate.resume(call.id)
    assert why in maria.read("/approvals")
    assert why in maria.read(f"/calls/{call.id}")
    assert f"/calls/{call.id}" in links(maria.get("/approvals"))

    assert shop.gate.resume(call.id, deps=object()).status == "ok"
    assert why not in maria.read("/approvals") + maria.read(f"/calls/{call.id}")


def test_a_call_that_is_blocked_links_to_the_unknown_one(ledger_path, maria):
    shop = Shop(ledger_path, pay=lose_the_answer)
    call = approved(shop, amount=150)
    unknown = shop.ask(amount=5)

    shop.gate.resume(call.id)

    for path in ("/approvals", f"/calls/{call.id}"):
        assert links(maria.get(path), "See that call") == [f"/calls/{unknown.id}"]


@pytest.mark.parametrize(
    ("deploy", "why"),
    [
        ({"version": "2"}, "The tool's version has changed"),
        ({"check": Limit("amount", 120, name="payouts")}, "It would go over the limit on payouts (120)."),
    ],
)
def test_a_call_that_was_voided_says_why(shop, ledger_path, maria, deploy, why):
    call = approved(shop, amount=150)

    Shop(ledger_path, **deploy).gate.resume(call.id)

    for path in ("/approvals", f"/calls/{call.id}"):
        assert f"It was approved, but will not run. {why}" in maria.read(path)
