"""Logs in, one conversation at a time out."""

import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from groundcall.audit.conversation import Conversation
from groundcall.audit.files import read_values
from groundcall.audit.records import Records
from groundcall.core.errors import UsageError
from groundcall.core.jsonfile import Complain
from groundcall.core.jsontext import storable


@dataclass(frozen=True, slots=True)
class BadLine:
    """A line of a log that could not be read in full, and why."""

    file: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.reason}."


def _refuse(line: BadLine) -> None:
    raise UsageError(str(line))


def read_logs(
    sources: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    on_bad_line: Callable[[BadLine], None] = _refuse,
    on_bytes: Callable[[int], None] = lambda count: None,
) -> Iterator[Conversation]:
    """Stream the conversations of files, of standard input (`-`) and of databases (a path or a URL).

    What cannot be read goes to `on_bad_line`, and reading goes on. Without one it raises `UsageError`,
    as a missing file does. `on_bytes` hears how much of the files has been read, for a progress bar.
    """
    listed = [sources] if isinstance(sources, str | os.PathLike) else sources
    for source in (os.fspath(each) for each in listed):
        name = "stdin" if source == "-" else storable(source)

        def complain(line: int, reason: str, name: str = name) -> None:
            on_bad_line(BadLine(name, line, storable(reason)))

        if "://" in source:
            yield from _read_database(source, complain)
            continue
        try:
            file = sys.stdin.buffer if source == "-" else open(source, "rb")  # noqa: SIM115
        except OSError as error:
            raise UsageError(f"Cannot read {source}: {error.strerror}. Name one or more log files.") from None
        with io.BufferedReader(_Counted(file, on_bytes), 2**18) as stream:
            if source != "-" and stream.peek(16).startswith(b"SQLite format 3\0"):
                yield from _read_database(source, complain)
            else:
                yield from Records(name, complain).read(read_values(stream, complain))


def _read_database(location: str, complain: Complain) -> Iterator[Conversation]:
    from groundcall.audit.databases import read_database  # SQLAlchemy is slow to import.

    return read_database(location, complain)


class _Counted(io.RawIOBase):
    def __init__(self, file: Any, on_bytes: Callable[[int], None]) -> None:
        self._file, self._on_bytes = file, on_bytes

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._file.readinto(buffer)
        self._on_bytes(count)
        return count

    def close(self) -> None:
        if self._file is not getattr(sys.stdin, "buffer", None):
            self._file.close()
        super().close()
