"""On PostgreSQL, jobs that wait at the same moment share a transaction, which runs on the event loop."""

import asyncio
import contextlib
import gc
import itertools
import time
from typing import Annotated

import pytest

from groundcall import Gate, Ledger, LedgerError, Limit, Source, tool
from groundcall.core.blocking import wait_for
from groundcall.ledger import calls, database, fibers
from tests.support.children import Child, around_commits, eventually
from tests.support.postgres import pgbouncer, run_sql
from tests.support.shop import said

pytestmark = [pytest.mark.heavy("PostgreSQL and PgBouncer"), pytest.mark.timeout(20)]

_SESSIONS = "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND state = "
IDLE, IN_A_TRANSACTION = f"{_SESSIONS} 'idle'", f"{_SESSIONS} 'idle in transaction'"


async def _find_on_the_loop(value):
    return {"id": value}


# With no thread to wait for, calls that start together reach the ledger together.
invoices = Source("invoice", find=_find_on_the_loop)


class Till:
    """`options` go to the tool that pays. Each ask has a conversation of its own."""

    def __init__(self, url, **options):
        self.paid = []
        self.on_pay = lambda invoice: None

        @tool(effect="irreversible", **{"needs_approval": False, **options})
        async def pay(invoice: Annotated[str, invoices], cents: int) -> None:
            """Pay an invoice."""
            self.on_pay(invoice)
            self.paid.append((invoice, cents))

        self.gate = Gate([pay], ledger=url)
        self.ledger = self.gate.ledger
        self._numbers = itertools.count()
        self.gate.call("pay", {}, history=[])
        self.connect(4)

    def connect(self, count):
        """An event loop opens no connection, so it would leave its jobs to threads until there are some."""
        backend = self.ledger.database._backend
        for connection in [backend._take() for _ in range(count)]:
            backend._give_back(connection)

    async def ask(self, invoice, cents=1):
        arguments, name = {"invoice": invoice, "cents": cents}, f"chat {next(self._numbers)}"
        return await self.gate.acall("pay", arguments, conversation=name, history=said(invoice))

    def start(self, names):
        return [asyncio.create_task(self.ask(name)) for name in names]

    def statuses(self, invoice):
        return [call.status for call in self.ledger.calls() if call.arguments.get("invoice") == invoice]


def some(count, prefix="inv"):
    return [f"{prefix}_{number:02}" for number in range(count)]


def once_each(names):
    return [(name, 1) for name in sorted(names)]


@pytest.fixture(params=["direct", "pgbouncer"])
def url(request, postgres_url):
    if request.param == "direct":
        yield postgres_url
    else:
        with pgbouncer(postgres_url, default_pool_size=2) as pooled:
            yield pooled


@pytest.fixture
def trips(monkeypatch):
    """Lets a test act around each round trip that a batch makes. Both get its pipeline and its SQL."""
    from groundcall.ledger.postgres_pipeline import Pipeline

    class Trips:
        before = sent = staticmethod(lambda pipeline, sql: None)

    def send(pipeline, commands, send=Pipeline._send):
        if fibers.current() is None:
            return send(pipeline, commands)
        sql = [command.sql for command in commands]
        Trips.before(pipeline, sql)
        new = send(pipeline, commands)
        Trips.sent(pipeline, sql)
        return new

    monkeypatch.setattr(Pipeline, "_send", send)
    return Trips


def begins(sql):
    return sql[0].startswith("BEGIN") and "COMMIT" not in sql


def at_trip(number, wanted, action):
    """For `trips`: do this at the numbered one of those that are `wanted`. Gives it, and whether it has."""
    numbers, done = itertools.count(1), []

    def hook(pipeline, sql):
        if wanted(sql) and next(numbers) == number:
            done.append(True)
            action(pipeline)

    return hook, done


@pytest.fixture
def unanswered(monkeypatch, trips):
    """Call it with a callback, which the loop runs while `count` batches have begun and cannot go on."""
    from groundcall.ledger.postgres_pipeline import Pipeline

    held, receive = set(), Pipeline._receive

    def receive_when_let_go(pipeline, commands, new):
        if fibers.current() in held:
            fibers.pause()
        return receive(pipeline, commands, new)

    def arrange(callback, count=2):
        def call_back():
            trips.sent = lambda pipeline, sql: None
            loop = asyncio.get_running_loop()
            for fiber in held:
                loop.call_soon(lambda fiber=fiber: fiber.has_ended or fiber.resume())
            held.clear()
            callback()

        def hold(pipeline, sql):
            if begins(sql):
                held.add(fibers.current())
                if len(held) == count:
                    asyncio.get_running_loop().call_soon(call_back)

        trips.sent = hold

    monkeypatch.setattr(Pipeline, "_receive", receive_when_let_go)
    return arrange


def assert_nothing_is_held(till, url):
    eventually(lambda: not till.ledger.keeper._holders)
    assert run_sql(url, "SELECT name FROM groundcall.groundcall_locks") == []
    eventually(lambda: not run_sql(url, IN_A_TRANSACTION), seconds=3)  # Before the server would end them.
    till.connect(10)


async def test_writes_at_the_same_moment_share_commits_and_each_pays_once(url):
    till, commits = Till(url), []
    around_commits(till.ledger, after=commits.append)

    made = await asyncio.gather(*till.start(some(40)))

    assert [call.status for call in made] == ["ok"] * 40
    assert sorted(till.paid) == once_each(some(40))
    assert len(commits) < 40
    assert {call.id for call in Ledger(url).calls(status="ok")} == {call.id for call in made}


async def test_a_write_is_running_for_everyone_before_its_function_starts(postgres_url):
    till, seen = Till(postgres_url), []
    query = "SELECT status FROM groundcall.groundcall_calls WHERE body LIKE '%{}%'"
    till.on_pay = lambda invoice: seen.append(run_sql(postgres_url, query.format(invoice)))

    await asyncio.gather(*till.start(some(10)))

    assert seen == [[("running",)]] * 10


async def test_a_durable_job_makes_the_commit_that_it_shares_durable(postgres_url, trips):
    ledger, commits = Till(postgres_url).ledger, []
    trips.sent = lambda pipeline, sql: "COMMIT" in sql and commits.append(" ".join(sql))

    def lax(transaction):
        transaction.need_not_reach_the_disk()

    await asyncio.gather(
        *(ledger.database.awrite(lax, about=()) for _ in range(3)),
        ledger.database.awrite(lambda _: None, about=(), durable=True),
    )

    alone, shared = sorted(commits, key=len)
    assert "synchronous_commit = off" in alone
    assert "synchronous_commit = off" not in shared
    assert "set_config('synchronous_commit', 'on'" in shared


async def test_writes_to_one_record_take_turns(url):
    till, running = Till(url), []
    till.on_pay = lambda invoice: running.append(till.statuses(invoice).count("running"))

    await asyncio.gather(*(till.ask(name, cents) for cents in range(5) for name in some(3)))

    assert sorted(till.paid) == [(name, cents) for name in some(3) for cents in range(5)]
    assert running == [1] * 15


async def test_the_same_write_from_many_conversations_is_paid_once(url):
    till = Till(url)

    await asyncio.gather(*till.start(["other", *["inv_1"] * 10]))

    assert sorted(till.paid) == once_each(["inv_1", "other"])


@pytest.mark.parametrize("knows_the_limit", [True, False])
async def test_a_limit_counts_every_write(postgres_url, knows_the_limit):
    limited = Till(postgres_url, check=Limit("cents", 5))
    till = limited if knows_the_limit else Till(postgres_url)

    await asyncio.gather(*till.start(some(12)))

    over = await limited.ask("one_more")
    assert len(till.paid) == (5 if knows_the_limit else 12)
    assert (over.status, over.totals[0].total) == ("rejected", len(till.paid) + 1)


async def test_a_call_that_starts_to_wait_is_seen_by_the_next_to_take_its_record(postgres_url, monkeypatch):
    """The one lets the lock go and adds its call. The other must not come in between."""
    till = Till(postgres_url, needs_approval=True)
    store, both_are_ready = till.ledger.store, asyncio.Barrier(2)
    queue, claim, has_the_record = store.queue, store.claim, asyncio.Event()

    async def queue_behind_another_batch(*given):
        monkeypatch.setattr(store, "queue", queue)
        monkeypatch.setattr(store, "claim", claim_just_after)
        has_the_record.set()
        await both_are_ready.wait()
        await asyncio.gather(till.ledger.database.awrite(lambda _: None, about=()), queue(*given))

    async def claim_just_after(*given):
        monkeypatch.setattr(store, "claim", claim)
        await both_are_ready.wait()
        for _ in range(2):
            await asyncio.sleep(0)
        return await claim(*given)

    monkeypatch.setattr(store, "queue", queue_behind_another_batch)
    first = asyncio.create_task(till.ask("inv_1"))
    await has_the_record.wait()
    second = await till.ask("inv_1")

    assert second.id == (await first).id
    assert till.statuses("inv_1") == ["pending"]


@pytest.mark.parametrize("where", ["at once", "after an answer", "on the server"])
async def test_a_job_that_fails_is_undone_and_the_others_are_committed_once(url, where):
    db = Till(url).ledger.database

    def job(name):
        def tag(transaction):
            calls.tag(transaction, "call_1", [name])
            if name == "bad" and where == "at once":
                raise KeyError
            calls.is_tagged(transaction, name)
            if name == "bad" and where == "after an answer":
                raise KeyError
            if name == "bad":
                calls.tag(transaction, "call_1", [None])
            return name

        return db.awrite(tag, about=[name])

    *before, error, after = await asyncio.gather(*map(job, ["a", "b", "bad", "c"]), return_exceptions=True)

    assert [*before, after] == ["a", "b", "c"]
    assert isinstance(error, LedgerError if where == "on the server" else KeyError)
    assert sorted(db.read(lambda transaction: calls.tags_of(transaction, "call_1"))) == ["a", "b", "c"]


async def test_a_blocking_call_on_the_loop_does_not_wait_for_its_batches(url, unanswered, monkeypatch):
    monkeypatch.setattr(database, "WAIT", 600)  # So that no timeout of the server's comes to its aid.
    till, found = Till(url), []
    everything = "LOCK TABLE groundcall_conversations"

    def block():
        till.ledger.database.write(lambda transaction: transaction.connection.exec_driver_sql(everything))
        found.append(True)

    unanswered(block)
    await asyncio.gather(*till.start(some(6)))

    assert found
    assert sorted(till.paid) == once_each(some(6))


def test_a_blocking_call_finishes_batches_that_wait_for_each_other(postgres_url, unanswered, monkeypatch):
    """The pooler has one session, which the batch that came first keeps until it has committed."""
    monkeypatch.setattr(database, "WAIT", 600)

    async def main(till):
        unanswered(till.ledger.pending)
        await asyncio.gather(*till.start(some(3, prefix=f"inv_{len(till.paid)}")))

    def again_and_again():
        till = Till(pooled)
        for _ in range(8):  # Either batch may be the first to be resumed.
            asyncio.run(main(till))
        return till.paid

    with pgbouncer(postgres_url, default_pool_size=1) as pooled, Child(again_and_again) as child:
        paid = child.result()

    assert len(set(paid)) == len(paid) == 24


async def test_a_loop_that_stalls_in_a_batch_loses_no_call(url, unanswered, monkeypatch):
    monkeypatch.setattr(database, "WAIT", 1)
    till = Till(url)

    def until_the_server_gives_up():
        time.sleep(0.7)
        eventually(lambda: not run_sql(url, IN_A_TRANSACTION))

    unanswered(until_the_server_gives_up)
    made = await asyncio.gather(*till.start(some(6)))

    assert [call.status for call in made] == ["ok"] * 6
    assert sorted(till.paid) == once_each(some(6))
    assert len(till.ledger.calls(status="ok")) == 6


async def test_a_blocking_write_on_the_loop_gets_the_record_that_a_batch_has(
    postgres_url, unanswered, monkeypatch
):
    monkeypatch.setattr(database, "WAIT", 1)
    till = Till(postgres_url)

    unanswered(lambda: wait_for(till.ask("inv_00", 2)))
    await asyncio.gather(*till.start(some(3)))

    assert sorted(till.paid) == sorted([*once_each(some(3)), ("inv_00", 2)])


def test_commits_that_wait_for_a_batch_leave_the_threads_to_a_blocking_call(postgres_url, unanswered):
    """As the parallel calls of one run do, which share its conversation."""

    async def main():
        ledger, found = Till(postgres_url).ledger, []
        conversation = ledger.store.conversation("c1", {})
        unanswered(lambda: found.append(wait_for(ledger.database.aread(lambda _: "read"))), count=1)
        await asyncio.gather(*(conversation.acommit(lambda t: calls.is_tagged(t, "any")) for _ in range(12)))
        return found

    with Child(lambda: asyncio.run(main())) as child:
        assert child.result() == ["read"]


async def test_cancelled_calls_leave_nothing_held(postgres_url, unanswered):
    till = Till(postgres_url)
    unanswered(lambda: [task.cancel() for task in tasks[::2]])
    tasks = till.start(some(8))
    await asyncio.wait(tasks)

    assert [task.cancelled() for task in tasks] == [True, False] * 4
    assert sorted(till.paid) == once_each(some(8)[1::2])
    assert_nothing_is_held(till, postgres_url)
    await asyncio.gather(*till.start(some(8)[::2]))
    assert sorted(till.paid) == once_each(some(8))


def test_a_loop_that_ends_during_a_batch_leaves_nothing_held(postgres_url, unanswered):
    till = Till(postgres_url)

    async def main():
        under_way = asyncio.Event()
        unanswered(under_way.set)
        tasks = till.start(some(6))
        await under_way.wait()
        return tasks

    assert all(task.cancelled() for task in asyncio.run(main()))
    assert_nothing_is_held(till, postgres_url)
    assert till.paid == []


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_loop_that_is_closed_with_its_tasks_unfinished_leaves_nothing_held(postgres_url, unanswered):
    till = Till(postgres_url)

    async def main():
        unanswered(loop.stop)
        await asyncio.gather(*till.start(some(6)))

    with contextlib.closing(asyncio.new_event_loop()) as loop, pytest.raises(RuntimeError, match="stopped"):
        loop.run_until_complete(main())
    till.ledger.pending()
    gc.collect()

    assert_nothing_is_held(till, postgres_url)
    assert asyncio.run(till.ask("inv_00")).status == "ok"
    assert till.paid == [("inv_00", 1)]


@pytest.mark.parametrize("when", ["before it is sent", "once it has landed"])
@pytest.mark.parametrize("number", [1, 2, 3, 4], ids="commit {}".format)
async def test_a_connection_that_is_cut_at_a_commit_repeats_no_write(postgres_url, trips, when, number):
    till = Till(postgres_url)

    def cut(pipeline):
        pid = pipeline._connection.info.backend_pid
        if when == "before it is sent":
            run_sql(postgres_url, f"SELECT pg_terminate_backend({pid}, 5000)")
        else:
            pipeline._socket.select()
            eventually(lambda: run_sql(postgres_url, f"{IDLE} AND pid = {pid}"))
            pipeline._connection.close()

    hook, was_cut = at_trip(number, lambda sql: "COMMIT" in sql, cut)
    setattr(trips, "before" if when == "before it is sent" else "sent", hook)
    made = await asyncio.gather(*till.start(some(6)), return_exceptions=True)

    assert was_cut
    assert all(isinstance(call, LedgerError) or call.status == "ok" for call in made)
    done = [name for name, call in zip(some(6), made, strict=True) if not isinstance(call, LedgerError)]
    assert sorted(till.paid) == once_each(done)
    assert_nothing_is_held(till, postgres_url)
    await asyncio.gather(*till.start(some(6)))
    assert sorted(till.paid) == once_each(some(6))
    assert [till.statuses(name).count("ok") for name in some(6)] == [1] * 6


async def test_a_commit_that_may_have_landed_is_not_made_again(postgres_url, trips):
    db = Till(postgres_url).ledger.database

    def cut(pipeline):
        pipeline._socket.select()
        eventually(lambda: run_sql(postgres_url, f"{IDLE} AND pid = {pipeline._connection.info.backend_pid}"))
        pipeline._connection.close()

    trips.sent, _ = at_trip(1, lambda sql: "COMMIT" in sql, cut)
    with pytest.raises(LedgerError):
        await db.awrite(lambda transaction: calls.tag(transaction, "call_1", ["once"]), about=())

    assert db.read(lambda transaction: calls.tags_of(transaction, "call_1")) == ["once"]


async def test_a_connection_that_is_cut_before_the_commit_costs_no_call(postgres_url, trips):
    till = Till(postgres_url)
    end = "SELECT pg_terminate_backend({}, 5000)".format
    trips.before, was_cut = at_trip(
        2, begins, lambda pipeline: run_sql(postgres_url, end(pipeline._connection.info.backend_pid))
    )

    made = await asyncio.gather(*till.start(some(6)))

    assert was_cut
    assert [call.status for call in made] == ["ok"] * 6
    assert sorted(till.paid) == once_each(some(6))


async def test_a_batch_that_has_ended_is_freed_without_the_collector(postgres_url):
    from groundcall.ledger.postgres_transaction import Part

    def alive():
        return {each for each in gc.get_objects() if type(each) in (fibers.Fiber, Part)}

    till = Till(postgres_url)
    await till.ask("inv_0")
    gc.disable()
    try:
        before = alive()
        await till.ask("inv_1")
        assert alive() == before
    finally:
        gc.enable()
