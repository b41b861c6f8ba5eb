"""Opening a conversation with no transaction, where this process can guess what the ledger has.

A write's first commit then stores the opening, if the guess was right. If not, that commit raises
`WrongGuess`, and the call begins again from what is really stored. Until then it has only made its lookups.
"""

import threading
from collections.abc import Callable, Sequence

import msgspec
import sqlalchemy as sa

from groundcall.core.blocking import after_fork
from groundcall.core.jsontext import digest
from groundcall.ledger import facets, journal, tables
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.conversation_state import ConversationState
from groundcall.ledger.transaction import Statement, Transaction

_MOST_KEPT = 1000

_conversations, _named = tables.conversations, sa.bindparam
_is_first_delivery = ~sa.exists().where(tables.tags.c.name == _named("request"))
_new_row = sa.select(
    _named("conversation", type_=sa.Text), _named("now", type_=sa.Double), _named("new", type_=sa.Text)
)
_CREATE = Statement(
    lambda insert: (
        insert(_conversations)
        .from_select(["id", "updated_at", "body"], _new_row.where(_is_first_delivery))
        .on_conflict_do_nothing()
    )
)
_SWAP = Statement(
    lambda _: (
        sa.update(_conversations)
        .where(_conversations.c.id == _named("conversation"), _conversations.c.body == _named("old"))
        .where(_is_first_delivery)
        .values(body=_named("new"), updated_at=_named("now"))
    )
)

_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder(ConversationState).decode


class WrongGuess(Exception):
    """The conversation was not as guessed, or the request has been delivered before."""


class Guesses:
    """What the latest conversations were like when this process last finished a call in them."""

    def __init__(self) -> None:
        self._start_afresh()
        after_fork(self._start_afresh)

    def _start_afresh(self) -> None:
        self._last_seen: dict[str, bytes | None] = {}
        """None where there is nothing to go by, as while a call is under way."""
        self._guard = threading.Lock()

    def remember(self, conversation: Conversation) -> None:
        state = conversation.state
        # A question's answer, and a history that an approver needs, are seen to when it is really opened.
        is_plain = not (state.questions or state.mirrored_until)
        self._exchange(conversation.id, _encode(state) if is_plain else None)

    def open(
        self,
        conversation: Conversation,
        hear: Callable[[ConversationState], None],
        request: Sequence[str],
        *,
        looks_new: bool,
    ) -> bool:
        """As `Store.open`, if it has a guess. `looks_new` is what the application's history suggests."""
        is_known, old = self._exchange(conversation.id, None)
        # A ledger in memory is trimmed as conversations are opened.
        if conversation.database.in_memory or (old is None and (is_known or not looks_new)):
            return False
        state = ConversationState(conversation.state.scope) if old is None else _decode(old)
        if old and digest(state.scope) != digest(conversation.state.scope):
            return False
        turn = state.turn
        hear(state)
        if old and state.turn != turn:
            return False  # The user's next message may well have gone to another process first.
        row = {
            "conversation": conversation.id,
            "old": old and old.decode(),
            "new": _encode(state).decode(),
            "request": request[0] if request else "",
        }

        def store_if_right(transaction: Transaction) -> None:
            statement = _CREATE if old is None else _SWAP
            transaction.execute_many(statement, [{**row, "now": transaction.now}], then=_require_one)
            if old is None:
                journal.note(transaction, facets.of_conversation(conversation.id, state.scope))

        conversation.state, conversation.opening = state, store_if_right
        return True

    def _exchange(self, conversation_id: str, body: bytes | None) -> tuple[bool, bytes | None]:
        """Gives whether it was known before, and as what."""
        with self._guard:
            before = conversation_id in self._last_seen, self._last_seen.pop(conversation_id, None)
            self._last_seen[conversation_id] = body
            if len(self._last_seen) > _MOST_KEPT:
                del self._last_seen[next(iter(self._last_seen))]
        return before


def _require_one(changed: int) -> None:
    if not changed:
        raise WrongGuess
