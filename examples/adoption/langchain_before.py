"""A support agent on LangChain. Each line that you type is one message."""

import sys
import uuid

import shop
from langchain.agents import create_agent
from langchain.messages import AnyMessage, HumanMessage
from langchain.tools import ToolRuntime, tool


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


agent = create_agent(
    "openai:gpt-4o", context_schema=shop.Session, tools=[list_orders, change_address, refund]
)
session = shop.Session(chat_id=str(uuid.uuid4()), customer_id="c_17")
history: list[AnyMessage] = []
for line in sys.stdin:
    result = agent.invoke({"messages": [*history, HumanMessage(line.strip())]}, context=session)
    history = result["messages"]
    print(history[-1].text)
