"""What the three formats share: pairing calls with results, and encoding each message once."""

import base64
import io
import mimetypes
import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, ClassVar, NamedTuple

import msgspec

from groundcall.core.errors import ModelError
from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import NOTE_PREFIX, Attachment, Message, ToolRequest, Usage
from groundcall.schema import Provider
from groundcall.wire.endings import Ending
from groundcall.wire.exchange import Completion, Definition, FormatName, Request
from groundcall.wire.profiles import UNKNOWN, Profile

encode = msgspec.json.Encoder().encode

NO_RESULT = '{"status":"unknown","message":"No result was recorded. The call may or may not have run."}'
_NOT_SHOWN = Attachment("text/plain", b"(A file was attached here, and cannot be shown to you.)")
_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")

Ids = tuple[str, ...]


class ReportedError(Exception):
    """The provider put an error where a reply should be. `args[0]` is its error object."""

    def __init__(self, error: object, partial: Completion | None = None) -> None:
        super().__init__(error)
        self.partial = partial
        """What the model had written by then, as a stopped reply, where the provider sent that too."""


class Outgoing(NamedTuple):
    body: bytes
    headers: Mapping[str, str] = {}


@dataclass(slots=True)
class _Written:
    """The start of a history, on the wire."""

    messages: list[Message] = field(default_factory=list)
    entries: list[tuple[Message, bytes]] = field(default_factory=list)
    ids: set[str] = field(default_factory=set)

    def is_start_of(self, history: Sequence[Message]) -> bool:
        return len(self.messages) <= len(history) and all(map(operator.is_, self.messages, history))


class Assembly(ABC):
    """Builds one reply from the events of a stream."""

    done = False
    """The reply is whole. Until then nothing in it may be used."""

    @abstractmethod
    def feed(self, data: bytes) -> str:
        """Take one event, and return the text that it adds."""

    def close(self) -> None:
        """The stream has said `[DONE]`. Only Chat Completions ends a reply that way."""
        return

    @abstractmethod
    def completion(self, request: Request) -> Completion: ...


class Replay:
    """What makes a history fit to send, in any format: calls paired with results, and files that can go."""

    name: ClassVar[str]

    def objection(self, attachment: Attachment) -> str | None:
        """Why no server of this format takes the attachment, if that is known before it is sent."""
        return None

    def after_results(self, results: list[tuple[Message, Ids]]) -> list[Message]:
        """Messages that carry those attachments of a turn's results that a result cannot hold."""
        return []

    def is_own(self, message: Message) -> bool:
        return message.format == self.name and message.raw is not None

    def _check_newest(self, messages: Sequence[Message]) -> None:
        """Refuse only what has just been attached. An older refusal would end the conversation for good."""
        for message in reversed(messages):
            for attachment in message.attachments:
                if objection := self.objection(attachment):
                    raise ModelError(objection, kind="attachment")
            if message.role in ("user", "model"):
                return

    def _sendable(self, message: Message) -> Message:
        if not message.attachments:
            return message
        kept = tuple(_NOT_SHOWN if self.objection(each) else each for each in message.attachments)
        return msgspec.structs.replace(message, attachments=kept)

    def _paired(self, messages: Iterable[Message], taken: set[str]) -> Iterator[tuple[Message, Ids]]:
        """Give every request an id of its own and exactly one result, as the providers demand."""
        waiting: list[tuple[ToolRequest, str]] = []
        with_files: list[tuple[Message, Ids]] = []
        for message in messages:
            if message.role == "tool":
                answer = _answer(message, waiting)
                if answer[0].attachments:
                    with_files.append(answer)
                yield answer
                continue
            if waiting or with_files:
                yield from self._end_of_turn(waiting, with_files)
                waiting, with_files = [], []
            ids: Ids = ()
            if message.requests:
                own = self.is_own(message)
                ids = tuple([_unique(request.id, own, taken) for request in message.requests])
                waiting = list(zip(message.requests, ids, strict=True))
            yield message, ids
        yield from self._end_of_turn(waiting, with_files)

    def _end_of_turn(
        self, waiting: list[tuple[ToolRequest, str]], with_files: list[tuple[Message, Ids]]
    ) -> Iterator[tuple[Message, Ids]]:
        for _, call_id in waiting:
            yield Message("tool", NO_RESULT, failed=True), (call_id,)
        for note in self.after_results(with_files):
            yield note, ()


class Format(Replay, ABC):
    """One wire format. Its readers raise `ReportedError`, or `ValueError` on any other shape."""

    name: ClassVar[FormatName]
    provider: ClassVar[Provider]
    path: ClassVar[str]

    @abstractmethod
    def tool_schemas(self, definitions: Iterable[Definition], *, strict: bool = True) -> list[JsonObject]:
        """The `tools` of a request."""

    @abstractmethod
    def write(
        self, model: str, request: Request, *, stream: bool, profile: Profile = UNKNOWN
    ) -> Outgoing: ...

    @abstractmethod
    def read(self, body: bytes, request: Request) -> Completion: ...

    @abstractmethod
    def assembly(self) -> Assembly: ...

    @abstractmethod
    def items(self, message: Message, ids: Ids, profile: Profile) -> list[JsonObject]:
        """A message on the wire. `ids` are those of its requests, or of the request it answers."""

    def mark(self, turn: Message, request: Request, profile: Profile) -> None:
        """Note in a new turn's `raw` what its replay will depend on."""
        return

    def additions(self, request: Request, profile: Profile) -> tuple[int, dict[int, slice]]:
        """How many tools the conversation began with, and those added ahead of a model message.

        The keys are the messages' `id()`, and 0 for the end. Each tool is declared exactly once, even
        if the tools are no longer those that the earlier turns were offered.
        """
        total = len(request.tools)
        # Some models cannot be forced to call a tool that was declared late.
        if not profile.defer_tools or isinstance(request.settings.get("tool_choice"), dict):
            return total, {}
        marks = [(id(m), m.raw["offered"]) for m in request.messages if self.is_own(m) and "offered" in m.raw]
        first = known = min((marks and marks[0][1]) or total, total)
        added = {}
        for key, count in [*marks, (0, total)]:
            if known < min(count, total):
                added[key], known = slice(known, count), count
        return first, added

    def history(self, request: Request, profile: Profile) -> list[tuple[Message, bytes]]:
        """Each message that has something to say, with its items as comma-separated JSON."""
        self._check_newest(request.messages)
        written: _Written | None = request.memo.pop((self, profile.identity), None)
        # A model that wraps another may have trimmed or edited the history, in a copy with the same memo.
        if written is None or not written.is_start_of(request.messages):
            written = _Written()
        new = request.messages[len(written.messages) :]
        pairs = self._paired(map(self._sendable, new), written.ids)
        encoded = ((message, encode(self.items(message, ids, profile))[1:-1]) for message, ids in pairs)
        written.entries += [entry for entry in encoded if entry[1]]
        written.messages += new
        request.memo[self, profile.identity] = written
        return written.entries


def _unique(call_id: str, own: bool, taken: set[str]) -> str:
    # A replacement depends only on what came before, so the prefix of a conversation never changes.
    if not call_id or not (own or _PORTABLE_ID.fullmatch(call_id)):
        call_id = f"call_{len(taken)}"
    number = len(taken)
    while call_id in taken:
        call_id, number = f"call_{number}", number + 1
    taken.add(call_id)
    return call_id


def _answer(result: Message, waiting: list[tuple[ToolRequest, str]]) -> tuple[Message, Ids]:
    for place, (request, call_id) in enumerate(waiting):
        if result.answers is None or result.answers == request:
            del waiting[place]
            return result, (call_id,)
    # Left out, since a tool's text sent in any other role would carry that role's authority.
    return Message("model"), ()


@lru_cache(maxsize=256)
def encoded_tools(wire: Format, tools: tuple[Definition, ...], strict: bool) -> bytes:
    return encode(wire.tool_schemas(tools, strict=strict))


def array(parts: Iterable[bytes]) -> msgspec.Raw:
    return msgspec.Raw(b"[%b]" % b",".join(parts))


def spoken(message: Message) -> str:
    noted = message.role == "note" and not message.text.startswith(NOTE_PREFIX)
    return NOTE_PREFIX + message.text if noted else message.text


def portable(name: str) -> str:
    """Models invent names, and classes have names, that a provider refuses to be sent."""
    return _NOT_IN_A_NAME.sub("_", name)[:64] or "unnamed"


def openai_schema(definition: Definition, key: str, strict: bool) -> JsonObject:
    compiled = definition.compiled("openai")
    return {
        "name": portable(definition.name),
        "description": definition.description,
        key: compiled.schema,
        "strict": strict and compiled.strict,
    }


def base64_of(attachment: Attachment) -> str:
    return base64.b64encode(attachment.data or b"").decode()


def is_text(attachment: Attachment) -> bool:
    return attachment.url is None and (attachment.media_type.startswith("text/") or bool(attachment.text))


def text_of(attachment: Attachment) -> str:
    return (attachment.data or b"").decode("utf-8-sig", "replace")


def name_of(attachment: Attachment) -> str:
    """OpenAI tells a file's type by its name."""
    return attachment.name or "file" + (mimetypes.guess_extension(attachment.media_type) or "")


def url_of(attachment: Attachment) -> str:
    return attachment.url or f"data:{attachment.media_type};base64,{base64_of(attachment)}"


def arguments_text(arguments: Any) -> str:
    """Compatible servers also send an object, nothing, or an empty string."""
    if arguments is None or isinstance(arguments, str):
        return arguments if arguments and not arguments.isspace() else "{}"
    return encode(arguments).decode()


def arguments_object(text: str) -> JsonObject | None:
    try:
        return msgspec.json.decode(text, type=JsonObject)
    except (ValueError, RecursionError):
        return None


def replayable(request: ToolRequest) -> str:
    """Ollama and others refuse a history with malformed arguments. The result says what was wrong."""
    return "{}" if arguments_object(request.arguments) is None else request.arguments


def ended(turn: Message, usage: Usage, ending: Ending, detail: str | None) -> Completion:
    """Of a turn that is not `done`, only the text is kept.

    Half a call, or reasoning that led nowhere, cannot be replayed.
    """
    if ending == "done":
        return Completion(turn, usage)
    return Completion(Message("model", turn.text), usage, ending, detail or "", set_aside=turn)


def extend(whole: JsonObject, key: str, piece: str) -> None:
    """Add to a streamed string in linear time. `joined` makes it a string again."""
    text = whole.get(key)
    if not isinstance(text, io.StringIO):
        start = text if isinstance(text, str) else ""
        text = whole[key] = io.StringIO()
        text.write(start)
    text.write(piece)


def joined(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: joined(inner) for key, inner in value.items()}
    return value.getvalue() if isinstance(value, io.StringIO) else value
