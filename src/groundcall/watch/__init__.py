"""Metrics and alerts over a ledger."""
