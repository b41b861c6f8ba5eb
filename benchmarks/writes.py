"""Durable writes a second, beside DBOS.

python -m benchmarks.writes [--database postgresql sqlite] [--at-once 1 32] [--delay 0 1 5]

groundcall's write is an irreversible, grounded call through the gate, on a record of its own. DBOS's is a
workflow of one step, with a workflow id of its own. Neither function does anything, and both sync to disk.

Each library has a process and a database to itself. They take turns in short rounds, so that the machine's
drift falls on both. Each is tried from threads and from asyncio, and the better median is kept. PostgreSQL
runs on the same machine, and `--delay` adds milliseconds to each round trip to it.

Exits with 1 only if a write was lost or made twice.
"""

import argparse
import asyncio
import contextlib
import itertools
import multiprocessing
import os
import sqlite3
import statistics
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from importlib.metadata import version
from typing import Annotated, NamedTuple

from benchmarks.delay import delayed, round_trip

STYLES = ("threads", "asyncio")
WARM_UP = 0.4


class Groundcall:
    def __init__(self, url, effects):
        from groundcall import Gate, Ledger, Source, tool

        def find(value):
            return {"id": value}

        async def afind(value):
            return {"id": value}

        invoices, async_invoices = Source("invoice", find=find), Source("invoice", find=afind)

        def pay(invoice: Annotated[str, invoices]) -> None:
            """Pay an invoice."""
            effects.append(invoice)

        async def apay(invoice: Annotated[str, async_invoices]) -> None:
            """Pay an invoice."""
            effects.append(invoice)

        self._ledger = Ledger(url)
        self._gate, self._async_gate = (
            Gate([tool(function, effect="irreversible", needs_approval=False)], ledger=self._ledger)
            for function in (pay, apay)
        )

    def write(self, name):
        self._gate.call("pay", {"invoice": name}, conversation=name, history=self._asking_for(name))

    async def awrite(self, name):
        history = self._asking_for(name)
        await self._async_gate.acall("apay", {"invoice": name}, conversation=name, history=history)

    def _asking_for(self, name):
        return [{"role": "user", "content": f"Pay {name}"}]

    def receipts(self):
        return self._ledger.queries.count_matching({"status": "ok"}, up_to=10**9)

    def close(self):
        self._ledger.close()


class Dbos:
    def __init__(self, url, effects):
        from dbos import DBOS, SetWorkflowID

        @DBOS.step()
        def pay(invoice):
            effects.append(invoice)

        @DBOS.workflow()
        def payment(invoice):
            pay(invoice)

        @DBOS.step()
        async def apay(invoice):
            effects.append(invoice)

        @DBOS.workflow()
        async def apayment(invoice):
            await apay(invoice)

        self._dbos, self._with_id, self._payment, self._apayment = DBOS, SetWorkflowID, payment, apayment
        launch_dbos(url)

    def write(self, name):
        with self._with_id(name):
            self._payment(name)

    async def awrite(self, name):
        with self._with_id(name):
            await self._apayment(name)

    def receipts(self):
        return len(self._dbos.list_workflows(status="SUCCESS", load_input=False, load_output=False))

    def close(self):
        self._dbos.destroy()


def launch_dbos(url):
    """With a connection for each of 32 writers, and with nothing that exports or listens."""
    from dbos import DBOS

    if url.startswith("sqlite"):
        # As groundcall's ledger has it. DBOS leaves a file in the mode that it finds, and is faster in this.
        with contextlib.closing(sqlite3.connect(url.removeprefix("sqlite:///"))) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
    settings = {"system_database_url": url, "sys_db_pool_size": 40, "enable_otlp": False}
    DBOS(config={"name": "benchmark", "log_level": "ERROR", **settings})
    DBOS.launch()


CONTENDERS = {"groundcall": Groundcall, "DBOS": Dbos}


class Round(NamedTuple):
    rate: float
    """Writes a second."""
    cpu: float
    """The client's milliseconds for each."""


class Writer:
    """One library at work. It lives in a process of its own, whose work arrives through `ask`."""

    here = None

    def __init__(self, contender, url):
        self._asked, self._effects = [], []
        self._library = CONTENDERS[contender](url, self._effects)
        self._numbers = itertools.count()
        self._runner = asyncio.Runner()
        Writer.here = self

    def round(self, style, at_once, seconds):
        before, began, cpu_before = len(self._asked), time.perf_counter(), time.process_time()
        lanes = [self._names_until(began + seconds) for _ in range(at_once)]
        if style == "threads":
            with ThreadPoolExecutor(at_once) as threads:
                list(threads.map(self._write_all, lanes))
        else:
            self._runner.run(self._side_by_side(lanes))
        count = len(self._asked) - before
        return Round(count / (time.perf_counter() - began), 1000 * (time.process_time() - cpu_before) / count)

    def _names_until(self, deadline):
        while True:
            name = f"inv_{next(self._numbers)}"
            self._asked.append(name)
            yield name
            if time.perf_counter() > deadline:
                return

    def _write_all(self, names):
        for name in names:
            self._library.write(name)

    async def _side_by_side(self, lanes):
        await asyncio.gather(*map(self._awrite_all, lanes))

    async def _awrite_all(self, names):
        for name in names:
            await self._library.awrite(name)

    def finish(self):
        """What went wrong, unless each write had one effect and left one receipt."""
        asked, receipts = len(self._asked), self._library.receipts()
        self._library.close()
        self._runner.close()
        if sorted(self._effects) == sorted(self._asked) and receipts == asked:
            return None
        made = f"{len(self._effects)} effects on {len(set(self._effects))} records"
        return f"{asked} writes had {made}, and left {receipts} receipts"


def ask(method, *arguments):
    return method(Writer.here, *arguments)


def compare(urls, at_once, options):
    """The best style of each contender, with its medians. `urls` has an empty database for each."""
    spawn, rounds = multiprocessing.get_context("spawn"), defaultdict(list)
    with contextlib.ExitStack() as stack:
        processes = {
            name: stack.enter_context(ProcessPoolExecutor(1, spawn, Writer, (name, url)))
            for name, url in urls.items()
        }
        for style in options.style:
            warming = [each.submit(ask, Writer.round, style, at_once, WARM_UP) for each in processes.values()]
            for future in warming:
                future.result()
        for _, style, name in itertools.product(range(options.rounds), options.style, processes):
            future = processes[name].submit(ask, Writer.round, style, at_once, options.seconds)
            rounds[name, style].append(future.result())
        for name, process in processes.items():
            if fault := process.submit(ask, Writer.finish).result():
                raise SystemExit(f"{name} broke a promise: {fault}.")
    medians = {key: Round(*map(statistics.median, zip(*each, strict=True))) for key, each in rounds.items()}
    return {name: max((medians[name, style], style) for style in options.style) for name in urls}


@contextlib.contextmanager
def empty_databases(kind):
    """Gives a function that makes one and returns its URL. PostgreSQL has its default, `fsync = on`."""
    if kind == "postgresql":
        from tests.support.postgres import Postgres

        with Postgres(max_connections=200) as server:
            yield server.new_database
    else:
        with tempfile.TemporaryDirectory() as folder:
            numbers = itertools.count()
            yield lambda: f"sqlite:///{folder}/{next(numbers)}.db"


def row(kind, new_database, delay, at_once, options):
    with contextlib.ExitStack() as stack:
        urls = {name: new_database() for name in CONTENDERS}
        if delay:
            urls = {name: stack.enter_context(delayed(url, delay)) for name, url in urls.items()}
        title = "SQLite"
        if kind == "postgresql":
            added = f" with {delay:g} ms added" if delay else ""
            title = f"PostgreSQL{added} (a round trip took {round_trip(urls['groundcall']):.2f} ms)"
        best = compare(urls, at_once, options)
    (ours, _), (theirs, _) = best.values()
    rates = [f"{medians.rate:,.0f} ({style})" for medians, style in best.values()]
    cells = [title, str(at_once), *rates, f"{ours.rate / theirs.rate:.2f}x"]
    return f"| {' | '.join(cells)} | {ours.cpu:.2f} | {theirs.cpu:.2f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    kinds = ["postgresql", "sqlite"]
    parser.add_argument("--database", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--at-once", nargs="+", type=int, default=[1, 32], help="writers in one process")
    parser.add_argument("--delay", nargs="+", type=float, default=[0, 1, 5], help="for PostgreSQL alone")
    parser.add_argument("--style", nargs="+", choices=STYLES, default=STYLES)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=0.5, help="the length of a round")
    options = parser.parse_args()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} before the start\n")
    print(
        f"| Durable writes a second | At once | groundcall | DBOS {version('dbos')} | Ratio "
        f"| groundcall's CPU ms | DBOS's CPU ms |\n|---{'|--:' * 6}|"
    )
    for kind in options.database:
        delays = options.delay if kind == "postgresql" else [0]
        with empty_databases(kind) as new_database:
            for delay, at_once in itertools.product(delays, options.at_once):
                print(row(kind, new_database, delay, at_once, options), flush=True)


if __name__ == "__main__":
    main()
