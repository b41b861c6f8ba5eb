"""Slow, stalled and dead processes, and how their calls are settled."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundcall import DecisionError, Ledger, LedgerError
from groundcall.testing import call
from tests.support.children import Child, Event, approved, around_commits, die, eventually, stall
from tests.support.shop import ANN, Shop

LEASE = 0.4


def elsewhere(work):
    """As on another machine, where nothing but the lease tells whether a process lives."""

    def run():
        socket.gethostname = lambda: "elsewhere"
        return work()

    return run


def statuses(ledger):
    return [call.status for call in ledger.calls()]


def unknown_call(shop):
    return eventually(lambda: shop.ledger.calls(status="unknown"))[0]


def test_a_slow_tool_keeps_its_lease_and_is_not_started_again(ledger_url, bank):
    shop, done = Shop(Ledger(ledger_url, lease=1.5), pay=bank.pay), Event()
    bank.after = done.wait
    id = approved(shop).id

    with Child(elsewhere(lambda: shop.gate.resume(id).status)) as slow:
        eventually(lambda: bank.paid)
        for _ in range(7):
            time.sleep(0.5)
            assert shop.gate.resume(id).status == shop.ask(amount=150, conversation="c2").status == "running"
        done.set()
        assert slow.result() == "ok"
    assert bank.paid == ["ord_1001 150"]


def test_a_process_that_stalls_before_it_starts_is_fenced_out(ledger_url, bank):
    stalls = []
    shop = Shop(Ledger(ledger_url, lease=LEASE), pay=bank.pay, check=lambda: stall() if stalls else None)

    def sixty():
        stalls.append(True)
        with pytest.raises(LedgerError, match="another one has taken over"):
            shop.ask(amount=60)

    with Child(sixty) as stalled:
        stalled.wait_until_stalled()
        seventy = Shop(ledger_url, pay=bank.pay, check=None)
        assert seventy.ask(amount=70, conversation="c2").status == "ok"
        stalled.wake()
        stalled.result()
    assert bank.paid == ["ord_1001 70"]


def test_a_stalled_function_cannot_be_declared_not_to_have_happened(ledger_url, bank):
    shop = Shop(Ledger(ledger_url, lease=LEASE), pay=bank.pay, reconcile=bank.was_paid)
    bank.before = stall

    with Child(lambda: shop.ask().status) as stalled:
        stalled.wait_until_stalled()
        lost = unknown_call(shop)
        assert shop.gate.resume(lost.id).status == "unknown"
        assert shop.ask(amount=11).blocked_by == lost.id
        with pytest.raises(DecisionError, match="still running"):
            shop.ledger.settle(lost.id, happened=False, by="maria")
        stalled.wake()
        assert stalled.result() == "ok"
    assert shop.ledger.call(lost.id).result == {"refunded": "10"}
    assert bank.paid == ["ord_1001 10"]


def test_a_late_receipt_sends_an_approved_retry_back(ledger_url, bank):
    shop = Shop(Ledger(ledger_url, lease=LEASE), pay=bank.pay)
    bank.before = stall

    with Child(elsewhere(lambda: shop.ask().status)) as stalled:
        stalled.wait_until_stalled()
        lost = shop.ledger.settle(unknown_call(shop).id, happened=False, by="maria")
        retry = shop.ledger.approve(shop.ask(amount=150).id, by="maria")
        stalled.wake()
        assert stalled.result() == "ok"
    retry = shop.ledger.call(retry.id)
    assert (retry.status, retry.repeat_of) == ("pending", lost.id)


def test_a_late_receipt_from_another_machine_overrules_did_not_happen(ledger_url, bank):
    shop = Shop(Ledger(ledger_url, lease=LEASE), pay=bank.pay)
    bank.before = stall

    with Child(elsewhere(lambda: shop.ask().status)) as stalled:
        stalled.wait_until_stalled()
        lost = shop.ledger.settle(unknown_call(shop).id, happened=False, by="maria")
        repeat = shop.ask()
        assert (repeat.status, repeat.repeat_of) == ("pending", lost.id)
        stalled.wake()
        assert stalled.result() == "ok"
    assert [move.status for move in shop.ledger.call(lost.id).moves] == ["unknown", "failed", "ok"]


def test_a_call_that_was_given_up_during_a_stall_is_not_started(ledger_url, bank):
    shop = Shop(Ledger(ledger_url, lease=LEASE), pay=bank.pay)
    id = approved(shop).id

    def resume():
        around_commits(shop.ledger, after=lambda durable: durable and stall())
        return shop.gate.resume(id).status

    with Child(elsewhere(resume)) as stalled:
        stalled.wait_until_stalled()
        shop.ledger.settle(unknown_call(shop).id, happened=False, by="maria")
        stalled.wake()
        assert stalled.result() == "failed"
    assert bank.paid == []


def test_a_run_that_was_taken_over_does_not_repeat_its_write(ledger_url, bank):
    stalls = []
    ledger = Ledger(ledger_url, lease=LEASE)
    shop = Shop(ledger, pay=bank.pay, effect="write", repeatable=True)
    ask = call("refund_order", order="ord_1001", amount=10)
    agent = shop.agent(lambda _: (stalls and stall(), ask)[1], "Refunded.")

    def run():
        stalls.append(True)
        with pytest.raises(LedgerError, match="another one has taken over"):
            agent.run("Refund ord_1001", scope=ANN)

    with Child(run) as stalled:
        stalled.wait_until_stalled()
        time.sleep(LEASE)
        assert agent.resume(ledger.runs()[0].id).status == "completed"
        stalled.wake()
        stalled.result()
    assert bank.paid == ["ord_1001 10"]
    assert ledger.runs()[0].status == "completed"


def test_a_death_on_another_machine_is_known_only_by_the_lease(ledger_url, bank):
    now = [time.time()]
    shop = Shop(Ledger(ledger_url, clock=lambda: now[0]), pay=bank.pay)
    bank.after = die

    assert Child(elsewhere(shop.ask)).result() == "killed"

    assert statuses(shop.ledger) == ["running"]
    now[0] += 31
    assert statuses(shop.ledger) == ["unknown"]


@pytest.mark.parametrize(("happened", "next_status"), [(True, "pending"), (False, "ok")])
def test_settling_unblocks_the_record_and_decides_the_total(ledger_url, bank, happened, next_status):
    shop = Shop(ledger_url, pay=bank.pay)
    bank.before = lambda: 1 / 0
    lost = shop.ask(amount=60)
    bank.before = lambda: None
    assert shop.ask(amount=70).blocked_by == lost.id

    for _ in range(2):
        shop.ledger.settle(lost.id, happened=happened, by="maria")

    with pytest.raises(DecisionError):
        shop.ledger.settle(lost.id, happened=not happened, by="maria", was="unknown")
    assert shop.ask(amount=70).status == next_status


def test_an_approval_outlasts_a_blocked_record(ledger_url, bank):
    shop = Shop(ledger_url, pay=bank.pay)
    waiting = approved(shop)
    bank.before = lambda: 1 / 0
    lost = shop.ask()
    bank.before = lambda: None

    assert shop.gate.resume(waiting.id).status == "approved"
    shop.ledger.settle(lost.id, happened=False, by="maria")
    assert shop.gate.resume(waiting.id).status == "ok"


@pytest.mark.parametrize(
    ("answers", "status"),
    [
        ([{"refund": "re_1"}], "ok"),
        ([False, False], "failed"),
        ([False, True], "ok"),
        ([None], "unknown"),
        ([{"error": "down"}], "unknown"),
        ([], "unknown"),
    ],
)
def test_reconcile_settles_only_what_is_certain(ledger_url, answers, status):
    shop = Shop(ledger_url, pay=lambda *_: 1 / 0, reconcile=lambda: answers.pop(0))
    answers = list(answers)

    assert shop.gate.resume(shop.ask().id).status == status
    assert len(shop.refunds) == 1


def test_a_write_that_fails_verify_blocks_its_record(ledger_url):
    shop = Shop(ledger_url, verify=lambda result: False)

    lost = shop.ask()

    assert shop.ledger.call(lost.id).status == "unknown"
    assert shop.ask(amount=11).blocked_by == shop.ask(conversation="c2").id == lost.id


def test_a_thread_that_outlives_its_timeout_still_reports(ledger_url, bank):
    shop, done = Shop(ledger_url, pay=bank.pay, timeout=0.2), threading.Event()
    bank.before = done.wait
    try:
        lost = shop.ask()
        assert lost.status == "unknown"
        with pytest.raises(DecisionError, match="still running"):
            shop.ledger.settle(lost.id, happened=False, by="maria")
    finally:
        done.set()

    eventually(lambda: statuses(shop.ledger) == ["ok"])
    assert shop.ask(amount=11).blocked_by is None


def test_withdrawn_repeats_do_not_wear_out_the_guard(ledger_url):
    shop = Shop(ledger_url)
    first = shop.ask()

    for _ in range(110):
        repeat = shop.ask(conversation="c2")
        assert (repeat.status, repeat.repeat_of) == ("pending", first.id)
        shop.ledger.cancel(repeat.id)


def test_no_lock_or_heartbeat_is_left_behind(ledger_url):
    shop = Shop(ledger_url)

    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda amount: shop.ask(amount=amount).status, [10, 150, 900, -1])

    assert list(found) == ["ok", "pending", "rejected", "invalid"]
    count = "SELECT count(*) FROM groundcall_locks"
    assert shop.ledger.database.read(lambda t: t.connection.exec_driver_sql(count).scalar()) == 0
    eventually(lambda: not shop.ledger.keeper._beating)


def test_only_a_worker_reconciles_a_tool_that_only_a_worker_runs(ledger_url):
    shop = Shop(ledger_url, pay=lambda *_: 1 / 0, reconcile=lambda: True, worker_only=True)
    id = shop.ask().id
    shop.gate.resume_ready()

    assert shop.gate.resume(id).status == "unknown"
    assert shop.ask(amount=11).blocked_by == id
    assert [call.status for call in shop.gate.resume_ready()] == ["ok"]
