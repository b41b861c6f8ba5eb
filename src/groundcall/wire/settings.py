"""The user's settings, laid over the fields that a format has written."""

from collections.abc import Sequence
from typing import Any

import msgspec

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import Message
from groundcall.wire.base import encode
from groundcall.wire.exchange import Request
from groundcall.wire.profiles import Profile

_MANAGED = {"model", "input", "messages", "instructions", "system", "tools", "stream", "previous_response_id"}


def given(request: Request) -> JsonObject:
    """The settings, with those of `extra_body` among them."""
    return {**request.settings, **request.settings.get("extra_body", {})}


def cache_marker(request: Request, profile: Profile) -> JsonObject | None:
    """What marks the end of the part that Claude is to cache. None if nothing is to be."""
    return None if profile.cache == "off" else given(request).get("cache_control", {"type": "ephemeral"})


def body_of(fields: JsonObject, request: Request, profile: Profile, *, limit: str, tools: bytes) -> bytes:
    """The whole body. `limit` is the format's name for `max_tokens`."""
    if request.tools:
        fields["tools"] = msgspec.Raw(tools)
    settings = {limit if key == "max_tokens" else key: value for key, value in request.settings.items()}
    settings |= settings.pop("extra_body", {})
    if settings.get("tool_choice") and has_called(request.messages):
        settings["tool_choice"] = _unforced(settings["tool_choice"])
    for key, value in settings.items():
        if key in _MANAGED:
            raise UsageError(f"groundcall writes the request's '{key}' itself. Take it out of the settings.")
        if key in ("tool_choice", "parallel_tool_calls") and not request.tools:
            continue  # Providers refuse these without tools.
        if value is None:
            fields.pop(key, None)
        else:
            mergeable = isinstance(value, dict) and key in fields
            fields[key] = value | fields[key] if mergeable else value
    for key in profile.left_out:
        fields.pop(key, None)
    return encode(fields)


def has_called(messages: Sequence[Message]) -> bool:
    """Whether the model has asked for a tool since the last user message."""
    for message in reversed(messages):
        if message.requests or message.role == "user":
            return bool(message.requests)
    return False


def _unforced(choice: Any) -> Any:
    """The same choice, but free to answer. A model that is forced in every turn can never stop calling."""
    match choice:
        case "required" | "any" | {"type": "function"}:
            return "auto"
        case {"type": "any" | "tool", **rest}:  # Anthropic
            return {"type": "auto"} | {key: value for key, value in rest.items() if key != "name"}
        case {"type": "allowed_tools", "allowed_tools": dict(allowed)}:  # Chat Completions
            return choice | {"allowed_tools": allowed | {"mode": "auto"}}
        case {"type": "allowed_tools"}:
            return choice | {"mode": "auto"}
    return choice
