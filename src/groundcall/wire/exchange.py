"""What the loop asks of a model and what it gets back, whatever the wire format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from groundcall.core.cached import cached_property
from groundcall.core.jsontext import JsonObject, dumps
from groundcall.core.log import log
from groundcall.core.messages import Message, Usage
from groundcall.schema import Compiled, Provider, compile_strict
from groundcall.wire.endings import Ending

FormatName = Literal["responses", "chat", "anthropic"]


@dataclass(eq=False)
class Definition:
    """A tool, or a typed output, as a model is told of it. `parameters` is plain JSON Schema."""

    name: str
    description: str
    parameters: JsonObject
    _compiled: dict[Provider, Compiled] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def size(self) -> int:
        """About how many characters it adds to a request."""
        return len(self.name) + len(self.description) + len(dumps(self.parameters))

    def compiled(self, provider: Provider) -> Compiled:
        if provider not in self._compiled:
            self._compiled[provider] = compile_strict(self.parameters, provider=provider)
            if reason := self._compiled[provider].reason:
                log.warning(
                    "'%s' cannot be strict for %s: %s. Its arguments are still validated.",
                    self.name,
                    provider,
                    reason,
                )
        return self._compiled[provider]


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[Message]
    instructions: str = ""
    tools: tuple[Definition, ...] = ()
    """The same tuple from turn to turn until a tool is added, and then only at its end."""
    output: Definition | None = None
    """The final answer is to be JSON text that fits this object schema."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Fields for the request body, such as `temperature`. `max_tokens` is renamed for each format."""
    cache_key: str | None = None
    memo: dict[object, Any] = field(default_factory=dict, compare=False, repr=False)
    """The same dict from turn to turn, so that a format can keep what it has written."""


@dataclass(frozen=True, slots=True)
class Completion:
    message: Message
    usage: Usage
    stop: Ending = "done"
    """After anything but `done`, `message` has no requests and is still safe to replay."""
    detail: str = ""
    """The provider's reason for a stop other than `done`."""
    set_aside: Message | None = None
    """After such a stop, the turn as it came. It is for those who must answer its requests, and run none."""
