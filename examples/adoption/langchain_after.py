"""A support agent on LangChain. Each line that you type is one message."""

import sys
import uuid

import shop
from langchain.agents import create_agent
from langchain.messages import AnyMessage, HumanMessage
from langchain.tools import ToolRuntime, tool

from groundcall import Gate, Source
from groundcall.integrations.langchain import GatedTools, adopt


@tool
def list_orders(runtime: ToolRuntime[shop.Session]) -> list[str]:
    """List the customer's orders."""
    return list(shop.ORDERS[runtime.context.customer_id])


@tool
def change_address(runtime: ToolRuntime[shop.Session], order_id: str, address: str) -> str:
    """Send an order to another address."""
    shop.redirect(runtime.context.customer_id, order_id, address)
    return "Changed."


@tool
def refund(runtime: ToolRuntime[shop.Session], order_id: str, amount: float) -> dict[str, float]:
    """Refund part or all of an order."""
    shop.refund(runtime.context.customer_id, order_id, amount)
    return {"refunded": amount}


ground = {"order_id": Source("order", find=lambda value, ctx: shop.find(ctx.scope["customer_id"], value))}
tools = [adopt(list_orders, effect="read"), adopt(change_address, effect="write", ground=ground)]
tools += [adopt(refund, effect="irreversible", ground=ground, confirm=True, needs_approval=False)]
gated = GatedTools(Gate(tools, ledger="shop.db"), conversation="chat_id", scope=["customer_id"])
agent = create_agent("openai:gpt-4o", context_schema=shop.Session, middleware=[gated])
session = shop.Session(chat_id=str(uuid.uuid4()), customer_id="c_17")
history: list[AnyMessage] = []
for line in sys.stdin:
    result = agent.invoke({"messages": [*history, HumanMessage(line.strip())]}, context=session)
    history = result["messages"]
    print(gated.verdict(result, session).text)
