"""Invoice intake. An invoice whose total differs from the sum of its lines is never posted.

python examples/invoices.py [--model openai:gpt-4o]
"""

import argparse
import os
import tempfile
from decimal import Decimal
from typing import Annotated

from pydantic import BaseModel, Field

from groundcall import Agent, Mentioned, Source, ToolError, tool, wrote
from groundcall.testing import ScriptedModel

suppliers = Source.of("supplier", ["Northfield Paper", "Harbour Office"])
POSTED: list[str] = []  # Stands in for your accounting system.


class Document(BaseModel):
    """What the mailbox hands over. One that breaks this schema never reaches the model."""

    file: str
    text: str = Field(min_length=1)


class Line(BaseModel):
    description: str
    amount: Decimal


class Invoice(BaseModel):
    supplier: str
    number: str
    lines: list[Line]
    total: Decimal


# Not a validator on Invoice: the model would be asked to try again, and could make the figures fit.
def adds_up(output: Invoice) -> bool:
    if (lines := sum(line.amount for line in output.lines)) != output.total:
        raise ToolError(f"The lines come to {lines}, but the total is {output.total}.")
    return True


@tool(effect="irreversible", needs_approval=lambda total: total > 5000)
def post_invoice(
    supplier: Annotated[str, suppliers], number: Annotated[str, Mentioned], total: Decimal
) -> dict[str, int]:
    POSTED.append(f"{supplier} {number} ${total}")
    return {"entry": len(POSTED)}


INBOX = [
    Document(
        file="a.pdf", text="Northfield Paper, invoice NP-1041. Paper 240.00. Delivery 15.00. Total 255.00"
    ),
    Document(
        file="b.pdf", text="Harbour Office, invoice HO-77. Desks 1520.00. Assembly 80.00. Total 1960.00"
    ),
]
SCRIPT = [
    {
        "supplier": "Northfield Paper",
        "number": "NP-1041",
        "lines": [{"description": "Paper", "amount": 240}, {"description": "Delivery", "amount": 15}],
        "total": 255,
    },
    {
        "supplier": "Harbour Office",
        "number": "HO-77",
        "lines": [{"description": "Desks", "amount": 1520}, {"description": "Assembly", "amount": 80}],
        "total": 1960,
    },
]


def main(model: str | None, ledger: str) -> None:
    agent = Agent(
        model or ScriptedModel(SCRIPT),
        instructions="Copy the invoice out of the document. Give every figure as printed, right or wrong.",
        input=Document,
        output=Invoice,
        routes={Invoice: post_invoice},
        success=[adds_up, wrote(post_invoice)],
        ledger=ledger,
    )
    # The mailbox delivers the first one twice. Its request_id gets it the first run again.
    for document in [*INBOX, INBOX[0]]:
        run = agent.run(document, request_id=document.file)
        print(f"{document.file} [{run.status}]", *run.notices, *(receipt.result for receipt in run.receipts))
    print("posted:", POSTED)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a real model, in place of the scripted one")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        parser.add_argument("--ledger", default=os.path.join(folder, "books.db"), help="keep the ledger here")
        main(**vars(parser.parse_args()))
