"""Estimates with 95% intervals.

The case is the unit. Repeats of one case are not independent, so they steady a figure but never
pass for more cases.
"""

import math
import random
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

_Z = statistics.NormalDist().inv_cdf(0.975)
_RESAMPLES = 2000


@dataclass(frozen=True, slots=True)
class Estimate:
    """A figure, with the `low` and `high` ends of its 95% interval."""

    value: float
    low: float
    high: float
    cases: int
    """How many it rests on."""


def share(counts: Sequence[tuple[float, float]]) -> Estimate | None:
    """From each case's hits and tries: Wilson's interval, as if a case's tries always went alike."""
    tries = [whole for _, whole in counts if whole]
    if not tries:
        return None
    value = sum(part for part, _ in counts) / sum(tries)
    # Kish's effective size: the number of cases if they weigh the same, and otherwise less.
    size = sum(tries) ** 2 / sum(whole**2 for whole in tries)
    middle = (value * size + _Z**2 / 2) / (size + _Z**2)
    reach = _Z * math.sqrt(size * value * (1 - value) + _Z**2 / 4) / (size + _Z**2)
    low, high = (middle - reach if value else 0.0), (middle + reach if value < 1 else 1.0)
    return Estimate(value, low, high, len(tries))


def difference(pairs: Sequence[tuple[float, float]]) -> Estimate | None:
    """The second share minus the first, over the same cases: Agresti and Min's interval.

    Its two added cases keep a few that agree from looking like certainty.
    """
    if not pairs:
        return None
    gaps, size = [second - first for first, second in pairs], len(pairs) + 2
    middle = sum(gaps) / size
    reach = _Z * math.sqrt((sum(gap**2 for gap in gaps) + 1) / size - middle**2) / math.sqrt(size)
    return Estimate(statistics.fmean(gaps), max(middle - reach, -1), min(middle + reach, 1), len(pairs))


def mean(values: Sequence[float]) -> Estimate | None:
    """From each case's mean, by resampling the cases. Seeded, so a report is the same each time."""
    if not values:
        return None
    draw = random.Random(0)
    means = [statistics.fmean(draw.choices(values, k=len(values))) for _ in range(_RESAMPLES)]
    low, *_, high = statistics.quantiles(means, n=40, method="inclusive")  # At 2.5% and at 97.5%.
    return Estimate(statistics.fmean(values), low, high, len(values))
