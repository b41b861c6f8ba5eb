"""The overview: how lookups are going, and how much waits."""

from starlette.responses import Response

from groundcall import watch
from groundcall.console import chart
from groundcall.console.visit import Visit
from groundcall.ledger.costs import Costs

_EVENTS = 20
_ARGUMENTS = 50


def overview(visit: Visit) -> Response:
    name = visit.query("period")
    name = name if name and name in chart.PERIODS else "week"
    period = chart.PERIODS[name]
    start = period.start(visit.ledger.now())
    where = {
        key: value for key in ("tool", "argument") if (value := visit.query(key)) and value.isprintable()
    }
    figures = visit.ledger.figures("hour" if period.is_hourly else "day", start, where)
    if figures is None:
        return visit.page("overview.html", has_figures=False)

    events: list[watch.Alert | watch.Change] = [*figures.alerts[:_EVENTS], *figures.changes[-_EVENTS:]]
    worst = sorted(
        figures.by_argument.items(), key=lambda row: (-row[1].failed, -row[1].outages, -row[1].unverified)
    )
    costs = {} if where else visit.ledger.costs(start)
    return visit.page(
        "overview.html",
        has_figures=True,
        periods=chart.PERIODS,
        period=name,
        start=start,
        where=where,
        total=watch.Rate.of(figures.over_time.values()),
        chart=chart.draw(period, start, figures.over_time, events),
        has_older_events=len(figures.alerts) + len(figures.changes) > len(events),
        arguments=worst[:_ARGUMENTS],
        other_arguments=len(worst[_ARGUMENTS:]),
        costs=costs,
        total_cost=Costs.of(costs.values()),
        sources_down=sorted({source for (_, _, source), rate in worst if rate.outages}),
    )
