"""Copies of tools and agents that take every step of the gate, and have no effect."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

from groundcall.agent.agent import Agent
from groundcall.gate.gate import Gate
from groundcall.ledger.ledger import Ledger
from groundcall.models import Model
from groundcall.tools.tool import Tool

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
    """The agent on an empty ledger in memory, with no `on_pending`.

    Its writes only return what `results` has for them. With None, they are the real ones.
    """

    def for_trial(tool: Tool[..., Any]) -> Tool[..., Any]:
        if results is None or not tool.is_write:
            return tool
        result = results.get(tool.name, _DONE)
        twin = stand_in(tool, lambda: result)
        twin.is_error = None  # The tool's own is written for the real function's objects.
        return twin

    twin = copy.copy(agent)
    twin.model = model
    twin.ledger = Ledger(":memory:", clock=agent.ledger.clock)
    twin.gate = Gate(
        map(for_trial, agent.gate.tools.values()),
        routed=map(for_trial, agent.gate.routed.values()),
        ledger=twin.ledger,
        max_result=agent.gate.driver.max_result,
        reader=agent.gate.reader,
        review=agent.gate.driver.reviewer,
        phrases=agent.gate.phrases,
        model=model.name,
        prompt_version=agent.prompt_version,
    )
    if agent.output:
        # A route holds its tool itself, and would otherwise reach the real function.
        twin.output = agent.output.routed_to(twin.gate.routed)
    return twin
