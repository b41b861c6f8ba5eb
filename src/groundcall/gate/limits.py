"""Where a call stands against its tool's limits."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from groundcall.gate.facts import Totals
from groundcall.ledger.records import Call, Total
from groundcall.ledger.totals import plus, shares
from groundcall.tools.rules import Rule
from groundcall.tools.tool import Tool

Sums = Mapping[str, Decimal | None]
"""What the ledger has counted so far, by the key of each total."""


def total_keys(tool: Tool[..., Any], call: Call) -> set[str]:
    return {key for counter in tool.counters for key in shares(counter, call)}


def totals(tool: Tool[..., Any], call: Call, sums: Sums) -> Totals:
    missing = [key for counter in tool.counters for key in counter.scope_keys if call.scope.get(key) is None]
    return Totals(
        check=_totals(tool.check, call, sums),
        confirm=_totals(tool.confirm, call, sums),
        needs_approval=_totals(tool.needs_approval, call, sums),
        missing_key=missing[0] if missing else "",
    )


def ceilings(tool: Tool[..., Any], call: Call, sums: Sums) -> dict[str, Decimal]:
    """For each total, the lowest limit that the call is within. It must still be so when the call starts."""
    lowest: dict[str, Decimal] = {}
    for rule in (tool.check, tool.confirm, tool.needs_approval):
        for limit, counter in rule.limits:
            for key, amount in shares(counter, call).items():
                if not limit.total(plus(sums[key], amount)).is_over:
                    lowest[key] = min(limit.limit, lowest.get(key, limit.limit))
    return lowest


def _totals(rule: Rule, call: Call, sums: Sums) -> tuple[Total, ...]:
    found = []
    for limit, counter in rule.limits:
        amounts = [plus(sums.get(key), amount) for key, amount in shares(counter, call).items()]
        # A call that left out what the limit counts by cannot be shown to be within it.
        found += [limit.total(amount) for amount in amounts or [None]]
    return tuple(found)
