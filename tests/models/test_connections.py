"""Addresses, keys, users' own clients, and the life of a pool of connections."""

import base64
import json
import os
import socket
import struct
import subprocess
import sys
import zlib

import pytest

from groundcall.core.errors import ModelError, UsageError
from groundcall.models import AnthropicMessages, OpenAIChat, OpenAIResponses, resolve_model
from groundcall.wire.exchange import Request
from tests.support.providers import FORMATS, KEY, drop, error, replies, say, verbatim
from tests.support.providers import server as loopback
from tests.support.providers.asking import HELLO

STRINGS = {"openai:m": "responses", "openai-chat:qwen3:8b": "chat", "anthropic:m": "anthropic"}


@pytest.fixture
def environment(server, monkeypatch):
    server.script = lambda request: "Hi"
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    return monkeypatch


@pytest.mark.parametrize("string", STRINGS)
async def test_a_model_string_uses_the_sdks_variables(server, environment, string):
    for provider in ("OPENAI", "ANTHROPIC"):
        environment.setenv(f"{provider}_CUSTOM_HEADERS", "X-Team: a:b\nX-Other:c")
        environment.setenv(f"{provider}_API_KEY", f" {KEY}\n")
    environment.setenv("OPENAI_PROJECT_ID", "project")
    model = resolve_model(string)
    assert (await model.complete(HELLO)).message.text == "Hi"
    sent = server.requests[0]
    assert (model.name, sent.format, sent.headers["x-team"]) == (string, STRINGS[string], "a:b")
    assert ("openai-project" in sent.headers) == (model.provider == "openai")
    assert KEY not in repr(model)


async def test_an_anthropic_token_is_a_bearer(server, environment):
    environment.delenv("ANTHROPIC_API_KEY")
    environment.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    await resolve_model("anthropic:m").complete(HELLO)
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("string", STRINGS)
async def test_only_the_providers_own_server_needs_a_key(server, environment, string):
    environment.delenv("OPENAI_API_KEY")
    environment.delenv("ANTHROPIC_API_KEY")
    server.key = None
    await resolve_model(string).complete(HELLO)
    model = resolve_model(string)
    environment.setattr(type(model), "_home", server.url)
    with pytest.raises(ModelError, match=r"needs an API key. Set (OPENAI|ANTHROPIC)_API_KEY"):
        await model.complete(HELLO)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("OPENAI_BASE_URL", "localhost:9", "not an HTTP address"),
        ("OPENAI_BASE_URL", "http://127.0.0.1:port", "not an HTTP address"),
        ("OPENAI_BASE_URL", "http://me:secret@127.0.0.1:9", "both an API key and a login"),
        ("OPENAI_API_KEY", "sk-secret\r\nX-Other: 1", "characters that no key has"),
        ("OPENAI_API_KEY", "“sk-secret”", "characters that no key has"),
        ("OPENAI_CUSTOM_HEADERS", "a b: secret", "OPENAI_CUSTOM_HEADERS"),
    ],
)
async def test_a_mistyped_variable_is_named_and_not_shown(environment, name, value, words):
    environment.setenv(name, value)
    with pytest.raises(ModelError, match=words) as caught:
        await resolve_model("openai:m").complete(HELLO)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("model", ["gpt-4o", "openai:", "gemini:pro", None])
def test_what_names_no_model_is_refused(model):
    with pytest.raises(UsageError, match="openai:"):
        resolve_model(model)


async def test_an_unreachable_server_is_named_without_its_secrets(waits):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://me:password1@127.0.0.1:{unheard.getsockname()[1]}/v1?key=password2"
        with pytest.raises(ModelError, match=r"cannot be reached \(3 attempts\).*is running") as caught:
            await OpenAIChat("m", base_url=url).complete(HELLO)
    assert "password" not in str(caught.value)
    assert min(waits) > 0


async def test_a_proxy_from_the_environment_is_used(server, environment):
    for name in ("NO_PROXY", "no_proxy"):
        environment.delenv(name)
    environment.setenv("http_proxy", server.url)
    await resolve_model("openai:m").complete(HELLO)
    assert server.requests[0].path == f"{server.url}/v1/responses"
    for unusable in ("socks5://127.0.0.1:9", "http://[127.0.0.1"):
        environment.setenv("http_proxy", unusable)
        with pytest.raises(ModelError, match="proxy's address"):
            await resolve_model("openai:m").complete(HELLO)


@pytest.mark.parametrize("format", FORMATS)
async def test_a_connection_is_reused_and_replaced_without_a_pause(server, format, waits):
    server.script[:] = ["One", "Two", "Three", drop(), "Four"]
    for on_text in (None, len, None):
        await server.model(format).complete(HELLO, on_text)
    assert server.connections == 1
    assert (await server.model(format).complete(HELLO)).message.text == "Four"
    assert waits == [0]


async def test_an_error_of_the_listener_is_not_the_networks(server):
    def listen(text):
        raise BrokenPipeError

    server.script[:] = ["Hi"]
    with pytest.raises(BrokenPipeError):
        await server.model().complete(HELLO, listen)


async def test_an_azure_client(server):
    from openai import AzureOpenAI

    server.script[:] = ["Hi"]
    with AzureOpenAI(azure_endpoint=server.url, api_key=KEY, api_version="2026-01-01") as client:
        assert (await OpenAIChat("mine", client=client).complete(HELLO)).message.text == "Hi"
        with pytest.raises(UsageError, match="client of the anthropic package"):
            AnthropicMessages("m", client=client)
        with pytest.raises(UsageError, match="its own address"):
            OpenAIResponses("m", client=client, api_key=KEY)
    assert server.requests[0].path == "/openai/deployments/mine/chat/completions?api-version=2026-01-01"


def frame(kind, payload):
    headers = b"\x0b:event-type\x07" + struct.pack(">H", len(kind)) + kind.encode()
    body = headers + json.dumps(payload).encode()
    whole = struct.pack(">II", len(body) + 16, len(headers))
    whole += struct.pack(">I", zlib.crc32(whole)) + body
    return whole + struct.pack(">I", zlib.crc32(whole))


async def test_a_bedrock_client_whole_and_streamed(server, monkeypatch, waits):
    from anthropic import AsyncAnthropicBedrock

    reply, events, _ = replies.anthropic(say("Hello from afar"), {"model": "m"}, 1, False)
    frames = [frame("chunk", {"bytes": base64.b64encode(json.dumps(e).encode()).decode()}) for e in events]
    throttled = frame("throttlingException", {"message": "Slow down"})
    streams = [verbatim(body, "application/vnd.amazon.eventstream") for body in (throttled, b"".join(frames))]
    server.script[:] = [verbatim(json.dumps(reply)), *streams]
    # Bedrock has paths and a body of its own.
    monkeypatch.setattr(loopback, "PATHS", {"/invoke": "anthropic", "-response-stream": "anthropic"})
    monkeypatch.setattr(server, "refusal_of", lambda request: None)
    async with AsyncAnthropicBedrock(base_url=server.url, api_key=KEY, aws_region="eu-west-1") as client:
        model, deltas = AnthropicMessages("claude", client=client), []
        assert await model.complete(HELLO) == await model.complete(HELLO, deltas.append)
    assert deltas == ["Hello f", "rom afa", "r"]
    assert server.requests[-1].path == "/model/claude/invoke-with-response-stream"


async def test_a_clients_own_headers_and_retries_hold(server, environment, waits):
    from anthropic import Anthropic

    first = await server.model("anthropic").complete(HELLO)
    changed = Request([*HELLO.messages, first.message], instructions="New.")
    server.script = lambda request: error(500)
    client = Anthropic(max_retries=1, default_headers={"anthropic-beta": "mine"})
    with client, pytest.raises(ModelError, match="2 attempts"):
        await AnthropicMessages("m", client=client).complete(changed)
    assert server.requests[-1].headers["anthropic-beta"].startswith("mine,thinking-binding")


PROGRAM = """
import asyncio, gc, os, sys, threading
from groundcall.core.blocking import wait_for
from groundcall.models import resolve_model
from tests.support.providers.asking import HELLO

model = resolve_model("openai:m")
assert not {"aiohttp", "openai", "anthropic"} & sys.modules.keys()

async def ask():
    print((await model.complete(HELLO)).message.text, end="", flush=True)
"""
LIVES = {
    "repeated runs": "for _ in range(3): asyncio.run(ask()); gc.collect()",
    "blocking calls": "for _ in range(3): wait_for(ask())",
    "a loop left open": "loop = asyncio.new_event_loop()\nfor _ in range(3): loop.run_until_complete(ask())",
    "loops closed by hand": """for _ in range(3):
    loop = asyncio.new_event_loop(); loop.run_until_complete(ask()); loop.close(); gc.collect()""",
    "threads": """threads = [threading.Thread(target=asyncio.run, args=[ask()]) for _ in range(3)]
[thread.start() for thread in threads]; [thread.join() for thread in threads]""",
    "a fork": """wait_for(ask())
if os.fork() == 0:
    wait_for(ask()); gc.collect(); sys.exit()
os.wait(); wait_for(ask())""",
}


@pytest.mark.parametrize("life", LIVES)
def test_pools_end_quietly(server, environment, life):
    quiet = ["-W", "ignore:This process:DeprecationWarning"]  # Python's own warning on forking.
    done = subprocess.run(
        [sys.executable, *quiet, "-c", PROGRAM + LIVES[life]],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.stdout, done.stderr, done.returncode) == ("HiHiHi", "", 0)
    assert len(server.requests) == 3
