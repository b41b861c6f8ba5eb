"""What a stream tells its reader, and when. A model's claim must not get ahead of the verdict."""

from collections.abc import Callable

from groundcall.claims import Sentences, Suspicion
from groundcall.ledger.records import Call, Run

Event = str | Call | Run
Emit = Callable[[Event], None]


class Speaker:
    """Passes on one model message after another.

    Unless it `is_early`, it goes sentence by sentence, and holds a message back from the first sentence
    that might say that a write happened. The run's text then supplies the rest.
    """

    def __init__(self, emit: Emit, *, is_early: bool) -> None:
        self._emit, self._is_early = emit, is_early
        self.spoken: list[str] = []
        """All that the reader has been given."""
        self._sent: list[str] = []
        self._suspicion = Suspicion()
        self.begin_message()

    def reply_to(self, prompt: str) -> None:
        """All messages from here on answer this one of the user's."""
        self._suspicion = Suspicion(prompt)

    def begin_message(self) -> None:
        """Drops what is still held of the last one."""
        self._sentences, self._is_holding = Sentences(), False
        # A model that has to try again often begins as before, which the reader has already seen.
        self._seen = [] if self._is_early else self._sent
        self._sent = []

    def hear(self, text: str) -> None:
        if self._is_early:
            self._say(text)
        elif not self._is_holding:
            self._say_harmless(self._sentences.feed(text))

    def before_calls(self) -> None:
        """The message is whole and the run goes on, so its last sentence has no verdict to wait for."""
        rest = self._sentences.rest()
        if rest and not self._is_early:
            self._say_harmless([rest])
        self._sent = []

    def end_with(self, text: str) -> None:
        """`text` is the run's, which may be the last message or may stand in its place."""
        rest, is_new = self._rest_of(text)
        if is_new:
            self._sent = []
        self._say(rest)

    def all_with(self, text: str) -> str:
        """All that the reader will have been given, once the stream has ended with this text."""
        rest, is_new = self._rest_of(text)
        gap = "\n\n" if rest and self.spoken and (is_new or not self._sent) else ""
        return "".join([*self.spoken, gap, rest])

    def _rest_of(self, text: str) -> tuple[str, bool]:
        """What is left to say, and whether it does not go on from what has been said of this message."""
        sent = "".join(self._sent)
        if text.startswith(sent):
            return text[len(sent) :], False
        if text.startswith(sent.rstrip()):
            return text[len(sent.rstrip()) :].removeprefix("\n" if sent.endswith("\n") else ""), False
        return text, True

    def _say_harmless(self, sentences: list[str]) -> None:
        for sentence in sentences:
            self._is_holding = self._is_holding or self._suspicion.may_claim(sentence)
            if self._is_holding:
                return
            if self._seen[:1] == [sentence]:
                self._sent.append(self._seen.pop(0))
            else:
                self._seen = []
                self._say(sentence)

    def _say(self, text: str) -> None:
        if text:
            self.spoken.append(f"\n\n{text}" if self.spoken and not self._sent else text)
            self._emit(self.spoken[-1])
            self._sent.append(text)
