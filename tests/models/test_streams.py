"""Seeded fuzzing of what a server can send."""

import contextlib
import copy
import json
import os
import random
from dataclasses import replace
from itertools import pairwise

import pytest

from groundcall.core.messages import Message
from groundcall.models.failures import Failure
from groundcall.models.reply_reader import ReplyReader
from groundcall.models.transport import Reply
from groundcall.wire.formats import FORMATS
from tests.support.providers import call, replies, say
from tests.support.providers.asking import HELLO, answered, stored
from tests.support.providers.server import encode_event

EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))
TURN = say("Grüße 👋\r\ndata: x") + call("refund", {"order": "ø\n1"}) + call("look_up", {"order": "2"})
ODD = [None, "", "x", 0, -1, 1.5, 2**70, True, [], [None], [{}], ["x"], {}, {"type": "x"}, {"a": {"b": "c"}}]
KEYS = [
    "type",
    "index",
    "id",
    "content",
    "text",
    "function",
    "arguments",
    "partial_json",
    "error",
    "tool_calls",
]
pytestmark = pytest.mark.parametrize("format", FORMATS)


def rendered(format):
    body = {"model": "m", "stream_options": {"include_usage": True}}
    reply, events, _ = getattr(replies, format)(TURN, body, 1, True)
    return reply, list(events)


async def read(format, chunks, kind="text/event-stream"):
    async def arriving():
        for chunk in chunks:
            yield chunk

    deltas = []
    reply = contextlib.nullcontext(Reply(200, {"content-type": kind}, arriving()))
    return await ReplyReader(FORMATS[format], HELLO, deltas.append, 60).of(reply), "".join(deltas)


async def test_a_stream_reads_the_same_however_it_is_split(format):
    reply, events = rendered(format)
    whole, _ = await read(format, [json.dumps(reply).encode()], "application/json")
    for seed in range(60 * EFFORT):
        rng = random.Random(seed)
        data = b"".join(rng.choice([b"", b": ping\n\n", b"id: 1\n"]) + encode_event(e) for e in events)
        data = rng.choice([b"", b"\xef\xbb\xbf"]) + data.replace(b"\n", rng.choice([b"\n", b"\r\n", b"\r"]))
        cuts = [0, *sorted(rng.choices(range(len(data)), k=rng.choice([3, 100, 2000]))), len(data)]
        done, text = await read(format, [data[a:b] for a, b in pairwise(cuts)])
        assert (text, done.message.text) == (TURN.text, TURN.text), seed
        assert [json.loads(r.arguments) for r in done.message.requests] == [{"order": "ø\n1"}, {"order": "2"}]
        assert done.usage == whole.usage


async def test_a_stream_that_ends_early_never_gives_part_of_a_turn(format):
    data = b"".join(map(encode_event, rendered(format)[1]))
    whole, _ = await read(format, [data])
    failures = 0
    for length in range(0, len(data), 7):
        try:
            assert (await read(format, [data[:length]]))[0].message == whole.message
        except Failure:
            failures += 1
    assert failures > 100


def damage(value, rng):
    found = [value]
    for node in found:
        found += node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
    node = rng.choice([node for node in found if isinstance(node, dict)])
    key = rng.choice([*node, *node, rng.choice(KEYS)])
    if rng.random() < 0.2:
        node.pop(key, None)
    else:
        node[key] = copy.deepcopy(rng.choice(ODD))


@pytest.mark.parametrize("streamed", [False, True])
async def test_a_damaged_reply_fails_clearly_or_can_be_stored_and_replayed(format, streamed):
    outcomes, text = set(), json.dumps(rendered(format)[streamed])
    for seed in range(500 * EFFORT):
        rng, sent = random.Random(seed), json.loads(text)
        for _ in range(rng.randint(1, 4)):
            damage(sent, rng)
        try:
            if streamed:
                sent.insert(rng.randrange(len(sent)), rng.choice(sent))
                done, _ = await read(
                    format, [f"data: {json.dumps(e)}\n\n".encode() for e in sent if e != "[DONE]"]
                )
            else:
                done, _ = await read(format, [json.dumps(sent).encode()], "application/json")
        except Failure:
            outcomes.add("failed")
            continue
        outcomes.add("read")
        messages = stored([*HELLO.messages, *answered(done.message), Message("user", "And?")])
        assert json.loads(FORMATS[format].write("m", replace(HELLO, messages=messages), stream=False).body)
    assert outcomes == {"failed", "read"}
