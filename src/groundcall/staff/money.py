"""What models cost, as a person should read it. An unknown cost never reads as nothing."""

from decimal import Decimal

from groundcall.ledger.costs import Costs

_LEAST_SHOWN = Decimal("0.0001")


def dollars(cost: Decimal | None) -> str:
    """Such as `$1,204.50`, `$0.0031` or `unknown`. One run often costs less than a cent."""
    if cost is None:
        return "unknown"
    if 0 < cost < _LEAST_SHOWN:
        return f"<${_LEAST_SHOWN}"
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"


def runs_counted(costs: Costs) -> str:
    """What stands behind a sum, such as `40 runs, 3 with no price`."""
    runs = "1 run" if costs.runs == 1 else f"{costs.runs:,} runs"
    return f"{runs}, {costs.unpriced_runs:,} with no price" if costs.unpriced_runs else runs
