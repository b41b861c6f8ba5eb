"""Approved payments, while their workers are killed and stalled and the database is restarted.

python -m benchmarks.chaos [--database sqlite|postgresql] [--reconcile yes|no] [--apart] [--seed N]

Midway, the tool is deployed with a changed signature. Old and new workers run side by side for a quarter
of the faults, and every payment is asked for again under the new signature.

The seed fixes the order of the faults, but not where in a worker's code they land.
Exits with 1 if a promise was broken.
"""

import argparse
import contextlib
import itertools
import json
import logging
import multiprocessing
import os
import random
import signal
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Annotated, Literal

from groundcall import Call, Context, Gate, Ledger, LedgerError, Source, Unchecked, tool
from tests.support.postgres import Postgres

WORKERS = 4
LEASE = 0.5
STALL = 1.5 * LEASE
_PRELOADED = ["groundcall.gate.gate", "sqlalchemy.dialects.postgresql", "psycopg", "tests.support.postgres"]


class Payments(ThreadingHTTPServer):
    """Pays as often as it is asked to. The idempotency key serves only to look a payment up."""

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.invoices: list[str] = []
        self.keys: set[str] = set()
        self.paying: set[int] = set()
        """The processes that have a request open."""


class _Handler(BaseHTTPRequestHandler):
    server: Payments

    def do_POST(self) -> None:
        _, key, invoice, pid = self.path.split("/")
        self.server.paying.add(int(pid))
        time.sleep(random.uniform(0, 0.01))
        self.server.invoices.append(invoice)
        self.server.keys.add(key)
        time.sleep(random.uniform(0, 0.01))
        self.server.paying.discard(int(pid))
        self.do_GET()

    def do_GET(self) -> None:
        with contextlib.suppress(ConnectionError):
            self.send_response_only(200 if self.path.split("/")[1] in self.server.keys else 404)
            self.end_headers()


def open_gate(url: str, port: int, reconciles: bool, *, is_new: bool) -> Gate:
    """`is_new` chooses the release whose tool has a wider type and one more optional parameter."""

    def request(method: str, path: str) -> bool:
        with contextlib.closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request(method, path)
            return connection.getresponse().status == 200

    def was_paid(ctx: Context) -> bool:
        return request("GET", f"/{ctx.idempotency_key}")

    invoices = Source("invoice", find=lambda value: {"id": value})

    def old(invoice: Annotated[str, invoices], rail: Literal["sepa"], ctx: Context) -> bool:
        """Pay an invoice."""
        return request("POST", f"/{ctx.idempotency_key}/{invoice}/{os.getpid()}")

    def new(
        invoice: Annotated[str, invoices], rail: Literal["sepa", "swift"], ctx: Context, urgent: bool = False
    ) -> bool:
        """Pay an invoice."""
        return old(invoice, "sepa", ctx)

    reconcile = was_paid if reconciles else None
    pay = tool(new if is_new else old, name="pay", effect="irreversible", reconcile=reconcile)
    return Gate([pay], ledger=Ledger(url, lease=LEASE))


def work(url: str, port: int, reconciles: bool, apart: bool, is_new: bool) -> None:
    logging.disable()
    if apart:
        socket.gethostname = lambda: f"machine-{os.getpid()}"
    gate = open_gate(url, port, reconciles, is_new=is_new)
    while True:
        with contextlib.suppress(LedgerError):
            gate.resume_ready()
        time.sleep(0.02)


class Workers:
    """Each that is killed is replaced at once, by one of the release that was deployed in its place."""

    def __init__(self, *arguments: object) -> None:
        self._arguments = arguments
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(_PRELOADED)
        self._deployed: set[int] = set()
        self._processes = [self._start(number) for number in range(WORKERS)]
        self._stalls: dict[int, threading.Timer] = {}

    def _start(self, number: int) -> multiprocessing.Process:
        arguments = (*self._arguments, number in self._deployed)
        process = self._context.Process(target=work, args=arguments, daemon=True)
        process.start()
        return process

    def awake(self) -> list[int]:
        return [n for n in range(WORKERS) if not (n in self._stalls and self._stalls[n].is_alive())]

    def pick(self, rng: random.Random, paying: set[int]) -> int:
        """Every other fault is aimed at a worker that is in the middle of a payment, if one is."""
        awake = self.awake()
        aimed = [n for n in awake if self._processes[n].pid in paying] if rng.random() < 0.5 else []
        return (aimed or awake)[int(rng.random() * len(aimed or awake))]

    def stall(self, number: int) -> None:
        pid = self._processes[number].pid
        os.kill(pid, signal.SIGSTOP)
        self._stalls[number] = threading.Timer(STALL, os.kill, [pid, signal.SIGCONT])
        self._stalls[number].start()

    def kill(self, *numbers: int, replace: bool = True) -> None:
        wait_until(lambda: set(numbers) <= set(self.awake()), 10)
        for number in numbers:
            if not self._processes[number].is_alive():
                raise RuntimeError("A worker died by itself.")
            self._processes[number].kill()
            self._processes[number].join()
        for number in numbers if replace else ():
            self._processes[number] = self._start(number)

    def deploy(self, *numbers: int) -> None:
        self._deployed.update(numbers)
        self.kill(*numbers)


class Office:
    """Asks for the payments and approves them, a batch before each fault."""

    def __init__(self, old: Gate, new: Gate, calls: int, batches: int) -> None:
        self._new, self._ledger = new, old.ledger
        self._batches = [range(first, calls, batches) for first in range(batches)]
        self._arguments = [{"invoice": f"inv_{n}", "rail": "sepa"} for n in range(calls)]
        self.deployed_at = batches // 2 + 1
        """The first batch after the deploy."""
        late = [n for batch in self._batches[self.deployed_at :] for n in batch]
        # A third of the later payments are first asked of the new release, and half of those need it.
        left_for_new = set(late[::3])
        for n in late[::6]:
            self._arguments[n] |= {"rail": "swift", "urgent": True}
        self.asked = {n: self._ask(old, n, f"c{n}") for n in range(calls) if n not in left_for_new}
        self.asked_again: set[int] = set()

    def _ask(self, gate: Gate, n: int, conversation: str) -> Call:
        # A stalled worker can hold the database for longer than this process's own lease.
        for _ in range(10):
            with contextlib.suppress(LedgerError):
                return gate.call("pay", self._arguments[n], conversation=conversation, history=Unchecked)
        raise RuntimeError("The ledger takes no request.")

    def approve(self, batch: int) -> None:
        for n in self._batches[batch]:
            if n not in self.asked:
                self.asked[n] = self._ask(self._new, n, f"c{n}")
            self._ledger.approve(self.asked[n].id, by="staff")

    def ask_again(self, batch: int) -> None:
        """Under the new signature. Staff approve whatever is not shown to them as a repeat."""
        for n in self._batches[batch]:
            again = self._ask(self._new, n, f"c{n}" if n % 2 else f"again{n}")
            self.asked_again.add(n)
            looks_new = again.status == "pending" and not again.repeat_of
            # A payment that was proved not done may be made anew, which the tally would not expect.
            if looks_new and self._ledger.call(self.asked[n].id).status != "failed":
                self._ledger.approve(again.id, by="staff")


def wait_until(condition: Callable[[], object], seconds: float, pause: float = 0.002) -> None:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(pause)


@contextlib.contextmanager
def database(name: str) -> Iterator[tuple[str, Postgres | None]]:
    if name == "postgresql":
        with Postgres() as server:
            yield server.new_database(), server
    else:
        with tempfile.TemporaryDirectory() as folder:
            yield f"{folder}/ledger.db", None


def run(name: str, reconciles: bool, options: argparse.Namespace) -> dict[str, object]:
    rng = random.Random(options.seed)
    faults = ["kill"] * options.kills + ["stall"] * options.stalls
    rng.shuffle(faults)
    faults.insert(len(faults) // 2, "restart")
    with database(name) as (url, server), Payments() as payments:
        threading.Thread(target=payments.serve_forever, daemon=True).start()
        old, new = (
            open_gate(url, payments.server_port, reconciles, is_new=is_new) for is_new in (False, True)
        )
        ledger, office = old.ledger, Office(old, new, options.calls, len(faults))
        workers = Workers(url, payments.server_port, reconciles, options.apart)
        deploys = {office.deployed_at: range(WORKERS // 2)}
        deploys[max(office.deployed_at + 1, 3 * len(faults) // 4 + 1)] = range(WORKERS // 2, WORKERS)
        for number, fault in enumerate(faults):
            workers.deploy(*deploys.get(number, ()))
            # Approvals are spread among the faults, and each fault waits until payments are being made.
            office.approve(number)
            if number >= office.deployed_at:
                office.ask_again(number)  # These are being paid just now.
                office.ask_again(number - office.deployed_at)
            wait_until(lambda: len(workers.awake()) > 2, 10)
            paid = len(payments.invoices)
            wait_until(lambda paid=paid: len(payments.invoices) > paid, 2)
            time.sleep(rng.uniform(0, 0.04))
            if fault != "restart":
                getattr(workers, fault)(workers.pick(rng, payments.paying))
            elif server:
                server.stop()
                server.start()
            else:
                # SQLite has no server. It recovers from its log when every process that had it open died.
                ledger.close()
                new.ledger.close()
                workers.kill(*range(WORKERS))
        for number in range(len(faults) - office.deployed_at, office.deployed_at):
            office.ask_again(number)
        drain(ledger, ["approved", "running", *["unknown"] * reconciles])
        time.sleep(2 * STALL)  # For a stalled worker to wake, and do the harm that it can.
        workers.kill(*range(WORKERS), replace=False)
        payments.shutdown()
        calls = [ledger.call(call.id) for call in office.asked.values()]
        found = tally(calls, Counter(payments.invoices), options.calls)
        return {**found, "asked again": len(office.asked_again)}


def drain(ledger: Ledger, statuses: list[str]) -> None:
    """Wait until no call has these statuses, or none has moved for a minute."""

    def waiting() -> list[str]:
        return [call.id for status in statuses for call in ledger.calls(status=status, limit=10)]

    while before := waiting():
        wait_until(lambda: waiting() != before, 60, pause=0.5)
        if waiting() == before:
            return


def tally(calls: list, paid: Counter[str], approved: int) -> dict[str, object]:
    """The ledger's account, held against the payment server's."""
    ends = Counter((call.status, paid[call.arguments["invoice"]] > 0) for call in calls if call.approved_by)
    not_done = [call for call in calls if call.status == "failed" and call.moves[-1].by == "reconcile"]
    unknown = ends["unknown", True] + ends["unknown", False]
    return {
        "calls": approved,
        "interrupted": sum(any(move.status == "unknown" for move in call.moves) for call in calls),
        "ok": ends["ok", True],
        "unknown": unknown,
        "unknown and paid": ends["unknown", True],
        "not done, by reconcile": len(not_done),
        "doubled": sum(count > 1 for count in paid.values()),
        "approvals lost": approved - ends["ok", True] - ends["ok", False] - unknown - len(not_done),
        "misreported": ends["ok", False] + ends["failed", True],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="by default, both")
    parser.add_argument("--reconcile", choices=["no", "yes"], help="by default, both")
    parser.add_argument("--apart", action="store_true", help="each worker passes for a machine of its own")
    for name, default in {"calls": 2000, "kills": 200, "stalls": 200, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    databases = [options.database] if options.database else ["sqlite", "postgresql"]
    is_broken = False
    for name, reconcile in itertools.product(
        databases, [options.reconcile] if options.reconcile else ["no", "yes"]
    ):
        found = run(name, reconcile == "yes", options)
        print(json.dumps({"database": name, "reconcile": reconcile, **found}), flush=True)
        must_be_zero = ["doubled", "approvals lost", "misreported", *["unknown"] * (reconcile == "yes")]
        is_broken |= any(found[figure] for figure in must_be_zero)
    sys.exit(is_broken)


if __name__ == "__main__":
    main()
