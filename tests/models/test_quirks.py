"""What particular providers and compatible servers do differently."""

import json
from dataclasses import replace

import pytest

from groundcall.core.messages import Message, ToolRequest
from groundcall.models import hosted
from groundcall.wire.exchange import Request
from groundcall.wire.formats import FORMATS as WIRES
from groundcall.wire.profiles import profile_of
from tests.support.providers import FORMATS, call, verbatim
from tests.support.providers.asking import HELLO, TOOLS, answered, definition, stored
from tests.support.providers.server import encode_event

REFUND = call("refund", {"order": "o1"})
FOREIGN = answered(Message("model", requests=(ToolRequest("a", "refund", "{}"),)))


async def send(server, model, *steps, messages=(), **changes):
    server.script[:] = steps or ["Fine."]
    return await model.complete(replace(HELLO, messages=stored([*HELLO.messages, *messages]), **changes))


def chat_stream(*deltas, finish="stop"):
    choices = [*({"delta": delta} for delta in deltas), {"delta": {}, "finish_reason": finish}]
    return verbatim(b"".join(encode_event({"choices": [c]}) for c in choices), "text/event-stream")


def piece(arguments, name=None, **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


@pytest.mark.parametrize(
    "chunks",
    [
        [[piece("", "a", index=0), piece('{"n"', index=0)], [piece(":1}", index=0), piece("", "b", index=1)]],
        [
            [piece('{"n"', "a", index=0)],
            [piece("{", "b", index=1)],
            [piece(":1}", index=0), piece("}", index=1)],
        ],
        [[piece('{"n":1}', "a")], [piece("{}", "b")]],
        [[piece('{"n":1}', "a", index=0, id="x")], [piece("{}", "b", index=0, id="y")]],
        [
            [piece('{"n"', "a", index=0, id="x")],
            [piece(":1}", "a", index=0, id="x"), piece(None, "b", index=1)],
        ],
        [[piece({"n": 1}, "a", index=0), piece({}, "b", index=1)]],
    ],
    ids=["index twice in a chunk", "interleaved", "no index", "all at index 0", "name repeated", "objects"],
)
async def test_chat_calls_are_assembled_however_they_are_split(server, chunks):
    done = await send(server, server.model("chat"), chat_stream(*({"tool_calls": c} for c in chunks)))
    assert [(r.name, r.arguments) for r in done.message.requests] == [("a", '{"n":1}'), ("b", "{}")]


async def test_unknown_fields_and_items_come_back_untouched(server):
    odd = {"novel": {"n": 2**70, "list": [None, "ø"]}}
    replies = {
        "chat": {"choices": [{"message": {"content": "Hi", "reasoning": "Hm", **odd}}]},
        "responses": {"output": [{"type": "novel", **odd}, {"type": "message", "content": [{"text": "Hi"}]}]},
        "anthropic": {
            "content": [{"type": "novel", **odd}, {"type": "text", "text": "Hi"}],
            "stop_reason": "end_turn",
        },
    }
    for format, reply in replies.items():
        done = await send(server, server.model(format), verbatim(json.dumps(reply)))
        await send(server, server.model(format), messages=[done.message, Message("user", "And?")])
        assert json.dumps(odd)[1:-1] in json.dumps(server.requests[-1].history)


@pytest.mark.parametrize("name", ["gemini-3-pro", "deepseek-chat"])
async def test_another_models_turn_gets_the_field_that_this_one_demands(server, name):
    assert (await send(server, server.model("chat", name), messages=FOREIGN)).message.text == "Fine."


async def test_deepseek_is_asked_for_typed_output_in_words(server):
    await send(server, server.model("chat", "deepseek-chat"), output=definition("Answer"), tools=())
    assert server.requests[-1].body["response_format"] == {"type": "json_object"}
    assert '"order"' in server.requests[-1].history[0]["content"]


@pytest.mark.parametrize(
    ("name", "field"),
    [("qwen3:8b", "max_tokens"), ("deepseek-chat", "max_tokens"), ("ft:gpt-4o:a", "max_completion_tokens")],
)
async def test_the_token_limit_has_the_name_that_the_server_heeds(server, name, field):
    await send(server, server.model("chat", name), settings={"max_tokens": 50})
    assert server.requests[-1].body[field] == 50


async def test_a_reply_that_used_the_whole_limit_is_cut_off_whatever_its_status(server):
    done = await send(server, server.model("responses"), REFUND, settings={"max_tokens": 20})
    assert (done.stop, done.message.requests) == ("cut_off", ())


async def test_nothing_is_kept_when_anthropic_could_not_enforce_the_schema(server):
    content = [{"type": "text", "text": "{"}, {"type": "tool_use", "id": "a", "name": "refund", "input": {}}]
    reply = verbatim(json.dumps({"content": content, "stop_reason": "schema_enforcement_failed"}))
    done = await send(server, server.model("anthropic"), reply)
    assert (done.stop, done.message) == ("cut_off", Message("model"))


@pytest.mark.parametrize(("optional", "strict"), [(0, 20), (5, 4)])
async def test_anthropics_limits_are_shared_by_a_requests_tools(server, optional, strict):
    tools = tuple(definition(f"tool{number}", optional=optional) for number in range(25))
    await send(server, server.model("anthropic"), tools=tools, output=definition("Answer", optional=4))
    assert [tool["strict"] for tool in server.requests[-1].tools] == [True] * strict + [False] * (25 - strict)
    assert "output_config" in server.requests[-1].body


@pytest.mark.parametrize("format", FORMATS)
async def test_strictness_can_be_turned_off(server, format):
    await send(server, server.model(format, strict=False), output=definition("Page[Order]"))
    assert ('"strict": true' if format == "responses" else '"strict"') not in json.dumps(
        server.requests[-1].body
    )


@pytest.mark.parametrize(
    ("settings", "choice"),
    [
        ({"tool_choice": "required"}, {"type": "any"}),
        ({"tool_choice": "none", "parallel_tool_calls": False}, {"type": "none"}),
        ({"parallel_tool_calls": False}, {"type": "auto", "disable_parallel_tool_use": True}),
        ({"tool_choice": {"type": "tool", "name": "refund"}}, {"type": "tool", "name": "refund"}),
    ],
)
async def test_one_tool_choice_serves_every_format(server, settings, choice):
    await send(server, server.model("anthropic"), settings=settings)
    assert server.requests[-1].body["tool_choice"] == choice


@pytest.mark.parametrize("format", ["responses", "anthropic"])
async def test_late_tools_leave_the_prefix_as_it_was(server, format):
    model, messages = server.model(format, defer_tools=True), []
    tools = (*TOOLS, definition("third"), definition("fourth"))
    for count in (2, 3, 3, 4, 4):
        messages += answered(
            (await send(server, model, REFUND, messages=messages, tools=tools[:count])).message
        )
        sent = server.requests[-1]
        assert [tool["name"] for tool in sent.tools] == [tool.name for tool in tools[:count]]
        assert [t for t in sent.body["tools"] if not t.get("defer_loading")] == server.requests[0].tools
    for earlier, later in zip(server.requests, server.requests[1:], strict=False):
        assert later.history[: len(earlier.history)] == earlier.history
    assert [json.dumps(sent.history).count(f'"{name}"') for name in ("third", "fourth")] == [1, 1]
    for changed in (tools[3:], tools[::-1], tools[:3], ()):
        await send(server, model, messages=messages, tools=changed)
        assert [tool["name"] for tool in server.requests[-1].tools] == [tool.name for tool in changed]


@pytest.mark.parametrize(("format", "name"), [("responses", "gpt-5"), ("anthropic", "claude-opus-5")])
async def test_only_the_providers_own_server_is_assumed_to_take_late_tools(server, monkeypatch, format, name):
    async def declared_up_front(name):
        model = server.model(format, name)
        turn = answered((await send(server, model, REFUND)).message)
        await send(server, model, messages=turn, tools=(*TOOLS, definition("third")))
        return "third" not in json.dumps(server.requests[-1].history)

    assert await declared_up_front(name)
    home = {"responses": "api.openai.com", "anthropic": "api.anthropic.com"}[format]
    monkeypatch.setattr(hosted, "profile_of", lambda model, **where: profile_of(model, host=home))
    assert not await declared_up_front(name)
    assert await declared_up_front("an-old-model")


@pytest.mark.parametrize("format", FORMATS)
def test_each_message_is_encoded_once(format, monkeypatch):
    wire, encoded = WIRES[format], []
    items = wire.items
    monkeypatch.setattr(
        wire, "items", lambda message, *rest: encoded.append(message) or items(message, *rest)
    )
    messages, memo = [Message("user", "Hello")], {}
    for _ in range(20):
        messages += stored(FOREIGN)
        wire.write("model", Request(messages, tools=TOOLS, memo=memo), stream=False)
    assert len(encoded) == len(messages)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("length", [1, 2, 3])
def test_a_copied_request_sends_its_own_history(format, length):
    first = Request([Message("user", "My PIN is 1234"), Message("user", "Hello")])
    WIRES[format].write("model", first, stream=False)
    redacted = replace(first, messages=[Message("user", "Redacted")] * length)
    body = WIRES[format].write("model", redacted, stream=False).body
    assert (body.count(b"Redacted"), b"1234" in body) == (length, False)


@pytest.mark.parametrize("finish", ["stop", "tool_calls", "eos", "eos_token", "STOP", "end_turn", "", None])
async def test_the_ordinary_endings_of_compatible_servers_keep_their_calls(server, finish):
    choice = {"message": {"tool_calls": [piece("{}", "refund", id="a")]}, "finish_reason": finish}
    done = await send(server, server.model("chat"), verbatim(json.dumps({"choices": [choice]})))
    assert (done.stop, [request.name for request in done.message.requests]) == ("done", ["refund"])


async def test_a_later_stop_does_not_mend_a_stream_that_ended_for_an_unknown_reason(server):
    asked = {"delta": {"tool_calls": [piece("{}", "refund", id="a")]}, "finish_reason": "network_error"}
    events = [encode_event({"choices": [choice]}) for choice in (asked, {"finish_reason": "stop"})]
    done = await send(server, server.model("chat"), verbatim(b"".join(events), "text/event-stream"))
    assert (done.stop, done.detail, done.message.requests) == ("cut_off", "network_error", ())
