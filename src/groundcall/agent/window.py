"""What a model is sent of a conversation. The ledger keeps all of it, and provenance reads all of it.

Shortening goes down to half of the limit at once. Until the limit is reached again, each request then
extends the one before, so that the provider's cache holds. A call and its result go or stay together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from groundcall.core.errors import ModelError
from groundcall.core.jsontext import dumps
from groundcall.core.log import log
from groundcall.core.messages import Message
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.conversation_state import Window
from groundcall.wire.exchange import Definition

# No tokenizer is at hand for most models. These guesses are high, and a provider's refusal corrects them.
_BYTES_PER_TOKEN = 3
_TOKENS_PER_MESSAGE = 20
_TOKENS_PER_FILE = 1_500
_SHORT_RESULT = 300
"""Characters. A result up to this long is never shortened, so most receipts stay whole."""
_AFTER_A_REFUSAL = 0.75
"""The share of a request that was too long which becomes the limit."""
_BAD_REQUEST = (400, 413, 415, 422)

_WHOLE = Window()
_EARLIER_TURNS = Message(
    "note",
    "Earlier messages of this conversation are left out for lack of room. Do not guess what they said. "
    "Look things up again, or ask the user.",
    failed=True,
)
_LEFT_OUT = "[Left out, as the model's provider refused it. Tell the user, and do not guess what it said.]"
_FILES_LEFT_OUT = "[A file was attached here, which you cannot be shown. Say so, and do not guess at it.]"


@dataclass
class _View:
    """Kept from request to request, as a format knows the messages that it has written by their identity."""

    window: Window
    messages: list[Message] = field(default_factory=list)
    """As they are sent, from the window's start on."""
    sizes: list[int] = field(default_factory=list)
    """The tokens of each."""

    @property
    def opening(self) -> list[Message]:
        return [_EARLIER_TURNS] if self.window.start else []

    @property
    def tokens(self) -> int:
        return sum(map(tokens_in, self.opening)) + sum(self.sizes)

    def moved_to(self, window: Window) -> "_View":
        """In a turn that has outgrown the limit, each request cuts one more result. The older ones stay."""
        before = self.window
        if replace(before, results_from=window.results_from, longest_result=window.longest_result) != window:
            return _View(window)
        unchanged = max(0, min(before.results_from, window.results_from) - window.start)
        return _View(window, self.messages[:unchanged], self.sizes[:unchanged])


class Viewport:
    """One conversation's window, which moves as the conversation grows or is refused."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self.window = conversation.state.window
        self._preamble: tuple[str, Sequence[Definition]] = ("", ())
        self._model = ""

    def messages(
        self, model: str, max_context: int | None, instructions: str, tools: Sequence[Definition]
    ) -> Sequence[Message]:
        """For the next request, which also has these instructions and tools."""
        self._model, self._preamble = model, (instructions, tools)
        limits = [limit for limit in (max_context, self.window.limits.get(model)) if limit]
        if not limits and self.window == _WHOLE:
            return self._conversation.messages
        if limits:
            room = min(limits) - self._fixed_tokens()
            if self._view(self.window).tokens > room:
                self.window = self._shortened(room)
        view = self._view(self.window)
        return view.opening + view.messages

    def tokens_sent(self) -> int:
        """A high guess at the size of the latest request."""
        return self._fixed_tokens() + self._view(self.window).tokens

    def adapt_to(self, error: ModelError) -> bool:
        """Send less after this refusal. Returns whether the request is now worth another try."""
        if error.kind == "too_long":
            return self._make_room()
        if error.kind == "attachment":
            return self._set_files_aside(self._unanswered()) or self._set_files_aside(self._sent())
        # Providers have many words for a file that they cannot read.
        return (
            error.kind is None and error.status in _BAD_REQUEST and self._set_files_aside(self._unanswered())
        )

    def give_up(self, error: ModelError, before: Window) -> None:
        """No try was answered. What they left out was not the cause, so the window is `before` again."""
        self.window = before
        messages = self._conversation.messages
        new = [at for at in self._unanswered() if at not in before.left_out]
        if error.kind == "too_long" and new:
            longest = max(new, key=lambda at: tokens_in(messages[at]))
            if tokens_in(messages[longest]) > self._fixed_tokens():
                self.window = replace(before, left_out=before.left_out | {longest})
        elif error.kind == "filtered":
            self.window = replace(before, left_out=before.left_out.union(new))
            if len(new) < len(self._unanswered()):  # It was refused last time too, so the cause may be older.
                self.window = replace(self.window, start=max(self._turn_starts(), default=before.start))

    def _make_room(self) -> bool:
        refused = self._view(self.window).tokens
        room = int(refused * _AFTER_A_REFUSAL)
        limits = {**self.window.limits, self._model: room + self._fixed_tokens()}
        self.window = replace(self._shortened(room), limits=limits)
        return self._view(self.window).tokens < refused

    def _set_files_aside(self, positions: range) -> bool:
        messages, window = self._conversation.messages, self.window
        refused = {at for at in positions if messages[at].attachments} - window.without_files
        if refused:
            log.warning("%s is asked again without the files that it refused.", self._model)
            self.window = replace(window, without_files=window.without_files | refused)
        return bool(refused)

    def _shortened(self, room: int) -> Window:
        """Old results go first, then old turns, and last the ends of the newest results."""
        window, aim = self.window, room // 2
        newest = self._unanswered().start
        if newest > window.results_from:
            window = replace(window, results_from=newest, longest_result=None)
        sizes = dict(zip(self._sent(), self._view(window).sizes, strict=True))
        tokens, starts = sum(sizes.values()), self._turn_starts()
        for start in starts:
            if tokens <= aim:
                break
            tokens -= sum(sizes[at] for at in range(window.start, start))
            window = replace(window, start=start)
        messages = self._conversation.messages
        results = [at for at in self._unanswered() if messages[at].answers]
        if tokens + tokens_in(_EARLIER_TURNS) > room and results:
            others = tokens - sum(sizes[at] for at in results)
            longest = max(_SHORT_RESULT, (room - others) * _BYTES_PER_TOKEN // (2 * len(results)))
            if window.longest_result:
                longest = max(_SHORT_RESULT, min(longest, window.longest_result // 2))
            window = replace(window, longest_result=longest)
        return window

    def _sent(self) -> range:
        return range(self.window.start, len(self._conversation.messages))

    def _unanswered(self) -> range:
        """The positions of what has been added since the model last spoke."""
        messages = self._conversation.messages
        last = next((at for at in reversed(self._sent()) if messages[at].role == "model"), None)
        return self._sent() if last is None else range(last + 1, len(messages))

    def _turn_starts(self) -> list[int]:
        messages = self._conversation.messages
        return [at for at in self._sent() if messages[at].role == "user"]

    def _fixed_tokens(self) -> int:
        instructions, tools = self._preamble
        return (len(instructions.encode()) + sum(tool.size for tool in tools)) // _BYTES_PER_TOKEN

    def _view(self, window: Window) -> _View:
        memo, messages = self._conversation.memo, self._conversation.messages
        view: _View = memo.get(_View) or _View(window)
        if view.window != window:
            view = view.moved_to(window)
        for at in range(window.start + len(view.messages), len(messages)):
            view.messages.append(_as_sent(messages[at], at, window))
            view.sizes.append(tokens_in(view.messages[-1]))
        memo[_View] = view
        return view


def _as_sent(message: Message, position: int, window: Window) -> Message:
    if position in window.left_out:
        return replace(message, text=_LEFT_OUT, attachments=())
    is_old = position < window.results_from
    if message.answers:
        message = _cut(message, _SHORT_RESULT if is_old else window.longest_result)
    if message.attachments and (position in window.without_files or (is_old and message.answers)):
        return replace(message, text=f"{message.text}\n{_FILES_LEFT_OUT}", attachments=())
    return message


def _cut(result: Message, length: int | None) -> Message:
    if length is None or len(result.text) <= length:
        return result
    note = "Shortened for lack of room. Do not guess at the rest, and do not repeat a write to see it."
    return replace(
        result, text=dumps({"status": result.status, "begins": result.text[:length], "note": note})
    )


def tokens_in(message: Message) -> int:
    said = message.text + "".join(request.name + request.arguments for request in message.requests)
    files = sum(len(file.text) // _BYTES_PER_TOKEN or _TOKENS_PER_FILE for file in message.attachments)
    return _TOKENS_PER_MESSAGE + len(said.encode(errors="replace")) // _BYTES_PER_TOKEN + files
