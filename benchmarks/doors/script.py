"""What happens in a conversation, whichever door it goes through."""

import itertools
import json
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

from groundcall.core.messages import Message, ToolRequest, Usage
from groundcall.testing import ToolCall
from groundcall.wire.exchange import Completion

_WORD = re.compile(r"\S+\s*")


@dataclass(frozen=True)
class Exchange:
    """The customer writes, the model makes the calls of each step side by side, and then it replies."""

    said: str
    steps: Sequence[Sequence[ToolCall]] = ()
    reply: str = "Is there anything else that I can help with?"


@dataclass(frozen=True)
class Click:
    """The customer presses Yes under the call that was held last."""

    call: ToolCall
    reply: str


def one_by_one(calls):
    return [[each] for each in calls]


class Player:
    """A model that plays its part of the script, and streams word by word.

    `ScriptedModel` copies each request, at a cost that would grow with the conversation and hide ours.
    """

    name = "openai:gpt-4o"
    """So that its tokens are priced."""
    provider = "openai"

    def __init__(self):
        self.turns = deque()
        """Each is a reply or a step. The last stays, so a model that is corrected stands by its words."""
        self._numbers = itertools.count()

    def learn(self, script):
        self.turns.clear()
        for each in script:
            self.turns += [each.reply] if isinstance(each, Click) else [*each.steps, each.reply]

    async def complete(self, request, on_text=None):
        turn = self.turns.popleft() if len(self.turns) > 1 else self.turns[0]
        usage = Usage(requests=1, input_tokens=900, output_tokens=60)
        if not isinstance(turn, str):
            requests = tuple(
                ToolRequest(f"call_{next(self._numbers)}", each.name, json.dumps(each.arguments))
                for each in turn
            )
            return Completion(Message("model", "", requests=requests), usage)
        if on_text:
            for word in _WORD.findall(turn):
                on_text(word)
        return Completion(Message("model", turn), usage)
