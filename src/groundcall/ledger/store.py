"""Every change to a call: claim, queue, start, finish and vote. Each is one transaction.

A write's way through here is `claim` (take its records' locks, and read its past), `start` (commit
`running` to disk) and `finish`. One that has to wait is `queue`d in between, gets a `vote`, and is then
claimed again. One that has nothing to wait for does the first two at once, in `claim_and_start`. The store
judges nothing: the gate's policy does, from the `Past` that the claim reads.
"""

import contextlib
import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from groundcall.core.errors import LedgerError
from groundcall.core.jsontext import JsonObject
from groundcall.core.log import log
from groundcall.core.messages import Message
from groundcall.core.states import MOVES, OPEN, WAITING, Status
from groundcall.ledger import (
    backlog,
    calls,
    claims,
    decisions,
    definitions,
    facets,
    leases,
    outbox,
    past,
    retention,
    retries,
    starts,
    tags,
    totals,
)
from groundcall.ledger.backlog import Backlog, Identify
from groundcall.ledger.claims import Claim, Receipts
from groundcall.ledger.conversation import Conversation, lock_name
from groundcall.ledger.conversation_state import ConversationState
from groundcall.ledger.database import Database, Transaction
from groundcall.ledger.decisions import Word
from groundcall.ledger.guesses import Guesses
from groundcall.ledger.leases import Keeper, Lease, Lock
from groundcall.ledger.past import Past
from groundcall.ledger.records import Call, Counter
from groundcall.ledger.starts import Ceilings


class Change(msgspec.Struct, frozen=True):
    """A call's next status, with the fields that change with it."""

    status: Status
    fields: Mapping[str, Any]
    reason: str = ""
    """Why, for staff."""


class Store:
    def __init__(self, database: Database, keeper: Keeper) -> None:
        self._database, self._keeper = database, keeper
        self.guesses = Guesses()

    def conversation(self, conversation_id: str, scope: JsonObject) -> Conversation:
        """One that has not been loaded yet. `scope` is what the caller says that it is."""
        return Conversation(self._database, conversation_id, scope)

    async def forget_everything(self) -> None:
        """For a ledger in memory that a replay uses again."""
        await self._database.awrite(retention.purge_everything)

    # Before a call

    async def backlog(self, tools: Collection[str], declared: Collection[tuple[str, Counter]]) -> Backlog:
        """What is to be done before a process with these tools and counters takes its first call."""
        return await self._database.aread(lambda transaction: backlog.find(transaction, tools, declared))

    async def work_off(self, found: Backlog, identify: Identify) -> None:
        await self._database.in_turn(lambda: backlog.work_off(self._database, found, identify))

    async def open(
        self,
        conversation: Conversation,
        hear: Callable[[ConversationState], None],
        history: Sequence[Message],
        request: Sequence[str] = (),
    ) -> Call | None:
        """Load a conversation whose history the application keeps, and let `hear` change its state.

        Returns the first answer to `request`, if it has been delivered before.
        """

        def open_(transaction: Transaction) -> Call | None:
            calls.foresee_newest(transaction, request[:1])
            conversation.open(transaction, hear)
            conversation.mirror_if_awaited(transaction, history)
            if self._database.in_memory:
                retention.trim_memory(transaction)
            first = past.redelivered(transaction, request)
            if first is None:
                transaction.need_not_reach_the_disk()  # The call that follows is committed.
                return None
            # Before `ctx.bind`, everyone's scope is the same, and their request ids can be too.
            if not first.scope.items() <= conversation.scope.items():
                raise past.reused_request()
            calls.tag(transaction, first.id, _joined(conversation))
            return first

        return await self._database.awrite(open_, about=[lock_name(conversation.id)])

    async def first_answer(self, request: Sequence[str]) -> Call | None:
        """What an earlier delivery of this request became."""
        return await self._database.awrite(lambda transaction: past.redelivered(transaction, request))

    async def first_call(self, request_tag: str, unless_tag: str | None) -> Call | None:
        """The call that a `request_id` became, whatever it asked. None if one has `unless_tag`."""

        def find(transaction: Transaction) -> Call | None:
            if unless_tag and calls.tagged(transaction, unless_tag, 1):
                return None
            made = calls.tagged(transaction, request_tag)
            return past.newest_edit(transaction, past.first_of(transaction, made)) if made else None

        return await self._database.awrite(find)

    async def deploy_numbers(self, *versions: str) -> list[int | None]:
        """The order in which a call first waited under each of these `Call.version`s, if one has."""

        return await self._database.aread(lambda t: [definitions.number(t, version) for version in versions])

    # Claim

    def lease(self, call_id: str) -> contextlib.AbstractAsyncContextManager[Lease]:
        """What a call's locks are held under. Leaving the block gives back any that `start` did not use."""
        return leases.leased(self._keeper, call_id)

    async def claim(self, lease: Lease, claim: Claim) -> Past:
        """Try once to take a call's locks, and read its past."""
        had_locks = lease.is_in_hand

        def try_once(transaction: Transaction) -> Past:
            transaction.need_not_reach_the_disk()  # If a crash takes the locks, `start` finds that out.
            if had_locks:
                leases.release(transaction, lease.holder)
            return claims.take(transaction, lease, claim)

        found = await self._database.awrite(try_once, about=claim.about)
        lease.names = claim.locks if found.has_locks else frozenset()
        return found

    async def release(self, lease: Lease) -> None:
        """Give the locks back for now."""
        await self._database.awrite(lambda transaction: leases.release(transaction, lease.holder))
        lease.ended()

    def receipts(self, wanted: Receipts, lease: Lease | None = None) -> tuple[list[Call], bool]:
        """Receipts, oldest first, and whether they are certain.

        They are if no write is running or unknown among them, and `lease` keeps others from being added.
        """
        tag = wanted[0]

        def read(transaction: Transaction) -> tuple[list[Call], bool]:
            is_locked = lease is not None and (tag in lease.names or not lease.take_one(transaction, tag))
            return claims.writes(transaction, wanted), is_locked

        takes_lock = lease is not None and tag not in lease.names
        writes, is_locked = self._database.write(read) if takes_lock else self._database.read(read)
        if lease and is_locked:
            lease.names |= {tag}
        is_settled = not any(write.status in (Status.RUNNING, Status.UNKNOWN) for write in writes)
        return [write for write in writes if write.status is Status.OK], is_locked and is_settled

    def has_seen_tool(self, name: str) -> bool:
        return self._database.read(lambda transaction: calls.has_any(transaction, name))

    async def join(self, lease: Lease, conversation: Conversation, call: Call, earlier: Call) -> None:
        """Make an earlier call the answer to this one, and part of this run or turn too."""
        names = [*_joined(conversation), *call.request]
        if earlier.status is not Status.DENIED and not earlier.edit_of:
            names += [*tags.same_in(call, call.conversations), *tags.asked(call)]
        if earlier.status in WAITING:
            names += _asked_at(conversation)

        def join(transaction: Transaction) -> None:
            calls.tag(transaction, earlier.id, names)
            leases.release(transaction, lease.holder)

        await self._database.awrite(join)
        lease.ended()

    # Queue

    async def queue(
        self, lease: Lease, conversation: Conversation, call: Call, parameters: JsonObject
    ) -> None:
        """Commit a new call that waits for an approver or a worker. An edit must fit `parameters`."""

        def queue(transaction: Transaction) -> None:
            conversation.touch(transaction)
            _let_go(transaction, lease)
            definitions.note(transaction, call.version, parameters)
            starts.insert_open(transaction, call, _asked_at(conversation))

        await conversation.acommit(queue, durable=True, about=lease.names)
        lease.ended()

    async def change_approved(self, lease: Lease, judged: Call, change: Change) -> Call | None:
        """Stop an approved call, send it back for approval, or note why it stays. None if it has moved."""

        def change_it(transaction: Transaction) -> Call | None:
            call = leases.current(transaction, judged.id)
            if call.status is not Status.APPROVED:
                return None
            _let_go(transaction, lease)
            if change.status is Status.PENDING:
                call = starts.as_resolved(transaction, call, judged)
            if change.status is not Status.APPROVED:
                return calls.move(transaction, call, change.status, reason=change.reason, **change.fields)
            noted = replace(call, **change.fields)
            calls.amend(transaction, noted)
            facets.add(transaction, [(facets.SETBACK, call.id)])
            return noted

        return await self._database.awrite(change_it)

    async def due_notifications(self, tools: Collection[str], most: int) -> list[str]:
        """Pending calls to these tools that staff have yet to be told of."""
        return await self._database.aread(lambda transaction: outbox.due(transaction, tools, most))

    async def take_notification(self, lease: Lease, call_id: str) -> Call | None:
        """The call, if staff have yet to be told of it and no other process is telling them."""

        def take(transaction: Transaction) -> Call | None:
            if lease.take(transaction, [outbox.lock_name(call_id)]):
                return None
            call = leases.current_if_kept(transaction, call_id)
            return call if outbox.is_due(transaction, call_id) else None

        return await self._database.awrite(take)

    async def end_notification(self, lease: Lease, told: Call, *, is_delivered: bool) -> None:
        def end(transaction: Transaction) -> None:
            now = calls.find(transaction, told.id, to_change=True)
            # If it was approved meanwhile and then sent back, the row is for that, which is still to be told.
            if now and len(now.moves) == len(told.moves):
                (outbox.remove if is_delivered else outbox.put_off)(transaction, told.id)
            leases.release(transaction, lease.holder)

        await lease.end_with(end)

    # Start

    async def start(
        self, lease: Lease, conversation: Conversation, call: Call, *, is_resumed: bool, ceilings: Ceilings
    ) -> Call | None:
        """Commit a claimed call as `running`: after a crash, the only evidence that money may have moved.

        The function may run only if `may_run` says so of the call that is returned. If another call has
        used up the room under one of the `ceilings`, nothing is committed and None is returned.
        """

        def start(transaction: Transaction) -> Call:
            conversation.touch(transaction)
            totals.foresee_counting(transaction, call.tool)
            approved = leases.current(transaction, call.id) if is_resumed else None
            if approved and approved.status is not Status.APPROVED:
                return approved  # It has just been withdrawn, or has expired.
            lease.fence(transaction, len(lease.names), call.id)
            return starts.record(transaction, lease.holder, lease.names, call, approved, ceilings)

        try:
            started = await conversation.acommit(start, durable=True, about=lease.names)
        except starts.CannotStart:
            return None
        return await self._unless_given_up(lease, started)

    async def claim_and_start(
        self, lease: Lease, conversation: Conversation, claim: Claim, judge: Callable[[Past], Ceilings | None]
    ) -> Call | None:
        """Both in one transaction, for a call that has nothing to wait for in between.

        `judge` does no I/O. It gives the call's ceilings if it may start with that past, or else None, and
        then nothing is committed and None is returned.
        """
        call = claim.call

        def both(transaction: Transaction) -> Call:
            conversation.touch(transaction)
            totals.foresee_counting(transaction, call.tool)
            found = claims.take(transaction, lease, claim, for_call=call.id)
            ceilings = judge(found)
            if ceilings is None:
                raise starts.CannotStart
            return starts.record(transaction, lease.holder, claim.locks, call, found.approved, ceilings)

        try:
            started = await conversation.acommit(both, durable=True, about=claim.about)
        except starts.CannotStart:
            lease.ended()
            return None
        lease.names = claim.locks
        return await self._unless_given_up(lease, started)

    async def _unless_given_up(self, lease: Lease, call: Call) -> Call:
        """After a stall around the commit, somebody may have been told that the call did not happen."""

        def look_again(transaction: Transaction) -> Call:
            now = calls.get(transaction, call.id, to_change=True)
            if may_run(lease, now):
                lease.fence(transaction, len(lease.names), call.id)
            return now

        if may_run(lease, call) and call.started_at and lease.is_stale(call.started_at.timestamp()):
            return await self._database.awrite(look_again)
        return call

    # Finish

    async def finish(self, lease: Lease, call: Call, outcome: Change, *, still_runs: bool = False) -> Call:
        """Record what came of the function. If the ledger is down, the caller still gets the outcome.

        While its thread `still_runs`, so does the lease, and nobody may say "it did not happen".
        """
        job = functools.partial(_finish, lease, call, outcome, still_runs)

        def succeed(transaction: Transaction) -> "Callable[[], Call | None]":
            receipt = calls.succeed_if_unchanged(transaction, call, **outcome.fields)
            leases.release_if_ok(transaction, lease.holder, call.id)
            return receipt

        is_usual = (call.status, outcome.status) == (Status.RUNNING, Status.OK)
        try:
            if still_runs:
                return await self._database.awrite(job)
            return await lease.end_with(job, succeed if is_usual else None)
        except LedgerError as error:
            log.warning("The outcome of %s will be recorded later. %s", call.id, error)
            return replace(call, status=outcome.status, **{"message": "", **outcome.fields})

    def finish_late(self, lease: Lease, call: Call, outcome: Change) -> None:
        """The same from a thread that outlived its timeout, with no event loop left to wait on."""
        lease.end_later(functools.partial(_finish, lease, call, outcome, False))
        self._keeper.catch_up()  # Now, as the process may be about to exit.

    # Vote and settle

    def vote(self, call_id: str, status: Status, word: Word, arguments: object = None) -> Call:
        """Approve, deny or withdraw a call. `arguments` are an approver's edits."""

        def vote(transaction: Transaction) -> Call:
            if status is Status.APPROVED:
                return decisions.approve(transaction, call_id, word, arguments)
            if status is Status.DENIED:
                return decisions.deny(transaction, call_id, word)
            call = leases.current(transaction, call_id)
            asked_in = self.conversation(call.asked_in or call.conversation, call.scope)
            return decisions.cancel(transaction, call, word, asked_in)

        return self._database.write(vote, durable=True)

    async def edit_once(
        self, call_id: str, word: Word, arguments: JsonObject, request: Sequence[str]
    ) -> None:
        """Approve a call with edits, and make the outcome the answer to `request`, which may come again."""

        def edit(transaction: Transaction) -> None:
            calls.tag(transaction, decisions.approve(transaction, call_id, word, arguments).id, request)

        await self._database.awrite(edit, durable=True)

    async def lock_of(self, call: Call) -> Lock | None:
        """By which an unknown call blocks its records. It tells whether the function may still be running."""
        return await self._database.aread(lambda transaction: leases.lock_of(transaction, call))

    async def reconciled(self, call: Call, outcome: Change, lock_before: Lock | None) -> Call | None:
        """Settle a call by its tool's `reconcile`. None if anything has changed since that was asked."""

        def settle(transaction: Transaction) -> Call | None:
            now = leases.current(transaction, call.id)
            if now.status is not Status.UNKNOWN or now.holder != call.holder:
                return None
            if outcome.status is Status.FAILED and leases.lock_of(transaction, now) != lock_before:
                return None  # Its process has woken up since the question was put.
            leases.release(transaction, str(now.holder))
            return calls.move(transaction, now, outcome.status, by="reconcile", **outcome.fields)

        return await self._database.awrite(settle, durable=True)


def may_run(lease: Lease, call: Call) -> bool:
    """Whether the call was started under this lease, and nobody has settled it since."""
    return call.holder == lease.holder and call.status in (Status.RUNNING, Status.UNKNOWN)


def _joined(conversation: Conversation) -> list[str]:
    run_or_turn = conversation.run or conversation.state.turn
    return [tags.joined(conversation.id, run_or_turn), tags.shared_with(conversation.id)]


def _let_go(transaction: Transaction, lease: Lease) -> None:
    """Release the locks, and refuse to commit what was judged under them if they were lost meanwhile."""
    lease.fence(transaction, len(lease.names))
    leases.release(transaction, lease.holder)


def _finish(lease: Lease, call: Call, outcome: Change, still_runs: bool, transaction: Transaction) -> Call:
    """Safe to run twice, and after somebody else has settled the call or even purged it."""
    call = calls.find(transaction, call.id, to_change=True) or call
    if outcome.status in MOVES.get(call.status, ()) and (call.status is not Status.OK or call.is_settled):
        # A stalled process can bring the receipt of a call that was settled as not having happened.
        others = retries.of(transaction, call) if call.status is Status.FAILED else []
        call = calls.move(transaction, call, outcome.status, reason=outcome.reason, **outcome.fields)
        if others:
            call = retries.recall(transaction, call, others)
    if call.status not in OPEN:
        leases.release(transaction, lease.holder)
    elif not still_runs:
        leases.vacate(transaction, lease.holder)
    return call


def _asked_at(conversation: Conversation) -> list[str]:
    """Of an agent's conversation. A gate notes the place when it copies the history."""
    return [tags.asked_at(conversation.id, len(conversation.messages))] if conversation.run else []
