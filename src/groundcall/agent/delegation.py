"""An agent as another's tool.

It keeps one conversation for each conversation that it serves, on the outer agent's ledger and under its
scope. Its task is a model's words. Only the outer conversation has the user, so their turn, what they have
mentioned and what they have agreed to all come from there.
"""

import dataclasses
import re
from collections.abc import Awaitable, Callable
from typing import Any

from groundcall.agent import briefings
from groundcall.agent.parts import AgentParts, AgentTool
from groundcall.agent.progress import Progress, outer_run
from groundcall.core.errors import ToolError
from groundcall.core.jsontext import JsonObject, digest, dumps, loads, scalars
from groundcall.core.messages import Message
from groundcall.core.states import Status
from groundcall.gate import nesting
from groundcall.gate.facts import Caller
from groundcall.ledger import history, tags
from groundcall.ledger.conversation import INNER, Conversation
from groundcall.ledger.records import Call, Run
from groundcall.tools.context import Context
from groundcall.tools.tool import tool

_WAITS = ("needs_approval", "needs_review", "running")
_MAY_BE_A_KEY = re.compile(r"[\w@#+][\w@.+/-]*\w")
_MOST_FINDINGS = 200

Start = Callable[[AgentParts, str, Conversation, Any, str | None], Awaitable[Run]]
"""Runs an agent on a task, in a conversation, with deps and a request id. It loads the messages."""
Resume = Callable[[AgentParts, str, Any], Awaitable[Run]]
"""Resumes an agent's run, with deps."""


def as_tool(agent: AgentParts, name: str, description: str, start: Start) -> AgentTool:
    async def ask(task: str, ctx: Context) -> JsonObject:
        """Ask the agent.

        Args:
            task: All that it needs to know. It has not seen this conversation.
        """
        return await _delegate(made, task, ctx, start)

    if agent.input:
        description += f" Its task is JSON text that fits this schema: {dumps(agent.input.json_schema())}"
    plain = tool(ask, effect="read", name=name, description=description, trusted=False, is_error=_never)
    made = AgentTool(ask, plain.name, plain.description, plain.signature, plain.effect, plain.options)
    made.agent = agent
    return made


async def resume_waiting(progress: Progress, resume: Resume) -> None:
    """Let the agents that waited for a call go on, and tell the outer model what they report."""
    for call in progress.run.calls:
        asked = progress.agent.gate.driver.tools.get(call.tool)
        if not (isinstance(asked, AgentTool) and call.run == progress.run.id and call.status is Status.OK):
            continue
        if call.result["outcome"] not in _WAITS:
            continue
        agent = progress.agent.team.inside(asked)
        before = await agent.ledger.arun(call.result["run"])
        with nesting.inside_tool_of(progress.caller):
            run = await resume(agent, before.id, progress.caller.deps)
        if run.ended_at != before.ended_at:
            report = _report(agent, run, await agent.ledger.amessages(run.conversation))
            await progress.take_in_nested()
            progress.conversation.messages += briefings.later_report(asked.definition.name, report)
            progress.tell_of_nested()


async def caller_for(progress: Progress, held: Call) -> Caller:
    """To make a held call at the user's click. An inner agent's has its values from that agent's results."""
    if not held.asked_in:
        return progress.caller
    inner = await progress.lead.ledger.amessages(held.conversation)
    both = [*inner, *progress.conversation.messages]
    transcript = progress.agent.gate.transcript(both, progress.instructions)
    return dataclasses.replace(progress.caller, transcript=transcript)


async def _delegate(asked: AgentTool, task: str, ctx: Context, start: Start) -> JsonObject:
    caller, progress = nesting.outer_caller(), outer_run()
    if caller is None or not task.strip():
        raise ToolError("Give it a task. It works only as the tool of an agent or a gate.")
    agent = progress.agent.team.inside(asked) if progress else asked.agent
    outer, scope, request_id = caller.conversation, caller.conversation.scope, None
    inner = agent.ledger.store.conversation(f"{INNER}{digest([outer.id, asked.name, scope])}", scope)
    if progress:
        # After a crash the outer run asks again, and must then get this same run.
        await outer.save()
        step, _ = history.unanswered(outer.messages)
        request_id = f"{tags.OWN_REQUEST}task {digest([progress.run.id, step, asked.name, task])}"
    turn = caller.outermost.conversation.state.turn
    await inner.aupdate(lambda state: setattr(state, "turn", turn))
    try:
        run = await start(agent, task, inner, ctx.deps, request_id)
    except Exception as error:
        if progress is None:
            raise
        # Told that the tool had failed, the outer model could deny a write that was made.
        progress.inner_error = error
        return {}
    # A run that a crash broke off has calls that this process has not seen.
    known = {call.id for call in caller.nested_calls}
    caller.nested_calls.extend(
        call for call in run.calls if (call.is_write or call.held) and call.id not in known
    )
    return _report(agent, run, inner.messages)


def _report(agent: AgentParts, run: Run, messages: list[Message]) -> JsonObject:
    answer = loads(run.output_json) if run.output_json and not run.notices else run.text
    report = {"outcome": run.status, "answer": answer, "run": run.id}
    transcript = agent.gate.transcript(messages)
    origins = {value: transcript.origin(value) for value in _values_in(answer)}
    found = [value for value, origin in origins.items() if origin and origin.vouches]
    return {**report, "found": found} if found else report


def _values_in(answer: Any) -> list[str]:
    """What may be an identifier: a field of a typed answer, or a word that is not only letters."""
    fields = [] if isinstance(answer, str) else [str(each) for each in scalars(answer)]
    words = (word for text in fields or [str(answer)] for word in _MAY_BE_A_KEY.findall(text))
    return list(dict.fromkeys([*fields, *(word for word in words if not word.isalpha())]))[:_MOST_FINDINGS]


def _never(_: object) -> bool:
    return False
