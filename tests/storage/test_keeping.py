"""What the ledger keeps, and what it lets go."""

import stat
import threading
import time
from datetime import timedelta
from decimal import Decimal

import pytest
import sqlalchemy as sa

from groundcall import Gate, Ledger, LedgerError, UsageError, tool
from groundcall.ledger import retention, tables
from groundcall.testing import call
from tests.support.children import Child, approved, die, eventually
from tests.support.shop import ANN, Shop

DAY = 24 * 3600


@pytest.fixture
def now():
    return [time.time()]


@pytest.fixture
def shop(ledger_url, now, bank):
    return Shop(Ledger(ledger_url, clock=lambda: now[0]), pay=bank.pay)


def everything(ledger):
    def read(transaction):
        return [transaction.connection.execute(sa.select(t)).all() for t in tables.metadata.sorted_tables]

    return str([[tuple(row) for row in rows] for rows in ledger.database.read(read)])


def test_another_process_reads_back_the_same_call(ledger_url):
    made = Shop(ledger_url, pay=lambda *_: {"note": "naïve \x00 😀"}).ask(amount="10.10")

    found = Ledger(ledger_url).call(made.id)

    assert found == made
    assert found.arguments["amount"] == Decimal("10.10")
    assert found.result == {"note": "naïve \x00 😀"}


def test_secrets_and_exception_text_are_not_stored(shop, bank):
    assert shop.ask(amount=150).lookups[0].record["total"] == "200"
    bank.before = lambda: {}["sk_live_1"]
    assert shop.ask("ord_1002", deps={"key": "sk_live_2"}).error == "KeyError"

    stored = everything(shop.ledger)

    assert "ord_1002" in stored
    assert "sk_live" not in stored
    assert "tok_secret" not in stored


def test_pages_hold_every_pending_call_once(shop):
    ids = [shop.ask(amount=101 + n).id for n in range(5)]

    first = shop.ledger.pending(limit=3)

    assert [call.id for call in (*first, *shop.ledger.pending(after=first[-1].id))] == ids


def test_purging_a_conversation_leaves_nothing_of_it(shop, bank, now):
    agent = shop.agent(call("refund_order", order="ord_1001", amount=10), "Refunded.", lambda _: die())
    agent.run("Refund ord_1001, for Ann Example", scope=ANN, conversation="ann-1", request_id="r1")
    assert Child(lambda: agent.run("Thanks", scope=ANN, conversation="ann-1")).result() == "killed"
    kept = shop.ask("ord_1002", conversation="other")
    now[0] += 60

    assert shop.ledger.purge(conversation="ann-1") == 1

    assert not any(text in everything(shop.ledger) for text in ("ann-1", "Ann Example", "ord_1001"))
    assert shop.ledger.calls() == [kept]


def test_purge_keeps_what_is_open_or_recent(shop, bank, now):
    shop.ask("ord_1001", 10, conversation="old")
    shop.ask("ord_1001", 150, conversation="pending")
    late = shop.ask("ord_1002", 150, conversation="resumed")
    bank.before = lambda: 1 / 0
    shop.ask("ord_1003", 10, conversation="unknown")
    bank.before = lambda: None
    now[0] += 5 * DAY
    shop.gate.resume(shop.ledger.approve(late.id, by="maria").id)

    assert shop.ledger.purge(timedelta(days=2)) == 1
    assert list(shop.ledger.conversations()) == ["pending", "resumed", "unknown"]
    now[0] += 5 * DAY
    assert shop.ledger.purge(timedelta(days=2)) == 2
    assert list(shop.ledger.conversations()) == ["unknown"]


def test_a_write_that_a_purge_overtakes_can_be_purged_later(ledger_url):
    ledger = Ledger(ledger_url)
    shop = Shop(ledger, check=lambda: ledger.purge(conversation="c1") == 1)

    assert shop.ask().status == "ok"

    assert (ledger.purge(conversation="c1"), ledger.calls()) == (1, [])


def test_a_thread_that_ends_after_its_call_was_purged_lets_go(ledger_url, bank):
    shop, done = Shop(ledger_url, pay=bank.pay, timeout=0.1), threading.Event()
    bank.after = done.wait
    try:
        shop.ledger.settle(shop.ask().id, happened=True, by="maria")
        assert shop.ledger.purge(conversation="c1") == 1
    finally:
        done.set()

    eventually(lambda: not shop.ledger.keeper._holders)


def test_an_approval_expires_for_every_process(shop, now):
    id = approved(shop).id
    now[0] += 7 * DAY + 1

    assert (shop.gate.resume(id).status, shop.refunds) == ("expired", [])


def test_a_ledger_in_memory_forgets_the_oldest_conversations(monkeypatch):
    monkeypatch.setattr(retention, "MEMORY_BYTES", 2_000_000)

    @tool(effect="read")
    def dump():
        """A long result."""
        return "x" * 100_000

    gate = Gate([dump])
    for number in range(60):
        gate.call("dump", conversation=f"c{number:02}")

    kept = list(gate.ledger.conversations())
    assert 10 < len(kept) <= 20
    assert kept == [f"c{number}" for number in range(60 - len(kept), 60)]


def test_a_newer_format_is_refused(ledger_url):
    Ledger(ledger_url).database.write(
        lambda t: t.connection.execute(tables.version.update().values(version_num="9999"))
    )

    with pytest.raises(LedgerError, match="Upgrade groundcall"):
        Shop(ledger_url).ask()


def test_only_its_owner_can_read_a_new_file(tmp_path):
    ledger = Ledger(tmp_path / "ledger.db")
    ledger.pending()

    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("misuse", "advice"),
    [
        (lambda: Ledger(lease=0), "above zero"),
        (lambda: Ledger().purge(), "Say what to purge"),
        (lambda: Ledger().purge(90), "timedelta"),
        (lambda: Ledger().purge(timedelta(days=-1)), "timedelta"),
        (lambda: Ledger().pending(limit=-1), "whole number"),
        (lambda: Ledger().call("call_1"), "right ledger"),
        (lambda: Ledger(sa.create_engine("sqlite://")), "engine.url"),
        (lambda: Ledger("mysql://127.0.0.1/shop"), "SQLite or PostgreSQL"),
        (lambda: Ledger("no/such/folder/ledger.db"), "does not exist"),
    ],
)
def test_misuse_is_named(misuse, advice):
    with pytest.raises((UsageError, LedgerError), match=advice):
        misuse()
