"""The doors through which a customer's conversation reaches the tools."""

import asyncio
import itertools
import json
import sys

from mcp import Client, types

from benchmarks.doors.command import groundcall
from benchmarks.doors.script import Click, Player
from groundcall import Agent, Gate
from groundcall.agent.loop import MAX_CALLS_AT_ONCE
from groundcall.integrations.mcp import create_server


class Door:
    """`open` it with tools and options, `meet` a new customer, and then `play` scripts with them."""

    most_at_once = sys.maxsize
    """How many calls it takes in one step."""

    def __init__(self, ledger):
        self.ledger, self.model = ledger, Player()
        self.runner = asyncio.Runner()
        self._customers = itertools.count()

    def meet(self):
        number = next(self._customers)
        self.conversation, self.scope = f"chat_{number}", {"customer_id": f"c_{number}", "tenant": "t_1"}

    def calls(self, **filters):
        """Of this customer, for a row to check that the work was done."""
        return self.ledger.calls(scope=self.scope, limit=10_000, **filters)

    def close(self):
        self.runner.close()


class Blocking(Door):
    most_at_once = MAX_CALLS_AT_ONCE

    def open(self, tools, model=None, **options):
        self.agent = Agent(
            model or self.model, tools=tools, ledger=self.ledger, max_turns=2000, reader=False, **options
        )

    def play(self, *script):
        self.model.learn(script)
        for each in script:
            if isinstance(each, Click):
                self.run = self.confirm(self.run.notices[-1].call)
            else:
                self.run = self.say(each.said, conversation=self.conversation, scope=self.scope)

    def say(self, text, **options):
        return self.agent.run(text, **options)

    def confirm(self, call_id):
        return self.agent.confirm(call_id, scope=self.scope)


class Async(Blocking):
    def say(self, text, **options):
        return self.runner.run(self.agent.arun(text, **options))

    def confirm(self, call_id):
        return self.runner.run(self.agent.aconfirm(call_id, scope=self.scope))


class Stream(Blocking):
    def say(self, text, **options):
        return list(self.agent.stream(text, **options))[-1]


class Chat(Blocking):
    """`groundcall chat`, started once for each script."""

    def play(self, *script):
        self.model.learn(script)
        sys.modules[__name__].agent = self.agent
        typed = "\n".join("/yes" if isinstance(each, Click) else each.said for each in script)
        whose = ["--conversation", self.conversation, "--scope", json.dumps(self.scope)]
        groundcall("chat", f"{__name__}:agent", *whose, typed=typed)


class GateAlone(Door):
    """An application's own async loop, with its history in the form of Chat Completions."""

    def open(self, tools, **options):
        self.gate = Gate(tools, ledger=self.ledger, **options)

    def meet(self):
        super().meet()
        self._history = []

    def play(self, *script):
        self.runner.run(self._play(script))

    async def _play(self, script):
        context = {"conversation": self.conversation, "scope": self.scope, "history": self._history}
        for each in script:
            if isinstance(each, Click):
                await self.gate.aconfirm(self.run.notices[-1].call, scope=self.scope)
                await self._step([each.call], context)
            else:
                self._history.append({"role": "user", "content": each.said})
                for step in each.steps:
                    await self._step(step, context)
            self.run = await self.gate.averdict(each.reply, **context)
            self._history.append({"role": "assistant", "content": self.run.text})

    async def _step(self, step, context):
        asked = {
            f"call_{len(self._history)}_{place}": {"name": each.name, "arguments": json.dumps(each.arguments)}
            for place, each in enumerate(step)
        }
        requests = [{"id": id, "type": "function", "function": function} for id, function in asked.items()]
        self._history.append({"role": "assistant", "content": None, "tool_calls": requests})
        made = await asyncio.gather(*(self.gate.acall(**function, **context) for function in asked.values()))
        for id, call in zip(asked, made, strict=True):
            self._history.append({"role": "tool", "tool_call_id": id, "content": call.reply})


class Mcp(Door):
    """The SDK's client in this process, so its CPU counts too. It connects once for each script.

    A server sees no messages. Its questions are forms, to which this client says yes at once.
    """

    def open(self, tools, **options):
        self.gate = Gate(tools, ledger=self.ledger, **options)

    def meet(self):
        super().meet()
        self._server = create_server(self.gate, scope=self.scope)

    def play(self, *script):
        steps = [step for each in script if not isinstance(each, Click) for step in each.steps]
        self.runner.run(self._play(steps))

    async def _play(self, steps):
        async with Client(self._server, elicitation_callback=_agree) as client:
            for step in steps:
                await asyncio.gather(*(client.call_tool(each.name, each.arguments) for each in step))


async def _agree(context, question):
    return types.ElicitResult(action="accept", content={"confirm": True})
