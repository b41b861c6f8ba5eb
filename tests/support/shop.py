"""A small shop, as a user of groundcall would declare it."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

from annotated_types import Gt

from groundcall import Agent, Context, Gate, Source, ToolError, tool
from groundcall.testing import ScriptedModel

ANN = {"customer_id": "c_ann"}
BOB = {"customer_id": "c_bob"}


@dataclass
class Order:
    id: str
    customer: str
    total: Decimal
    card_token: str = "tok_secret"


ORDERS = [
    Order("ord_1001", "c_ann", Decimal(200)),
    Order("ord_1002", "c_ann", Decimal(300)),
    Order("ord_1003", "c_ann", Decimal(400)),
    Order("ord_2001", "c_bob", Decimal(500)),
]


def own_orders(ctx: Context) -> list[Order]:
    return [order for order in ORDERS if order.customer == ctx.scope["customer_id"]]


def find_order(value: str, ctx: Context) -> list[Order]:
    return [order for order in own_orders(ctx) if order.id == value.lower().removeprefix("#")]


orders = Source("order", find=find_order, suggest=own_orders, label=lambda order: f"${order.total}")


def over_limit(order: Order, amount: Decimal, ctx: Context) -> bool:
    return (
        amount + sum(receipt.arguments["amount"] for receipt in ctx.receipts(order, tool="refund_order"))
        > 100
    )


def within_total(order: Order, amount: Decimal) -> None:
    if amount > order.total:
        raise ToolError("That is more than the order's total.")


def said(*texts):
    """A history in which the user wrote these, with a reply between each two."""
    messages = []
    for text in texts:
        messages += [{"role": "assistant", "content": "Is that right?"}, {"role": "user", "content": text}]
    return messages[1:]


class Shop:
    """`pay` stands in for the payment provider. `options` go to the refund tool."""

    def __init__(self, ledger, *, pay=None, **options):
        self.refunds = []
        self.keys = []

        def refund_order(order: Annotated[Order, orders], amount: Annotated[Decimal, Gt(0)], ctx: Context):
            """Refund part or all of an order."""
            self.refunds.append((order.id, amount))
            self.keys.append(ctx.idempotency_key)
            return pay(order, amount) if pay else {"refund": f"re_{len(self.refunds)}"}

        def get_order(order: Annotated[Order, orders]):
            """Show one order."""
            return {"id": order.id, "total": order.total}

        def list_orders(ctx: Context):
            """List the customer's orders."""
            return [order.id for order in own_orders(ctx)]

        def add_note(order_id: Annotated[str, orders], text: str):
            """Add a note to an order."""
            return {"noted": order_id}

        defaults = {"effect": "irreversible", "needs_approval": over_limit, "check": within_total}
        if options.get("effect") == "write":
            defaults["needs_approval"] = None
        self.refund = tool(refund_order, **defaults | options)
        reads = [tool(get_order, effect="read"), tool(list_orders, effect="read")]
        self.tools = [self.refund, *reads, tool(add_note, effect="write")]
        self.gate = Gate(self.tools, ledger=ledger)
        self.ledger = self.gate.ledger
        self.model = ScriptedModel()

    def agent(self, *turns, **options):
        self.model.turns += turns
        return Agent(self.model, **{"tools": self.tools, "ledger": self.ledger} | options)

    def ask(self, order="ord_1001", amount=10, *, history=None, **options):
        """A refund through the gate alone. The user named the order, unless `history` says otherwise."""
        options = {
            "conversation": "c1",
            "scope": ANN,
            "history": history or said(f"Refund {order}"),
        } | options
        return self.gate.call("refund_order", {"order": order, "amount": amount}, **options)
