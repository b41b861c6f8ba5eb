"""Anthropic's Messages API."""

import hashlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import msgspec

from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import NOTE_PREFIX, Attachment, Message, ToolRequest, Usage
from groundcall.wire import base
from groundcall.wire.exchange import Completion, Definition, Request

VERSION = "2026-10-21"
DEFAULT_MAX_TOKENS = 8192
STRICT_TOOLS, OPTIONAL_PARAMETERS, UNION_PARAMETERS = 20, 24, 16
"""What strict mode allows across all the schemas of one request."""

_SAMPLING, _SAMPLING_VERSION = {"temperature", "top_p", "top_k"}, "2023-06-01"
_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_FINISHED = {"end_turn", "tool_use", "stop_sequence"}
_CONTINUE = base.encode({"role": "user", "content": NOTE_PREFIX + "Continue."})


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


class _Offer(NamedTuple):
    tools: bytes
    digest: bytes
    enforces_output: bool


class Anthropic(base.Format):
    name = "anthropic"
    provider = "anthropic"
    path = "/v1/messages"

    def tool_schemas(self, definitions: Iterable[Definition]) -> list[JsonObject]:
        return list(_tools(definitions, _Budget()))

    def write(self, model: str, request: Request, *, stream: bool) -> base.Outgoing:
        offer = _offer(request.tools, request.output)
        fields: JsonObject = {"model": model, "max_tokens": DEFAULT_MAX_TOKENS}
        fields["messages"] = base.array(self._turns(request, model))
        if system := _system(request):
            fields["system"] = system
        if request.output and offer.enforces_output:
            schema = request.output.compiled("anthropic").schema
            fields["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        if stream:
            fields["stream"] = True
        headers = {}
        if not _SAMPLING.isdisjoint(request.settings):  # The current version has removed these.
            headers["anthropic-version"] = _SAMPLING_VERSION
        if self._thought_under_another_prefix(request):
            # Thinking is bound to the tools and system text that it saw. Asked, the API drops it.
            headers["anthropic-beta"] = _BINDING_BETA
            thinking = request.settings.get("thinking") or {"type": "adaptive"}
            if thinking.get("type") != "disabled":
                fields["thinking"] = thinking | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
        return base.Outgoing(base.body_of(fields, request, limit="max_tokens", tools=offer.tools), headers)

    def _thought_under_another_prefix(self, request: Request) -> bool:
        seen = {message.raw.get("prefix") for message in request.messages if self.is_own(message)} - {None}
        return bool(seen) and seen != {_prefix(request)}

    def _turns(self, request: Request, model: str) -> Iterator[bytes]:
        """Results and the user's text that follow one another must share a message."""
        by_model = False
        history = self.history(request.messages, model)
        for by_model, group in groupby(history, lambda entry: entry[0].role == "model"):
            blocks = [items for _, items in group]
            if by_model:
                yield (b",%b," % _CONTINUE).join(b'{"role":"assistant","content":[%b]}' % b for b in blocks)
            else:
                yield b'{"role":"user","content":[%b]}' % b",".join(blocks)
        if by_model:  # Current models refuse to go on from their own turn.
            yield _CONTINUE

    def items(self, message: Message, ids: base.Ids, model: str) -> list[JsonObject]:
        if message.role == "system":
            return []
        if message.role == "tool":
            result = {"type": "tool_result", "tool_use_id": ids[0], "content": message.text}
            return [result | {"is_error": True} if message.failed else result]
        calls = (
            {"type": "tool_use", "id": id_, "name": r.name, "input": base.arguments_object(r.arguments) or {}}
            for r, id_ in zip(message.requests, ids, strict=True)
        )
        if self.is_own(message):
            blocks = [b | next(calls) if b["type"] == "tool_use" else b for b in message.raw["content"]]
        else:
            blocks = [
                *map(_part, message.attachments),
                {"type": "text", "text": base.spoken(message)},
                *calls,
            ]
        # Blank text is refused, and so is a turn that is only thinking.
        blocks = [block for block in blocks if block["type"] != "text" or block.get("text", "").strip()]
        return [] if all(map(_is_thinking, blocks)) else blocks

    def read(self, body: bytes, request: Request) -> Completion:
        return _completion(msgspec.json.decode(body, type=_Reply), request)

    def assembly(self) -> base.Assembly:
        return _Assembly()


class _Budget:
    def __init__(self) -> None:
        self._left = [STRICT_TOOLS, OPTIONAL_PARAMETERS, UNION_PARAMETERS]

    def spend(self, definition: Definition, *, tools: int) -> bool:
        compiled = definition.compiled("anthropic")
        cost = (tools, compiled.optional_count, compiled.union_count)
        left = [have - need for have, need in zip(self._left, cost, strict=True)]
        fits = compiled.strict and min(left) >= 0
        if fits:
            self._left = left
        return fits


def _tools(definitions: Iterable[Definition], budget: _Budget) -> Iterator[JsonObject]:
    """The budget is spent in order, so that appending a tool never changes an earlier one."""
    for tool in definitions:
        schema = tool.compiled("anthropic").schema
        entry: JsonObject = {"name": tool.name, "description": tool.description, "input_schema": schema}
        yield entry | {"strict": budget.spend(tool, tools=1)}


@lru_cache(maxsize=256)
def _offer(tools: tuple[Definition, ...], output: Definition | None) -> _Offer:
    budget = _Budget()
    enforces_output = output is not None and budget.spend(output, tools=0)
    encoded = base.encode(list(_tools(tools, budget)))
    return _Offer(encoded, hashlib.blake2b(encoded).digest(), enforces_output)


def _system(request: Request) -> str:
    parts = [
        request.instructions,
        *(message.text for message in request.messages if message.role == "system"),
    ]
    system = "\n\n".join(filter(None, parts))
    if request.output and not _offer(request.tools, request.output).enforces_output:
        return base.asking_for(request.output, "anthropic", system)
    return system


def _prefix(request: Request) -> str:
    tools = _offer(request.tools, request.output).digest
    return hashlib.blake2b(tools + _system(request).encode(), digest_size=8).hexdigest()


def _is_thinking(block: JsonObject) -> bool:
    return block["type"] in ("thinking", "redacted_thinking")


def _part(attachment: Attachment) -> JsonObject:
    if attachment.url:
        source = {"type": "url", "url": attachment.url}
    elif attachment.media_type.startswith("text/"):
        text = (attachment.data or b"").decode(errors="replace")
        source = {"type": "text", "media_type": "text/plain", "data": text}
    else:
        source = {"type": "base64", "media_type": attachment.media_type, "data": base.base64_of(attachment)}
    return {"type": "image" if attachment.media_type.startswith("image/") else "document", "source": source}


def _completion(reply: _Reply, request: Request) -> Completion:
    if reply.error:
        raise base.ReportedError(reply.error)
    if reply.content is None or reply.stop_reason is None:
        raise ValueError("it has no finished content")
    blocks = msgspec.convert(reply.content, list[_Block])
    text = "".join([block.text for block in blocks if block.type == "text"])
    spent = reply.usage or _Usage()
    cached = spent.cache_read_input_tokens or 0
    read = (spent.input_tokens or 0) + cached + (spent.cache_creation_input_tokens or 0)
    usage = Usage(1, read, spent.output_tokens or 0, cached)
    if reply.stop_reason == "refusal":
        return base.stopped(
            "refusal", (reply.stop_details or _StopDetails()).explanation or "refusal", text, usage
        )
    if reply.stop_reason not in _FINISHED:
        kept = "" if reply.stop_reason == "schema_enforcement_failed" else text
        return base.stopped("cut_off", reply.stop_reason, kept, usage)
    requests = [
        ToolRequest(b.id or "", b.name, base.arguments_text(b.input)) for b in blocks if b.type == "tool_use"
    ]
    raw: JsonObject = {"content": reply.content}
    if any(map(_is_thinking, reply.content)):
        raw["prefix"] = _prefix(request)
    return Completion(Message("model", text, requests=tuple(requests), format="anthropic", raw=raw), usage)


class _Assembly(base.Assembly):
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
