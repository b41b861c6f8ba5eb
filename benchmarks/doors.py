"""CPU through each interface, at a usual size and at ten times that.

python -m benchmarks.doors [WORD ...]      # only the rows that have one of these words
"""

import asyncio
import itertools
import json
import os
import resource
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

from benchmarks.provider import prompt, serving
from groundcall import Agent, Context, Gate, Source, tool

LOOP = asyncio.new_event_loop()
AMOUNTS = itertools.count(1, 1000)
ORDERS = Source("order", find=lambda value: {"id": value})


def numbered(number, effect="read", source=None, result="ok", **options):
    async def function(order_id: Annotated[str, source] if source else str, amount: float, note: str):
        return result

    description = f"Do step {number} for an order, as rule {number * 7919 % 10007} says."
    return tool(function, effect=effect, name=f"tool_{number}", description=description, **options)


def agent_with(tools, ledger, model="openai:gpt-4o"):
    return Agent(model, tools=tools, ledger=ledger, max_turns=1000)


def completed(run, calls):
    assert (run.status, len(run.calls)) == ("completed", calls), run


def turns(how, model="openai:gpt-4o", **declared):
    def prepare(size, ledger):
        agent = agent_with([numbered(n, **declared) for n in range(20)], ledger, model)
        return lambda: completed(how(agent, prompt(size, amount=next(AMOUNTS))), size)

    return prepare


def run_async(agent, text):
    return LOOP.run_until_complete(agent.arun(text))


def stream_async(agent, text):
    async def last():
        return [event async for event in agent.astream(text)][-1]

    return LOOP.run_until_complete(last())


def stream_blocking(agent, text):
    return list(agent.stream(text))[-1]


def sync_tools(size, ledger):
    def tool_0(order_id: str, amount: float, note: str):
        return "ok"

    agent = agent_with([tool(tool_0, effect="read")], ledger)
    return lambda: completed(agent.run(prompt(size)), size)


def streamed_words(size, ledger):
    agent = agent_with([], ledger)
    return lambda: completed(stream_blocking(agent, prompt(0, words=size)), 0)


def next_message(size, ledger):
    agent = agent_with([numbered(0, source=ORDERS)], ledger)
    for _ in range(size):
        agent.run(prompt(), conversation="long")
    return lambda: completed(agent.run(prompt(), conversation="long"), 1)


def big_result(size, ledger):
    rows = [{"id": f"ord_{n}", "status": "shipped", "total": n / 7} for n in range(size * 1000 // 60)]
    agent = agent_with([numbered(0, result=rows)], ledger)
    return lambda: completed(agent.run(prompt()), 1)


def declaring(size, ledger):
    return lambda: agent_with([numbered(n) for n in range(size)], ledger)


def many_tools(size, ledger):
    agent = agent_with([numbered(n) for n in range(size)], ledger)
    return lambda: completed(agent.run(prompt()), 1)


def history_of(size):
    result = json.dumps([{"id": f"ord_{n}x", "status": "shipped"} for n in range(20)])
    request = {"id": "1", "type": "function", "function": {"name": "list_orders", "arguments": "{}"}}
    exchange = [
        {"role": "user", "content": "What have I ordered?"},
        {"role": "assistant", "content": None, "tool_calls": [request]},
        {"role": "tool", "tool_call_id": "1", "content": result},
        {"role": "assistant", "content": "Twenty things."},
    ]
    return [{"role": "user", "content": "It is about ord_1."}, *exchange * (size // 4)]


def gate_call(gate, status="ok", order="ord_1", **options):
    def call():
        arguments = {"order_id": order, "amount": next(AMOUNTS), "note": ""}
        made = gate.call("tool_0", arguments, conversation="c", **options)
        assert made.status == status, made

    return call


def gate_alone(effect):
    def prepare(size, ledger):
        return gate_call(Gate([numbered(0, effect, ORDERS)], ledger=ledger), history=history_of(size))

    return prepare


def running_total(size, ledger):
    def over(order_id, ctx: Context):
        return sum(receipt.arguments["amount"] for receipt in ctx.receipts(order_id)) < 0

    gate = Gate([numbered(0, "irreversible", ORDERS, needs_approval=over)], ledger=ledger)
    call = gate_call(gate, history=history_of(0))
    for _ in range(size):
        call()
    return call


def vocabulary(status, value):
    def prepare(size, ledger):
        words = Source.of("order", [f"ord_{n}" for n in range(size)])
        return gate_call(Gate([numbered(0, source=words)], ledger=ledger), status, value)

    return prepare


WRITES = {"effect": "irreversible", "source": ORDERS, "needs_approval": False}
ROWS = {
    "`arun`, turns": (turns(run_async), 10),
    "`run`, turns": (turns(Agent.run), 10),
    "`run` with a sync tool, turns": (sync_tools, 10),
    "`astream`, turns": (turns(stream_async), 10),
    "`stream`, turns": (turns(stream_blocking), 10),
    "`stream`, words of text": (streamed_words, 300),
    "Chat Completions, turns": (turns(run_async, "openai-chat:gpt-4o"), 10),
    "Anthropic Messages, turns": (turns(run_async, "anthropic:claude"), 10),
    "Grounded reads, turns": (turns(run_async, source=ORDERS), 10),
    "Durable writes, turns": (turns(run_async, **WRITES), 10),
    "One long run, turns": (turns(run_async), 50),
    "One more message, after so many": (next_message, 50),
    "One result, kB": (big_result, 500),
    "Declaring, tools": (declaring, 500),
    "A run among many, tools": (many_tools, 500),
    "Gate alone, a read, messages of history": (gate_alone("read"), 100),
    "Gate alone, a write, messages of history": (gate_alone("write"), 100),
    "Gate alone, a running total, receipts": (running_total, 50),
    "Vocabulary, a hit, values": (vocabulary("ok", "ORD_7"), 100_000),
    "Vocabulary, a miss, values": (vocabulary("unresolved", "ord_x77"), 100_000),
}


def cost(work):
    """Median CPU milliseconds, after one run to warm up."""
    work()
    samples, until = [], time.monotonic() + 1
    while len(samples) < 3 or (len(samples) < 15 and time.monotonic() < until):
        began = time.process_time()
        work()
        samples.append((time.process_time() - began) * 1000)
    return statistics.median(samples)


def ledger_kilobytes(size, ledger):
    next_message(size, ledger)
    with sqlite3.connect(ledger) as connection:
        return len(connection.serialize()) / 1000


def command_cost(*arguments):
    samples = []
    for _ in range(5):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, *arguments], stdout=subprocess.DEVNULL, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        samples.append((sum(after[:2]) - sum(before[:2])) * 1000)
    return statistics.median(samples)


def main(words, folder):
    ledgers = (Path(folder) / f"{n}.db" for n in itertools.count())

    def show(name, size, measure):
        if not words or any(word.lower() in name.lower() for word in words):
            small, large = measure(size), measure(size * 10)
            print(f"| {name} | {size:,} | {small:,.1f} | {large:,.1f} | {large / small:.1f} |", flush=True)

    print("| CPU ms | Size | At that size | At ten times | Ratio |\n|---|---|---|---|---|")
    for name, (prepare, size) in ROWS.items():
        show(name, size, lambda size, prepare=prepare: cost(prepare(size, next(ledgers))))
    show("The ledger's size in kB, messages", 50, lambda size: ledger_kilobytes(size, next(ledgers)))
    if not words or "cli" in words:
        os.environ["GROUNDCALL_LEDGER"] = str(ledger := next(ledgers))
        next_message(5, ledger)
        print(f"\n| Start-up | CPU ms |\n|---|---|\n| Python alone | {command_cost('-c', ''):.0f} |")
        for command in ("--help", "approvals", "runs", "stats"):
            print(f"| `groundcall {command}` | {command_cost('-m', 'groundcall', command):.0f} |")


if __name__ == "__main__":
    with serving(), tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1:], temporary)
