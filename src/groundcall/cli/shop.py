"""The demo's application: a small SQLite shop with a refund that staff approve and a cancellation that the
customer confirms.
"""

from datetime import date, timedelta
from pathlib import Path
from typing import Annotated, Any

import sqlalchemy as sa

from groundcall.grounding.source import Source
from groundcall.tools.context import Context
from groundcall.tools.limit import Limit
from groundcall.tools.tool import Tool, tool

CUSTOMER = {"customer_id": "c_17"}
INSTRUCTIONS = "You are the support agent of a shop."
LAST_ORDER = "A1042"
UNWANTED_ORDER = "A1029"

_ORDERS = [
    ("A1007", "c_17", 41, "desk lamp", "34.00"),
    (UNWANTED_ORDER, "c_17", 12, "kettle", "59.90"),
    (LAST_ORDER, "c_17", 2, "headphones", "129.00"),
    ("A1043", "c_52", 1, "espresso machine", "480.00"),
]

_tables = sa.MetaData()
_orders = sa.Table(
    "orders",
    _tables,
    sa.Column("id", sa.String(collation="NOCASE"), primary_key=True),
    sa.Column("customer_id", sa.String),
    sa.Column("placed", sa.Date),
    sa.Column("item", sa.String),
    sa.Column("total", sa.String),
)
_refunds = sa.Table("refunds", _tables, sa.Column("order_id", sa.String), sa.Column("amount", sa.String))
_cancellations = sa.Table("cancellations", _tables, sa.Column("order_id", sa.String))


class Shop:
    """Creates its database at `path`. Nothing in it prevents a wrong refund: that is left to the gate."""

    def __init__(self, path: Path) -> None:
        self._engine = sa.create_engine(sa.URL.create("sqlite", database=str(path)), poolclass=sa.NullPool)
        _tables.create_all(self._engine)
        rows = [(id, who, date.today() - timedelta(days), *rest) for id, who, days, *rest in _ORDERS]
        with self._engine.begin() as connection:
            connection.execute(_orders.insert().values(rows))
        label = "{item}, {placed:%d %b}, ${total}"
        orders = Source.sql("order", self._engine, _orders, scope="customer_id", newest="placed", label=label)
        self.refund_tool = self._refund_tool(orders)
        self.cancel_tool = self._cancel_tool(orders)

    def orders(self) -> list[Any]:
        with self._engine.connect() as connection:
            return list(connection.execute(_orders.select()))

    def refunds(self) -> list[Any]:
        with self._engine.connect() as connection:
            return list(connection.execute(_refunds.select()))

    def cancellations(self) -> list[str]:
        with self._engine.connect() as connection:
            return list(connection.scalars(_cancellations.select()))

    def _refund_tool(self, orders: Source[Any]) -> Tool[..., Any]:
        once = Limit(None, 1, per="order_id", name="refunds")

        @tool(effect="irreversible", check=once, describe=_refund_in_words)
        def refund_order(order_id: Annotated[str, orders], ctx: Context) -> dict[str, str]:
            """Refund an order."""
            total = ctx.record(order_id).total
            with self._engine.begin() as connection:
                connection.execute(_refunds.insert().values(order_id=order_id, amount=total))
            return {"order": order_id, "refunded": f"${total}"}

        return refund_order

    def _cancel_tool(self, orders: Source[Any]) -> Tool[..., Any]:
        @tool(effect="write", confirm=True)
        def cancel_order(order_id: Annotated[str, orders]) -> dict[str, str]:
            """Cancel an order."""
            with self._engine.begin() as connection:
                connection.execute(_cancellations.insert().values(order_id=order_id))
            return {"cancelled": order_id}

        return cancel_order


def _refund_in_words(order_id: str, ctx: Context) -> str:
    order = ctx.record(order_id)
    return f"Refund ${order.total} for your {order.item} (order {order_id})"
