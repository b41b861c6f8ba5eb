"""A ledger that fails: before an effect there is no effect, and after one there is no second."""

import asyncio
import contextlib
import itertools
import resource
import sqlite3
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from groundcall import Ledger, LedgerError
from groundcall.ledger import database
from groundcall.testing import call
from tests.support.children import Child, approved, around_commits, eventually, stall, until_paid
from tests.support.postgres import Postgres
from tests.support.shop import ANN, Shop, said

ADVICE = (
    r"\(sqlite.* cannot be used: .* Check that it is unlocked, writable and has space"
    r"|\(postgresql.* cannot be used: .* Check that the URL is right, the server is up, and the role"
)


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(database, "WAIT", 2)


@contextlib.contextmanager
def locked_sqlite(url):
    path = url.removeprefix("sqlite:///")
    with contextlib.closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


@contextlib.contextmanager
def full_sqlite(url):
    """Writes past a limit on the size of files fail as they do on a full disk."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextlib.contextmanager
def locked_postgres(url):
    import psycopg

    with psycopg.connect(url) as other:
        other.execute("LOCK TABLE groundcall.groundcall_calls")
        yield


@contextlib.contextmanager
def full_postgres(url):
    """The server's own error for a full disk, raised by a trigger."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as other:
        other.execute(
            "CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';"
            "CREATE TRIGGER no_space BEFORE INSERT OR UPDATE ON groundcall.groundcall_calls"
            " EXECUTE FUNCTION no_space()"
        )
        yield
        other.execute("DROP FUNCTION no_space CASCADE")


@pytest.fixture(params=["locked", "full"])
def outage(request, ledger_url):
    kinds = {"locked": (locked_postgres, locked_sqlite), "full": (full_postgres, full_sqlite)}
    return lambda: kinds[request.param][ledger_url.startswith("sqlite")](ledger_url)


def stops_before_the_effect(shop, bank, outage):
    id = approved(shop, "ord_1002").id
    with outage():
        with pytest.raises(LedgerError, match=ADVICE):
            shop.ask()
        with pytest.raises(LedgerError, match=ADVICE):
            shop.gate.resume(id)
    assert shop.refunds == []
    assert [shop.ask().status, shop.gate.resume(id).status] == ["ok", "ok"]
    assert bank.paid == ["ord_1001 10", "ord_1002 150"]


def records_the_effect_later(shop, bank, outage):
    with contextlib.ExitStack() as stack:
        bank.after = lambda: stack.enter_context(outage())
        first = shop.ask("ord_1003")
    assert (first.status, first.result) == ("ok", {"refunded": "10"})
    eventually(lambda: shop.ledger.call(first.id).status == "ok")
    assert shop.ask("ord_1003").status == "duplicate"
    assert bank.paid.count("ord_1003 10") == 1


@pytest.mark.parametrize("promise", [stops_before_the_effect, records_the_effect_later])
def test_a_locked_or_full_ledger(ledger_url, bank, outage, promise):
    # In a child, because a limit on files would hit the test runner too.
    assert Child(lambda: promise(Shop(ledger_url, pay=bank.pay), bank, outage)).result() is None


@pytest.mark.heavy("PostgreSQL")
def test_a_server_that_is_down(bank):
    with Postgres() as server:

        @contextlib.contextmanager
        def down():
            server.stop()
            yield
            server.start()

        shop = Shop(server.new_database(), pay=bank.pay)
        stops_before_the_effect(shop, bank, down)
        records_the_effect_later(shop, bank, down)
        with down():
            pass
        assert len(shop.ledger.calls(status="ok")) == 3  # Its pooled connections are all dead.


@pytest.mark.heavy("PostgreSQL")
def test_an_unreachable_ledger_is_named_without_its_password():
    with pytest.raises(LedgerError, match=ADVICE) as raised:
        Shop("postgresql://shop:hunter2@127.0.0.1:9/shop").ask()

    assert "hunter2" not in str(raised.value)


@pytest.mark.heavy("PostgreSQL")
def test_a_client_that_stalls_in_a_transaction_loses_its_row_locks(postgres_url, bank):
    shop = Shop(postgres_url, pay=bank.pay)
    id = approved(shop).id

    def resume():
        stalls = iter([stall])
        around_commits(shop.ledger, before=lambda durable: durable and next(stalls, lambda: None)())
        with contextlib.suppress(LedgerError):
            shop.gate.resume(id)

    with Child(resume) as stalled:
        stalled.wait_until_stalled()
        assert shop.ledger.cancel(id).status == "cancelled"
        stalled.wake()
        stalled.result()
    assert bank.paid == []


@pytest.mark.heavy("PostgreSQL")
def test_the_servers_defaults_do_not_weaken_a_durable_commit(postgres_url):
    lax = "?options=-c synchronous_commit%3Doff -c default_transaction_isolation%3Dserializable"
    query = "SELECT current_setting('synchronous_commit'), current_setting('transaction_isolation')"

    def settings(durable):
        write = Ledger(postgres_url + lax).database.write
        return write(lambda t: t.connection.exec_driver_sql(query).one(), durable=durable)

    assert settings(durable=False) == ("off", "read committed")
    assert settings(durable=True) == ("on", "read committed")


def test_a_file_that_is_no_ledger_is_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("Dear diary, " * 100)
    shop = Shop(path)

    with pytest.raises(LedgerError, match="not a database"):
        shop.ask()

    assert (shop.refunds, path.read_text()) == ([], "Dear diary, " * 100)


def fail_once(ledger, side, number):
    """Make the numbered commit raise, `before` or `after` it lands. The list says whether it came to that."""
    numbers, failed = itertools.count(), []

    def fail(durable):
        if next(numbers) == number:
            failed.append(True)
            raise ledger.database._errors[1]("the connection was lost")

    around_commits(ledger, **{side: fail})
    return failed


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize("door", ["call", "resume", "run"])
def test_each_commit_may_fail_once(ledger_url, bank, door, side):
    for number in itertools.count():
        amount = 101 + number
        shop = Shop(ledger_url, pay=bank.pay, needs_approval=door == "resume")
        ask = call("refund_order", order="ord_1001", amount=amount)
        agent = shop.agent(*[until_paid(ask)] * 9)
        id = approved(shop, amount=amount).id if door == "resume" else None
        failed = fail_once(shop.ledger, side, number)

        for _ in range(2):
            with contextlib.suppress(LedgerError):
                if door == "run":
                    agent.run("Refund ord_1001", scope=ANN, request_id=str(number))
                else:
                    shop.gate.resume(id) if id else shop.ask(amount=amount)
            eventually(lambda shop=shop: not shop.ledger.keeper._holders)

        made = [call for call in shop.ledger.calls() if call.arguments["amount"] == amount]
        assert {call.status for call in made} <= {"ok", "duplicate", "failed"}
        assert bank.paid.count(f"ord_1001 {amount}") == sum(call.status == "ok" for call in made) == 1
        if not failed:
            break
    assert number >= 3


def test_an_outcome_that_is_still_owed_is_saved_at_exit(tmp_path):
    script = f"""
import contextlib, sqlite3
from groundcall.ledger import database
from tests.support.shop import Shop
database.WAIT = 0.1
other = sqlite3.connect({str(tmp_path / "ledger.db")!r}, isolation_level=None, check_same_thread=False)
Shop({str(tmp_path / "ledger.db")!r}, pay=lambda *_: bool(other.execute("BEGIN IMMEDIATE"))).ask()
other.close()
"""
    root = Path(__file__).parents[2]
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=root, capture_output=True, text=True, check=True
    )

    assert "will be recorded later" in done.stderr
    assert [call.status for call in Ledger(tmp_path / "ledger.db").calls()] == ["ok"]


@pytest.mark.parametrize("worker_only", [False, True])
async def test_a_cancellation_during_the_running_commit_keeps_the_approval(ledger_url, worker_only):
    shop = Shop(ledger_url, worker_only=worker_only)
    waiting = shop.ask() if worker_only else approved(shop)
    loop, first = asyncio.get_running_loop(), iter([True])

    def cancel(durable):
        if durable and next(first, False):
            delivered = threading.Event()
            loop.call_soon_threadsafe(lambda: (task.cancel(), delivered.set()))
            delivered.wait()

    around_commits(shop.ledger, after=cancel)
    task = asyncio.create_task(shop.gate.aresume_ready())
    with pytest.raises(asyncio.CancelledError):
        await task

    assert (shop.ledger.call(waiting.id).status, shop.refunds) == ("approved", [])
    assert [call.status for call in await shop.gate.aresume_ready()] == ["ok"]


def test_a_loop_that_ends_during_a_write_leaves_it_to_its_thread(ledger_url, bank):
    shop, done = Shop(ledger_url, pay=bank.pay), threading.Event()
    bank.after = done.wait

    async def main():
        arguments = {"order": "ord_1001", "amount": 10}
        task = asyncio.create_task(
            shop.gate.acall("refund_order", arguments, scope=ANN, history=said("ord_1001"))
        )
        await asyncio.to_thread(eventually, lambda: bank.paid)
        return task

    try:
        assert asyncio.run(main()).cancelled()
        assert [call.status for call in shop.ledger.calls()] == ["unknown"]
    finally:
        done.set()
    eventually(lambda: shop.ledger.calls(status="ok"))
