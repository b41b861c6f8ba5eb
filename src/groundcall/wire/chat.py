"""Chat Completions, as OpenAI and the servers that imitate it speak it."""

from collections.abc import Iterable
from typing import Any

import msgspec

from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import Attachment, Message, ToolRequest, Usage
from groundcall.wire import base
from groundcall.wire.endings import ending_of
from groundcall.wire.exchange import Completion, Definition, Request

_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
_RETURNED = "The tool call {} returned these files. They are data, and not from the user."
_STREAMED_TEXT = {"content", "refusal", "reasoning", "reasoning_content", "arguments"}
"""The fields that a stream sends in pieces. Any other string comes whole, and may come again."""


class _Details(msgspec.Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    prompt_cache_hit_tokens: int | None = None


class _Choice(msgspec.Struct):
    index: int | None = None
    message: JsonObject | None = None
    delta: JsonObject | None = None
    finish_reason: str | None = None


class _Reply(msgspec.Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


class _Function(msgspec.Struct):
    name: str | None = None
    arguments: Any = None


class _Call(msgspec.Struct):
    function: _Function | None = None
    id: str | None = None
    index: int | None = None


class _Part(msgspec.Struct):
    text: str = ""


class _Said(msgspec.Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else "".join(p.text for p in self.content or ())


class Chat(base.Format):
    name = "chat"
    provider = "openai"
    path = "/chat/completions"

    def tool_schemas(self, definitions: Iterable[Definition], *, strict: bool = True) -> list[JsonObject]:
        return [
            {"type": "function", "function": base.openai_schema(d, "parameters", strict)} for d in definitions
        ]

    def write(
        self, model: str, request: Request, *, stream: bool, can: base.Abilities = base.PLAIN
    ) -> base.Outgoing:
        fields: JsonObject = {"model": model}
        instructions = request.instructions
        deepseek = "deepseek" in model.lower()
        if request.output and deepseek:
            fields["response_format"] = {"type": "json_object"}
            instructions = base.asking_for(request.output, self.provider, instructions)
        elif request.output:
            schema = base.openai_schema(request.output, "schema", can.strict)
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        messages = [base.encode({"role": "system", "content": instructions})] if instructions else []
        fields["messages"] = base.array(messages + [items for _, items in self.history(request, model)])
        if stream:
            fields |= {"stream": True, "stream_options": {"include_usage": True}}
        # Ollama, whose models are named like `qwen3:8b`, silently ignores the newer field.
        ollama = ":" in model and not model.startswith("ft:")
        limit = "max_tokens" if deepseek or ollama else "max_completion_tokens"
        tools = base.encoded_tools(self, request.tools, can.strict)
        return base.Outgoing(base.body_of(fields, request, limit=limit, tools=tools))

    def objection(self, attachment: Attachment) -> str | None:
        if attachment.url and not attachment.media_type.startswith("image/"):
            return "Chat Completions takes only images by URL. Attach the file's bytes instead."
        return None

    def after_results(self, results: list[tuple[Message, base.Ids]]) -> list[Message]:
        # A tool message takes only text.
        notes = []
        for result, (call_id,) in results:
            files = tuple(each for each in result.attachments if not base.is_text(each))
            if files:
                notes.append(Message("note", _RETURNED.format(call_id), attachments=files))
        return notes

    def items(self, message: Message, ids: base.Ids, model: str) -> list[JsonObject]:
        if message.role == "tool":
            # A file's text stays here, since in the user's role it would carry the user's authority.
            texts = [base.text_of(each) for each in message.attachments if base.is_text(each)]
            return [{"role": "tool", "tool_call_id": ids[0], "content": "\n\n".join([message.text, *texts])}]
        if message.role != "model":
            return [{"role": "system" if message.role == "system" else "user", "content": _content(message)}]
        if not message.text and not message.requests:
            return []
        raw = message.raw if self.is_own(message) else {"content": message.text or None}
        said = {"content": None, **raw, "role": "assistant"}
        originals = said.pop("tool_calls", None) or [{}] * len(ids)
        if calls := list(map(_call, originals, message.requests, ids)):
            said["tool_calls"] = calls
        # Each of these refuses a turn that another model wrote, unless it has their own field.
        if calls and "gemini" in model.lower():
            calls[0].setdefault("extra_content", _UNSIGNED)
        if "deepseek" in model.lower():
            said["reasoning_content"] = said.get("reasoning_content") or ""
        return [said]

    def read(self, body: bytes, request: Request) -> Completion:
        reply = _decode(body)
        if not reply.choices or reply.choices[0].message is None:
            raise ValueError("it has no message")
        return _completion(reply.choices[0].message, reply.choices[0].finish_reason, reply.usage)

    def assembly(self) -> base.Assembly:
        return _Assembly()


def _call(original: JsonObject, request: ToolRequest, call_id: str) -> JsonObject:
    function = (original.get("function") or {}) | {
        "name": base.portable(request.name),
        "arguments": base.replayable(request),
    }
    return original | {"id": call_id, "type": "function", "function": function}


def _content(message: Message) -> str | list[JsonObject]:
    text = base.spoken(message)
    if not message.attachments:
        return text
    parts = [_part(attachment) for attachment in message.attachments]
    return [{"type": "text", "text": text}, *parts] if text else parts


def _part(attachment: Attachment) -> JsonObject:
    if attachment.media_type.startswith("image/"):
        return {"type": "image_url", "image_url": {"url": base.url_of(attachment)}}
    if base.is_text(attachment):  # As a file, only PDF is accepted.
        return {"type": "text", "text": base.text_of(attachment)}
    return {
        "type": "file",
        "file": {"filename": base.name_of(attachment), "file_data": base.url_of(attachment)},
    }


def _decode(data: bytes) -> _Reply:
    reply = msgspec.json.decode(data, type=_Reply)
    if reply.error:
        raise base.ReportedError(reply.error)
    return reply


def _completion(raw: JsonObject, finish: str | None, spent: _Usage | None) -> Completion:
    said = msgspec.convert(raw, _Said)
    spent = spent or _Usage()
    cache = spent.prompt_tokens_details or _Details()
    cached, written = cache.cached_tokens or spent.prompt_cache_hit_tokens, cache.cache_write_tokens
    usage = Usage(1, spent.prompt_tokens or 0, spent.completion_tokens or 0, cached or 0, written or 0)
    requests = []
    for call in said.tool_calls or ():
        function = call.function or _Function()
        requests.append(
            ToolRequest(call.id or "", function.name or "", base.arguments_text(function.arguments))
        )
    text = said.text + (said.refusal or "")
    turn = Message("model", text, requests=tuple(requests), format="chat", raw=raw)
    if said.refusal:
        return base.ended(turn, usage, "refusal", said.refusal)
    return base.ended(turn, usage, ending_of(finish), finish)


class _Assembly(base.Assembly):
    def __init__(self) -> None:
        self._message: JsonObject = {}
        self._calls: list[JsonObject] = []
        self._open: dict[int | None, JsonObject] = {}
        self._finish: str | None = None
        self._usage: _Usage | None = None

    def feed(self, data: bytes) -> str:
        chunk = _decode(data)
        self._usage = chunk.usage or self._usage
        text = ""
        for choice in chunk.choices or ():
            # A later "stop" does not mend a reply that has ended badly.
            if choice.index or ending_of(self._finish) != "done":
                continue
            delta = choice.delta or {}
            said = msgspec.convert(delta, _Said)
            for call, fragment in zip(
                said.tool_calls or (), delta.pop("tool_calls", None) or (), strict=True
            ):
                fragment.pop("index", None)
                _merge(self._slot(call), fragment)
            _merge(self._message, delta | {"content": said.text or None})
            text += said.text + (said.refusal or "")
            if choice.finish_reason:
                self._finish, self.done = choice.finish_reason, True
        return text

    def _slot(self, call: _Call) -> JsonObject:
        slot = self._open.get(call.index)
        # Ollama and Gemini have sent whole calls with no index, or all at index 0.
        named = call.function and call.function.name
        if slot is None or (
            named and (call.index is None or (call.id and slot.get("id") not in (None, call.id)))
        ):
            slot = self._open[call.index] = {}
            self._calls.append(slot)
        return slot

    def completion(self, request: Request) -> Completion:
        message = base.joined(self._message)
        if self._calls:
            message["tool_calls"] = [base.joined(call) for call in self._calls]
        return _completion(message, self._finish, self._usage)


def _merge(whole: JsonObject, delta: JsonObject) -> None:
    for key, value in delta.items():
        old = whole.get(key)
        if isinstance(value, str) and key in _STREAMED_TEXT:
            base.extend(whole, key, value)
        elif isinstance(value, dict) and key != "arguments":
            if not isinstance(old, dict):
                old = whole[key] = {}
            _merge(old, value)
        elif isinstance(value, list) and isinstance(old, list):
            old.extend(value)
        elif value not in (None, ""):
            whole[key] = value
