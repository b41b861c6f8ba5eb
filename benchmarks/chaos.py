"""Approved payments, while their workers are killed and stalled and the database is restarted.

python -m benchmarks.chaos [--database sqlite|postgresql] [--reconcile yes|no] [--apart] [--seed N]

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
from typing import Annotated

from groundcall import Context, Gate, Ledger, LedgerError, Source, Unchecked, tool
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


def open_gate(url: str, port: int, reconciles: bool) -> Gate:
    def request(method: str, path: str) -> bool:
        with contextlib.closing(HTTPConnection("127.0.0.1", port)) as connection:
            connection.request(method, path)
            return connection.getresponse().status == 200

    def was_paid(ctx: Context) -> bool:
        return request("GET", f"/{ctx.idempotency_key}")

    invoices = Source("invoice", find=lambda value: {"id": value})

    @tool(effect="irreversible", reconcile=was_paid if reconciles else None)
    def pay(invoice: Annotated[str, invoices], ctx: Context) -> bool:
        """Pay an invoice."""
        return request("POST", f"/{ctx.idempotency_key}/{invoice}/{os.getpid()}")

    return Gate([pay], ledger=Ledger(url, lease=LEASE))


def work(url: str, port: int, reconciles: bool, apart: bool) -> None:
    logging.disable()
    if apart:
        socket.gethostname = lambda: f"machine-{os.getpid()}"
    gate = open_gate(url, port, reconciles)
    while True:
        with contextlib.suppress(LedgerError):
            gate.resume_ready()
        time.sleep(0.02)


class Workers:
    """Each that is killed is replaced at once."""

    def __init__(self, *arguments: object) -> None:
        self._arguments = arguments
        self._context = multiprocessing.get_context("forkserver")
        self._context.set_forkserver_preload(_PRELOADED)
        self._processes = [self._start() for _ in range(WORKERS)]
        self._stalls: dict[int, threading.Timer] = {}

    def _start(self) -> multiprocessing.Process:
        process = self._context.Process(target=work, args=self._arguments, daemon=True)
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
            self._processes[number] = self._start()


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
        gate = open_gate(url, payments.server_port, reconciles)
        ledger = gate.ledger
        asked = [
            gate.call("pay", {"invoice": f"inv_{n}"}, conversation=f"c{n}", history=Unchecked)
            for n in range(options.calls)
        ]
        workers = Workers(url, payments.server_port, reconciles, options.apart)
        for number, fault in enumerate(faults):
            # Approvals are spread among the faults, and each fault waits until payments are being made.
            for call in asked[number :: len(faults)]:
                ledger.approve(call.id, by="staff")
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
                workers.kill(*range(WORKERS))
        drain(ledger, ["approved", "running", *["unknown"] * reconciles])
        time.sleep(2 * STALL)  # For a stalled worker to wake, and do the harm that it can.
        workers.kill(*range(WORKERS), replace=False)
        payments.shutdown()
        return tally(ledger.calls(limit=options.calls), Counter(payments.invoices), options.calls)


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
