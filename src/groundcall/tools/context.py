"""What a tool or hook knows about the call that it serves."""

from collections.abc import Collection, Mapping
from datetime import datetime
from types import MappingProxyType
from typing import Any

from groundcall.core.blocking import threaded
from groundcall.core.errors import ScopeError, UsageError
from groundcall.core.jsontext import digest, storable
from groundcall.core.states import Status
from groundcall.grounding.source import Source
from groundcall.grounding.transcript import Transcript
from groundcall.ledger import calls
from groundcall.ledger.conversation import Conversation, as_scope, history
from groundcall.ledger.records import Call, ConversationState

SHARED = "shared-"
"""Starts the id of the conversation that serves all of a scope's calls that name none."""


class NeedsLock(BaseException):
    """A rule read receipts that another process could still add to. The gate locks them and asks again."""

    def __init__(self, name: str) -> None:
        self.name = name


def scope_tag(scope: Mapping[str, Any]) -> str:
    return f"scope {digest(scope)}"


def record_tag(source: str, key: object) -> str:
    return f"record {digest([source, storable(str(key))])}"


class Context:
    """Ask for it with a parameter named `ctx`. None of it comes from the model."""

    def __init__(
        self, conversation: Conversation, call_id: str, deps: Any, transcript: Transcript | None = None
    ) -> None:
        self.deps = deps
        """The live objects given to this run or resume. They are never stored."""
        self.idempotency_key = call_id
        """The same for one call in every process and resume, and different for every other call."""
        self._conversation = conversation
        self._transcript = transcript
        self._resolved: list[tuple[str, Any, Any]] = []
        """The tag, record and key of each identifier."""
        self._locked: Collection[str] | None = None
        """The locks held while the rules of a write are judged."""

    @property
    def scope(self) -> Mapping[str, Any]:
        return MappingProxyType(self._conversation.scope)

    @property
    def conversation(self) -> str:
        return self._conversation.id

    @property
    def now(self) -> datetime:
        """By the ledger's clock, in UTC."""
        return self._conversation.database.now()

    @property
    def user_messages(self) -> list[str]:
        """What the user has written, oldest first. A resumed call sees later messages too."""
        if self._transcript:
            messages = self._transcript.messages
        else:
            messages = self._conversation.database.read(lambda t: history(t, self.conversation))
        return [message.text for message in messages if message.role == "user"]

    def record(self, key: Any, *, source: Source[Any] | None = None) -> Any:
        """The record behind one of this call's identifiers, where the tool takes only the key.

        Give `source` if another of its identifiers could have the same key, as numbers can.
        """
        return self._find(key, source)[1]

    def receipts(
        self, record: Any = None, *, tool: Any = None, source: Source[Any] | None = None
    ) -> list[Call]:
        """The writes that happened to one of this call's records, in any conversation, oldest first.

        Without a record, those in this scope. In `check` and `needs_approval`, no other write can
        slip in between the answer and this call's effect.
        """
        tag = scope_tag(self._conversation.scope) if record is None else self._find(record, source)[0]
        if self._locked is not None and tag not in self._locked:
            raise NeedsLock(tag)
        found = self._conversation.database.read(
            lambda transaction: {call.id: call for call in calls.tagged(transaction, tag)}
        )
        name = getattr(tool, "name", tool)
        return [
            call
            for call in reversed(found.values())
            if call.status is Status.OK and name in (None, call.tool)
        ]

    def _find(self, wanted: Any, source: Source[Any] | None) -> tuple[str, Any]:
        found = {tag: record for tag, record, _ in self._resolved if record is wanted}
        if not found or isinstance(wanted, str | int):  # Equal keys can be one object.
            found |= {tag: record for tag, record, key in self._resolved if str(key) == str(wanted)}
        if source:
            tags = {record_tag(source.name, key) for _, _, key in self._resolved}
            found = {tag: record for tag, record in found.items() if tag in tags}
        if len(found) > 1:
            raise UsageError(f"{wanted!r} names more than one of this call's records. Pass source= too.")
        if not found:
            raise UsageError(
                f"{wanted!r} is not among this call's identifiers. Pass one of the tool's arguments."
            )
        return found.popitem()

    def bind(self, **values: Any) -> None:
        """Add keys to the conversation's scope for good, as a login tool does. A key never changes."""
        if self._conversation.id.startswith(SHARED):
            raise UsageError("ctx.bind needs a conversation of its own. Pass conversation= to the gate.")
        added = as_scope(values)

        def bind(state: ConversationState) -> None:
            for key, value in added.items():
                if {**state.scope, **state.bound}.get(key, value) != value:
                    raise ScopeError(
                        f"'{key}' is already set in this conversation. Start a new one to change it."
                    )
            state.bound = {**state.bound, **added}

        self._conversation.update(bind)

    areceipts = threaded(receipts)
    abind = threaded(bind)
