"""Many conversations at once, against a provider that stalls, drops connections and returns 429s.

python -m benchmarks.load [--conversations 1000] [--minutes 10]

Exits with 1 if anything was lost, paid twice or crossed between scopes. Linux only.
"""

import argparse
import asyncio
import gc
import itertools
import multiprocessing
import os
import sys
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path
from typing import Annotated

from benchmarks.provider import prompt, serving
from groundcall import Agent, Context, ModelError, Source, tool
from groundcall.models import OpenAIResponses

MESSAGES = 5
"""In one conversation, before its customer starts another."""


def find_order(value: str, ctx: Context):
    return value if value == f"ord_{ctx.scope['customer']}" else None


class Shop:
    def __init__(self, folder):
        self.payments = Path(folder) / "payments"
        self.counts = Counter()
        self.amounts = itertools.count(1, 10)

        def tool_0(
            order_id: Annotated[str, Source("order", find=find_order)], amount: int, note: str, ctx: Context
        ):
            with self.payments.open("a") as payments:
                payments.write(f"{ctx.idempotency_key} {ctx.scope['customer']} {order_id} {amount}\n")
            return {"paid": order_id}

        refund = tool(tool_0, effect="irreversible", needs_approval=False)
        self.agent = Agent(
            OpenAIResponses("gpt-4o", timeout=20), tools=[refund], ledger=f"{folder}/ledger.db"
        )

    async def message(self, customer, conversation, *, of_another=False):
        order = f"ord_{customer}1" if of_another else f"ord_{customer}"
        text = prompt(order=order, amount=next(self.amounts))
        work = self.agent.arun(text, conversation=conversation, scope={"customer": customer})
        while True:
            try:
                run = await work
                break
            except ModelError as error:
                self.counts["resumed after an outage"] += 1
                work = self.agent.aresume(error.run.id)
        expected = ("needs_input", []) if of_another else ("completed", [{"paid": order}])
        self.counts["runs"] += 1
        self.counts["wrong runs"] += (run.status, [receipt.result for receipt in run.receipts]) != expected

    async def customer(self, customer, until):
        for number in itertools.count():
            if time.monotonic() > until:
                return
            conversation = f"{customer}/{number // MESSAGES}"
            await self.message(customer, conversation, of_another=number % MESSAGES == 2)

    def in_child(self, number):
        """As a gunicorn or Celery worker would: after a fork, with a new event loop for each task."""
        for task in range(3):
            asyncio.run(self.message(f"child{number}", f"child{number}/{task}"))
        sys.exit(self.counts["wrong runs"])

    def audit(self):
        paid = [line.split() for line in self.payments.read_text().splitlines()]
        receipts, page = set(), None
        while page := self.agent.ledger.calls(status="ok", after=page and page[-1].id):
            receipts |= {call.id for call in page}
        return {
            "wrong runs": self.counts["wrong runs"],
            "paid twice": len(paid) - len({tuple(payment[1:]) for payment in paid}),
            "paid across scopes": sum(order != f"ord_{customer}" for _, customer, order, _ in paid),
            "payments and receipts that differ": len(receipts ^ {payment[0] for payment in paid}),
            "runs left unfinished": len(self.agent.ledger.runs(status="running")),
        }


def megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


async def load(shop, conversations, minutes):
    until = time.monotonic() + 60 * minutes
    customers = asyncio.gather(*[shop.customer(str(n), until) for n in range(conversations)])
    print("| Minute | Runs | Memory, MB | Live objects | Threads |\n|---|---|---|---|---|")
    for tenth in range(1, 11):
        await asyncio.sleep(6 * minutes)
        gc.collect()
        row = [
            f"{tenth * minutes / 10:g}",
            shop.counts["runs"],
            f"{megabytes():.0f}",
            sys.getallocatedblocks(),  # Tells a leak from memory that the allocator merely keeps.
            threading.active_count(),
        ]
        print("|", " | ".join(map(str, row)), "|", flush=True)
    await customers


def main(conversations, minutes):
    with serving("unreliable"), tempfile.TemporaryDirectory() as folder:
        shop = Shop(folder)
        asyncio.run(load(shop, conversations, minutes))
        children = [
            multiprocessing.get_context("fork").Process(target=shop.in_child, args=[n]) for n in range(4)
        ]
        for child in children:
            child.start()
        for child in children:
            child.join()
        faults = shop.audit() | {"forked workers that failed": sum(child.exitcode != 0 for child in children)}
    for name, count in {**shop.counts, **faults}.items():
        print(f"{name}: {count:,}")
    return any(faults.values())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=1000)
    parser.add_argument("--minutes", type=float, default=10)
    sys.exit(main(**vars(parser.parse_args())))
