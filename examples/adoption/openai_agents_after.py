"""A support agent on openai-agents. Each line that you type is one message."""

import sys
import uuid

import shop
from agents import Agent, RunContextWrapper, Runner, TResponseInputItem, function_tool

from groundcall import Gate, Source
from groundcall.integrations.openai_agents import GatedTools, adopt


@function_tool
def list_orders(ctx: RunContextWrapper[shop.Session]) -> list[str]:
    """List the customer's orders."""
    return list(shop.ORDERS[ctx.context.customer_id])


@function_tool
def change_address(ctx: RunContextWrapper[shop.Session], order_id: str, address: str) -> str:
    """Send an order to another address."""
    shop.redirect(ctx.context.customer_id, order_id, address)
    return "Changed."


@function_tool
def refund(ctx: RunContextWrapper[shop.Session], order_id: str, amount: float) -> dict[str, float]:
    """Refund part or all of an order."""
    shop.refund(ctx.context.customer_id, order_id, amount)
    return {"refunded": amount}


ground = {"order_id": Source("order", find=lambda value, ctx: shop.find(ctx.scope["customer_id"], value))}
tools = [adopt(list_orders, effect="read"), adopt(change_address, effect="write", ground=ground)]
tools += [adopt(refund, effect="irreversible", ground=ground, confirm=True, needs_approval=False)]
gated = GatedTools(Gate(tools, ledger="shop.db"), conversation="chat_id", scope=["customer_id"])
agent = Agent[shop.Session]("Support", model="gpt-4o", tools=gated.tools, hooks=gated.hooks)
session = shop.Session(chat_id=str(uuid.uuid4()), customer_id="c_17")
history: list[TResponseInputItem] = []
for line in sys.stdin:
    result = Runner.run_sync(agent, [*history, {"role": "user", "content": line.strip()}], context=session)
    history = result.to_input_list()
    print(gated.verdict(result, session).text)
