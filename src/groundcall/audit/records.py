"""Finding the conversations in a log's JSON values, whatever wrote them."""

import json
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from groundcall.audit.conversation import Conversation
from groundcall.audit.exchanges import Exchanges, size_of
from groundcall.audit.files import Bracket, Complain
from groundcall.audit.spans import read_span
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject, storable
from groundcall.wire.history import first_of, read_history, read_indexed

MAX_THREAD = 32 * 2**20
"""The most characters held of conversations that come one message to a line."""
_MESSAGE_SIZE = 1000
_HELD_TEXT = 8 * 2**20

_HISTORIES = ("messages", "input", "original_input", "history", "items", "traj", "transcript", "conversation")
_OUTPUTS = ("output", "generated_items", "choices")
_WRAPPERS = ("request", "body", "values", "channel_values")
_BULK = {*_OUTPUTS, *_WRAPPERS, "response", "tools"}
_THREADS = ("conversation_id", "session_id", "thread_id")
_UNREADABLE: JsonObject = {"role": "system", "content": []}
"""Says nothing, and keeps the indexes of the messages after it."""
_NO_MESSAGES = 'no messages here. A record is a list of messages, or an object with them under "messages"'
_LONG_THREAD = "this conversation is too long, and its rest is left out. Give each message a conversation_id"
_NO_CONTENT = (
    "the spans hold no gen_ai.input.messages. Turn on content capture in your OpenTelemetry instrumentation"
)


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
        self._bare_span: int | None = None
        self._has_content = False

    def read(self, values: Iterable[tuple[int, Any]]) -> Iterator[Conversation]:
        position: int | None = None  # In a document that is an array.
        for line, value in values:
            shares_line, self._line = line == self._line, line
            if value is Bracket.OPEN:
                position = 0
                continue
            self._element = f"[{position}]" if position is not None and shares_line else ""
            position = None if position is None or value is Bracket.CLOSE else position + 1
            try:
                yield from self._value(value)
            except UsageError as error:
                self._complain(self._line, str(error).removesuffix("."))
            except (TypeError, AttributeError, LookupError, ValueError, RecursionError):
                self._complain(self._line, _NO_MESSAGES)
        yield from self._flush()
        if self._bare_span and not self._has_content:
            self._complain(self._bare_span, _NO_CONTENT)
        yield from self._exchanges.release(0)

    def _value(self, value: Any) -> Iterator[Conversation]:
        if _is_message(value):
            yield from self._message(value)
        elif value is Bracket.CLOSE:
            yield from self._flush()
        elif isinstance(value, list) and value and _is_message(value[0]):
            yield from self._record({"messages": value})
        elif isinstance(value, list):
            outer = self._element
            for position, each in enumerate(value):
                self._element = f"{outer}[{position}]"
                yield from self._value(each)
        elif "attributes" in value and not value.keys().isdisjoint(("traceId", "trace_id", "context")):
            yield from self._span(value)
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
        entries = [*entries, *output]
        conversation = self._conversation(fields, entries, first_of(request, "system", "instructions"))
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
        """An export that wraps its records, as OTLP does with spans."""
        wrapped = [
            value
            for name, value in record.items()
            if isinstance(value, list) and value and isinstance(value[0], dict)
            if name in ("resourceSpans", "scopeSpans", "spans") or {"messages", "attributes"} & set(value[0])
        ]
        if not wrapped:
            raise UsageError(_NO_MESSAGES)
        yield from self._value([each for records in wrapped for each in records])

    def _span(self, value: JsonObject) -> Iterator[Conversation]:
        span = read_span(value)
        if span.failed_call:
            self._exchanges.fail({span.thread, span.trace}, span.failed_call)
        if not span.messages:
            self._bare_span = self._bare_span or self._line
            return
        conversation = self._conversation({"id": span.thread}, span.messages, span.instructions)
        self._exchanges.add(conversation, span.thread, trace=span.trace)
        self._has_content = True
        yield from self._exchanges.release(_HELD_TEXT)

    def _message(self, entry: JsonObject) -> Iterator[Conversation]:
        """One of a run of bare messages, in which conversations may take turns."""
        thread = first_of(entry, *_THREADS)
        try:
            read_history([entry])
        except UsageError:
            self._complain(self._line, "not a message in a known form")
            entry = _UNREADABLE
        if type(thread) not in (str, int):
            thread = next(reversed(self._threads), f"{self._file}:{self._line}")
        entries, held = self._threads.pop(thread, ([], 0))
        if held < MAX_THREAD:
            entries.append(entry)
            size = size_of(entry) + _MESSAGE_SIZE
            held, self._held = held + size, self._held + size
            if held >= MAX_THREAD:
                self._complain(self._line, _LONG_THREAD)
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
                yield replace(self._conversation({"id": thread}, entries), place=self._file)

    def _conversation(self, fields: JsonObject, entries: list[Any], instructions: Any = None) -> Conversation:
        messages, indexes = read_indexed(entries)
        if instructions and isinstance(instructions, str | list):
            first = read_history([{"role": "system", "content": instructions}])
            messages, indexes = first + messages, [-1] * len(first) + indexes
        name = first_of(fields, "id", *_THREADS)
        place = f"{self._file}:{self._line}{self._element}"
        if type(name) is not int:
            name = storable(name) if isinstance(name, str) else place
        return Conversation(name, messages, indexes, fields, place=place)


def _is_message(value: object) -> bool:
    if not isinstance(value, dict) or "messages" in value or "attributes" in value:
        return False
    if "role" in value or "parts" in value:
        return True
    has_history = "request" in value or any(isinstance(value.get(key), list) for key in _HISTORIES)
    return "type" in value and not has_history


def _output(response: JsonObject) -> list[JsonObject]:
    """What the model answered: a list of items, or one message."""
    output = first_of(response, *_OUTPUTS, "message")
    if isinstance(output, dict):
        return [output] if output.get("role") == "assistant" else []
    return [each for each in output if isinstance(each, dict)] if isinstance(output, list) else []
