"""The official SDKs' types as a second opinion, on what we send and on what the loopback server answers."""

import importlib
from dataclasses import replace

import pytest
from pydantic import TypeAdapter

from groundcall.core.messages import Attachment, Message
from groundcall.wire import anthropic
from groundcall.wire.exchange import Request
from tests.support.providers import FORMATS, PDF, PNG, call, replies, say
from tests.support.providers.asking import TOOLS, answered, definition

TURN = say("One moment.") + call("refund", {"order": "o1"})
TYPES = {
    "responses": (
        "openai.types.responses.response_create_params:ResponseCreateParamsNonStreaming",
        "openai.types.responses:Response",
    ),
    "chat": (
        "openai.types.chat.completion_create_params:CompletionCreateParamsNonStreaming",
        "openai.types.chat:ChatCompletion",
    ),
    "anthropic": (
        "anthropic.types.beta.message_create_params:MessageCreateParamsNonStreaming",
        "anthropic.types:Message",
    ),
}


def check(name, value):
    module, _, attribute = name.partition(":")
    adapter = TypeAdapter(getattr(importlib.import_module(module), attribute))
    drain(adapter.validate_python(value))


def drain(value):
    """The SDKs declare lists as `Iterable`, which pydantic checks only as they are read."""
    if isinstance(value, dict | list) or hasattr(value, "__next__"):
        for member in value.values() if isinstance(value, dict) else value:
            drain(member)


@pytest.mark.parametrize("format", FORMATS)
async def test_requests_and_replies_have_the_sdks_types(server, format):
    files = (Attachment("image/png", PNG), Attachment("application/pdf", PDF), Attachment("text/csv", b"c"))
    request = Request([Message("user", "Hi", files)], "Be brief.", TOOLS, definition("Answer"), cache_key="k")
    server.script[:] = [TURN, "Done."]
    model = server.model(format, defer_tools=True)
    messages = [*request.messages, *answered((await model.complete(request)).message)]
    await model.complete(replace(request, messages=messages, tools=(*TOOLS, definition("late"))))
    check(TYPES[format][0], server.requests[-1].body)
    check(TYPES[format][1], getattr(replies, format)(TURN, {"model": "m"}, 1, True)[0])


def test_the_anthropic_version_is_not_ahead_of_the_sdks():
    from anthropic import Anthropic

    with Anthropic(api_key="unused") as client:
        assert client.default_headers["anthropic-version"] >= anthropic.VERSION
