"""A model for your own tests."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import dumps, loads
from groundcall.core.messages import BUTTON_NOTE, CLAIM_NOTE, Message, ToolRequest, Usage
from groundcall.schema import Provider
from groundcall.tools.tool import Tool
from groundcall.wire.exchange import Completion, Definition, Request

__all__ = ["ScriptedModel", "ToolCall", "call"]


@dataclass(frozen=True)
class ToolCall:
    """A request for a tool, as `call` makes it."""

    name: str
    arguments: Mapping[str, Any] | str
    """Text is sent as it is, so it can be malformed."""


def call(tool: Tool[..., Any] | str, /, **arguments: Any) -> ToolCall:
    """A turn in which the model asks for `tool`, or for the tool of that name, with these arguments."""
    return ToolCall(tool if isinstance(tool, str) else tool.definition.name, arguments)


class ScriptedModel:
    """Plays its turns in order, and keeps the `requests` that it was sent.

    A turn is text, a `call(...)`, a list of those, an exception to raise, a value for a typed
    output, or a function from the request to any of these.
    """

    name = "scripted"
    provider: Provider = "openai"

    def __init__(self, turns: Iterable[Any] = ()) -> None:
        self.turns = [turns] if isinstance(turns, str) else list(turns)
        """Those still to come. A test may add to them."""
        self.requests: list[Request] = []
        """Each request that it was sent, with its messages and tools."""

    async def complete(self, request: Request, on_text: Callable[[str], None] | None = None) -> Completion:
        self.requests.append(replace(request, messages=list(request.messages)))
        turn = self.turns.pop(0) if self.turns else self._unscripted(request)
        turn = turn(request) if callable(turn) else turn
        if isinstance(turn, BaseException):
            raise turn
        parts = turn if isinstance(turn, list) and any(isinstance(p, ToolCall) for p in turn) else [turn]
        definitions = {definition.name: definition for definition in request.tools}
        requests = tuple(
            ToolRequest(
                f"call_{len(self.requests)}_{n}", p.name, _written(p.arguments, definitions.get(p.name))
            )
            for n, p in enumerate(parts)
            if isinstance(p, ToolCall)
        )
        text = "".join(_written(part, request.output) for part in parts if not isinstance(part, ToolCall))
        if on_text and text:
            on_text(text)
        return Completion(Message("model", text, requests=requests), Usage(requests=1))

    def _unscripted(self, request: Request) -> str:
        """A script need not foresee groundcall's own prompts. It stands by a claim, and lets a button be."""
        notes = list(itertools.takewhile(lambda message: message.role == "note", reversed(request.messages)))
        if any(note.text == CLAIM_NOTE for note in notes):
            return request.messages[-len(notes) - 1].text
        if any(note.text.startswith(BUTTON_NOTE) for note in notes):
            return ""
        raise UsageError(f"The script has no turn left for request {len(self.requests)}. Add one.")


def _written(value: Any, definition: Definition | None) -> str:
    """As a model in strict mode would write it."""
    if isinstance(value, str):
        return value
    plain = loads(dumps(value))
    if definition is None:
        return dumps(plain)
    if definition.name == "output" and definition.parameters["properties"].keys() == {"value"}:
        plain = plain if isinstance(plain, dict) and "value" in plain else {"value": plain}
    compiled = definition.compiled("openai")
    try:
        encoded = compiled.encode(plain)
        # A script may be wrong on purpose, and encoding must not mend it.
        return dumps(encoded if compiled.decode(encoded) == plain else plain)
    except (ValueError, TypeError, LookupError, AttributeError):
        return dumps(plain)
