"""A support agent on pydantic-ai. Each line that you type is one message."""

import sys
import uuid

import shop
from pydantic_ai import Agent, ModelMessage, ModelRetry, RunContext


def list_orders(ctx: RunContext[shop.Session]) -> list[str]:
    """List the customer's orders."""
    return list(shop.ORDERS[ctx.deps.customer_id])


def change_address(ctx: RunContext[shop.Session], order_id: str, address: str) -> str:
    """Send an order to another address."""
    if not address.strip():
        raise ModelRetry("Ask for the address first.")
    shop.redirect(ctx.deps.customer_id, order_id, address)
    return "Changed."


def refund(ctx: RunContext[shop.Session], order_id: str, amount: float) -> dict[str, float]:
    """Refund part or all of an order."""
    shop.refund(ctx.deps.customer_id, order_id, amount)
    return {"refunded": amount}


agent = Agent("openai:gpt-4o", deps_type=shop.Session, tools=[list_orders, change_address, refund])
session = shop.Session(chat_id=str(uuid.uuid4()), customer_id="c_17")
history: list[ModelMessage] = []
for line in sys.stdin:
    result = agent.run_sync(line.strip(), message_history=history, deps=session)
    history = result.all_messages()
    print(result.output)
