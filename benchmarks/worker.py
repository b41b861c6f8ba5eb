"""A worker's calls a second beside a DBOS queue, and how workers share one queue.

python -m benchmarks.worker [--database postgresql sqlite] [--table concurrency processes length]

The tool takes 200 ms, so each slot allows 5 calls a second. Each call is on a record of its own, and is in
the queue before the clock starts. DBOS polls every 10 ms, where its default of a second would hold it back.
The last table uses a tool that takes no time, to show whether a call costs more in a longer queue.

Exits with 1 only if a call was lost or run twice.
"""

import argparse
import asyncio
import multiprocessing
import os
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version
from typing import Annotated, NamedTuple

from benchmarks.writes import empty_databases, launch_dbos
from groundcall import Gate, Source, tool

TOOL_SECONDS = 0.2


class Work(NamedTuple):
    """What one process did."""

    effects: list[str]
    lookups: int
    began: float
    ended: float
    cpu: float


class Figures(NamedTuple):
    rate: float
    lookups: float
    cpu_ms: float


class Payments:
    def __init__(self, url, *, is_async, seconds):
        self.effects, self.lookups = [], []

        def find(value):
            self.lookups.append(value)
            return {"id": value}

        invoices = Source("invoice", find=find)

        def pay(invoice: Annotated[str, invoices]) -> None:
            """Pay an invoice."""
            time.sleep(seconds)
            self.effects.append(invoice)

        async def apay(invoice: Annotated[str, invoices]) -> None:
            """Pay an invoice."""
            await asyncio.sleep(seconds)
            self.effects.append(invoice)

        options = {"name": "pay", "effect": "irreversible", "needs_approval": False, "worker_only": True}
        self.gate = Gate([tool(apay if is_async else pay, **options)], ledger=url)


def groundcall_worker(url, is_async, seconds, concurrency, start_line):
    payments = Payments(url, is_async=is_async, seconds=seconds)
    payments.gate.ledger.catch_up()  # Connects.
    start_line.wait()
    began, cpu_before = time.monotonic(), time.process_time()
    payments.gate.resume_ready(concurrency=concurrency)
    cpu = time.process_time() - cpu_before
    return Work(payments.effects, len(payments.lookups), began, time.monotonic(), cpu)


def with_groundcall(url, count, *, concurrency=1, processes=1, is_async=False, seconds=TOOL_SECONDS):
    gate, names = Payments(url, is_async=is_async, seconds=seconds).gate, invoice_names(count)
    for name in names:
        history = [{"role": "user", "content": f"Pay {name}"}]
        gate.call("pay", {"invoice": name}, conversation=name, history=history)
    gate.ledger.close()
    context = multiprocessing.get_context("forkserver")
    with context.Manager() as manager, ProcessPoolExecutor(processes, context) as pool:
        arguments = (url, is_async, seconds, concurrency, manager.Barrier(processes, timeout=120))
        workers = [pool.submit(groundcall_worker, *arguments) for _ in range(processes)]
        return figures("groundcall", names, [worker.result() for worker in workers])


def dbos_worker(url, names, is_async, concurrency):
    from dbos import DBOS, SetWorkflowID

    effects, all_are_queued, all_are_done = [], threading.Event(), threading.Event()

    def note(invoice):
        effects.append(invoice)
        if len(effects) == len(names):
            all_are_done.set()

    @DBOS.step()
    def pay(invoice):
        all_are_queued.wait()
        time.sleep(TOOL_SECONDS)
        note(invoice)

    @DBOS.workflow()
    def payment(invoice):
        pay(invoice)

    @DBOS.step()
    async def apay(invoice):
        if not all_are_queued.is_set():
            await asyncio.to_thread(all_are_queued.wait)
        await asyncio.sleep(TOOL_SECONDS)
        note(invoice)

    @DBOS.workflow()
    async def apayment(invoice):
        await apay(invoice)

    launch_dbos(url)
    queue = DBOS.register_queue("payments", worker_concurrency=concurrency, polling_interval_sec=0.01)
    for name in names:
        with SetWorkflowID(name):
            queue.enqueue(apayment if is_async else payment, name)
    while not DBOS.list_workflows(status="PENDING", limit=1):
        time.sleep(0.01)  # It takes a moment to notice a new queue.
    began, cpu_before = time.monotonic(), time.process_time()
    all_are_queued.set()
    all_are_done.wait(timeout=len(names) + 60)
    work = Work(effects, 0, began, time.monotonic(), time.process_time() - cpu_before)
    DBOS.destroy(workflow_completion_timeout_sec=10)
    return work


def with_dbos(url, count, *, concurrency, is_async):
    names = invoice_names(count)
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return figures("DBOS", names, [pool.submit(dbos_worker, url, names, is_async, concurrency).result()])


def invoice_names(count):
    return [f"inv_{number}" for number in range(count)]


def figures(contender, names, works):
    effects = [effect for work in works for effect in work.effects]
    if sorted(effects) != sorted(names):
        made = f"{len(effects)} effects on {len(set(effects))} records"
        raise SystemExit(f"{contender} broke a promise: {len(names)} calls had {made}.")
    seconds = max(work.ended for work in works) - min(work.began for work in works)
    lookups, cpu = sum(work.lookups for work in works), sum(work.cpu for work in works)
    return Figures(len(names) / seconds, lookups / len(names), 1000 * cpu / len(names))


def by_concurrency(new_database, waves):
    yield "Concurrency", "Tool", "Calls a second", f"DBOS {version('dbos')}", "The tool allows"
    for concurrency, is_async in [(1, False), (32, False), (32, True)]:
        ours, theirs = (
            measure(new_database(), waves * concurrency, concurrency=concurrency, is_async=is_async)
            for measure in (with_groundcall, with_dbos)
        )
        rates = (ours.rate, theirs.rate, concurrency / TOOL_SECONDS)
        yield concurrency, "async" if is_async else "sync", *(f"{rate:.1f}" for rate in rates)


def by_processes(new_database, waves):
    yield "Workers of one slot", "Calls a second", "The tool allows", "Lookups a call", "CPU ms a call"
    for processes in (1, 4, 16):
        rate, lookups, cpu_ms = with_groundcall(new_database(), waves * processes, processes=processes)
        yield processes, f"{rate:.1f}", f"{processes / TOOL_SECONDS:.1f}", f"{lookups:.2f}", f"{cpu_ms:.1f}"


def by_length(new_database, waves):
    yield "Calls in the queue", "Calls a second, at concurrency 32", "CPU ms a call"
    for count in (20 * waves, 200 * waves):
        rate, _, cpu_ms = with_groundcall(new_database(), count, concurrency=32, seconds=0)
        yield count, f"{rate:.0f}", f"{cpu_ms:.2f}"


TABLES = {"concurrency": by_concurrency, "processes": by_processes, "length": by_length}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    kinds = ["postgresql", "sqlite"]
    parser.add_argument("--database", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--table", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--waves", type=int, default=20, help="calls for each slot")
    options = parser.parse_args()
    multiprocessing.set_forkserver_preload(["groundcall.gate.gate"])
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} before the start")
    for kind in options.database:
        with empty_databases(kind) as new_database:
            for table in options.table:
                rows = TABLES[table](new_database, options.waves)
                headings = next(rows)
                print(f"\nOn {kind}:\n\n| {' | '.join(headings)} |\n{'|--:' * len(headings)}|")
                for row in rows:
                    print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
