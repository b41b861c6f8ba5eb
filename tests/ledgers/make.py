"""Writes this release's ledger, with calls in every state: python -m tests.ledgers.make

Run it once for each release. The files of earlier releases are never changed, and neither is `declare`.
"""

import sqlite3
import tempfile
from contextlib import closing
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from groundcall import Agent, Attachment, Context, Ledger, Source, ToolError, tool
from groundcall.testing import ScriptedModel, call
from groundcall.watch import Watcher

NOW = 1_800_000_000
ME = {"customer_id": "c_17"}
ORDERS = [f"ord_{number}" for number in range(100, 120)]


def declare(ledger, pay):
    orders = Source("order", find=lambda value: [o for o in ORDERS if o.startswith(value)], label=str.upper)

    def within_total(amount):
        if amount > 900:
            raise ToolError("That is more than the order's total.")

    def over_limit(order, amount, ctx: Context):
        return amount + sum(receipt.arguments["amount"] for receipt in ctx.receipts(order)) > 100

    @tool(effect="irreversible", check=within_total, needs_approval=over_limit)
    def refund(order: Annotated[str, orders], amount: Decimal):
        return pay(order, amount)

    return Agent(ScriptedModel(), tools=[refund], ledger=ledger)


def ask(agent, order, amount, *, conversation=None, said=None, **options):
    agent.model.turns += [call("refund", order=order, amount=amount), "Done, señor."]
    return agent.run(said or f"Refund {order}", conversation=conversation or order, scope=ME, **options)


def write(path, target):
    def pay(order, amount):
        if order == "ord_110":
            dump(path, target)  # As a crash would leave it, with this call running.
        if order == "ord_108":
            raise ConnectionError
        return {"error": "The card has expired."} if order == "ord_109" else {"paid": amount}

    now = NOW - 8 * 24 * 3600
    agent = declare(Ledger(path, clock=lambda: now), pay)
    ledger = agent.ledger
    ask(agent, "ord_100", 150)
    now = NOW
    ledger.catch_up()
    ask(agent, "ord_101", "60.50", request_id="r1", attachments=[Attachment("image/png", b"\x89PNG")])
    ask(agent, "ord_101", "60.50")
    ask(agent, "ord_102", "lots")
    ask(agent, "ord_102", 999)
    ask(agent, "ord_999", 5)
    ask(agent, "ord_11", 5)
    ask(agent, "ord_103", 5, said="Refund my last order")
    ask(agent, "ord_104", 150)
    for order, decide in (("ord_105", ledger.approve), ("ord_106", ledger.deny), ("ord_107", ledger.cancel)):
        decide(ask(agent, order, 150).pending[0].id, by="maria@example.com", reason="Checked.")
    ask(agent, "ord_108", 5)
    ask(agent, "ord_109", 5)
    Watcher(ledger).check()
    ask(agent, "ord_110", 5)


def dump(path, target):
    with closing(sqlite3.connect(path)) as live, closing(sqlite3.connect(":memory:")) as copy:
        live.backup(copy)
        copy.execute("UPDATE groundcall_locks SET process = 'elsewhere 1 1' WHERE process IS NOT NULL")
        target.write_text("\n".join(copy.iterdump()) + "\n", encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder) / "ledger.db", Path(__file__).with_name(f"{version('groundcall')}.sql"))
