"""All that is known of particular providers and models, in one table.

A `Profile` starts as what is safe on an unknown server, and each row that matches changes some of its facts.
Where a server refuses a wrong guess aloud, `models.fallbacks` corrects it. So the table matters most where a
server would silently do the wrong thing.
"""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from groundcall.schema import Provider

SAMPLING = frozenset({"temperature", "top_p", "top_k"})


class Profile(NamedTuple):
    """How to write requests for one model on one server."""

    identity: str = ""
    """The model and its host. A turn's private fields go back only to the one that wrote them."""
    dialect: Provider = "openai"
    """The strict dialect that the model calls for, whatever serves it."""
    strict: bool = True
    defer_tools: bool = False
    """A tool can be declared at the place in the history where it was added."""
    left_out: frozenset[str] = frozenset()
    """Fields of the body that it refuses."""
    output: Literal["schema", "json", "words"] = "schema"
    """How typed output is asked for: with an enforced schema, in JSON mode, or only in the instructions."""
    cache: Literal["request", "block", "off"] = "request"
    """Where Claude's cache marker goes: on the request (only Anthropic's format can), or its last block."""

    # Chat Completions and Responses.
    output_beside_tools: bool = False
    """It still calls tools while it enforces an output. vLLM and Ollama then invent an answer instead."""

    # Chat Completions.
    limit_name: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    """Servers that want the newer name say so, while those that want the older one may ignore the newer."""
    needs_signatures: bool = False
    """Every turn with calls must have a thought signature."""
    needs_reasoning: bool = False
    """Every turn must have `reasoning_content`."""
    user_after_result: bool = True
    """A user message or a note may follow a tool's result with no turn of the model between them."""

    # Responses.
    instructions_as_input: bool = False
    """Instructions are cached only as the first message."""

    # Anthropic.
    max_tokens: int = 16_384
    """Sent when the settings have none. Thinking counts against it."""
    drops_stale_thinking: bool = False
    """It is always asked to drop thinking that no longer fits the history, as after a shortening."""
    body_version: str | None = None
    """The `anthropic_version` of the body, in place of the client's own."""

    def updated(self, facts: Mapping[str, Any]) -> "Profile":
        """With these facts in place of its own. Fields that are left out add up."""
        return self._replace(**{**facts, "left_out": self.left_out.union(facts.get("left_out", ()))})


class _Row(NamedTuple):
    """Facts, and the patterns that must all be found for them to hold."""

    facts: Mapping[str, Any]
    model: str = ""
    host: str = ""
    client: str = ""
    """In the class names of the user's SDK client."""


_AS_OPENAI = {"limit_name": "max_completion_tokens", "output_beside_tools": True}
_CLAUDE_5 = r"fable-5|mythos-5|opus-5|haiku-5-5"

# A later row overrides an earlier one.
_KNOWN = (
    # OpenAI, also behind Azure or a proxy that keeps its models' names.
    _Row(_AS_OPENAI, host=r"(^|\.)api\.openai\.com$|\.openai\.azure\.com$"),
    _Row(_AS_OPENAI, model=r"^(ft:)?(gpt-\d|o\d)"),
    _Row({"defer_tools": True}, model=r"^gpt-", host=r"^api\.openai\.com$"),
    _Row({"left_out": {"include"}}, model=r"^(ft:)?gpt-[34]"),
    _Row({"instructions_as_input": True}, model=r"gpt-6\.[2-9]"),
    # Claude. Bedrock, Vertex and routers put words of their own around its names.
    _Row({"dialect": "anthropic", "max_tokens": 32_000}, model=r"claude"),
    _Row({"max_tokens": 8192}, model=r"claude-(3|4-|(opus|sonnet)-4($|@|-[012]))"),
    _Row({"max_tokens": 4096}, model=r"claude-3-(haiku|sonnet|opus)"),
    _Row({"left_out": SAMPLING}, model=rf"claude-({_CLAUDE_5}|opus-4[-.][78]|sonnet-5)"),
    _Row(
        {"defer_tools": True},
        model=rf"^claude-({_CLAUDE_5}|opus-4-8|sonnet-5-[56])",
        host=r"^api\.anthropic\.com$",
    ),
    _Row({"body_version": "bedrock-2023-05-31", "cache": "block"}, client=r"AnthropicBedrock\b"),
    _Row({"cache": "block"}, model=r"claude", host=r"(^|\.)openrouter\.ai$"),
    # Others, on Chat Completions.
    _Row({"needs_signatures": True}, model=r"gemini"),
    _Row({"needs_reasoning": True, "output": "json"}, model=r"deepseek"),
    _Row({"limit_name": "max_tokens"}, model=r"deepseek|stral"),
    _Row({"user_after_result": False}, host=r"^api\.mistral\.ai$"),
)


def profile_of(model: str, *, host: str = "", client: object = None) -> Profile:
    """What is known of a model.

    Args:
        model: The provider's name for it.
        host: The host name of its server.
        client: The user's SDK client, if the requests go through one.
    """
    classes = " ".join(kind.__name__ for kind in type(client).__mro__)
    profile = Profile(f"{model}@{host}")
    for row in _KNOWN:
        if (
            re.search(row.model, model.lower())
            and re.search(row.host, host)
            and re.search(row.client, classes)
        ):
            profile = profile.updated(row.facts)
    return profile


def dialect_for(model: str) -> Provider:
    """The strict dialect for a model of this name. Claude on Bedrock or Vertex has Anthropic's."""
    return profile_of(model).dialect


UNKNOWN = Profile()
"""Of a server and a model that no row names."""
