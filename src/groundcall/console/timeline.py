"""A conversation as a list of steps: its messages, the calls that they report, and what was delivered.

What the customer was given comes only from `Run.delivered`. A model's words prove nothing about that.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import msgspec

from groundcall.console.permitted import Excerpt, PermittedLedger, RunView
from groundcall.core.messages import SHOWN_NOTE, Message
from groundcall.ledger.queries import StoredMessage
from groundcall.ledger.records import Call

Kind = Literal[
    "customer",
    "other_author",
    "delivered",
    "cut_off",
    "draft",
    "unrecorded",
    "history",
    "withheld",
    "call",
    "aside",
]

_TITLES: dict[Kind, str] = {
    "customer": "Customer",
    "other_author": "Sent by the application, not by the customer",
    "delivered": "Shown to the customer",
    "cut_off": "Shown to the customer, and then cut off",
    "draft": "The model wrote this, and it was not shown as written",
    "unrecorded": "Written for the customer. Whether it was shown was not recorded",
    "history": "Assistant, in the application's history",
    "withheld": "Left out: the reply concerns a tool that you may not see",
    "call": "Call",
    "aside": "For the model",
}


@dataclass(frozen=True, slots=True)
class Step:
    kind: Kind
    text: str = ""
    at: datetime | None = None
    number: int | None = None
    """Of its message in the conversation, from 1."""
    run: str | None = None
    """Set if the person may open it."""
    message: Message | None = None
    call: Call | None = None

    @property
    def title(self) -> str:
        return _TITLES[self.kind]


@dataclass(frozen=True, slots=True)
class Timeline:
    steps: list[Step]
    earlier: int | None
    later: int | None
    """The `before` that leads to the messages on each side, if there are any."""


def read(
    ledger: PermittedLedger,
    conversation: str,
    limit: int,
    *,
    run: RunView | None = None,
    before: int | None = None,
) -> Timeline:
    """The latest `limit` messages below the position `before`, of one run or of all, oldest first."""
    excerpt = ledger.messages(conversation, limit=limit, run=run.run.id if run else None, before=before)
    positions = excerpt.positions
    placed = [(stored.position + 1, _step(stored, excerpt)) for stored in excerpt.messages]
    for view in [run] if run else excerpt.runs.values():
        placed += [
            (position, step)
            for position, step in _replies(view, excerpt)
            if run or positions.start < position <= positions.stop
        ]
    # The sort is stable, so a reply stays behind the message that came before it.
    steps = [step for _, step in sorted(placed, key=lambda pair: pair[0]) if step]
    if run:
        # A crash can leave a call that no message reports, and a gate's verdict has no messages at all.
        unreported = [call for call in run.run.calls if call.id not in excerpt.calls]
        calls = [Step("call", at=call.created_at, call=call) for call in unreported]
        steps = [*steps, *calls] if excerpt.messages else [*calls, *steps]

    has_earlier = len(positions) >= limit if run else positions.start > 0
    later = None
    if (
        before is not None
        and ledger.messages(conversation, limit=1, run=None, before=None).positions.stop > before
    ):
        later = before + limit
    return Timeline(steps, positions.start if has_earlier else None, later)


def _replies(view: RunView, excerpt: Excerpt) -> Sequence[tuple[int, Step | None]]:
    """Each with the number of messages that came before it."""
    link = view.run.id if view.may_open else None
    if view.is_withheld:
        its_own = [stored.position + 1 for stored in excerpt.messages if stored.run == view.run.id]
        return [(max(its_own, default=0), Step("withheld", run=link))]
    return [
        (one.position, Step("delivered" if one.is_whole else "cut_off", one.text, one.at, run=link))
        for one in view.run.delivered
    ]


def _step(stored: StoredMessage, excerpt: Excerpt) -> Step | None:
    message, view = stored.message, excerpt.runs.get(stored.run or "")
    call, text = excerpt.calls.get(message.call or ""), message.text
    kind: Kind | None = "aside"
    if call:
        kind = "call"
    elif message.role == "user":
        kind = "customer" if message.is_from_user else "other_author"
    elif message.role == "model":
        kind = _of_model(stored, view) if text.strip() else None
    # With no run, the history is the application's, and its user could have typed such a note.
    elif view and message.role == "note" and text.startswith(SHOWN_NOTE):
        kind = "unrecorded" if stored.at is None else None
        with contextlib.suppress(msgspec.DecodeError):
            text = msgspec.json.decode(text.removeprefix(SHOWN_NOTE), type=str)
    link = view.run.id if view and view.may_open else None
    return Step(kind, text, stored.at, stored.position + 1, link, message, call) if kind else None


def _of_model(stored: StoredMessage, view: RunView | None) -> Kind | None:
    """None for words that the next delivery has, which would otherwise stand on the page twice."""
    if view is None:
        return "history"
    if stored.at is None or not view.is_recorded:
        return "unrecorded"
    following = next((one.text for one in view.run.delivered if one.position > stored.position), "")
    return None if stored.message.text.strip() in following else "draft"
