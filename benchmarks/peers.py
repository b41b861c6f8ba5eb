"""CPU per run beside openai-agents, pydantic-ai and LangChain, with groundcall's SQLite ledger on.

python -m benchmarks.peers [--rounds 5] [--workload 1x1 writes ...]

The peers store nothing, but for one row of LangChain with its SQLite checkpointer on disk. In `writes`,
each of ten turns is a write that groundcall syncs to disk before it runs. All other tools are reads.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from typing import NamedTuple

MODEL = "gpt-4o"


class Workload(NamedTuple):
    tools: int
    turns: int
    calls_a_turn: int = 1
    runs_at_once: int = 1
    effect: str = "read"


WORKLOADS = {
    "1x1": Workload(tools=1, turns=1),
    "20x10": Workload(tools=20, turns=10),
    "20x50": Workload(tools=20, turns=50),
    "par8": Workload(tools=20, turns=1, calls_a_turn=8),
    "conc200": Workload(tools=1, turns=1, runs_at_once=200),
    "writes": Workload(tools=20, turns=10, effect="write"),
}


class Setting(NamedTuple):
    functions: list
    effect: str
    folder: str
    """An empty one, for what a contender stores."""
    closing: contextlib.AsyncExitStack


def groundcall(setting):
    from groundcall import Agent, Unchecked, tool

    is_write = setting.effect == "write"
    # The peers look nothing up either.
    options = {"ground": {"order_id": Unchecked}} if is_write else {}
    tools = [tool(function, effect=setting.effect, **options) for function in setting.functions]
    agent = Agent(f"openai:{MODEL}", tools=tools, ledger=f"{setting.folder}/ledger.db", max_turns=100)
    shops = itertools.count()

    def for_a_new_shop(text):
        """Every run asks for the same writes, which in one scope would be repeats of each other."""
        return agent.arun(text, scope={"shop": next(shops)})

    return for_a_new_shop if is_write else agent.arun, lambda run: run.text


def committing_every_turn(setting):
    """As with a model that takes five seconds to answer. Otherwise turns that only read share a commit."""
    from groundcall.agent import loop

    loop.SAVE_EVERY = 0
    return groundcall(setting)


def openai_agents(setting):
    from agents import Agent, OpenAIResponsesModel, Runner, function_tool
    from openai import AsyncOpenAI

    model = OpenAIResponsesModel(MODEL, AsyncOpenAI())
    agent = Agent("shop", model=model, tools=list(map(function_tool, setting.functions)))
    return lambda text: Runner.run(agent, text, max_turns=100), lambda run: run.final_output


def pydantic_ai(setting):
    from pydantic_ai import Agent, UsageLimits

    agent = Agent(f"openai-responses:{MODEL}", tools=setting.functions)
    limits = UsageLimits(request_limit=100)
    return lambda text: agent.run(text, usage_limits=limits), lambda run: run.output


def langchain(setting, checkpointer=None):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model=MODEL, use_responses_api=True)
    agent, threads = create_agent(model, setting.functions, checkpointer=checkpointer), itertools.count()

    def start(text):
        config = {"configurable": {"thread_id": str(next(threads))}} if checkpointer else None
        return agent.ainvoke({"messages": [("user", text)]}, config)

    return start, lambda run: run["messages"][-1].text


def langchain_with_checkpointer(setting):
    """With its default durability, which saves a step while the next one runs."""
    import aiosqlite
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    connection = aiosqlite.connect(f"{setting.folder}/checkpoints.db")
    setting.closing.push_async_callback(connection.close)
    return langchain(setting, AsyncSqliteSaver(connection))


OURS = {"groundcall": groundcall, "groundcall, with a commit in every turn": committing_every_turn}
PEERS = {"openai-agents": openai_agents, "pydantic-ai-slim": pydantic_ai, "langchain": langchain}
"""Those that store nothing, by the name of their package."""
CHECKPOINTED = "langchain, with its SQLite checkpointer"
CONTENDERS = OURS | PEERS | {CHECKPOINTED: langchain_with_checkpointer}


def numbered_tool(number, executed):
    async def function(order_id: str, amount: float, note: str) -> str:
        executed.append(number)
        return f"ok {order_id}"

    function.__name__ = function.__qualname__ = f"tool_{number}"
    function.__doc__ = f"Do step {number} for an order."
    return function


def batch_of(build, workload, text, folder, closing):
    tools, turns, width, runs, effect = WORKLOADS[workload]
    executed = []
    functions = [numbered_tool(number, executed) for number in range(tools)]
    start, text_of = build(Setting(functions, effect, tempfile.mkdtemp(dir=folder), closing))

    async def batch():
        """CPU milliseconds for each run."""
        executed.clear()
        began = time.process_time()
        results = await asyncio.gather(*[start(text) for _ in range(runs)])
        spent = time.process_time() - began
        assert set(map(text_of, results)) == {"Done!"}
        assert len(executed) == runs * turns * width
        return spent * 1000 / runs

    return batch


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


async def measure(name, prompts, folder):
    began, figures, batches = time.process_time(), {}, []
    async with contextlib.AsyncExitStack() as closing:
        for workload, text in prompts.items():
            batches.append(batch := batch_of(CONTENDERS[name], workload, text, folder, closing))
            await batch()
            figures.setdefault("cold start", (time.process_time() - began) * 1000)
            samples, until = [], time.monotonic() + 1.5
            while len(samples) < 3 or time.monotonic() < until:
                samples.append(await batch())
            figures[workload] = statistics.median(samples)
    print(json.dumps(figures | {"peak MB": peak_megabytes()}))


def compare(rounds, workloads):
    from benchmarks.provider import prompt, serving

    chosen = {name: WORKLOADS[name] for name in workloads}
    prompts = json.dumps({name: prompt(each.turns, each.calls_a_turn) for name, each in chosen.items()})
    results = {name: [] for name in CONTENDERS}
    with serving():
        for name in list(CONTENDERS) * rounds:
            command = [sys.executable, "-m", "benchmarks.peers", "--child", name, prompts]
            results[name].append(json.loads(subprocess.run(command, stdout=-1, check=True).stdout))
    columns = [*chosen, "cold start", "peak MB"]
    medians = {n: [statistics.median(r[c] for r in rows) for c in columns] for n, rows in results.items()}
    print(f"| CPU ms per run | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, row in medians.items():
        title = f"{name} {version(name)}" if name in PEERS else name
        print(f"| {title} | {' | '.join(f'{v:.1f}' if v < 100 else f'{v:.0f}' for v in row)} |")
    best = [min(column) for column in zip(*(medians[name] for name in PEERS), strict=True)]
    for name in OURS:
        print_ratios(f"Best peer storing nothing over {name}", best, medians[name])
    print_ratios("The checkpointer over groundcall", medians[CHECKPOINTED], medians["groundcall"])


def print_ratios(title, theirs, ours):
    ratios = [f"{their / our:.1f}x" for their, our in zip(theirs, ours, strict=True)]
    print(f"| {title} | {' | '.join(ratios)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--workload", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        with tempfile.TemporaryDirectory() as temporary:
            asyncio.run(measure(options.child[0], json.loads(options.child[1]), temporary))
    else:
        compare(options.rounds, options.workload)
