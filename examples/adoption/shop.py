"""The application behind the agents in this folder. It knows nothing of groundcall."""

from dataclasses import dataclass

ORDERS = {"c_17": {"ord_1001": "12 Mill Lane"}, "c_23": {"ord_2002": "4 Quay Street"}}
"""Each customer's orders, and where they are going."""


@dataclass
class Session:
    chat_id: str
    customer_id: str


def find(customer_id: str, order_id: str) -> str | None:
    return order_id if order_id in ORDERS[customer_id] else None


def redirect(customer_id: str, order_id: str, address: str) -> None:
    ORDERS[customer_id][order_id] = address
    print(f"[shop] {order_id} goes to {address}")


def refund(customer_id: str, order_id: str, amount: float) -> None:
    print(f"[shop] paid {amount:g} to {customer_id} for {order_id}")
