"""Full pools of threads hold up neither a nested call nor the ledger."""

import asyncio
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from groundcall import Gate, tool
from groundcall.core import blocking

LIMIT = 2


def nested(door):
    """Fill the pool with tools that each wait for a call of their own, four deep."""
    full = threading.Barrier(LIMIT)

    @tool(effect="read")
    def descend(levels: int) -> int:
        """Go one level down."""
        if levels == 4:
            full.wait()
        if levels == 0:
            return 0
        below = {"levels": levels - 1}
        call = (
            gate.call("descend", below) if door == "blocking" else asyncio.run(gate.acall("descend", below))
        )
        return gate.ledger.call(call.id).result + 1

    async def main():
        calls = await asyncio.gather(*(gate.acall("descend", {"levels": 4}) for _ in range(LIMIT * 3)))
        return [call.result for call in calls]

    gate = Gate([descend])
    return asyncio.run(main())


def ledger_beside_slow_tools():
    started, release = threading.Semaphore(0), threading.Event()

    @tool(effect="read")
    def slow() -> bool:
        """Wait."""
        started.release()
        return release.wait()

    async def main():
        calls = asyncio.gather(*(gate.acall("slow") for _ in range(LIMIT + 1)))
        for _ in range(LIMIT):
            await asyncio.to_thread(started.acquire)
        pending = await gate.ledger.apending()
        running = sum(thread.name.startswith("groundcall-tool") for thread in threading.enumerate())
        release.set()
        return pending, running, len(await calls)

    gate = Gate([slow])
    return asyncio.run(main())


@pytest.mark.parametrize(
    ("case", "expected"),
    [("blocking", [4] * LIMIT * 3), ("own loop", [4] * LIMIT * 3), ("ledger", ([], LIMIT, LIMIT + 1))],
)
def test_a_full_pool_holds_up_nothing_else(case, expected):
    # In a process of its own, which has no pools yet, and which a deadlock cannot keep from being ended.
    command = [sys.executable, "-m", "tests.test_threads", case]
    root = Path(__file__).parents[1]
    printed = subprocess.check_output(command, cwd=root, text=True, timeout=120)

    assert printed.strip() == str(expected)


if __name__ == "__main__":
    blocking.MAX_THREADS = LIMIT
    print(ledger_beside_slow_tools() if sys.argv[1] == "ledger" else nested(sys.argv[1]))
