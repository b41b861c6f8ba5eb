"""The events of a stream, from bytes that arrive in any pieces."""

import re
import struct

import msgspec


class EventSplitter:
    """Gives the data of each event. Names are skipped: every format repeats them in the data."""

    def __init__(self) -> None:
        self._partial: list[bytes] = []
        self._data: list[bytes] = []
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if not chunk:
            return []
        start = 1 if self._after_cr and chunk.startswith(b"\n") else 0
        self._after_cr = chunk.endswith(b"\r")
        events = []
        for piece in chunk[start:].splitlines(keepends=True):
            self._partial.append(piece)
            if not piece.endswith((b"\n", b"\r")):
                break
            line = b"".join(self._partial).removeprefix(b"\xef\xbb\xbf").strip()
            self._partial.clear()
            if line.startswith(b"data:"):
                self._data.append(line[5:].lstrip())
            elif not line:
                if data := b"\n".join(self._data).strip():
                    events.append(data)
                self._data.clear()
        return events


class _Payload(msgspec.Struct):
    event: bytes | None = msgspec.field(default=None, name="bytes")
    message: str = ""


class FrameSplitter:
    """Gives the events inside Amazon's binary frames, in which Bedrock streams. Raises `ValueError`."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, chunk: bytes) -> list[bytes]:
        self._buffer += chunk
        events = []
        # Two lengths and a checksum, then headers, a payload and another checksum.
        while len(self._buffer) >= 12:
            length, header_length = struct.unpack_from(">II", self._buffer)
            if length < header_length + 16:
                raise ValueError("a frame is shorter than its headers")
            if len(self._buffer) < length:
                break
            frame = bytes(self._buffer[12 : length - 4])
            del self._buffer[:length]
            payload = msgspec.json.decode(frame[header_length:] or b"{}", type=_Payload)
            events.append(payload.event or _exception(frame[:header_length], payload.message))
        return events


def _exception(headers: bytes, message: str) -> bytes:
    named = re.search(rb"[A-Za-z]{1,60}Exception", headers)
    error = {"type": named and named[0].decode(), "message": message}
    return msgspec.json.encode({"type": "error", "error": error})


def splitter_for(content_type: str) -> EventSplitter | FrameSplitter | None:
    """None if the reply is not a stream."""
    if "amazon.eventstream" in content_type:
        return FrameSplitter()
    return EventSplitter() if "event-stream" in content_type else None
