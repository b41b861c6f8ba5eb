"""A run as far as it has come, while this process holds its conversation."""

import contextvars
import dataclasses
import functools

from msgspec.structs import replace

from groundcall.agent import instructions, window
from groundcall.agent.budget import Meter
from groundcall.agent.parts import AgentParts
from groundcall.agent.speaker import Emit, Speaker
from groundcall.agent.window import Viewport
from groundcall.core.messages import Message, Usage
from groundcall.core.prices import priced
from groundcall.core.states import OPEN, Status
from groundcall.gate import facts, nesting
from groundcall.ledger import history
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.leases import Lease
from groundcall.ledger.records import Call, Run

current: contextvars.ContextVar["Progress | None"] = contextvars.ContextVar("groundcall_run", default=None)
"""The run that this task serves. A tool's function inherits it."""


def outer_run() -> "Progress | None":
    """The run whose tool is running, if one is."""
    progress, caller = current.get(), nesting.outer_caller()
    return progress if progress and caller and caller.conversation is progress.conversation else None


class Progress:
    """`lead` is the agent that was run. `agent` is the one in charge, which a handoff changes."""

    def __init__(
        self,
        lead: AgentParts,
        conversation: Conversation,
        run: Run,
        lease: Lease,
        deps: object,
        emit: Emit | None,
    ) -> None:
        self.lead = self.agent = lead
        self.conversation, self.run, self.lease = conversation, run, lease
        self.runs = lead.ledger.run_store
        self.calls = {call.id: call for call in run.calls}
        self.instructions = ""
        self.viewport = Viewport(conversation)
        outer = outer_run()
        self.inner_error: Exception | None = None
        """What has just broken off the run of an agent that is one of the tools."""
        self.meter: Meter = Meter(conversation, run.usage, outer.meter if outer else None)
        if lead.max_tokens:
            self.meter.most_tokens = run.usage.total_tokens + lead.max_tokens
        self.speaker = Speaker(emit, is_early=_streams_early(lead)) if emit else None
        self._emit = emit
        self.offered = list(conversation.state.offered)
        """The tools that have been added to those that are always offered."""
        self.tools = lead.tool_list.definitions(self.offered)
        self.caller = facts.Caller(
            conversation,
            deps=deps,
            hears_replies=True,
            outer=nesting.outer_caller() if run.author == "model" else None,
        )

    async def put_in_charge(self, agent: AgentParts) -> None:
        self.agent = agent
        self.run = replace(
            self.run, agent=agent.name, model=agent.model.name, prompt_version=agent.prompt_version
        )
        self.meter.budgets = (*self.lead.budgets, *agent.budgets)
        self.meter.priced = functools.partial(priced, model=agent.model.name, price=agent.price)
        self.tools = agent.tool_list.definitions(self.offered)
        if agent.instructions_hook:
            ctx = agent.gate.driver.context(self.caller, self.run.id)
            self.instructions = await instructions.written_by(agent.instructions_hook, ctx)
        else:
            self.instructions = str(agent.instructions)
        self.caller = dataclasses.replace(
            self.caller,
            transcript=agent.gate.transcript(self.conversation.messages, self.instructions),
            model=self.run.model,
            prompt_version=self.run.prompt_version,
        )

    def offer(self, *names: str) -> None:
        if new := [name for name in names if name not in self.offered]:
            self.offered += new
            self.tools = self.agent.tool_list.definitions(self.offered)

    async def spend(self, usage: Usage) -> None:
        if not usage.requests:
            return
        if usage.cost is None:
            usage = self.meter.priced(usage)
        self._count(usage)
        await self.meter.charge(usage)

    def estimate(self, reply: Message | None) -> Usage:
        """Of a request whose usage is not known. A budget must not take it for free."""
        sent = self.viewport.tokens_sent()
        return Usage(1, sent, window.tokens_in(reply) if reply else 0)

    async def took(self, call: Call) -> Call:
        """Take note of a call, and of what an agent inside its tool has done."""
        await self.take_in_nested()
        if call.usage.requests and call.run == self.run.id and call.id not in self.calls:
            await self.spend(call.usage)
        return self._note(call)

    async def take_in_nested(self) -> None:
        for usage in self.meter.take_nested():
            self._count(usage)
        nested = self.caller.nested_calls
        while nested:
            await self.include(nested.pop(0))

    async def include(self, call: Call) -> None:
        """Make a call of another run part of this one."""
        await self.runs.include(self.conversation, self.run.id, call)
        self._note(call)

    def tell(self, call: Call) -> None:
        """Let the model know how a call stands, unless it does."""
        if history.told(self.conversation.messages).get(call.id) != call.status:
            self.conversation.messages.append(history.update(call))

    def tell_of_nested(self) -> None:
        """A run is opened again when a call that its model was told of has moved, so tell it of these."""
        for call in self.calls.values():
            if call.conversation != self.conversation.id and call.status in OPEN:
                self.tell(call)

    def made(self, step: int, position: int) -> Call | None:
        """The call that this request became before the run was cut short."""
        earlier = (c for c in self.run.calls if (c.run, c.step, c.position) == (self.run.id, step, position))
        return next(earlier, None)

    def update(self, stored: list[Call]) -> None:
        """An outcome that the ledger could not take yet is newer than what it has."""
        for call in stored:
            known = self.calls.get(call.id)
            if known is None or call.status is not Status.RUNNING or known.status in OPEN:
                self.calls[call.id] = call

    def so_far(self) -> Run:
        # A call that was joined is older than this run's own, but was its answer to a later request.
        calls = sorted(
            self.calls.values(), key=lambda call: (call.run != self.run.id, call.sequence, call.id)
        )
        return replace(self.run, calls=calls)

    def _count(self, usage: Usage) -> None:
        self.run = replace(self.run, usage=self.run.usage + usage)
        self.meter.pass_outward(usage)

    def _note(self, call: Call) -> Call:
        self.calls[call.id] = call
        if self._emit:
            self._emit(call)
        return call


def _streams_early(lead: AgentParts) -> bool:
    """Any text may be followed by a write that fails, and so turn out to be a false claim."""
    return lead.stream_early or not any(tool.is_write for tool in lead.gate.driver.tools.values())
