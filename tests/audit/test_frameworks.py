"""Histories as the installed frameworks really save them, from runs against the loopback server."""

import json

import pytest

from groundcall.audit import audit, read_logs
from groundcall.wire.history import read_history
from tests.support.providers import KEY, ProviderServer, call

pytestmark = pytest.mark.heavy("the three frameworks")

PROMPT = "Refund order ord_1001, please."
INSTRUCTIONS = "You work in shop shop_77."


def get_order(order_id: str, shop_id: str) -> dict:
    """Look an order up."""
    return {"id": order_id, "card": "card_5"}


def refund_order(order_id: str, card_id: str) -> str:
    """Refund an order."""
    raise LookupError(f"no order {order_id}")


@pytest.fixture
def server(monkeypatch):
    script = [
        call("get_order", {"order_id": "ord_1001", "shop_id": "shop_77"}),
        call("refund_order", {"order_id": "ord_9999", "card_id": "card_5"}),
        "I have refunded your order.",
    ]
    with ProviderServer(script) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def check(tmp_path, forms, *, instructions=True):
    for name, text in forms.items():
        path = tmp_path / name
        if text is not None:
            path.write_text(text)
        report = audit(read_logs([path]))
        found = [
            (each.kind, each.value) for each in report.findings if instructions or each.value != "shop_77"
        ]
        assert found == [("unmentioned", "ord_9999"), ("false_success", "I have refunded your order")], name
        assert (report.conversations, report.calls, report.in_writes.verified) == (1, 2, 1), name


def outline(history):
    return [(each.role, each.failed) for each in read_history(history) if each.role != "system"]


OUTLINE = [(role, at == 4) for at, role in enumerate(["user", "model", "tool", "model", "tool", "model"])]


async def test_openai_agents(server, tmp_path):
    from agents import Agent, OpenAIResponsesModel, Runner, SQLiteSession, function_tool
    from openai import AsyncOpenAI

    async with AsyncOpenAI(base_url=server.env["OPENAI_BASE_URL"], api_key=KEY) as client:
        tools = [function_tool(get_order), function_tool(refund_order)]
        agent = Agent("shop", instructions=INSTRUCTIONS, tools=tools, model=OpenAIResponsesModel("m", client))
        session = SQLiteSession("s1", tmp_path / "sessions.db")
        result = await Runner.run(agent, PROMPT, session=session)
    items = await session.get_items()
    session.close()

    forms = {
        "list.json": json.dumps(result.to_input_list()),
        "session.jsonl": "\n".join(map(json.dumps, items)),
        "state.json": result.to_state().to_string(),
        "sessions.db": None,
    }
    check(tmp_path, forms, instructions=False)
    assert outline([{"role": "user", "content": PROMPT}, *result.new_items]) == OUTLINE


async def test_pydantic_ai(server, tmp_path):
    import pydantic_ai
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    def refund_order(order_id: str, card_id: str) -> str:
        raise pydantic_ai.ModelRetry(f"no order {order_id}")

    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    agent = pydantic_ai.Agent("openai-chat:m", instructions=INSTRUCTIONS, tools=[get_order, refund_order])
    agent.instrument = pydantic_ai.InstrumentationSettings(tracer_provider=provider)
    result = await agent.run(PROMPT)

    spans = exporter.get_finished_spans()
    forms = {
        "messages.json": result.all_messages_json().decode(),
        "console.json": "\n".join(span.to_json() for span in spans),
        "spans.jsonl": "\n".join(span.to_json(indent=None) for span in reversed(spans)),
    }
    check(tmp_path, forms)
    assert outline(result.all_messages()) == OUTLINE


@pytest.mark.parametrize("responses", [False, True])
def test_langchain(server, tmp_path, responses):
    from langchain.agents import create_agent
    from langchain_core.load import dumps
    from langchain_core.messages import convert_to_openai_messages, messages_to_dict
    from langchain_core.tools import StructuredTool, ToolException
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.sqlite import SqliteSaver

    def refund_order(order_id: str, card_id: str) -> str:
        """Refund an order."""
        raise ToolException(f"Error: no order {order_id}")

    tools = [get_order, StructuredTool.from_function(refund_order, handle_tool_error=True)]
    with SqliteSaver.from_conn_string(str(tmp_path / "checkpoints.db")) as saver:
        agent = create_agent(ChatOpenAI(model="m", use_responses_api=responses), tools, checkpointer=saver)
        asked = {"messages": [("system", INSTRUCTIONS), ("user", PROMPT)]}
        state = agent.invoke(asked, {"configurable": {"thread_id": "t1"}})

    messages = state["messages"]
    forms = {
        "dicts.json": json.dumps(messages_to_dict(messages)),
        "state.json": dumps(state, pretty=True),
        "list.json": dumps(messages),
        "checkpoints.db": None,
        "lines.jsonl": "\n".join(message.model_dump_json() for message in messages),
        "openai.json": json.dumps(convert_to_openai_messages(messages)),
    }
    check(tmp_path, forms)
    assert outline(messages) == OUTLINE
