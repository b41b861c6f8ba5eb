"""A Temporal workflow that drives a refund through an approval.

Temporal runs an activity again after any failure. Both of these are safe to repeat, because the ledger
decides what is left to do.

pip install temporalio
temporal server start-dev
python examples/temporal_workflow.py [--address 127.0.0.1:7233] [--model openai:gpt-4o]
"""

import argparse
import asyncio
import contextlib
import os
import tempfile
import uuid
from dataclasses import dataclass
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from refunds import REFUNDS, refund_order

    from groundcall import Agent, Call
    from groundcall.testing import ScriptedModel, call


@dataclass
class Request:
    customer_id: str
    text: str


@dataclass
class Progress:
    run: str
    status: str
    text: str


class Activities:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent

    @activity.defn
    async def start(self, request: Request) -> Progress:
        # With request_id, a retry takes up the first run and starts no second one.
        run = await self.agent.arun(
            request.text, scope={"customer_id": request.customer_id}, request_id=activity.info().workflow_id
        )
        return Progress(run.id, run.status, run.text)

    @activity.defn
    async def resume(self, run_id: str) -> Progress:
        run = await self.agent.aresume(run_id)
        return Progress(run.id, run.status, run.text)


@workflow.defn
class Refund:
    def __init__(self) -> None:
        self.woken = False

    @workflow.signal
    def wake(self) -> None:
        """Somebody has decided. The decision itself is in the ledger, so a signal approves nothing."""
        self.woken = True

    @workflow.run
    async def run(self, request: Request) -> Progress:
        limit = timedelta(minutes=5)
        now = await workflow.execute_activity_method(Activities.start, request, start_to_close_timeout=limit)
        while now.status in ("needs_approval", "running", "needs_review"):
            # The timer finds what no signal announced: `groundcall approvals approve`, or an expiry.
            with contextlib.suppress(TimeoutError):
                await workflow.wait_condition(lambda: self.woken, timeout=timedelta(minutes=30))
            self.woken = False
            now = await workflow.execute_activity_method(
                Activities.resume, now.run, start_to_close_timeout=limit
            )
        return now


SCRIPT = [
    call(refund_order, order="ord_7841", amount=149),
    "I have asked for approval.",
    "Your $149.00 has been refunded.",
]


async def main(address: str, model: str | None, ledger: str) -> None:
    client = await Client.connect(address)
    name = f"refund-{uuid.uuid4()}"

    async def staff(pending: Call) -> None:
        """Yours would notify a person, and these last two lines would be behind their button."""
        print(f"staff: approves {pending.tool} {pending.arguments}")
        await agent.ledger.aapprove(pending.id, by="maria@example.com")
        await client.get_workflow_handle(name).signal(Refund.wake)

    agent = Agent(model or ScriptedModel(SCRIPT), tools=[refund_order], ledger=ledger, on_pending=staff)
    activities = Activities(agent)
    async with Worker(
        client, task_queue="refunds", workflows=[Refund], activities=[activities.start, activities.resume]
    ):
        request = Request("c_17", "Refund all $149 of ord_7841")
        ended = await client.execute_workflow(Refund.run, request, id=name, task_queue="refunds")
    print(f"agent [{ended.status}]: {ended.text}")
    print("refunds paid:", [f"{order} ${amount}" for order, amount in REFUNDS.values()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address", default="127.0.0.1:7233", help="of the Temporal server")
    parser.add_argument("--model", help="a real model, in place of the scripted one")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        parser.add_argument("--ledger", default=os.path.join(folder, "shop.db"), help="keep the ledger here")
        asyncio.run(main(**vars(parser.parse_args())))
