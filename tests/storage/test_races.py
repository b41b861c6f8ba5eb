"""Several processes, or several tasks, at the same moment."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from functools import partial
from typing import Annotated

import pytest

from groundcall import Context, DecisionError, Gate, Ledger, ToolError, Unchecked, UsageError, tool
from groundcall.testing import call
from tests.support.children import Child, approved, at_once
from tests.support.shop import ANN, Order, Shop, orders, said


@pytest.fixture
def shop(ledger_url, bank):
    bank.before = lambda: time.sleep(0.1)
    return Shop(ledger_url, pay=bank.pay)


def test_processes_start_and_migrate_at_once(ledger_url):
    def start(number):
        return Shop(ledger_url).ask(amount=number, conversation=f"c{number}").status

    assert at_once(*(partial(start, number) for number in range(1, 7))) == ["ok"] * 6
    assert len(Ledger(ledger_url).calls()) == 6


def test_resumes_at_once_pay_once(shop, bank):
    id = approved(shop).id

    statuses = at_once(*[lambda: shop.gate.resume(id).status] * 4)

    assert "ok" in statuses
    assert set(statuses) <= {"ok", "running"}
    assert bank.paid == ["ord_1001 150"]


def test_resumes_of_a_run_at_once_pay_once_and_ask_the_model_once(shop, bank):
    agent = shop.agent(call("refund_order", order="ord_1001", amount=150), "It waits.", "Refunded.")
    run = agent.run("Refund ord_1001", scope=ANN)
    shop.ledger.approve(run.pending[0].id, by="maria")

    statuses = at_once(*[lambda: agent.resume(run.id).status] * 4)

    assert "completed" in statuses
    assert set(statuses) <= {"completed", "running"}
    assert bank.paid == ["ord_1001 150"]
    assert [message.text for message in shop.ledger.messages(run.conversation)].count("Refunded.") == 1


def test_workers_share_the_approved_calls(shop, bank):
    ids = [approved(shop, f"ord_100{n}", amount).id for n in (1, 2, 3) for amount in (101, 102)]

    reports = at_once(*[shop.gate.resume_ready] * 3)
    reports.append(shop.gate.resume_ready())  # A call whose record stays busy is left for the next round.

    assert sorted(call.id for report in reports for call in report) == ids
    assert {shop.ledger.call(id).status for id in ids} == {"ok"}
    assert len(bank.paid) == len(set(bank.paid)) == 6


@pytest.mark.parametrize("conversations", [["c"] * 4, ["a", "b", "c", "d"]])
def test_the_same_write_from_many_processes_pays_once(shop, bank, conversations):
    at_once(*(partial(shop.ask, conversation=name) for name in conversations))

    assert bank.paid == ["ord_1001 10"]


def test_the_same_request_for_approval_is_one_call(shop):
    found = at_once(*(partial(shop.ask, amount=150, conversation=name) for name in "abcd"))

    assert {call.id for call in found} == {call.id for call in shop.ledger.pending()} == {found[0].id}


def test_60_and_70_cannot_both_pass_a_limit_of_100(shop, bank):
    for order in ("ord_1001", "ord_1002", "ord_1003"):
        found = at_once(*(partial(shop.ask, order, amount, conversation=f"c{amount}") for amount in (60, 70)))

        assert sorted(call.status for call in found) == ["ok", "pending"]
    assert len(bank.paid) == 3


def test_a_limit_on_the_whole_scope_holds_across_records(ledger_url, bank):
    def over_limit(amount, ctx):
        return amount + sum(receipt.arguments["amount"] for receipt in ctx.receipts()) > 100

    bank.before = lambda: time.sleep(0.1)
    shop = Shop(ledger_url, pay=bank.pay, needs_approval=over_limit)

    found = at_once(*(partial(shop.ask, f"ord_100{n}", 60, conversation=f"c{n}") for n in (1, 2, 3)))

    assert sorted(call.status for call in found) == ["ok", "pending", "pending"]


def test_queued_60_and_70_cannot_both_pass_either(ledger_url, bank):
    shop = Shop(ledger_url, pay=bank.pay, worker_only=True)
    assert [shop.ask(amount=amount).status for amount in (60, 70)] == ["approved"] * 2

    at_once(shop.gate.resume_ready, shop.gate.resume_ready)
    shop.gate.resume_ready()

    assert sorted(call.status for call in shop.ledger.calls()) == ["ok", "pending"]
    assert len(bank.paid) == 1


def test_a_request_delivered_to_many_processes_has_one_answer(ledger_url, bank):
    shop = Shop(ledger_url, pay=bank.pay, effect="write", repeatable=True)

    found = at_once(*(partial(shop.ask, conversation=name, request_id="r1") for name in "abcd"))

    assert {call.id for call in found} == {shop.ask(request_id="r1").id}
    assert bank.paid == ["ord_1001 10"]


def test_one_request_id_cannot_race_to_two_different_writes(ledger_url, bank):
    shop = Shop(ledger_url, pay=bank.pay, check=lambda: time.sleep(0.5))

    def ask(order):
        try:
            return shop.ask(order, conversation=order, request_id="r1").status
        except UsageError:
            return "refused"

    assert sorted(at_once(partial(ask, "ord_1001"), partial(ask, "ord_1002"))) == ["ok", "refused"]
    assert len(bank.paid) == 1


def test_a_run_delivered_to_many_processes_is_one_run(shop, bank):
    agent = shop.agent(call("refund_order", order="ord_1001", amount=10), "Refunded.")

    ids = at_once(*[lambda: agent.run("Refund ord_1001", scope=ANN, request_id="r1").id] * 4)

    assert set(ids) == {run.id for run in shop.ledger.runs()} == {ids[0]}
    assert bank.paid == ["ord_1001 10"]


def test_a_withdrawal_and_a_resume_cannot_both_win(shop, bank):
    def cancel(id):
        try:
            return shop.ledger.cancel(id).status
        except DecisionError:
            return "too late"

    for amount in range(101, 105):
        id = approved(shop, amount=amount).id
        cancelled, resumed = at_once(partial(cancel, id), partial(shop.gate.resume, id))

        is_paid = f"ord_1001 {amount}" in bank.paid
        assert (cancelled, resumed.status) == (("too late", "ok") if is_paid else ("cancelled", "cancelled"))


def test_opposite_transfers_neither_deadlock_nor_overlap(ledger_url, tmp_path):
    @tool(effect="write")
    def move(source: Annotated[Order, orders], target: Annotated[Order, orders], amount: int):
        """Move credit between orders."""
        (tmp_path / "inside").mkdir()
        time.sleep(0.005)
        (tmp_path / "inside").rmdir()

    gate = Gate([move], ledger=ledger_url)

    def moves(source, target, start):
        asks = [{"source": source, "target": target, "amount": start + n} for n in range(8)]
        return {gate.call("move", ask, scope=ANN, history=Unchecked).status for ask in asks}

    pairs = [("ord_1001", "ord_1002"), ("ord_1002", "ord_1001"), ("ord_1003", "ord_1001")]
    assert at_once(*(partial(moves, *pair, 10 * n) for n, pair in enumerate(pairs))) == [{"ok"}] * 3


def test_threads_of_one_process_keep_under_the_limit(ledger_url):
    shop = Shop(ledger_url)

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(lambda n: shop.ask(amount=20 + n, conversation=f"c{n}"), range(16)))

    assert 65 < sum(amount for _, amount in shop.refunds) <= 100


def test_reads_that_wait_for_approval_side_by_side_are_all_kept(ledger_url):
    @tool(effect="read", needs_approval=True)
    def export(year: int):
        """Export a year's books."""

    asks = [call("export", year=year) for year in range(2020, 2026)]
    run = Shop(ledger_url).agent(asks, "They wait.", tools=[export]).run("Export them")

    assert len(run.pending) == 6


def test_a_ledger_opened_before_a_fork_serves_parent_and_children(shop, bank):
    with ThreadPoolExecutor(1) as pool:
        shop.ask("ord_1001", 1)
        busy = pool.submit(lambda: [shop.ask("ord_1001", n).status for n in (2, 3, 4)])
        found = at_once(partial(shop.ask, "ord_1002"), partial(shop.ask, "ord_1003"))

    assert [*busy.result(), *(call.status for call in found)] == ["ok"] * 5
    assert len(shop.ledger.calls(status="ok")) == len(bank.paid) == 6


def test_a_child_does_not_keep_its_parents_call_alive(ledger_url, bank):
    shop = Shop(Ledger(ledger_url), pay=bank.pay)
    held = []
    bank.after = lambda: held.append(Child(lambda: shop.ledger.keeper._holders).result())

    assert shop.ask().status == "ok"
    assert held == [{}]


def test_one_gate_serves_many_event_loops(ledger_url):
    @tool(effect="irreversible", needs_approval=False)
    async def refund(order: Annotated[Order, orders], amount: Decimal, ctx: Context):
        """Refund."""
        if len(await ctx.areceipts(order)) == 3:
            raise ToolError("Three is enough.")

    gate = Gate([refund], ledger=ledger_url)

    def ask(amount):
        arguments = {"order": "ord_1001", "amount": amount}
        return asyncio.run(gate.acall("refund", arguments, scope=ANN, history=said("ord_1001"))).status

    assert [ask(amount) for amount in range(4)] == ["ok", "ok", "ok", "failed"]
