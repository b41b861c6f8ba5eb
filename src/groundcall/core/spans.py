"""OpenTelemetry spans by the GenAI conventions.

Until the application sets a tracer provider, nothing is imported and a span is one shared object that
does nothing. Calls and runs are typed loosely here, because their classes live in a higher layer.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

from groundcall.core.jsontext import dumps, storable
from groundcall.core.messages import Usage
from groundcall.core.states import Status

if TYPE_CHECKING:
    from opentelemetry import trace

T = TypeVar("T")

CAPTURE = "GROUNDCALL_TRACE_CONTENT"
"""Set to `true` to put arguments, results and exceptions on spans."""

_LONGEST_NAME = 128  # A model can ask for a tool by any name.
_LONGEST_CONTENT = 50_000
_PROVIDERS = {"openai": "openai", "openai-chat": "openai", "anthropic": "anthropic", "local": "local"}
# A call that waits, or that a person refused, is the gate at work and no error.
_CALL_ERRORS = {
    Status.INVALID,
    Status.UNRESOLVED,
    Status.AMBIGUOUS,
    Status.REJECTED,
    Status.FAILED,
    Status.UNKNOWN,
}
_RUN_ERRORS = {"failed", "stopped", "needs_review"}


class Span:
    """Each method notes an outcome and returns it, so it can wrap a `return`."""

    def __init__(self, span: "trace.Span | None" = None) -> None:
        self._span = span if span and span.is_recording() else None

    def call(self, call: T) -> T:
        if self._span:
            _note_call(self._span, call)
        return call

    def completion(self, completion: T) -> T:
        if self._span:
            _note_completion(self._span, completion)
        return completion

    def run(self, run: T) -> T:
        if self._span:
            _note_run(self._span, run)
        return run


_NOTHING = nullcontext(Span())
_tracers: "dict[trace.TracerProvider, trace.Tracer]" = {}


def invoke_agent(model: str, conversation: str) -> AbstractContextManager[Span]:
    if not (tracer := _tracer()):
        return _NOTHING
    return _span(tracer, "invoke_agent", "", {**_model(model), "gen_ai.conversation.id": conversation})


def chat(model: str, conversation: str) -> AbstractContextManager[Span]:
    if not (tracer := _tracer()):
        return _NOTHING
    attributes = {**_model(model), "gen_ai.conversation.id": conversation}
    return _span(tracer, "chat", attributes["gen_ai.request.model"], attributes)


def execute_tool(name: object, request_id: str = "") -> AbstractContextManager[Span]:
    """`request_id` is the provider's id for the call, if it gave one."""
    if not (tracer := _tracer()):
        return _NOTHING
    name = storable(str(name)[:_LONGEST_NAME])
    attributes = {"gen_ai.tool.name": name, "gen_ai.tool.type": "function"}
    if request_id:
        attributes["gen_ai.tool.call.id"] = storable(request_id[:_LONGEST_NAME])
    return _span(tracer, "execute_tool", name, attributes)


def _tracer() -> "trace.Tracer | None":
    # Nobody can have set a provider without importing this module.
    api = sys.modules.get("opentelemetry.trace")
    if not hasattr(api, "get_tracer_provider") or api is None:
        return None
    provider = api.get_tracer_provider()
    if type(provider) in (api.ProxyTracerProvider, api.NoOpTracerProvider):
        return None
    if provider not in _tracers:
        _tracers[provider] = provider.get_tracer("groundcall")
    return _tracers[provider]


@contextmanager
def _span(tracer: "trace.Tracer", operation: str, subject: str, attributes: dict[str, str]) -> Iterator[Span]:
    from opentelemetry.trace import SpanKind

    # Left to itself, OpenTelemetry copies an exception's text into an event and into the status.
    with tracer.start_as_current_span(
        f"{operation} {subject}".rstrip(),
        kind=SpanKind.CLIENT if operation == "chat" else SpanKind.INTERNAL,
        attributes={"gen_ai.operation.name": operation, **attributes},
        record_exception=False,
        set_status_on_exception=False,
    ) as span:
        try:
            yield Span(span)
        except BaseException as error:
            _fail(span, type(error).__name__)
            if _captures():
                span.record_exception(error)
            raise


def _captures() -> bool:
    return os.environ.get(CAPTURE, "").lower() in ("true", "1")


def _fail(span: "trace.Span", kind: str) -> None:
    from opentelemetry.trace import StatusCode

    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR)


def _model(name: str) -> dict[str, str]:
    prefix, _, rest = name.partition(":")
    model = rest if rest and prefix in _PROVIDERS else name
    return {"gen_ai.provider.name": _PROVIDERS.get(prefix, "custom"), "gen_ai.request.model": model}


def _usage(usage: Usage) -> dict[str, int]:
    return {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
    }


def _note_call(span: "trace.Span", call: Any) -> None:
    span.set_attributes({"groundcall.call.id": call.id, "groundcall.call.status": call.status.value})
    if call.effect:
        span.set_attribute("groundcall.tool.effect", call.effect)
    for field in ("argument", "source", "outcome") if call.lookups else ():
        span.set_attribute(f"groundcall.lookup.{field}s", [getattr(lookup, field) for lookup in call.lookups])
    if call.status in _CALL_ERRORS:
        _fail(span, call.error or call.status.value)
    if _captures():
        span.set_attribute("gen_ai.tool.call.arguments", dumps(call.arguments)[:_LONGEST_CONTENT])
        span.set_attribute("gen_ai.tool.call.result", call.reply[:_LONGEST_CONTENT])


def _note_completion(span: "trace.Span", completion: Any) -> None:
    done = "tool_call" if completion.message.requests else "stop"
    reason = {"refusal": "content_filter", "cut_off": "length"}.get(completion.stop, done)
    span.set_attributes({**_usage(completion.usage), "gen_ai.response.finish_reasons": [reason]})


def _note_run(span: "trace.Span", run: Any) -> None:
    span.set_attributes(
        {
            "groundcall.run.id": run.id,
            "groundcall.run.status": run.status,
            "groundcall.prompt_version": run.prompt_version,
        }
    )
    # Not under gen_ai.usage, which a backend would add to that of the chat spans.
    span.set_attribute("groundcall.run.input_tokens", run.usage.input_tokens)
    span.set_attribute("groundcall.run.output_tokens", run.usage.output_tokens)
    if run.usage.cost is not None:
        span.set_attribute("groundcall.run.cost_usd", float(run.usage.cost))
    if run.status in _RUN_ERRORS:
        _fail(span, run.status)
