"""The same conversation through an agent, or through a gate inside an application's own loop."""

import json

from groundcall import Agent, Gate
from groundcall.testing import ScriptedModel, ToolCall
from tests.support.shop import ANN


class AgentDoor:
    def __init__(self, tools, ledger, **options):
        self.model = ScriptedModel()
        self.agent = Agent(self.model, tools=tools, ledger=ledger, **options)
        self.buttons, self.ledger = self.agent, self.agent.ledger

    def say(self, message, *turns):
        """The user's `message`, and the model's turns in answer to it. By default it ends with "Okay."."""
        self.model.turns = _with_last_word(turns)
        return self.agent.run(message, conversation="c", scope=ANN)


class GateDoor:
    def __init__(self, tools, ledger, **options):
        self.gate = Gate(tools, ledger=ledger, **options)
        self.buttons, self.ledger = self.gate, self.gate.ledger
        self.history = []

    def say(self, message, *turns):
        self.history.append({"role": "user", "content": message})
        return self.go_on(*turns)

    def go_on(self, *turns):
        *calls, text = _with_last_word(turns)
        options = {"conversation": "c", "scope": ANN, "history": self.history}
        for turn in calls:
            self._answer(turn if isinstance(turn, list) else [turn], options)
        run = self.gate.verdict(text, **options)
        self.history.append({"role": "assistant", "content": run.text})
        return run

    def _answer(self, calls: list[ToolCall], options):
        requests = [
            {"id": f"{len(self.history)}.{n}", "name": each.name, "arguments": json.dumps(each.arguments)}
            for n, each in enumerate(calls)
        ]
        self.history.append({"role": "assistant", "tool_calls": requests})
        for request in requests:
            reply = self.gate.call(request["name"], request["arguments"], **options).reply
            self.history.append({"role": "tool", "tool_call_id": request["id"], "content": reply})


def _with_last_word(turns):
    return list(turns) if turns and isinstance(turns[-1], str) else [*turns, "Okay."]


DOORS = [AgentDoor, GateDoor]
