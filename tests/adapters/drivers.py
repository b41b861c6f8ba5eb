"""One small application for each adapter. Each keeps its state in a folder, as a server would in a database.

`say` takes a user's message and `resume` takes up a paused run; both return the verdict. A framework's own
approval is given without looking at the ledger, as a careless application would.
"""

import asyncio
import json
import sqlite3
from contextlib import closing

from tests.support.providers import KEY


class Driver:
    format = "responses"
    can_pause = True

    def __init__(self, gate, url, folder, context, instructions="You work in a shop.", **options):
        self.gate, self.folder, self.context, self.instructions = gate, folder, context, instructions
        self.options = options
        self.client = {
            "base_url": url if self.format == "anthropic" else f"{url}/v1",
            "api_key": KEY,
            "max_retries": 0,
        }
        self.paused = False

    def load(self, name):
        path = self.folder / name
        return path.read_text() if path.exists() else None

    def save(self, name, text):
        (self.folder / name).write_text(text)


class Loop(Driver):
    can_pause = False

    def say(self, text):
        return self.run([*json.loads(self.load("messages") or "[]"), {"role": "user", "content": text}], True)

    def resume(self, keep=False):
        return self.run(json.loads(self.load("messages")), keep)

    def run(self, messages, keep):
        from groundcall.integrations.loop import GatedTools

        gated, context = (
            GatedTools(self.gate, self.format),
            self.context | {"instructions": self.instructions},
        )
        gated.resume(messages, context)
        if messages[-1].get("role") != "user":
            return gated.verdict(messages, context)
        while gated.answer(self.ask(messages, gated.tools), messages, context):
            pass
        if keep:
            self.save("messages", json.dumps(messages))
        return gated.verdict(messages, context)

    def ask(self, messages, tools):
        from openai import OpenAI

        with OpenAI(**self.client) as client:
            return client.responses.create(
                model="m", instructions=self.instructions, input=messages, tools=tools
            )


class ChatLoop(Loop):
    format = "chat"

    def ask(self, messages, tools):
        from openai import OpenAI

        system = {"role": "system", "content": self.instructions}
        with OpenAI(**self.client) as client:
            return client.chat.completions.create(model="m", messages=[system, *messages], tools=tools)


class AnthropicLoop(Loop):
    format = "anthropic"

    def ask(self, messages, tools):
        from anthropic import Anthropic

        with Anthropic(**self.client) as client:
            return client.messages.create(
                model="m", max_tokens=1000, system=self.instructions, messages=messages, tools=tools
            )


class OpenAIAgents(Driver):
    def say(self, text):
        return asyncio.run(self.run(text, True))

    def resume(self, keep=False):
        return asyncio.run(self.run(None, keep))

    async def run(self, text, keep):
        from agents import Agent, OpenAIResponsesModel, Runner, RunState
        from openai import AsyncOpenAI

        from groundcall.integrations.openai_agents import GatedTools

        gated = GatedTools(self.gate, **self.options)
        async with AsyncOpenAI(**self.client) as client:
            model = OpenAIResponsesModel("m", client)
            agent = Agent(
                "shop", instructions=self.instructions, model=model, tools=gated.tools, hooks=gated.hooks
            )
            if text:
                given = [*json.loads(self.load("messages") or "[]"), {"role": "user", "content": text}]
            else:
                given = await RunState.from_string(agent, self.load("state"))
                for item in given.get_interruptions():
                    given.approve(item)
            result = await Runner.run(agent, given, context=self.context)
        self.paused = bool(result.interruptions)
        if keep and self.paused:
            self.save("state", result.to_state().to_string())
        elif keep:
            self.save("messages", json.dumps(result.to_input_list()))
        return await gated.averdict(result, self.context)


class PydanticAI(Driver):
    def say(self, text):
        return asyncio.run(self.run(text, True))

    def resume(self, keep=False):
        return asyncio.run(self.run(None, keep))

    def model(self):
        from openai import AsyncOpenAI
        from pydantic_ai.models.openai import OpenAIResponsesModel
        from pydantic_ai.providers.openai import OpenAIProvider

        client = AsyncOpenAI(**self.client)
        return client, OpenAIResponsesModel("gpt-4o", provider=OpenAIProvider(openai_client=client))

    async def run(self, text, keep):
        from pydantic import TypeAdapter
        from pydantic_ai import Agent, DeferredToolRequests, ModelMessagesTypeAdapter

        from groundcall.integrations.pydantic_ai import GatedTools

        gated, requests = GatedTools(self.gate, **self.options), TypeAdapter(DeferredToolRequests)
        client, model = self.model()
        agent = Agent(
            model, instructions=self.instructions, toolsets=[gated], output_type=[str, DeferredToolRequests]
        )
        history = ModelMessagesTypeAdapter.validate_json(self.load("messages") or "[]")
        results = None if text else gated.resume(requests.validate_json(self.load("state")))
        async with client:
            result = await agent.run(
                text, message_history=history, deferred_tool_results=results, deps=self.context
            )
        self.paused = isinstance(result.output, DeferredToolRequests)
        if keep:
            self.save("messages", result.all_messages_json().decode())
        if keep and self.paused:
            self.save("state", requests.dump_json(result.output).decode())
        return await gated.averdict(result, self.context)


class PydanticAIAnthropic(PydanticAI):
    format = "anthropic"

    def model(self):
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        client = AsyncAnthropic(**self.client)
        provider = AnthropicProvider(anthropic_client=client)
        return client, AnthropicModel("claude-haiku-4-5", provider=provider, settings={"max_tokens": 1000})


class LangChain(Driver):
    format = "chat"

    def say(self, text):
        return self.run(lambda graph, config: ({"messages": [("user", text)]}, config), True)

    def resume(self, keep=False):
        from langgraph.types import Command

        # The paused checkpoint by its id, so that it can be resumed again when the thread has moved on.
        config, interrupts = json.loads(self.load("state"))
        return self.run(lambda graph, _: (Command(resume=dict.fromkeys(interrupts, "yes")), config), keep)

    def model(self):
        from langchain_openai import ChatOpenAI

        return ChatOpenAI(model="m", **self.client)

    def graph(self, gated, saver):
        from langchain.agents import create_agent

        return create_agent(
            self.model(), system_prompt=self.instructions, middleware=[gated], checkpointer=saver
        )

    def run(self, start, keep):
        from langgraph.checkpoint.sqlite import SqliteSaver

        from groundcall.integrations.langchain import GatedTools

        gated, thread = GatedTools(self.gate, **self.options), {"configurable": {"thread_id": "t1"}}
        with closing(sqlite3.connect(self.folder / "graph.db", check_same_thread=False)) as connection:
            graph = self.graph(gated, SqliteSaver(connection))
            result = graph.invoke(*start(graph, thread), context=self.context)
            interrupts = [each.id for each in result.get("__interrupt__", ())]
            if keep and interrupts:
                self.save("state", json.dumps([graph.get_state(thread).config, interrupts]))
        self.paused = bool(interrupts)
        return gated.verdict(result, self.context)


class LangChainAnthropic(LangChain):
    format = "anthropic"

    def model(self):
        from langchain_anthropic import ChatAnthropic

        return ChatAnthropic(model="claude-haiku-4-5", max_tokens=1000, **self.client)


class LangGraph(LangChain):
    """A graph built by hand, in which one node runs all of a turn's calls."""

    def graph(self, gated, saver):
        from langgraph.graph import START, MessagesState, StateGraph
        from langgraph.prebuilt import ToolNode, tools_condition

        model = self.model().bind_tools(gated.tools, strict=True)
        self.context = self.context | {"instructions": self.instructions}
        graph = StateGraph(MessagesState)
        graph.add_node(
            "model",
            lambda state: {"messages": model.invoke([("system", self.instructions), *state["messages"]])},
        )
        graph.add_node("tools", ToolNode(gated.tools))
        graph.add_edge(START, "model").add_edge("tools", "model")
        return graph.add_conditional_edges("model", tools_condition).compile(checkpointer=saver)


LOOPS = {"responses": Loop, "chat": ChatLoop, "anthropic": AnthropicLoop}
FRAMEWORKS = {
    "openai-agents": OpenAIAgents,
    "pydantic-ai": PydanticAI,
    "pydantic-ai-anthropic": PydanticAIAnthropic,
    "langchain": LangChain,
    "langchain-anthropic": LangChainAnthropic,
    "langgraph": LangGraph,
}
DRIVERS = LOOPS | FRAMEWORKS
