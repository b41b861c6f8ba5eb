"""What a history that the application keeps says: when the user spoke, and what the model asked at once."""

from collections.abc import Sequence

from groundcall.core.jsontext import digest
from groundcall.core.messages import Message
from groundcall.ledger.conversation_state import ConversationState, Heard

_HISTORIES_KEPT = 50


def hear(state: ConversationState, said: list[str]) -> None:
    """A history may be trimmed, so a new last message counts as a turn, as does a longer list."""
    newest = digest(said[-1]) if said else ""
    if not said or (newest == state.heard.newest and len(said) <= state.heard.count):
        return
    whole = digest(said)[:12]
    # A framework that resumes a paused run brings back an old history. The user has not spoken.
    if len(said) >= state.heard.count or whole not in state.heard_before:
        state.turn += _new_messages(state, said)
        state.heard = Heard(count=len(said), newest=newest)
        state.heard_before = (*state.heard_before[1 - _HISTORIES_KEPT :], whole)


def _new_messages(state: ConversationState, said: list[str]) -> int:
    """So that a reply is known to be the very next one, even if the gate was not called in between."""
    if not state.heard.count:
        return 1
    last_seen = min(state.heard.count, len(said) - 1)
    for place in reversed(range(last_seen)):
        if digest(said[place]) == state.heard.newest:
            return len(said) - 1 - place
    return 1


def step(messages: Sequence[Message]) -> int:
    """Where the model's latest turn begins, if it asked for several calls. Responses lists each alone."""
    place, requests = len(messages), 0
    while place and messages[place - 1].role == "tool":
        place -= 1
    while place and messages[place - 1].role == "model":
        place -= 1
        requests += len(messages[place].requests)
    return place + 1 if requests > 1 else 0
