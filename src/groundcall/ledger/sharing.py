"""The conversations that share a waiting call, and what the customer has said in them since they asked."""

from typing import NamedTuple

from groundcall.ledger import calls, tags
from groundcall.ledger.conversation import history, stored_state
from groundcall.ledger.database import Transaction
from groundcall.ledger.records import Call


class Said(NamedTuple):
    """A message that the customer wrote after asking for a call."""

    conversation: str
    position: int
    text: str


def conversations_of(transaction: Transaction, call: Call) -> dict[str, int]:
    """Each with the number of messages that it had when the call was asked for there."""
    starts: dict[str, int] = {}
    for name in calls.tags_of(transaction, call.id):
        if name.startswith(tags.ASKED_AT):
            position, conversation = tags.parts_of(name)
            starts[conversation] = min(int(position), starts.get(conversation, int(position)))
    # Format 0001 did not note the place. An agent's step is one, and of a gate's copy all is shown.
    starts.setdefault(call.conversation, max(call.step, 0) if call.run else 0)
    if call.asked_in:  # A crash can come before the outer run has noted the place.
        starts.setdefault(call.asked_in, 0)
    return starts


def said_since(transaction: Transaction, call: Call) -> list[Said]:
    return [
        Said(conversation, position, message.text or "(an attachment)")
        for conversation, start in sorted(conversations_of(transaction, call).items())
        for position, message in enumerate(history(transaction, conversation, start), start)
        if message.is_from_user
    ]


def note_turns(transaction: Transaction, call: Call) -> None:
    """A denial or an edit stands until the user speaks again, in each conversation that shares the call."""
    joined = [name for name in calls.tags_of(transaction, call.id) if name.startswith(tags.JOINED)]
    for conversation in {call.conversation, *(tags.parts_of(name)[1] for name in joined)}:
        if state := stored_state(transaction, conversation):
            calls.tag(transaction, call.id, [tags.denied(conversation, state.turn)])
