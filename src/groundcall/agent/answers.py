"""Answering what a model asks for in one step: calls through the gate, helpers and handoffs."""

import asyncio
from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from groundcall.agent import briefings
from groundcall.agent.helpers import HELPERS, READ, SEARCH, WITHDRAW, helper
from groundcall.agent.parts import AgentTool
from groundcall.agent.progress import Progress
from groundcall.agent.tool_list import AT_A_TIME, AT_FIRST
from groundcall.core.errors import DecisionError, ToolError
from groundcall.core.jsontext import JsonObject, dumps
from groundcall.core.messages import ATTACHMENT_MARK, Attachment, Message, ToolRequest
from groundcall.core.states import WAITING, Status
from groundcall.gate import arguments, facts
from groundcall.gate.stop import Stop
from groundcall.ledger import history
from groundcall.ledger.records import Call

_HANDED_OVER = dumps({"status": "ok", "result": "The conversation is handed over."})
_ONE_HANDOFF = dumps({"status": "failed", "message": "The conversation has gone to another agent already."})


class Answers:
    """It is also the `Host` that the helpers work on."""

    def __init__(self, progress: Progress) -> None:
        self._progress, self._conversation = progress, progress.conversation
        self.max_result = progress.lead.gate.driver.max_result
        self.failures: Counter[tuple[str, str]] = Counter()
        """How often each request has failed, by its name and arguments."""

    def may_write(self, request: ToolRequest) -> bool:
        tool = self._progress.agent.gate.find(request.name)
        return tool is not None and (tool.is_write or isinstance(tool, AgentTool))

    async def answer_all(self) -> None:
        """Reads that stand side by side run together. Writes run alone, in order."""
        messages = self._conversation.messages
        step, requests = history.unanswered(messages)
        batch: dict[int, ToolRequest] = {}
        for position, request in requests.items():
            if self.may_write(request):
                await self._answer_together(step, batch)
                await self._answer_together(step, {position: request})
                batch = {}
            else:
                batch[position] = request
        await self._answer_together(step, batch)
        await self._after_step(messages[step:])

    async def offer_for_user(self) -> None:
        """Add the tools that the user's latest message may need."""
        progress, messages = self._progress, self._conversation.messages
        tool_list = progress.agent.tool_list
        if tool_list.searches:
            latest = next((message.text for message in reversed(messages) if message.role == "user"), "")
            has_some = any(name in progress.agent.gate.tools for name in progress.offered)
            self._offer(SEARCH, *await tool_list.search(latest, AT_A_TIME if has_some else AT_FIRST))
        if not WAITING.isdisjoint(history.told(messages).values()):
            progress.offer(WITHDRAW)

    async def _after_step(self, results: Sequence[Message]) -> None:
        """It goes by the results alone, so that a resume after a crash comes to the same."""
        progress, messages = self._progress, self._conversation.messages
        agent, successor = progress.agent, None
        if agent.team.is_alone:
            return
        for result in results:
            name = result.answers.name if result.answers and not result.failed else ""
            successor = successor or agent.team.transfer(agent, name)
            if isinstance(agent.gate.find(name), AgentTool) and result.call in progress.calls:
                messages += briefings.findings(progress.calls[result.call].result)
                progress.tell_of_nested()
        if successor:
            messages.append(briefings.handoff(successor))
            await progress.put_in_charge(successor)
            await self.offer_for_user()

    async def _answer_together(self, step: int, requests: Mapping[int, ToolRequest]) -> None:
        work = [self._answer_one(step, position, request) for position, request in requests.items()]
        if len(work) < 2:
            self._conversation.messages += [await one for one in work]
            return
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(one) for one in work]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        self._conversation.messages += [task.result() for task in tasks]

    async def _answer_one(self, step: int, position: int, request: ToolRequest) -> Message:
        agent = self._progress.agent
        is_own = agent.gate.find(request.name) is not None
        if not is_own and request.name in HELPERS and request.name in self._progress.offered:
            message = await self._help(request)
        elif not is_own and agent.team.transfer(agent, request.name):
            earlier = self._conversation.messages[step - 1].requests[:position]
            is_late = any(agent.team.transfer(agent, each.name) for each in earlier)
            message = Message(
                "tool", _ONE_HANDOFF if is_late else _HANDED_OVER, answers=request, failed=is_late
            )
        else:
            call = await self._call(step, position, request)
            message = history.answer(request, call)
            if files := _files_in(call):
                message = replace(message, attachments=files)
        if message.failed:
            self.failures[request.name, "".join(request.arguments.split())] += 1
        return message

    async def _call(self, step: int, position: int, request: ToolRequest) -> Call:
        progress, agent = self._progress, self._progress.agent
        asked = facts.Request(
            request.name,
            request.arguments,
            provider=agent.model.provider,
            step=step,
            position=position,
            sequence=step + position,
            provider_id=request.id,
        )
        call = progress.made(step, position)
        if call is None:
            call = await agent.gate.take(asked, progress.caller)
            if error := progress.inner_error:
                # The request stays unanswered, so that a resume asks again and takes the inner run up.
                self._conversation.unsaved.remove(call)
                raise error
            await progress.took(call)
        if call.reply_limit:
            progress.offer(READ)
        if agent.tool_list.searches and (tool := agent.gate.find(request.name)):
            self._offer(tool.name)
        return call

    def _offer(self, *names: str) -> None:
        """Also those that were offered once, and have had to give way since."""
        progress = self._progress
        for name in progress.agent.tool_list.to_move(progress.offered, names):
            progress.offered.remove(name)
        progress.offer(*names)

    async def _help(self, request: ToolRequest) -> Message:
        tool, provider = helper(request.name), self._progress.agent.model.provider
        try:
            given = arguments.decode(tool, arguments.read(request.arguments), provider)
            reply = {"status": "ok", "result": await tool(**given, ctx=self)}
        except Stop as stop:
            reply = {"status": stop.finding.status, "message": stop.finding.message}
        except ToolError as error:
            reply = {"status": "failed", "message": str(error)}
        return Message("tool", dumps(reply), answers=request, failed="result" not in reply)

    # What the helpers ask of the run

    async def find_tools(self, query: str, page: int) -> JsonObject:
        names, reply = await self._progress.agent.tool_list.answer(query, page)
        self._offer(*names)
        return reply

    async def own_call(self, call_id: str) -> Call:
        is_known = any(message.call == call_id for message in self._conversation.messages)
        found = await self._progress.runs.current(self._conversation, [call_id]) if is_known else []
        if not found:
            raise ToolError("This conversation has no such call.")
        return found[0]

    def is_of_this_turn(self, call: Call) -> bool:
        return (call.conversation, call.turn) == (self._conversation.id, self._conversation.state.turn)

    async def withdraw(self, call: Call) -> None:
        """Also what staff have changed it into."""
        ledger = self._progress.lead.ledger
        while call.replaced_by:
            call = await ledger.acall(call.replaced_by)
        try:
            cancelled = await ledger.acancel(call.id)
        except DecisionError:
            # The error's own text names members of staff.
            status = (await ledger.acall(call.id)).status
            raise ToolError(
                f"Call {call.id} is {status}, and only a waiting call can be cancelled."
            ) from None
        await self._progress.include(cancelled)


def _files_in(call: Call) -> tuple[Attachment, ...]:
    """A tool returns a file by itself, or among the values of a list or a dict."""
    if call.status is not Status.OK or ATTACHMENT_MARK not in (call.result_json or ""):
        return ()
    result = call.result
    members = result.values() if isinstance(result, dict) else [result]
    lists = (each if isinstance(each, list | tuple) else [each] for each in members)
    return tuple(each for values in lists for each in values if isinstance(each, Attachment))
