"""Langfuse's observations, from a trace's download, its API or a batch export.

A generation has the request as `input` and the answer as `output`, in whatever form the integration gave.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from groundcall.audit.entries import readable
from groundcall.audit.spans import Span
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.wire.history import first_of

_TYPES = (
    "GENERATION",
    "SPAN",
    "EVENT",
    "AGENT",
    "TOOL",
    "CHAIN",
    "RETRIEVER",
    "EVALUATOR",
    "EMBEDDING",
    "GUARDRAIL",
)
_NAMES_CALLS = re.compile(r'"(tool|function)_?(call|use|name)', re.IGNORECASE)


def is_observation(value: JsonObject) -> bool:
    return value.get("type") in _TYPES and ("traceId" in value or "trace_id" in value)


def observations_of(export: JsonObject) -> list[JsonObject]:
    """Those of a trace or of a page of the API, oldest first. Empty for anything else."""
    trace = export["trace"] if isinstance(export.get("trace"), dict) else export
    listed = first_of(export, "observations", "data") or trace.get("observations")
    if not isinstance(listed, list) or not all(
        isinstance(each, dict) and is_observation(each) for each in listed
    ):
        return []
    session = {"sessionId": trace.get("sessionId")}
    return sorted((session | each for each in listed), key=_start)


def _start(observation: JsonObject) -> str:
    return str(first_of(observation, "startTime", "start_time"))


def read_observation(observation: JsonObject) -> Span:
    """Raises `UsageError` for a generation whose input or output is in no known form."""
    trace = str(first_of(observation, "traceId", "trace_id"))
    thread = observation.get("sessionId") or observation.get("session_id") or trace
    kind = observation["type"]
    span = Span(trace, str(thread), asks_model=kind == "GENERATION", runs_tool=kind == "TOOL")
    if span.asks_model:
        request, answer = _decoded(observation.get("input")), _decoded(observation.get("output"))
        if request or answer:
            span.messages = [*_sent(request), *_answered(answer)]
            span.instructions = _instructions(request) or _instructions(answer)
    elif observation.get("level") == "ERROR":
        metadata = _decoded(observation.get("metadata"))
        if isinstance(metadata, dict) and isinstance(attributes := metadata.get("attributes"), dict):
            span.failed_call = attributes.get("gen_ai.tool.call.id")
    return span


def _decoded(value: Any) -> Any:
    """Exports hold a value as JSON text, and some as the JSON text of that."""
    while isinstance(value, str) and value.startswith(("{", "[", '"')):
        try:
            value = json.loads(value)
        except ValueError:
            break
    return value


def _sent(request: Any) -> list[Any]:
    if isinstance(request, dict):
        request = (
            [request] if "role" in request else first_of(request, "messages", "contents", "input", "prompt")
        )
    if isinstance(request, str) and not _is_cut_off(request):
        return [{"role": "user", "content": request}]
    if not isinstance(request, list):
        raise UsageError("a generation's input is missing, cut off, or not a list of messages")
    return list(_with_tool_roles(readable(each) for each in request if not _is_definition(each)))


def _with_tool_roles(messages: Iterable[Any]) -> Iterator[Any]:
    """The integration for LangChain.js gives a result its tool's name as a role."""
    called = set()
    for message in messages:
        fields = message if isinstance(message, dict) else {}
        role = fields.get("role")
        yield fields | {"role": "tool", "name": role} if role in called else message
        if role == "assistant":
            for call in fields.get("tool_calls") or ():
                called.add(call.get("function", call).get("name"))
            called -= {None, "user", "system", "assistant"}


def _is_cut_off(text: str) -> bool:
    return text.startswith(("[{", '{"', "{'"))


def _is_definition(message: Any) -> bool:
    """The LangChain integration adds each tool's definition as a message of that tool."""
    if not isinstance(message, dict) or message.get("role") != "tool" or message.get("tool_call_id"):
        return False
    content = message.get("content")
    return isinstance(content, dict) and not content.keys().isdisjoint(
        ("function", "input_schema", "parameters")
    )


def _answered(answer: Any) -> list[Any]:
    if not answer:
        return []
    if isinstance(answer, list) and all(map(_is_entry, answer)):
        return answer
    if isinstance(answer, list) and all(isinstance(part, dict) and "type" in part for part in answer):
        return [{"role": "assistant", "content": answer}]
    if isinstance(answer, dict):
        if _is_entry(answer):
            return [answer]
        if isinstance(listed := answer.get("candidates"), list):
            return _answered([each.get("content") for each in listed[:1]])
        for name in ("choices", "output", "message", "content"):
            inner = answer.get(name)
            if _is_entry(inner) or (
                isinstance(inner, list) and name != "content" and all(map(_is_entry, inner))
            ):
                return _answered(inner)
        if answer.get("tool_calls") or answer.get("function_call"):
            return [answer | {"role": "assistant"}]
    # What is left is the model's text, or its structured answer.
    text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    if _NAMES_CALLS.search(text) or (isinstance(answer, str) and _is_cut_off(text)):
        raise UsageError("a generation's output is cut off, or has calls in a form that is not read")
    return [{"role": "assistant", "content": text}]


def _is_entry(value: Any) -> bool:
    """A message, a choice that holds one, or an item of Responses."""
    if not isinstance(value, dict):
        return False
    is_item = "call_id" in value or (
        "id" in value and str(value.get("type")).endswith(("reasoning", "_call"))
    )
    return is_item or "role" in value or _is_entry(value.get("message"))


def _instructions(value: Any) -> Any:
    if not isinstance(value, dict):
        return None
    settings = value["config"] if isinstance(value.get("config"), dict) else value
    return first_of(settings, "system", "instructions", "system_instruction")
