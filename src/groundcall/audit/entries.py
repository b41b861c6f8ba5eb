"""A log's messages, before the history's reader gets them: made readable, and checked for what it would miss.

That reader passes over what it does not know, since in a gate an unread text only vouches for less. In an
audit, an unread call is a missed finding, so here it is looked for and named.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.wire.history import first_of, read_history

_PLAIN_FIELDS = {"role", "content", "name", "tool_call_id", "tool_calls"}
_BODIES = ("content", "parts", "text")
_OTHER_BODIES = ("value", "message", "body", "contents", "blocks", "output", "result", "response")
_CALL_FIELD = re.compile(r"(tool|function)s?_?(call|use|invocation|request)s?", re.IGNORECASE)
_ARGUMENTS_FIELD = re.compile(r"param|arg|input", re.IGNORECASE)
# Parts that hold no call, and no text that could vouch for a value.
_SILENT_PART = re.compile(
    r"thinking|thought|reasoning|refusal|compaction|cache|step|image|audio|video|file|blob|binary|uri|upload"
    r"|tool.(addition|removal|reference|availability)",
    re.IGNORECASE,
)
_LABELS = {"type", "part_kind", "kind", "id", "index", "timestamp", "cache_control"}


def readable(entry: Any) -> Any:
    """The entry with its text and calls where the history's reader looks for them."""
    if type(entry) is not dict:
        return entry
    # LangChain keeps the provider's own fields apart, and some of its exports have the calls only there.
    if isinstance(extra := entry.get("additional_kwargs"), dict):
        names = ("tool_calls", "function_call", "tool_call_id")
        if not entry.get("invalid_tool_calls"):
            entry = entry | {name: extra[name] for name in names if extra.get(name) and not entry.get(name)}
    content = entry.get("content")
    if type(content) is list and any(map(_has_value, content)):
        parts = [_from_value(part) if _has_value(part) else part for part in content]
        entry = entry | {"content": parts}
    return entry


def _has_value(part: object) -> bool:
    return type(part) is dict and len(part) == 2 and "type" in part and isinstance(part.get("value"), str)


def _from_value(part: JsonObject) -> JsonObject:
    """LLaMA-Factory has a part's text, or its call as JSON, under `value`."""
    if part["type"] == "text":
        return {"type": "text", "text": part["value"]}
    try:
        return {**json.loads(part["value"]), "type": "tool_call"} if part["type"] == "tool_call" else part
    except (ValueError, TypeError):
        return part


def find_gap(entry: Any) -> str | None:
    """What the history's reader would pass over in an entry that it accepts, such as "a part of type 'x'"."""
    if type(entry) is not dict:
        return None
    try:
        return next(_gaps(entry), None)
    except (UsageError, TypeError, AttributeError, LookupError):
        return "a field of an unexpected shape"


def _gaps(entry: JsonObject) -> Iterator[str]:
    if "role" not in entry:
        wrapped = first_of(entry, "raw_item", "kwargs", "data", "message")
        if isinstance(wrapped, dict):
            entry = wrapped
        elif str(entry.get("type")).endswith(("function_call", "tool_call")):
            yield from _call_gaps(entry)
            return
    if entry.get("tool_calls") and entry.get("role") in ("user", "system"):
        yield f"calls under the role {entry['role']!r}"
    for call in entry.get("tool_calls") or ():
        yield from _call_gaps(call)
    if not entry.keys() <= _PLAIN_FIELDS:
        yield from _field_gaps(entry)
    parts = first_of(entry, "content", "parts")
    # A result may be any value, and is read whole.
    is_result = first_of(entry, "role", "type") in ("tool", "function") and "parts" not in entry
    if isinstance(parts, list | dict) and not is_result and first_of(entry, "role", "kind") is not None:
        for part in parts if isinstance(parts, list) else [parts]:
            if isinstance(part, dict):
                yield from _part_gaps(part)


def _field_gaps(entry: JsonObject) -> Iterator[str]:
    role = entry.get("role")
    if role in (None, "tool", "function"):
        return
    calls = [name for name in entry if _CALL_FIELD.fullmatch(name) and isinstance(entry[name], list | dict)]
    for name in calls:
        if entry[name] and not any(message.requests for message in read_history([entry])):
            yield f"calls under {name[:40]!r}"
    if first_of(entry, *_BODIES) is None and not calls:
        yield from (f"its text under {name!r}" for name in _OTHER_BODIES if entry.get(name))


def _call_gaps(call: Any) -> Iterator[str]:
    named = call.get("function") if isinstance(call, dict) else None
    if isinstance(named, dict) and named.get("name") and "arguments" in named:
        return
    [request] = read_history([{"role": "assistant", "tool_calls": [call]}])[0].requests
    if not request.name:
        yield "a call with no tool's name"
    elif request.arguments == "{}":
        for name, value in (named if isinstance(named, dict) else call).items():
            if _ARGUMENTS_FIELD.search(name) and value and value != "{}":
                yield f"a call with its arguments under {name[:40]!r}"


def _part_gaps(part: JsonObject) -> Iterator[str]:
    kind = first_of(part, "type", "part_kind", "kind")
    if kind == "tool_result" or isinstance(part.get("text"), str):
        return
    filled = [name for name, value in part.items() if value and name not in _LABELS]
    if not filled or _SILENT_PART.search(str(kind or filled)):
        return
    try:
        messages = read_history([{"role": "assistant", "content": [part]}])
    except UsageError:
        messages = []
    if any(message.requests for message in messages):
        # Gemini and Converse give a part no type, and name it by the field that holds it.
        calls = [part] if kind else [part[name] for name in filled if _CALL_FIELD.fullmatch(name)]
        for call in calls:
            yield from _call_gaps(call)
    elif not messages or ("text" in str(kind) and not messages[0].text and "content" not in part):
        yield f"a part of type {str(kind)[:40]!r}" if kind else f"a part with {filled[0][:40]!r}"
