"""OpenTelemetry GenAI spans, as OTLP JSON or as the SDK's console exporter writes them."""

import json
from typing import Any, NamedTuple

from groundcall.core.jsontext import JsonObject


class Span(NamedTuple):
    trace: str
    thread: str
    """The conversation's id, or else the trace's."""
    messages: list[Any]
    instructions: Any
    failed_call: str | None
    """The id of a tool call that raised. The messages hold only the error's text."""


def read_span(span: JsonObject) -> Span:
    attributes = span["attributes"]
    if isinstance(attributes, list):
        attributes = _plain({"kvlistValue": {"values": attributes}})
    asked = _unpacked(attributes.get("gen_ai.input.messages"))
    answered = _unpacked(attributes.get("gen_ai.output.messages"))
    trace = str(span.get("traceId") or span.get("trace_id") or span["context"]["trace_id"])
    status = span.get("status")
    code = status.get("code", status.get("status_code")) if isinstance(status, dict) else status
    failed = "error.type" in attributes or code in (2, "ERROR", "STATUS_CODE_ERROR")
    return Span(
        trace,
        str(attributes.get("gen_ai.conversation.id") or trace),
        [*asked, *(answered or ())] if asked else [],
        _unpacked(attributes.get("gen_ai.system_instructions")),
        str(attributes.get("gen_ai.tool.call.id", "")) if failed else None,
    )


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
