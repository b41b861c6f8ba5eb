"""What a command costs before it does any work."""

import resource
import statistics
import subprocess
import sys

from benchmarks import ledgers


def lines(folder):
    ledgers.build(folder / "start.db", 100).close()
    yield "| Start-up | CPU ms |\n|---|--:|"
    yield f"| Python alone | {_cost('-c', ''):.0f} |"
    yield f"| `groundcall --help` | {_cost('-m', 'groundcall', '--help'):.0f} |"
    for command in ("approvals", "runs", "stats"):
        cost = _cost("-m", "groundcall", command, "--ledger", folder / "start.db")
        yield f"| `groundcall {command}` | {cost:.0f} |"


def _cost(*arguments):
    samples = []
    for _ in range(3):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, *arguments], capture_output=True, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        samples.append((after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime) * 1000)
    return statistics.median(samples)
