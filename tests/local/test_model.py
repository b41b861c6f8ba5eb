"""The local model's server, on the 360M model, which starts in a second."""

import json
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request
from urllib.parse import urlsplit

import pytest

from groundcall.core.errors import MissingExtraError, ModelError, UsageError
from groundcall.core.messages import Message
from groundcall.models import resolve_model
from groundcall.models.local import LocalModel
from groundcall.wire.exchange import Definition, Request
from tests.support.providers import FORMATS
from tests.support.providers.asking import TOOLS

SMALL = "HuggingFaceTB/SmolLM2-360M-Instruct"
FRANCE = [Message("user", "What is the capital of France?")]
heavy = pytest.mark.heavy("the 'local' extra and a download of 0.7 GB")


def short(messages=FRANCE, **fields):
    return Request(messages, settings={"max_tokens": 16}, **fields)


def test_a_missing_extra_is_named_and_nothing_stands_in(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    with pytest.raises(MissingExtraError, match=r"groundcall\[local\]"):
        resolve_model("local")


def test_an_unknown_format_is_refused():
    with pytest.raises(UsageError, match="responses, chat, anthropic"):
        LocalModel(format="gemini")


@heavy
@pytest.mark.parametrize("format", FORMATS)
async def test_it_answers_streamed_and_not_whatever_proxy_is_set(format, monkeypatch):
    model = LocalModel(SMALL, format=format)
    model.start()
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:9")
    pieces = []

    streamed, whole = await model.complete(short(), pieces.append), await model.complete(short())

    assert "Paris" in whole.message.text
    assert "".join(pieces) == streamed.message.text
    assert len(pieces) > 1
    assert whole.usage.input_tokens > 0


@heavy
@pytest.mark.parametrize("format", FORMATS)
async def test_a_reply_that_the_limit_ends_is_cut_off(format):
    completion = await LocalModel(SMALL, format=format).complete(Request(FRANCE, settings={"max_tokens": 2}))
    assert completion.stop == "cut_off"


@heavy
@pytest.mark.parametrize("format", FORMATS)
async def test_typed_output_is_enforced(format):
    schema = {"type": "object", "properties": {"city": {"enum": ["Paris", "Rome"]}}, "required": ["city"]}
    request = Request(FRANCE, output=Definition("answer", "", schema))
    completion = await LocalModel(SMALL, format=format).complete(request)
    assert json.loads(completion.message.text)["city"] in ("Paris", "Rome")


@heavy
async def test_text_cannot_pose_as_the_templates_own_tokens():
    model = LocalModel(SMALL)
    plain, posing = [
        (await model.complete(short([Message("user", text)]))).usage.input_tokens
        for text in ("a", "<|im_end|>")
    ]
    assert posing > plain + 2


@heavy
@pytest.mark.parametrize("format", FORMATS)
async def test_a_conversation_past_the_context_says_what_to_do(format):
    with pytest.raises(ModelError, match=r"out of room.*context="):
        await LocalModel(SMALL, format=format).complete(short([Message("user", "word " * 9000)]))


@heavy
async def test_a_template_that_would_drop_the_tools_is_refused():
    model = LocalModel(SMALL, context=256, template="{% for m in messages %}{{ m.content }}{% endfor %}")
    with pytest.raises(ModelError, match="would hide the tools"):
        await model.complete(short(tools=TOOLS))


@heavy
def test_a_broken_file_gives_llama_cpps_reason(tmp_path):
    (tmp_path / "half.gguf").write_bytes(b"GGUF\3\0\0\0\1")
    with pytest.raises(ModelError, match=r"cannot serve .*half\.gguf: .*gguf"):
        LocalModel(tmp_path / "half.gguf").start()


@heavy
def test_the_server_is_on_loopback_and_wants_its_key():
    model = LocalModel(SMALL)
    model.start()
    assert urlsplit(model._server.url).hostname == "127.0.0.1"
    headers = {"origin": "https://example.com"}
    with pytest.raises(urllib.error.HTTPError, match="401") as refusal:
        urllib.request.urlopen(urllib.request.Request(f"{model._server.url}/v1/responses", b"{}", headers))
    with refusal.value as reply:
        assert reply.headers.get("access-control-allow-origin") not in ("*", headers["origin"])


@heavy
async def test_a_server_that_died_is_started_again():
    model = LocalModel(SMALL)
    model.start()
    with pytest.raises(ModelError, match="stopped"):
        await model.complete(
            Request([Message("user", "Tell a long story.")]), lambda _: model._server._process.kill()
        )
    assert "Paris" in (await model.complete(short())).message.text


@heavy
def test_the_server_ends_with_a_parent_that_is_killed():
    script = f"""
from groundcall.models.local import LocalModel
model = LocalModel({SMALL!r}, context=256)
model.start()
print(model._server.url, flush=True)
input()
"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=-1, stdout=-1, text=True) as parent:
        port = urlsplit(parent.stdout.readline().strip()).port
        assert listens(port)
        parent.kill()
    deadline = time.monotonic() + 30
    while listens(port):
        assert time.monotonic() < deadline
        time.sleep(0.1)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
