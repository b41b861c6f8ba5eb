"""`groundcall stats`."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any

from cyclopts import Parameter
from rich.table import Table

from groundcall.cli.options import Json
from groundcall.cli.targets import open_ledger
from groundcall.cli.terminal import out, plain, print_json
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject, storable
from groundcall.ledger.costs import Costs
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.rates import DIMENSIONS
from groundcall.staff.money import dollars, runs_counted
from groundcall.watch import Alert, Rate, alerts, changes

_UNITS = {"h": "hours", "d": "days", "w": "weeks"}
_PERIODS = {"hour": (3600, "%Y-%m-%dT%H:%MZ"), "day": (86_400, "%Y-%m-%d")}
_SHOWN_ALERTS = 3
_COST_PERIOD = "30d"
"""Without --since. Cost is summed from the runs themselves, so all time would take longer every day."""

Group = tuple[dict[str, str], Rate]


def stats(
    *,
    ledger: str | None = None,
    by: Annotated[list[str] | None, Parameter(negative=(), consume_multiple=True)] = None,
    since: str | None = None,
    tool: str | None = None,
    argument: str | None = None,
    source: str | None = None,
    model: str | None = None,
    prompt_version: str | None = None,
    as_json: Json = False,
) -> None:
    """Show the resolution failure rate, the unverified share, and what each model cost.

    --tool, --argument and --source leave out the cost, since a run's cost cannot be divided among its calls.

    Args:
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        by: Any of tool, argument, source, model, prompt-version, day and hour. The first three by default.
        since: As in 24h, 7d, 2w or 2027-01-31, to the hour. By default all time, and 30d for cost.
        tool: Only this tool.
        argument: Only this argument.
        source: Only this source.
        model: Only this model.
        prompt_version: Only this prompt version.
        as_json: Print JSON.
    """
    names = (
        list(dict.fromkeys(re.findall(r"[^,\s]+", " ".join(by or ()).replace("-", "_")))) or DIMENSIONS[:3]
    )
    given = zip(DIMENSIONS, (tool, argument, source, model, prompt_version), strict=True)
    where = {name: storable(value) for name, value in given if value is not None}
    start = _start(since) if since else None
    opened = open_ledger(ledger)
    rates = opened.resolution_rates(names, since=start, **where)
    total = Rate.of(rates.values())
    groups = [
        ({n: _label(n, part) for n, part in zip(names, key, strict=True)}, r) for key, r in rates.items()
    ]
    if _PERIODS.keys().isdisjoint(names):
        groups.sort(key=lambda group: (-group[1].failed, -group[1].unverified))
    raised = [a for a in alerts(opened, since=start) if all(getattr(a, n, v) == v for n, v in where.items())]
    costs_start = start or _start(_COST_PERIOD)
    costs = _costs(opened, costs_start, where)
    if as_json:
        print_json(
            {
                "since": start,
                **_figures(total),
                "groups": [{**labels, **_figures(rate)} for labels, rate in groups],
                "alerts": [alert.to_dict() for alert in raised],
                "changes": [change.to_dict() for change in changes(opened, since=start)],
                "usage": None if costs is None else _usage_json(costs, costs_start),
            }
        )
        return
    if groups:
        _render(total, groups, start, raised)
    elif where or start:
        out.print("No identifiers match. Check the filters, or go further back with --since.")
    else:
        out.print("No identifiers yet. They are counted once a model calls a tool that takes one.")
    if costs:
        _render_costs(costs, costs_start)


def _costs(ledger: Ledger, start: datetime, where: Mapping[str, str]) -> dict[str, Costs] | None:
    """None under a filter such as --tool, since a run's cost cannot be divided among its calls."""
    if where.keys() - {"model", "prompt_version"}:
        return None
    found = ledger.costs(start, prompt_version=where.get("prompt_version"))
    return {model: costs for model, costs in found.items() if where.get("model", model) == model}


def _usage_json(by_model: Mapping[str, Costs], start: datetime) -> JsonObject:
    def figures(costs: Costs) -> JsonObject:
        names = (
            "cost",
            "runs",
            "unpriced_runs",
            "requests",
            "input_tokens",
            "output_tokens",
            "cached_tokens",
        )
        return {name: getattr(costs, name) for name in names}

    return {
        "since": start,
        **figures(Costs.of(by_model.values())),
        "models": [{"model": model, **figures(costs)} for model, costs in by_model.items()],
    }


def _start(text: str) -> datetime:
    try:
        if match := re.fullmatch(r"(\d+) ?([hdw])", text.strip().lower()):
            start = datetime.now(UTC) - timedelta(**{_UNITS[match[2]]: int(match[1])})
        else:
            start = datetime.fromisoformat(text.strip())
        start = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise UsageError(
            f"--since cannot be '{text}'. Say 24h, 7d, 2w or a date such as 2027-01-31."
        ) from None
    return start.replace(minute=0, second=0, microsecond=0)


def _label(name: str, value: Any) -> str:
    if name not in _PERIODS:
        return str(value)
    seconds, form = _PERIODS[name]
    return datetime.fromtimestamp(value * seconds, UTC).strftime(form)


def _figures(rate: Rate) -> dict[str, float | None]:
    return {
        # Where nothing was looked up, a rate of 0 would read as good news.
        "failure_rate": float(rate) if rate.looked_up else None,
        "unverified_share": rate.unverified_share if rate.identifiers else None,
        **{
            name: getattr(rate, name)
            for name in ("failed", "looked_up", "unverified", "identifiers", "outages")
        },
    }


def _percent(part: int, whole: int) -> str:
    if not whole:
        return "-"
    return "<0.1%" if 0 < part < whole / 1000 else f"{part / whole:.1%}"


def _render(total: Rate, groups: Sequence[Group], start: datetime | None, raised: Sequence[Alert]) -> None:
    out.print(f"Since {start:%Y-%m-%d %H:%M} UTC" if start else "All time", style="bold")
    for title, part, whole, of in (
        ("Resolution failure rate", total.failed, total.looked_up, "lookups"),
        ("Unverified share", total.unverified, total.identifiers, "identifiers"),
    ):
        out.print(f"{title:<24}{_percent(part, whole):>6}  ({part:,} of {whole:,} {of})")
    if total.outages:
        out.print(f"Lookups that met an outage count in neither: {total.outages:,}")
    table = Table(box=None, pad_edge=False)
    for name in groups[0][0]:
        table.add_column(name.replace("_", " "), overflow="fold")
    for title in ("identifiers", "failed", "unverified"):
        table.add_column(title, justify="right", no_wrap=True)
    for labels, rate in groups:
        shares = _percent(rate.failed, rate.looked_up), _percent(rate.unverified, rate.identifiers)
        table.add_row(*(plain(label or "-") for label in labels.values()), f"{rate.identifiers:,}", *shares)
    _print_table(table)
    if raised:
        out.print("\nLatest alerts", style="bold")
    for alert in raised[:_SHOWN_ALERTS]:
        out.print(plain(alert), soft_wrap=True)


def _render_costs(by_model: Mapping[str, Costs], start: datetime) -> None:
    total = Costs.of(by_model.values())
    out.print(f"\nCost since {start:%Y-%m-%d %H:%M} UTC", style="bold")
    out.print(f"{dollars(total.cost)}  ({runs_counted(total)})")
    table = Table(box=None, pad_edge=False)
    table.add_column("model", overflow="fold")
    for title in ("runs", "no price", "tokens in", "cached", "tokens out", "cost"):
        table.add_column(title, justify="right", no_wrap=True)
    for model, costs in by_model.items():
        counts = costs.runs, costs.unpriced_runs, costs.input_tokens, costs.cached_tokens, costs.output_tokens
        table.add_row(plain(model or "-"), *(f"{count:,}" for count in counts), dollars(costs.cost))
    _print_table(table)


def _print_table(table: Table) -> None:
    if not out.is_terminal:  # A name that is folded cannot be found with grep.
        table.width = out.measure(table, options=out.options.update(width=10_000)).maximum
    out.print()
    out.print(table, crop=False)
