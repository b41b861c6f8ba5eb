"""A support agent on pydantic-ai. Each line that you type is one message."""

import sys
import uuid

import shop
from pydantic_ai import Agent, ModelMessage, ModelRetry, RunContext

from groundcall import Gate, Source
from groundcall.integrations.pydantic_ai import GatedTools, adopt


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


ground = {"order_id": Source("order", find=lambda value, ctx: shop.find(ctx.scope["customer_id"], value))}
tools = [adopt(list_orders, effect="read"), adopt(change_address, effect="write", ground=ground)]
tools += [adopt(refund, effect="irreversible", ground=ground, confirm=True, needs_approval=False)]
gated = GatedTools(Gate(tools, ledger="shop.db"), conversation="chat_id", scope=["customer_id"])
agent = Agent("openai:gpt-4o", deps_type=shop.Session, toolsets=[gated])
session = shop.Session(chat_id=str(uuid.uuid4()), customer_id="c_17")
history: list[ModelMessage] = []
for line in sys.stdin:
    result = agent.run_sync(line.strip(), message_history=history, deps=session)
    history = result.all_messages()
    print(gated.verdict(result, session).text)
