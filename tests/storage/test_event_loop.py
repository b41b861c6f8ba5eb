"""On SQLite, a short job runs on the event loop, but only where nothing makes the loop wait."""

import asyncio
import contextlib
import sqlite3
import threading
import time
from typing import Annotated

import pytest

from groundcall import Gate, Ledger, LedgerError, Source, UsageError, tool
from groundcall.ledger import calls, database, sqlite
from tests.support.children import around_commits
from tests.support.shop import said

pytestmark = pytest.mark.timeout(60)


class Till:
    def __init__(self, path):
        self.paid, self.commits = [], []

        @tool(effect="irreversible", needs_approval=False)
        async def pay(cents: int) -> None:
            """Pay the seller."""
            self.paid.append(cents)

        self.gate = Gate([pay], ledger=path)
        self.gate.call("pay", {})
        loop = threading.current_thread()

        def note(durable):
            self.commits.append((durable, "loop" if threading.current_thread() is loop else "thread"))

        around_commits(self.gate.ledger, after=note)

    async def ask(self, cents):
        return await self.gate.acall("pay", {"cents": cents}, conversation=str(cents), history=said("Pay"))

    async def where_it_starts(self, cents):
        """Where a write's durable commit is made."""
        self.commits.clear()
        assert (await self.ask(cents)).status == "ok"
        (place,) = [place for durable, place in self.commits if durable]
        return place


@pytest.fixture
def disk(monkeypatch):
    """By the clock that times them, commits take its `seconds`."""

    class Disk:
        seconds = now = 0.0
        sleep = staticmethod(time.sleep)

        def monotonic(self):
            self.now += self.seconds
            return self.now

    monkeypatch.setattr(sqlite, "time", Disk())
    monkeypatch.setattr(sqlite, "_PROOFS", 3)
    return sqlite.time


async def test_durable_commits_are_made_on_the_loop_only_while_the_disk_is_quick(ledger_path, disk):
    disk.seconds = 0.01
    till = Till(ledger_path)

    disk.seconds = 0
    quick = [await till.where_it_starts(cents) for cents in range(5)]
    disk.seconds = 0.01
    slow = [await till.where_it_starts(cents) for cents in range(5, 10)]

    assert quick == ["thread", "thread", "thread", "loop", "loop"]
    assert slow == ["loop", "thread", "thread", "thread", "thread"]


async def test_running_is_synced_and_seen_by_others_when_the_loop_commits_it(ledger_path, disk):
    till, statements = Till(ledger_path), []
    for cents in range(3):
        await till.ask(cents)
    driver = till.gate.ledger.database._backend._connection.connection.driver_connection
    driver.set_trace_callback(statements.append)

    class Paid:
        def append(self, cents):
            statements.append([call.status for call in Ledger(ledger_path).calls(status="running")])

    till.paid = Paid()

    assert await till.where_it_starts(3) == "loop"
    steps = ["PRAGMA synchronous = FULL", "COMMIT", ["running"]]
    assert [each for each in statements if each in steps][:3] == steps


async def test_a_file_that_another_connection_has_locked_does_not_stall_the_loop(
    ledger_path, disk, monkeypatch
):
    monkeypatch.setattr(database, "WAIT", 600)  # A loop that waited could never let the lock go.
    till = Till(ledger_path)
    for cents in range(4):
        await till.ask(cents)

    with contextlib.closing(sqlite3.connect(ledger_path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        tasks = [asyncio.create_task(till.ask(cents)) for cents in (4, 5, 6)]
        await asyncio.sleep(0.05)
        assert till.paid == [0, 1, 2, 3]

    assert [call.status for call in await asyncio.gather(*tasks)] == ["ok"] * 3
    assert sorted(till.paid) == list(range(7))


async def test_a_transaction_on_another_thread_does_not_stall_the_loop(ledger_path):
    db, has_begun, may_end = Till(ledger_path).gate.ledger.database, threading.Event(), threading.Event()
    slow = asyncio.create_task(db.awrite(lambda _: (has_begun.set(), may_end.wait(30))[1]))
    await asyncio.to_thread(has_begun.wait)

    asyncio.get_running_loop().call_soon(may_end.set)
    await db.awrite(lambda _: None, about=())

    assert await slow


async def test_a_long_row_of_commits_lets_other_tasks_run_and_the_log_be_emptied(ledger_path):
    db, others = Till(ledger_path).gate.ledger.database, []
    asyncio.get_running_loop().call_soon(others.append, "ran")

    for _ in range(600):
        await db.awrite(lambda transaction: calls.tag(transaction, "call_1", ["x" * 20_000]), about=())

    assert others == ["ran"]
    assert ledger_path.with_name("ledger.db-wal").stat().st_size < ledger_path.stat().st_size / 2


@pytest.mark.parametrize("side", ["before", "after"])
async def test_a_commit_on_the_loop_that_raises_is_made_once(ledger_path, side):
    ledger, failures = Till(ledger_path).gate.ledger, [sqlite3.OperationalError("disk I/O error")]

    def fail(durable):
        if failures:
            raise failures.pop()

    around_commits(ledger, **{side: fail})
    with pytest.raises(LedgerError) if side == "after" else contextlib.nullcontext():
        await ledger.database.awrite(lambda transaction: calls.tag(transaction, "call_1", ["once"]), about=())

    assert ledger.database.read(lambda transaction: calls.tags_of(transaction, "call_1")) == ["once"]


async def test_a_blocking_call_does_not_wait_for_a_write_of_the_loop_that_it_blocks(ledger_url):
    started, may_end, paid = asyncio.Event(), asyncio.Event(), []

    @tool(effect="write")
    async def pay(invoice: Annotated[str, Source.of("invoice", ["inv_1", "inv_2"])], cents: int) -> None:
        if cents == 1:
            started.set()
            await may_end.wait()
        paid.append((invoice, cents))

    gate = Gate([pay], ledger=ledger_url)
    first = asyncio.create_task(gate.acall("pay", {"invoice": "inv_1", "cents": 1}))
    await started.wait()

    with pytest.raises(UsageError, match="Await its async twin"):
        gate.call("pay", {"invoice": "inv_1", "cents": 2})
    assert gate.call("pay", {"invoice": "inv_2", "cents": 3}).status == "ok"
    may_end.set()
    assert (await first).status == "ok"
    assert paid == [("inv_2", 3), ("inv_1", 1)]
