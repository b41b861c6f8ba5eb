"""Workers that run several calls at once, and share a queue. Barriers and events show what overlaps."""

import asyncio
import itertools
import random
import threading
import time
from collections import Counter
from functools import partial
from typing import Annotated

import pytest

from groundcall import Context, Gate, LedgerError, Source, Unchecked, UsageError, tool
from groundcall.gate import driver, worker
from groundcall.ledger import calls
from tests.support.children import Barrier, Child, Event, around_commits, at_once, die, eventually
from tests.support.dialogue import groundcall

LONG = 60
"""Only a failing test waits so long."""


class Depot:
    """Loads crates onto vans. What it is asked and what it does go to files that every process shares."""

    def __init__(self, url, folder):
        self._url, self._folder, self._requests = url, folder, itertools.count()
        self.while_looking = self.while_loading = lambda _: None
        self.vans = Source("van", find=self._find)
        self.deploy()

    def deploy(self, function=None, **options):
        def load(vans: Annotated[list[str], self.vans], crate: int):
            self.while_loading(crate)
            self._note("loaded", crate)

        options = {"name": "load", "effect": "write", "worker_only": True, **options}
        self.gate = Gate([tool(function or load, **options)], ledger=self._url)
        self.ledger = self.gate.ledger

    def _find(self, value):
        self._note("lookups", value)
        self.while_looking(value)
        return {"id": value}

    def _note(self, name, line):
        with (self._folder / name).open("a") as file:
            file.write(f"{line}\n")

    def lines(self, name):
        path = self._folder / name
        return path.read_text().split() if path.exists() else []

    @property
    def loaded(self):
        return list(map(int, self.lines("loaded")))

    def queue(self, *orders):
        """Each order is the vans for one crate, as letters. Crates are numbered from 0."""
        queued = [self.ask(vans) for vans in orders]
        assert {call.status for call in queued} == {"approved"}
        (self._folder / "lookups").unlink()
        return [call.id for call in queued]

    def ask(self, vans):
        (name,) = self.gate.tools
        arguments = {"vans": [f"van_{van}" for van in vans], "crate": next(self._requests)}
        return self.gate.call(name, arguments, history=Unchecked)

    def work(self, **options):
        return [call.arguments["crate"] for call in self.gate.resume_ready(**options)]

    def statuses(self):
        return [call.status for call in self.ledger.calls()]


@pytest.fixture
def depot(ledger_url, tmp_path):
    depot = Depot(ledger_url, tmp_path)
    yield depot
    depot.ledger.close()


def holding(crate):
    """A hook that stops at one crate, an event for when it has, and one that lets it go on."""
    has_stopped, go_on = Event(), Event()

    def hook(this):
        if this == crate:
            has_stopped.set()
            assert go_on.wait(LONG)

    return hook, has_stopped, go_on


# One worker


def test_32_sync_calls_are_in_hand_at_once(depot):
    depot.queue(*([number] for number in range(64)))
    together = threading.Barrier(32, timeout=LONG)
    depot.while_loading = lambda _: together.wait()

    assert sorted(depot.work(concurrency=32)) == sorted(depot.loaded) == list(range(64))


async def test_async_calls_fill_the_slots_and_no_more(depot):
    together, in_hand, counts = asyncio.Barrier(5), set(), []

    async def load(vans: Annotated[list[str], depot.vans], crate: int):
        in_hand.add(crate)
        counts.append(len(depot.ledger.calls(status="running")))
        await asyncio.wait_for(together.wait(), LONG)

    depot.deploy(load)
    depot.queue(*([number] for number in range(20)))

    moved = await depot.gate.aresume_ready(concurrency=5)

    assert ([call.status for call in moved], len(in_hand), max(counts)) == (["ok"] * 20, 20, 5)


def test_by_default_it_takes_one_at_a_time_oldest_first(depot):
    depot.queue("a", "a", "b", "ab", "c", "a")
    running = []
    depot.while_loading = lambda _: running.append(depot.statuses().count("running"))

    assert (depot.work(), running) == ([0, 1, 2, 3, 4, 5], [1] * 6)


def test_calls_that_wait_for_their_record_take_no_slot(depot):
    depot.queue(*"aaaa", "b", "c")
    depot.while_loading = lambda crate: crate == 0 and eventually(lambda: depot.loaded == [4, 5])

    depot.work(concurrency=2)

    assert depot.loaded == [4, 5, 0, 1, 2, 3]


def test_a_record_that_the_application_is_writing_to_holds_up_no_other(depot, monkeypatch):
    monkeypatch.setattr(worker, "_PATIENCE", LONG)
    depot.queue("a", "b")
    depot.while_loading, has_stopped, go_on = holding(2)
    workers_gate = depot.gate
    depot.deploy(worker_only=False)

    with Child(lambda: depot.ask("a").status) as application:
        assert has_stopped.wait(LONG)
        lookups = []

        def let_it_finish(_):
            lookups.append(depot.lines("lookups"))
            go_on.set()

        workers_gate.resume_ready(on_call=let_it_finish)
        assert application.result() == "ok"

    # The application's own lookup, and none for the call that waited.
    assert (depot.loaded, lookups[0]) == ([1, 2, 0], ["van_a", "van_b"])


def test_a_call_that_stays_approved_keeps_later_ones_on_its_record_back(depot):
    depot.queue("a", "ab", "b", "c")
    outages = [ConnectionError()]

    def fail_once(_):
        if outages:
            raise outages.pop()

    depot.while_looking = fail_once

    assert (depot.work(), depot.work()) == ([3], [0, 1, 2])


def test_so_does_one_that_only_skips_until_it_is_withdrawn(depot):
    first, *_ = depot.queue("a", "a", "b")

    assert depot.work(only=lambda call: call.id != first) == [2]
    depot.ledger.cancel(first)
    assert depot.work(only=lambda call: call.id != first) == [1]


def test_so_does_one_to_another_services_tool_and_the_log_says_so(depot, caplog):
    depot.deploy(name="unload")
    (first,), other_service = depot.queue("a"), depot.gate
    depot.deploy()
    second, _ = depot.queue("a", "b")

    assert depot.work() == [2]
    assert f"{second} waits for {first}" in caplog.text
    other_service.resume_ready()
    assert (depot.work(), depot.loaded) == ([1], [2, 0, 1])


def test_a_call_that_is_withdrawn_in_hand_lets_the_next_go(depot):
    first, _ = depot.queue("a", "a")
    withdrawals = [partial(depot.ledger.cancel, first)]
    depot.while_looking = lambda _: withdrawals and withdrawals.pop()()

    assert (depot.work(concurrency=2), depot.statuses()) == ([1], ["cancelled", "ok"])


def test_an_unknown_call_is_reconciled_once_and_before_its_record_is_written_again(depot):
    asked = []
    depot.deploy(reconcile=lambda: asked.append(depot.loaded) or True)
    first, _ = depot.queue("a", "a")
    depot.while_loading = lambda crate: 1 / crate
    depot.work(only=lambda call: call.id == first)

    assert (depot.work(concurrency=4), asked, depot.loaded) == ([0, 1], [[]], [1])


@pytest.mark.parametrize("seconds", [0, 0.2], ids=["quick", "longer than the others wait"])
def test_calls_that_lose_a_shared_lock_to_each_other_are_done_in_the_same_pass(depot, monkeypatch, seconds):
    def counts_every_receipt(ctx: Context):
        return len(ctx.receipts()) < 10

    depot.deploy(check=counts_every_receipt)
    depot.queue("a", "b", "c")
    depot.while_loading = lambda _: time.sleep(seconds)
    monkeypatch.setattr(driver, "_WORKER_LOCK_WAIT", 0)

    assert sorted(depot.work(concurrency=3)) == [0, 1, 2]


@pytest.mark.parametrize("trouble", [KeyError("on_call"), LedgerError("It is down.")])
def test_what_one_call_raises_does_not_abandon_the_others(depot, trouble):
    depot.queue("a", "b", "c", "d")
    together, has_raised, reported = threading.Barrier(3, timeout=LONG), threading.Event(), []

    def loading(crate):
        together.wait()
        assert crate == 0 or has_raised.wait(LONG)

    def report(call):
        reported.append(call.arguments["crate"])
        if not has_raised.is_set():
            has_raised.set()
            raise trouble

    depot.while_loading = loading

    with pytest.raises(type(trouble)):
        depot.work(concurrency=3, on_call=report)

    assert (sorted(reported), depot.statuses()) == ([0, 1, 2], ["ok", "ok", "ok", "approved"])


def test_the_work_for_a_call_does_not_grow_with_the_queue(ledger_path, tmp_path, monkeypatch):
    depot, work = Depot(ledger_path, tmp_path), Counter()
    decode = calls.decode
    monkeypatch.setattr(calls, "decode", lambda text: work.update(["rows"]) or decode(text))
    around_commits(depot.ledger, after=lambda _: work.update(["commits"]))

    def cost_of_each(count):
        # Half are on one record, so that most of the queue waits.
        depot.queue(*([f"{count}_{number if number % 2 else 0}"] for number in range(count)))
        work.clear()
        assert len(depot.work()) == count
        return {name: total / count for name, total in work.items()}

    short, long = cost_of_each(30), cost_of_each(300)

    assert long["rows"] < 1.2 * short["rows"]
    assert long["commits"] < 1.2 * short["commits"]


@pytest.mark.parametrize("concurrency", [0, -1, 257, 2.0, "8", True, None])
def test_concurrency_is_a_whole_number_within_the_limit(concurrency):
    with pytest.raises(UsageError, match="concurrency is a whole number from 1 to 256"):
        Gate([]).resume_ready(concurrency=concurrency)


# Several workers


def test_sixteen_workers_each_take_another_call_and_look_nothing_up_twice(depot):
    depot.queue(*([number] for number in range(48)))
    together = Barrier(16, timeout=LONG)
    depot.while_loading = lambda _: together.wait()

    reports = at_once(*[depot.work] * 16)

    assert sorted(itertools.chain(*reports)) == sorted(depot.loaded) == list(range(48))
    assert Counter(depot.lines("lookups")) == Counter(f"van_{number}" for number in range(48))


def test_a_worker_skips_a_call_that_another_is_still_looking_up_and_those_behind_it(depot):
    depot.queue("a", "a", "b")
    depot.while_looking, has_stopped, go_on = holding("van_a")

    with Child(depot.work) as first:
        assert has_stopped.wait(LONG)
        assert (depot.work(concurrency=4), depot.lines("lookups")) == ([2], ["van_a", "van_b"])
        go_on.set()
        assert first.result() == [0, 1]


def test_writes_to_each_record_stay_in_order_across_workers(depot):
    rng = random.Random(4)
    orders = [rng.sample("abcdefgh", rng.choice([1, 1, 2])) for _ in range(80)]
    depot.queue(*orders)

    reports = at_once(*[partial(depot.work, concurrency=4)] * 4)

    assert sorted(itertools.chain(*reports)) == sorted(depot.loaded) == list(range(80))
    for van in "abcdefgh":
        crates = [crate for crate in depot.loaded if van in orders[crate]]
        assert crates == sorted(crates)


def test_the_order_holds_while_standing_workers_read_the_queue_again_and_again(depot, monkeypatch):
    def start():
        options = ["--concurrency=4", "--every=0.01"]
        return groundcall("worker", f"{__name__}:standing_gate", *options)

    depot.while_loading, has_stopped, go_on = holding(0)
    monkeypatch.setitem(globals(), "standing_gate", depot.gate)
    depot.queue("a", "ab", "b")

    with Child(start), Child(start):
        assert has_stopped.wait(LONG)
        # Each of the calls on "c" shows that a worker has read the queue since.
        for count in (1, 2, 3):
            depot.ask("b")
            depot.ask("c")
            eventually(lambda count=count: len(depot.loaded) >= count)
        go_on.set()
        eventually(lambda: depot.statuses() == ["ok"] * 9)

    assert depot.loaded == [4, 6, 8, 0, 1, 2, 3, 5, 7]


def test_a_call_that_a_killed_worker_had_taken_is_free_at_once(depot):
    depot.queue("a", "a")

    def die_in_a_lookup():
        depot.while_looking = lambda _: die()
        depot.work()

    assert (Child(die_in_a_lookup).result(), depot.work()) == ("killed", [0, 1])


def test_a_call_that_one_worker_cannot_run_is_free_while_that_one_works_on(depot):
    depot.deploy(version="2")
    depot.queue("a")
    new_gate = depot.gate
    depot.deploy(version="1")
    depot.queue("b")
    depot.while_loading, has_stopped, go_on = holding(1)

    with Child(depot.work) as old:
        assert has_stopped.wait(LONG)
        assert [call.status for call in new_gate.resume_ready()] == ["ok"]
        go_on.set()
        assert (old.result(), depot.loaded) == ([1], [0, 1])
