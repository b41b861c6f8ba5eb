"""Who has mentioned what in a conversation."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence

from groundcall.core.messages import Message, ToolRequest
from groundcall.grounding.mentions import mentions, normalize, token

Echoes = Callable[[ToolRequest], tuple[Collection[str], Collection[str]]]
"""For a request that succeeded: the tokens that its result only echoes, and those that it vouches for."""


class Transcript:
    """A view of a history, which may still be growing."""

    def __init__(self, messages: Sequence[Message], echoes: Echoes, instructions: str = "") -> None:
        self.messages = messages
        self._echoes = echoes
        self._instructions = Message("system", instructions)

    def typed(self, value: object, *, within: int | None = None) -> bool:
        """Whether the user wrote this value: ever, or `within` so many of their latest messages."""
        said = (message for message in reversed(self.messages) if message.role == "user")
        wanted = token(value)
        return bool(wanted) and any(mentions(_text(m), wanted) for m in itertools.islice(said, within))

    def mentions(self, value: object) -> bool:
        """Whether the user, the instructions or a successful result did. The model never counts."""
        wanted = token(value)
        return bool(wanted) and any(self._vouches(message, wanted) for message in self._newest_first())

    def _newest_first(self) -> Iterator[Message]:
        yield from reversed(self.messages)
        yield self._instructions

    def _vouches(self, message: Message, wanted: str) -> bool:
        if message.role in ("user", "system"):
            return mentions(_text(message), wanted)
        # A note without a call is groundcall's own wording, which repeats candidates and bad values.
        if message.role == "model" or message.failed or (message.role == "note" and not message.answers):
            return False
        in_result = mentions(_text(message), wanted, in_result=True)
        if message.answers is None or not (in_result or wanted in normalize(message.answers.arguments)):
            return in_result
        echoed, vouched = self._echoes(message.answers)
        return wanted not in echoed and (in_result or wanted in vouched)


def _text(message: Message) -> str:
    cache = message.__dict__
    if "normalized" not in cache:
        cache["normalized"] = normalize(message.text)
    text: str = cache["normalized"]
    return text
