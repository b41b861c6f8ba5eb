"""The failure rate and the unverified share as bars. Positions are percentages of the chart's size."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from groundcall.watch import Alert, Change, Rate

_HOUR, _DAY = 3600, 86_400
_PIN = 10
"""A pin's width on the narrowest screen. Events that are closer together share one."""
_TOPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


class Period(NamedTuple):
    title: str
    bars: int
    seconds: int
    """Of one bar."""
    tick_every: int

    @property
    def is_hourly(self) -> bool:
        return self.seconds < _DAY

    def start(self, now: datetime) -> datetime:
        """So that the last bar is the one that holds `now`."""
        return datetime.fromtimestamp((now.timestamp() // self.seconds + 1 - self.bars) * self.seconds, UTC)


PERIODS = {
    "day": Period("24 hours", 24, _HOUR, 6),
    "week": Period("7 days", 28, 6 * _HOUR, 8),
    "month": Period("30 days", 30, _DAY, 7),
    "quarter": Period("90 days", 90, _DAY, 21),
}


class Bar(NamedTuple):
    x: float
    height: float
    title: str
    since: datetime
    until: datetime


class Panel(NamedTuple):
    kind: str
    """The filter that finds the calls which it counts."""
    title: str
    top: float
    bars: list[Bar]


class Mark(NamedTuple):
    x: float
    number: int
    """Of its pin."""
    has_pin: bool
    """False if it shares the pin of an earlier one."""
    is_alert: bool
    event: Alert | Change


class Chart(NamedTuple):
    panels: list[Panel]
    width: float
    """Of a bar."""
    ticks: list[tuple[float, str]]
    marks: list[Mark]


def draw(
    period: Period, start: datetime, rates: Mapping[datetime, Rate], events: Sequence[Alert | Change]
) -> Chart:
    slot = 100 / period.bars

    def place(at: datetime) -> float:
        return (at - start).total_seconds() / period.seconds

    def moment(bar: int) -> datetime:
        return datetime.fromtimestamp(start.timestamp() + bar * period.seconds, UTC)

    parts = defaultdict(list)
    for at, rate in rates.items():
        # Another machine's clock may be a little ahead.
        parts[min(int(place(at)), period.bars - 1)].append(rate)
    bars = {bar: Rate.of(some) for bar, some in parts.items()}

    def panel(kind: str, title: str, counts: Callable[[Rate], tuple[int, int]]) -> Panel:
        counted = {bar: counts(rate) for bar, rate in bars.items() if counts(rate)[1]}
        highest = max((part / whole for part, whole in counted.values()), default=0)
        top = next(top for top in _TOPS if top >= highest)
        drawn = [
            Bar(
                round((bar + 0.12) * slot, 2),
                # A sliver tells "none failed" from "nothing happened".
                round(max(100 * part / whole / top, 1.5), 2),
                f"From {moment(bar):%Y-%m-%d %H:%M} UTC: {part / whole:.1%}, {part:,} of {whole:,}",
                moment(bar),
                moment(bar + 1),
            )
            for bar, (part, whole) in counted.items()
        ]
        return Panel(kind, title, top, drawn)

    panels = [
        panel("failing", "Resolution failure rate", lambda rate: (rate.failed, rate.looked_up)),
        panel("unverified", "Unverified share", lambda rate: (rate.unverified, rate.identifiers)),
    ]
    if any(rate.outages for rate in bars.values()):
        panels.append(panel("outage", "Outages", lambda rate: (rate.outages, rate.outages + rate.looked_up)))
    # On a chart of days, a label stands at the midnight that begins its day.
    first = 0 if period.seconds == _HOUR else int(-start.timestamp() % _DAY // period.seconds)
    ticks = [
        (round(bar * slot, 2), f"{moment(bar):{'%H:%M' if period.seconds == _HOUR else '%b %d'}}")
        for bar in range(first, period.bars * 9 // 10, period.tick_every)
    ]
    in_order = sorted(events, key=lambda event: event.at)
    placed = [(round(min(max(place(event.at) * slot, 0), 100), 2), event) for event in in_order]
    return Chart(panels, round(0.76 * slot, 2), ticks, _marks(placed))


def _marks(placed: Sequence[tuple[float, Alert | Change]]) -> list[Mark]:
    """Alerts and changes each have a row of pins, as an alert often follows close on a change."""
    marks: list[Mark] = []
    last_pin: dict[bool, Mark] = {}
    for x, event in placed:
        is_alert = isinstance(event, Alert)
        pin = last_pin.get(is_alert)
        if pin and x - pin.x < _PIN:
            marks.append(Mark(x, pin.number, False, is_alert, event))
        else:
            last_pin[is_alert] = Mark(x, 1 + sum(mark.has_pin for mark in marks), True, is_alert, event)
            marks.append(last_pin[is_alert])
    return marks
