"""Working through the queues."""

import threading
import time

from groundcall import Gate, Ledger, ToolError
from tests.console.staff import links, listed, words
from tests.support.children import eventually
from tests.support.shop import ANN, BOB, Shop, said


def test_paging_goes_both_ways_and_keeps_the_filter(shop, maria):
    ids = [shop.ask(amount=101 + n).id for n in range(45)]
    shop.ask("ord_2001", 150, scope=BOB, conversation="bob")

    pages = [maria.get("/approvals?customer=c_ann")]
    for label in ("Newer", "Newer", "Older", "Older"):
        pages.append(maria.get(links(pages[-1], label)[0]))

    assert [listed(page) for page in pages] == [ids[:20], ids[20:40], ids[40:], ids[20:40], ids[:20]]
    assert links(pages[2], "Newer") == links(pages[0], "Older") == links(pages[4], "Older") == []


def test_an_empty_page_says_what_still_waits(shop, maria):
    ids = [shop.ask(amount=101 + n).id for n in range(21)]
    (last_page,) = links(maria.get("/approvals"), "Newer")
    shop.ledger.deny(ids[-1], by="tom")

    page = maria.get(last_page)

    assert "20 more are in this queue" in words(page)
    assert links(page, "first page") == ["/approvals"]
    assert "None of the 20 in this queue matches" in maria.read("/approvals?customer=c_bob")


def test_each_decision_offers_the_next_call_that_matches_until_none_is_left(ledger_url, visit):
    shop = Shop(ledger_url, approvers=2)
    first = shop.ask(amount=150)
    shop.ask("ord_2001", 150, scope=BOB, conversation="bob")
    second, third = shop.ask("ord_1002", 150), shop.ask("ord_1003", 150)
    maria = visit(shop.ledger)
    page = maria.get(links(maria.get("/approvals?customer=c_ann"), "Review")[1])

    opened = []
    for action, typed in (("edit", {"argument.amount": "140"}), ("approve", {}), ("deny", {})):
        opened.append(page.url.path.rpartition("/")[2])
        decided = maria.submit(page, action, **typed)
        page = next((maria.get(link) for link in links(decided, "Next call")), None)

    assert opened == [second.id, third.id, first.id]
    assert page is None
    assert links(decided, "Back to the queue") == ["/approvals?customer=c_ann"]


def test_a_call_that_fails_after_its_approval_is_stuck(ledger_url, visit):
    def decline(order, amount):
        raise ToolError("The card has been closed.")

    shop = Shop(ledger_url, pay=decline)
    call, maria = shop.ask(amount=150), visit(shop.ledger)
    maria.decide(call, "approve")
    shop.gate.resume(call.id)

    assert "Approved, but it failed The card has been closed." in maria.read("/stuck")


def test_a_write_that_hangs_is_stuck_after_a_while(ledger_url, visit):
    finish, ahead = threading.Event(), 0
    ledger = Ledger(ledger_url, lease=3600, clock=lambda: time.time() + ahead)
    shop, maria = Shop(ledger, pay=lambda *_: finish.wait(60)), visit(ledger)
    asking = threading.Thread(target=shop.ask)
    asking.start()
    try:
        eventually(lambda: shop.refunds)
        assert "Nothing is stuck" in maria.read("/stuck")
        ahead = 600
        assert "Running for too long" in maria.read("/stuck?record=ord_1001")
    finally:
        finish.set()
        asking.join()
    assert "Nothing is stuck" in maria.read("/stuck")


def test_a_call_of_which_staff_could_not_be_told_is_stuck_until_it_is_decided(shop, maria):
    def tell(call):
        raise ConnectionError

    shop.ask("ord_1002", 150)
    gate = Gate(shop.tools, ledger=shop.ledger, on_pending=tell)
    arguments = {"order": "ord_1001", "amount": 150}
    call = gate.call("refund_order", arguments, scope=ANN, conversation="c2", history=said("ord_1001"))

    page = maria.get("/stuck")
    assert listed(page) == [call.id]
    assert "Staff could not be notified" in words(page)
    decided = maria.submit(maria.get(links(page, "Open")[0]), "approve")
    assert "Nothing is stuck" in maria.read(links(decided, "Back to the queue")[0])
