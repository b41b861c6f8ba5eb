"""JSON values out of a file of any size: one document or one to a line, plain or gzipped."""

import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from enum import Enum
from itertools import chain
from typing import IO, Any

import msgspec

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


def read_values(stream: IO[bytes], complain: Complain) -> Iterator[tuple[int, Any]]:
    """Each value with its line number. A document that is an array comes element by element."""
    number = 0
    unzipped = _Unzipped(stream)
    try:
        text = _as_text(stream, unzipped)
        head = text.read(_CHUNK)
        values = (
            _Document(head, text).values(complain) if _is_document(head) else _lines(head, text, complain)
        )
        for number, value in values:
            yield number, value
    except (OSError, UnicodeError) as error:
        unzipped.damage = error
    if damage := unzipped.damage:
        complain(number + 1, f"the rest of the file cannot be read ({damage}). It is cut off or damaged")


class _Unzipped(io.RawIOBase):
    """Ends where the damage starts, since an exception would lose what the layers above have buffered."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._file = gzip.GzipFile(fileobj=stream, mode="rb")
        self.damage: Exception | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return 0 if self.damage else self._file.readinto1(buffer)
        except (OSError, EOFError, zlib.error) as error:
            self.damage = error
            return 0


def _as_text(stream: Any, unzipped: _Unzipped) -> io.TextIOWrapper:
    if stream.peek(2).startswith(b"\x1f\x8b"):
        stream = io.BufferedReader(unzipped)
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]), errors="surrogateescape")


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
    value, end = _decoder.raw_decode(text, at)
    try:
        text[at:end].encode()
    except UnicodeEncodeError:
        raise ValueError("the text is not UTF-8. Save the file as UTF-8") from None
    return value, end


def _explain(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return "the JSON is nested too deeply" if isinstance(error, RecursionError) else str(error)
