"""What a write costs the database, counted in transactions and round trips."""

import asyncio
from typing import Annotated

import pytest
import sqlalchemy as sa

from groundcall import Gate, Ledger, LedgerError, Limit, Source, tool
from groundcall.ledger import calls, claims, tables
from groundcall.ledger.transaction import Insert, Statement
from tests.support.children import around_commits
from tests.support.postgres import pgbouncer
from tests.support.shop import said

invoices = Source("invoice", find=lambda value: {"id": value})


def till(url, **options):
    paid = []

    @tool(effect="irreversible", **{"needs_approval": False, **options})
    async def pay(invoice: Annotated[str, invoices], cents: int) -> None:
        """Pay an invoice."""
        paid.append((invoice, cents))

    gate = Gate([pay], ledger=url)

    async def ask(invoice, cents=1):
        arguments, name = {"invoice": invoice, "cents": cents}, f"{invoice} {cents}"
        return await gate.acall("pay", arguments, conversation=name, history=said(invoice))

    return gate.ledger, ask, paid


@pytest.mark.parametrize(
    ("options", "durable"),
    [
        ({}, [True, False]),
        ({"needs_approval": Limit("cents", 100, per="invoice")}, [True, False]),
        ({"check": lambda: True}, [False, False, True, False]),
    ],
    ids=["plain", "a limit", "a hook"],
)
async def test_only_a_hook_comes_between_the_claim_and_the_start(ledger_url, options, durable):
    ledger, ask, _ = till(ledger_url, **options)
    await ask("inv_1")
    commits = []
    around_commits(ledger, after=commits.append)

    assert (await ask("inv_2")).status == "ok"
    assert commits == durable


@pytest.mark.heavy("PostgreSQL")
async def test_a_write_takes_three_round_trips(postgres_url, monkeypatch):
    from groundcall.ledger.postgres_pipeline import Pipeline

    _, ask, _ = till(postgres_url)
    await ask("inv_1")
    trips, run = [], Pipeline.run
    monkeypatch.setattr(Pipeline, "run", lambda self, commands: (trips.append(commands), run(self, commands)))

    assert (await ask("inv_2")).status == "ok"
    assert len(trips) == 3


async def test_calls_that_wait_for_one_record_do_not_all_keep_asking(ledger_url, monkeypatch):
    _, ask, paid = till(ledger_url)
    tries, take = [], claims.take
    monkeypatch.setattr(claims, "take", lambda *given, **named: (tries.append(1), take(*given, **named))[1])

    made = await asyncio.gather(*(ask("inv_1", cents) for cents in range(200)))

    assert {call.status for call in made} == {"ok"}
    assert sorted(paid) == [("inv_1", cents) for cents in range(200)]
    assert len(tries) < 200 * 4


async def test_a_waiter_that_is_cancelled_makes_way(ledger_path):
    may_end = asyncio.Event()

    async def slow(cents):
        if cents == 1:
            await may_end.wait()

    ledger, ask, paid = till(ledger_path, check=slow)
    tasks = []
    for cents in (1, 2, 3):
        tasks.append(asyncio.create_task(ask("inv_1", cents)))
        await asyncio.sleep(0.1)
    tasks[1].cancel()
    may_end.set()
    await asyncio.wait(tasks)

    assert paid == [("inv_1", 1), ("inv_1", 3)]
    assert ledger.keeper.waiters._by_lock == {}


def test_a_foreseen_read_is_not_answered_from_before_a_write(ledger_url):
    def job(transaction):
        calls.foresee_newest(transaction, ["early", "late"])
        before = calls.is_tagged(transaction, "early")
        calls.tag(transaction, "call_1", ["late"], kept_until=transaction.now + 60)
        return before, calls.is_tagged(transaction, "late")

    assert Ledger(ledger_url).database.write(job) == (False, True)


_ADD = Insert(tables.watch)
_ALL = Statement(lambda _: sa.select(tables.watch).order_by(tables.watch.c.name))


@pytest.mark.parametrize("count", [1, 2, 3, 400])
@pytest.mark.parametrize("body", ['it\'s \\ "ü" $1 %s 🙂', "x" * 70_000], ids=["odd", "large"])
def test_rows_come_back_as_they_were_given(ledger_url, count, body):
    database, counted = Ledger(ledger_url).database, []
    rows = [{"name": f"{number:03}", "body": body} for number in range(count)]

    database.write(lambda transaction: transaction.execute_many(_ADD, rows, then=counted.append))

    assert counted == [count]
    assert database.read(lambda transaction: transaction.rows(_ALL)) == [(row["name"], body) for row in rows]


def test_a_statement_that_fails_on_the_way_to_the_commit_undoes_the_rest(ledger_url):
    database = Ledger(ledger_url).database

    def twice(transaction):
        for name in ("a", "b", "a"):
            transaction.execute(_ADD, name=name, body="secret")
        calls.tag(transaction, "call_1", ["never prepared before"])

    with pytest.raises(LedgerError, match=r"(?i)unique") as raised:
        database.write(twice)

    assert "secret" not in str(raised.value)
    assert database.read(lambda transaction: transaction.rows(_ALL)) == []
    database.write(lambda transaction: calls.tag(transaction, "call_1", ["now it is"]))
    assert database.read(lambda transaction: calls.tags_of(transaction, "call_1")) == ["now it is"]


@pytest.mark.heavy("PostgreSQL and PgBouncer")
def test_statements_are_prepared_only_where_no_pooler_is_in_between(postgres_url):
    query = sa.text("SELECT count(*) FROM pg_prepared_statements")

    def prepared(url):
        return Ledger(url).database.read(lambda transaction: transaction.connection.scalar(query))

    with pgbouncer(postgres_url, default_pool_size=1) as pooled:
        assert (prepared(postgres_url) > 0, prepared(pooled)) == (True, 0)
