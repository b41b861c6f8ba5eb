"""Through PgBouncer in transaction mode, where clients take turns in the server's few sessions."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from groundcall import Ledger, LedgerError
from groundcall.testing import call
from tests.support.children import at_once
from tests.support.postgres import ledger_schemas, pgbouncer, run_sql
from tests.support.shop import ANN, Shop

pytestmark = pytest.mark.heavy("PostgreSQL and PgBouncer")


@pytest.fixture
def pooled(postgres_url):
    with pgbouncer(postgres_url, default_pool_size=2) as url:
        yield url


@pytest.fixture
def one_session(postgres_url):
    """Every client meets what the last one left."""
    with pgbouncer(postgres_url, default_pool_size=1, ignore_startup_parameters="options") as url:
        yield url


def test_processes_make_the_ledger_together_and_pay_each_refund_once(pooled, bank):
    refunds = [(order, amount) for order in ("ord_1001", "ord_1002", "ord_1003") for amount in range(1, 7)]

    def work():
        shop = Shop(pooled, pay=bank.pay, needs_approval=False)

        def deliver(refund):
            order, amount = refund
            return shop.ask(order, amount, conversation=order, request_id=f"{order}-{amount}").status

        with ThreadPoolExecutor(3) as threads:
            return list(threads.map(deliver, refunds))

    statuses = at_once(work, work, work)

    # A process that asks while another is paying is given that running call.
    assert {status for each in statuses for status in each} <= {"ok", "running", "duplicate"}
    assert len(Ledger(pooled).calls(status="ok")) == len(refunds)
    assert sorted(bank.paid) == [f"{order} {amount}" for order, amount in refunds]
    assert ledger_schemas(pooled) == ["groundcall"]


def test_workers_find_approvals_and_execute_each_once(pooled, bank):
    shop = Shop(pooled, pay=bank.pay)
    amounts = range(101, 111)
    ids = [shop.ask(amount=amount, conversation=f"c{amount}").id for amount in amounts]
    staff = Ledger(pooled)
    for id in ids:
        staff.approve(id, by="maria")

    at_once(*[lambda: len(shop.gate.resume_ready())] * 3)

    assert [staff.call(id).status for id in ids] == ["ok"] * 10
    assert sorted(bank.paid) == [f"ord_1001 {amount}" for amount in amounts]


def test_a_run_pauses_and_resumes(pooled):
    shop = Shop(pooled)
    agent = shop.agent(call("refund_order", order="ord_1001", amount=150), "It waits.", "It is refunded.")
    run = agent.run("Refund ord_1001", scope=ANN)
    (waiting,) = shop.ledger.pending()
    Ledger(pooled).approve(waiting.id, by="maria")

    assert agent.resume(run.id).status == "completed"
    assert shop.refunds == [("ord_1001", 150)]


def test_ledgers_share_a_session_and_leave_nothing_in_it(one_session):
    session = """SELECT pg_backend_pid(), (SELECT array_agg(setting ORDER BY name) FROM pg_settings),
        (SELECT count(*) FROM pg_prepared_statements), (SELECT count(*) FROM pg_listening_channels()),
        (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid())"""
    before = run_sql(one_session, session)
    shops = [Shop(one_session), Shop(f"{one_session}?schema=other")]

    statuses = [shop.ask(amount=amount).status for amount in range(1, 9) for shop in shops]

    assert statuses == ["ok"] * 16
    assert ledger_schemas(one_session) == ["groundcall", "other"]
    assert run_sql(one_session, session) == before


def test_a_search_path_that_another_client_left_does_not_choose_the_ledger(one_session):
    Shop(f"{one_session}?schema=other").ask()
    run_sql(one_session, "SET search_path = other")
    with pytest.raises(LedgerError, match="unclear"):
        Ledger(one_session).calls()

    ours = Shop(f"{one_session}?schema=public").ask()

    assert [call.id for call in Ledger(one_session).calls()] == [ours.id]


def test_a_search_path_that_the_pooler_drops_is_refused(one_session):
    with pytest.raises(LedgerError, match=r"did not reach the server.*\?schema="):
        Ledger(f"{one_session}?options=-csearch_path%3Dapp").pending()
