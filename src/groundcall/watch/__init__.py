"""Metrics and alerts over a ledger. Prometheus is in `groundcall.watch.prometheus`."""

from groundcall.ledger.rates import Rate
from groundcall.watch.alert import Alert, Example, alerts
from groundcall.watch.drift import Drift, DriftDetector
from groundcall.watch.trend import Change, changes, rate_over_time
from groundcall.watch.watcher import Watcher
from groundcall.watch.webhook import DeliveryError

__all__ = [
    "Alert",
    "Change",
    "DeliveryError",
    "Drift",
    "DriftDetector",
    "Example",
    "Rate",
    "Watcher",
    "alerts",
    "changes",
    "rate_over_time",
]
