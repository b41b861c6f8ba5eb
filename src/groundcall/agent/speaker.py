"""What a stream tells its reader, and when. A model's claim must not get ahead of the verdict."""

from collections.abc import Callable

from groundcall.ledger.records import Call, Run

Event = str | Call | Run
Emit = Callable[[Event], None]


class Speaker:
    """Passes on one model message after another."""

    def __init__(self, emit: Emit, *, is_early: bool) -> None:
        self._emit, self._is_early = emit, is_early
        self._held: list[str] = []
        self._sent: list[str] = []
        self._has_spoken = False

    def hear(self, text: str) -> None:
        self._held.append(text)
        if self._is_early:
            self._release()

    def _release(self) -> None:
        for text in filter(None, self._held):
            self._emit(f"\n\n{text}" if self._has_spoken and not self._sent else text)
            self._sent.append(text)
            self._has_spoken = True
        self._held = []

    def begin_message(self) -> None:
        """Drops what is still held of the last one."""
        self._held, self._sent = [], []

    def end_with(self, text: str) -> None:
        """`text` is the run's, which may be the last message or may stand in its place."""
        if text != "".join([*self._sent, *self._held]):
            self.begin_message()
            self._held = [text]
        self._release()
