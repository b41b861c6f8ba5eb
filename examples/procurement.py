"""Two agents: a researcher recommends purchases, and only the orchestrator can make them.

python examples/procurement.py [--model openai:gpt-4o]
"""

import argparse
import os
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

from annotated_types import Gt
from pydantic import BaseModel

from groundcall import Agent, Budget, Source, tool
from groundcall.testing import ScriptedModel, call


@dataclass(frozen=True)
class Vendor:
    id: str
    name: str
    sells: str


# These two stand in for your vendor register and your purchasing system.
VENDORS = {
    "ven_204": Vendor("ven_204", "Northfield Paper", "paper, $24 a box"),
    "ven_311": Vendor("ven_311", "Harbour Office", "desks, $380 each"),
}
PURCHASES: list[str] = []


def find_vendor(value: str) -> Vendor | None:
    return VENDORS.get(value)


vendors = Source("vendor", find=find_vendor, label=lambda vendor: vendor.name)


@tool(effect="read")
def list_vendors() -> list[Vendor]:
    """List the approved vendors, with their prices."""
    return list(VENDORS.values())


@tool(effect="irreversible", needs_approval=lambda amount: amount > 1000)
def place_purchase(vendor_id: Annotated[str, vendors], item: str, amount: Annotated[Decimal, Gt(0)]) -> str:
    """Order an item from a vendor. `amount` is its total in dollars."""
    PURCHASES.append(f"{vendor_id}: {item}, ${amount}")
    return f"po_{len(PURCHASES)}"


class Recommendation(BaseModel):
    """One purchase to make. `amount` is its total in dollars."""

    vendor_id: str
    item: str
    amount: Decimal
    why: str


RECOMMENDED = [
    {"vendor_id": "ven_204", "item": "10 boxes of paper", "amount": 240},
    {"vendor_id": "ven_311", "item": "4 desks", "amount": 1520},
    {"vendor_id": "ven_999", "item": "2 toners", "amount": 130},  # Invented.
]
RESEARCHER_SCRIPT = [call(list_vendors), [each | {"why": "The best price."} for each in RECOMMENDED]]
ORCHESTRATOR_SCRIPT = [
    call("research", task="Who sells 10 boxes of paper, 4 desks and 2 toners?"),
    [call(place_purchase, **each) for each in RECOMMENDED],
    "Everything is ordered.",  # It is not, and the user is not told so.
    "The desks are ordered.",
]


def main(model: str | None, ledger: str) -> None:
    researcher = Agent(
        model or ScriptedModel(RESEARCHER_SCRIPT),
        instructions="Look at the approved vendors, then recommend what to buy.",
        tools=[list_vendors],  # It can buy nothing.
        output=list[Recommendation],
    )
    agent = Agent(
        model or ScriptedModel(ORCHESTRATOR_SCRIPT),
        instructions="Have the research done, then place the purchases that it recommends.",
        tools=[researcher.as_tool("research", "Recommends vendors and prices."), place_purchase],
        budget=Budget(tokens=200_000),  # For both agents together.
        ledger=ledger,
    )
    run = agent.run("We need 10 boxes of paper, 4 desks and 2 toners.")
    print(f"[{run.status}]\n{run.text}\n")

    for pending in run.pending:
        print(f"finance approves {pending.arguments['item']}")
        agent.ledger.approve(pending.id, by="finance@example.com")
    run = agent.resume(run.id)
    print(f"[{run.status}]\n{run.text}\n")
    print("purchases:", PURCHASES)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a real model, in place of the scripted one")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        parser.add_argument("--ledger", default=os.path.join(folder, "buy.db"), help="keep the ledger here")
        main(**vars(parser.parse_args()))
