"""What the two domains share."""

import copy
import json
from collections import ChainMap
from datetime import UTC, datetime
from typing import Annotated, Any

from groundcall import Context, Source, ToolError, tool

Record = dict[str, Any]

# The airline's policy sets this time, in its database's zone, which is taken as UTC. Retail has no clock.
NOW = datetime(2024, 5, 15, 15, tzinfo=UTC)


class Table(ChainMap):
    """Records by id. Each conversation changes its own copies, over rows that are loaded once."""

    def edit(self, key):
        self[key] = copy.deepcopy(self[key])
        return self[key]


def load(folder, *names):
    return {name: json.loads((folder / f"{name}.json").read_bytes()) for name in names}


def require(condition, reason):
    if not condition:
        raise ToolError(reason)


def customer(ctx: Context) -> Record:
    require("customer_id" in ctx.scope, "Identify the customer first.")
    return ctx.deps.users[ctx.scope["customer_id"]]


def find_user(value: str, ctx: Context):
    user = customer(ctx)
    return {**user, "id": value} if value == ctx.scope["customer_id"] else None


def find_payment(value: str, ctx: Context):
    return customer(ctx)["payment_methods"].get(value)


def own_payments(ctx: Context):
    return list(customer(ctx)["payment_methods"].values())


User = Annotated[Record, Source("user", find=find_user)]
Payment = Annotated[
    Record, Source("payment method", find=find_payment, suggest=own_payments, label=lambda p: p["source"])
]


@tool(effect="read")
def get_user_details(user_id: User):
    """Show the customer's profile."""


@tool(effect="read")
def calculate(expression: str):
    """Work out an arithmetic expression."""


@tool(effect="read")
def think(thought: str):
    """Note a thought."""


@tool(effect="read")
def transfer_to_human_agents(summary: str):
    """Hand the conversation to a person."""


SHARED_TOOLS = [get_user_details, calculate, think, transfer_to_human_agents]
