"""An error says when the conversation itself was refused, and a tool's files reach the model."""

import json

import pytest

from groundcall import Attachment, ModelError
from groundcall.core.messages import NOTE_PREFIX, Message, ToolRequest, Usage
from groundcall.wire.exchange import Request
from tests.support.providers import FORMATS, PDF, PNG, ProviderServer, verbatim
from tests.support.providers.asking import HELLO, TOOLS


async def error_from(model, request=HELLO):
    with pytest.raises(ModelError) as caught:
        await model.complete(request)
    return caught.value


@pytest.mark.parametrize("format", FORMATS)
async def test_a_conversation_past_the_context_is_too_long(format):
    with ProviderServer(["Hi."], context=500) as server:
        model = server.model(format)
        error = await error_from(model, Request([Message("user", "word " * 500)]))
        assert (await model.complete(HELLO)).message.text == "Hi."
    code = "invalid_request_error" if format == "anthropic" else "context_length_exceeded"
    assert (error.kind, error.status, error.code) == ("too_long", 400, code)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("media_type", ["image/png", "image/tiff", "application/pdf", "application/zip"])
async def test_a_corrupt_or_unsupported_file_is_named_as_the_cause(server, format, media_type):
    request = Request([Message("user", "See.", attachments=(Attachment(media_type, b"junk"),))])
    assert (await error_from(server.model(format), request)).kind == "attachment"
    known_before = format == "anthropic" and media_type in ("image/tiff", "application/zip")
    assert len(server.requests) == (0 if known_before else 1)


async def test_an_older_file_that_the_format_cannot_take_is_left_out(server):
    server.script = ["Yes."]
    scan = Message("user", "See.", attachments=(Attachment("image/tiff", b"II*"),))
    await server.model("anthropic").complete(Request([scan, Message("model", "Seen."), *HELLO.messages]))
    assert server.requests[0].files == []
    assert "cannot be shown" in json.dumps(server.requests[0].history)


@pytest.mark.parametrize("format", ["responses", "chat"])
async def test_a_filtered_prompt(format):
    with ProviderServer(filtered="Hello") as server:
        error = await error_from(server.model(format))
    assert (error.kind, error.status, error.code) == ("filtered", 400, "content_filter")


LLAMA = {"code": 400, "type": "exceed_context_size_error", "message": "request exceeds the available size"}
ROUTED = {"code": 400, "message": "Provider returned error", "metadata": {"raw": "prompt is too long"}}
GEMINI = {"code": 400, "status": "INVALID_ARGUMENT", "message": "The input token count (9) exceeds 8."}


@pytest.mark.parametrize(
    ("status", "body", "kind", "code"),
    [
        (400, {"error": LLAMA}, "too_long", "exceed_context_size_error"),
        (400, {"error": ROUTED}, "too_long", "400"),
        (400, [{"error": GEMINI}], "too_long", "INVALID_ARGUMENT"),
        (400, {"message": "Input is too long for requested model."}, "too_long", None),
        (413, "<html>Request Entity Too Large</html>", "too_long", None),
        (200, {"error": {"code": "context_length_exceeded"}}, "too_long", "context_length_exceeded"),
        (500, {"error": {"message": "image input is not supported"}}, "attachment", None),
        (403, {"error": {"code": 403, "message": "Your input was flagged for x"}}, "filtered", "403"),
        (400, {"error": {"code": "invalid_value", "message": "seed is no number"}}, None, "invalid_value"),
        (401, {"error": {"message": "This key has no long context window."}}, None, None),
    ],
)
async def test_the_errors_of_other_servers_are_read_and_not_retried(server, status, body, kind, code):
    server.script = [verbatim(body if isinstance(body, str) else json.dumps(body), status=status)]
    error = await error_from(server.model("chat"))
    assert (error.kind, error.code, error.status) == (kind, code, None if status == 200 else status)
    assert len(server.requests) == 1


async def test_tokens_written_to_the_cache_are_counted(server):
    usage = {"input_tokens": 5, "cache_read_input_tokens": 70, "cache_creation_input_tokens": 300}
    server.script = [verbatim(json.dumps({"content": [], "stop_reason": "end_turn", "usage": usage}))]
    spent = (await server.model("anthropic").complete(HELLO)).usage
    assert spent + spent == Usage(2, input_tokens=750, cached_tokens=140, cache_write_tokens=600)


@pytest.mark.parametrize("format", FORMATS)
async def test_the_files_of_a_result_are_sent_and_never_as_the_user(server, format):
    first, second = ToolRequest("a", "look_up", "{}"), ToolRequest("b", "look_up", "{}")
    files = (Attachment("image/png", PNG), Attachment("text/csv", b"total\n7"))
    messages = [
        Message("user", "Hello"),
        Message("model", requests=(first, second)),
        Message("tool", "one", answers=first, attachments=files),
        Message("tool", "", answers=second, attachments=(Attachment("application/pdf", PDF),)),
    ]
    server.script = ["Seen.", "Bye."]
    model, memo = server.model(format), {}
    await model.complete(Request(messages, tools=TOOLS, memo=memo))
    await model.complete(Request([*messages, Message("model", "Seen."), *HELLO.messages], memo=memo))

    for sent in server.requests:
        assert [data for _, data in sent.files if data != b"total\n7"] == [PNG, PDF]
        assert sent.results[0].startswith("one")
        assert all(text == "Hello" or text.startswith(NOTE_PREFIX) for text in sent.user_texts)
        assert ("text/csv", b"total\n7") in sent.files or "total\\n7" in json.dumps(sent.history)
