"""What listing and resuming a paused run costs among 100,000, against its cost among 1,000.

python -m benchmarks.paused [--database sqlite|postgresql] [--runs N]

The runs that are measured are made by an agent. The rest are copies of the rows of one such run, under
new ids, which takes seconds where making them would take minutes. Both ledgers are measured in turns.
The cost is the median CPU time of 40, with that of PostgreSQL's processes, which needs Linux.
"""

import argparse
import contextlib
import statistics
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import sqlalchemy as sa

from benchmarks.chaos import database
from groundcall import Agent, Ledger, Run, Source, tool
from groundcall.ledger import tables
from groundcall.ledger.database import Transaction
from groundcall.testing import ScriptedModel, call

FEW, SAMPLES = 1000, 40

invoices = Source("invoice", find=lambda value: {"id": value})


@tool(effect="irreversible")
def pay(invoice: Annotated[str, invoices]) -> None:
    """Pay an invoice."""


def pause(agent: Agent, number: int) -> Run:
    agent.model.turns += [call(pay, invoice=f"inv_{number}"), "It waits for approval."]
    run = agent.run(f"Pay inv_{number}")
    assert run.status == "needs_approval", run
    return run


def copy(transaction: Transaction, run: Run, times: int) -> None:
    """The ledger holds nothing but `run`."""
    numbers = sa.select(sa.literal(1).label("n")).cte("numbers", recursive=True)
    numbers = numbers.union_all(sa.select(numbers.c.n + 1).where(numbers.c.n < times))
    suffix = "-" + sa.cast(numbers.c.n, sa.Text)

    def renamed(column: sa.Column) -> sa.ColumnElement:
        value = column
        for name in (run.id, run.conversation, run.calls[0].id, run.calls[0].fingerprint):
            value = (
                sa.func.replace(value, name, sa.literal(name) + suffix)
                if isinstance(column.type, sa.Text)
                else value
            )
        return value

    for table in (
        tables.conversations,
        tables.messages,
        tables.runs,
        tables.calls,
        tables.tags,
        tables.lookups,
    ):
        columns = [column for column in table.columns if column is not table.autoincrement_column]
        rows = sa.select(*map(renamed, columns)).select_from(numbers.join(table, sa.true()))
        transaction.connection.execute(table.insert().from_select(columns, rows))
    if transaction.connection.dialect.name == "postgresql":
        transaction.connection.exec_driver_sql("ANALYZE")  # As autovacuum would have, along the way.


def fill(url: str, count: int) -> tuple[Agent, list[Run]]:
    agent = Agent(ScriptedModel(), tools=[pay], ledger=Ledger(url))
    first = pause(agent, 0)
    agent.ledger.database.write(lambda transaction: copy(transaction, first, count - SAMPLES - 1))
    return agent, [pause(agent, number + 1) for number in range(SAMPLES)]


def steps(agent: Agent, run: Run) -> dict[str, Callable[[], bool]]:
    ledger, waiting = agent.ledger, run.pending[0].id
    agent.model.turns.append("Paid.")
    return {
        "list 50 pending calls": lambda: len(ledger.pending(limit=50)) == 50,
        "list 50 paused runs": lambda: len(ledger.runs(status="needs_approval", limit=50)) == 50,
        "list one conversation's": lambda: (
            len(ledger.calls(status="pending", conversation=run.conversation)) == 1
        ),
        "an idle worker's round": lambda: agent.gate.resume_ready() == [],
        "approve one": lambda: ledger.approve(waiting, by="staff").status == "approved",
        "resume one": lambda: agent.resume(run.id).status == "completed",
    }


def cpu_clock(ledger: Ledger) -> Callable[[], float]:
    """Seconds of CPU in this process and in those that serve its connections."""
    query = sa.text("SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'")
    database = ledger.database
    pids = [] if database.is_sqlite else database.read(lambda t: t.connection.scalars(query).all())
    files = [Path(f"/proc/{pid}/schedstat") for pid in pids]
    return lambda: time.process_time() + sum(int(file.read_text().split()[0]) for file in files) / 1e9


def measure(name: str, many: int) -> None:
    with contextlib.ExitStack() as stack:
        ledgers = [fill(stack.enter_context(database(name))[0], count) for count in (FEW, many)]
        time.sleep(1)
        print(f"{name}: {threading.active_count()} threads in the process, with {FEW + many:,} runs paused")
        taken = defaultdict(list)
        for sample in range(SAMPLES):
            for size, (agent, runs) in enumerate(ledgers):
                clock = cpu_clock(agent.ledger)
                for label, step in steps(agent, runs[sample]).items():
                    started = clock()
                    assert step(), label
                    taken[label, size].append(1000 * (clock() - started))
        for label in dict.fromkeys(label for label, _ in taken):
            few, lots = (statistics.median(taken[label, size]) for size in (0, 1))
            print(f"  {label:24} {few:6.2f} ms among {FEW:,}, {lots:6.2f} among {many:,}: x{lots / few:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="by default, both")
    parser.add_argument("--runs", type=int, default=100_000)
    options = parser.parse_args()
    for name in [options.database] if options.database else ["sqlite", "postgresql"]:
        measure(name, options.runs)


if __name__ == "__main__":
    main()
