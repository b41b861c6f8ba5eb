"""What a run needs of its agent."""

from collections.abc import Sequence
from typing import Any, Protocol

import pydantic

from groundcall.agent.budget import Budget
from groundcall.agent.instructions import Instructions
from groundcall.agent.output import Output
from groundcall.agent.success import Success
from groundcall.agent.tool_list import ToolList
from groundcall.core.hooks import Hook
from groundcall.core.messages import Message
from groundcall.core.prices import Price
from groundcall.gate.gate import Gate
from groundcall.gate.verdict import Wording
from groundcall.ledger.ledger import Ledger
from groundcall.models import Model
from groundcall.tools.tool import Tool


class AgentParts(Protocol):
    """`Agent` has these, and says what each means."""

    name: str
    description: str
    model: Model
    gate: Gate
    ledger: Ledger
    tool_list: ToolList
    handoffs: list[Any]
    team: "TeamParts"
    instructions: Instructions
    instructions_hook: Hook | None
    prompt_version: str
    settings: dict[str, Any]
    input: pydantic.TypeAdapter[Any] | None
    output: Output | None
    success: Success
    wording: Wording | None
    stream_early: bool
    budgets: Sequence[Budget]
    price: Price | None
    max_context: int | None
    max_turns: int
    max_tokens: int | None
    timeout: float | None


class AgentTool(Tool[..., Any]):
    """A tool whose work another agent does."""

    agent: AgentParts


class TeamParts(Protocol):
    """`Team` has these, and says what each means."""

    is_alone: bool

    @property
    def is_current(self) -> bool: ...

    def renewed(self) -> "TeamParts": ...

    def member(self, name: str) -> AgentParts: ...

    def in_charge(self, messages: Sequence[Message]) -> AgentParts: ...

    def transfer(self, agent: AgentParts, tool_name: str) -> AgentParts | None: ...

    def inside(self, tool: AgentTool) -> AgentParts: ...
