"""Metrics and alerts over a ledger."""

from groundcall.watch.drift import Drift, DriftDetector

__all__ = ["Drift", "DriftDetector"]
