"""The JSON in a user's file: one document, several, or one value to a line."""

import io
import json
import re
from collections.abc import Callable, Iterator
from enum import Enum
from itertools import chain
from typing import IO, Any

import msgspec

from groundcall.core.errors import UsageError

MAX_RECORD = 32 * 2**20
"""The most characters in one line, or in one element of a top-level array."""


class Bracket(Enum):
    """Comes before and after the elements of a document that is an array."""

    OPEN = "["
    CLOSE = "]"


_CHUNK = 2**20
_GAP = re.compile(r"[\s,\ufeff\x1a]*")
_TOO_LONG = f"the record is longer than {MAX_RECORD // 2**20} MB. Write one conversation to a line"
_decoder = json.JSONDecoder(strict=False)

Complain = Callable[[int, str], None]
"""Takes the number of a line that cannot be read, and the reason."""


def stream_values(stream: IO[bytes], complain: Complain) -> Iterator[tuple[int, Any]]:
    """Each value with its line number, from a file of any size. In JSON Lines, a bad line costs only itself.

    A document that is an array comes element by element, between `Bracket`s.
    """
    text = _as_text(stream)
    head = text.read(_CHUNK)
    return _Document(head, text).values(complain) if _is_document(head) else _lines(head, text, complain)


def all_values(stream: IO[bytes], name: str, *, max_bytes: int) -> list[Any]:
    """The values of a file, with the elements of an array in its place. `name` is for messages.

    Raises `UsageError` with the line and the cause of the first mistake.
    """
    data = stream.read(max_bytes + 1)
    if len(data) > max_bytes:
        raise UsageError(f"{name} is larger than {max_bytes // 2**20} MB. Split it into several files.")

    def refuse(line: int, reason: str) -> None:
        raise UsageError(f"{name}, line {line}: {reason}.")

    text = _as_text(io.BytesIO(data))
    try:
        values = _Document(text.read(), text).values(refuse)
    except UnicodeError:
        raise UsageError(f"{name} is cut off or damaged. Save it again, as UTF-8.") from None
    return [value for _, value in values if not isinstance(value, Bracket)]


def _as_text(stream: IO[bytes]) -> IO[str]:
    # Windows PowerShell saves UTF-16. Bytes that fit no encoding are kept apart, so their line can be named.
    buffered = io.BufferedReader(stream)  # type: ignore[type-var]
    return io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]), errors="surrogateescape")


def _is_document(head: str) -> bool:
    """In JSON Lines, even with a damaged start, one of the first lines is a whole value by itself."""
    lines = head.lstrip().split("\n", 5)
    if lines[0].strip() in ("[", "{") or (len(lines) == 1 and lines[0].startswith("[")):
        return True
    whole = (line.startswith(("{", "[")) and _parses(line) for line in lines[:5])
    indented = len(lines) > 1 and (lines[1].startswith((" ", "\t")) or lines[0].endswith(","))
    return lines[0].startswith(("{", "[")) and indented and not any(whole)


def _parses(line: str) -> bool:
    try:
        _decoder.decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _lines(head: str, text: IO[str], complain: Complain) -> Iterator[tuple[int, Any]]:
    first = io.StringIO(head + text.readline(MAX_RECORD))
    number = 0
    continued = False
    for line in chain(first, iter(lambda: text.readline(MAX_RECORD), "")):
        skip, continued = continued, not line.endswith("\n")
        if skip:
            continue
        number += 1
        try:
            if len(line) >= MAX_RECORD:
                raise ValueError(_TOO_LONG)
            for value in _line_values(line):
                yield number, value
        except (ValueError, RecursionError) as error:
            complain(number, _explain(error))


def _line_values(line: str) -> Iterator[Any]:
    try:
        value = msgspec.json.decode(line)
    except ValueError:
        # The slower parser takes NaN, which Python writes, and the lines of files that were joined.
        at = 0
        while (at := _skip_gap(line, at)) < len(line):
            if line[at] not in "{[":  # Or a timestamp would be read as a run of numbers.
                _require_utf8(line[at])
                raise json.JSONDecodeError("Expecting an object or a list", line, at) from None
            value, at = _decode(line, at)
            yield value
    else:
        yield value


class _Document:
    """Values that span lines. After a syntax error nothing shows where the next one starts."""

    def __init__(self, head: str, text: IO[str]) -> None:
        self._buffer, self._text, self._at, self._line = head, text, 0, 1

    def values(self, complain: Complain) -> Iterator[tuple[int, Any]]:
        inside = False
        try:
            while mark := self._next_mark():
                if mark == "[" and not inside:
                    self._at, inside = self._at + 1, True
                    yield self._line, Bracket.OPEN
                elif mark == "]" and inside:
                    self._at, inside = self._at + 1, False
                    yield self._line, Bracket.CLOSE
                else:
                    yield self._line, self._value()
            if inside:
                raise ValueError("the array is never closed, so the file may be cut off")
        except (ValueError, RecursionError) as error:
            self._advance(getattr(error, "pos", self._at))
            complain(self._line, f"{_explain(error)}. Nothing after it was read")

    def _next_mark(self) -> str:
        self._advance(_skip_gap(self._buffer, self._at))
        while self._at == len(self._buffer) and self._fill():
            self._advance(_skip_gap(self._buffer, 0))
        return self._buffer[self._at : self._at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._buffer) - 16 or error.msg.startswith("Unterminated")
                if near_end and len(self._buffer) - self._at >= MAX_RECORD:
                    raise ValueError(_TOO_LONG) from None
                if not (near_end and self._fill()):
                    raise
            else:
                self._advance(end)
                return value

    def _advance(self, to: int) -> None:
        self._line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _fill(self) -> bool:
        more = self._text.read(max(_CHUNK, len(self._buffer) - self._at))
        if more:
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return bool(more)


def _skip_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _decode(text: str, at: int) -> tuple[Any, int]:
    _require_utf8(text[at])  # Or a file in another encoding would be blamed for its syntax.
    value, end = _decoder.raw_decode(text, at)
    _require_utf8(text[at:end])
    return value, end


def _require_utf8(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("the text is not UTF-8. Save the file as UTF-8") from None


def _explain(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        cause = f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
        is_slip = error.doc[error.pos : error.pos + 1] in ("/", "#", "}", "]")
        return f"{cause}. JSON takes no comments and no trailing commas" if is_slip else cause
    return "the JSON is nested too deeply" if isinstance(error, RecursionError) else str(error)
