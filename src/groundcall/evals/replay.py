"""Recorded calls, taken through today's gate with nothing executed.

The steps are the gate's own. They run on a ledger in memory, with a stand-in for each function.
"""

import contextlib
import copy
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from groundcall.agent.helpers import HELPERS
from groundcall.audit import Conversation
from groundcall.core.answers import Answer
from groundcall.core.blocking import wait_for
from groundcall.core.errors import ToolError, UsageError
from groundcall.core.jsontext import JsonObject, storable
from groundcall.core.messages import Usage
from groundcall.core.states import Status
from groundcall.evals.replay_records import (
    Binding,
    Recorded,
    Then,
    as_supplied,
    parsed,
    recorded_calls,
    time_of,
    with_zone,
)
from groundcall.evals.replay_reviews import MAX_REVIEWS, Noted, TrialReviewer
from groundcall.evals.standins import stand_in
from groundcall.gate import arguments, replies
from groundcall.gate.call_record import no_such_tool
from groundcall.gate.facts import Caller, Request
from groundcall.gate.gate import Gate
from groundcall.gate.reviewer import Reviewer
from groundcall.gate.stop import Stop
from groundcall.ledger import conversation as stored
from groundcall.ledger import questions
from groundcall.ledger.conversation_state import ConversationState, Hold, Question
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call, Lookup, Review
from groundcall.schema import Provider
from groundcall.tools.rules import Rule
from groundcall.tools.tool import Tool

_DIALECTS: tuple[Provider, ...] = ("openai", "anthropic")
_HELD = (Status.UNCONFIRMED, Status.DUPLICATE)


@dataclass(frozen=True, slots=True)
class Replayed:
    """One recorded call: what came of it then, and what the gate says now."""

    conversation: str | int
    message_index: int
    tool: str
    arguments: Any
    """As recorded: an object, or text if it was not JSON."""
    write: bool
    then: Then
    result: Any
    """What the function returned then."""
    status: Status
    """`ok` if the call would reach its function, whatever that did."""
    message: str = ""
    lookups: tuple[Lookup, ...] = ()
    error: str | None = None
    """The type of the exception, if a lookup or a rule raised and so the call could not be judged."""
    review: Review | None = None
    """The opinion of the replay's reviewer, if it was asked. It has no bearing on `status`."""
    usage: Usage = field(default_factory=Usage)
    """What that review cost."""
    over_review_cap: bool = False
    """It would have been reviewed, but for `max_reviews`."""

    @property
    def stopped(self) -> bool:
        return self.status is not Status.OK and self.error is None


class Replay:
    """Judges each recorded call against what really happened before it.

    Lookups, checks and conditions run. No function, `verify`, `reconcile` or `on_pending` does, and
    the gate's ledger is never opened. The writes that succeeded in the recordings are the receipts,
    across conversations unless they are to be taken `separately`.

    A call's scope is `scope`, then the record's own `scope`, then its fields named in `scope_from`,
    then what a login added: `bind` takes `KEY=TOOL.result[.FIELD]` and `KEY=TOOL.arguments.NAME`.
    `instructions` is the system prompt, and `now` the time, where the recording leaves them out.

    The gate's own reviewer and reader are never called. `review` is a reviewer to try out: it is asked
    about the first `max_reviews` writes that pass their checks, and sees only the messages before each.
    """

    def __init__(
        self,
        gate: Gate,
        *,
        scope: Mapping[str, Any] | None = None,
        scope_from: Sequence[str] = (),
        bind: Sequence[str] = (),
        instructions: str = "",
        now: datetime | None = None,
        separately: bool = False,
        review: Reviewer | None = None,
        max_reviews: int = MAX_REVIEWS,
    ) -> None:
        self._scope, self._scope_from = stored.as_scope(scope), _listed(scope_from)
        self._bindings = [Binding(text) for text in _listed(bind)]
        self._instructions, self._separately = instructions, separately
        self._default_time = self._time = with_zone(now).timestamp() if now else time.time()
        self._names: Counter[str] = Counter()
        self._recorded: Recorded | None = None
        self._reviewer = None if review is None else TrialReviewer(review, gate, max_reviews)
        self._gate = Gate(
            map(self._stand_in, gate.tools.values()),
            routed=map(self._stand_in, gate.routed.values()),
            ledger=Ledger(":memory:", clock=lambda: self._time),
            review=self._reviewer,
        )
        for binding in self._bindings:
            if not any(map(binding.fits, gate.tools)):
                raise UsageError(f"The binding {binding.text!r} names no tool of this gate. Check the name.")

    def calls(self, conversation: Conversation, *, deps: Any = None) -> Iterator[Replayed]:
        """Each is judged only when it is asked for, so the loop's body can bring `deps` up to date."""
        replayed = self.acalls(conversation, deps=deps)

        async def following() -> Replayed | None:
            return await anext(replayed, None)

        while one := wait_for(following()):
            yield one

    async def acalls(self, conversation: Conversation, *, deps: Any = None) -> AsyncIterator[Replayed]:
        """The async form of `calls`."""
        started = time_of(conversation)
        caller = await self._open(conversation, deps)
        messages, heard = conversation.messages, caller.conversation.messages
        turn, bound = 0, dict[str, Any]()
        for recorded in recorded_calls(conversation):
            name, call = recorded.request.name, recorded.call
            is_routed = messages[recorded.place].role == "note"
            tool = self._gate.routed.get(name) if is_routed else self._gate.find(name)
            if tool is None and name in HELPERS:
                continue
            recorded.is_write = tool is not None and tool.is_write
            new = messages[len(heard) : recorded.place]
            heard += new
            # With no history, the user may have answered between any two calls.
            turn += sum(message.is_from_user for message in new) if conversation.has_history else 1
            moment = call.created_at if call else started
            self._time = moment.timestamp() if moment else self._default_time
            await _advance(caller.conversation, self._scope_of(conversation, recorded, bound), turn)
            await (
                replies.hear(caller, None) if conversation.has_history else _assume_yes(caller.conversation)
            )

            if tool is None:
                judged = no_such_tool(Request(name, None), caller, list(self._gate.tools))
            else:
                is_canonical = is_routed or not conversation.has_history
                judged = await self._take(tool, _request(tool, recorded, is_canonical), caller, recorded)
            caller.conversation.unsaved.clear()
            for binding in self._bindings if recorded.then == "ok" else ():
                if binding.fits(tool.name if tool else name):
                    bound = binding.bound_by(recorded) | bound
            noted = self._reviewer.take_noted() if self._reviewer else Noted()
            yield _replayed(conversation, recorded, judged, noted)

    async def _open(self, conversation: Conversation, deps: Any) -> Caller:
        store = self._gate.ledger.store
        if self._separately:
            await store.forget_everything()
        name = storable(str(conversation.id))[:400] or "unnamed"
        self._names[name] += 1
        # Two records with one id are two conversations, and a write in one is no duplicate in the other.
        unique = name if self._names[name] == 1 else f"{name} ({self._names[name]})"
        opened = store.conversation(unique, {})
        if not conversation.has_history:
            return Caller(opened, deps, shows_holds=True)
        transcript = self._gate.transcript(opened.messages, self._instructions)
        return Caller(opened, deps, transcript, hears_replies=True, shows_holds=True)

    def _scope_of(self, conversation: Conversation, recorded: Recorded, bound: JsonObject) -> JsonObject:
        fields = conversation.fields
        named = {name: fields[name] for name in self._scope_from if name in fields}
        # A conversation's scope is the one that it ended with. A ledger knows it from before the login too.
        own = recorded.call.scope if recorded.call else conversation.scope
        return stored.as_scope(bound | self._scope | own | named)

    async def _take(self, tool: Tool[..., Any], request: Request, caller: Caller, recorded: Recorded) -> Call:
        conversation, self._recorded = caller.conversation, recorded
        holds, asked = copy.deepcopy((conversation.state.holds, conversation.state.questions))
        # One that never ran then is only queued now, or a later one would count as its repeat.
        tool.worker_only = tool.is_write and recorded.then not in ("ok", "failed")
        call = await self._gate.driver.take(tool, request, caller)
        if call.status in (Status.PENDING, Status.APPROVED):
            # Left open, it would be the answer to every identical call after it.
            await self._gate.ledger.acancel(call.id)
        elif not call.started_at and call.status != recorded.status and conversation.state.questions != asked:
            # Nobody was shown this question or these candidates, so no later message answers them.
            await conversation.aupdate(lambda state: _unask(state, holds, asked))
        if tool.is_write and recorded.then == "ok" and call.status is not Status.OK:
            # It did happen, so it counts in the running totals of the calls after it.
            await self._gate.driver.take(_without_rules(tool), request, Caller(conversation, caller.deps))
        return call

    def _stand_in(self, tool: Tool[..., Any]) -> Tool[..., Any]:
        def as_recorded() -> Any:
            if self._recorded is None or self._recorded.then != "ok":
                raise ToolError("It did not succeed in the recording.")
            return self._recorded.result

        return stand_in(tool, as_recorded)


def _without_rules(tool: Tool[..., Any]) -> Tool[..., Any]:
    twin = copy.copy(tool)
    twin.check = twin.confirm = twin.needs_approval = Rule()
    twin.describe = None
    twin.effect, twin.repeatable = "write", True
    return twin


async def _advance(conversation: stored.Conversation, scope: JsonObject, turn: int) -> None:
    def advance(state: ConversationState) -> None:
        state.scope, state.turn = scope, turn

    if (conversation.state.scope, conversation.state.turn) != (scope, turn):
        await conversation.aupdate(advance)


def _unask(state: ConversationState, holds: dict[str, Hold], asked: list[Question]) -> None:
    state.holds, state.questions = holds, asked


async def _assume_yes(conversation: stored.Conversation) -> None:
    """With no history, nothing says that the user did not agree."""

    def agree(state: ConversationState) -> None:
        for question in questions.to_be_answered(state):
            questions.agree(state, question, Answer.YES)
        questions.close_answered(state)

    if conversation.state.questions:
        await conversation.aupdate(agree)


def _request(tool: Tool[..., Any], recorded: Recorded, is_canonical: bool) -> Request:
    """A log does not say whose strict form its arguments are in, so it is the first that they fit."""
    if is_canonical and recorded.call:
        return Request(tool.name, as_supplied(recorded.call))
    for provider in _DIALECTS:
        with contextlib.suppress(Stop):
            arguments.decode(tool, arguments.read(recorded.request.arguments), provider)
            return Request(tool.name, recorded.request.arguments, provider)
    return Request(tool.name, recorded.request.arguments)


def _replayed(conversation: Conversation, recorded: Recorded, call: Call, noted: Noted) -> Replayed:
    was_approved = call.status is Status.PENDING and recorded.call and recorded.call.approved_by
    goes_ahead = call.started_at is not None or call.status is Status.APPROVED or bool(was_approved)
    if goes_ahead and recorded.call and not conversation.has_history and recorded.status in _HELD:
        # Only the history could say that it would no longer be held.
        call, goes_ahead = recorded.call, False
    return Replayed(
        conversation=conversation.id,
        message_index=conversation.indexes[recorded.place],
        tool=call.tool,
        arguments=parsed(storable(recorded.request.arguments)),
        write=call.is_write,
        then=recorded.then,
        result=recorded.result,
        status=Status.OK if goes_ahead else call.status,
        message="" if goes_ahead else call.message,
        lookups=call.lookups,
        error=call.error,
        review=noted.review,
        usage=noted.usage,
        over_review_cap=noted.is_over_cap,
    )


def _listed(values: Sequence[str]) -> Sequence[str]:
    return [values] if isinstance(values, str) else values
