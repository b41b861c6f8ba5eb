"""Staff find a call by anything that they know of it."""

import re
from datetime import timedelta
from typing import Annotated

import pytest

from groundcall import Gate, Ledger, tool
from groundcall.console import Access
from groundcall.ledger import search
from groundcall.testing import call as asks
from groundcall.watch import Watcher
from tests.console.staff import links, listed, words
from tests.support.shop import ANN, BOB, Shop, orders
from tests.watch.traffic import START, Traffic


def test_the_box_and_the_filters_find_calls_runs_and_what_waits(ledger_url, visit):
    now = START
    shop = Shop(Ledger(ledger_url, clock=lambda: now.timestamp()))

    def chat(scope, request):
        return shop.agent(request, "Well.").run("ord_1001 ord_2001 ord_77", scope=scope)

    ann = chat(ANN | {"shop": "Blue Door"}, asks(shop.refund, order="ord_1001", amount=150))
    now += timedelta(days=1)
    bob = chat(BOB | {"shop": 17}, asks(shop.refund, order="ord_2001", amount=150))
    lost = chat(BOB, asks("get_order", order="ord_77"))
    maria = visit(shop.ledger)

    typed = {
        "c_ann": [ann],
        "Blue Door": [ann],
        "shop=17": [bob],
        "#ORD_2001": [bob],
        "ord_77": [lost],
        "refund_order": [bob, ann],
        "Pending": [bob, ann],
        "order": [lost],
        "2026-03-02": [ann],
        "c_bob refund_order": [bob],
        "tool:get_order 2026-03-03": [lost],
        'customer:"Blue Door" status:pending': [ann],
    }
    for text, runs in typed.items():
        assert listed(maria.get("/find", params={"q": text})) == [run.calls[0].id for run in runs], text
    filters = {
        "customer=c_bob": [lost, bob],
        "customer=shop=Blue Door": [ann],
        "customer=shop=c_bob": [],
        "record=ord_1001": [ann],
        "tool=refund_order&day=2026-03-03": [bob],
        "failing=order": [lost],
        "q=tool:get_order&tool=refund_order": [],
    }
    for query, runs in filters.items():
        assert listed(maria.get(f"/runs?{query}")) == [run.id for run in runs], query
        assert listed(maria.get(f"/calls?{query}")) == [run.calls[0].id for run in runs], query
        assert listed(maria.get(f"/approvals?{query}")) == [call.id for run in runs for call in run.pending]
    for path in ("/calls", "/runs", "/approvals"):
        assert re.search(r"customer_id c_ann shop Blue Door .*2026-03-02 09:00", maria.read(path))


def test_a_customer_who_only_talked_is_found_among_the_runs(shop, maria):
    run = shop.agent("Hello.").run("Hi", scope=BOB)

    assert listed(maria.get("/find?q=c_bob")) == [run.id]


@pytest.mark.parametrize(
    "query", ["day=tuesday", "q=2026-13-40", "until=9999-12-31T23:59-05:00", "q=" + "a+" * 9]
)
def test_a_filter_that_cannot_be_read_is_refused_and_not_dropped(maria, query):
    assert maria.get(f"/calls?{query}").status_code == 400


def test_odd_text_in_a_filter_stays_text(shop, maria):
    shop.ask()

    for name in ("q", "customer", "record", "tool", "status", "failing", "conversation", "after", "before"):
        for path in ("/calls", "/runs", "/stuck"):
            page = maria.get(path, params={name: "\0%_'\"><script>"}).raise_for_status()
            assert "<script>" not in page.text


def test_every_figure_and_finding_leads_to_what_it_counts(ledger_url, visit):
    traffic = Traffic(ledger_url)
    traffic.send(1, "ord_7")
    traffic.time += 9 * 86_400
    traffic.send(2, more={"coupon": "SPRING"})
    traffic.send(3, "ord_8", tool="track_order")
    traffic.break_down()
    Watcher(traffic.ledger).check()
    maria = visit(traffic.ledger)
    page = maria.get("/")

    def counted(label):
        return len(listed(maria.get(links(page, label)[0])))

    assert counted("11 of 163 lookups") == 11
    assert counted("2 of 165 identifiers") == 2
    assert counted("5.0%") == 8
    assert counted("The failures since then") == counted("The calls since then") == 8
    bars = re.findall(r"<title>(From [^<]*, (\d+) of \d+)</title>", page.text)
    assert len(bars) > 1
    assert all(counted(title) == int(count) for title, count in bars)


def test_a_row_shows_the_identifier_that_was_not_found(ledger_url, visit):
    shop = Shop(ledger_url)

    def pack(a: int, b: int, c: int, d: int, e: int, parcel: Annotated[str, orders]):
        """Pack an order."""

    arguments = dict.fromkeys("abcde", 1) | {"parcel": "ord_404"}
    Gate([tool(pack, effect="read")], ledger=shop.ledger).call("pack", arguments, scope=ANN)

    assert "parcel ord_404 not found" in visit(shop.ledger).read("/calls")


@pytest.mark.parametrize(
    "person", ["maria", Access("nora", scopes=[ANN, BOB], tools=["get_order", "track_order"])]
)
def test_a_search_that_gives_up_says_so_and_goes_on_where_it_stopped(ledger_url, visit, monkeypatch, person):
    monkeypatch.setattr(search, "STRETCH", 4)
    traffic = Traffic(ledger_url)
    for turn in range(15):
        traffic.send(1, "ord_9")
        traffic.send(1, "ord_9" if turn in (0, 1, 6) else "ord_1001", tool="track_order")
    wanted = [
        call.id for call in traffic.ledger.calls() if call.tool == "track_order" and call.status != "ok"
    ]
    maria = visit(traffic.ledger, person)

    page = maria.get("/calls?tool=track_order&failing=order")
    assert "Nothing matches in the part of the ledger that has been searched" in words(page)
    found = []
    while older := links(page, "Older"):
        page = maria.get(older[0])
        found += listed(page)

    assert found == wanted[::-1]
    assert [call.id for call in traffic.ledger.calls(tool="track_order", failing="order")] == wanted
