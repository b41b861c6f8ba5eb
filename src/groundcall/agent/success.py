"""What must hold for a run to count as completed."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from groundcall.core.errors import DeclarationError, ToolError
from groundcall.core.hooks import Hook
from groundcall.ledger.records import Run
from groundcall.results import is_found, without_credentials
from groundcall.tools.context import Context
from groundcall.tools.tool import Tool

Criterion = Callable[..., object]


@dataclass(frozen=True)
class wrote:
    """`success=wrote(refund_order)`: the run has a receipt from that tool."""

    tool: Tool[..., Any] | str

    @property
    def name(self) -> str:
        return self.tool if isinstance(self.tool, str) else self.tool.name

    def __call__(self, run: Run) -> bool:
        return any(receipt.tool == self.name for receipt in run.receipts)


class Unmet(NamedTuple):
    reason: str
    explanation: str = ""
    """The criterion's own words, if it raised `ToolError`."""


class Success:
    def __init__(self, given: Criterion | Sequence[Criterion] | None) -> None:
        criteria = list(given) if isinstance(given, Iterable) else [] if given is None else [given]
        self.receipts = [criterion for criterion in criteria if isinstance(criterion, wrote)]
        self._hooks = [Hook("success", c, first="run") for c in criteria if not isinstance(c, wrote)]
        for hook in self._hooks:
            hook.require(["run", "output", "ctx"], "Agent")

    def require_tools(self, tools: Iterable[Tool[..., Any]]) -> None:
        writes = {tool.name for tool in tools if tool.is_write}
        for name in {wanted.name for wanted in self.receipts} - writes:
            raise DeclarationError(
                f"success=wrote({name}) can never hold. Give the agent that tool, as a write."
            )

    def __bool__(self) -> bool:
        return bool(self.receipts or self._hooks)

    def along_with(self, other: "Success") -> "Success":
        """After a handoff, the criteria of both agents have to hold."""
        if other is self or not other:
            return self
        both = copy.copy(self)
        both.receipts, both._hooks = self.receipts + other.receipts, self._hooks + other._hooks
        return both

    async def unmet(self, run: Run, ctx: Context) -> Unmet | None:
        """Why a criterion does not hold, if one does not."""
        for hook in self._hooks:
            try:
                if not await hook({"run": run, "output": run.output, "ctx": ctx}, is_found):
                    name = getattr(hook.function, "__name__", "")
                    return Unmet(f"{name if name.isidentifier() else 'a success criterion'} does not hold.")
            except ToolError as error:
                reason = without_credentials(str(error))
                return Unmet(reason or "a success criterion does not hold.", reason)
        return None

    def missing_receipt(self, run: Run, *, except_from: Iterable[str] = ()) -> Unmet | None:
        missing = (w.name for w in self.receipts if w.name not in except_from and not w(run))
        return next((Unmet(f"{name.replace('_', ' ')} was not done.") for name in missing), None)
