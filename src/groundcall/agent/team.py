"""Agents that work together: by handing a conversation over, or as each other's tools.

They all use the ledger of the agent that was run, the lead, so that no limit, receipt or approval is lost
between them. Each is copied for that, and the originals stay as they were declared.
"""

import copy
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from groundcall.agent.parts import AgentParts, AgentTool
from groundcall.agent.tool_list import ToolList
from groundcall.core.errors import DeclarationError
from groundcall.core.messages import Message
from groundcall.core.prices import has_list_price
from groundcall.tools.names import words
from groundcall.tools.tool import Tool
from groundcall.wire.exchange import Definition

Copier = Callable[[AgentParts], AgentParts]

_NO_ARGUMENTS = {"type": "object", "properties": {}, "additionalProperties": False}


class Team:
    """A lead and every agent that it can reach. `copier` makes the copies of the others."""

    def __init__(self, lead: AgentParts, copier: Copier = copy.copy) -> None:
        self.lead = lead
        self._copier = copier
        self._declared = _reachable(lead)
        self._handoffs = [list(agent.handoffs) for agent in self._declared]
        self._members = {lead.name: lead}
        self._inner: dict[AgentTool, AgentParts] = {}
        self.is_alone = not (lead.handoffs or _agent_tools(lead))
        if not self.is_alone:
            self._assemble()
        _require_prices(lead, [*self._members.values(), *self._inner.values()])

    @property
    def is_current(self) -> bool:
        """False once a `handoffs` list has been changed, which is how two agents come to name each other."""
        return self._handoffs == [list(agent.handoffs) for agent in self._declared]

    def renewed(self) -> "Team":
        return Team(self.lead, self._copier)

    def member(self, name: str) -> AgentParts:
        """The lead stands in for one that a deploy has removed."""
        return self._members.get(name, self.lead)

    def in_charge(self, messages: Sequence[Message]) -> AgentParts:
        if len(self._members) == 1:
            return self.lead
        return self.member(next((each.handed_to for each in reversed(messages) if each.handed_to), ""))

    def transfer(self, agent: AgentParts, tool_name: str) -> AgentParts | None:
        """The member that this agent hands over to by calling that tool."""
        named = (other.name for other in agent.handoffs if _transfer_name(other) == tool_name)
        return next(map(self.member, named), None)

    def inside(self, tool: AgentTool) -> AgentParts:
        """The agent that does the work of this tool."""
        return self._inner.get(tool, tool.agent)

    def _assemble(self) -> None:
        lead = self.lead
        _refuse_bad_handoffs(self._declared)
        members = [lead, *map(self._copier, self._declared[1:])]
        for tool in {tool: None for member in members for tool in _agent_tools(member)}:
            inner = self._inner[tool] = self._copier(tool.agent)
            inner.ledger, inner.gate = lead.ledger, inner.gate.under(lead.gate, ())
            inner.team = Team(inner, self._copier)
        tools = _all_tools([*members, *self._inner.values()])
        for inner in self._inner.values():
            # So that its own answer is held to the receipts, whoever's write it speaks of.
            inner.gate = inner.gate.under(lead.gate, tools)
        for member in members:
            member.ledger, member.gate, member.team = lead.ledger, member.gate.under(lead.gate, tools), self
            member.tool_list = ToolList(member.gate, tuple(map(_transfer, member.handoffs)))
        self._members = {member.name: member for member in members}


def _reachable(lead: AgentParts) -> list[AgentParts]:
    found = [lead]
    for agent in found:
        if not all(hasattr(each, "team") for each in agent.handoffs):
            raise DeclarationError("handoffs is a list of agents, as in handoffs=[billing].")
        # A copy of the lead is still named by its original.
        found += [
            other
            for other in dict.fromkeys(agent.handoffs)
            if other not in found and other.handoffs is not lead.handoffs
        ]
    return found


def _agent_tools(agent: AgentParts) -> list[AgentTool]:
    return [tool for tool in agent.gate.tools.values() if isinstance(tool, AgentTool)]


def _transfer_name(agent: AgentParts) -> str:
    return "_".join(["transfer_to", *words(agent.name)])[:64]


def _transfer(agent: AgentParts) -> Definition:
    description = f"Hand the conversation over to {agent.name}, who answers from then on. {agent.description}"
    return Definition(_transfer_name(agent), description.strip(), _NO_ARGUMENTS)


def _refuse_bad_handoffs(agents: Sequence[AgentParts]) -> None:
    names = [_transfer_name(agent) for agent in agents]
    for agent in agents:
        if agent.handoffs and agent.output:
            raise DeclarationError(
                "An agent with output= or routes= has to end its own runs, so it has no handoffs. "
                "Give it the other agent with as_tool()."
            )
        for other in agent.handoffs:
            name = _transfer_name(other)
            if not words(other.name) or not name.isascii():
                raise DeclarationError("An agent in handoffs needs a name in ASCII, as in name='billing'.")
            if names.count(name) > 1 or agent.gate.find(name):
                raise DeclarationError(
                    f"Two agents or tools would be called '{name}'. Give one another name."
                )


def _require_prices(lead: AgentParts, agents: Sequence[AgentParts]) -> None:
    for agent in agents:
        counts_money = any(budget.usd is not None for budget in (*lead.budgets, *agent.budgets))
        if counts_money and not (agent.price or has_list_price(agent.model.name)):
            raise DeclarationError(
                f"A budget in dollars needs the price of {agent.model.name}, which is not listed. "
                "Give its agent price=Price(input=..., output=...), in dollars for a million tokens."
            )


def _all_tools(agents: Sequence[AgentParts]) -> list[Tool[..., Any]]:
    """The ledger and the history know a tool by its name, so in a team a name must mean one thing."""
    by_name: dict[str, Tool[..., Any]] = {}
    for tool in _tools_of(agents):
        first = by_name.setdefault(tool.name, tool)
        is_copy = first.options is tool.options
        if not is_copy and (first.needs_claim or tool.needs_claim or first.trusted != tool.trusted):
            raise DeclarationError(
                f"Two agents of one team have different tools called '{tool.name}'. "
                "Give both the same tool, or one of them another name=."
            )
    return list(by_name.values())


def _tools_of(agents: Sequence[AgentParts]) -> Iterator[Tool[..., Any]]:
    for agent in agents:
        yield from agent.gate.driver.tools.values()
