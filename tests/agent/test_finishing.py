"""A write that has started runs to its end and is recorded, whoever stops listening."""

import asyncio
import re
import sqlite3
import threading
from typing import Annotated

import pytest

from groundcall import Agent, LedgerError, ModelError, Source, tool
from groundcall.testing import ScriptedModel, call
from tests.support.children import around_commits, eventually

parcels = Source("parcel", find=lambda value: value, provenance=False)
ARGUMENTS = {"parcel": "p_1", "depot": 4}
REROUTE = call("reroute", **ARGUMENTS)
ADVICE_TO_RETRY = re.compile(r"(?<!not )(?<!never )\b(try again|retry)\b", re.IGNORECASE)


class Courier:
    """Its write has two halves, and waits between them until `go_on` is set."""

    def __init__(self, path, *, is_async=True, run_timeout=None, **options):
        self.halves = []
        self.started, self.go_on = threading.Event(), threading.Event()

        def reroute(parcel: Annotated[str, parcels], depot: int):
            self._unload(parcel)
            self.go_on.wait(30)
            return self._load(parcel)

        async def areroute(parcel: Annotated[str, parcels], depot: int):
            self._unload(parcel)
            await asyncio.to_thread(self.go_on.wait, 30)
            return self._load(parcel)

        declared = tool(areroute if is_async else reroute, name="reroute", effect="write", **options)
        self.model = ScriptedModel([["One moment. ", REROUTE], "Anything else?"])
        self.agent = Agent(self.model, tools=[declared], ledger=path, timeout=run_timeout, stream_early=True)
        self.gate, self.ledger = self.agent.gate, self.agent.ledger
        self.ledger.calls()  # Makes the tables, which should not use up a run's time.

    def _unload(self, parcel):
        self.halves.append(f"unloaded {parcel}")
        self.started.set()

    def _load(self, parcel):
        self.halves.append(f"loaded {parcel}")
        return {"rerouted": parcel}

    def go_on_in(self, seconds):
        """From another thread, as whoever stops listening may be kept waiting for the write."""
        threading.Timer(seconds, self.go_on.set).start()

    def assert_finished(self):
        eventually(lambda: self.ledger.calls()[0].status != "running")
        (recorded,) = self.ledger.calls()
        assert self.halves == ["unloaded p_1", "loaded p_1"]
        assert (recorded.status, recorded.result) == ("ok", {"rerouted": "p_1"})
        assert "unknown" not in [move.status for move in recorded.moves]
        assert self.gate.call("reroute", {"parcel": "p_1", "depot": 5}).status == "ok"


either_kind = pytest.mark.parametrize("is_async", [True, False], ids=["async tool", "plain tool"])


async def read_stream(courier):
    async for _ in courier.agent.astream("Reroute it"):
        pass


async def approved(courier):
    run = await courier.agent.arun("Reroute it")
    return await courier.ledger.aapprove(run.pending[0].id, by="maria")


async def resume_run(courier):
    await courier.agent.aresume((await approved(courier)).run)


async def resume_call(courier):
    await courier.gate.aresume((await approved(courier)).id)


async def work(courier):
    await approved(courier)
    await courier.gate.aresume_ready()


@either_kind
@pytest.mark.parametrize(
    ("listen", "needs_approval"),
    [
        pytest.param(lambda courier: courier.agent.arun("Reroute it"), False, id="arun"),
        pytest.param(lambda courier: courier.gate.acall("reroute", ARGUMENTS), False, id="acall"),
        (read_stream, False),
        (resume_run, True),
        (resume_call, True),
        (work, True),
    ],
)
async def test_a_write_outlives_a_cancelled_task(ledger_path, is_async, listen, needs_approval):
    courier = Courier(
        ledger_path, is_async=is_async, needs_approval=lambda depot: needs_approval and depot == 4
    )
    task = asyncio.create_task(listen(courier))
    assert await asyncio.to_thread(courier.started.wait, 30)

    for _ in range(2):  # Some servers cancel again for as long as the task lives.
        task.cancel()
        await asyncio.sleep(0.01)
    courier.go_on_in(0.05)

    with pytest.raises(asyncio.CancelledError):
        await task
    await asyncio.to_thread(courier.assert_finished)


@either_kind
async def test_a_write_outlives_a_closed_stream(ledger_path, is_async):
    courier = Courier(ledger_path, is_async=is_async)
    stream = courier.agent.astream("Reroute it")
    await anext(stream)
    assert await asyncio.to_thread(courier.started.wait, 30)

    courier.go_on_in(0.1)
    await stream.aclose()

    await asyncio.to_thread(courier.assert_finished)


@either_kind
def test_a_write_outlives_a_closed_blocking_stream(ledger_path, is_async):
    courier = Courier(ledger_path, is_async=is_async)
    stream = courier.agent.stream("Reroute it")
    next(stream)
    assert courier.started.wait(30)

    courier.go_on_in(0.1)
    stream.close()

    courier.assert_finished()


@either_kind
async def test_a_write_outlives_the_timeout_of_its_run(ledger_path, is_async):
    courier = Courier(ledger_path, is_async=is_async, run_timeout=0.5)
    task = asyncio.create_task(courier.agent.arun("Reroute it"))
    assert await asyncio.to_thread(courier.started.wait, 30)

    courier.go_on_in(0.6)
    run = await task

    await asyncio.to_thread(courier.assert_finished)
    assert (run.status, len(run.receipts), len(courier.model.requests)) == ("stopped", 1, 1)


async def test_a_write_that_had_not_started_is_not_started_for_nobody(ledger_path):
    courier = Courier(ledger_path)
    courier.model.turns[0] = [REROUTE, call("reroute", parcel="p_2", depot=4)]
    task = asyncio.create_task(courier.agent.arun("Reroute both"))
    assert await asyncio.to_thread(courier.started.wait, 30)

    task.cancel()
    courier.go_on_in(0.05)
    await asyncio.wait([task])

    await asyncio.to_thread(courier.assert_finished)


async def test_its_own_timeout_still_cuts_a_write_that_nobody_waits_for(ledger_path):
    courier = Courier(ledger_path, timeout=0.3)
    task = asyncio.create_task(courier.gate.acall("reroute", ARGUMENTS))
    assert await asyncio.to_thread(courier.started.wait, 30)

    task.cancel()
    await asyncio.wait([task])
    await asyncio.to_thread(eventually, lambda: courier.ledger.calls(status="unknown"))
    courier.go_on.set()

    assert courier.halves == ["unloaded p_1"]


def resume_approved(courier):
    run = courier.agent.run("Reroute it")
    courier.ledger.approve(run.pending[0].id, by="maria")
    courier.model.turns += ["Anything else?"]
    return courier.agent.resume(run.id)


@pytest.mark.parametrize("commits_left", [0, 1], ids=["before the receipt", "after the receipt"])
@pytest.mark.parametrize(
    ("start", "needs_approval"),
    [
        pytest.param(lambda courier: courier.agent.run("Reroute it"), False, id="run"),
        pytest.param(lambda courier: list(courier.agent.stream("Reroute it"))[-1], False, id="stream"),
        (resume_approved, True),
    ],
)
def test_a_ledger_that_fails_after_an_effect_does_not_hide_it(
    ledger_path, start, needs_approval, commits_left
):
    courier = Courier(ledger_path, needs_approval=needs_approval)
    courier.go_on.set()
    is_broken = True

    def fail_after_the_effect(durable):
        nonlocal commits_left
        if courier.halves and is_broken:
            commits_left -= 1
            if commits_left < 0:
                raise sqlite3.OperationalError("disk I/O error")

    around_commits(courier.ledger, before=fail_after_the_effect)
    try:
        run = start(courier)
        told = run.text
    except LedgerError as error:
        run, told = error.run, str(error)
    finally:
        is_broken = False

    assert [receipt.result for receipt in run.receipts] == [{"rerouted": "p_1"}]
    assert not ADVICE_TO_RETRY.search(told)
    eventually(lambda: courier.ledger.calls(status="ok"))
    assert courier.halves == ["unloaded p_1", "loaded p_1"]


@pytest.mark.parametrize("error", [ModelError("The provider is down."), KeyError("choices")], ids=repr)
def test_any_error_after_an_effect_carries_the_run(ledger_path, error):
    courier = Courier(ledger_path)
    courier.go_on.set()
    courier.model.turns[1] = error

    with pytest.raises(type(error)) as raised:
        courier.agent.run("Reroute it")

    assert [receipt.result for receipt in raised.value.run.receipts] == [{"rerouted": "p_1"}]
