"""Calls through a real gate on a clock that tests move, and a webhook on loopback."""

import json
from datetime import UTC, datetime
from itertools import count
from typing import Annotated

from groundcall import Gate, Ledger, Unchecked, tool
from tests.support.receiver import Receiver
from tests.support.shop import ANN, orders

START = datetime(2026, 3, 2, 9, tzinfo=UTC)


@tool(effect="read")
def get_order(order: Annotated[str, orders], coupon: Annotated[str, Unchecked] | None = None):
    """Show one order."""
    return {}


@tool(effect="read")
def track_order(order: Annotated[str, orders]):
    """Say where an order is."""
    return {}


class Traffic:
    """Each call is a minute after the last, and in a new conversation unless one is named."""

    def __init__(self, url):
        self.time = START.timestamp()
        self.ledger = Ledger(url, clock=lambda: self.time)
        self._numbers = count()
        self.deploy()

    @property
    def now(self):
        return datetime.fromtimestamp(self.time, UTC)

    def deploy(self, tools=(get_order, track_order), model="m1", prompt_version="v1"):
        self.gate = Gate(tools, ledger=self.ledger, model=model, prompt_version=prompt_version)

    def send(self, times, value="ord_1001", *, tool="get_order", more=None, **options):
        for _ in range(times):
            given = {"conversation": f"c{next(self._numbers)}", "scope": ANN} | options
            self.gate.call(tool, {"order": value} | (more or {}), **given)
            self.time += 60

    def break_down(self, value="ord_9", **options):
        """A quiet spell, then a prompt under which every lookup fails. Returns when that began."""
        self.deploy()
        self.send(150, **options)
        self.deploy(prompt_version="v2")
        began = self.now
        self.send(8, value, **options)
        return began


class Hook(Receiver):
    """Answers with `statuses` in turn, then with 200."""

    def __init__(self):
        super().__init__(self._answer)
        self.url += "/T000/s3cret"
        self.statuses, self.received, self.keys = [], [], []

    def _answer(self, post):
        status = self.statuses.pop(0) if self.statuses else 200
        self.keys.append(post.headers["Idempotency-Key"])
        if status == 200:
            self.received.append(json.loads(post.body))
        return status, {}
