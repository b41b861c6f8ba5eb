"""The one loop. Blocking, async and streamed runs, and resumes, all go through `Loop.go`."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from groundcall.agent import delegation, ending, failures, state
from groundcall.agent.answers import Answers
from groundcall.agent.progress import Progress, current
from groundcall.agent.state import BUTTON_STEP, ROUTING_STEP, Trigger
from groundcall.agent.success import Unmet
from groundcall.core import spans
from groundcall.core.errors import ModelError
from groundcall.core.log import log
from groundcall.core.messages import CLAIM_NOTE, Message
from groundcall.gate import attempts, buttons, facts, honesty, replies
from groundcall.ledger import history
from groundcall.ledger.records import Button, Call, Run
from groundcall.tools.tool import Tool
from groundcall.wire.exchange import Completion, Request

MAX_CALLS_AT_ONCE = 500
SAVE_EVERY = 5.0
"""Seconds after which a turn is committed although it only read."""
_MOST_REPEATS = 3


class Loop:
    """One run. `resume` takes up the run of an agent inside one of its tools."""

    def __init__(self, progress: Progress, resume: delegation.Resume) -> None:
        self._progress, self._conversation, self._resume = progress, progress.conversation, resume
        self._answers = Answers(progress)
        self._saved_at = time.monotonic()
        self._has_been_corrected = False

    async def go(self) -> Run:
        progress = self._progress
        token = current.set(progress)
        try:
            with spans.invoke_agent(progress.run.model, progress.run.conversation) as span:
                return span.run(await self._go())
        finally:
            current.reset(token)

    async def _go(self) -> Run:
        progress, may_write = self._progress, self._answers.may_write
        try:
            async with asyncio.timeout(progress.lead.timeout) as limit:
                await progress.put_in_charge(progress.lead.team.in_charge(self._conversation.messages))
                if progress.run.phase == "talking":
                    await self._talk()
                if progress.run.phase == "routing":
                    await self._route()
        except BaseException as error:
            if isinstance(error, TimeoutError) and limit.expired():
                return await ending.break_off(progress, "it ran out of time.", may_write, is_shown=True)
            run = await ending.break_off(progress, failures.reason(error), may_write, is_shown=False)
            failures.attach(error, run)
            raise
        try:
            return await ending.end(progress, is_shown=True)
        except BaseException as error:
            failures.attach(error, ending.unstored(progress))
            raise

    async def _talk(self) -> None:
        progress, lead, messages = self._progress, self._progress.lead, self._conversation.messages
        if not await self._catch_up():
            return self._move(Trigger.FINISHED)
        if progress.speaker:
            progress.speaker.reply_to(honesty.latest_prompt(progress.caller))
        spent = progress.run.usage.total_tokens
        for turns_left in reversed(range(lead.max_turns)):
            if budget := await progress.meter.exhausted():
                log.warning("Run %s is stopped by its budget of %s.", progress.run.id, budget)
                progress.run = replace(progress.run, model_text="")
                # It is broken off and not ended, so that it can be resumed once there is room.
                return self._move(Trigger.BROKEN_OFF, "it reached its budget.")
            completion = await self._ask_model()
            if completion.stop != "done":
                return self._move(Trigger.STOPPED, failures.no_whole_reply(completion))
            if len(completion.message.requests) > MAX_CALLS_AT_ONCE:
                messages += history.closing(messages, ())
                return self._move(
                    Trigger.STOPPED, f"the model asked for over {MAX_CALLS_AT_ONCE} calls at once."
                )
            has_written = any(map(self._answers.may_write, completion.message.requests))
            if completion.message.requests:
                await self._answers.answer_all()
            elif objection := await self._objection(completion.message.text, has_turn=turns_left > 0):
                messages.append(Message("note", objection, failed=True))
            else:
                return await self._judge()
            if reason := self._reason_to_stop(progress.run.usage.total_tokens - spent):
                return self._move(Trigger.STOPPED, reason)
            await self._save_turn(has_written=has_written)
        return self._move(Trigger.STOPPED, f"it reached its limit of {lead.max_turns} turns.")

    async def _catch_up(self) -> bool:
        """Do what comes before the model's turn. Returns whether it has anything to go on with."""
        progress = self._progress
        await replies.hear(progress.caller, progress.agent.gate.reader)
        await progress.spend(progress.caller.take_spent())
        if progress.run.button and not await self._press(progress.run.button):
            return False
        await self._answers.offer_for_user()
        await self._answers.answer_all()
        await delegation.resume_waiting(progress, self._resume)
        return True

    def _reason_to_stop(self, tokens: int) -> str:
        for (name, _), count in self._answers.failures.items():
            if count >= _MOST_REPEATS:
                return f"the model kept repeating what had failed ({name[:64]})."
        most = self._progress.lead.max_tokens
        return f"it reached its limit of {most:,} tokens." if most and tokens >= most else ""

    async def _save_turn(self, *, has_written: bool) -> None:
        """Reads can be made again after a crash, so turns of reads alone share a commit."""
        progress = self._progress
        has_budget = bool(progress.meter.budgets)
        # A write that ran or waits has been committed with its request, and its result can be read from it.
        has_unsaved_write = has_written and bool(self._conversation.unsaved)
        if has_unsaved_write or has_budget or time.monotonic() - self._saved_at >= SAVE_EVERY:
            # A budget goes by the run's usage, which a crash must not lose.
            await progress.runs.save(progress.lease, self._conversation, progress.run if has_budget else None)
            self._saved_at = time.monotonic()

    async def _ask_model(self) -> Completion:
        progress = self._progress
        completion = await self._complete()
        usage = completion.usage
        if not usage.total_tokens and progress.meter.has_budget:
            usage = progress.estimate(completion.message)
        if progress.speaker and completion.message.requests:
            progress.speaker.before_calls()
        self._conversation.messages.append(completion.message)
        progress.run = replace(progress.run, model_text=completion.message.text, kept_text="", corrections=())
        await progress.spend(usage)
        return completion

    async def _complete(self) -> Completion:
        """Ask, and ask again with less for as long as the conversation itself is refused."""
        progress, conversation, agent = self._progress, self._conversation, self._progress.agent
        viewport, before = progress.viewport, progress.viewport.window
        while True:
            request = Request(
                viewport.messages(agent.model.name, agent.max_context, progress.instructions, progress.tools),
                progress.instructions,
                progress.tools,
                agent.output.definition if agent.output else None,
                agent.settings,
                conversation.id,
                conversation.memo,
            )
            try:
                with spans.chat(agent.model.name, conversation.id) as span:
                    return span.completion(await agent.model.complete(request, self._listener()))
            except ModelError as error:
                if not viewport.adapt_to(error):
                    viewport.give_up(error, before)
                    raise
            except asyncio.CancelledError:
                if progress.meter.has_budget:  # The provider charges for it all the same.
                    await progress.spend(progress.estimate(None))
                raise

    def _listener(self) -> Callable[[str], None] | None:
        progress, agent = self._progress, self._progress.agent
        if progress.speaker is None:
            return None
        progress.speaker.begin_message()
        # Text that a notice could contradict waits for the verdict.
        is_judged = agent.success or progress.lead.success or agent.output
        if is_judged or attempts.any_stands(list(progress.calls.values())):
            return None
        return progress.speaker.hear

    async def _objection(self, text: str, *, has_turn: bool) -> str:
        """Why the model's final answer will not do, if it is to have another try."""
        progress, gate = self._progress, self._progress.agent.gate
        if progress.agent.output:
            problem = self._read_output(text)
            self._answers.failures["output", ""] += bool(problem)
            return problem and f"That is not the answer asked for: {problem}"
        screened = await honesty.screen(progress.so_far(), gate.driver.tools, progress.caller, gate.phrases)
        progress.run = replace(progress.run, kept_text=screened.kept_text, corrections=screened.corrections)
        if not screened.corrections or self._has_been_corrected or not has_turn:
            return ""
        self._has_been_corrected = True
        return CLAIM_NOTE

    def _read_output(self, text: str) -> str:
        """What is wrong with it, if anything."""
        progress, agent = self._progress, self._progress.agent
        if agent.output:
            try:
                output, json = agent.output.read(text, agent.model.provider)
            except ValueError as error:
                return f"{str(error)[:2000]}. Reply with JSON that fits the schema."
            progress.run = replace(progress.run, output=output, output_json=json)
        return ""

    async def _press(self, button: Button) -> bool:
        """Act on the click that began the run. Returns whether the model has anything to go on with."""
        progress, conversation, gate = self._progress, self._conversation, self._progress.agent.gate
        call = await gate.ledger.acall(button.call)
        if button.name == "decline":
            declined = await buttons.decline(gate.ledger, call)
            if not call.held:
                return True
            await progress.include(declined)
            return False
        made = progress.made(BUTTON_STEP, 0)
        if made is None:
            question = await buttons.press(conversation, call, button)
            tool = gate.driver.tools.get(call.tool) if state.is_made_by(button, call) else None
            if tool is None:
                return True
            sequence = len(conversation.messages)
            asked = facts.Request(tool.name, question.arguments, step=BUTTON_STEP, sequence=sequence)
            made = await self._take_unasked(tool, asked, await delegation.caller_for(progress, call))
        progress.tell(made)
        return call.tool not in gate.routed

    async def _take_unasked(self, tool: Tool[..., Any], request: facts.Request, caller: facts.Caller) -> Call:
        """A call that no model asked for in this run."""
        progress = self._progress
        with spans.execute_tool(tool.name) as span:
            return span.call(
                await progress.took(await progress.agent.gate.driver.take(tool, request, caller))
            )

    async def _judge(self) -> None:
        """Before any route is taken, so that a run that fails posts nothing."""
        progress = self._progress
        if unmet := await self._unmet():
            self._move(Trigger.UNMET, *unmet)
        elif progress.agent.gate.routed:
            self._move(Trigger.HAS_ROUTES)
            await progress.runs.save(progress.lease, self._conversation, progress.run)
        else:
            self._move(Trigger.FINISHED)

    async def _unmet(self) -> Unmet | None:
        progress, gate = self._progress, self._progress.agent.gate
        success = progress.lead.success.along_with(progress.agent.success)
        if not success:
            return None
        run = progress.so_far()
        unmet = await success.unmet(run, gate.driver.context(progress.caller, run.id))
        return unmet or success.missing_receipt(run, except_from=gate.routed)

    async def _route(self) -> None:
        progress, agent = self._progress, self._progress.agent
        actions = agent.output.actions(progress.run.output) if agent.output else ()
        for position, (tool, given) in enumerate(actions):
            sequence = len(self._conversation.messages) + position
            asked = facts.Request(tool.name, given, step=ROUTING_STEP, position=position, sequence=sequence)
            made = progress.made(ROUTING_STEP, position)
            progress.tell(made or await self._take_unasked(tool, asked, progress.caller))
        success = progress.lead.success.along_with(agent.success)
        progress.run = state.judged(progress.run, success.missing_receipt(progress.so_far()))

    def _move(self, trigger: Trigger, reason: str = "", explanation: str = "") -> None:
        self._progress.run = state.move(self._progress.run, trigger, reason, explanation)
