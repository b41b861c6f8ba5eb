"""Durable writes a second: irreversible calls through the gate, each on a record of its own.

python -m benchmarks.writes [--seconds N]

The tool does nothing, so this is the cost of the gate and its ledger. PostgreSQL runs on the same machine.
"""

import argparse
import itertools
import multiprocessing
import os
import time
from typing import Annotated

from benchmarks.chaos import database
from groundcall import Gate, Source, tool

invoices = Source("invoice", find=lambda value: {"id": value})


@tool(effect="irreversible", needs_approval=False)
def pay(invoice: Annotated[str, invoices]) -> None:
    """Pay an invoice."""


def write(url: str, seconds: float, line, results) -> None:
    gate = Gate([pay], ledger=url)
    names = (f"inv_{os.getpid()}_{number}" for number in itertools.count())

    def once() -> None:
        name = next(names)
        history = [{"role": "user", "content": f"Pay {name}"}]
        call = gate.call("pay", {"invoice": name}, conversation=name, history=history)
        assert call.status == "ok", call

    for _ in range(20):
        once()
    line.wait()
    count, started, cpu = 0, time.perf_counter(), time.process_time()
    while time.perf_counter() - started < seconds:
        once()
        count += 1
    results.put((count / (time.perf_counter() - started), (time.process_time() - cpu) / count))


def measure(url: str, processes: int, seconds: float) -> str:
    context = multiprocessing.get_context("spawn")
    line, results = context.Barrier(processes), context.Queue()
    writers = [context.Process(target=write, args=(url, seconds, line, results)) for _ in range(processes)]
    for writer in writers:
        writer.start()
    rates, costs = zip(*[results.get(timeout=seconds + 120) for _ in writers], strict=True)
    for writer in writers:
        writer.join()
    return f"{sum(rates):6,.0f} writes a second, {1000 * sum(costs) / processes:.1f} ms of client CPU each"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5)
    seconds = parser.parse_args().seconds
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f} before the start")
    for name in ("sqlite", "postgresql"):
        with database(name) as (url, _):
            for processes in (1, 2, 4):
                print(f"{name:10} x{processes} {measure(url, processes, seconds)}", flush=True)


if __name__ == "__main__":
    main()
