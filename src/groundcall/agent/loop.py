"""The one loop. Blocking, async and streamed runs, and resumes, all go through `Loop.go`."""

import asyncio
import contextlib
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

from msgspec.structs import replace

from groundcall.agent import failures, state
from groundcall.agent.helpers import HELPERS, READ, SEARCH, WITHDRAW, helper
from groundcall.agent.parts import AgentParts
from groundcall.agent.speaker import Emit, Speaker
from groundcall.agent.state import BUTTON_STEP, ROUTING_STEP, Trigger
from groundcall.agent.tool_list import AT_A_TIME, AT_FIRST
from groundcall.core import spans
from groundcall.core.errors import DecisionError, ToolError
from groundcall.core.jsontext import dumps
from groundcall.core.messages import CLAIM_NOTE, SHOWN_NOTE, Message, ToolRequest, Usage
from groundcall.core.states import OPEN, WAITING, Status
from groundcall.gate import arguments, attempts, buttons, facts, honesty, nesting, replies, verdict
from groundcall.gate.stop import Stop
from groundcall.ledger import history, questions
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.leases import Lease
from groundcall.ledger.records import Button, Call, ConversationState, Delivery, Run
from groundcall.tools.tool import Tool
from groundcall.wire.exchange import Completion, Request

MAX_CALLS_AT_ONCE = 500
SAVE_EVERY = 5.0
"""Seconds after which a turn is committed although it only read."""
_MOST_REPEATS = 3


class Loop:
    """One run, while this process holds its conversation."""

    def __init__(
        self,
        agent: AgentParts,
        conversation: Conversation,
        run: Run,
        lease: Lease,
        deps: Any,
        emit: Emit | None,
    ) -> None:
        self.agent, self.conversation, self.run = agent, conversation, run
        self.max_result = agent.gate.driver.max_result
        self._runs, self._lease, self._emit = agent.ledger.run_store, lease, emit
        self._calls = {call.id: call for call in run.calls}
        self._offered = list(conversation.state.offered)
        self._tools = agent.tool_list.definitions(self._offered)
        self._failures: Counter[tuple[str, str]] = Counter()
        self._saved_at = time.monotonic()
        self._speaker = Speaker(emit, is_early=agent.stream_early) if emit else None
        self._caller = facts.Caller(
            conversation,
            deps=deps,
            transcript=agent.gate.transcript(conversation.messages, agent.instructions),
            hears_replies=True,
            model=run.model,
            prompt_version=run.prompt_version,
            outer=nesting.outer_caller() if run.author == "model" else None,
        )
        self._has_been_corrected = False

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
            if isinstance(error, TimeoutError) and limit.expired():
                return await self._break_off("it ran out of time.", is_shown=True)
            failures.attach(error, await self._break_off(failures.reason(error), is_shown=False))
            raise
        try:
            return await self._end(is_shown=True)
        except BaseException as error:
            failures.attach(error, verdict.conclude(self._so_far(), phrases=self.agent.gate.phrases))
            raise

    async def _talk(self) -> None:
        agent, messages = self.agent, self.conversation.messages
        await replies.hear(self._caller, agent.gate.reader)
        self._count(self._caller.take_spent())
        if self.run.button and not await self._press(self.run.button):
            self.run = state.move(self.run, Trigger.FINISHED)
            return None
        await self._offer_for_user()
        await self._answer()
        spent = self.run.usage.total_tokens
        for turns_left in reversed(range(agent.max_turns)):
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
            elif objection := await self._objection(completion.message.text, has_turn=turns_left > 0):
                messages.append(Message("note", objection, failed=True))
            else:
                return await self._judge()
            if repeated := [name for (name, _), count in self._failures.items() if count >= _MOST_REPEATS]:
                return self._stop(f"the model kept repeating what had failed ({repeated[0][:64]}).")
            if agent.max_tokens and self.run.usage.total_tokens - spent >= agent.max_tokens:
                return self._stop(f"it reached its limit of {agent.max_tokens:,} tokens.")
            await self._save_turn(completion.message)
        return self._stop(f"it reached its limit of {agent.max_turns} turns.")

    async def _objection(self, text: str, *, has_turn: bool) -> str:
        """Why the model's final answer will not do, if it is to have another try."""
        if self.agent.output:
            problem = self._read_output(text)
            self._failures["output", ""] += bool(problem)
            return problem and f"That is not the answer asked for: {problem}"
        gate = self.agent.gate
        screened = await honesty.screen(self._so_far(), gate.driver.tools, self._caller, gate.phrases)
        self.run = replace(self.run, kept_text=screened.kept_text, corrections=screened.corrections)
        if not screened.corrections or self._has_been_corrected or not has_turn:
            return ""
        self._has_been_corrected = True
        return CLAIM_NOTE

    async def _press(self, button: Button) -> bool:
        """Act on the click that began the run. Returns whether the model has anything to go on with."""
        conversation, gate = self.conversation, self.agent.gate
        call = await self.agent.ledger.acall(button.call)
        if button.name == "decline":
            declined = await buttons.decline(self.agent.ledger, call)
            if not call.held:
                return True
            await self._include(declined)
            return False
        made = self._made(BUTTON_STEP, 0)
        if made is None:
            question = await buttons.press(conversation, call, button)
            # The call of an agent inside a tool is made again by that agent, which the yes now allows.
            tool = (
                gate.driver.tools.get(call.tool) if button.name == "confirm" and not call.asked_in else None
            )
            if tool is None:
                return True
            sequence = len(conversation.messages)
            made = await self._take_unasked(
                tool, facts.Request(tool.name, question.arguments, step=BUTTON_STEP, sequence=sequence)
            )
        self._tell(made)
        return call.tool not in gate.routed

    async def _take_unasked(self, tool: Tool[..., Any], request: facts.Request) -> Call:
        """A call that no model asked for in this run."""
        with spans.execute_tool(tool.name) as span:
            return span.call(await self._took(await self.agent.gate.driver.take(tool, request, self._caller)))

    def _tell(self, call: Call) -> None:
        if history.told(self.conversation.messages).get(call.id) != call.status:
            self.conversation.messages.append(history.update(call))

    async def _took(self, call: Call) -> Call:
        """Take note of a call, and of the writes that an agent inside its tool has made."""
        nested = self._caller.nested_calls
        while nested:
            await self._include(nested.pop(0))
        if call.run == self.run.id and call.id not in self._calls:
            self._count(call.usage)
        return self._note(call)

    async def _include(self, call: Call) -> None:
        await self._runs.include(self.conversation, self.run.id, call)
        self._note(call)

    def _count(self, usage: Usage) -> None:
        if usage.requests:
            self.run = replace(self.run, usage=self.run.usage + usage)

    async def _save_turn(self, message: Message) -> None:
        """Reads can be made again after a crash, so turns of reads alone share a commit."""
        if any(map(self._is_write, message.requests)) or time.monotonic() - self._saved_at >= SAVE_EVERY:
            await self._runs.save(self._lease, self.conversation)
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
        if self._speaker and completion.message.requests:
            self._speaker.before_calls()
        messages.append(completion.message)
        self.run = replace(
            self.run,
            usage=self.run.usage + completion.usage,
            model_text=completion.message.text,
            kept_text="",
            corrections=(),
        )
        return completion

    def _listener(self) -> Callable[[str], None] | None:
        if self._speaker is None:
            return None
        self._speaker.begin_message(honesty.latest_prompt(self._caller))
        # Text that a notice could contradict waits for the verdict.
        waits = self.agent.success or self.agent.output or attempts.standing(list(self._calls.values()))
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
            asked = facts.Request(
                request.name,
                request.arguments,
                provider=self.agent.model.provider,
                step=step,
                position=position,
                sequence=step + position,
                provider_id=request.id,
            )
            call = self._made(step, position) or await self._took(await gate.take(asked, self._caller))
            message = history.answer(request, call)
            if call.reply_limit:
                self._offer(READ)
            if tool and self.agent.tool_list.searches:
                self._offer(tool.name)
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
            given = arguments.decode(tool, arguments.read(request.arguments), self.agent.model.provider)
            reply = {"status": "ok", "result": await tool(**given, ctx=self)}
        except Stop as stop:
            reply = {"status": stop.finding.status, "message": stop.finding.message}
        except ToolError as error:
            reply = {"status": "failed", "message": str(error)}
        return Message("tool", dumps(reply), answers=request, failed="result" not in reply)

    # What the helpers ask of the run

    async def find_tools(self, query: str) -> list[str]:
        names = await self.agent.tool_list.search(query, AT_A_TIME)
        self._offer(*names)
        return [self.agent.gate.tools[name].definition.name for name in names]

    async def own_call(self, call_id: str) -> Call:
        is_known = any(message.call == call_id for message in self.conversation.messages)
        found = await self._runs.current(self.conversation, [call_id]) if is_known else []
        if not found:
            raise ToolError("This conversation has no such call.")
        return found[0]

    def is_of_this_turn(self, call: Call) -> bool:
        return (call.conversation, call.turn) == (self.conversation.id, self.conversation.state.turn)

    async def withdraw(self, call: Call) -> None:
        try:
            cancelled = await self.agent.ledger.acancel(call.id)
        except DecisionError as error:
            raise ToolError(str(error)) from None
        await self._include(cancelled)

    def _note(self, call: Call) -> Call:
        self._calls[call.id] = call
        if self._emit:
            self._emit(call)
        return call

    def _offer(self, *names: str) -> None:
        if new := [name for name in names if name not in self._offered]:
            self._offered += new
            self._tools = self.agent.tool_list.definitions(self._offered)

    async def _offer_for_user(self) -> None:
        messages, tool_list = self.conversation.messages, self.agent.tool_list
        if tool_list.searches:
            latest = next((message.text for message in reversed(messages) if message.role == "user"), "")
            self._offer(SEARCH, *await tool_list.search(latest, AT_A_TIME if self._offered else AT_FIRST))
        if not WAITING.isdisjoint(history.told(messages).values()):
            self._offer(WITHDRAW)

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
        unmet = None
        if success:
            unmet = await success.unmet(run, self.agent.gate.driver.context(self._caller, run.id))
            unmet = unmet or success.missing_receipt(run, except_from=routed)
        if unmet:
            self.run = state.move(self.run, Trigger.UNMET, *unmet)
        elif routed:
            self.run = state.move(self.run, Trigger.HAS_ROUTES)
            await self._runs.save(self._lease, self.conversation, self.run)
        else:
            self.run = state.move(self.run, Trigger.FINISHED)

    async def _route(self) -> None:
        actions = self.agent.output.actions(self.run.output) if self.agent.output else ()
        for position, (tool, given) in enumerate(actions):
            sequence = len(self.conversation.messages) + position
            asked = facts.Request(tool.name, given, step=ROUTING_STEP, position=position, sequence=sequence)
            self._tell(self._made(ROUTING_STEP, position) or await self._take_unasked(tool, asked))
        self.run = state.judged(self.run, self.agent.success.missing_receipt(self._so_far()))

    def _stop(self, reason: str) -> None:
        self.run = state.move(self.run, Trigger.STOPPED, reason)

    def _so_far(self) -> Run:
        # A call that was joined is older than this run's own, but was its answer to a later request.
        calls = sorted(
            self._calls.values(), key=lambda call: (call.run != self.run.id, call.sequence, call.id)
        )
        return replace(self.run, calls=calls)

    async def _break_off(self, reason: str, *, is_shown: bool) -> Run:
        """The phase stays, so `resume` can take the run up again."""
        self.run = state.move(self.run, Trigger.BROKEN_OFF, reason)
        if self.run.phase == "talking":
            self.run = replace(self.run, model_text="")
        with contextlib.suppress(Exception):  # What broke the run off is the error to report.
            stored = await self._runs.calls(self.conversation, self.run.id)
            self._update(stored)
            own = [call for call in stored if call.run == self.run.id]
            # An answer of "interrupted" would leave no trace of a write, and let the model claim it.
            if not self._owes_write(own):
                self.conversation.messages += history.closing(self.conversation.messages, own)
            return await self._end(is_shown=is_shown)
        return verdict.conclude(self._so_far(), phrases=self.agent.gate.phrases)

    def _update(self, stored: list[Call]) -> None:
        """An outcome that the ledger could not take yet is newer than what it has."""
        for call in stored:
            known = self._calls.get(call.id)
            if known is None or call.status is not Status.RUNNING or known.status in OPEN:
                self._calls[call.id] = call

    def _owes_write(self, made: list[Call]) -> bool:
        """Whether a write was asked for and has no call yet. `resume` takes it; a new message closes it."""
        step, requests = history.unanswered(self.conversation.messages)
        taken = {call.position for call in made if call.step == step}
        return any(self._is_write(request) for place, request in requests.items() if place not in taken)

    def _with_delivery(self, run: Run, *, is_shown: bool) -> Run:
        """Record what the user gets, since it cannot be worked out from the history afterwards."""
        if self._speaker:
            text = self._speaker.all_with(run.text) if is_shown else "".join(self._speaker.spoken)
        else:
            text = run.text if is_shown else ""
        delivery = Delivery(text, self.conversation.now(), len(self.conversation.messages), is_whole=is_shown)
        return replace(run, delivered=(*run.delivered, delivery)) if text else run

    async def _end(self, *, is_shown: bool) -> Run:
        conversation = self.conversation
        if waiting := [call.id for call in self._calls.values() if call.status in OPEN]:
            self._update(await self._runs.current(conversation, waiting))
        ended = replace(self._so_far(), ended_at=conversation.now())
        run = verdict.conclude(ended, self.agent.wording, self.agent.gate.phrases)
        run = self._with_delivery(run, is_shown=is_shown)
        shown = {notice.call for notice in run.notices if notice.asks and is_shown}
        if run.notices and is_shown and not history.unanswered(conversation.messages)[1]:
            conversation.messages.append(Message("note", SHOWN_NOTE + dumps(run.text), failed=True))

        def remember(stored: ConversationState) -> None:
            questions.show_only(stored, shown)
            stored.offered = self._offered

        has_changed = conversation.state.questions or self._offered != conversation.state.offered
        await self._runs.end(self._lease, conversation, run, remember if has_changed else None)
        if is_shown and self._speaker:
            self._speaker.end_with(run.text)
        return run
