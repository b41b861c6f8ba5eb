"""An open conversation: its state, and the calls and messages that the next commit will carry."""

import asyncio
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

import msgspec
import sqlalchemy as sa

from groundcall.core.errors import ScopeError, UsageError
from groundcall.core.ids import new_id
from groundcall.core.jsontext import JsonObject, digest, dumps, loads, storable
from groundcall.core.messages import Message
from groundcall.core.states import WAITING
from groundcall.ledger import calls, facets, journal, leases, runs, tables, tags
from groundcall.ledger.brief import Brief
from groundcall.ledger.conversation_state import ConversationState
from groundcall.ledger.database import Database
from groundcall.ledger.records import Call, Delivery, Run
from groundcall.ledger.transaction import Insert, Job, Statement, Transaction

T = TypeVar("T")

SHARED = "shared-"
"""Starts the id of the conversation that serves all of a scope's calls that name none."""
INNER = "inner-"
"""Starts the id of the conversation of an agent that is another's tool."""

_MOST_WRITES = 200
_FRESH_FOR = 1.0
"""Seconds for which the time of a conversation's last use is near enough."""
MAX_ID_LENGTH = 500
MAX_SCOPE_BYTES = 64_000

_conversations, _messages, _named = tables.conversations, tables.messages, sa.bindparam
_this = _conversations.c.id == _named("conversation")
_PEEK = Statement(lambda _: sa.select(_conversations.c.body).where(_this))
_ENTER = Statement(
    lambda insert: (
        insert(_conversations)
        .on_conflict_do_update(index_elements=["id"], set_={"updated_at": _named("now")})
        .returning(_conversations.c.body)
    )
)
_UPDATE = Statement(lambda _: sa.update(_conversations).where(_this).values(body=_named("body")))
_TOUCH = Statement(lambda _: sa.update(_conversations).where(_this).values(updated_at=_named("now")))
# It changes nothing, and so writes no page, but it locks the row and counts it.
_HOLD = Statement(lambda _: sa.update(_conversations).where(_this).values(body=_conversations.c.body))
_APPEND = Insert(_messages, unless_there=True)
_HISTORY = Statement(
    lambda _: (
        sa.select(_messages.c.body)
        .where(_messages.c.conversation == _named("conversation"), _messages.c.position >= _named("start"))
        .order_by(_messages.c.position)
    )
)

_encode = msgspec.json.Encoder().encode
_decode_state = msgspec.json.Decoder(ConversationState).decode
_decode_message = msgspec.json.Decoder(Message).decode


def lock_name(conversation_id: str) -> str:
    return f"conversation {conversation_id}"


def as_scope(scope: Mapping[str, Any] | None) -> JsonObject:
    """The scope as the JSON that a later process will read, so that both see the same values."""
    if scope is None:
        return {}
    try:
        text = dumps(dict(scope))
    except (TypeError, ValueError):
        raise UsageError("scope must be a dict of JSON values. Pass live objects in deps= instead.") from None
    if len(text) > MAX_SCOPE_BYTES:
        raise UsageError(
            f"scope is over {MAX_SCOPE_BYTES:,} characters. Keep ids in it, and the rest in deps=."
        )
    stored: JsonObject = loads(text)
    return stored


def history(transaction: Transaction, conversation_id: str, start: int = 0) -> list[Message]:
    rows = transaction.rows(_HISTORY, conversation=storable(conversation_id), start=start)
    return [_decode_message(body) for (body,) in rows]


def stored_state(transaction: Transaction, conversation_id: str) -> ConversationState | None:
    rows = transaction.rows(_PEEK, conversation=conversation_id)
    return _decode_state(rows[0][0]) if rows else None


def _append(transaction: Transaction, rows: list[dict[str, Any]]) -> None:
    def require_all(added: int) -> None:
        if added < len(rows):
            raise leases.taken_over()

    transaction.execute_many(_APPEND, rows, then=require_all)


class Conversation:
    """Methods that take a transaction are for this package alone."""

    def __init__(self, database: Database, conversation_id: str, scope: JsonObject) -> None:
        if not isinstance(conversation_id, str) or not 0 < len(conversation_id) <= MAX_ID_LENGTH:
            raise UsageError(f"A conversation's id is a string of 1 to {MAX_ID_LENGTH} characters.")
        if storable(conversation_id) != conversation_id:
            raise UsageError("A conversation's id cannot hold NUL or broken Unicode.")
        self.database = database
        self.id = conversation_id
        self.state = ConversationState(scope)
        self.run: str | None = None
        self.messages: list[Message] = []
        self.memo: dict[object, Any] = {}
        """See `Request.memo`."""
        self.unsaved: list[Call] = []
        self.is_new = False
        """The run in hand began it, so it has no calls but that run's."""
        self.opening: Job[None] | None = None
        """Creates its rows, or checks a guess at them, where that has been left to the first commit."""
        self._entered_at = 0.0
        self._saved_messages = 0
        self._committing = threading.Lock()
        self._in_line = asyncio.Lock()
        """Its tasks wait here. In threads, they could take all of them while the loop has `_committing`."""

    @property
    def scope(self) -> JsonObject:
        return {**self.state.scope, **self.state.bound}

    @property
    def is_shared(self) -> bool:
        return self.id.startswith(SHARED)

    def now(self) -> datetime:
        return self.database.now()

    def stored_messages(self) -> list[Message]:
        return self.database.read(lambda transaction: history(transaction, self.id))

    async def refresh(self) -> None:
        """Read its state again, as another process may have changed it."""
        await self.aupdate(lambda _: None)

    async def check_guess(self) -> None:
        """If it was opened on a guess that no commit has checked yet, check it. See guesses.py."""
        if self.opening and not self.run:
            await self.acommit(lambda transaction: transaction.need_not_reach_the_disk())

    def forget_guess(self) -> None:
        self.state, self.opening = ConversationState(self.state.scope), None

    async def verify_scope(self) -> None:
        """Raises `ScopeError` if it belongs to somebody else."""
        await self.database.awrite(self.open)

    async def calls_of_turn(self) -> list[Call]:
        """Those since the user last spoke, as they stand now."""
        return await self.database.awrite(lambda t: runs.calls_of_turn(t, self.id, self.state.turn))

    async def keep_verdict(self, verdict: Run, change: Callable[[ConversationState], None]) -> Run:
        """Store a gate's verdict on this turn, in place of any earlier one on it. It gets an id."""
        turn = self.state.turn

        def identify(state: ConversationState) -> str:
            change(state)
            if state.verdict is None or state.verdict[0] != turn:
                state.verdict = (turn, new_id("run", verdict.created_at))
            return state.verdict[1]

        def keep(transaction: Transaction) -> Run:
            _, run_id = self.change(transaction, identify)
            delivered = (Delivery(verdict.text, verdict.created_at),) if verdict.text else ()
            run = msgspec.structs.replace(verdict, id=run_id, verdict_on_turn=turn, delivered=delivered)
            if not runs.insert(transaction, run, None):
                runs.update(transaction, run)
            journal.note(transaction, {(name, run_id) for name in facets.of_verdict(run, self.scope)})
            return run

        return await self.database.awrite(keep)

    async def latest_writes(self, tools: Collection[str]) -> list[Call]:
        """Its calls to these tools in any turn, and those that it shares with others, oldest first."""
        columns = tables.calls.c
        # The sum keeps SQLite off the index on tools, which would lead it through every conversation.
        own = sa.select(columns.body).where(columns.conversation == self.id, (columns.tool + "").in_(tools))
        query = own.order_by(columns.turn.desc(), columns.id.desc()).limit(_MOST_WRITES)

        def read(transaction: Transaction) -> list[Call]:
            found = [calls.decode(body) for body in transaction.connection.scalars(query)] if tools else []
            found += calls.tagged(transaction, tags.shared_with(self.id), _MOST_WRITES)
            return sorted(found, key=lambda call: (call.conversation == self.id, call.sequence, call.id))

        return await self.database.aread(read)

    def open(
        self, transaction: Transaction, change: Callable[[ConversationState], object] | None = None
    ) -> None:
        """Create or load it. Raises if it belongs to another scope."""
        given = self.state.scope

        def admit(state: ConversationState) -> None:
            if digest(given) not in (digest(state.scope), digest({**state.scope, **state.bound})):
                raise ScopeError(
                    f"Conversation '{self.id}' was started under another scope. "
                    "Pass the same scope, or start a new conversation."
                )
            if change:
                change(state)

        self.state, _ = self.change(transaction, admit)

    def change(
        self, transaction: Transaction, change: Callable[[ConversationState], T]
    ) -> tuple[ConversationState, T]:
        """Apply `change` to the stored state, so that concurrent calls take turns."""
        blank, now = _encode(ConversationState(self.state.scope)).decode(), transaction.now
        [(stored,)] = transaction.rows(_ENTER, id=self.id, updated_at=now, now=now, body=blank)
        state = _decode_state(stored)
        if self.state.heard.count and state.turn < self.state.turn:
            # A rollback or a crash has undone `open`. Its message must not pass for a new one later.
            state.turn, state.heard = self.state.turn, self.state.heard
            state.heard_before = self.state.heard_before
        bound = state.bound
        result = change(state)
        if stored == blank or state.bound != bound:
            journal.note(transaction, facets.of_conversation(self.id, {**state.scope, **state.bound}))
        transaction.execute(_UPDATE, conversation=self.id, body=_encode(state).decode())
        self._entered_at = now
        return state, result

    def touch(self, transaction: Transaction) -> None:
        """Mark it as in use, so that no purge takes a call that is being written.

        If one has just taken the conversation, it is made again, or no later erasure would find the call.
        """

        def keep_login(state: ConversationState) -> None:
            state.bound = {**self.state.bound, **state.bound}

        def make_if_gone(touched: int) -> None:
            if not touched:
                self.change(transaction, keep_login)

        if self.opening:
            return  # This commit has just written its row.
        statement = _HOLD if 0 <= transaction.now - self._entered_at < _FRESH_FOR else _TOUCH
        row = {"conversation": self.id, "now": transaction.now}
        transaction.execute_many(statement, [row], then=make_if_gone)

    def update(self, change: Callable[[ConversationState], T]) -> T:
        if self.opening:
            self.commit(lambda _: None)
        self.state, result = self.database.write(lambda transaction: self.change(transaction, change))
        return result

    async def aupdate(self, change: Callable[[ConversationState], T]) -> T:
        return await self.database.in_turn(lambda: self.update(change))

    def load_history(self, transaction: Transaction, known: Sequence[Message] = ()) -> None:
        """History is only appended to, so messages that this process has read before still hold."""
        self.messages = [*known, *history(transaction, self.id, len(known))]
        self._saved_messages = len(self.messages)

    def append(self, transaction: Transaction, messages: Sequence[Message]) -> None:
        """Add to a history that was loaded in this transaction."""
        _append(transaction, self._rows(messages, len(self.messages)))
        self.messages += messages
        self._saved_messages = len(self.messages)

    async def keep_for_approver(self, call: Call, messages: Sequence[Message]) -> None:
        """Copy a history that the application keeps, now and for as long as this call waits."""

        def extend(state: ConversationState) -> None:
            state.mirrored_until = max(state.mirrored_until, (call.expires_at or call.created_at).timestamp())

        def keep(transaction: Transaction) -> None:
            self.change(transaction, extend)
            position = self._mirror(transaction, messages)
            if tags.awaited(self.id) not in calls.tags_of(transaction, call.id):
                calls.tag(transaction, call.id, [tags.awaited(self.id), tags.asked_at(self.id, position)])

        await self.database.awrite(keep)

    def mirror_if_awaited(self, transaction: Transaction, messages: Sequence[Message]) -> None:
        if not messages or self.state.mirrored_until <= transaction.now:
            return
        awaited = calls.newest_first(transaction, tags.awaited(self.id))
        if any(call and call.status in WAITING for _, call in awaited):
            self._mirror(transaction, messages)
        else:
            self.change(transaction, lambda state: setattr(state, "mirrored_until", 0.0))

    def _mirror(self, transaction: Transaction, messages: Sequence[Message]) -> int:
        """Copy what is new in a history that may have been trimmed. Returns how many are then stored."""
        stored = history(transaction, self.id)
        known = len(stored) if list(messages[: len(stored)]) == stored else 0
        if stored and not known:
            known = next((n for n in range(len(messages), 0, -1) if messages[n - 1] == stored[-1]), 0)
        transaction.execute_many(_APPEND, self._rows(messages[known:], len(stored)))
        return len(stored) + len(messages) - known

    def _rows(self, messages: Sequence[Message], start: int) -> list[dict[str, Any]]:
        shared = {"conversation": self.id, "run": self.run, "at": self.database.clock()}
        return [
            {**shared, "position": n, "body": _encode(message).decode()}
            for n, message in enumerate(messages, start)
        ]

    def commit(self, job: Job[T], *, durable: bool = False) -> T:
        """Run `job` in one transaction with all that is unsaved."""
        with self._committing:  # Calls that run side by side would each save the same rows.
            with_unsaved, mark_as_saved = self._with_unsaved(job)
            result = self.database.write(with_unsaved, durable=durable)
            mark_as_saved()
            return result

    async def acommit(self, job: Job[T], *, durable: bool = False, about: Collection[str] | None = ()) -> T:
        """It is a `Brief` job about this conversation and the locks in `about`, unless that is None."""
        async with self._in_line:
            # Until a run's first commit, another of its calls could block the paused loop in `update`.
            may_pause = not (self.run and self.opening) or self.database.is_sqlite
            if about is not None and may_pause and self._committing.acquire(blocking=False):
                try:
                    with_unsaved, mark_as_saved = self._with_unsaved(job)
                    about = [*about, lock_name(self.id)]
                    brief = Brief(with_unsaved, about, durable, after_commit=mark_as_saved)
                    if done := await self.database.try_brief(brief):
                        return done.result
                finally:
                    self._committing.release()
            return await self.database.in_turn(lambda: self.commit(job, durable=durable))

    def _with_unsaved(self, job: Job[T]) -> tuple[Job[T], Callable[[], None]]:
        """The job with what is unsaved now, and what to call once that has been committed."""
        new_calls, start, end = self.unsaved[:], self._saved_messages, len(self.messages)
        rows = self._rows(self.messages[start:end], start)

        def with_unsaved(transaction: Transaction) -> T:
            if self.opening:
                self.opening(transaction)
            _append(transaction, rows)
            if new_calls:
                if not self.run:  # A run's lock keeps purges away.
                    self.touch(transaction)
                calls.insert(transaction, new_calls)
            return job(transaction)

        def mark_as_saved() -> None:
            self.opening = None
            del self.unsaved[: len(new_calls)]
            self._saved_messages = max(self._saved_messages, end)

        return with_unsaved, mark_as_saved

    async def save(self) -> None:
        if self.unsaved or self._saved_messages < len(self.messages):
            await self.acommit(lambda _: None)
