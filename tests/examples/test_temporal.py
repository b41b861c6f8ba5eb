import asyncio
import importlib
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from groundcall import Agent, ModelError
from groundcall.testing import ScriptedModel

pytestmark = pytest.mark.heavy("temporalio, and the temporal program on PATH")

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def address():
    assert shutil.which("temporal"), "Put Temporal's command line on PATH. conda-forge has temporalio-cli."
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"temporal server start-dev --ip 127.0.0.1 --port {port} --headless --log-level never"
    command += " --dynamic-config-value frontend.enableServerVersionCheck=false"
    env = {**os.environ, "TEMPORAL_VERSION_CHECK_DISABLED": "1"}
    health = ["temporal", "operator", "namespace", "describe", "-n=default", f"--address=127.0.0.1:{port}"]
    with subprocess.Popen(command.split(), env=env, stdout=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 60
            while subprocess.run(health, env=env, capture_output=True, check=False).returncode:
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.2)
            yield f"127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    yield importlib.import_module("temporal_workflow")
    del sys.modules["temporal_workflow"], sys.modules["refunds"]


def test_the_example_runs_through_its_approval(address):
    command = [sys.executable, EXAMPLES / "temporal_workflow.py", "--address", address]

    out = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    assert out.endswith("[completed]: Your $149.00 has been refunded.\nrefunds paid: ['ord_7841 $149']\n")


async def test_retried_activities_and_a_new_worker_pay_once(address, example, ledger_path):
    from temporalio.client import Client
    from temporalio.worker import Worker

    client = await Client.connect(address)
    refund, asked, done = example.SCRIPT
    outage = ModelError("The model is down.")

    def worker(*turns):
        agent = Agent(ScriptedModel(turns), tools=[example.refund_order], ledger=ledger_path)
        steps = example.Activities(agent)
        options = {"workflows": [example.Refund], "activities": [steps.start, steps.resume]}
        return agent, Worker(client, task_queue="retries", max_cached_workflows=0, **options)

    async def until_ended(activities):
        async with asyncio.timeout(60):
            while True:
                events = (await workflow.fetch_history()).events
                if sum(e.HasField("activity_task_completed_event_attributes") for e in events) >= activities:
                    return
                await asyncio.sleep(0.1)

    # Each activity fails once: the first after the call is pending, the last after the money has moved.
    agent, first = worker(refund, outage, asked)
    async with first:
        request = example.Request("c_17", "Refund ord_7841")
        workflow = await client.start_workflow(example.Refund.run, request, id="one", task_queue="retries")
        await until_ended(1)
        await workflow.signal(example.Refund.wake)
        await until_ended(2)
    (pending,) = await agent.ledger.apending()
    assert example.REFUNDS == {}

    await agent.ledger.aapprove(pending.id, by="maria")
    await workflow.signal(example.Refund.wake)
    agent, second = worker(outage, done)
    async with second:
        ended = await asyncio.wait_for(workflow.result(), 60)

    assert (ended.status, ended.text, len(await agent.ledger.aruns())) == ("completed", done, 1)
    assert list(example.REFUNDS) == [pending.id]
