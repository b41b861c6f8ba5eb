"""JSON values out of a log file, plain or gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from typing import IO, Any

from groundcall.core.jsonfile import Complain, stream_values


def read_values(stream: "io.BufferedReader[Any]", complain: Complain) -> Iterator[tuple[int, Any]]:
    """As `stream_values`. A file that is cut off or damaged gives what came before."""
    number = 0
    unzipped = _Unzipped(stream)
    try:
        plain = io.BufferedReader(unzipped) if stream.peek(2).startswith(b"\x1f\x8b") else stream
        for number, value in stream_values(plain, complain):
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
