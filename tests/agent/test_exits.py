"""A process that is told to end in the middle of a blocking write still records it."""

import subprocess
import sys

import pytest

from groundcall import Ledger

PROGRAM = """
import asyncio, os, signal, sys, threading, time
from groundcall import Agent, tool
from groundcall.core import tasks
from groundcall.testing import ScriptedModel, call

ledger, door, kind, ending = sys.argv[1:]
tasks.GRACE = 0.01
started, is_exiting = threading.Event(), threading.Event()

def post():
    started.set()
    if ending != "return":
        os.kill(os.getpid(), getattr(signal, ending))
    is_exiting.wait(30)
    time.sleep(0.2)
    return {"posted": True}

async def post_async():
    started.set()
    if ending != "return":
        os.kill(os.getpid(), getattr(signal, ending))
    while not is_exiting.is_set():
        await asyncio.sleep(0.01)
    await asyncio.sleep(0.2)
    return {"posted": True}

function = post if kind == "sync" else post_async
posting = tool(function, name="post", effect="write", description="Post the letter.")
agent = Agent(ScriptedModel([call("post"), "Done."]), tools=[posting], ledger=ledger)
ask = (lambda: agent.run("Post it")) if door == "agent" else (lambda: agent.gate.call("post"))
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
try:
    if ending == "return":
        threading.Thread(target=ask, daemon=True).start()
        started.wait(30)
    else:
        ask()
finally:
    is_exiting.set()
"""


@pytest.mark.parametrize(
    ("door", "kind", "ending"),
    [
        ("gate", "sync", "SIGINT"),
        ("agent", "async", "SIGINT"),
        ("agent", "sync", "SIGTERM"),
        ("gate", "async", "return"),
    ],
)
def test_a_write_is_recorded_before_its_process_exits(ledger_path, door, kind, ending):
    command = [sys.executable, "-c", PROGRAM, ledger_path, door, kind, ending]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)

    assert ("KeyboardInterrupt" in ended.stderr) == (ending == "SIGINT")
    recorded = [(call.status, call.result) for call in Ledger(ledger_path).calls()]
    assert recorded == [("ok", {"posted": True})], ended.stderr
