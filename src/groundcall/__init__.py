"""LLM function calling that can be trusted with real side effects."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from groundcall.agent.agent import Agent
    from groundcall.agent.budget import Budget
    from groundcall.agent.success import wrote
    from groundcall.core.errors import (
        BusyError,
        DecisionError,
        DeclarationError,
        GroundcallError,
        LedgerError,
        ModelError,
        NewMessagesError,
        ScopeError,
        ToolError,
        UsageError,
    )
    from groundcall.core.messages import Attachment
    from groundcall.core.prices import Price
    from groundcall.core.states import Status
    from groundcall.gate.gate import Gate
    from groundcall.gate.phrases import Phrases
    from groundcall.gate.reviewer import Reviewer
    from groundcall.gate.webhook import Webhook
    from groundcall.grounding.source import Mentioned, Source, Unchecked
    from groundcall.ledger.ledger import Ledger
    from groundcall.ledger.records import Call, Notice, Run
    from groundcall.results.secrets import Revealed
    from groundcall.tools.context import Context
    from groundcall.tools.limit import Limit
    from groundcall.tools.tool import Tool, tool

__all__ = [
    "Agent",
    "Attachment",
    "Budget",
    "BusyError",
    "Call",
    "Context",
    "DecisionError",
    "DeclarationError",
    "Gate",
    "GroundcallError",
    "Ledger",
    "LedgerError",
    "Limit",
    "Mentioned",
    "ModelError",
    "NewMessagesError",
    "Notice",
    "Phrases",
    "Price",
    "Revealed",
    "Reviewer",
    "Run",
    "ScopeError",
    "Source",
    "Status",
    "Tool",
    "ToolError",
    "Unchecked",
    "UsageError",
    "Webhook",
    "tool",
    "wrote",
]

_HOMES = {
    "agent.agent": "Agent",
    "agent.success": "wrote",
    "core.errors": " ".join(name for name in __all__ if name.endswith("Error")),
    "core.messages": "Attachment",
    "core.states": "Status",
    "gate.gate": "Gate",
    "gate.phrases": "Phrases",
    "gate.reviewer": "Reviewer",
    "gate.webhook": "Webhook",
    "grounding.source": "Mentioned Source Unchecked",
    "ledger.ledger": "Ledger",
    "ledger.records": "Call Notice Run",
    "results.secrets": "Revealed",
    "tools.context": "Context",
    "tools.limit": "Limit",
    "agent.budget": "Budget",
    "core.prices": "Price",
    "tools.tool": "Tool tool",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        # On first use, so that the command line and the gate alone load only what they need.
        for home, names in _HOMES.items():
            if name in names.split():
                return getattr(importlib.import_module(f"groundcall.{home}"), name)
        raise AttributeError(f"module 'groundcall' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
