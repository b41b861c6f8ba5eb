"""OpenAI's Responses API, with nothing stored at the provider."""

import functools
import operator
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from groundcall.core.jsontext import JsonObject, digest
from groundcall.core.messages import Attachment, Message, ToolRequest, Usage
from groundcall.wire import base, outputs, settings
from groundcall.wire.endings import Ending, ending_of
from groundcall.wire.exchange import Completion, Definition, Request
from groundcall.wire.profiles import UNKNOWN, Profile

_ITEMS = operator.itemgetter(1)
_ADDITION = b'{"type":"additional_tools","role":"developer","tools":%b}'


class _Details(msgspec.Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    reason: str | None = None


class _Usage(msgspec.Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    input_tokens_details: _Details | None = None


class _Response(msgspec.Struct):
    """Fields that are not named here, such as the echo of `tools`, are skipped unparsed."""

    output: list[JsonObject] | None = None
    status: str | None = None
    error: Any = None
    incomplete_details: _Details | None = None
    usage: _Usage | None = None


class _Event(msgspec.Struct):
    type: str = ""
    delta: Any = None
    item: JsonObject | None = None
    response: _Response | None = None
    error: Any = None


class _Call(msgspec.Struct):
    name: str
    call_id: str | None = None
    arguments: Any = None
    status: str | None = None


class _Part(msgspec.Struct):
    text: str | None = None
    refusal: str | None = None


class _Said(msgspec.Struct):
    content: list[_Part]
    phase: str | None = None


class Responses(base.Format):
    name = "responses"
    provider = "openai"
    path = "/responses"

    def tool_schemas(self, definitions: Iterable[Definition], *, strict: bool = True) -> list[JsonObject]:
        return [
            {"type": "function", **base.openai_schema(tool, "parameters", strict)} for tool in definitions
        ]

    def write(
        self, model: str, request: Request, *, stream: bool, profile: Profile = UNKNOWN
    ) -> base.Outgoing:
        first, added = self.additions(request, profile)
        fields: JsonObject = {"model": model, "store": False, "include": ["reasoning.encrypted_content"]}
        instructions = request.instructions
        if request.output and profile.output != "words" and outputs.may_constrain(request, profile):
            schema = base.openai_schema(request.output, "schema", profile.strict)
            fields["text"] = {"format": {"type": "json_schema", **schema}}
        elif request.output:
            instructions = outputs.asking_for(request.output, self.provider, instructions)
        opening = []
        if instructions and profile.instructions_as_input:
            opening.append(base.encode({"role": "system", "content": instructions}))
        elif instructions:
            fields["instructions"] = instructions
        fields["input"] = base.array([*opening, *self._input(request, profile, added)])
        if request.cache_key:  # A conversation's id may name a customer.
            fields["prompt_cache_key"] = _cache_key(request.cache_key)
        if stream:
            fields["stream"] = True
        tools = base.encoded_tools(self, request.tools[:first], profile.strict)
        return base.Outgoing(
            settings.body_of(fields, request, profile, limit="max_output_tokens", tools=tools)
        )

    def _input(self, request: Request, profile: Profile, added: dict[int, slice]) -> Iterable[bytes]:
        history = self.history(request, profile)
        return self._with_additions(history, request, profile, added) if added else map(_ITEMS, history)

    def _with_additions(
        self,
        history: list[tuple[Message, bytes]],
        request: Request,
        profile: Profile,
        added: dict[int, slice],
    ) -> Iterator[bytes]:
        strict = profile.strict
        for message, items in history:
            if id(message) in added:
                yield _ADDITION % base.encoded_tools(self, request.tools[added.pop(id(message))], strict)
            yield items
        for part in added.values():
            yield _ADDITION % base.encoded_tools(self, request.tools[part], strict)

    def items(self, message: Message, ids: base.Ids, profile: Profile) -> list[JsonObject]:
        if message.role == "tool":
            return [{"type": "function_call_output", "call_id": ids[0], "output": _content(message)}]
        if message.role != "model":
            return [{"role": "system" if message.role == "system" else "user", "content": _content(message)}]
        calls = map(_call, message.requests, ids)
        if not self.is_own(message):
            return [{"role": "assistant", "content": message.text}, *calls] if message.text else [*calls]
        output = message.raw["output"]
        items = [item | next(calls) if item.get("type") == "function_call" else item for item in output]
        while items and items[-1].get("type") == "reasoning":  # Refused without the item that it led to.
            items.pop()
        return items

    def read(self, body: bytes, request: Request) -> Completion:
        return _completion(msgspec.json.decode(body, type=_Response), request)

    def assembly(self) -> base.Assembly:
        return _Assembly()


@functools.lru_cache(maxsize=1024)
def _cache_key(conversation: str) -> str:
    return digest(conversation)


def _call(request: ToolRequest, call_id: str) -> JsonObject:
    name, arguments = base.portable(request.name), base.replayable(request)
    return {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}


def _content(message: Message) -> str | list[JsonObject]:
    text = base.spoken(message)
    if not message.attachments:
        return text
    parts = [_part(attachment) for attachment in message.attachments]
    return [{"type": "input_text", "text": text}, *parts] if text else parts


def _part(attachment: Attachment) -> JsonObject:
    if attachment.media_type.startswith("image/"):
        return {"type": "input_image", "image_url": base.url_of(attachment), "detail": "auto"}
    if attachment.url:
        return {"type": "input_file", "file_url": attachment.url}
    return {"type": "input_file", "filename": base.name_of(attachment), "file_data": base.url_of(attachment)}


def _completion(response: _Response, request: Request) -> Completion:
    if response.output is None or response.status in ("queued", "in_progress"):
        if response.error:
            raise base.ReportedError(response.error)
        raise ValueError(f"it has no finished output (status: {response.status})")
    calls = [msgspec.convert(item, _Call) for item in response.output if item.get("type") == "function_call"]
    said = [msgspec.convert(item, _Said) for item in response.output if item.get("type") == "message"]
    # Commentary ahead of a final answer would spoil typed output.
    answer = [item for item in said if item.phase == "final_answer"] or said
    text = "".join([part.text or "" for item in answer for part in item.content])
    spent = response.usage or _Usage()
    cache = spent.input_tokens_details or _Details()
    cached, written = cache.cached_tokens or 0, cache.cache_write_tokens or 0
    usage = Usage(1, spent.input_tokens or 0, spent.output_tokens or 0, cached, written)

    refusals = [part.refusal for item in said for part in item.content if part.refusal is not None]
    requests = tuple([ToolRequest(c.call_id or "", c.name, base.arguments_text(c.arguments)) for c in calls])
    raw = {"output": response.output, "offered": len(request.tools)}
    turn = Message("model", text + "".join(refusals), requests=requests, format="responses", raw=raw)
    if response.error:
        raise base.ReportedError(response.error, base.ended(turn, usage, "cut_off", "failed"))
    if refusals:
        return base.ended(turn, usage, "refusal", "".join(refusals))
    # llama.cpp calls a reply completed even when the limit cut it off.
    limit = request.settings.get("max_tokens", request.settings.get("max_output_tokens"))
    ending, reason = _ending(response, calls)
    if ending == "done" and isinstance(limit, int) and 0 < limit <= usage.output_tokens:
        ending, reason = "cut_off", "max_output_tokens"
    return base.ended(turn, usage, ending, reason)


def _ending(response: _Response, calls: list[_Call]) -> tuple[Ending, str | None]:
    """The response and each of its calls say how they ended, and all must have ended well."""
    cause = (response.incomplete_details or _Details()).reason
    for reason in (cause, response.status, *(call.status for call in calls)):
        if ending_of(reason) != "done":
            return ending_of(reason), reason
    return "done", None


class _Assembly(base.Assembly):
    def __init__(self) -> None:
        self._items: list[JsonObject] = []
        self._response = _Response()

    def feed(self, data: bytes) -> str:
        event = msgspec.json.decode(data, type=_Event)
        if event.error or event.type == "error":
            raise base.ReportedError(event.error or msgspec.json.decode(data))
        match event.type.removeprefix("response."):
            case "output_text.delta" | "refusal.delta":
                return msgspec.convert(event.delta, str)
            case "output_item.done" if event.item:
                self._items.append(event.item)
            case "completed" | "incomplete" | "failed" as status if event.response:
                self._response = event.response
                self._response.status = event.response.status or status
                self.done = True
        return ""

    def completion(self, request: Request) -> Completion:
        # Some servers leave the items out of the last event, and others send them only there.
        self._response.output = max(self._items, self._response.output or [], key=len)
        return _completion(self._response, request)
