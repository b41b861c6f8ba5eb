"""The replies of Anthropic's Messages API, whole and streamed."""

from typing import Any

import msgspec

from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import Message, ToolRequest, Usage
from groundcall.wire import base
from groundcall.wire.endings import ending_of
from groundcall.wire.exchange import Completion, Request


class _Usage(msgspec.Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None


class _StopDetails(msgspec.Struct):
    explanation: str | None = None


class _Reply(msgspec.Struct):
    content: list[JsonObject] | None = None
    stop_reason: str | None = None
    stop_details: _StopDetails | None = None
    usage: _Usage | None = None
    error: Any = None


class _Block(msgspec.Struct):
    type: str
    text: str = ""
    id: str | None = None
    name: str = ""
    input: Any = None


class _Event(msgspec.Struct):
    type: str = ""
    index: int = 0
    message: JsonObject = {}
    content_block: JsonObject = {}
    delta: JsonObject = {}
    usage: JsonObject | None = None
    error: Any = None


def is_thinking(block: JsonObject) -> bool:
    return block["type"] in ("thinking", "redacted_thinking")


def read(body: bytes, request: Request) -> Completion:
    return _completion(msgspec.json.decode(body, type=_Reply), request)


def _completion(reply: _Reply, request: Request) -> Completion:
    if reply.error:
        raise base.ReportedError(reply.error)
    if reply.content is None or not reply.stop_reason:
        raise ValueError("it has no finished content")
    blocks = msgspec.convert(reply.content, list[_Block])
    text = "".join([block.text for block in blocks if block.type == "text"])
    spent = reply.usage or _Usage()
    cached = spent.cache_read_input_tokens or 0
    written = spent.cache_creation_input_tokens or 0
    usage = Usage(1, (spent.input_tokens or 0) + cached + written, spent.output_tokens or 0, cached, written)
    if reply.stop_reason == "schema_enforcement_failed":
        text = ""
    requests = [
        ToolRequest(b.id or "", b.name, base.arguments_text(b.input)) for b in blocks if b.type == "tool_use"
    ]
    raw: JsonObject = {"content": reply.content, "offered": len(request.tools)}
    turn = Message("model", text, requests=tuple(requests), format="anthropic", raw=raw)
    detail = (reply.stop_details or _StopDetails()).explanation or reply.stop_reason
    return base.ended(turn, usage, ending_of(reply.stop_reason), detail)


class Assembly(base.Assembly):
    def __init__(self) -> None:
        self._message: JsonObject = {}
        self._usage: JsonObject = {}
        self._blocks: dict[int, JsonObject] = {}

    def feed(self, data: bytes) -> str:
        event = msgspec.json.decode(data, type=_Event)
        match event.type:
            case "error":
                raise base.ReportedError(event.error)
            case "message_start":
                self._usage = msgspec.convert(event.message.get("usage") or {}, JsonObject)
            case "content_block_start":
                self._blocks[event.index] = event.content_block
                return msgspec.convert(event.content_block, _Block).text
            case "content_block_delta":
                return self._extend(event.index, event.delta)
            case "message_delta":
                self._message |= event.delta
                self._usage |= {key: count for key, count in (event.usage or {}).items() if count is not None}
            case "message_stop":
                self.done = True
        return ""

    def _extend(self, index: int, delta: JsonObject) -> str:
        if (block := self._blocks.get(index)) is None:
            raise ValueError("its stream continues a block that it never started")
        kind = delta.pop("type", None)
        if kind == "citations_delta":
            block["citations"] = [*msgspec.convert(block.get("citations") or [], list), delta.get("citation")]
            return ""
        for key, value in delta.items():
            if isinstance(value, str):
                base.extend(block, key, value)
            elif value is not None:
                block[key] = value
        return msgspec.convert(delta.get("text"), str) if kind == "text_delta" else ""

    def completion(self, request: Request) -> Completion:
        blocks = [base.joined(block) for block in self._blocks.values()]
        for block in blocks:
            if arguments := block.pop("partial_json", ""):
                # Malformed arguments stay text, so that the gate can tell the model what was wrong.
                parsed = base.arguments_object(base.arguments_text(arguments))
                block["input"] = arguments if parsed is None else parsed
        reply = self._message | {"content": blocks, "usage": self._usage}
        return _completion(msgspec.convert(reply, _Reply), request)
