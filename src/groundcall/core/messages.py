"""A conversation, in the one form that the gate, the ledger and every wire format share."""

import re
from decimal import Decimal
from typing import Any, Literal

import msgspec

from groundcall.core.errors import UsageError

Role = Literal["system", "user", "model", "tool", "note"]
Author = Literal["user", "application", "model"]
OriginKind = Literal["user", "attachment", "instructions", "scope", "result", "prose", "untrusted"]

_TEXT_TYPE = re.compile(r"(?i)text/|application/(?:[\w.-]+\+|x-nd|x-)?(?:json|csv)\b")

MAX_ATTACHMENT = 50_000_000
ATTACHMENT_MARK = "<attachment: "
"""Starts what stands for an attachment in a result's text."""

NOTE_PREFIX = "[groundcall] "
"""Starts a note on the wire. Notes travel as user messages, but are not the user speaking."""
SHOWN_NOTE = "The user was shown this, in place of your last message: "
"""Starts the note that has a run's text, as JSON. Ledgers hold it, so it does not change."""
CLAIM_NOTE = (
    "The user has not seen your last message, because it says that something was done and no call in this "
    "conversation did that. Make the call now if the user wants it. Otherwise tell them how things stand. "
    "A request that waits for approval can still go ahead, unless a call withdraws it."
)
BUTTON_NOTE = "The user pressed a button: "


def is_text_type(media_type: str) -> bool:
    return _TEXT_TYPE.match(media_type) is not None


class Attachment(msgspec.Struct, frozen=True, omit_defaults=True):
    """An image or a file in a user's message or a tool's result: either `data` or `url`."""

    media_type: str
    data: bytes | None = None
    url: str | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.data, bytes) if self.url is None else self.data is None):
            raise UsageError("An attachment takes either data=, as bytes, or url=.")
        if len(self.data or b"") > MAX_ATTACHMENT:
            raise UsageError(f"An attachment is over {MAX_ATTACHMENT:,} bytes. Send a part of it, or a url=.")

    @property
    def text(self) -> str:
        """What a text file says. Empty for any other."""
        return self.data.decode(errors="replace") if self.data and is_text_type(self.media_type) else ""


class ToolRequest(msgspec.Struct, frozen=True):
    """What a model asked for. It becomes a call when the gate takes it."""

    id: str
    """The provider's id. It pairs a request with its result, and may be empty or reused."""
    name: str
    arguments: str
    """JSON text as the model wrote it, so possibly malformed."""


class Message(msgspec.Struct, omit_defaults=True, dict=True):
    """One entry of a history. It never changes once it is appended.

    Instances have a `__dict__`, so the text that provenance searches can be kept beside them.
    """

    role: Role
    text: str = ""
    attachments: tuple[Attachment, ...] = ()

    requests: tuple[ToolRequest, ...] = ()
    """Model messages: the tools asked for. One tool message for each follows, in the same order."""
    format: str | None = None
    """Model messages: the wire format that `raw` is in."""
    raw: Any = None
    """Model messages: the provider's own items, replayed untouched to the same format."""

    answers: ToolRequest | None = None
    """Tool messages: the request that this is the result of."""
    failed: bool = False
    """Tool messages and notes: the text is not a successful result."""
    call: str | None = None
    """Tool messages and notes: the id of the call that this reports."""
    status: str | None = None
    """Tool messages and notes: the status of that call at the time."""

    author: Author = "user"
    """User messages: who wrote it. The application may send one on its own, and a model may write a task."""
    handed_to: str = ""
    """Notes: the name of the agent that has the conversation from here on."""

    @property
    def is_from_user(self) -> bool:
        return self.role == "user" and self.author == "user"


class Origin(msgspec.Struct, frozen=True, omit_defaults=True):
    """Where a value was found before the model used it."""

    kind: OriginKind
    """`result` is a whole value or key of a tool's result, and `prose` is inside a longer text of one.

    `untrusted` is anywhere in the result of a tool that is declared `trusted=False`.
    """
    tool: str = ""
    """The tool whose result had it, if that is known."""
    excerpt: str = ""
    """For `prose` and `untrusted`: the words around the value. Anybody may have written them."""

    @property
    def vouches(self) -> bool:
        """Whether a write may take the value without asking anybody."""
        return self.kind not in ("prose", "untrusted")


class Usage(msgspec.Struct, frozen=True, omit_defaults=True):
    """Tokens spent. `input_tokens` includes `cached_tokens` and `cache_write_tokens`, for every provider."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    """Put into the provider's prompt cache, which some charge more for."""
    cost: Decimal | None = None
    """In US dollars. None if there was no request, or if the price of any of them is not known."""

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        if not (self.requests and other.requests):
            cost = self.cost if self.requests else other.cost
        else:
            cost = None if self.cost is None or other.cost is None else self.cost + other.cost
        return Usage(
            self.requests + other.requests,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            cost,
        )
