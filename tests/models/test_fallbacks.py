"""A request goes on without a feature that its server refuses, and no server is misled by one."""

import asyncio
import json
from dataclasses import replace

import pytest
from pydantic import BaseModel

from groundcall import Agent, Attachment, ModelError, tool
from groundcall.core.messages import NOTE_PREFIX, Message, ToolRequest
from groundcall.wire.exchange import Definition
from groundcall.wire.profiles import dialect_for, profile_of
from tests.support.providers import FORMATS, KEY, PNG, ProviderServer, call, error, say, verbatim
from tests.support.providers import server as loopback
from tests.support.providers.asking import HELLO, answered, definition, stored
from tests.support.providers.contents import invalid
from tests.support.providers.server import encode_event

REFUND = call("refund", {"order": "o1"})
SEVEN = tuple(definition(f"tool{number}") for number in range(7))
ANSWER = definition("Answer")
ASKED = ToolRequest("a", "refund", "{}")
WITH_A_FILE = [
    *HELLO.messages,
    Message("model", requests=(ASKED,)),
    Message("tool", "ok", answers=ASKED, attachments=(Attachment("image/png", PNG),)),
]


def fine(request):
    return "Fine."


def after(*messages, **changes):
    return replace(HELLO, messages=stored([*HELLO.messages, *messages]), **changes)


def given_up(caplog):
    return [record.getMessage() for record in caplog.records if "goes on without" in record.getMessage()]


def stream(*deltas, finish=None):
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    events += [{"choices": [{"finish_reason": finish}]}] if finish else []
    return verbatim(b"".join(map(encode_event, [*events, "[DONE]"])), "text/event-stream")


@pytest.mark.parametrize(
    ("like", "format", "name", "changes", "features"),
    [
        ("small_grammar", "anthropic", "m", {"tools": SEVEN}, ["strict schemas"]),
        ("bedrock", "anthropic", "m", {}, ["strict schemas", "a cache marker on the request"]),
        ("no_cache", "anthropic", "m", {"instructions": "Hi."}, ["on the request", "cache markers"]),
        ("azure_plain", "responses", "billing", {}, ["`include`"]),
        ("azure_reasoning", "responses", "billing", {"settings": {"temperature": 0}}, ["`temperature`"]),
        ("azure_reasoning", "chat", "billing", {"settings": {"max_tokens": 90}}, ["`max_tokens`"]),
        ("mistral", "chat", "gpt-5", {"settings": {"max_tokens": 90}}, ["`max_completion_tokens`"]),
        ("mistral", "chat", "m", {"messages": WITH_A_FILE}, ["straight after a result"]),
        ("groq", "chat", "gpt-5", {"output": ANSWER}, ["an output format beside tools"]),
    ],
)
async def test_a_refused_feature_is_given_up_for_good_and_logged_once(
    caplog, like, format, name, changes, features
):
    with ProviderServer(fine, like=like) as server:
        model, request = server.model(format, name, max_retries=0), replace(HELLO, **changes)
        first = await asyncio.gather(*(model.complete(replace(request, memo={})) for _ in range(3)))
        assert [done.message.text for done in first] == ["Fine."] * 3
        server.refused.clear()
        await model.complete(request, lambda text: None)
        assert server.refused == []
    assert len(given_up(caplog)) == len(features)
    assert all(feature in line for feature, line in zip(features, given_up(caplog), strict=True))


async def test_nothing_is_remembered_when_the_feature_was_not_the_cause(server, caplog):
    model = server.model("responses")
    server.script[:] = [invalid("Invalid schema for function 'refund': image_url has no type.")] * 2 + ["Hi"]
    with pytest.raises(ModelError, match="Invalid schema") as caught:
        await model.complete(HELLO)
    await model.complete(HELLO)
    assert [sent.tools[0]["strict"] for sent in server.requests] == [True, False, True]
    assert (given_up(caplog), caught.value.kind) == ([], None)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"temperature": 9}, "Invalid 'temperature': decimal above maximum value."),
        ({"parallel_tool_calls": False}, "Unsupported parameter: 'parallel_tool_calls'."),
        ({}, "Unsupported parameter: 'store'."),
        ({}, "Unsupported parameter: 'temperature'."),
    ],
)
async def test_a_mistake_or_a_safeguard_is_not_given_up(server, settings, message):
    server.script = lambda request: invalid(message)
    with pytest.raises(ModelError, match="HTTP 400"):
        await server.model("responses").complete(replace(HELLO, settings=settings))
    assert len(server.requests) == 1


async def test_thinking_that_saw_other_messages_is_dropped_once_it_is_refused(server):
    model = server.model("anthropic")
    server.script = [REFUND, invalid("The block is bound to a different conversation."), "Fine.", "Fine."]
    turn = answered((await model.complete(HELLO)).message)
    for _ in range(2):
        await model.complete(replace(HELLO, messages=[Message("user", "Shortened"), *turn]))
    asked = ["drop_block" in json.dumps(sent.body.get("thinking")) for sent in server.requests]
    assert (asked, server.refused) == ([False, False, True, True], [])


async def test_thinking_from_before_a_fallback_does_not_end_its_conversation():
    with ProviderServer([REFUND, "Fine.", "Done."], reasoning=True, like="small_grammar") as server:
        model = server.model("anthropic")
        turn = answered((await model.complete(HELLO)).message)
        await model.complete(replace(HELLO, tools=SEVEN))
        assert (await model.complete(after(*turn))).message.text == "Done."


@pytest.mark.parametrize(
    ("format", "name", "field"),
    [
        ("anthropic", "claude-opus-4-7", "temperature"),
        ("anthropic", "eu.anthropic.claude-sonnet-5-v1:0", "temperature"),
        ("responses", "ft:gpt-4o:acme::x1", "include"),
    ],
)
async def test_what_a_model_is_known_to_refuse_is_never_sent(server, caplog, format, name, field):
    server.script = fine
    model = server.model(format, name)
    for _ in range(2):
        await model.complete(replace(HELLO, settings={"temperature": 0}))
    assert (field in server.requests[0].body, server.refused) == (False, [])
    assert len(given_up(caplog)) == (field == "temperature")


class Total(BaseModel):
    order: str


@pytest.mark.parametrize("format", ["chat", "responses"])
@pytest.mark.parametrize("like", ["vllm", "groq"])
def test_typed_output_does_not_keep_a_compatible_server_from_calling_tools(tmp_path, like, format):
    @tool(effect="read")
    def newest() -> str:
        """The newest order."""
        return "o7"

    with ProviderServer([call("newest"), '```json\n{"order": "o7"}\n```'], like=like) as server:
        agent = Agent(server.model(format, "qwen3"), tools=[newest], output=Total, ledger=tmp_path / "l.db")
        assert agent.run("Which?").output == Total(order="o7")
    assert (server.refused, "fitting this schema" in json.dumps(server.requests[0].body)) == ([], True)


async def test_json_among_other_words_is_not_taken_for_the_answer(server):
    text = 'I will not send this:\n```json\n{"order": "o1"}\n```'
    server.script = [text]
    assert (await server.model("chat").complete(replace(HELLO, output=ANSWER))).message.text == text


async def test_an_untagged_ollama_model_heeds_the_token_limit():
    with ProviderServer(["word " * 100], like="ollama") as server:
        done = await server.model("chat", "llama3").complete(replace(HELLO, settings={"max_tokens": 5}))
    assert (done.stop, len(done.message.text)) == ("cut_off", 20)


async def test_a_bedrock_client_gets_the_version_and_the_markers_that_bedrock_takes(monkeypatch):
    from anthropic import AsyncAnthropicBedrock

    monkeypatch.setattr(loopback, "PATHS", {"/invoke": "anthropic"})
    reply = verbatim(json.dumps({"content": [{"type": "text", "text": "Hi"}], "stop_reason": "end_turn"}))
    with ProviderServer([reply], like="bedrock") as server:
        monkeypatch.setattr(
            server, "refusal_of", lambda request: loopback.hosts.refusal_of("bedrock", request)
        )
        async with AsyncAnthropicBedrock(base_url=server.url, api_key=KEY, aws_region="eu-west-1") as client:
            model = server.model("anthropic", "claude-sonnet-4-5", client=client, strict=False)
            await model.complete(replace(HELLO, output=ANSWER))
    [sent] = server.requests
    assert sent.body["anthropic_version"] == "bedrock-2023-05-31"
    assert sent.history[-1]["content"][-1]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize("marker", [..., None, {"type": "ephemeral", "ttl": "1h"}])
async def test_anthropics_cache_is_on_unless_it_is_turned_off(server, marker):
    server.script, settings = fine, {} if marker is ... else {"cache_control": marker}
    await server.model("anthropic").complete(replace(HELLO, instructions="Be brief.", settings=settings))
    body, expected = server.requests[0].body, {"type": "ephemeral"} if marker is ... else marker
    marked = [{"type": "text", "text": "Be brief.", "cache_control": expected}]
    assert (body.get("cache_control"), body["system"]) == (expected, marked if expected else "Be brief.")


async def test_newer_gpt_models_get_their_instructions_where_they_are_cached(server):
    server.script = fine
    for name in ("gpt-6.2-sol", "gpt-5.5"):
        await server.model("responses", name).complete(replace(HELLO, instructions="Be brief."))
    newer, older = server.requests
    assert (newer.history[0], newer.body.get("instructions")) == (
        {"role": "system", "content": "Be brief."},
        None,
    )
    assert (older.history[0]["role"], older.body["instructions"]) == ("user", "Be brief.")


@pytest.mark.parametrize(
    ("name", "budget", "limit"),
    [("claude-opus-5-5", 0, 32_000), ("claude-3-haiku", 0, 4096), ("claude-opus-4-1", 10_000, 14_096)],
)
async def test_anthropics_default_limit_leaves_room_for_thinking(server, name, budget, limit):
    server.script = fine
    settings = {"thinking": {"type": "enabled", "budget_tokens": budget}} if budget else {}
    await server.model("anthropic", name).complete(replace(HELLO, settings=settings))
    assert server.requests[0].body["max_tokens"] == limit


@pytest.mark.parametrize(
    ("format", "forced", "free"),
    [
        ("chat", "required", "auto"),
        ("responses", {"type": "function", "name": "refund"}, "auto"),
        ("anthropic", {"type": "any"}, {"type": "auto"}),
        (
            "anthropic",
            {"type": "tool", "name": "refund", "disable_parallel_tool_use": True},
            {"type": "auto", "disable_parallel_tool_use": True},
        ),
        (
            "responses",
            {"type": "allowed_tools", "mode": "required", "tools": []},
            {"type": "allowed_tools", "mode": "auto", "tools": []},
        ),
        ("chat", "none", "none"),
    ],
)
async def test_a_forced_choice_holds_until_the_first_call_after_each_message(server, format, forced, free):
    server.script = [REFUND, "Done.", REFUND]
    model, settings = server.model(format), {"tool_choice": forced}
    turn = answered((await model.complete(after(settings=settings))).message)
    last = (await model.complete(after(*turn, settings=settings))).message
    await model.complete(after(*turn, last, Message("user", "Again"), settings=settings))
    assert [sent.body["tool_choice"] for sent in server.requests] == [forced, free, forced]


@pytest.mark.parametrize("format", FORMATS)
async def test_names_and_values_that_a_provider_refuses_still_reach_the_tool(server, format):
    inner = {"type": "object", "properties": {'6" wide': {"type": "boolean"}}, "required": ['6" wide']}
    properties = {
        "$filter": {"enum": ['say "hi"', "two\nlines"]},
        "_filter": {"type": "integer"},
        "x" * 70: inner,
    }
    search = Definition("search", "", {"type": "object", "properties": properties, "required": ["$filter"]})
    server.script, model = fine, server.model(format)
    await model.complete(replace(HELLO, tools=(search,)))
    assert (server.refused, server.requests[0].tools[0]["strict"]) == ([], True)

    compiled = search.compiled(model.provider)
    arguments = {"$filter": "two\nlines", "_filter": 3, "x" * 70: {'6" wide': True}}
    assert compiled.encode(arguments).keys() == compiled.schema["properties"].keys()
    assert compiled.decode(compiled.encode(arguments)) == arguments


def test_a_value_under_both_of_its_names_is_refused():
    search = Definition("search", "", {"type": "object", "properties": {"$top": {"type": "integer"}}})
    with pytest.raises(ValueError, match="given twice"):
        search.compiled("anthropic").decode({"$top": 1, "_top": 2})


async def test_a_call_that_groq_found_invalid_is_asked_for_again_and_never_used(server):
    bad = invalid("missing properties: 'order'", "tool_use_failed", failed_generation='{"name": "look_up"}')
    server.script[:] = [bad, REFUND, bad, bad, bad]
    model = server.model("chat", max_retries=0)
    assert [request.name for request in (await model.complete(HELLO)).message.requests] == ["refund"]
    note = server.requests[1].user_texts[-1]
    assert note.startswith(NOTE_PREFIX)
    assert "missing properties: 'order'" in note
    with pytest.raises(ModelError) as caught:
        await model.complete(HELLO)
    assert (caught.value.code, len(server.requests), len(HELLO.messages)) == ("tool_use_failed", 5, 1)


async def test_openrouter_gets_its_reasoning_back_whole_and_claude_its_cache_markers(monkeypatch):
    text, sealed = {"type": "reasoning.text", "index": 0}, {"type": "reasoning.encrypted", "data": "x"}
    fragments = [text | {"text": "Let"}, text | {"text": " me"}, text | {"signature": "signed:Let me"}]
    deltas = [{"reasoning_details": [each]} for each in [*fragments, sealed, sealed]]
    with ProviderServer(
        [stream(*deltas, {"content": "Hi"}, finish="stop"), "Fine."], like="openrouter"
    ) as server:
        model = server.model("chat", "anthropic/claude-opus-5")
        monkeypatch.setattr(model, "_profile", profile_of("anthropic/claude-opus-5", host="openrouter.ai"))
        turn = (await model.complete(HELLO)).message
        await model.complete(after(turn, Message("user", "And?"), instructions="Be brief."))
    system, _, said, last = server.requests[-1].history
    assert said["reasoning_details"] == [
        text | {"text": "Let me", "signature": "signed:Let me"},
        sealed,
        sealed,
    ]
    for message, words in ((system, "Be brief."), (last, "And?")):
        assert message["content"] == [{"type": "text", "text": words, "cache_control": {"type": "ephemeral"}}]


async def test_one_servers_private_fields_do_not_go_to_another(server):
    server.script = [say("Looking.") + REFUND]
    turn = answered((await server.model("chat", "deepseek-chat").complete(HELLO)).message)
    with ProviderServer(fine, like="groq") as other:
        await other.model("chat", "llama-4").complete(after(*turn))
    said = other.requests[0].history[1]
    assert (said["content"], said["tool_calls"][0].keys()) == ("Looking.", {"id", "type", "function"})


async def test_thinking_that_only_the_total_has_is_counted(server):
    usage = {"prompt_tokens": 40, "completion_tokens": 9, "total_tokens": 749}
    server.script = [verbatim(json.dumps({"choices": [{"message": {"content": "Hi"}}], "usage": usage}))]
    assert (await server.model("chat", "gemini-3-pro").complete(HELLO)).usage.output_tokens == 709


@pytest.mark.parametrize("arguments", ['{"order": "o1"}', '{"order": "o', ""])
async def test_a_stream_with_no_finish_reason_ends_well_only_if_its_calls_are_whole(server, arguments):
    asked = {"index": 0, "id": "a", "function": {"name": "refund", "arguments": arguments}}
    server.script = [stream({"tool_calls": [asked]})]
    asking = server.model("chat", max_retries=0).complete(HELLO)
    if arguments.endswith("}"):
        assert (await asking).message.requests == (ToolRequest("a", "refund", arguments),)
    else:
        with pytest.raises(ModelError, match="broke off"):
            await asking


@pytest.mark.parametrize(
    "step",
    [
        invalid(
            "Limit.", "rate_limit_error", status=429, details={"error_code": "enforced_spend_limit_reached"}
        ),
        invalid("Your credit balance is too low to access the API."),
        error(429, "Suspended.", code="exceeded_current_quota_error"),
    ],
)
async def test_a_spend_cap_is_final(server, waits, step):
    server.script = [step]
    with pytest.raises(ModelError, match="quota is used up"):
        await server.model("anthropic").complete(HELLO)
    assert waits == []


@pytest.mark.parametrize(
    ("name", "dialect"),
    [
        ("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "anthropic"),
        ("claude-opus-4-5@20251101", "anthropic"),
        ("anthropic/Claude-Haiku-4.5", "anthropic"),
        ("gpt-5.5", "openai"),
        ("amazon.nova-pro-v1:0", "openai"),
    ],
)
def test_the_dialect_follows_the_model_and_not_its_host(name, dialect):
    assert dialect_for(name) == dialect
