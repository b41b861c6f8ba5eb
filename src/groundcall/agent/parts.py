"""What a run needs of its agent."""

from typing import Any, Protocol

import pydantic

from groundcall.agent.output import Output
from groundcall.agent.success import Success
from groundcall.agent.tool_list import ToolList
from groundcall.gate.gate import Gate
from groundcall.gate.verdict import Wording
from groundcall.ledger.ledger import Ledger
from groundcall.models import Model


class AgentParts(Protocol):
    """`Agent` has these, and says what each means."""

    model: Model
    gate: Gate
    ledger: Ledger
    tool_list: ToolList
    instructions: str
    prompt_version: str
    settings: dict[str, Any]
    input: pydantic.TypeAdapter[Any] | None
    output: Output | None
    success: Success
    wording: Wording | None
    stream_early: bool
    max_turns: int
    max_tokens: int | None
    timeout: float | None
