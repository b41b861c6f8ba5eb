"""CPU milliseconds of each feature through each door: at a usual size / at ten times that.

python -m benchmarks.doors [WORD ...] [--door NAME]

The CLI runs in this process, and the last table has its start-up. The console and MCP include their client.
With words, only the rows that have one of them are measured.
"""

import argparse
import contextlib
import tempfile
from pathlib import Path

from benchmarks.doors import start_up
from benchmarks.doors.samples import Samples
from benchmarks.doors.table import COLUMNS, ROWS
from benchmarks.provider import serving
from groundcall import Ledger


def cost(row, column, size, samples):
    """On a new SQLite ledger on disk."""
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Ledger(Path(folder, "ledger.db"))) as ledger,
        contextlib.closing(row.doors[column](ledger)) as door,
    ):
        row.measure(door, size, samples)
    return samples.median


def cell(row, column):
    if column not in row.doors:
        return ""
    costs = [cost(row, column, size, Samples()) for size in (row.size, row.size * 10)]
    return " / ".join(f"{each:.1f}" if each < 10 else f"{each:,.0f}" for each in costs)


def main(words, columns):
    def is_wanted(name):
        return not words or any(word.lower() in name.lower() for word in words)

    print(f"| CPU ms: small / ten times | Small is | {' | '.join(columns)} |")
    print(f"|---|---|{'--:|' * len(columns)}")
    for row in ROWS:
        if is_wanted(row.feature):
            cells = " | ".join(cell(row, column) for column in columns)
            print(f"| {row.feature} | {row.size:,} {row.unit} | {cells} |", flush=True)
    if is_wanted("start-up"):
        with tempfile.TemporaryDirectory() as folder:
            print("", *start_up.lines(Path(folder)), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--door", action="append", choices=COLUMNS, help="Only this column. Repeatable.")
    options = parser.parse_args()
    with serving():
        main(options.words, options.door or COLUMNS)
