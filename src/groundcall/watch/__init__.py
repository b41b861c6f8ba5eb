"""Metrics and alerts over a ledger."""

from groundcall.ledger.rates import Rate
from groundcall.watch.drift import Drift, DriftDetector
from groundcall.watch.stored import Alert, Example, alerts
from groundcall.watch.trend import Change, changes, rate_over_time

__all__ = [
    "Alert",
    "Change",
    "Drift",
    "DriftDetector",
    "Example",
    "Rate",
    "alerts",
    "changes",
    "rate_over_time",
]
