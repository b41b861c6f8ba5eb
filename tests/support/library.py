"""A lending library whose one write, waiving a fine, can be declared with any options."""

import itertools
import time
from typing import Annotated

from groundcall import Gate, Ledger, Source, tool

NORTH, SOUTH = {"branch": "north"}, {"branch": "south"}


class Library:
    """`find` and `provider` can be replaced at any time. Each request has a conversation of its own."""

    def __init__(self, url, *, unique_within=(), lease=30, **options):
        self.now = time.time()
        self.ledger = Ledger(url, lease=lease, clock=lambda: self.now)
        self.waived = []
        self.find = lambda value: {"id": value}
        self.provider = lambda: None
        self.loans = Source(
            "loan", find=lambda value: self.find(value), provenance=False, unique_within=unique_within
        )
        self._requests = itertools.count()
        self.deploy(**options)

    def deploy(self, *, on_pending=None, **options):
        def waive(loan: Annotated[str, self.loans], cents: int):
            """Waive a fine."""
            self.waived.append(cents)
            return self.provider()

        self.tool = tool(waive, **{"effect": "write"} | options)
        self.gate = Gate([self.tool], ledger=self.ledger, on_pending=on_pending)

    def ask(self, cents=40, loan="ln_1", **where):
        where = {"conversation": f"c{next(self._requests)}", "scope": NORTH} | where
        return self.gate.call("waive", {"loan": loan, "cents": cents}, **where)

    def approved(self, cents=40, loan="ln_1", **where):
        return self.ledger.approve(self.ask(cents, loan, **where).id, by="maria")

    def lost(self, cents=13, loan="ln_1", **where):
        """A call whose function ran, and whose outcome is unknown."""
        before, self.provider = self.provider, lambda: answer(ConnectionError())
        call = self.ask(cents, loan, **where)
        if call.status == "pending":
            call = self.gate.resume(self.ledger.approve(call.id, by="maria").id, deps=where.get("deps"))
        self.provider = before
        assert call.status == "unknown"
        return call


def answer(value):
    """What a hook does that has this for its answer: an exception is raised."""
    if isinstance(value, Exception):
        raise value
    return value
