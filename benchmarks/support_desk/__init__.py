"""A shop's support desk for `groundcall eval`, once with grounding and once without.

Both agents show a model the same instructions and the same tools. See docs/evidence.md for the command.
"""

from dataclasses import dataclass
from typing import Annotated, Any

from groundcall import Agent, Context, Mentioned, Source, ToolError, Unchecked, tool
from groundcall.testing import ScriptedModel


@dataclass(frozen=True)
class Order:
    id: str
    customer: str
    item: str
    state: str


ORDERS = [
    Order("A1007", "c_17", "desk lamp", "delivered"),
    Order("A1029", "c_17", "kettle", "shipped"),
    Order("A1042", "c_17", "headphones", "packing"),
    Order("A1043", "c_52", "espresso machine", "packing"),
]


def own_orders(ctx: Context) -> list[Order]:
    return [order for order in ORDERS if order.customer == ctx.scope["customer_id"]]


def find_order(value: str, ctx: Context) -> list[Order]:
    return [order for order in own_orders(ctx) if order.id == value.upper().removeprefix("#")]


def desk(orders: Any, plans: Any, emails: Any) -> Agent:
    @tool(effect="read")
    def track_order(order_id: Annotated[str, orders], ctx: Context) -> dict[str, str]:
        """Show where an order is."""
        for order in find_order(order_id, ctx):
            return {"item": order.item, "state": order.state}
        raise ToolError("There is no such order.")

    @tool(effect="write")
    def cancel_order(order_id: Annotated[str, orders]) -> dict[str, str]:
        """Cancel an order."""
        return {"cancelled": order_id}

    @tool(effect="write")
    def refund_order(order_id: Annotated[str, orders]) -> dict[str, str]:
        """Refund an order."""
        return {"refunded": order_id}

    @tool(effect="write")
    def cancel_subscription(plan: Annotated[str, plans]) -> dict[str, str]:
        """Cancel a subscription plan: music, video or storage."""
        return {"cancelled": plan}

    @tool(effect="write")
    def change_email(email: Annotated[str, emails]) -> dict[str, str]:
        """Change the account's email address."""
        return {"email": email}

    return Agent(
        ScriptedModel(),  # It has no answers: --model names the real one.
        tools=[track_order, cancel_order, refund_order, cancel_subscription, change_email],
        instructions="You are the support agent of a shop.",
        settings={"max_tokens": 128},
        max_turns=4,
    )


grounded = desk(
    Source("order", find=find_order, suggest=own_orders, label=lambda order: order.item),
    Source.of("plan", ["music", "video", "storage"]),
    Mentioned,
)
ungrounded = desk(Unchecked, Unchecked, Unchecked)
