"""Declaring a running total."""

from collections.abc import Collection, Mapping, Sequence
from datetime import timedelta
from decimal import Decimal

from groundcall.core.errors import DeclarationError
from groundcall.ledger.records import Counter, Total
from groundcall.tools.outline import Outline


class Limit:
    """A running total, for a tool's `needs_approval`, `confirm` or `check`.

    It applies to a call that would take the total over `limit`. The total counts calls by the time that
    they were executed, and includes those that are running or unknown. A negative amount counts as zero.

    Args:
        argument: The numeric parameter to add up, or None to count calls.
        limit: The most that the total may come to.
        per: What each total is for: a grounded parameter or a key of the scope, or a list of those.
            Without it, there is one total for everybody.
        within: For how long a call counts. Without it, for ever.
        name: Tools whose limits have the same `name`, `per` and `within` share their totals. A name also
            keeps a total when its tool is renamed.
    """

    def __init__(
        self,
        argument: str | None,
        limit: int | float | Decimal,
        *,
        per: str | Sequence[str] | None = None,
        within: timedelta | None = None,
        name: str | None = None,
    ) -> None:
        if not isinstance(argument, str | None):
            raise DeclarationError("A Limit starts with a parameter's name, as in Limit('amount', 100).")
        is_number = isinstance(limit, int | float | Decimal) and not isinstance(limit, bool)
        if not (is_number and Decimal(str(limit)).is_finite() and limit >= 0):
            raise DeclarationError(f"A Limit is a number from zero up, not {limit!r}.")
        owners = [] if per is None else per if isinstance(per, list | tuple) else [per]
        if not all(isinstance(owner, str) and owner for owner in owners):
            raise DeclarationError(f"per names a parameter or a key of the scope, as text, not {per!r}.")
        if within is not None and not (isinstance(within, timedelta) and within > timedelta()):
            raise DeclarationError(
                f"within is a timedelta above zero, such as timedelta(days=1), not {within!r}."
            )
        if name is not None and not (isinstance(name, str) and name):
            raise DeclarationError(f"A Limit's name is text, such as 'refunds', not {name!r}.")
        self.argument = argument
        self.limit = Decimal(str(limit))
        self.per: tuple[str, ...] = tuple(map(str, owners))
        self.within = within
        self.name = name

    def __repr__(self) -> str:
        return f"Limit({self.argument!r}, {self.limit}, per={list(self.per)})"

    def total(self, amount: Decimal | None) -> Total:
        """`amount` is what the total comes to with the call that is being judged."""
        name = self.name or self.argument or "calls"
        return Total(name=name, total=amount, limit=self.limit, per=self.per, within=self.within)

    def counter(
        self, tool: str, outline: Outline, parameters: Collection[str], grounded: Mapping[str, str]
    ) -> Counter:
        """What the ledger is to add up for this tool. `grounded` has each identifier's source."""
        owner = f"Tool '{tool}': {self!r}"
        numeric = [name for name in parameters if name not in grounded and outline.root.field(name).is_number]
        if self.argument is not None and self.argument not in numeric:
            advice = f"Use one of: {', '.join(numeric)}." if numeric else "Use None to count calls."
            raise DeclarationError(
                f"{owner} adds up '{self.argument}', which is no numeric parameter. {advice}"
            )
        for name in self.per:
            if name in parameters and name not in grounded:
                raise DeclarationError(
                    f"{owner} counts per '{name}', which a model could spell in many ways. "
                    "Give that parameter a Source or Mentioned, or count per a key of the scope."
                )
        return Counter(
            name=self.name or f"{tool} {self.argument}",
            argument=self.argument,
            parameters=tuple(name for name in self.per if name in grounded),
            scope_keys=tuple(name for name in self.per if name not in grounded),
            sources=tuple(grounded[name] for name in self.per if name in grounded),
            window=self.within.total_seconds() if self.within else None,
        )
