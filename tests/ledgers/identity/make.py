"""Writes a ledger with every kind of write whose identity an upgrade has to keep.

With the release to be recorded on the path: python -m tests.ledgers.identity.make
The files of earlier releases are never changed, and neither are the tools below.
"""

import inspect
import itertools
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Literal

import sqlalchemy as sa
from pydantic import BaseModel

from groundcall import Agent, Ledger, Mentioned, Source, tool
from groundcall.testing import ScriptedModel, call
from tests.ledgers.make import NOW, dump

AMOUNTS = {"pending": 150, "approved": 160, "unknown": 70, "ok": 60}
STRANGER = "stranger"
"""A tenant with no calls, who has a record under each key that the others have."""
SPARE_KEY = "K999"

engine = sa.create_engine("sqlite://", poolclass=sa.StaticPool, connect_args={"check_same_thread": False})
orders = Source("order", find=lambda value: value)
invoices = Source.sql("invoice", engine, "invoices", scope="tenant")
plans = Source.of("plan", [f"K{number}" for number in range(100, 1000)])


class Delivery(BaseModel):
    days: int
    express: bool = False
    locker: int | None = None


# Each gives a tool its name and its parameters. `declare` gives it a body.
def scalar_default(
    target: Annotated[str, orders], amount: Decimal, fee: Literal["ours", "theirs"] = "ours"
): ...
def none_default(target: Annotated[str, orders], amount: Decimal, instalments: int | None = None): ...
def nested_default(target: Annotated[str, orders], amount: Decimal, delivery: Delivery): ...
def free_text(target: Annotated[str, orders], amount: Decimal, reason: str): ...
def plain_source(target: Annotated[str, orders], amount: Decimal): ...
def vocabulary(target: Annotated[str, plans], amount: Decimal): ...
def tenant_key(target: Annotated[str, invoices], amount: Decimal): ...
def mentioned(target: Annotated[str, Mentioned], amount: Decimal): ...
def no_identifier(amount: Decimal): ...


SIGNATURES = {
    function.__name__: inspect.signature(function)
    for function in (
        scalar_default,
        none_default,
        nested_default,
        free_text,
        plain_source,
        vocabulary,
        tenant_key,
        mentioned,
        no_identifier,
    )
}
OTHER_ARGUMENTS = {
    "nested_default": {"delivery": {"days": 2}},
    "free_text": {"reason": "The lid was cracked"},
}


@dataclass(frozen=True)
class Case:
    """One call in the ledger. It has a record and a conversation to itself."""

    tool: str
    door: str
    status: str
    key: str

    def __repr__(self):
        return f"{self.tool}-{self.door}-{self.status}"

    @property
    def tenant(self):
        return f"{self.door}-{self.status}"

    def declare(self, ledger, pay, *, gained_parameter=False, **options):
        def function(**arguments):
            return pay(self)

        parameters = list(SIGNATURES[self.tool].parameters.values())
        if gained_parameter:
            keyword = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter("priority", keyword, default=3, annotation=int))
        function.__signature__ = inspect.Signature(parameters)
        options = {"needs_approval": lambda amount: amount > 100} | options
        declared = tool(function, name=self.tool, effect="irreversible", **options)
        return Agent(ScriptedModel(), tools=[declared], ledger=ledger)

    def ask(self, agent, *, conversation=None, scope=None, **changes):
        """The call that comes of this case's request, with `changes` to its arguments."""
        arguments = {"target": self.key, "amount": AMOUNTS[self.status]}
        arguments |= OTHER_ARGUMENTS.get(self.tool, {}) | changes
        text = f"Pay for {arguments['target']}"
        if self.tool == "no_identifier":
            del arguments["target"]
        where = {
            "conversation": f"{self} {conversation}" if conversation else str(self),
            "scope": {"tenant": self.tenant, "lang": "en"} | (scope or {}),
        }
        if self.door == "gate":
            return agent.gate.call(self.tool, arguments, history=[{"role": "user", "content": text}], **where)
        agent.model.turns[:] = [call(self.tool, **arguments), "Anything else?"]
        (made,) = agent.run(text, **where).calls
        return made


CASES = [
    Case(*combination, key=f"K{number}")
    for number, combination in enumerate(itertools.product(SIGNATURES, ("gate", "agent"), AMOUNTS), 100)
]

with engine.begin() as connection:
    connection.exec_driver_sql("CREATE TABLE invoices (tenant TEXT, id TEXT, PRIMARY KEY (tenant, id))")
    tenants = {STRANGER, *(case.tenant for case in CASES)}
    keys = {SPARE_KEY, *(case.key for case in CASES)}
    connection.exec_driver_sql("INSERT INTO invoices VALUES (?, ?)", list(itertools.product(tenants, keys)))


def write(path, target):
    def pay(case):
        if case.status == "unknown":
            raise ConnectionError
        return {"paid": case.key}

    ledger = Ledger(path, clock=lambda: NOW)
    for case in CASES:
        made = case.ask(case.declare(ledger, pay))
        if case.status == "approved":
            made = ledger.approve(made.id, by="maria@example.com")
        assert made.status == case.status, made
    dump(path, target)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder) / "ledger.db", Path(__file__).with_name(f"{version('groundcall')}.sql"))
