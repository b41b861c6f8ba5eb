"""Copies of tools and agents that take every step of the gate, and have no effect."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from groundcall.agent.agent import Agent
from groundcall.agent.parts import AgentParts
from groundcall.agent.team import Team
from groundcall.gate.gate import Gate
from groundcall.ledger.ledger import Ledger
from groundcall.models import Model
from groundcall.tools.tool import Tool

Member = TypeVar("Member", bound=AgentParts)

_DONE = {"done": True}


def stand_in(tool: Tool[..., Any], outcome: Callable[[], Any]) -> Tool[..., Any]:
    """The tool with `outcome` for its function, and with no `verify` or `reconcile`."""

    async def function(*_: Any, **__: Any) -> Any:
        return outcome()

    twin = copy.copy(tool)
    twin.function, twin.is_async, twin.is_error = function, True, lambda _: False
    twin.verify = twin.reconcile = twin.timeout = None
    return twin


def on_trial(agent: Agent, model: Model, results: Mapping[str, Any] | None) -> Agent:
    """The agent and its team on an empty ledger in memory, with no `on_pending`.

    Its writes only return what `results` has for them. With None, they are the real ones.
    """

    def for_trial(tool: Tool[..., Any]) -> Tool[..., Any]:
        if results is None or not tool.is_write:
            return tool
        result = results.get(tool.name, _DONE)
        twin = stand_in(tool, lambda: result)
        twin.is_error = None  # The tool's own is written for the real function's objects.
        return twin

    ledger = Ledger(":memory:", clock=agent.ledger.clock)

    def copy_for_trial(member: Member) -> Member:
        twin, gate = copy.copy(member), member.gate
        twin.ledger = ledger
        twin.gate = Gate(
            map(for_trial, gate.tools.values()),
            routed=map(for_trial, gate.routed.values()),
            ledger=ledger,
            max_result=gate.driver.max_result,
            reader=gate.reader,
            review=gate.driver.reviewer,
            phrases=gate.phrases,
            model=model.name if member is agent else member.model.name,
            prompt_version=member.prompt_version,
        )
        if member.output:
            # A route holds its tool itself, and would otherwise reach the real function.
            twin.output = member.output.routed_to(twin.gate.routed)
        return twin

    lead = copy_for_trial(agent)
    lead.model = model
    lead.team = Team(lead, copy_for_trial)
    return lead
