"""One suite for every format, streamed and not, over every transport."""

import asyncio
import json
from dataclasses import replace

import pytest

from groundcall.core.errors import ModelError, UsageError
from groundcall.core.messages import NOTE_PREFIX, Attachment, Message, ToolRequest, Usage
from groundcall.wire.exchange import Request
from tests.support.providers import (
    FORMATS,
    KEY,
    PDF,
    PNG,
    ProviderServer,
    broken,
    call,
    cut_off,
    drop,
    error,
    refusal,
    say,
    stall,
    verbatim,
)
from tests.support.providers.asking import HELLO, TOOLS, answered, definition, stored

REFUND = call("refund", {"order": "ø1"})


class Line:
    """A server, and one way of asking it."""

    def __init__(self, server, format, streamed, transport):
        self.server, self.format, self.streamed, self.transport = server, format, streamed, transport
        self.deltas, self.clients = [], []

    def model(self, name="test-model", key=KEY, **options):
        if self.transport == "direct":
            return self.server.model(self.format, name, api_key=key, **options)
        package, kind = ("anthropic", "Anthropic") if self.format == "anthropic" else ("openai", "OpenAI")
        kind = getattr(__import__(package), f"Async{kind}" if self.transport == "async-sdk" else kind)
        self.clients.append(kind(base_url=self.server.base_url(self.format), api_key=key))
        return self.server.model(self.format, name, client=self.clients[-1], **options)

    async def ask(self, *steps, request=HELLO, **options):
        self.server.script[:] = steps
        self.deltas.clear()
        return await self.model(**options).complete(request, self.deltas.append if self.streamed else None)

    async def go_on(self, *messages, **changes):
        """Show that the server accepts the conversation continued, and return what it was sent."""
        request = replace(HELLO, messages=stored([*HELLO.messages, *messages]), **changes)
        assert (await self.ask("Fine.", request=request)).message.text == "Fine."
        return self.server.requests[-1]


@pytest.fixture(params=FORMATS)
def format(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def streamed(request):
    return request.param


@pytest.fixture(params=["direct", "async-sdk", "blocking-sdk"])
async def line(request, format, streamed, waits):
    with ProviderServer(reasoning=True) as server:
        line = Line(server, format, streamed, request.param)
        yield line
        for client in line.clients:
            if closing := client.close():
                await closing


async def test_text_and_usage(line):
    done = await line.ask(say("Grüße 👋\nsecond\u2028line"))
    assert (done.message.text, done.stop) == ("Grüße 👋\nsecond\u2028line", "done")
    assert done.usage == Usage(requests=1, input_tokens=100, output_tokens=20, cached_tokens=40)
    assert "".join(line.deltas) == (done.message.text if line.streamed else "")
    assert (len(line.deltas) > 1) == line.streamed


async def test_parallel_calls_are_replayed_with_their_signatures_after_storage(line):
    done = await line.ask(say("One moment.") + REFUND + call("look_up", {"order": "o2"}))
    asked = [(request.name, json.loads(request.arguments)) for request in done.message.requests]
    assert asked == [("refund", {"order": "ø1"}), ("look_up", {"order": "o2"})]
    sent = await line.go_on(*answered(done.message))
    assert sent.results == ["result 0", "result 1"]
    assert "sealed1" in json.dumps(sent.body)
    with pytest.raises(ModelError, match="HTTP 400"):
        await line.go_on(*answered(Message("model", requests=done.message.requests)))


async def test_a_tool_may_be_appended_and_instructions_changed(line):
    turn = answered((await line.ask(REFUND)).message)
    assert "anthropic-beta" not in (await line.go_on(*turn)).headers
    sent = await line.go_on(*turn, tools=(*TOOLS, definition("read_more")))
    assert sent.tools[:2] == line.server.requests[0].tools
    await line.go_on(*turn, instructions="Be brief.")


@pytest.mark.parametrize("call_id", ["", "same"])
async def test_empty_and_reused_ids_each_get_their_own_result(line, call_id):
    twice = call("refund", {"order": "a"}, id=call_id) + call("refund", {"order": "b"}, id=call_id)
    first, second = [(await line.ask(twice)).message for _ in range(2)]
    early = await line.go_on(*answered(first))
    late = await line.go_on(*answered(first), *answered(second))
    assert late.results == ["result 0", "result 1"] * 2
    assert late.history[: len(early.history)] == early.history


async def test_malformed_and_empty_calls_leave_a_history_that_goes_on(line):
    odd = call("refund", '{"order": ') + call("look_up", "") + call("functions.no such", "[1]") + call("")
    done = await line.ask(odd)
    # A whole Anthropic reply has no way to carry half an object.
    half = "{}" if line.format == "anthropic" and not line.streamed else '{"order": '
    assert [request.arguments for request in done.message.requests] == [half, "{}", "[1]", "{}"]
    assert len((await line.go_on(*answered(done.message))).results) == 4


async def test_an_empty_reply_notes_and_consecutive_users(line):
    empty = (await line.ask(say(""))).message
    sent = await line.go_on(empty, Message("note", "Approved."), Message("user", "And?"))
    assert sent.user_texts == ["Hello", NOTE_PREFIX + "Approved.", "And?"]


async def test_a_history_from_any_format_goes_on(line):
    for other in FORMATS:
        line.server.script[:] = [say("Checking.") + call("refund", {"order": "a"}, id=f"{other}{'_1' * 9}")]
        done = await line.server.model(other).complete(HELLO)
        sent = await line.go_on(*answered(done.message), Message("user", "Thanks"))
        assert ("sealed" in json.dumps(sent.body)) == (other == line.format)
        assert "Checking." in json.dumps(sent.body)


async def test_every_call_gets_exactly_one_result(line):
    first, second = ToolRequest("a.b:0", "refund", "{}"), ToolRequest("x" * 90, "refund", "{}")
    sent = await line.go_on(
        Message("tool", "stray", answers=first),
        Message("model", requests=(first, second)),
        Message("tool", "for the second", answers=second),
        Message("tool", "again", answers=second),
        Message("user", "Hello?"),
    )
    assert sent.results[0] == "for the second"
    assert [json.loads(text)["status"] for text in sent.results[1:]] == ["unknown"]
    assert sent.user_texts == ["Hello", "Hello?"]


@pytest.mark.parametrize(
    ("step", "stop", "text"),
    [
        (refusal("No."), "refusal", "No."),
        (cut_off(say("So") + REFUND), "cut_off", "So"),
        (cut_off(REFUND), "cut_off", ""),
    ],
)
async def test_a_stopped_reply_has_no_requests(line, step, stop, text):
    done = await line.ask(step)
    assert (done.stop, done.message.text, done.message.requests) == (stop, text, ())
    assert done.detail
    assert done.usage.output_tokens == 20
    await line.go_on(done.message)
    await line.go_on(done.message, Message("user", "Go on"))


async def test_typed_output_settings_and_attachments(line):
    files = (Attachment("image/png", PNG), Attachment("application/pdf", PDF))
    linked = Attachment("image/jpeg", url="https://example.com/a.jpg")
    output = definition("Answer")
    request = Request(
        [Message("system", "In French."), Message("user", "Read these", (*files, linked))],
        instructions="Be brief.",
        output=output,
        settings={"max_tokens": 50, "temperature": 0, "tool_choice": "auto"},
    )
    await line.ask("{}", request=request)
    body = line.server.requests[-1].body
    limit, shape = {
        "responses": lambda: (body["max_output_tokens"], body["text"]["format"]),
        "chat": lambda: (body["max_tokens"], body["response_format"]["json_schema"]),
        "anthropic": lambda: (body["max_tokens"], body["output_config"]["format"]),
    }[line.format]()
    assert (limit, body["temperature"]) == (50, 0)
    assert shape["schema"] == output.compiled(line.model().provider).schema
    for part in ("iVBORw0KGgo=", "JVBERi0xLjcK", linked.url, "Be brief.", "In French."):
        assert part in json.dumps(body)


@pytest.mark.parametrize("settings", [{"tools": []}, {"stream": True}, {"temperature": object()}])
async def test_settings_that_cannot_be_sent(line, settings):
    with pytest.raises(UsageError, match="settings"):
        await line.ask(request=replace(HELLO, settings=settings))


async def test_passing_failures_are_retried_as_the_provider_asks(line, waits):
    limited = error(429, headers={"retry-after": "7"})
    finer = error(529, headers={"retry-after": "7", "retry-after-ms": "250"})
    done = await line.ask(limited, finer, error(500), drop(), "At last.", max_retries=4)
    assert done.message.text == "At last."
    assert waits[:2] == [7, 0.25]
    assert 1.5 <= waits[2] <= 2 < 3 <= waits[3] <= 4


@pytest.mark.parametrize(
    ("step", "attempts", "words"),
    [
        (error(500), 3, r"HTTP 500 \(3 attempts\).*Try again later"),
        (error(429, code="insufficient_quota"), 1, "quota is used up"),
        (error(429, code="project_spend_limit_exceeded"), 1, "quota is used up"),
        (error(429, headers={"retry-after": "3600"}), 1, "in 3600 seconds"),
        (error(503, headers={"x-should-retry": "false"}), 1, "HTTP 503"),
        (error(400, code="context_length_exceeded"), 1, "start a new conversation"),
        (error(307, headers={"location": "/v1/messages"}), 1, "redirect"),
        (verbatim('[{"error": {"message": "Bad {field}"}}]', status=400), 1, r"400: Bad \{field\}\."),
        (verbatim("<h1>Bad\n\x1b[2Jgateway</h1>", "text/html", status=502), 3, r"Bad \[2Jgateway"),
        (verbatim("<html>Sign in</html>", "text/html"), 1, "not in the .* format.*base URL"),
        (verbatim("{}"), 1, "not in the .* format"),
        (verbatim('{"error": {"message": "No capacity"}}'), 1, "No capacity"),
    ],
)
async def test_failures_give_one_clear_error(line, step, attempts, words):
    with pytest.raises(ModelError, match=words):
        await line.ask(step, step, step, step)
    assert len(line.server.requests) == attempts


async def test_a_wrong_key_or_model_is_named_without_the_secret(line):
    with pytest.raises(ModelError, match=r"401.*Check the API key") as caught:
        await line.ask(key="sk-wrong-secret")
    assert "wrong-secret" not in str(caught.value)
    with pytest.raises(ModelError, match=r"no-such-model.*Check the model's name"):
        await line.ask(name="no-such-model")
    assert len(line.server.requests) == 2


@pytest.mark.parametrize("how", ["dropped", "ended", "error"])
async def test_a_broken_reply_is_retried_only_until_text_was_delivered(line, how):
    done = await line.ask(broken(REFUND, how), "Again.")
    assert (done.message.text, done.message.requests) == ("Again.", ())
    if line.streamed:
        with pytest.raises(ModelError, match=r"broke off|Overloaded"):
            await line.ask(broken(say("Half") + REFUND, how), "Again.")
        assert (line.deltas, len(line.server.script)) == (["Half"], 1)


async def test_a_silent_server_times_out(line):
    with pytest.raises(ModelError, match=r"silent for 0\.05 seconds"):
        await line.ask(stall(), timeout=0.05, max_retries=0)


async def test_cancelling_is_not_an_error(line):
    asking = asyncio.create_task(line.ask(stall()))
    while not line.server.requests:
        await asyncio.wait([asking], timeout=0.01)
    asking.cancel()
    with pytest.raises(asyncio.CancelledError):
        await asking


async def test_an_oversized_reply_is_refused(line, monkeypatch):
    monkeypatch.setattr("groundcall.models.reply_reader.MAX_REPLY_BYTES", 2**20)
    huge = verbatim(b" " * 2**21, "text/event-stream" if line.streamed else "application/json")
    with pytest.raises(ModelError, match="more than 1 MiB"):
        await line.ask(huge)
