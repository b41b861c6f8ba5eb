"""Server-sent events, from bytes that arrive in any pieces."""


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
