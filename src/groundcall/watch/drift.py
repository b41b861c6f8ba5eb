"""Noticing that a failure rate has climbed, without being told what it was.

Every earlier moment is a candidate for the start of a change, and is scored by how much better two
rates, one before it and one since, explain the lookups than a single rate. On a plot of failures
against lookups the best candidates are corners of the convex hull, so only those few are kept.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from math import log, log1p
from typing import Any, Self

from groundcall.core.errors import UsageError

_Tally = tuple[int, int]
"""Lookups, and the failures among them."""

_UP, _DOWN = 1, -1
_MAX_CORNERS = 32
_MIN_FAILURES = 5  # After a spotless month a single failure is improbable, and still no trend.
_MIN_RISE = 0.005
_MIN_SHIFT = log(1.5)  # A shift is the log of an odds ratio.
# The rest were set with benchmarks/drift.py. Evidence is a log-likelihood ratio.
_EVIDENCE = {_UP: 8.15, _DOWN: 11.0}  # A lucky spell taken for a fall would end in a false alarm.
_USUAL_SHIFT, _SHIFT_VARIANCE = log(5), 0.09
_YOUNG_BASELINE = 300
_BUSY_RATE = 0.04


@dataclass(frozen=True, slots=True)
class Drift:
    """A climb in the failure rate."""

    ago: int
    """How many observations it most likely spans, counting the one that raised the alert."""
    baseline: float
    """The failure rate before those observations."""
    recent: float
    """The failure rate among them."""


class DriftDetector:
    """Learns the usual failure rate of one stream of lookups, and alerts when it climbs.

    After an alert the new rate is learned as the usual one, so a lasting change alerts once. A fall is
    learned silently. Time and memory for each observation are bounded. Not thread-safe.
    """

    def __init__(self) -> None:
        self.drift: Drift | None = None
        """What the latest alert found."""
        self._restart((0, 0))

    def observe(self, failed: bool) -> bool:
        """Count one lookup. True when it raises an alert, which `drift` then describes."""
        if not failed:
            self._lookups += 1
            return False
        # The case for a fall is strongest just before a failure, and for a climb just after one.
        if fall := self._change(_DOWN):
            self._restart(fall[1])
        self._add_corner(_UP)
        self._lookups += 1
        self._failures += 1
        self._add_corner(_DOWN)
        if climb := self._change(_UP):
            before, since = climb
            self.drift = Drift(since[0], _rate(before), _rate(since))
            # The start is only an estimate. Lookups kept from before the real one would alert again.
            self._restart((0, 0))
        return climb is not None

    def successor(self) -> Self:
        """A detector for a new stream, which takes this one's rate as its baseline."""
        detector = type(self)()
        detector._restart((self._lookups, self._failures))
        return detector

    def state(self) -> dict[str, Any]:
        """All that has been learned, as a small JSON object."""
        return {
            "version": 1,
            "total": [self._lookups, self._failures],
            "climbs": [list(corner) for corner in self._corners[_UP]],
            "falls": [list(corner) for corner in self._corners[_DOWN]],
            "drift": asdict(self.drift) if self.drift else None,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """A detector that goes on exactly as the one that gave `state` would have."""
        if state.get("version") != 1:
            raise UsageError("This drift state is not from this version of groundcall. Upgrade groundcall.")
        detector = cls()
        detector._lookups, detector._failures = state["total"]
        detector._corners[_UP] = [tuple(corner) for corner in state["climbs"]]
        detector._corners[_DOWN] = [tuple(corner) for corner in state["falls"]]
        detector.drift = Drift(**state["drift"]) if state["drift"] else None
        return detector

    def _restart(self, total: _Tally) -> None:
        self._lookups, self._failures = total
        self._corners: dict[int, list[_Tally]] = {_UP: [(0, 0)], _DOWN: [(0, 0)]}

    def _add_corner(self, direction: int) -> None:
        corners = self._corners[direction]
        while len(corners) > 1:
            (x0, y0), (x1, y1) = corners[-2:]
            if direction * ((self._failures - y1) * (x1 - x0) - (y1 - y0) * (self._lookups - x1)) > 0:
                break
            corners.pop()
        corners.append((self._lookups, self._failures))
        del corners[1:-_MAX_CORNERS]

    def _change(self, direction: int) -> tuple[_Tally, _Tally] | None:
        """The tallies before and since the likeliest change in this direction, if it is convincing."""
        best, change = _EVIDENCE[direction], None
        for before in self._corners[direction]:
            since = (self._lookups - before[0], self._failures - before[1])
            if not (before[0] and since[0]):
                continue
            evidence = _evidence(before, since, direction)
            if not self.drift:  # A new detector's short baseline cannot give much evidence, so ask less.
                evidence += log1p(min(1, _YOUNG_BASELINE / before[0]))
            if evidence > best:
                best, change = evidence, (before, since)
        return change


def _evidence(before: _Tally, since: _Tally, direction: int) -> float:
    low, high = (before, since) if direction == _UP else (since, before)
    if high[1] < _MIN_FAILURES or _rate(high) - _rate(low) < _MIN_RISE:
        return 0.0
    cells = [count + 0.5 for count in (high[1], high[0] - high[1], low[1], low[0] - low[1])]
    shift = log(cells[0] * cells[3] / (cells[1] * cells[2]))
    if shift < _MIN_SHIFT:
        return 0.0
    gain = _fit(*before) + _fit(*since) - _fit(before[0] + since[0], before[1] + since[1])
    # Asking more of a shift of unusual size buys speed on the usual ones.
    oddness = (shift - _USUAL_SHIFT) ** 2 / (2 * (_SHIFT_VARIANCE + sum(1 / cell for cell in cells)))
    # Frequent failures give luck more tries.
    return gain - oddness - log1p(_rate(before) / _BUSY_RATE)


def _fit(lookups: int, failures: int) -> float:
    """The log-likelihood of a tally at its own rate."""
    return sum(count * log(count / lookups) for count in (failures, lookups - failures) if count)


def _rate(tally: _Tally) -> float:
    return tally[1] / tally[0]
