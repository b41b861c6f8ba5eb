"""Takes one call from its request to its outcome. Every door comes through `Driver.take` or `Driver.resume`.

Both start a `Passage`, whose `run` is the whole way of a call: ask the policy, gather the fact that it wants,
and ask again, until it decides. Then carry the decision out. The driver holds no rule of its own.

For a write that goes ahead, the ledger is asked three times. `claim` takes its records' locks and reads its
past. `start` commits it as `running`, to disk, before the function is called. `finish` records the outcome
and lets the locks go. Where no hook has to be asked under the locks, the first two are one transaction. A
plain read takes no lock, and is saved with the conversation's next commit, as a call that was stopped is.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from msgspec.structs import asdict, replace

from groundcall.core import spans
from groundcall.core.answers import Answer
from groundcall.core.blocking import in_thread
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import dumps
from groundcall.core.log import log
from groundcall.core.states import MESSAGES, Status
from groundcall.gate import (
    agreements,
    deploys,
    hooks,
    identity,
    limits,
    lookups,
    nesting,
    notifier,
    policy,
    provenance,
    reviews,
)
from groundcall.gate.arguments import CORRECT_THEM
from groundcall.gate.call_record import all_totals, new_call, with_arguments, with_records
from groundcall.gate.execution import Execution
from groundcall.gate.facts import (
    NO,
    UNDER_THE_LOCKS,
    YES,
    Caller,
    Facts,
    Finding,
    Request,
    Resolved,
    Resumed,
    ToolFacts,
)
from groundcall.gate.policy import (
    Decision,
    Execute,
    Fact,
    Gather,
    Hold,
    Join,
    Leave,
    Queue,
    Reconcile,
    Refuse,
    Review,
    SendBack,
    Wait,
)
from groundcall.gate.receipts import ReceiptReader
from groundcall.gate.reconcile import reconcile
from groundcall.gate.reviewer import Reviewer
from groundcall.gate.stop import refusal
from groundcall.ledger.claims import Claim
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.leases import Lease
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.past import Past
from groundcall.ledger.records import Call
from groundcall.ledger.starts import Ceilings
from groundcall.ledger.store import Change, may_run
from groundcall.tools.context import Context, Identified
from groundcall.tools.tool import Tool

LOCK_WAIT = 60.0
"""Seconds that a call waits for a record which another write holds."""
_WORKER_LOCK_WAIT = 2.0
_LOOKING_UP, _CLAIMING = (Gather(Fact.ARGUMENTS), Gather(Fact.PROVENANCE)), Gather(Fact.PAST)
_AFTER_ANSWER: dict[Answer | None, str] = {
    Answer.NO: " Their last reply did not agree to it, so do not press them.",
    Answer.UNCLEAR: " Their last reply was not a clear yes or no.",
}


@dataclass(slots=True)
class Driver:
    tools: Mapping[str, Tool[..., Any]]
    ledger: Ledger
    max_result: int
    on_pending: Callable[[Call], object] | None
    reviewer: Reviewer | None = None
    _is_introduced: bool = field(default=False, init=False)

    async def take(self, tool: Tool[..., Any], request: Request, caller: Caller) -> Call:
        """A new call. One that stops, or only reads, is left in the conversation's `unsaved`."""
        await self._introduce()
        call = new_call(request, caller, tool)
        async with self.ledger.store.lease(call.id) as lease:
            call = await Passage(self, tool, request, caller, call, lease).run()
        if caller.outer and (call.is_write or call.held):
            caller.outer.nested_calls.append(call)
        return call

    async def resume(self, call: Call, deps: Any, *, by_worker: bool = False) -> Call:
        """Execute an approved call, or reconcile an unknown one. Any other is returned as it is.

        A worker reports only its own work, so it gets `call` back if another process has moved it.
        """
        if call.status is not Status.APPROVED:
            return await self.reconcile(call, deps, by_worker=by_worker)
        tool, store = self.tools.get(call.tool), self.ledger.store
        if tool is None:
            raise UsageError(f"Call {call.id} is to '{call.tool}'. Resume it where that tool is declared.")
        await self._introduce()
        resumed = await deploys.compare(store, tool, call, has_deps=deps is not None, by_worker=by_worker)
        request, caller = Request(call.tool, call.supplied), self._caller_of(call, deps)
        with spans.execute_tool(call.tool) as span:
            async with store.lease(call.id) as lease:
                return span.call(await Passage(self, tool, request, caller, call, lease, resumed).run())

    async def reconcile(self, call: Call, deps: Any, *, by_worker: bool) -> Call:
        tool = self.tools.get(call.tool)
        if call.status is not Status.UNKNOWN or tool is None or tool.reconcile is None:
            return call
        # Without its credentials, `reconcile` would find nothing, and say that nothing happened.
        if (tool.worker_only and not by_worker) or (call.needs_deps and deps is None):
            return call
        caller = self._caller_of(call, deps)
        context = functools.partial(self.context, caller, call.id)
        with spans.execute_tool(call.tool) as span:
            settled = await reconcile(self.ledger.store, tool, call, caller, context, self.max_result)
            return span.call(settled or await self.unmoved(call, by_worker=by_worker))

    def context(
        self,
        caller: Caller,
        call_id: str,
        identified: Sequence[Identified] = (),
        receipts: ReceiptReader | None = None,
    ) -> Context:
        return Context(
            caller.conversation,
            call_id,
            caller.deps,
            read_receipts=receipts or ReceiptReader(self.ledger.store, self.tools),
            transcript=caller.transcript,
            identified=identified,
        )

    async def unmoved(self, call: Call, *, by_worker: bool) -> Call:
        """What to return for a stored call that this process did not move."""
        return call if by_worker else await self.ledger.acall(call.id)

    async def announce(self, call: Call) -> None:
        if self.on_pending and call.status is Status.PENDING:
            await notifier.tell(self.ledger.store, self.on_pending, [call.id])

    async def announce_all_due(self) -> None:
        """Tell staff of the pending calls that a crash, an outage or an edit has left them untold of."""
        if self.on_pending:
            await notifier.tell_all_due(self.ledger.store, self.on_pending, list(self.tools))

    async def _introduce(self) -> None:
        if not self._is_introduced:
            claimed = {name: tool for name, tool in self.tools.items() if tool.needs_claim}
            if claimed:
                await deploys.introduce(self.ledger.store, claimed)
            self._is_introduced = True

    def _caller_of(self, call: Call, deps: Any) -> Caller:
        """A stored call goes on in the scope that it was made in."""
        return Caller(self.ledger.store.conversation(call.conversation, call.scope), deps)


class Passage:
    """One call on its way through the policy."""

    def __init__(
        self,
        driver: Driver,
        tool: Tool[..., Any],
        request: Request,
        caller: Caller,
        call: Call,
        lease: Lease,
        resumed: Resumed | None = None,
    ) -> None:
        self._driver, self._store, self._lease = driver, driver.ledger.store, lease
        self._tool, self._request, self._caller = tool, request, caller
        self._conversation: Conversation = caller.conversation
        self._call = call
        """Its record as far as that is known. A new call's status means nothing until the policy decides."""
        self._resolved = Resolved(NO)
        self._receipts = ReceiptReader(self._store, driver.tools, lease if tool.needs_claim else None)
        self._by_worker = resumed is not None and resumed.by_worker
        self._facts = _before_anything(tool, caller, resumed, has_reviewer=driver.reviewer is not None)
        self._yes: str | None = None
        """The user's yes that this call goes by, until it has been spent."""

    async def run(self) -> Call:
        call = None
        while call is None:
            decision = policy.decide(self._facts)
            if decision == _CLAIMING and (started := await self._start_at_once()):
                return await self._run_started(started)
            if decision not in _LOOKING_UP:
                await self._conversation.check_guess()
            if not await self._find_out(decision):
                call = await self._carry_out(decision)
        return call

    async def _find_out(self, decision: Decision) -> bool:
        """Whether the policy has not decided yet. If so, do what it needs before it is asked again."""
        match decision:
            case Gather(fact):
                await self._gather(fact)
            case Reconcile(blocker):
                await self._reconcile(blocker)
            case Review():
                await self._review()
            case Wait():
                await self._wait()
            case Execute() | Queue() if self._yes:
                await self._spend_yes(self._yes)
            case _:
                return False
        return True

    async def _carry_out(self, decision: Decision) -> Call | None:
        """None if the call has to be judged again."""
        match decision:
            case Execute():
                return await self._execute()
            case Join(earlier):
                return await self._join(earlier)
            case Refuse():
                return await self._refuse(decision)
            case SendBack(refuse):
                return await self._send_back(refuse)
            case Leave():
                return await self._leave(decision)
            case Hold():
                return await self._hold(decision)
            case Queue():
                return await self._queue(decision)
        raise AssertionError(decision)

    # Gathering facts

    async def _gather(self, fact: Fact) -> None:
        tool = self._tool
        found: object
        match fact:
            case Fact.ARGUMENTS | Fact.ARGUMENTS_UNDER_LOCK:
                found = await self._resolve()
            case Fact.PROVENANCE:
                found = provenance.trace(tool, self._caller, self._resolved.lookups)
            case Fact.PAST:
                found = await self._store.claim(self._lease, self._claim_for(self._call))
                self._facts = self._with_past(found)
            case Fact.CHECK:
                found = await hooks.allows(tool, self._inputs)
            case Fact.CONFIRM:
                found = await hooks.applies(tool, tool.confirm, self._inputs)
            case Fact.NEEDS_APPROVAL:
                found = await hooks.applies(tool, tool.needs_approval, self._inputs)
            case Fact.APPROVERS:
                found = await hooks.approvers(tool, self._inputs)
            case Fact.DESCRIPTION:
                found = await self._describe()
            case Fact.USER_AGREED:
                found = await self._user_said(agreements.agreement(self._call))
            case Fact.USER_WANTS_REPEAT:
                receipt = self._facts.past.receipt if self._facts.past else None
                found = await self._user_said(agreements.agreement(self._call, repeat_of=receipt))
        self._facts = replace(self._facts, **{fact.value: found})
        if not self._receipts.was_certain:
            # A hook counted receipts that could still change. It is asked again once they cannot.
            self._receipts.was_certain = True
            self._forget_what_the_locks_held()

    async def _resolve(self) -> Finding:
        tool, before = self._tool, self._call
        context = functools.partial(self._driver.context, self._caller, before.id)
        resolved = await lookups.resolve(tool, self._request, self._caller, context)
        now = with_arguments(tool, before, resolved, self._caller)
        if resolved.arguments is not None and not identity.is_unchanged(tool, before, now):
            return refusal(
                Status.REJECTED, "Its arguments now mean something else. Ask for it again.", "changed"
            )
        self._resolved, self._call = resolved, now
        return resolved.finding

    async def _describe(self) -> Finding:
        finding = await hooks.description(self._tool, self._inputs)
        if finding.answer is Answer.YES:
            self._call = replace(self._call, description=finding.message)
        return finding

    async def _user_said(self, agreement: str) -> Answer:
        answer = await agreements.answer(self._caller, agreement)
        if answer is Answer.YES:
            self._yes = agreement
        return answer or Answer.NO

    async def _spend_yes(self, agreement: str) -> None:
        """One yes is good for one call. If another process has just spent it, this call has none."""
        self._yes = None
        if not await agreements.use_yes(self._caller, agreement):
            self._facts = replace(self._facts, user_agreed=Answer.NO, user_wants_repeat=Answer.NO)

    async def _review(self) -> None:
        review = reviews.recalled(self._conversation, self._call)
        insists = review is not None
        if review is None and self._driver.reviewer:
            await self._store.release(self._lease)
            self._forget_what_the_locks_held()
            call = replace(
                self._call, lookups=await in_thread(lambda: with_records(self._resolved, self._call))
            )
            review = await reviews.fresh(self._driver.reviewer, self._tool, call, self._caller)
        self._call = replace(self._call, review=review)
        self._facts = replace(self._facts, review=review, insists=insists)

    def _claim_for(self, call: Call) -> Claim:
        return Claim(
            call,
            is_resumed=self._facts.resumed is not None,
            total_keys=limits.total_keys(self._tool, call),
            receipts=frozenset(self._receipts.read),
        )

    def _with_past(self, past: Past) -> Facts:
        if past.has_locks and self._tool.counters:
            return replace(self._facts, past=past, totals=limits.totals(self._tool, self._call, past.totals))
        return replace(self._facts, past=past)

    async def _reconcile(self, blocker: Call) -> None:
        now = await self._driver.reconcile(blocker, self._caller.deps, by_worker=self._by_worker)
        if now.status is Status.UNKNOWN:
            self._facts = replace(self._facts, still_unknown=blocker.id)
        else:
            self._facts = replace(self._facts, past=None)

    async def _wait(self) -> None:
        facts, past = self._facts, self._facts.past or Past()
        if not self._lease.has_waited:
            facts = replace(facts, first_saw=frozenset(earlier.id for earlier in past.latest))
        may_try = await self._lease.wait(past.busy_lock, _WORKER_LOCK_WAIT if self._by_worker else LOCK_WAIT)
        self._facts = replace(facts, past=None, has_waited_too_long=not may_try)

    def _forget_what_the_locks_held(self) -> None:
        facts = self._facts
        start = _before_anything(self._tool, self._caller, facts.resumed, has_reviewer=facts.has_reviewer)
        self._facts = replace(facts, **{name: getattr(start, name) for name in UNDER_THE_LOCKS})

    def _inputs(self) -> dict[str, Any]:
        ctx = self._driver.context(self._caller, self._call.id, self._resolved.identified, self._receipts)
        return hooks.inputs(self._tool, self._resolved, ctx)

    # Carrying the decision out

    async def _start_at_once(self) -> Call | None:
        """Claim and start in one transaction, if the past is all that the policy lacks and it then agrees."""
        call = self._call

        def judge(past: Past) -> Ceilings | None:
            may_start = policy.decide(self._with_past(past)) == Execute()
            return limits.ceilings(self._tool, call, past.totals) if may_start else None

        is_first_try = not (self._lease.has_waited or self._lease.is_in_hand)
        # Each of these has to be settled with the conversation before the call starts.
        if not is_first_try or self._yes or self._caller.spent or self._facts.has_reviewer:
            return None
        unused = dict.fromkeys(limits.total_keys(self._tool, call), Decimal(0))
        if judge(Past(has_locks=True, approvals=len(call.votes), totals=unused)) is None:
            return None  # Not even with the best of pasts.
        claim = self._claim_for(self._as_open())
        return await self._store.claim_and_start(self._lease, self._conversation, claim, judge)

    async def _execute(self) -> Call | None:
        call, past = self._call, self._facts.past
        if past is None:
            started_at = self._conversation.now()
            with nesting.inside_tool_of(self._caller):
                outcome = await self._execution().run()
            return outcome.on(
                self._end(outcome.change.status, started_at=started_at, **outcome.change.fields)
            )
        await reviews.forget(self._conversation, call)
        started = await self._store.start(
            self._lease,
            self._conversation,
            self._as_open(),
            is_resumed=self._facts.resumed is not None,
            ceilings=limits.ceilings(self._tool, call, past.totals),
        )
        if started is None:
            self._forget_what_the_locks_held()  # Another call took the room under a limit.
            return None
        return await self._run_started(started)

    async def _run_started(self, started: Call) -> Call:
        if may_run(self._lease, started):
            with nesting.inside_tool_of(self._caller):
                return await self._execution().run_started(self._store, self._lease, started)
        return self._call if self._by_worker else started

    def _execution(self) -> Execution:
        ctx = self._driver.context(self._caller, self._call.id, self._resolved.identified)
        return Execution(self._tool, self._resolved, ctx, self._driver.max_result)

    async def _join(self, earlier: Call) -> Call:
        if self._facts.resumed:
            return self._call if self._by_worker else earlier
        await self._store.join(self._lease, self._conversation, self._call, earlier)
        is_reworded = earlier.fingerprint != self._call.fingerprint and not earlier.edit_of
        if is_reworded and earlier.status is Status.PENDING:
            advice = "It keeps the wording that it was first asked with; to change that, withdraw it."
            return replace(earlier, message=f"{earlier.message} {advice}")
        return earlier

    async def _refuse(self, refuse: Refuse) -> Call:
        fields: dict[str, Any] = asdict(refuse)
        status = fields.pop("status")
        if self._facts.resumed:
            totals = all_totals(self._facts.totals) or self._call.totals
            return await self._change_approved(Change(status, {**fields, "totals": totals}, refuse.message))
        call = await self._stop(status, **fields)
        if self._caller.hears_replies and call.id == self._call.id:
            await agreements.ask_to_pick(self._caller, call)
        return call

    async def _send_back(self, refuse: Refuse) -> Call:
        why = _why_edit_was_refused(refuse, self._call)
        # It stays as it was typed, so that it takes every step again if it is approved again.
        self._call = replace(self._call, fingerprint="")
        fields = {"message": MESSAGES[Status.PENDING], "votes": ()}
        return await self._change_approved(Change(Status.PENDING, fields, why))

    async def _leave(self, leave: Leave) -> Call:
        call = self._call
        if not leave.why or (leave.why, leave.blocked_by) == (call.obstacle, call.blocked_by):
            return await self._driver.unmoved(call, by_worker=self._by_worker)
        log.warning("Call %s to %s stays approved. %s", call.id, call.tool, leave.why)
        message = f"Not done yet, though it is approved. {leave.why}"
        fields = {"message": message, "obstacle": leave.why, "blocked_by": leave.blocked_by}
        return await self._change_approved(Change(Status.APPROVED, fields))

    async def _hold(self, hold: Hold) -> Call:
        agreement, found = agreements.agreement(self._call, repeat_of=hold.repeat_of), self._facts.provenance
        last_answer = await agreements.answer(self._caller, agreement)
        fields: dict[str, Any] = {
            "message": f"{hold.message}{_AFTER_ANSWER.get(last_answer, '')}",
            "held": (agreement, *found.unchosen, *found.hearsay) if found else (agreement,),
            "last_answer": last_answer,
        }
        if hold.repeat_of:
            fields["repeat_of"] = hold.repeat_of.id
        if receipt := hold.repeat_of and hold.repeat_of.call:
            fields |= {"result_json": receipt.result_json, "reply_limit": receipt.reply_limit}
        call = await self._stop(hold.status, **fields)
        if call.id == self._call.id:
            await agreements.ask_to_agree(self._caller, call, self._resolved.supplied)
        return call

    async def _queue(self, queue: Queue) -> Call:
        fields: dict[str, Any] = {
            "message": MESSAGES[queue.status],
            "totals": all_totals(self._facts.totals),
            "approvers": queue.approvers,
            "repeat_of": queue.repeat_of or self._call.repeat_of,
            "lookups": await in_thread(lambda: with_records(self._resolved, self._call)),
        }
        if self._facts.resumed:
            fields |= {} if queue.keeps_votes else {"votes": ()}
            return await self._change_approved(Change(queue.status, fields, _why_asked_again(queue)))
        expires_at = self._call.created_at + self._tool.expires
        call = replace(self._as_open(), status=queue.status, expires_at=expires_at, **fields)
        await reviews.forget(self._conversation, call)
        await self._store.queue(self._lease, self._conversation, call, self._tool.parameters)
        await keep_for_approver(self._caller, call)
        await self._driver.announce(call)
        return call

    async def _change_approved(self, change: Change) -> Call:
        changed = await self._store.change_approved(self._lease, self._call, change)
        if changed is None:
            return await self._driver.unmoved(self._call, by_worker=self._by_worker)
        await self._driver.announce(changed)
        return changed

    async def _stop(self, status: Status, **fields: Any) -> Call:
        # Another delivery of this request may be the very reason that this one stopped.
        first = await self._store.first_answer(self._request.tags) if self._request.tags else None
        await reviews.remember(self._conversation, self._call)
        return first or self._end(status, totals=all_totals(self._facts.totals), **fields)

    def _end(self, status: Status, **fields: Any) -> Call:
        """Record a new call that was never open."""
        ended_at = self._conversation.now()
        if self._caller.spent:
            fields["usage"] = self._caller.take_spent()
        call = replace(
            self._call, status=status, ended_at=ended_at, locks=(), records=(), aliases=(), **fields
        )
        self._conversation.unsaved.append(call)
        return call

    def _as_open(self) -> Call:
        """With what it takes to resume or reconcile it in another process."""
        return replace(
            self._call,
            usage=self._call.usage + self._caller.take_spent(),
            supplied=self._resolved.supplied,
            version=self._tool.version,
            declared_version=self._tool.declared_version,
            needs_deps=self._caller.deps is not None,
        )


def _why_asked_again(queue: Queue) -> str:
    if queue.repeat_of:
        return "it repeats an earlier call"
    return "it needs more approvers" if queue.keeps_votes else "it now needs approval"


def _why_edit_was_refused(refuse: Refuse, call: Call) -> str:
    """For staff. The refusal's own message tells a model what to do next."""
    problems = [
        f"{'no' if lookup.outcome == 'unresolved' else 'more than one'} {lookup.source} "
        f"matches {dumps(lookup.value[:100])}"
        for lookup in call.lookups
        if lookup.outcome in ("unresolved", "ambiguous")
    ]
    message = refuse.message.removesuffix(CORRECT_THEM).strip().rstrip(".")
    return " and ".join(problems) or f"the change was refused: {message}"


async def keep_for_approver(caller: Caller, call: Call) -> None:
    """The approver of a waiting call must see the conversation. An agent's is in the ledger already."""
    if caller.transcript and not caller.conversation.state.run:
        await caller.conversation.keep_for_approver(call, caller.transcript.messages)


def _before_anything(
    tool: Tool[..., Any], caller: Caller, resumed: Resumed | None, *, has_reviewer: bool
) -> Facts:
    """What is known from the declaration alone. A rule that the tool does not have needs no asking."""
    return Facts(
        tool=ToolFacts(
            is_write=tool.is_write,
            is_irreversible=tool.effect == "irreversible",
            is_repeatable=tool.repeatable,
            is_worker_only=tool.worker_only,
            needs_claim=tool.needs_claim,
        ),
        resumed=resumed,
        scope=caller.conversation.scope,
        sees_history=caller.transcript is not None,
        is_shared_conversation=caller.conversation.is_shared,
        has_reviewer=has_reviewer,
        description=None if tool.describe else YES,
        check=None if tool.check.hooks else YES,
        confirm=hooks.applies_without_asking(tool.confirm),
        needs_approval=hooks.applies_without_asking(tool.needs_approval),
        approvers=hooks.approvers_without_asking(tool),
    )
