"""Finding the conversations in a log's JSON values, whatever wrote them."""

import json
import re
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from groundcall.audit.conversation import Conversation
from groundcall.audit.entries import find_gap, readable
from groundcall.audit.exchanges import Exchanges, size_of
from groundcall.audit.langfuse import is_observation, observations_of, read_observation
from groundcall.audit.spans import Span, is_span, read_span
from groundcall.audit.traces import Traces
from groundcall.core.errors import UsageError
from groundcall.core.jsonfile import Bracket, Complain
from groundcall.core.jsontext import JsonObject, storable
from groundcall.wire.history import first_of, read_history, read_indexed

MAX_THREAD = 32 * 2**20
"""The most characters held of conversations that come one message to a line."""
_MESSAGE_SIZE = 1000
_HELD_TEXT = 8 * 2**20

_HISTORIES = (
    "messages",
    "input",
    "original_input",
    "history",
    "items",
    "traj",
    "transcript",
    "conversation",
    "contents",
)
_OUTPUTS = ("output", "generated_items", "choices", "candidates")
_WRAPPERS = ("request", "body", "values", "channel_values")
_BULK = {*_OUTPUTS, *_WRAPPERS, "response", "tools"}
_THREADS = ("conversation_id", "session_id", "thread_id")
_INSTRUCTIONS = ("system", "instructions", "systemInstruction", "system_instruction")
# From the outside in. Tempo's exports have the older names.
_SPAN_LISTS = ("resourceSpans", "batches", "scopeSpans", "instrumentationLibrarySpans", "spans")
_UNREADABLE: JsonObject = {"role": "system", "content": []}
"""Says nothing, and keeps the indexes of the messages after it."""
_NO_MESSAGES = 'no messages here. A record is a list of messages, or an object with them under "messages"'
_LONG_THREAD = "this conversation is too long, and its rest is left out. Give each message a conversation_id"
_PARTLY = "which was not understood. The rest was read. Convert the log to Chat Completions messages"
_BAD_SPAN = "a span's messages are cut off, or in no known form. Raise the limit on an attribute's length"
_MENTIONS_CALL = re.compile(r"""["'](tool|function)_?(calls?|use)\\?["']""", re.IGNORECASE)
_SHAPE_ERRORS = (TypeError, AttributeError, LookupError, ValueError, RecursionError)


class Records:
    """Turns one file's values into conversations."""

    def __init__(self, file: str, complain: Complain) -> None:
        self._file, self._complain = file, complain
        self._line = 0
        self._element = ""
        """Such as `[3]`, where the line alone does not lead to the record."""
        self._threads: OrderedDict[Any, tuple[list[JsonObject], int]] = OrderedDict()
        self._held = 0
        self._exchanges = Exchanges()
        self._traces = Traces()
        self._problems: list[str] = []
        """Of the value being read. They are told afterwards, since `complain` may raise."""

    def read(self, values: Iterable[tuple[int, Any]]) -> Iterator[Conversation]:
        # Only a whole conversation shows this: a request may hold a result whose call an earlier one had.
        for conversation in self._conversations(values):
            if (index := _stray_result(conversation)) is not None:
                self._complain(
                    conversation.line,
                    f"message {index} of {str(conversation.id)[:100]} is the result of a call that the log "
                    "does not show. The rest was read. Log the whole history, with its calls as JSON",
                )
            yield conversation

    def _conversations(self, values: Iterable[tuple[int, Any]]) -> Iterator[Conversation]:
        position: int | None = None  # In a document that is an array.
        for line, value in values:
            shares_line, self._line = line == self._line, line
            if value is Bracket.OPEN:
                position = 0
                continue
            self._element = f"[{position}]" if position is not None and shares_line else ""
            position = None if position is None or value is Bracket.CLOSE else position + 1
            yield from self._guarded(self._value(value), _NO_MESSAGES)
            self._tell(at_end=False)
        yield from self._flush()
        yield from self._exchanges.release(0)
        self._tell(at_end=True)

    def _guarded(self, conversations: Iterator[Conversation], reason: str) -> Iterator[Conversation]:
        """What cannot be read costs only itself. `reason` is given for a value of the wrong shape."""
        try:
            yield from conversations
        except UsageError as error:
            self._problems.append(str(error).removesuffix("."))
        except _SHAPE_ERRORS:
            self._problems.append(reason)

    def _tell(self, *, at_end: bool) -> None:
        problems, self._problems = self._problems, []
        for problem in dict.fromkeys(problems):
            self._complain(self._line, problem)
        for line, problem in self._traces.gaps(at_end=at_end):
            self._complain(line, problem)

    def _value(self, value: Any) -> Iterator[Conversation]:
        if isinstance(value, dict) and (is_observation(value) or is_span(value)):
            yield from self._spans([value])
        elif _is_message(value):
            yield from self._message(value)
        elif value is Bracket.CLOSE:
            yield from self._flush()
        elif isinstance(value, list) and value and _is_message(value[0]):
            yield from self._record({"messages": value})
        elif isinstance(value, list):
            outer = self._element
            for position, each in enumerate(value):
                self._element = f"{outer}[{position}]"
                yield from self._guarded(self._value(each), _NO_MESSAGES)
        elif spans := observations_of(value) or _spans_of(value):
            yield from self._spans(spans)
        else:
            yield from self._record(value)

    def _record(self, record: JsonObject) -> Iterator[Conversation]:
        request = record
        while isinstance(inner := first_of(request, *_WRAPPERS), dict) and "messages" not in request:
            request = inner
        response = record.get("response") or record
        response = response.get("body", response) if isinstance(response, dict) else {}
        output = [response] if "role" in response and response is not record else _output(response)
        if isinstance(request.get("messages"), str):  # As a database's export has it.
            request["messages"] = json.loads(request["messages"])
        key = next((key for key in _HISTORIES if isinstance(request.get(key), list)), None)
        prompt = first_of(request, "input", "original_input")
        if not key and not (output and isinstance(prompt, str)):
            yield from self._nested(record)
            return
        entries = request[key] if key else [{"role": "user", "content": prompt}]
        if entries and isinstance(entries[0], dict) and "messages" in entries[0]:
            yield from self._value(entries)
            return
        fields = {name: value for name, value in record.items() if name != key and name not in _BULK}
        entries = list(map(readable, [*entries, *output]))
        conversation = self._conversation(fields, entries, first_of(request, *_INSTRUCTIONS))
        if not output and _MENTIONS_CALL.search(str(first_of(record, "response", *_OUTPUTS) or "")):
            self._problems.append(f"the response has a call, {_PARTLY}")
        # A record of one request has that request's id, and one of a whole conversation has its own.
        exchange = bool(output) or request is not record
        thread = first_of(record, *(_THREADS if exchange else (*_THREADS, "id")))
        if key != "messages" and (answer := response.get("id")) and output:
            self._exchanges.chain(
                conversation, thread, entries, str(answer), request.get("previous_response_id")
            )
        else:
            self._exchanges.add(conversation, thread, once=exchange)
        yield from self._exchanges.release(_HELD_TEXT)

    def _nested(self, record: JsonObject) -> Iterator[Conversation]:
        """An export that wraps its records."""
        wrapped = [
            value
            for value in record.values()
            if isinstance(value, list) and value and isinstance(value[0], dict)
            if not value[0].keys().isdisjoint(("messages", "attributes", "observations"))
        ]
        if not wrapped:
            raise UsageError(_NO_MESSAGES)
        yield from self._value([each for records in wrapped for each in records])

    def _spans(self, recorded: list[JsonObject]) -> Iterator[Conversation]:
        """All are noted before any is used, since one may repeat another that comes later."""
        spans = []
        for each in recorded:
            try:
                spans.append(read_observation(each) if is_observation(each) else read_span(each))
            except UsageError as error:
                self._problems.append(f"{error}. Export it whole, with its messages as they were sent")
            except _SHAPE_ERRORS:
                self._problems.append(_BAD_SPAN)
        for span in spans:
            self._traces.note(span, self._line)
        for span in spans:
            yield from self._guarded(self._span(span), _BAD_SPAN)

    def _span(self, span: Span) -> Iterator[Conversation]:
        if span.failed_call:
            self._exchanges.fail({span.thread, span.trace}, span.failed_call)
        if not span.messages or self._traces.repeats(span):
            return
        entries = list(map(readable, span.messages))
        conversation = self._conversation({"id": span.thread}, entries, span.instructions)
        self._exchanges.add(conversation, span.thread, trace=span.trace)
        self._traces.note_calls(span, conversation)
        yield from self._exchanges.release(_HELD_TEXT)

    def _message(self, entry: JsonObject) -> Iterator[Conversation]:
        """One of a run of bare messages, in which conversations may take turns."""
        thread = first_of(entry, *_THREADS)
        entry = readable(entry)
        try:
            read_history([entry])
        except UsageError:
            self._problems.append("not a message in a known form")
            entry = _UNREADABLE
        if gap := find_gap(entry):
            self._problems.append(f"the message has {gap}, {_PARTLY}")
        if type(thread) not in (str, int):
            thread = next(reversed(self._threads), f"{self._file}:{self._line}")
        entries, held = self._threads.pop(thread, ([], 0))
        if held < MAX_THREAD:
            entries.append(entry)
            size = size_of(entry) + _MESSAGE_SIZE
            held, self._held = held + size, self._held + size
            if held >= MAX_THREAD:
                self._problems.append(_LONG_THREAD)
        self._threads[thread] = entries, held
        yield from self._flush(MAX_THREAD)

    def _flush(self, keep: int = 0) -> Iterator[Conversation]:
        """The oldest conversations, until fewer than `keep` characters are held. The newest may go on."""
        spared = 1 if keep else 0
        while len(self._threads) > spared and self._held >= keep:
            thread, (entries, size) = self._threads.popitem(last=False)
            self._held -= size
            if any(entry is not _UNREADABLE for entry in entries):
                # Its messages came from many lines.
                yield replace(self._assembled({"id": thread}, entries), place=self._file)

    def _conversation(self, fields: JsonObject, entries: list[Any], instructions: Any = None) -> Conversation:
        """The conversation of one record. The first thing in it that is not understood is noted."""
        conversation = self._assembled(fields, entries, instructions)
        for index, entry in enumerate(entries):
            if gap := find_gap(entry):
                self._problems.append(f"message {index} has {gap}, {_PARTLY}")
                break
        return conversation

    def _assembled(self, fields: JsonObject, entries: list[Any], instructions: Any = None) -> Conversation:
        messages, indexes = read_indexed(entries)
        if isinstance(instructions, dict):  # Gemini's are a message.
            instructions = instructions.get("parts")
        if instructions and isinstance(instructions, str | list):
            first = read_history([{"role": "system", "content": instructions}])
            messages, indexes = first + messages, [-1] * len(first) + indexes
        name = first_of(fields, "id", *_THREADS)
        place = f"{self._file}:{self._line}{self._element}"
        if type(name) is not int:
            name = storable(name) if isinstance(name, str) else place
        return Conversation(name, messages, indexes, fields, place=place, line=self._line)


def _stray_result(conversation: Conversation) -> int | None:
    """The index of the first result that answers no call."""
    for index, message in zip(conversation.indexes, conversation.messages, strict=True):
        if message.role == "tool" and message.answers is None:
            return index
    return None


def _spans_of(export: JsonObject) -> list[JsonObject]:
    """The spans of an OTLP document, which Tempo's API puts under `trace`. Empty for anything else."""
    if "messages" in export:
        return []
    level = [export["trace"] if isinstance(export.get("trace"), dict) else export]
    spans = []
    for each in level:  # It grows as it is walked.
        if is_span(each):
            spans.append(each)
        for name in _SPAN_LISTS:
            if isinstance(each.get(name), list):
                level += [inner for inner in each[name] if isinstance(inner, dict)]
    return spans


def _is_message(value: object) -> bool:
    if not isinstance(value, dict) or "messages" in value or "attributes" in value:
        return False
    if is_observation(value):
        return False
    if "role" in value or "parts" in value:
        return True
    has_history = "request" in value or any(isinstance(value.get(key), list) for key in _HISTORIES)
    return "type" in value and not has_history


def _output(response: JsonObject) -> list[JsonObject]:
    """What the model answered: a list of items, or one message."""
    output = first_of(response, *_OUTPUTS, "message")
    if isinstance(output, list) and output is response.get("candidates"):  # Gemini's.
        output = output[0].get("content") if output else None
    if isinstance(output, dict):
        output = output["message"] if isinstance(output.get("message"), dict) else output  # Converse's.
        return [output] if output.get("role") in ("assistant", "model") else []
    return [each for each in output if isinstance(each, dict)] if isinstance(output, list) else []
