"""A support agent that refunds orders. An invented order id is stopped, and a large refund waits for staff.

python examples/refunds.py [--model openai:gpt-4o]
"""

import argparse
import os
import tempfile
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated

from annotated_types import Gt

from groundcall import Agent, Context, Limit, Run, Source, ToolError, tool
from groundcall.testing import ScriptedModel, call


@dataclass(frozen=True)
class Order:
    id: str
    customer: str
    placed: date
    total: Decimal


# These two stand in for your database and your payment provider.
ORDERS = [
    Order("ord_7841", "c_17", date(2026, 5, 3), Decimal("149.00")),
    Order("ord_7790", "c_17", date(2026, 4, 18), Decimal("32.50")),
    Order("ord_7802", "c_23", date(2026, 4, 25), Decimal("410.00")),
]
REFUNDS: dict[str, tuple[str, Decimal]] = {}


def recent_orders(ctx: Context) -> list[Order]:
    return [order for order in ORDERS if order.customer == ctx.scope["customer_id"]]


def find_order(value: str, ctx: Context) -> list[Order]:
    return [order for order in recent_orders(ctx) if order.id == value.lower()]


orders = Source(
    "order",
    find=find_order,
    suggest=recent_orders,
    key=lambda order: order.id,
    label=lambda order: f"{order.placed:%d %b}, ${order.total}",
)


def within_total(order: Order, amount: Decimal) -> None:
    """This ceiling differs from order to order, so it is a function and not a `Limit`."""
    left = order.total - sum(paid for order_id, paid in REFUNDS.values() if order_id == order.id)
    if amount > left:
        raise ToolError(f"Only ${left} of that order can still be refunded.")


@tool(effect="irreversible", check=within_total, needs_approval=Limit("amount", 100, per="order"))
def refund_order(
    order: Annotated[Order, orders], amount: Annotated[Decimal, Gt(0)], ctx: Context
) -> dict[str, str]:
    """Refund part or all of an order."""
    REFUNDS[ctx.idempotency_key] = (order.id, amount)
    return {"refund": f"re_{len(REFUNDS)}"}


SCRIPT = [
    call(refund_order, order="ord_12345", amount=149),
    "Your refund is on its way!",  # It is not, so the user never reads this.
    call(refund_order, order="ord_7841", amount=149),
    "I have asked for approval.",
    "Your $149.00 has been refunded.",
]


def show(run: Run) -> None:
    print(f"agent [{run.status}]: {run.text}\n")


def main(model: str | None, ledger: str) -> None:
    agent = Agent(model or ScriptedModel(SCRIPT), tools=[refund_order], ledger=ledger)
    me = {"customer_id": "c_17"}

    print("user: Refund my last order")
    run = agent.run("Refund my last order", scope=me)
    show(run)

    print("user: The first one")
    run = agent.run("The first one", conversation=run.conversation, scope=me)
    show(run)

    # This part can happen days later, in any process.
    for pending in run.pending:
        print(f"staff: approves {pending.tool} {pending.arguments}")
        agent.ledger.approve(pending.id, by="maria@example.com")
        show(agent.resume(run.id))

    agent.resume(run.id)  # Once more, which changes nothing.
    print("refunds paid:", [f"{order} ${amount}" for order, amount in REFUNDS.values()])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a real model, in place of the scripted one")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        parser.add_argument("--ledger", default=os.path.join(folder, "shop.db"), help="keep the ledger here")
        main(**vars(parser.parse_args()))
