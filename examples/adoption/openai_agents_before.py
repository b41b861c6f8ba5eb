"""A support agent on openai-agents. Each line that you type is one message."""

import sys
import uuid

import shop
from agents import Agent, RunContextWrapper, Runner, TResponseInputItem, function_tool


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


agent = Agent[shop.Session]("Support", model="gpt-4o", tools=[list_orders, change_address, refund])
session = shop.Session(chat_id=str(uuid.uuid4()), customer_id="c_17")
history: list[TResponseInputItem] = []
for line in sys.stdin:
    result = Runner.run_sync(agent, [*history, {"role": "user", "content": line.strip()}], context=session)
    history = result.to_input_list()
    print(result.final_output)
