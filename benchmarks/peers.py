"""CPU per run beside openai-agents, pydantic-ai and LangChain, with groundcall's SQLite ledger on.

python -m benchmarks.peers [--rounds 5]
"""

import argparse
import asyncio
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version

MODEL = "gpt-4o"
# Tools, turns, calls in a turn, runs at once.
WORKLOADS = {
    "1x1": (1, 1, 1, 1),
    "20x10": (20, 10, 1, 1),
    "20x50": (20, 50, 1, 1),
    "par8": (20, 1, 8, 1),
    "conc200": (1, 1, 1, 200),
}


def groundcall(functions, folder):
    from groundcall import Agent, tool

    tools = [tool(function, effect="read") for function in functions]
    agent = Agent(f"openai:{MODEL}", tools=tools, ledger=f"{folder}/ledger.db", max_turns=100)
    return agent.arun, lambda run: run.text


def committing_every_turn(functions, folder):
    """As with a model that takes five seconds to answer. Otherwise turns that only read share a commit."""
    from groundcall.agent import loop

    loop.SAVE_EVERY = 0
    return groundcall(functions, folder)


def openai_agents(functions, _):
    from agents import Agent, OpenAIResponsesModel, Runner, function_tool
    from openai import AsyncOpenAI

    model = OpenAIResponsesModel(MODEL, AsyncOpenAI())
    agent = Agent("shop", model=model, tools=list(map(function_tool, functions)))
    return lambda text: Runner.run(agent, text, max_turns=100), lambda run: run.final_output


def pydantic_ai(functions, _):
    from pydantic_ai import Agent, UsageLimits

    agent, limits = Agent(f"openai-responses:{MODEL}", tools=functions), UsageLimits(request_limit=100)
    return lambda text: agent.run(text, usage_limits=limits), lambda run: run.output


def langchain(functions, _):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    agent = create_agent(ChatOpenAI(model=MODEL, use_responses_api=True), functions)
    return lambda text: agent.ainvoke({"messages": [("user", text)]}), lambda run: run["messages"][-1].text


CONTENDERS = {
    "groundcall": groundcall,
    "groundcall, with a commit in every turn": committing_every_turn,
    "openai-agents": openai_agents,
    "pydantic-ai-slim": pydantic_ai,
    "langchain": langchain,
}


def numbered_tool(number, executed):
    async def function(order_id: str, amount: float, note: str) -> str:
        executed.append(number)
        return f"ok {order_id}"

    function.__name__ = function.__qualname__ = f"tool_{number}"
    function.__doc__ = f"Do step {number} for an order."
    return function


def batch_of(build, workload, text, folder):
    tools, turns, width, runs = WORKLOADS[workload]
    executed = []
    start, text_of = build([numbered_tool(n, executed) for n in range(tools)], folder)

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
    for workload, text in prompts.items():
        batches.append(batch := batch_of(CONTENDERS[name], workload, text, folder))
        await batch()
        figures.setdefault("cold start", (time.process_time() - began) * 1000)
        samples, until = [], time.monotonic() + 1.5
        while len(samples) < 3 or time.monotonic() < until:
            samples.append(await batch())
        figures[workload] = statistics.median(samples)
    print(json.dumps(figures | {"peak MB": peak_megabytes()}))


def compare(rounds):
    from benchmarks.provider import prompt, serving

    prompts = json.dumps({name: prompt(turns, width) for name, (_, turns, width, _) in WORKLOADS.items()})
    results = {name: [] for name in CONTENDERS}
    with serving():
        for name in list(CONTENDERS) * rounds:
            command = [sys.executable, "-m", "benchmarks.peers", "--child", name, prompts]
            results[name].append(json.loads(subprocess.run(command, stdout=-1, check=True).stdout))
    columns = [*WORKLOADS, "cold start", "peak MB"]
    medians = {n: [statistics.median(r[c] for r in rows) for c in columns] for n, rows in results.items()}
    print(f"| CPU ms per run | {' | '.join(columns)} |\n{'|---' * (len(columns) + 1)}|")
    for name, row in medians.items():
        title = name if name.startswith("groundcall") else f"{name} {version(name)}"
        print(f"| {title} | {' | '.join(f'{v:.1f}' if v < 100 else f'{v:.0f}' for v in row)} |")
    best = [min(column[2:]) for column in zip(*medians.values(), strict=True)]
    for name in list(medians)[:2]:
        ratios = [f"{peer / ours:.1f}x" for peer, ours in zip(best, medians[name], strict=True)]
        print(f"| Best peer over {name} | {' | '.join(ratios)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        with tempfile.TemporaryDirectory() as temporary:
            asyncio.run(measure(options.child[0], json.loads(options.child[1]), temporary))
    else:
        compare(options.rounds)
