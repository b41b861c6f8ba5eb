import subprocess
import sys
from decimal import Decimal

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

from groundcall import Agent, ModelError, ToolError
from groundcall.core.prices import Price
from groundcall.testing import call
from tests.support.providers.server import KEY, ProviderServer
from tests.support.shop import ANN, Shop
from tests.watch.test_costs import Metered


@pytest.fixture
def provider(monkeypatch):
    # The global provider can be set only once in a process, and other tests must run without one.
    provider = TracerProvider()
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)
    monkeypatch.delenv("GROUNDCALL_TRACE_CONTENT", raising=False)
    return provider


@pytest.fixture
def spans(provider):
    exporter = InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return exporter.get_finished_spans


def exported(spans):
    return "".join(span.to_json() for span in spans())


def test_a_run_is_a_tree_under_the_applications_span(path, provider, spans):
    tracer = provider.get_tracer("app")

    def pay(order, amount):
        with tracer.start_as_current_span("pay"):
            return {}

    agent = Shop(path, pay=pay).agent(call("refund_order", order="ord_1001", amount=10), "Done.")
    with tracer.start_as_current_span("request"):
        run = agent.run("Refund ord_1001", scope=ANN)

    names = {span.context.span_id: span.name for span in spans()}
    assert [(span.name, span.parent and names[span.parent.span_id]) for span in spans()] == [
        ("chat scripted", "invoke_agent"),
        ("pay", "execute_tool refund_order"),
        ("execute_tool refund_order", "invoke_agent"),
        ("chat scripted", "invoke_agent"),
        ("invoke_agent", "request"),
        ("request", None),
    ]
    first, _, refund, last, whole, _ = spans()
    assert (first.kind, refund.kind) == (SpanKind.CLIENT, SpanKind.INTERNAL)
    assert [s.attributes["gen_ai.response.finish_reasons"] for s in (first, last)] == [
        ("tool_call",),
        ("stop",),
    ]
    assert refund.attributes["groundcall.call.id"] == run.calls[0].id
    assert refund.attributes["groundcall.call.status"] == "ok"
    assert whole.attributes["groundcall.run.status"] == "completed"
    assert whole.attributes["gen_ai.conversation.id"] == run.conversation
    assert {span.status.status_code for span in spans()} == {StatusCode.UNSET}


def test_a_hosted_model_is_named_with_its_provider_and_tokens(spans, monkeypatch):
    with ProviderServer(["Hello."]) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        run = Agent("openai-chat:ft:gpt-4o").run("Hi")
    chat = spans()[0]
    assert (chat.name, chat.attributes["gen_ai.provider.name"]) == ("chat ft:gpt-4o", "openai")
    assert chat.attributes["gen_ai.usage.input_tokens"] == run.usage.input_tokens > 0
    assert KEY not in exported(spans)


def test_a_failed_lookup_is_on_the_span_without_its_value(path, spans):
    Shop(path).ask("ord_4242")
    (span,) = spans()
    assert span.status.status_code is StatusCode.ERROR
    assert span.attributes["error.type"] == "unresolved"
    assert span.attributes["groundcall.lookup.arguments"] == ("order",)
    assert span.attributes["groundcall.lookup.outcomes"] == ("unresolved",)
    assert "ord_" not in exported(spans)


def test_waiting_is_no_error_and_the_resume_has_its_own_span(path, spans):
    shop = Shop(path)
    pending = shop.ask(amount=150)
    shop.ledger.approve(pending.id, by="staff")
    shop.gate.resume(pending.id)
    assert [(s.attributes["groundcall.call.status"], s.status.is_ok) for s in spans()] == [
        ("pending", True),
        ("ok", True),
    ]


@pytest.mark.parametrize("error", [RuntimeError, ToolError])
def test_a_secret_in_an_exception_reaches_no_span(path, spans, error):
    def pay(order, amount):
        raise error("key hunter2")

    turns = call("refund_order", order="ord_1001", amount=10), ModelError("key hunter2")
    with pytest.raises(ModelError):
        Shop(path, pay=pay).agent(*turns).run("Refund ord_1001, hunter2", scope=ANN)
    failures = [span.attributes.get("error.type") for span in spans()]
    assert failures == [None, "failed" if error is ToolError else "RuntimeError", "ModelError", "ModelError"]
    assert "hunter2" not in exported(spans)


def test_arguments_and_results_appear_only_when_asked_for(path, spans, monkeypatch):
    shop = Shop(path, pay=lambda order, amount: {"refund": "re_private"})
    shop.ask(amount=Decimal("12.25"))
    assert not [value for value in ("ord_1001", "re_private", "c_ann") if value in exported(spans)]
    monkeypatch.setenv("GROUNDCALL_TRACE_CONTENT", "true")
    shop.ask("ord_1002")
    assert "ord_1002" in spans()[-1].attributes["gen_ai.tool.call.arguments"]
    assert "re_private" in spans()[-1].attributes["gen_ai.tool.call.result"]


def test_nothing_is_imported_until_a_provider_is_set_which_may_be_late():
    script = """
import sys
from groundcall import Agent
from groundcall.testing import ScriptedModel

agent = Agent(ScriptedModel(["Hello."] * 3))
agent.run("Hi")
assert not [name for name in sys.modules if name.startswith("opentelemetry")]

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export

agent.run("Hi")
provider = TracerProvider()
provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
trace.set_tracer_provider(provider)
agent.run("Hi")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count('"name": "invoke_agent"') == 1


def test_a_run_has_its_cost_only_if_that_is_known(spans):
    for price in (Price(input=3, output=15), None):
        Agent(Metered(["Hello."]), price=price).run("Hi")
    priced, unpriced = (span.attributes for span in spans() if span.name == "invoke_agent")
    assert (priced["groundcall.run.cost_usd"], priced["groundcall.run.input_tokens"]) == (0.0045, 1000)
    assert "groundcall.run.cost_usd" not in unpriced
