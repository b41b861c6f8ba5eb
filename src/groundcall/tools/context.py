"""What a tool or hook knows about the call that it serves."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from types import MappingProxyType
from typing import Any

import msgspec

from groundcall.core.blocking import threaded
from groundcall.core.errors import ScopeError, UsageError
from groundcall.grounding.source import Source
from groundcall.grounding.transcript import Transcript
from groundcall.ledger import tags
from groundcall.ledger.conversation import Conversation, as_scope
from groundcall.ledger.conversation_state import ConversationState
from groundcall.ledger.records import Call

ReadReceipts = Callable[[str, Any], list[Call]]
"""From a tag, and the `tool=` that was asked for, to the receipts."""


class Identified(msgspec.Struct, frozen=True):
    """One of a call's identifiers, with the record behind it."""

    tag: str
    source: str
    subject: str
    """That of its `Lookup`."""
    record: Any
    key: Any
    """Its key, or the object that the tool gets in place of one."""


class Context:
    """Ask for it with a parameter named `ctx`. None of it comes from the model."""

    def __init__(
        self,
        conversation: Conversation,
        call_id: str,
        deps: Any,
        *,
        read_receipts: ReadReceipts,
        transcript: Transcript | None = None,
        identified: Sequence[Identified] = (),
    ) -> None:
        self.deps = deps
        """The live objects given to this run or resume. They are never stored."""
        self.idempotency_key = call_id
        """The same for one call in every process and resume, and different for every other call."""
        self._conversation = conversation
        self._read_receipts = read_receipts
        self._transcript = transcript
        self._identified = identified

    @property
    def scope(self) -> Mapping[str, Any]:
        """Who is asking: the JSON that your application passed, and what `bind` has added."""
        return MappingProxyType(self._conversation.scope)

    @property
    def conversation(self) -> str:
        """The conversation's id."""
        return self._conversation.id

    @property
    def now(self) -> datetime:
        """By the ledger's clock, in UTC."""
        return self._conversation.now()

    @property
    def user_messages(self) -> list[str]:
        """What the user has written, oldest first. A resumed call sees later messages too."""
        messages = self._transcript.messages if self._transcript else self._conversation.stored_messages()
        return [message.text for message in messages if message.is_from_user]

    def record(self, key: Any, *, source: Source[Any] | None = None) -> Any:
        """The record behind one of this call's identifiers, where the tool takes only the key.

        Give `source` if another of its identifiers could have the same key, as numbers can.
        """
        return self._find(key, source).record

    def receipts(
        self, record: Any = None, *, tool: Any = None, source: Source[Any] | None = None
    ) -> list[Call]:
        """The writes that happened to one of this call's records, in any conversation, oldest first.

        Without a record, those in this scope. `tool` narrows them to one tool, and raises if it is none.
        In `check`, `confirm` and `needs_approval`, no other write can slip in between the answer and this
        call's effect. For a running total, use `Limit`.
        """
        tag = tags.scope(self._conversation.scope) if record is None else self._find(record, source).tag
        return self._read_receipts(tag, tool)

    def _find(self, wanted: Any, source: Source[Any] | None) -> Identified:
        known = [each for each in self._identified if source is None or each.source == source.name]
        found = {each.tag: each for each in known if each.record is wanted}
        if not found or isinstance(wanted, str | int):  # Equal keys can be one object.
            found |= {each.tag: each for each in known if str(each.key) == str(wanted)}
        if len(found) > 1:
            raise UsageError(f"{wanted!r} names more than one of this call's records. Pass source= too.")
        if not found:
            raise UsageError(
                f"{wanted!r} is not among this call's identifiers. Pass one of the tool's arguments."
            )
        return found.popitem()[1]

    def bind(self, **values: Any) -> None:
        """Add keys to the conversation's scope for good, as a login tool does. A key never changes."""
        if self._conversation.is_shared:
            raise UsageError("ctx.bind needs a conversation of its own. Pass conversation= to the gate.")
        added = as_scope(values)

        def bind(state: ConversationState) -> None:
            scope = {**state.scope, **state.bound}
            for key, value in added.items():
                if scope.get(key, value) != value:
                    raise ScopeError(
                        f"'{key}' is already set in this conversation. Start a new one to change it."
                    )
            if state.redelivered_run not in (None, state.run) and not added.keys() <= scope.keys():
                raise ScopeError(
                    "This conversation was opened twice, perhaps by two people. Start a new one to log in."
                )
            state.bound = {**state.bound, **added}

        self._conversation.update(bind)

    areceipts = threaded(receipts)
    abind = threaded(bind)
