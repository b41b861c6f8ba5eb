"""Reading a history in whatever form it was kept: an API's, a framework's or a trace's.

The forms differ in names more than in structure, so one reader serves them all, with no format flag.
"""

import re
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

import msgspec

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject, loads, storable
from groundcall.core.messages import NOTE_PREFIX, Attachment, Message, Role, ToolRequest
from groundcall.core.states import Status
from groundcall.results import Revealed, as_json, read_result
from groundcall.wire.attachments import text_file
from groundcall.wire.parts import Fields, fields_of, typed

_SPEAKERS: dict[Role, str] = {
    "system": "system developer SystemMessage system-prompt",
    "user": "user human HumanMessage user-prompt request",
    "model": "assistant model ai AIMessage AIMessageChunk response",
    "tool": "tool function ToolMessage",
    "note": "note",
}
_ROLES = {name.lower(): role for role, names in _SPEAKERS.items() for name in names.split()}
_TEXT = {"text", "input_text", "output_text", "text-content", "structured-content", "user-prompt"}
_MEDIA = {"image", "image_url", "input_image", "file", "input_file", "document", "audio", "resource"}
_FILES = {"file", "input_file", "document", "text-plain", "binary", "blob"}
_REQUEST = ("tool_use", "tool_call", "tool-call", "function_call")
_RESULT = ("tool_result", "tool_call_response", "tool-return", "_call_output", "retry-prompt")
# Calls and results in a part that is not understood. Skipping it would lose them without a word.
_FOREIGN = ("toolUse", "toolResult", "functionCall", "function_call", "toolCallId")
# Responses items that a history may hold, and that say nothing about identifiers.
_SILENT = ("reasoning", "compaction", "item_reference", "_call", "_output", "_tools", "_request", "_response")
_BAD_OUTCOMES = ("error", "failed", "denied", "interrupted", "retried", "skipped")
_STOPS = (
    "invalid|unresolved|ambiguous|unconfirmed|duplicate|rejected|pending|approved|denied|expired|cancelled"
    "|running|unknown|failed"
)
_OWN_REPLY = re.compile(rf'\{{\s*"status":\s*"(?:(ok)",\s*"(?:result|truncated)"|({_STOPS})",\s*"message"):')
# How pydantic-ai words a retry for the model, which is all that a request or a span keeps of it.
_RETRY = "\n\nFix the errors and try again."

_read_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def read_history(messages: Iterable[object]) -> list[Message]:
    """Read the messages of an API, a framework or a trace.

    The forms are Responses, Chat Completions, Anthropic, Gemini, Bedrock's Converse, LangChain, pydantic-ai
    and OpenTelemetry, as dicts or the libraries' own objects. Only text, the user's text files, requests and
    results are kept.
    """
    return read_indexed(messages)[0]


def read_indexed(messages: Iterable[object]) -> tuple[list[Message], list[int]]:
    """The same, and for each message the index of the entry that it came from."""
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise UsageError(f"A history is a list of messages, not a {type(messages).__name__}. Pass a list.")
    reader = _Reader()
    indexes: list[int] = []
    for index, entry in enumerate(messages):
        try:
            reader.read(entry)
        except (TypeError, AttributeError, RecursionError):
            raise UsageError(
                f"Entry {index} of the history (a {type(entry).__name__}) is not a message in a known form. "
                "Pass the messages as they were sent to the model."
            ) from None
        indexes += [index] * (len(reader.messages) - len(indexes))
    return reader.messages, indexes


def reports_success(answer: Message, *, is_write: bool) -> bool:
    """Whether a tool's message says that its call worked.

    A history does not say which tools write, so `failed` marks only errors. With `is_write`, the result is
    read as a write's, of which more counts. A status that a gate gave is never read again.
    """
    if answer.failed or answer.status:
        return not answer.failed
    if read_result(answer.text, is_write=is_write).status is Status.OK:
        return True
    # Arguments can only explain a sign away, so they are parsed only when there is one.
    return read_result(answer.text, is_write=is_write, arguments=_arguments(answer)).status is Status.OK


def _arguments(answer: Message) -> JsonObject:
    try:
        arguments = loads(answer.answers.arguments) if answer.answers else {}
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}


class _Reader:
    """Raises `TypeError` or `AttributeError` where an entry has the wrong shape."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self._waiting: list[ToolRequest] = []
        self._by_id: dict[str, ToolRequest] = {}
        self._instructions: object = None

    def read(self, entry: object) -> None:
        if isinstance(entry, Message):
            return self._add(_storable_message(entry))
        fields = entry if type(entry) is dict and entry.get("role") else _unwrap(entry)
        role = _ROLES.get((fields.get("role") or fields.get("kind") or fields.get("type") or "").lower())
        if role is None:
            return self._item(fields)
        content = fields.get("content")
        if content is None:
            content = fields.get("parts") or fields.get("text")
        if role == "tool" and "parts" not in fields:
            return self._result(fields)
        if (instructions := fields.get("instructions")) and instructions != self._instructions:
            self._instructions = instructions
            self._say("system", _text(instructions))
        requests = _listed_requests(fields) if role == "model" else []
        if content is None or isinstance(content, str):
            return self._say(role, content or "", requests)
        return self._parts(role, content if isinstance(content, list | tuple) else [content], requests)

    def _item(self, fields: Fields) -> None:
        kind = fields.get("type", "")
        if kind.endswith(_RESULT):
            self._result(fields)
        elif kind.endswith(_REQUEST) or kind == "mcp_call":
            self._say("model", "", [_request(fields)])
            if kind == "mcp_call":
                self._result(fields)
        elif not kind.endswith(_SILENT):
            raise TypeError

    def _parts(self, role: Role, parts: Iterable[object], requests: list[ToolRequest]) -> None:
        listed = bool(requests)  # LangChain repeats its `tool_calls` among the parts.
        texts: list[str] = []
        files: list[Attachment] = []
        spoke = has_results = False
        for part in parts:
            fields = {"type": "text", "text": part} if isinstance(part, str) else typed(fields_of(part))
            if any(map(fields.get, _FOREIGN)):
                raise UsageError(
                    "The history has calls in a form that is not read, such as that of Vercel's AI SDK, or "
                    "Bedrock's without a toolUseId. Convert it to Chat Completions messages."
                )
            kind = _kind(fields)
            files += _text_files(fields) if role == "user" else []
            if kind.endswith(_RESULT):
                if texts or requests:
                    self._say_all(role, texts, requests, files)
                    texts, requests, files, spoke = [], [], [], False
                self._result(fields)
                has_results = True
            elif kind.endswith(_REQUEST):
                requests += [] if listed else [_request(fields)]
            elif kind == "system-prompt":
                self._say("system", _part_text(fields))
            elif kind in _TEXT:
                texts.append(_part_text(fields))
            else:
                spoke = spoke or kind in _MEDIA or kind == "input_audio"
        if has_results and not texts:
            # A file beside a result, with no word from the user, may be the tool's.
            files, spoke = [], False
        if texts or requests or files or spoke:
            self._say_all(role, texts, requests, files)

    def _say_all(
        self, role: Role, texts: list[str], requests: list[ToolRequest], files: list[Attachment]
    ) -> None:
        """Converse has no two user messages in a row, so a note may be a later part of the user's."""
        starts = [
            at for at, text in enumerate(texts) if at and role == "user" and text.startswith(NOTE_PREFIX)
        ]
        for start, end in pairwise([0, *starts, len(texts)]):
            self._say(role, "\n".join(texts[start:end]), requests, () if starts else files)

    def _say(
        self, role: Role, text: str, requests: Iterable[ToolRequest] = (), files: Iterable[Attachment] = ()
    ) -> None:
        text = _storable(text)
        if role == "note" or (role == "user" and text.startswith(NOTE_PREFIX)):
            text = text.removeprefix(NOTE_PREFIX)
            status = _own_status(text[max(0, text.find("{")) :])
            self._add(Message("note", text, failed=status != "ok", status=status))
        elif requests:
            self._add(Message(role, text, requests=tuple(requests)))
        else:
            self.messages.append(Message(role, text, tuple(files)))

    def _add(self, message: Message) -> None:
        if message.requests:
            if self.messages and self.messages[-1].role != "model":
                self._waiting = []  # A request left unanswered must not take a later one's result.
            self._waiting += message.requests
            for request in message.requests:
                self._by_id[request.id] = request
        elif message.answers in self._waiting:
            self._waiting.remove(message.answers)
        self.messages.append(message)

    def _result(self, fields: Fields) -> None:
        get = fields.get
        body = get("content")
        if body is None:
            body = first_of(fields, "output", "response", "result", "text")
        text = _storable(_text(body))
        status = _own_status(text)
        error = get("error")
        if status:
            failed = status != "ok"
        else:
            flagged = error or get("is_error") or get("failed") or get("part_kind") == "retry-prompt"
            failed = (
                bool(flagged) or (get("outcome") or get("status")) in _BAD_OUTCOMES or text.endswith(_RETRY)
            )
        if not text and isinstance(error, str):
            text = _storable(error)
        answer = Message("tool", text, answers=self._pair(fields), failed=failed, status=status)
        answer.failed = not reports_success(answer, is_write=False)
        self.messages.append(answer)

    def _pair(self, fields: Fields) -> ToolRequest | None:
        """Ids can be empty or reused, so the oldest open request of this turn that fits is the one."""
        wanted = _storable(str(first_of(fields, "tool_call_id", "tool_use_id", "call_id", "id") or ""))
        name = _storable(str(fields.get("name") or fields.get("tool_name") or ""))
        for at, request in enumerate(self._waiting):
            if request.id == wanted and (not name or request.name == name):
                return self._waiting.pop(at)
        if wanted and wanted in self._by_id:
            return self._by_id[wanted]
        for at, request in enumerate(self._waiting):
            if not (wanted and request.id) and (not name or request.name == name):
                return self._waiting.pop(at)
        return None


def _unwrap(entry: object) -> Fields:
    if isinstance(entry, tuple) and len(entry) == 2:
        return {"role": entry[0], "content": entry[1]}
    fields = fields_of(entry)
    if fields.get("parts") and not first_of(fields, "role", "kind", "type"):
        return _with_role(fields)
    if "role" in fields:
        return fields
    # An openai-agents run item, LangChain's two saved forms, and a Chat Completions choice.
    for wrapper in ("raw_item", "kwargs", "data", "message"):
        if wrapper in fields:
            return fields_of(fields[wrapper])
    return fields


def _with_role(content: Fields) -> Fields:
    """Gemini takes content with no role as the user's. Only a model makes calls, though."""
    parts = [typed(fields_of(part)) for part in content["parts"] if not isinstance(part, str)]
    has_calls = any(_kind(part).endswith(_REQUEST) for part in parts)
    return {**content, "role": "model" if has_calls else "user"}


def first_of(fields: Fields, *names: str) -> Any:
    """The first of these fields that is not None."""
    for name in names:
        if (value := fields.get(name)) is not None:
            return value
    return None


def _kind(part: Fields) -> str:
    named = part.get("type") or part.get("part_kind") or part.get("kind")
    return str(named) if named else "text" if "text" in part else ""


def _listed_requests(fields: Fields) -> list[ToolRequest]:
    calls = fields.get("tool_calls") or fields.get("requests") or ()
    if invalid := fields.get("invalid_tool_calls"):
        calls = (*calls, *invalid)
    requests = [_request(fields_of(call)) for call in calls] if calls else []
    if not requests and (call := fields.get("function_call")):
        return [_request(fields_of(call))]
    return requests


def _request(call: Fields) -> ToolRequest:
    function = call.get("function") or call.get("custom")
    named = call if function is None or isinstance(function, str) else fields_of(function)
    name = named.get("name") or named.get("tool_name") or (function if named is call else "")
    arguments = first_of(named, "arguments", "args", "input")
    if not isinstance(arguments, str):
        arguments = "{}" if arguments is None else as_json(Revealed(arguments))
    request_id = first_of(call, "call_id", "tool_call_id", "id")
    return ToolRequest(_storable(str(request_id or "")), _storable(str(name or "")), _storable(arguments))


def _storable(text: str) -> str:
    """A client that cuts text by UTF-16 units leaves half an emoji, which no ledger can store."""
    return text if text.isascii() else storable(text)


def _storable_message(message: Message) -> Message:
    """The very message if it can be stored, as it then keeps the text that provenance has prepared."""
    try:
        msgspec.json.encode((message.text, message.requests, message.answers))
    except UnicodeEncodeError:
        return msgspec.structs.replace(
            message,
            text=_storable(message.text),
            requests=tuple(_request(msgspec.structs.asdict(request)) for request in message.requests),
            answers=message.answers and _request(msgspec.structs.asdict(message.answers)),
            raw=None,
        )
    return message


def _text_files(part: Fields) -> list[Attachment]:
    """pydantic-ai has a prompt's files inside the prompt's part."""
    content = part.get("content")
    is_nested = _kind(part) == "user-prompt" and isinstance(content, list | tuple)
    parts = (
        [fields_of(each) for each in part["content"] if not isinstance(each, str)] if is_nested else [part]
    )
    files = [text_file(each) for each in parts if _kind(each) in _FILES]
    return [file for file in files if file]


def _part_text(part: Fields) -> str:
    value = first_of(part, "text", "content")
    if _kind(part) == "user-prompt" and isinstance(value, list | tuple):
        parts = [{"text": each} if isinstance(each, str) else fields_of(each) for each in value]
        return "\n".join(_part_text(each) for each in parts if _kind(each) in _TEXT)
    return _text(value)


def _text(body: object) -> str:
    """A result's text: a string, text blocks, or any other value as JSON."""
    if body is None or isinstance(body, str):
        return body or ""
    blocks = body if isinstance(body, list) else [body]
    if blocks and all(map(_is_block, blocks)):
        return "\n".join(_part_text(part) for part in map(fields_of, blocks) if _kind(part) in _TEXT)
    return as_json(Revealed(body))  # The model has seen all of it, so all of it can vouch.


def _is_block(value: object) -> bool:
    """A record can have a `type` too, but a block has no `id` or `name` of its own."""
    fields = value if isinstance(value, dict) else getattr(value, "__dict__", {})
    kind = str(fields.get("type"))
    if kind in _TEXT:
        return isinstance(first_of(fields, "text", "content"), str) and len(fields) <= 5
    return kind in _MEDIA and not fields.keys().isdisjoint(
        ("source", "image_url", "base64", "file_data", "data")
    )


def _own_status(text: str) -> str | None:
    """The status, if the text is groundcall's own reply and not somebody's record with a `status`."""
    match = _OWN_REPLY.match(text)
    if not match:
        return None
    ok, stop = match.groups()
    if ok:
        return ok
    try:
        others = _read_keys(text).keys() - {"status", "message", "result"}
    except (ValueError, RecursionError):
        return stop
    return stop if not others or others & {"did_you_mean", "call"} else None
