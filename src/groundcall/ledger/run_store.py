"""How an agent takes a conversation for a run, saves it, and gives it back. A method is one transaction."""

import contextlib
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import Message
from groundcall.core.states import WAITING, Status
from groundcall.ledger import calls, facets, history, journal, leases, past, retention, runs, tags
from groundcall.ledger.conversation import Conversation, lock_name
from groundcall.ledger.conversation_state import ConversationState
from groundcall.ledger.database import Database, Transaction
from groundcall.ledger.leases import Keeper, Lease
from groundcall.ledger.records import Call, Run

_LONG_HISTORY, _HISTORIES_KEPT = 40, 64


@dataclass(frozen=True, slots=True)
class TakenUp:
    """What was found when a run was resumed."""

    run: Run
    has_conversation: bool
    """False while another process is busy with the run or one of its calls."""
    is_latest: bool = False
    has_unanswered: bool = False
    """The model's last requests have no results yet."""
    has_news: bool = False
    """One of its calls has moved, and the model has just been told."""


class RunStore:
    def __init__(self, database: Database, keeper: Keeper) -> None:
        self._database, self._keeper = database, keeper
        self._recent = _RecentHistories()

    def lease(self, run_id: str) -> contextlib.AbstractAsyncContextManager[Lease]:
        """What a run holds its conversation under."""
        return leases.leased(self._keeper, run_id)

    @property
    def has_been_used(self) -> bool:
        return self._database.prepare is None

    async def begin(
        self,
        lease: Lease,
        conversation: Conversation,
        run: Run,
        request: str | None,
        message_for: Callable[[list[Message]], Message | None],
    ) -> Run | None:
        """This run; or the first one for its `request`; or None while the conversation is busy.

        `message_for` gets the history so far, and gives the message to add to it, if any.
        """

        def begin(transaction: Transaction) -> Run | None:
            if request and (first := _first_run(transaction, request)):
                return first
            if lease.take(transaction, [lock_name(conversation.id)]):
                return None
            if not runs.insert(transaction, run, request):
                leases.release(transaction, lease.holder)
                return None
            self._open_turn(transaction, conversation, run)
            _index(transaction, run, conversation.scope)
            if message := message_for(conversation.messages):
                conversation.append(transaction, [message])
            _bound_size(self._database, transaction)
            return run

        return await self._database.awrite(begin)

    def begin_with_first_commit(self, lease: Lease, conversation: Conversation, run: Run) -> None:
        """For a conversation that nobody else can know of yet, which saves a transaction."""
        _begin_turn(conversation.state, run)
        conversation.opening, conversation.is_new = _Opening(lease, conversation, run), True

    async def of_request(self, request: str) -> Run | None:
        return await self._database.aread(lambda transaction: runs.of_request(transaction, request))

    async def hand_out_again(self, first: Run) -> None:
        """For a redelivery that names no conversation, and so learns this one's id from its `request_id`.

        Two visitors who have not logged in can send the same id and greeting. Neither may get the other's
        login, whether it was made before or is made later.
        """

        def note(state: ConversationState) -> None:
            has_gone_on = state.run != first.id
            if has_gone_on and (state.bound or not state.scope):
                raise past.reused_request()
            state.redelivered_run = first.id

        await Conversation(self._database, first.conversation, {}).aupdate(note)

    async def take_up(self, lease: Lease, conversation: Conversation, run_id: str) -> TakenUp | None:
        """None while another run has the conversation."""

        def take_up(transaction: Transaction) -> TakenUp | None:
            run = runs.get(transaction, run_id)
            if any(call.status in (Status.RUNNING, Status.APPROVED) for call in run.calls):
                return TakenUp(run, has_conversation=False)
            if lock := lease.take(transaction, [lock_name(conversation.id)]):
                under_way = replace(run, phase="talking", stop=None)
                return TakenUp(under_way, has_conversation=False) if lock.is_for(run_id) else None
            conversation.state, _ = conversation.change(transaction, lambda _: None)
            latest = conversation.state.run
            self._recent.load(transaction, conversation, latest)
            run, is_latest = runs.get(transaction, run_id), latest == run_id
            if is_latest and history.unanswered(conversation.messages)[1]:
                return TakenUp(run, has_conversation=True, is_latest=True, has_unanswered=True)
            moved = _bring_up_to_date(transaction, conversation, latest)
            has_news = any(call.id in moved for call in run.calls)
            return TakenUp(run, has_conversation=True, is_latest=is_latest, has_news=has_news)

        return await self._database.awrite(take_up)

    async def save(self, lease: Lease, conversation: Conversation, run: Run | None = None) -> None:
        """Commit what is unsaved, unless another process has taken the conversation over."""

        def save(transaction: Transaction) -> None:
            lease.fence(transaction, 1)
            if run:
                runs.update(transaction, run)

        await conversation.acommit(save)

    async def calls(self, conversation: Conversation, run_id: str) -> list[Call]:
        """All of a run's calls, as they stand now."""
        return await conversation.acommit(lambda transaction: runs.get(transaction, run_id).calls)

    async def current(self, conversation: Conversation, call_ids: Iterable[str]) -> list[Call]:
        """These calls as they stand now, without those that the ledger does not have."""
        wanted = sorted(call_ids)
        found = await conversation.acommit(lambda t: [leases.current_if_kept(t, each) for each in wanted])
        return [call for call in found if call]

    async def include(self, conversation: Conversation, run_id: str, call: Call) -> None:
        """Make a call of another run part of this one too, if it is in this ledger."""
        names = [tags.joined(conversation.id, run_id), tags.shared_with(conversation.id)]
        if call.status in WAITING:
            # Its approver has to see what the user says here from now on.
            names.append(tags.asked_at(conversation.id, len(conversation.messages)))

        def include(transaction: Transaction) -> None:
            if calls.find(transaction, call.id):
                calls.tag(transaction, call.id, names)

        await conversation.acommit(include)

    async def end(
        self,
        lease: Lease,
        conversation: Conversation,
        run: Run,
        change: Callable[[ConversationState], None] | None,
    ) -> None:
        """Store how the run ended, and give the conversation back."""
        opening = conversation.opening
        if isinstance(opening, _Opening):
            opening.ending = (run, change)

        def end(transaction: Transaction) -> None:
            if isinstance(opening, _Opening) and opening.stored_the_end:
                return
            lease.fence(transaction, 1)
            if change:
                conversation.change(transaction, change)
            runs.update(transaction, run)
            _index(transaction, run, conversation.state.bound)
            leases.release(transaction, lease.holder)

        await conversation.acommit(end)
        lease.ended()
        self._recent.keep(conversation)

    def _open_turn(self, transaction: Transaction, conversation: Conversation, run: Run) -> None:
        previous_run = None

        def begin_turn(state: ConversationState) -> None:
            nonlocal previous_run
            previous_run = state.run
            _begin_turn(state, run)

        conversation.open(transaction, begin_turn)
        self._recent.load(transaction, conversation, previous_run)
        _bring_up_to_date(transaction, conversation, previous_run)


@dataclass(slots=True)
class _Opening:
    """Creates the rows of a run and its new conversation, in whichever commit comes first."""

    lease: Lease
    conversation: Conversation
    run: Run
    ending: tuple[Run, Callable[[ConversationState], None] | None] | None = None
    """Set once the run has ended. If that is before its first commit, it never needs a lock."""
    stored_the_end: bool = False

    def __call__(self, transaction: Transaction) -> None:
        conversation, ending = self.conversation, self.ending
        run, change = ending or (self.run, None)

        def begin(state: ConversationState) -> None:
            _begin_turn(state, run)
            if change:
                change(state)

        if ending is None:
            self.lease.take(transaction, [lock_name(conversation.id)])
        runs.insert(transaction, run, None)
        _index(transaction, run, conversation.scope)
        conversation.change(transaction, begin)
        _bound_size(conversation.database, transaction)
        self.stored_the_end = ending is not None


def _bound_size(database: Database, transaction: Transaction) -> None:
    if database.in_memory:
        retention.trim_memory(transaction)


def _index(transaction: Transaction, run: Run, scope: JsonObject) -> None:
    journal.note(transaction, {(name, run.id) for name in facets.of_scope(scope)})


def _first_run(transaction: Transaction, request: str) -> Run | None:
    first = runs.of_request(transaction, request)
    if first is None and calls.is_tagged(transaction, tags.run_request(request)):
        raise past.purged_request()
    return first


def _begin_turn(state: ConversationState, run: Run) -> None:
    if run.author == "user" and run.button is None:
        state.turn += 1
    state.run = run.id


def _bring_up_to_date(transaction: Transaction, conversation: Conversation, last_run: str | None) -> set[str]:
    """Answer the requests that the last run left open, and tell the model of the calls that have moved."""
    if last_run and history.unanswered(conversation.messages)[1]:
        made = [call for call in runs.get(transaction, last_run).calls if call.run == last_run]
        conversation.append(transaction, history.closing(conversation.messages, made))
    told = history.told_open(conversation.messages)
    now = (leases.current_if_kept(transaction, call_id) for call_id in sorted(told))
    moved = [call for call in now if call and call.status != told[call.id]]
    moved += [past.newest_edit(transaction, call) for call in moved if call.replaced_by]
    conversation.append(transaction, [history.update(call) for call in moved])
    return {call.id for call in moved}


class _RecentHistories:
    """The long conversations that this process served last, so that one more message costs little."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str | None], Conversation] = {}
        self._guard = threading.Lock()

    def keep(self, conversation: Conversation) -> None:
        if len(conversation.messages) >= _LONG_HISTORY:
            with self._guard:
                self._kept[conversation.id, conversation.state.run] = conversation
                if len(self._kept) > _HISTORIES_KEPT:
                    del self._kept[next(iter(self._kept))]

    def load(self, transaction: Transaction, conversation: Conversation, latest_run: str | None) -> None:
        """The run's id tells this conversation from a purged one of the same name."""
        with self._guard:
            known = self._kept.pop((conversation.id, latest_run), None)
        conversation.load_history(transaction, known.messages if known else ())
        conversation.memo = known.memo if known else {}
