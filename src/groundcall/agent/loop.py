"""The one loop. Blocking, async and streamed runs, and resumes, all go through `Loop.go`."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from groundcall.agent import history
from groundcall.agent.helpers import AT_A_TIME, HELPERS, READ, SEARCH, WITHDRAW, helper
from groundcall.agent.offering import AT_FIRST
from groundcall.agent.speaking import Emit, Speaker
from groundcall.core import spans
from groundcall.core.errors import ModelError, ToolError
from groundcall.core.jsontext import dumps
from groundcall.core.messages import SHOWN_NOTE, Message, ToolRequest
from groundcall.core.states import OPEN, Status
from groundcall.gate import holds, parsing, verdict
from groundcall.gate.attempt import Ask, Caller, Stop
from groundcall.ledger import leases, runs
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.database import Transaction
from groundcall.ledger.leases import Lease
from groundcall.ledger.records import Call, ConversationState, Run
from groundcall.tools.context import Context
from groundcall.wire.exchange import Completion, Request

if TYPE_CHECKING:
    from groundcall.agent.agent import Agent

MAX_CALLS_AT_ONCE = 500
SAVE_EVERY = 5.0
"""Seconds after which a turn is committed although it only read."""
_MOST_REPEATS = 3
_ROUTING = -1
"""The step of the calls that routes make."""


class Loop:
    """One run, while this process holds its conversation."""

    def __init__(
        self, agent: "Agent", conversation: Conversation, run: Run, lease: Lease, deps: Any, emit: Emit | None
    ) -> None:
        self.agent, self.conversation, self.run = agent, conversation, run
        self._lease, self._emit = lease, emit
        self._calls = {call.id: call for call in run.calls}
        self._offered = list(conversation.state.offered)
        self._tools = agent.offering.definitions(self._offered)
        self._failures: Counter[tuple[str, str]] = Counter()
        self._saved_at = time.monotonic()
        self._speaker = Speaker(emit, is_early=agent.stream_early) if emit else None
        transcript = agent.gate.transcript(conversation.messages, agent.instructions)
        self._caller = Caller(conversation, deps, transcript, True, False, run.model, run.prompt_version)

    async def go(self) -> Run:
        with spans.invoke_agent(self.run.model, self.run.conversation) as span:
            return span.run(await self._go())

    async def _go(self) -> Run:
        try:
            async with asyncio.timeout(self.agent.timeout) as limit:
                if self.run.phase == "talking":
                    await self._talk()
                if self.run.phase == "routing":
                    await self._route()
        except BaseException as error:
            timed_out = isinstance(error, TimeoutError) and limit.expired()
            run = await self._break_off(_reason(error) if not timed_out else "it ran out of time.", timed_out)
            if timed_out:
                return run
            if isinstance(error, ModelError):
                error.run = run
            raise
        return await self._end(is_shown=True)

    async def _talk(self) -> None:
        agent, messages = self.agent, self.conversation.messages
        await self._offer_for_user()
        await self._answer()
        spent = self.run.usage.total_tokens
        for _ in range(agent.max_turns):
            completion = await self._ask_model()
            if completion.stop != "done":
                cause = (
                    "the model refused" if completion.stop == "refusal" else "the model's reply was cut off"
                )
                return self._stop(f"{cause} ({completion.detail})." if completion.detail else f"{cause}.")
            if len(completion.message.requests) > MAX_CALLS_AT_ONCE:
                messages += history.closing(messages, ())
                return self._stop(f"the model asked for over {MAX_CALLS_AT_ONCE} calls at once.")
            if completion.message.requests:
                await self._answer()
            elif not (problem := self._read_output(completion.message.text)):
                return await self._judge()
            else:
                self._failures["output", ""] += 1
                messages.append(Message("note", f"That is not the answer asked for: {problem}", failed=True))
            if repeated := [name for (name, _), count in self._failures.items() if count >= _MOST_REPEATS]:
                return self._stop(f"the model kept repeating what had failed ({repeated[0][:64]}).")
            if agent.max_tokens and self.run.usage.total_tokens - spent >= agent.max_tokens:
                return self._stop(f"it reached its limit of {agent.max_tokens:,} tokens.")
            await self._save_turn(completion.message)
        return self._stop(f"it reached its limit of {agent.max_turns} turns.")

    async def _save_turn(self, message: Message) -> None:
        """Reads can be made again after a crash, so turns of reads alone share a commit."""
        if any(map(self._is_write, message.requests)) or time.monotonic() - self._saved_at >= SAVE_EVERY:
            await self.conversation.acommit(lambda transaction: self._lease.fence(transaction, 1))
            self._saved_at = time.monotonic()

    async def _ask_model(self) -> Completion:
        agent, conversation, messages = self.agent, self.conversation, self.conversation.messages
        output = agent.output.definition if agent.output else None
        request = Request(
            messages,
            agent.instructions,
            self._tools,
            output,
            agent.settings,
            conversation.id,
            conversation.memo,
        )
        with spans.chat(agent.model.name, self.run.conversation) as span:
            completion = span.completion(await agent.model.complete(request, self._listener()))
        messages.append(completion.message)
        self.run = replace(
            self.run, usage=self.run.usage + completion.usage, model_text=completion.message.text
        )
        return completion

    def _listener(self) -> Callable[[str], None] | None:
        if self._speaker is None:
            return None
        self._speaker.begin_message()
        # Text that a notice could contradict waits for the verdict.
        waits = self.agent.success or self.agent.output or verdict.standing(list(self._calls.values()))
        return None if waits else self._speaker.hear

    def _is_write(self, request: ToolRequest) -> bool:
        tool = self.agent.gate.find(request.name)
        return tool is not None and tool.is_write

    async def _answer(self) -> None:
        """Reads that stand side by side run together. Writes run alone, in order."""
        step, requests = history.unanswered(self.conversation.messages)
        batch: dict[int, ToolRequest] = {}
        for position, request in requests.items():
            if self._is_write(request):
                await self._answer_together(step, batch)
                await self._answer_together(step, {position: request})
                batch = {}
            else:
                batch[position] = request
        await self._answer_together(step, batch)

    async def _answer_together(self, step: int, requests: Mapping[int, ToolRequest]) -> None:
        work = [self._answer_one(step, position, request) for position, request in requests.items()]
        if len(work) < 2:
            self.conversation.messages += [await one for one in work]
            return
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(one) for one in work]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        self.conversation.messages += [task.result() for task in tasks]

    async def _answer_one(self, step: int, position: int, request: ToolRequest) -> Message:
        gate = self.agent.gate
        tool = gate.find(request.name)
        if tool is None and request.name in HELPERS and request.name in self._offered:
            message = await self._help(request)
        else:
            ask = Ask(
                request.name, request.arguments, self.agent.model.provider, step, position, (), request.id
            )
            call = self._made(step, position) or self.note(await gate.take(ask, self._caller))
            message = history.answer(request, call)
            if call.reply_limit:
                self.offer(READ)
            if tool and self.agent.offering.searches:
                self.offer(tool.name)
        if message.failed:
            self._failures[request.name, "".join(request.arguments.split())] += 1
        return message

    def _made(self, step: int, position: int) -> Call | None:
        """The call that this request became before the run was cut short."""
        earlier = (c for c in self.run.calls if (c.run, c.step, c.position) == (self.run.id, step, position))
        return next(earlier, None)

    async def _help(self, request: ToolRequest) -> Message:
        tool = helper(request.name)
        try:
            arguments = parsing.decode(tool, parsing.read(request.arguments), self.agent.model.provider)
            reply = {"status": "ok", "result": await tool(**arguments, ctx=self)}
        except Stop as stop:
            reply = {"status": stop.status, "message": stop.fields["message"]}
        except ToolError as error:
            reply = {"status": "failed", "message": str(error)}
        return Message("tool", dumps(reply), answers=request, failed="result" not in reply)

    def note(self, call: Call) -> Call:
        self._calls[call.id] = call
        if self._emit:
            self._emit(call)
        return call

    def offer(self, *names: str) -> None:
        if new := [name for name in names if name not in self._offered]:
            self._offered += new
            self._tools = self.agent.offering.definitions(self._offered)

    async def _offer_for_user(self) -> None:
        messages, offering = self.conversation.messages, self.agent.offering
        if offering.searches:
            latest = next((message.text for message in reversed(messages) if message.role == "user"), "")
            self.offer(SEARCH, *await offering.search(latest, AT_A_TIME if self._offered else AT_FIRST))
        if {Status.PENDING, Status.APPROVED} & set(history.told(messages).values()):
            self.offer(WITHDRAW)

    def _read_output(self, text: str) -> str:
        """What is wrong with it, if anything."""
        if self.agent.output:
            try:
                output, json = self.agent.output.read(text, self.agent.model.provider)
            except ValueError as error:
                return f"{str(error)[:2000]}. Reply with JSON that fits the schema."
            self.run = replace(self.run, output=output, output_json=json)
        return ""

    async def _judge(self) -> None:
        """Before any route is taken, so that a run that fails posts nothing."""
        run, success, routed = self._so_far(), self.agent.success, self.agent.gate.routed
        reason = ""
        if success:
            reason = await success.unmet(
                run, Context(self.conversation, run.id, self._caller.deps, self._caller.transcript)
            )
            reason = reason or success.missing_receipt(run, except_from=routed)
        if reason:
            self.run = replace(self.run, phase="ended", stop="unmet", reason=reason)
        elif routed:
            self.run = replace(self.run, phase="routing")
            await self.conversation.acommit(lambda transaction: runs.update(transaction, self.run))
        else:
            self.run = replace(self.run, phase="ended")

    async def _route(self) -> None:
        actions = self.agent.output.actions(self.run.output) if self.agent.output else ()
        for position, (tool, arguments) in enumerate(actions):
            ask = Ask(tool.name, arguments, None, _ROUTING, position)
            call = self._made(_ROUTING, position)
            if call is None:
                with spans.execute_tool(tool.name) as span:
                    call = span.call(self.note(await self.agent.gate.steps.take(tool, ask, self._caller)))
            if history.told(self.conversation.messages).get(call.id) != call.status:
                self.conversation.messages.append(history.update(call))
        reason = self.agent.success.missing_receipt(self._so_far())
        self.run = replace(self.run, phase="ended", stop="unmet" if reason else None, reason=reason)

    def _stop(self, reason: str) -> None:
        self.run = replace(self.run, phase="ended", stop="stopped", reason=reason)

    def _so_far(self) -> Run:
        # A call that was joined is older than this run's own, but was its answer to a later request.
        calls = sorted(self._calls.values(), key=lambda call: (call.run != self.run.id, call.id))
        return replace(self.run, calls=calls)

    async def _break_off(self, reason: str, is_shown: bool) -> Run:
        """The phase stays, so `resume` can take the run up again."""
        self.run = replace(self.run, stop="stopped", reason=reason)
        if self.run.phase == "talking":
            self.run = replace(self.run, model_text="")
        with contextlib.suppress(Exception):  # What broke the run off is the error to report.
            stored = await self.conversation.acommit(lambda transaction: runs.get(transaction, self.run.id))
            self._calls = {call.id: call for call in stored.calls}
            own = [call for call in stored.calls if call.run == self.run.id]
            # An answer of "interrupted" would leave no trace of a write, and let the model claim it.
            if not self._owes_write(own):
                self.conversation.messages += history.closing(self.conversation.messages, own)
            return await self._end(is_shown=is_shown)
        return verdict.conclude(self._so_far())

    def _owes_write(self, made: list[Call]) -> bool:
        """Whether a write was asked for and has no call yet. `resume` takes it; a new message closes it."""
        step, requests = history.unanswered(self.conversation.messages)
        taken = {call.position for call in made if call.step == step}
        return any(self._is_write(request) for place, request in requests.items() if place not in taken)

    async def _end(self, *, is_shown: bool) -> Run:
        conversation = self.conversation
        if waiting := sorted(call.id for call in self._calls.values() if call.status in OPEN):
            self._calls |= await conversation.acommit(lambda t: {id: leases.current(t, id) for id in waiting})
        ended = replace(self._so_far(), ended_at=conversation.database.now())
        run = verdict.conclude(ended, self.agent.wording)
        shown = verdict.shown_holds(run) if is_shown else []
        if run.notices and is_shown and not history.unanswered(conversation.messages)[1]:
            conversation.messages.append(Message("note", SHOWN_NOTE + dumps(run.text), failed=True))

        def remember(state: ConversationState) -> None:
            holds.show(state, shown)
            state.offered = self._offered

        def end(transaction: Transaction) -> None:
            self._lease.fence(transaction, 1)
            if shown or self._offered != conversation.state.offered:
                conversation.change(transaction, remember)
            runs.update(transaction, run)
            leases.release(transaction, self._lease.holder)

        await conversation.acommit(end)
        self._lease.ended()
        self.agent.recent.keep(conversation)
        if is_shown and self._speaker:
            self._speaker.end_with(run.text)
        return run


def _reason(error: BaseException) -> str:
    if isinstance(error, ModelError):
        return "the model gave no answer."
    return "an internal error ended it." if isinstance(error, Exception) else "it was cancelled."
