"""The ledger's tallies as Prometheus counters."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import get_args
from wsgiref.simple_server import WSGIServer

from groundcall.core.errors import MissingExtraError, UsageError
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.rates import DIMENSIONS
from groundcall.ledger.records import Outcome
from groundcall.watch.alert import decode
from groundcall.watch.watcher import shared_ledger

try:
    from prometheus_client import CollectorRegistry, start_http_server
    from prometheus_client.core import CounterMetricFamily
    from prometheus_client.registry import Collector
except ImportError:
    raise MissingExtraError("Prometheus", "console") from None


class LedgerCollector(Collector):
    """Reads the ledger at each scrape, so it counts the calls of every process and survives restarts."""

    def __init__(self, ledger: Ledger | str | os.PathLike[str] | None = None) -> None:
        self.ledger = shared_ledger(ledger)

    def describe(self) -> Iterator[CounterMetricFamily]:
        yield CounterMetricFamily(
            "groundcall_identifiers",
            "Identifiers that a model supplied, by what became of them.",
            labels=[*DIMENSIONS, "outcome"],
        )
        yield CounterMetricFamily(
            "groundcall_alerts",
            "Climbs in the resolution failure rate.",
            labels=["tool", "argument", "source"],
        )

    def collect(self) -> Iterator[CounterMetricFamily]:
        identifiers, alerts = self.describe()
        rates = self.ledger.resolution_rates(DIMENSIONS)
        # Zeros too: Prometheus sees no increase in a series that starts at 1.
        for labels, rate in rates.items():
            for outcome in get_args(Outcome):
                identifiers.add_metric([*labels, outcome], rate.outcomes[outcome])
        bodies = self.ledger.alerts.bodies()
        raised = Counter((alert.tool, alert.argument, alert.source) for alert in map(decode, bodies))
        for labels in sorted({labels[:3] for labels in rates}):
            alerts.add_metric(labels, raised[labels])
        yield from (identifiers, alerts)


def serve(
    ledger: Ledger | str | os.PathLike[str] | None, port: int, *, host: str = "127.0.0.1"
) -> WSGIServer:
    """Serve the ledger's metrics from a thread, until the server's `shutdown()`. There is no login."""
    if not 0 <= port <= 65535:
        raise UsageError(f"{port} is not a port. Choose one up to 65535.")
    registry = CollectorRegistry()
    registry.register(LedgerCollector(ledger))
    try:
        return start_http_server(port, host, registry)[0]
    except OSError as error:
        raise UsageError(f"Cannot serve metrics at {host}:{port}: {error}. Choose another address.") from None
