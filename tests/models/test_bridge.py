"""Gemini, Vertex and Converse through pydantic-ai and their real SDKs, on loopback."""

import asyncio
import base64
import json
import os
import subprocess
import sys
import threading

import pytest
from pydantic import BaseModel

from groundcall import Agent, Attachment, ModelError, tool
from groundcall.core.errors import UsageError
from groundcall.core.messages import Message, ToolRequest
from groundcall.models import PydanticAI, resolve_model
from groundcall.wire.exchange import Definition, Request
from groundcall.wire.history import read_history
from tests.support.bridged import NAMES, THOUGHT, BridgedServer, Refusal, Turn, environment

pytestmark = pytest.mark.heavy("pydantic-ai, google-genai and boto3")

HELLO = Request([Message("user", "Hello")])
PNG = Attachment("image/png", b"\x89PNG\r\n\x1a\n\xfb\xff pixels")
PRICE = Definition("price", "Price it.", {"type": "object", "properties": {"item": {"type": "string"}}})
ASK = ToolRequest("c1", "price", '{"item":"tea"}')
TEA = ("price", {"item": "tea"})

on_both = pytest.mark.parametrize("api", ["gemini", "converse"])
streamed_or_not = pytest.mark.parametrize("on_text", [None, len], ids=["whole", "streamed"])


@pytest.fixture
def server(monkeypatch):
    with BridgedServer() as server:
        for name in list(os.environ):
            if name.startswith(("AWS_", "GOOGLE_", "GEMINI_")):
                monkeypatch.delenv(name)
        for name, value in environment(server.url).items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def priced():
    return []


@pytest.fixture
def price(priced):
    @tool(effect="read")
    def price(item: str, count: int = 1) -> dict:
        """Price an item."""
        priced.append((item, count))
        return {"total": 3 * count}

    return price


def sent(server):
    return json.dumps(server.bodies[-1])


def has(server, attachment):
    return any(
        code(attachment.data).decode() in sent(server)
        for code in (base64.b64encode, base64.urlsafe_b64encode)
    )


@pytest.mark.parametrize("api", NAMES)
@pytest.mark.parametrize("way", ["run", "arun", "stream"])
def test_a_run_with_parallel_calls(server, price, priced, ledger_path, api, way):
    server.script = [Turn(calls=[TEA, ("price", {"item": "jam", "count": 2})]), Turn("It comes to 9.")]
    agent = Agent(f"pydantic-ai:{NAMES[api]}", tools=[price], instructions="Be brief.", ledger=ledger_path)

    if way == "stream":
        run = list(agent.stream("Tea and two jams?"))[-1]
    else:
        run = agent.run("Tea and two jams?") if way == "run" else asyncio.run(agent.arun("Tea and two jams?"))

    assert (run.status, run.text, sorted(priced)) == ("completed", "It comes to 9.", [("jam", 2), ("tea", 1)])
    assert (run.usage.input_tokens, run.usage.cached_tokens, run.usage.output_tokens) == (200, 120, 40)
    assert sent(server).count("Be brief.") == 1
    assert base64.b64encode(b"\xfb\xff sealed 0").decode()[4:] in sent(server)
    # What the SDK sent is read back as the same conversation.
    history = read_history(server.bodies[-1].get("contents") or server.bodies[-1]["messages"])
    assert [each.role for each in history] == ["user", "model", "tool", "tool"]
    assert [(json.loads(each.answers.arguments)["item"], each.failed) for each in history[2:]] == [
        ("tea", False),
        ("jam", False),
    ]


@on_both
async def test_text_arrives_in_pieces_without_the_reasoning(server, api):
    server.script, pieces = [Turn("One two three")], []
    completion = await PydanticAI(NAMES[api]).complete(HELLO, pieces.append)
    assert (pieces, completion.message.text) == (["One ", "two ", "three"], "One two three")


@on_both
async def test_an_error_of_the_listener_stays_its_own(server, api):
    server.script = [Turn("One two")]
    with pytest.raises(KeyError, match="One"):
        await PydanticAI(NAMES[api]).complete(HELLO, {}.__getitem__)


@on_both
def test_a_named_model_serves_any_number_of_event_loops(server, api):
    server.script = [Turn("Hi")] * 3
    model = PydanticAI(NAMES[api], max_retries=0)
    assert [asyncio.run(model.complete(HELLO)).message.text for _ in range(3)] == ["Hi"] * 3


def test_a_model_object_outlives_an_event_loop(server):
    from pydantic_ai.models import infer_model

    server.script = [Turn("Hi")] * 6
    model = PydanticAI(infer_model(NAMES["gemini"]))
    assert [asyncio.run(model.complete(HELLO)).message.text for _ in range(3)] == ["Hi"] * 3


class Quote(BaseModel):
    total: int
    remark: str = "none"


@on_both
@pytest.mark.parametrize("has_tools", [False, True])
def test_typed_output(server, price, ledger_path, api, has_tools):
    server.script = [Turn('```json\n{"total": 3}\n```' if has_tools else '{"total": 3}')]
    agent = Agent(
        PydanticAI(NAMES[api]), tools=[price] if has_tools else [], output=Quote, ledger=ledger_path
    )

    assert agent.run("Tea?").output == Quote(total=3)
    is_enforced = "responseJsonSchema" in sent(server) or "outputConfig" in sent(server)
    assert (is_enforced, "JSON alone" in sent(server)) == (not has_tools, has_tools)


@on_both
async def test_files_of_the_user_and_of_a_tool_are_sent(server, api):
    pdf, rows = Attachment("application/pdf", b"%PDF-1.7 scan"), Attachment("text/csv", b"sku,tea_77")
    answer = Message("tool", "Found.", (PNG, rows), answers=ASK)
    history = [
        Message("user", "", (pdf, Attachment("text/plain", b"my list"))),
        Message("model", requests=(ASK,)),
    ]
    server.script = [Turn("Seen.")]

    await PydanticAI(NAMES[api]).complete(Request([*history, answer], tools=(PRICE,)))

    assert (has(server, pdf), has(server, PNG), "my list" in sent(server)) == (True, True, True)
    read = read_history(server.bodies[-1].get("contents") or server.bodies[-1]["messages"])
    assert [each.role for each in read if "tea_77" in each.text] == ["tool"]


@on_both
async def test_a_url_is_never_fetched_from_this_machine(server, api):
    linked = Message("user", "Look", (Attachment("image/png", url=f"{server.url}/parcel.png"),))
    model, server.script = PydanticAI(NAMES[api]), [Turn("Hi")]
    with pytest.raises(ModelError, match="bytes") as caught:
        await model.complete(Request([linked]))
    assert (caught.value.kind, server.bodies) == ("attachment", [])

    await model.complete(Request([linked, Message("user", "Never mind")]))
    assert "cannot be shown" in sent(server)


@pytest.mark.parametrize(("api", "url"), [("vertex", "gs://files/a.png"), ("converse", "s3://files/a.png")])
async def test_a_file_in_the_providers_storage_goes_by_its_url(server, api, url):
    server.script = [Turn("Hi")]
    await PydanticAI(NAMES[api]).complete(
        Request([Message("user", "Look", (Attachment("image/png", url=url),))])
    )
    assert url in sent(server)


@pytest.mark.parametrize("media_type", ["image/tiff", "application/zip", "audio/x-unheard"])
async def test_a_file_that_converse_does_not_take_is_named_as_the_cause(server, media_type):
    with pytest.raises(ModelError) as caught:
        await PydanticAI(NAMES["converse"]).complete(
            Request([Message("user", "Look", (Attachment(media_type, b"x"),))])
        )
    assert (caught.value.kind, server.bodies) == ("attachment", [])


@streamed_or_not
@pytest.mark.filterwarnings("ignore:.*not a valid FinishReason")
@pytest.mark.parametrize(
    ("api", "reason", "ending"),
    [
        ("gemini", "MAX_TOKENS", "cut_off"),
        ("gemini", "MALFORMED_FUNCTION_CALL", "cut_off"),
        ("gemini", "OTHER", "cut_off"),
        ("gemini", "FINISH_REASON_UNSPECIFIED", "cut_off"),
        ("gemini", "NEVER_HEARD_OF", "cut_off"),
        ("gemini", "SAFETY", "refusal"),
        ("converse", "max_tokens", "cut_off"),
        ("converse", "malformed_tool_use", "cut_off"),
        ("converse", "never_heard_of", "cut_off"),
        ("converse", "guardrail_intervened", "refusal"),
    ],
)
async def test_no_call_comes_from_a_reply_that_did_not_end_normally(server, api, reason, ending, on_text):
    server.script = [Turn("So", [TEA], reason)]
    completion = await PydanticAI(NAMES[api]).complete(HELLO, on_text)
    assert (completion.stop, completion.detail, completion.message) == (
        ending,
        reason,
        Message("model", "So"),
    )


@on_both
async def test_a_reply_with_no_finish_reason_is_not_whole(server, waits, api):
    model = PydanticAI(NAMES[api])
    server.script = [Turn(calls=[TEA], reason="")] * 2 + [Turn("So", [TEA], reason=""), Turn("Unreached")]
    assert (await model.complete(HELLO)).stop == "cut_off"
    # A stream is tried again, until some of its text has been delivered.
    with pytest.raises(ModelError, match=r"broke off.*2 attempts"):
        await model.complete(HELLO, len)


TOO_LONG = "The input token count (9) exceeds the maximum number of tokens allowed (8)."


@streamed_or_not
@pytest.mark.parametrize(
    ("api", "refusal", "kind", "attempts"),
    [
        ("gemini", Refusal(TOO_LONG, 400, "INVALID_ARGUMENT"), "too_long", 1),
        ("gemini", Refusal("Unable to process input image.", 400, "INVALID_ARGUMENT"), "attachment", 1),
        ("gemini", Refusal("Key dummy-google-key is suspended.", 403, "PERMISSION_DENIED"), None, 1),
        ("gemini", Refusal("The model is overloaded.", 503, "UNAVAILABLE"), None, 3),
        (
            "converse",
            Refusal("Input is too long for requested model.", 400, "ValidationException"),
            "too_long",
            1,
        ),
        ("converse", Refusal("Could not process image", 400, "ValidationException"), "attachment", 1),
        ("converse", Refusal("x-amz-security-token:dummy-token", 403, "InvalidSignatureException"), None, 1),
        ("converse", Refusal("Too many requests.", 429, "ThrottlingException"), None, 3),
    ],
)
async def test_errors(server, waits, api, refusal, kind, attempts, on_text):
    server.script = [refusal] * 4
    with pytest.raises(ModelError) as caught:
        await PydanticAI(NAMES[api]).complete(HELLO, on_text)

    error = caught.value
    assert (error.status, error.code, error.kind) == (refusal.status, refusal.code, kind)
    assert len(server.bodies) == attempts
    assert str(error).startswith(f"pydantic-ai:{NAMES[api]} answered HTTP {refusal.status}")
    assert "dummy" not in str(error)


@streamed_or_not
async def test_a_prompt_that_gemini_blocks_is_filtered(server, on_text):
    server.script = [{"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}]
    with pytest.raises(ModelError) as caught:
        await PydanticAI(NAMES["gemini"]).complete(HELLO, on_text)
    assert (caught.value.kind, caught.value.code) == ("filtered", "PROHIBITED_CONTENT")


@on_both
async def test_a_silent_server_times_out(server, api):
    server.script = [released := threading.Event()]
    try:
        with pytest.raises(ModelError, match="was silent"):
            await PydanticAI(NAMES[api], timeout=0.3, max_retries=0).complete(HELLO)
    finally:
        released.set()


async def test_claude_on_bedrock_has_its_dialect_and_cache_and_can_do_without_strict(server, caplog):
    model, request = PydanticAI(NAMES["converse"]), Request(HELLO.messages, "Be brief.", (PRICE,))
    server.script = [Refusal("The compiled grammar is too large."), Turn("Hi"), Turn("Hi")]
    await model.complete(request)
    await model.complete(request)

    tools = [body["toolConfig"]["tools"][0]["toolSpec"] for body in server.bodies]
    assert [each.get("strict") for each in tools] == [True, None, None]
    assert (model.provider, tools[0]["inputSchema"]["json"].get("required") or []) == ("anthropic", [])
    assert "cachePoint" in sent(server)
    assert caplog.text.count("goes on without strict schemas") == 1


@on_both
def test_a_forced_choice_holds_until_the_first_call(server, price, ledger_path, api):
    server.script = [Turn(calls=[TEA]), Turn("3.")]
    settings = {"tool_choice": "required", "max_tokens": 321}
    Agent(PydanticAI(NAMES[api]), tools=[price], settings=settings, ledger=ledger_path).run("Tea?")
    assert ['"any"' in json.dumps(body["toolConfig"]).lower() for body in server.bodies] == [True, False]
    assert "321" in sent(server)


@on_both
@pytest.mark.parametrize("tools", [(), (PRICE,)])
async def test_another_models_untidy_history_is_accepted(server, api, tools):
    first, second = ToolRequest("", "no such.tool", "{oops"), ToolRequest("a b", "price", "{}")
    outdated = {"system": NAMES[api].partition(":")[0], "response": {"kind": "of another release"}}
    history = [
        Message("system", "Be kind."),
        Message("user", "Tea?"),
        Message("model", requests=(first, second), format="chat", raw={"reasoning_content": "private"}),
        Message("tool", "", answers=second),
        Message("note", "The call was denied."),
        Message("model"),
        Message("user", "Well?"),
        Message("model", requests=(ASK,), format="pydantic-ai", raw=outdated),
        Message("tool", "3", answers=ASK),
        Message("tool", "stray", answers=ASK),
    ]
    server.script = [Turn("Hi")]
    assert (await PydanticAI(NAMES[api]).complete(Request(history, tools=tools))).message.text == "Hi"
    found = [
        words in sent(server) for words in ("No result was recorded", "[groundcall]", "private", "stray")
    ]
    assert found == [True, True, False, False]


CHILD = """
import sys
from groundcall import Agent, tool

@tool(effect="read")
def price(item: str, count: int = 1) -> dict:
    "Price an item."
    return {"total": 3 * count}

print(Agent(sys.argv[1], tools=[price], ledger=sys.argv[2]).run("And jam?", conversation="c").text)
"""


@pytest.mark.parametrize(
    ("api", "then"), [("gemini", "gemini"), ("converse", "converse"), ("gemini", "converse")]
)
def test_a_stored_conversation_goes_on_in_another_process(server, price, ledger_path, api, then):
    server.script = [Turn(calls=[TEA]), Turn("3."), Turn(calls=[("price", {"item": "jam"})]), Turn("Also 3.")]
    list(Agent(PydanticAI(NAMES[api]), tools=[price], ledger=ledger_path).stream("Tea?", conversation="c"))

    command = [sys.executable, "-c", CHILD, f"pydantic-ai:{NAMES[then]}", str(ledger_path)]
    child = subprocess.run(command, capture_output=True, text=True, check=False)

    assert (child.stdout, child.stderr) == ("Also 3.\n", "")
    signatures = [base64.b64encode(each).decode()[4:] in sent(server) for each in server.signed]
    assert signatures == [api == then, api == then, True, False]
    read = read_history(server.bodies[-1].get("contents") or server.bodies[-1]["messages"])
    assert not any(THOUGHT in each.text for each in read if each.role != "model")


async def test_mistral_gets_ids_and_roles_that_it_takes():
    import httpx2
    from pydantic_ai.models.mistral import MistralModel
    from pydantic_ai.providers.mistral import MistralProvider

    history = [*HELLO.messages, Message("model", requests=(ASK,)), Message("tool", "3", answers=ASK)]
    bodies = []

    def answer(request):
        bodies.append(json.loads(request.content))
        if [each["role"] for each in bodies[-1]["messages"][-2:]] == ["tool", "user"]:
            return httpx2.Response(400, json={"message": "Unexpected role 'user' after role 'tool'"})
        choice = {"index": 0, "message": {"role": "assistant", "content": "3."}, "finish_reason": "stop"}
        usage = {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9}
        reply = {"id": "1", "object": "chat.completion", "model": "m", "created": 1, "usage": usage}
        return httpx2.Response(200, json=reply | {"choices": [choice]})

    client = httpx2.AsyncClient(transport=httpx2.MockTransport(answer), timeout=60)
    provider = MistralProvider(api_key="dummy", http_client=client)
    model = PydanticAI(MistralModel("mistral-large-latest", provider=provider))
    completion = await model.complete(Request([*history, Message("note", "Approved.")], tools=(PRICE,)))

    messages = bodies[-1]["messages"]
    assert [each["role"] for each in messages] == ["user", "assistant", "tool", "assistant", "user"]
    assert messages[1]["tool_calls"][0]["id"] == messages[2]["tool_call_id"]
    assert len(messages[2]["tool_call_id"]) == 9
    assert (model.name, completion.usage.total_tokens) == ("pydantic-ai:mistral:mistral-large-latest", 9)


def test_pydantic_ais_stand_ins_work(price, priced, ledger_path):
    from pydantic_ai.models.test import TestModel

    run = Agent(PydanticAI(TestModel(custom_output_text="Fine.")), tools=[price], ledger=ledger_path).run(
        "Hi"
    )
    assert (run.text, len(priced)) == ("Fine.", 1)


async def test_a_fallback_model_moves_on_and_reports_its_last_error(server):
    from pydantic_ai.models.fallback import FallbackModel

    model = PydanticAI(FallbackModel(NAMES["gemini"], NAMES["converse"]), max_retries=0)
    server.script = [Refusal("Busy", 503), Turn("Hi"), Refusal("Busy", 503), Refusal("Input is too long.")]
    assert (await model.complete(HELLO)).message.text == "Hi"
    with pytest.raises(ModelError) as caught:
        await model.complete(HELLO)
    assert caught.value.kind == "too_long"


@pytest.mark.parametrize("name", ["pydantic-ai", "pydantic-ai:gemini", "pydantic-ai:google:"])
def test_a_name_needs_its_provider(name):
    with pytest.raises(UsageError, match="PROVIDER:NAME"):
        resolve_model(name)


async def test_a_missing_key_or_an_unknown_provider_is_a_model_error(server, monkeypatch):
    monkeypatch.delenv("GOOGLE_API_KEY")
    with pytest.raises(ModelError, match="GOOGLE_API_KEY"):
        await PydanticAI(NAMES["gemini"]).complete(HELLO)
    with pytest.raises(ModelError, match="Unknown model"):
        await PydanticAI("nobody:nothing").complete(HELLO)
