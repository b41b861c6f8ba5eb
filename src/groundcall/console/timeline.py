"""A conversation's messages, with the calls that they report."""

import contextlib
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from groundcall.console import reading
from groundcall.core.jsontext import storable
from groundcall.core.messages import SHOWN_NOTE, Message
from groundcall.ledger import tables
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call

_LOOK_BACK = 30

_messages = tables.messages.c
_decode = msgspec.json.Decoder(Message).decode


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
    query = _newest_first(conversation).limit(limit + 1)
    if run is not None:
        query = query.filter_by(run=run)
    if before is not None:
        query = query.where(_messages.position < before)
    rows = ledger.database.read(lambda transaction: transaction.connection.execute(query).all())
    messages = [(_decode(row.body), row.run) for row in reversed(rows[:limit])]
    reported = reading.by_id(ledger, (message.call for message, _ in messages))
    # With no run, the history is the application's, and its user could have typed such a note.
    steps = [Step(m, reported.get(m.call or ""), _shown(m) if its_run else "") for m, its_run in messages]
    return Timeline(steps, rows[limit - 1].position if len(rows) > limit else None)


def _shown(message: Message) -> str:
    if message.role == "note" and message.text.startswith(SHOWN_NOTE):
        with contextlib.suppress(msgspec.DecodeError):
            return msgspec.json.decode(message.text.removeprefix(SHOWN_NOTE), type=str)
    return ""


def last_said(ledger: Ledger, conversation: str) -> str | None:
    query = _newest_first(conversation).limit(_LOOK_BACK)
    bodies = ledger.database.read(lambda transaction: transaction.connection.scalars(query).all())
    return _last_said([_decode(body) for body in reversed(bodies)])


def _last_said(messages: list[Message]) -> str | None:
    return next((message.text for message in reversed(messages) if message.role == "user"), None)


def _newest_first(conversation: str) -> sa.Select[str, int, str | None]:
    query = sa.select(_messages.body, _messages.position, _messages.run)
    return query.filter_by(conversation=storable(conversation)).order_by(_messages.position.desc())
