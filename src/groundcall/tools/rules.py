"""A tool's `check`, `confirm` or `needs_approval`, however it was written."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from groundcall.core.hooks import Hook
from groundcall.ledger.records import Counter
from groundcall.tools.limit import Limit

Conditions = Callable[..., Any] | Limit | Sequence[Callable[..., Any] | Limit]


@dataclass(frozen=True, slots=True)
class Rule:
    """It applies to a call if it does `always`, or by any one of its hooks or limits."""

    always: bool = False
    hooks: tuple[Hook, ...] = ()
    limits: tuple[tuple[Limit, Counter], ...] = ()

    def __bool__(self) -> bool:
        """Whether it can apply to any call."""
        return self.always or bool(self.hooks or self.limits)
