"""OpenTelemetry spans, as OTLP JSON, Tempo or the SDK's console exporter writes them.

Instrumentations put a model's messages in different attributes. Each way is brought to a plain list here.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from groundcall.core.jsontext import JsonObject
from groundcall.wire.history import first_of

# One attribute for each field, as in `gen_ai.prompt.0.role`: OpenLLMetry's, then OpenInference's.
_FLATTENED = (("gen_ai.prompt.", "gen_ai.completion."), ("llm.input_messages.", "llm.output_messages."))
# OpenInference names a list's element again, as in `tool_calls.0.tool_call.id`.
_ELEMENTS = {"message", "message_content", "tool_call"}
_THREADS = ("gen_ai.conversation.id", "session.id")


@dataclass(slots=True)
class Span:
    """One step of a trace."""

    trace: str
    thread: str
    """The conversation's id, or else the trace's."""
    asks_model: bool = False
    runs_tool: bool = False
    messages: list[Any] = field(default_factory=list)
    """What a model was sent and what it answered, if that was recorded."""
    instructions: Any = None
    failed_call: str | None = None
    """The id of a tool call that raised. The messages hold only the error's text."""
    is_fallback: bool = False
    """A framework's account of a request, which the span of the model's client may repeat in another form."""


def is_span(value: JsonObject) -> bool:
    if "spanId" in value and "traceId" in value and "startTimeUnixNano" in value:
        return True  # OTLP leaves out attributes where there are none.
    return "attributes" in value and not value.keys().isdisjoint(("traceId", "trace_id", "context"))


def read_span(recorded: JsonObject) -> Span:
    attributes = recorded.get("attributes", {})
    if isinstance(attributes, list):
        attributes = _plain({"kvlistValue": {"values": attributes}})
    trace = str(recorded.get("traceId") or recorded.get("trace_id") or recorded["context"]["trace_id"])
    span = Span(trace, str(first_of(attributes, *_THREADS) or trace))
    kind = attributes.get("openinference.span.kind")
    is_embedding = "embedding" in str(first_of(attributes, "gen_ai.operation.name", "llm.request.type"))
    span.asks_model = ("gen_ai.request.model" in attributes or kind == "LLM") and not is_embedding
    span.runs_tool = "gen_ai.tool.name" in attributes or kind == "TOOL"

    status = recorded.get("status")
    code = status.get("code", status.get("status_code")) if isinstance(status, dict) else status
    if "error.type" in attributes or code in (2, "ERROR", "STATUS_CODE_ERROR"):
        span.failed_call = str(attributes.get("gen_ai.tool.call.id", ""))
    if not is_embedding:
        _read_messages(span, attributes)
    return span


def _read_messages(span: Span, attributes: JsonObject) -> None:
    if asked := _unpacked(attributes.get("gen_ai.input.messages")):
        span.messages = [*asked, *(_unpacked(attributes.get("gen_ai.output.messages")) or ())]
        span.instructions = _unpacked(attributes.get("gen_ai.system_instructions"))
        return
    for sent, answered in _FLATTENED:
        if asked := _unflattened(attributes, sent):
            answers = [{"role": "assistant"} | each for each in _unflattened(attributes, answered)]
            span.messages = [*asked, *answers]
            return
    # Google's ADK records Gemini's request and response whole.
    request = json.loads(attributes.get("gcp.vertex.agent.llm_request") or "{}")
    if asked := request.get("contents"):
        answer = json.loads(attributes.get("gcp.vertex.agent.llm_response") or "{}").get("content")
        span.messages = [*asked, answer] if answer else asked
        span.instructions = request.get("config", {}).get("system_instruction")
        span.is_fallback = True


def _unflattened(attributes: JsonObject, prefix: str) -> list[JsonObject]:
    tree: JsonObject = {}
    for key, value in attributes.items():
        if key.startswith(prefix) and key[len(prefix) : len(prefix) + 1].isdecimal():
            *path, last = (step for step in key.removeprefix(prefix).split(".") if step not in _ELEMENTS)
            branch = tree
            for step in path:
                branch = branch.setdefault(step, {})
            branch[last] = value
    return [_with_parts(message) for message in _with_lists(tree) or ()]


def _with_lists(tree: Any) -> Any:
    """Branches whose keys are numbers become lists."""
    if not isinstance(tree, dict):
        return tree
    if tree and all(map(str.isdecimal, tree)):
        return [_with_lists(tree[key]) for key in sorted(tree, key=int)]
    return {key: _with_lists(value) for key, value in tree.items()}


def _with_parts(message: JsonObject) -> JsonObject:
    """A list of parts is under `contents`, or is JSON text. Anthropic's results are in such a list."""
    content = message.get("content")
    if "contents" in message and not content:
        return message | {"content": message["contents"]}
    if isinstance(content, str) and content.startswith('[{"') and message.get("role") != "tool":
        try:
            parts = json.loads(content)
        except ValueError:
            return message
        if all(isinstance(part, dict) and "type" in part for part in parts):
            return message | {"content": parts}
    return message


def _unpacked(value: Any) -> Any:
    """A span may hold a list as JSON text."""
    return json.loads(value) if isinstance(value, str) and value.startswith("[") else value


def _plain(value: JsonObject) -> Any:
    """The plain form of an OTLP `AnyValue`."""
    if "kvlistValue" in value:
        return {pair["key"]: _plain(pair.get("value", {})) for pair in value["kvlistValue"].get("values", ())}
    if "arrayValue" in value:
        return [_plain(each) for each in value["arrayValue"].get("values", ())]
    return next(iter(value.values()), None)
