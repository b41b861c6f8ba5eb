"""The benchmarks of writes and workers run, and notice a broken promise. No figure is asserted."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks import worker, writes


def table_rows(command):
    done = subprocess.run(
        [sys.executable, "-m", *command.split()],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return [line.strip("| ").split(" | ") for line in done.stdout.splitlines() if line.startswith("| ")]


@pytest.mark.heavy("PostgreSQL and DBOS")
def test_writes_are_measured_beside_dbos_through_the_delay():
    options = "--database postgresql --delay 1 --at-once 2 --rounds 1 --seconds 0.05"

    _, (title, at_once, *_) = table_rows(f"benchmarks.writes {options}")

    assert (title.startswith("PostgreSQL with 1 ms added"), at_once) == (True, "2")


@pytest.mark.heavy("DBOS")
def test_a_worker_is_measured_beside_a_dbos_queue():
    _, *rows = table_rows("benchmarks.worker --database sqlite --table concurrency --waves 1")

    assert [row[:2] for row in rows] == [["1", "sync"], ["32", "sync"], ["32", "async"]]


def test_a_write_that_did_not_happen_is_noticed(ledger_path, monkeypatch):
    writer = writes.Writer("groundcall", ledger_path)
    writer.round("threads", 2, 0)
    monkeypatch.setattr(writes.Groundcall, "write", lambda *_: None)
    writer.round("threads", 1, 0)
    assert writer.finish() == "3 writes had 2 effects on 2 records, and left 2 receipts"


@pytest.mark.parametrize("effects", [["a"], ["a", "b", "b"], ["a", "a"]])
def test_a_call_that_was_lost_or_run_twice_is_noticed(effects):
    with pytest.raises(SystemExit, match="broke a promise"):
        worker.figures("groundcall", ["a", "b"], [worker.Work(effects, 0, began=0, ended=1, cpu=0)])
