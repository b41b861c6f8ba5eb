"""What an adapter adds to each tool call, beside the same function as the framework's own tool.

Run: python -m benchmarks.adapters [--rounds 5] [NAME ...]

The model is a stand-in inside the process, so that no HTTP client hides the difference. A run is ten
turns of one call each, then an answer, then the verdict. Figures are the process's CPU time for the run
divided by its calls: the median of rounds in which bare and gated runs take turns.
"""

import argparse
import asyncio
import gc
import itertools
import json
import os
import statistics
import tempfile
import time
from pathlib import Path
from typing import Annotated

from groundcall import Gate, Source, tool

CALLS = 10
HISTORIES = (1, 201)
PROMPT = "See to order ord_1001."
numbers = itertools.count()
executed = []


async def find(value: str):
    return [value] if value == "ord_1001" else []


async def handle(order_id: Annotated[str, Source("order", find=find, key=str)], number: int) -> str:
    """Handle an order."""
    executed.append(number)
    return "handled"


async def bare(order_id: str, number: int) -> str:
    """Handle an order."""
    return await handle(order_id, number)


bare.__name__ = "handle"


def request():
    """The stand-in model's next call, as an id and arguments, or None when it is time to answer."""
    number = next(numbers)
    return (f"c{number}", {"order_id": "ord_1001", "number": number}) if len(executed) < CALLS else None


def chat(length):
    roles = itertools.cycle(["user", "assistant"])
    earlier = [{"role": next(roles), "content": f"Message {n}. " + "word " * 40} for n in range(length - 1)]
    return [*earlier, {"role": "user", "content": PROMPT}]


def plain_loop(gate):
    from groundcall.integrations.loop import GatedTools

    gated = gate and GatedTools(gate, "chat")

    async def run(messages, context):
        while asked := request():
            function = {"name": "handle", "arguments": json.dumps(asked[1])}
            message = {"role": "assistant", "tool_calls": [{"id": asked[0], "function": function}]}
            if gated:
                await gated.aanswer({"choices": [{"message": message}]}, messages, context)
            else:
                result = await bare(**json.loads(function["arguments"]))
                messages += [message, {"role": "tool", "tool_call_id": asked[0], "content": result}]
        return gated and await gated.averdict(messages, context)

    return chat, run


def openai_agents(gate):
    from agents import Agent, Model, ModelResponse, Runner, Usage, function_tool
    from openai.types.responses import ResponseFunctionToolCall, ResponseOutputMessage, ResponseOutputText

    from groundcall.integrations.openai_agents import GatedTools

    class StandIn(Model):
        stream_response = None

        async def get_response(self, *arguments, **options):
            text = ResponseOutputText(type="output_text", text="Done.", annotations=[])
            item = ResponseOutputMessage(
                id="m", type="message", role="assistant", status="completed", content=[text]
            )
            if asked := request():
                named = {"call_id": asked[0], "name": "handle", "arguments": json.dumps(asked[1])}
                item = ResponseFunctionToolCall(type="function_call", **named)
            return ModelResponse(output=[item], usage=Usage(), response_id=None)

    gated = gate and GatedTools(gate)
    tools = {"tools": gated.tools, "hooks": gated.hooks} if gated else {"tools": [function_tool(bare)]}
    agent = Agent("shop", model=StandIn(), **tools)

    async def run(messages, context):
        result = await Runner.run(agent, messages, context=context, max_turns=CALLS + 1)
        return gated and await gated.averdict(result, context)

    return chat, run


def pydantic_ai(gate):
    from pydantic_ai import Agent, ModelRequest, ModelResponse, RequestUsage, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    from groundcall.integrations.pydantic_ai import GatedTools

    async def stand_in(messages, info):
        asked = request()
        part = ToolCallPart("handle", json.dumps(asked[1]), asked[0]) if asked else TextPart("Done.")
        # With no usage given, the model would spend time on counting the history's words.
        return ModelResponse([part], usage=RequestUsage(input_tokens=1))

    def history(length):
        kinds = {"user": ModelRequest.user_text_prompt, "assistant": lambda t: ModelResponse([TextPart(t)])}
        return [kinds[message["role"]](message["content"]) for message in chat(length)[:-1]]

    gated = gate and GatedTools(gate)
    agent = Agent(FunctionModel(stand_in), **{"toolsets": [gated]} if gated else {"tools": [bare]})

    async def run(messages, context):
        result = await agent.run(PROMPT, message_history=messages, deps=context)
        return gated and await gated.averdict(result, context)

    return history, run


def langchain(gate):
    from langchain.agents import create_agent
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage, convert_to_messages
    from langchain_core.outputs import ChatGeneration, ChatResult

    from groundcall.integrations.langchain import GatedTools

    class StandIn(BaseChatModel):
        @property
        def _llm_type(self):
            return "stand-in"

        def bind_tools(self, tools, **options):
            return self

        def _generate(self, *arguments, **options):
            asked = request()
            calls = [{"name": "handle", "id": asked[0], "args": asked[1]}] if asked else []
            return ChatResult(generations=[ChatGeneration(message=AIMessage("Done.", tool_calls=calls))])

    gated = gate and GatedTools(gate)
    agent = create_agent(StandIn(), **{"middleware": [gated]} if gated else {"tools": [bare]})

    async def run(messages, context):
        result = await agent.ainvoke({"messages": messages}, context=context)
        return gated and await gated.averdict(result, context)

    return lambda length: convert_to_messages(chat(length)), run


SETUPS = {
    "loop": plain_loop,
    "openai-agents": openai_agents,
    "pydantic-ai": pydantic_ai,
    "langchain": langchain,
}


async def cost(history, run, length):
    """Milliseconds of CPU a call."""
    messages, name = history(length), f"c{next(numbers)}"
    executed.clear()
    start = time.process_time()
    verdict = await run(messages, {"conversation": name, "scope": {"customer": name}})
    spent = time.process_time() - start
    assert len(executed) == CALLS
    assert not verdict or (verdict.status, len(verdict.calls)) == ("completed", CALLS)
    return spent / CALLS * 1000


async def main(names, rounds, folder):
    gates = [Gate([tool(handle, effect=e)], ledger=folder / f"{e}.db") for e in ("read", "write")]
    print(f"{'ms of CPU a call':16}{'messages':>9}{'bare':>8}{'gated read':>18}{'gated write':>18}")
    for name in names:
        setups = [SETUPS[name](gate) for gate in (None, *gates)]
        gc.freeze()  # Otherwise a collection of the frameworks' modules lands on one run or another.
        for length in HISTORIES:
            samples = [[await cost(*setup, length) for setup in setups] for _ in range(rounds + 1)]
            base, *gated = map(statistics.median, zip(*samples[1:], strict=True))
            cells = "".join(f"{f'{each:.2f} ({each - base:+.2f})':>18}" for each in gated)
            print(f"{name:16}{length:9}{base:8.2f}{cells}", flush=True)


if __name__ == "__main__":
    os.environ.update(
        OPENAI_AGENTS_DISABLE_TRACING="1",
        LANGSMITH_TRACING="false",
        LANGCHAIN_TRACING_V2="false",
        PYDANTIC_AI_NO_VERSION_CHECK="1",
        PYDANTIC_AI_NO_BANNER="1",
    )
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(SETUPS)}")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.names) - set(SETUPS):
        parser.error(f"there is no adapter {unknown.pop()!r}. Use any of: {', '.join(SETUPS)}")
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(options.names or SETUPS, options.rounds, Path(folder)))
