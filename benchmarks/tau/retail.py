"""The retail tools, with the written policy as checks.

A replay runs no function, so only the logins have bodies. The recordings fix the parameters' names:
`order_id` is a string to the model, and the order itself to every hook.
"""

import contextlib
import json
from collections import Counter
from typing import Annotated, Literal

from benchmarks.tau.common import NOW, SHARED_TOOLS, Payment, Record, Table, User, customer, require
from groundcall import Context, Gate, Source, ToolError, tool

TABLES = ("users", "orders", "products")
REPLAY = {"bind": ["customer_id=find_user_id_by_*.result"], "now": NOW}


class Backend:
    """The database as it stood at one point of one conversation."""

    def __init__(self, users, orders, products):
        self.users, self.orders, self.products = Table({}, users), Table({}, orders), products

    def apply(self, call):
        """Catch up with a write that succeeded, from the orders that it returned."""
        for order in _orders_in(call.result):
            known = len(self.orders[order["order_id"]]["payment_history"])
            self.orders[order["order_id"]] = order
            methods = self.users.edit(order["user_id"])["payment_methods"]
            for entry in order["payment_history"][known:]:
                method = methods.get(entry["payment_method_id"], {})
                if "balance" in method:
                    method["balance"] += entry["amount"] * (
                        1 if entry["transaction_type"] == "refund" else -1
                    )


def _orders_in(result):
    if isinstance(result, str):
        with contextlib.suppress(ValueError):
            result = json.loads(result)
    if not isinstance(result, dict):
        return []
    if {"order_id", "payment_history"} <= result.keys():
        return [result]
    return [order for member in result.values() for order in _orders_in(member)]


# Sources


def own_orders(ctx: Context):
    return [ctx.deps.orders[number] for number in customer(ctx)["orders"]]


def find_order(value: str, ctx: Context):
    return [order for order in own_orders(ctx) if order["order_id"].lstrip("#") == value.lstrip("#")]


def find_item(value: str, order_id: Record):
    return [item for item in order_id["items"] if item["item_id"] == value]


def find_variant(value: str, index: int, item_ids: list[Record], ctx: Context):
    """The lists are paired: a new item must be a variant of the old one at its place."""
    if index < len(item_ids):
        return ctx.deps.products[item_ids[index]["product_id"]]["variants"].get(value)
    return None


orders = Source(
    "order", find=find_order, suggest=own_orders, key=lambda o: o["order_id"], label=lambda o: o["status"]
)
items = Source(
    "item in this order",
    find=find_item,
    suggest=lambda order_id: order_id["items"],
    key=lambda item: item["item_id"],
    label=lambda item: item["name"],
)
variants = Source("variant of that product", find=find_variant, key=lambda variant: variant["item_id"])
products = Source(
    "product", find=lambda value, ctx: ctx.deps.products.get(value), key=lambda p: p["product_id"]
)

Order = Annotated[Record, orders]
Items = Annotated[list[Record], items]
Variants = Annotated[list[Record], variants]


# The policy


def is_pending(order_id: Record):
    require(order_id["status"] == "pending", f"The order is {order_id['status']}, not pending.")


def is_delivered(order_id: Record):
    require(order_id["status"] == "delivered", f"The order is {order_id['status']}, not delivered.")


def covers(method: Record, amount: float):
    require(round(amount - method.get("balance", amount), 2) <= 0, "The gift card does not cover it.")


def holds_all(order: Record, chosen: list[Record]):
    surplus = Counter(i["item_id"] for i in chosen) - Counter(i["item_id"] for i in order["items"])
    require(not surplus, "An item is listed more often than it was ordered.")


def may_swap(order: Record, old: list[Record], new: list[Record], method: Record):
    require(old and len(old) == len(new), "Give one new item for each old one.")
    holds_all(order, old)
    for before, after in zip(old, new, strict=True):
        require(after["item_id"] != before["item_id"], "The new item is the same as the old one.")
        require(after["available"], "The new item is out of stock.")
    covers(method, sum(item["price"] for item in new) - sum(item["price"] for item in old))


def may_modify_items(order_id, item_ids, new_item_ids, payment_method_id):
    is_pending(order_id)
    may_swap(order_id, item_ids, new_item_ids, payment_method_id)


def may_exchange(order_id, item_ids, new_item_ids, payment_method_id):
    is_delivered(order_id)
    may_swap(order_id, item_ids, new_item_ids, payment_method_id)


def may_change_payment(order_id, payment_method_id):
    is_pending(order_id)
    paid, *later = order_id["payment_history"]
    require(not later, "The payment method was already changed.")
    require(payment_method_id["id"] != paid["payment_method_id"], "The order is already paid that way.")
    covers(payment_method_id, paid["amount"])


def may_return(order_id, item_ids, payment_method_id):
    is_delivered(order_id)
    holds_all(order_id, item_ids)
    is_original = payment_method_id["id"] == order_id["payment_history"][0]["payment_method_id"]
    require(
        is_original or payment_method_id["source"] == "gift_card",
        "A refund goes to the original payment method or to a gift card.",
    )


# Tools


def log_in(ctx: Context, fits) -> str:
    for user_id, user in ctx.deps.users.items():
        if fits(user):
            ctx.bind(customer_id=user_id)
            return user_id
    raise ToolError("There is no such customer.")


@tool(effect="read")
def find_user_id_by_email(email: str, ctx: Context):
    """Identify the customer by email address."""
    return log_in(ctx, lambda user: user["email"].lower() == email.lower())


@tool(effect="read")
def find_user_id_by_name_zip(first_name: str, last_name: str, zip: str, ctx: Context):
    """Identify the customer by name and zip code."""
    wanted = [first_name.lower(), last_name.lower(), zip]
    return log_in(
        ctx, lambda user: [*map(str.lower, user["name"].values()), user["address"]["zip"]] == wanted
    )


@tool(effect="read")
def get_order_details(order_id: Order):
    """Show one order."""


@tool(effect="read")
def get_product_details(product_id: Annotated[Record, products]):
    """Show a product and its variants."""


@tool(effect="read")
def list_all_product_types():
    """List the products."""


@tool(effect="write", check=is_pending)
def cancel_pending_order(order_id: Order, reason: Literal["no longer needed", "ordered by mistake"]):
    """Cancel an order that has not shipped."""


@tool(effect="write", check=is_pending)
def modify_pending_order_address(
    order_id: Order, address1: str, address2: str, city: str, state: str, country: str, zip: str
):
    """Send an order that has not shipped somewhere else."""


@tool(effect="write", check=may_modify_items)
def modify_pending_order_items(
    order_id: Order, item_ids: Items, new_item_ids: Variants, payment_method_id: Payment
):
    """Swap items of an order that has not shipped for other variants."""


@tool(effect="write", check=may_change_payment)
def modify_pending_order_payment(order_id: Order, payment_method_id: Payment):
    """Pay another way for an order that has not shipped."""


@tool(effect="write", check=may_exchange)
def exchange_delivered_order_items(
    order_id: Order, item_ids: Items, new_item_ids: Variants, payment_method_id: Payment
):
    """Exchange delivered items for other variants."""


@tool(effect="write", check=may_return)
def return_delivered_order_items(order_id: Order, item_ids: Items, payment_method_id: Payment):
    """Take delivered items back for a refund."""


@tool(effect="write")
def modify_user_address(
    user_id: User, address1: str, address2: str, city: str, state: str, country: str, zip: str
):
    """Change the customer's default address."""


gate = Gate(
    [
        *SHARED_TOOLS,
        find_user_id_by_email,
        find_user_id_by_name_zip,
        get_order_details,
        get_product_details,
        list_all_product_types,
        cancel_pending_order,
        modify_pending_order_address,
        modify_pending_order_items,
        modify_pending_order_payment,
        exchange_delivered_order_items,
        return_delivered_order_items,
        modify_user_address,
    ],
    ledger=":memory:",
)
