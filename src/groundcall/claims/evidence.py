"""What a text is held against, and what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    """A write tool, or one call to it."""

    tool: str
    description: str = ""
    values: tuple[str, ...] = ()
    """Of a call: its keys, labels and amounts, as text."""


@dataclass(frozen=True)
class Evidence:
    """What is known to have happened in a conversation, in any of its runs."""

    writes: Sequence[Action]
    """The write tools that the agent has."""
    receipts: Sequence[Action]
    """The writes that really happened since the user last spoke."""
    undone: Sequence[Action]
    """The writes that were asked for and have no receipt: pending, denied, failed, held or unknown."""
    reads: Sequence[str]
    """The text of each successful read. It is looked at only when a sentence may describe a record."""
    earlier: Sequence[Action] = ()
    """The writes that happened before that."""
    passed_over: Sequence[Action] = ()
    """Those of `undone` that were put to the user, who has been asked about something else since."""
    corrected: Sequence[Action] = ()
    """Those of `undone` whose record was not found, where their tool has succeeded in a later turn."""
    message: str = ""
    """What the user last said."""
    offer: str = ""
    """What the model had said just before it."""
    requests: Sequence[str] = ()
    """The user's last few messages, since a request may be some turns older than its yes."""


@dataclass(frozen=True)
class Claim:
    """A whole sentence, `text[start:end]`, that says that a write happened."""

    start: int
    end: int
    text: str
    action: Action | None
    """The undone call, or else the tool, that it is about, if that can be told."""
