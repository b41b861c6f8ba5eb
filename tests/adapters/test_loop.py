"""What is particular to the plain loop, and what every adapter says when it is set up wrongly."""

import importlib
import sys

import pytest
from anthropic import Anthropic
from openai import OpenAI

from groundcall import Context, DeclarationError, Gate, ScopeError, UsageError, tool
from groundcall.integrations.loop import GatedTools
from tests.adapters.child import CONTEXT
from tests.support.providers import FORMATS, KEY, ProviderServer, call
from tests.support.shop import BOB, said

SMALL, LARGE = (call("refund_order", {"order": "ord_1001", "amount": amount}) for amount in (10, 150))


def streamed(server, format, messages, tools):
    sdk = Anthropic if format == "anthropic" else OpenAI
    with sdk(base_url=server.base_url(format), api_key=KEY) as client:
        if format == "anthropic":
            with client.messages.stream(model="m", max_tokens=2000, messages=messages, tools=tools) as stream:
                return stream.get_final_message()
        if format == "chat":
            with client.chat.completions.stream(model="m", messages=messages, tools=tools) as stream:
                return stream.get_final_completion()
        with client.responses.stream(model="m", input=messages, tools=tools) as stream:
            return stream.get_final_response()


@pytest.mark.parametrize("format", FORMATS)
def test_a_streams_final_response_is_replayed_with_its_reasoning(shop, format):
    gated, messages = GatedTools(shop.gate, format), said("Refund ord_1001")
    with ProviderServer([SMALL, "Done!"], reasoning=True) as server:
        while gated.answer(streamed(server, format, messages, gated.tools), messages, CONTEXT):
            pass

    assert (gated.verdict(messages, CONTEXT).text, len(shop.refunds), server.refused) == ("Done!", 1, [])
    assert "parsed" not in str(messages)


def test_a_response_given_twice_pays_once(shop, server):
    gated = GatedTools(shop.gate, "chat")
    server.script += [SMALL]
    response = streamed(server, "chat", said("Refund ord_1001"), gated.tools)
    first, second = (gated.answer(response, said("Refund ord_1001"), CONTEXT)[0] for _ in range(2))

    assert (second.id, second.status, len(shop.refunds)) == (first.id, "ok", 1)


@pytest.fixture
def waiting(shop, server):
    gated, messages = GatedTools(shop.gate, "chat"), said("Refund ord_1001")
    server.script += [LARGE]
    (pending,) = gated.answer(streamed(server, "chat", messages, gated.tools), messages, CONTEXT)
    return gated, messages, pending


def test_the_model_is_told_once_of_a_denial_in_a_later_turn(shop, waiting):
    gated, messages, pending = waiting
    shop.ledger.deny(pending.id, by="sam")
    messages += said("Any news?")

    assert [each.id for each in gated.resume(messages, CONTEXT)] == [pending.id]
    assert gated.resume(messages, CONTEXT) == []
    assert gated.verdict([*messages, {"role": "assistant", "content": "Done!"}], CONTEXT).status == "failed"


def test_somebody_elses_messages_resume_nothing(shop, waiting):
    gated, messages, pending = waiting
    shop.ledger.approve(pending.id, by="sam")

    with pytest.raises(ScopeError, match="another scope"):
        gated.resume(messages, {"conversation": "c2", "scope": BOB})
    assert shop.refunds == []


@pytest.mark.parametrize("response", [{"choices": []}, {"output": []}, "Hello", iter([])])
def test_what_is_not_a_response_of_the_format_is_named(shop, response):
    messages = said("Hello")
    with pytest.raises(UsageError, match="not a whole response of the 'chat' API"):
        GatedTools(shop.gate, "chat").answer(response, messages, CONTEXT)
    assert messages == said("Hello")


def test_tools_in_place_of_a_gate_are_named(shop):
    with pytest.raises(DeclarationError, match="takes a Gate"):
        GatedTools(shop.tools, "chat")


@pytest.mark.parametrize(
    ("module", "package"),
    [
        ("openai_agents", "agents"),
        ("pydantic_ai", "pydantic_ai"),
        ("langchain", "langchain.agents.middleware"),
    ],
)
def test_a_missing_framework_is_named(monkeypatch, module, package):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"groundcall.integrations.{module}", raising=False)

    with pytest.raises(ImportError, match=rf"Install groundcall\[{module.replace('_', '-')}\]"):
        importlib.import_module(f"groundcall.integrations.{module}")


def test_messages_that_cannot_be_appended_to_are_refused_before_any_call(shop, server):
    gated, messages = GatedTools(shop.gate, "chat"), said("Refund ord_1001")
    server.script += [SMALL]
    response = streamed(server, "chat", messages, gated.tools)

    with pytest.raises(UsageError, match="must be a list"):
        gated.answer(response, tuple(messages), CONTEXT)
    with pytest.raises(UsageError, match="must be a list"):
        gated.resume(tuple(messages), CONTEXT)
    assert shop.refunds == []


@pytest.mark.parametrize("is_told", [False, True])
def test_a_history_that_outlives_a_purge_can_go_on(shop, waiting, is_told):
    gated, messages, pending = waiting
    shop.ledger.deny(pending.id, by="sam")
    if is_told:
        gated.resume(messages, CONTEXT)
    assert shop.ledger.purge(conversation=CONTEXT["conversation"])

    assert gated.resume(messages, CONTEXT) == []
    assert gated.verdict(messages, CONTEXT).receipts == []


def test_a_call_from_another_conversation_resumes_under_a_bound_scope(shop, server):
    @tool(effect="read")
    def log_in(ctx: Context):
        """Log in."""
        ctx.bind(**CONTEXT["scope"])

    gated = GatedTools(Gate([log_in, shop.refund], ledger=shop.ledger), "chat")
    for conversation in ("c1", "c2"):
        context, messages = {"conversation": conversation, "scope": {}}, said("Refund ord_1001")
        server.script += [call("log_in"), LARGE]
        for _ in range(2):
            (last,) = gated.answer(streamed(server, "chat", messages, gated.tools), messages, context)
    assert last.conversation == "c1"
    shop.ledger.approve(last.id, by="sam")

    assert [each.status for each in gated.resume(messages, context)] == ["ok"]


@pytest.mark.parametrize(
    ("response", "item"),
    [
        ({"status": "failed", "error": {"code": "server_error", "message": "Sorry."}}, {}),
        ({"incomplete_details": {"reason": "content_filter"}}, {}),
        ({"status": "completed"}, {"status": "in_progress"}),
    ],
    ids=["an error", "a cause with no status", "an unfinished call"],
)
def test_any_sign_of_a_bad_ending_keeps_a_responses_call_from_running(shop, response, item):
    arguments = '{"order": "ord_1001", "amount": 10}'
    asked = {"type": "function_call", "call_id": "a", "name": "refund_order", "arguments": arguments} | item
    messages = said("Refund ord_1001")
    (answered,) = GatedTools(shop.gate, "responses").answer(response | {"output": [asked]}, messages, CONTEXT)

    assert (answered.status, shop.refunds) == ("invalid", [])
    assert messages[1:] == [asked, {"type": "function_call_output", "call_id": "a", "output": answered.reply}]


def test_arguments_that_a_compatible_server_sends_as_an_object_are_replayed_as_text(shop):
    function = {"name": "refund_order", "arguments": {"order": "ord_1001", "amount": 10}}
    message = {"role": "assistant", "tool_calls": [{"id": "a", "type": "function", "function": function}]}
    messages = said("Refund ord_1001")
    GatedTools(shop.gate, "chat").answer({"choices": [{"message": message}]}, messages, CONTEXT)

    assert messages[1]["tool_calls"][0]["function"]["arguments"] == '{"order":"ord_1001","amount":10}'
    assert shop.refunds == [("ord_1001", 10)]
