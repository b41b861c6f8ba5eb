"""Run the benchmarks, one after another. Each can also run alone, as python -m benchmarks.NAME.

python -m benchmarks [DATA]

DATA has the folders conversations/, replies/ and tools/. Without it, those on public data are left out.
So is `review`, which needs a model's answers.

A benchmark reports its figures. It fails only if a promise is broken, or if it cannot run.
"""

import argparse
import subprocess
import sys
from pathlib import Path

ALONE = [
    "peers",
    "doors",
    "adapters",
    "mcp_calls",
    "writes",
    "worker",
    "weight",
    "paused",
    "stats",
    "console",
    "drift",
    "chaos",
    "load",
]
ON_DATA = {
    "schemas": "tools",
    "search": "tools",
    "reach": "tools",
    "provenance": "conversations",
    "tau": "conversations",
    "audit": "conversations",
    "claims": "conversations",
    "replies": "replies",
}


def main(data):
    commands = [[name] for name in ALONE] + [[name, data / part] for name, part in ON_DATA.items() if data]
    failed = []
    for name, *arguments in commands:
        print(f"\n## {name}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode:
            failed.append(name)
    return f"These failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path)
    sys.exit(main(parser.parse_args().data))
