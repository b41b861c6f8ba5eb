"""What `groundcall stats` and a watcher cost on a small ledger and on a big one, in CPU time.

python -m benchmarks.stats [--calls N] [--keep FOLDER]
"""

import argparse
import contextlib
import io
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

from benchmarks.ledgers import build
from groundcall import Ledger
from groundcall.cli.stats import stats
from groundcall.core import spans
from groundcall.ledger import tables
from groundcall.watch import Watcher

SMALL = 10_000
QUERIES = {
    "stats": {},
    "stats --since 30d": {"since": "30d"},
    "stats --since 52w": {"since": "52w"},
    "stats --by model,prompt-version": {"by": ["model,prompt-version"]},
    "stats --by day": {"by": ["day"]},
}


def command(words: str, path: Path) -> float:
    def once() -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        arguments = [sys.executable, "-m", "groundcall", *words.split(), "--ledger", str(path)]
        subprocess.run(arguments, check=True, capture_output=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    return min(once() for _ in range(3))


def seconds(work: Callable[[], object], repeat: int = 5) -> float:
    with contextlib.redirect_stdout(io.StringIO()):
        return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat))


def compare(folder: Path, big: int) -> None:
    paths = []
    for count, days in ((SMALL, 365 * SMALL / big), (SMALL, 365), (big, 365)):
        paths.append(path := folder / f"{count}-calls-{days:g}-days.db")
        if not path.exists():
            build(path, count, days=days).close()
    print(f"Milliseconds on {', '.join(path.stem for path in paths)}; the last over each of the others")
    for words, options in QUERIES.items():
        row(words, [command(words, path) for path in paths])
        row("  without start-up", [seconds(lambda p=p, o=options: stats(ledger=str(p), **o)) for p in paths])

    ledger = Ledger(paths[-1])
    ledger.database.write(lambda t: [t.connection.execute(x.delete()) for x in (tables.watch, tables.alerts)])
    watcher, lookups, found = Watcher(ledger), ledger.resolution_rate().looked_up, []
    backlog = seconds(lambda: found.extend(watcher.check()), repeat=1)
    print(f"A first check of {lookups:,} lookups: {backlog:.1f} s, {len(found)} false alerts")
    print(f"A check with nothing new: {seconds(watcher.check) * 1000:.1f} ms")


def row(title: str, costs: list[float]) -> None:
    ratios = "".join(f"{costs[-1] / cost:7.1f}x" for cost in costs[:-1])
    print(f"{title:<34}{''.join(f'{cost * 1000:8.1f}' for cost in costs)}{ratios}")


def idle_span() -> None:
    with spans.execute_tool("get_order") as span:
        span.call(None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--keep", type=Path, help="keep the ledgers in this folder, and use them again")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = options.keep or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        compare(folder, options.calls)
    cost = min(timeit.repeat(idle_span, timer=time.process_time, number=100_000, repeat=3)) * 10
    print(f"A span with no tracer provider: {cost:.2f} us")


if __name__ == "__main__":
    main()
