"""A conversation's messages, with the calls that they report."""

import contextlib
from typing import NamedTuple

import msgspec

from groundcall.core.messages import SHOWN_NOTE, Message
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call

_LOOK_BACK = 30


class Step(NamedTuple):
    """A message, a call, or a message that reports a call."""

    message: Message | None
    call: Call | None = None
    shown: str = ""
    """What the user read in place of the model's words, if this is the note that says so."""


class Timeline(NamedTuple):
    steps: list[Step]
    earlier: int | None
    """Where older messages end, if there are any."""

    def said_since(self, call: Call) -> str | None:
        """The user's last message, if it came after this call. They may have changed their mind."""
        messages = [step.message for step in self.steps if step.message]
        # By its text, as a history that the application keeps names the call nowhere else.
        asked = next((n for n, m in enumerate(messages) if m.role != "user" and call.id in m.text), None)
        return None if asked is None else _last_said(messages[asked:])


def read(
    ledger: Ledger, conversation: str, limit: int, *, run: str | None = None, before: int | None = None
) -> Timeline:
    """The latest messages, oldest first."""
    found = ledger.queries.latest_messages(conversation, limit=limit + 1, run=run, before=before)
    page = found[:limit]
    reported = ledger.queries.calls_by_id(stored.message.call for stored in page)
    steps = []
    for stored in reversed(page):
        # With no run, the history is the application's, and its user could have typed such a note.
        shown = _shown(stored.message) if stored.run else ""
        steps.append(Step(stored.message, reported.get(stored.message.call or ""), shown))
    return Timeline(steps, page[-1].position if len(found) > limit else None)


def _shown(message: Message) -> str:
    if message.role == "note" and message.text.startswith(SHOWN_NOTE):
        with contextlib.suppress(msgspec.DecodeError):
            return msgspec.json.decode(message.text.removeprefix(SHOWN_NOTE), type=str)
    return ""


def last_said(ledger: Ledger, conversation: str) -> str | None:
    latest = ledger.queries.latest_messages(conversation, limit=_LOOK_BACK)
    return _last_said([stored.message for stored in reversed(latest)])


def _last_said(messages: list[Message]) -> str | None:
    return next((message.text for message in reversed(messages) if message.role == "user"), None)
