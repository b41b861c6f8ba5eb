"""Metrics and alerts over a ledger. Prometheus is in `groundcall.watch.prometheus`.

A `Watcher` has the ledger hand it the lookups that are new. `streams` feeds each argument's to a detector
of its own (`drift`), and `causes` turns a climb into an `Alert`. The ledger keeps the detectors' states and
the alerts, and sees to it that each destination gets an alert once. This package holds the statistics and
the wording, and no storage.
"""

from groundcall.gate.endpoint import DeliveryError
from groundcall.ledger.rates import Rate
from groundcall.watch.alert import Alert, Example, alerts
from groundcall.watch.drift import Drift, DriftDetector
from groundcall.watch.trend import Change, changes, rate_over_time
from groundcall.watch.watcher import Watcher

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
