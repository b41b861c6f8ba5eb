"""`groundcall watch`."""

import contextlib
import logging
import os
from collections.abc import Iterator
from typing import Annotated

from cyclopts import Parameter

from groundcall.cli.options import Flag, Json
from groundcall.cli.targets import open_ledger
from groundcall.cli.terminal import err, plain, print_json
from groundcall.core.errors import UsageError
from groundcall.ledger.ledger import Ledger
from groundcall.watch import Watcher
from groundcall.watch.watcher import log


def watch(
    *,
    ledger: str | None = None,
    once: Flag = False,
    every: float = 10,
    webhook: Annotated[str | None, Parameter(env_var="GROUNDCALL_WEBHOOK")] = None,
    metrics: str | None = None,
    values: bool = False,
    as_json: Json = False,
) -> None:
    """Alert when an argument's lookups start failing more often than they used to.

    Args:
        ledger: Its path or URL. GROUNDCALL_LEDGER by default.
        once: Check once and exit, as from cron.
        every: Seconds between checks.
        webhook: Also post each alert to this URL, signed if GROUNDCALL_WEBHOOK_SECRET is set.
        metrics: Serve Prometheus metrics, at PORT on loopback or at HOST:PORT.
        values: Print and post the values that failed, which may be customers' data, in place of call ids.
        as_json: Print each alert as a line of JSON.
    """
    if once and metrics:
        raise UsageError("--metrics serves until it is stopped, so it cannot go with --once. Leave one out.")
    opened = open_ledger(ledger)
    secret = os.environ.get("GROUNDCALL_WEBHOOK_SECRET")  # No option, which the process list would show.
    watcher = Watcher(opened, webhook=webhook, webhook_secret=secret, values=values)
    with _printing(as_json):
        if once:
            # Cron mails whatever is printed.
            if not watcher.check() and err.is_terminal:
                err.print("No new alerts.")
            return
        opened.resolution_rate()  # Later outages are waited out, but one now is more likely a wrong URL.
        if metrics:
            _serve(opened, metrics)
        err.print(f"Watching {plain(opened.address)}. Stop with Ctrl-C.", soft_wrap=True)
        watcher.run(every=every)


class _Printer(logging.Handler):
    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def emit(self, record: logging.LogRecord) -> None:
        alert = getattr(record, "alert", None)
        if alert is None:
            err.print(f"groundcall: {plain(record.getMessage())}", soft_wrap=True)
            return
        if self._as_json:
            print_json(alert.to_dict())
        else:
            print(plain(alert))
        print(end="", flush=True)  # It is about to be marked as delivered.


@contextlib.contextmanager
def _printing(as_json: bool) -> Iterator[None]:
    log.addHandler(printer := _Printer(as_json))
    try:
        yield
    finally:
        log.removeHandler(printer)


def _serve(ledger: Ledger, address: str) -> None:
    from groundcall.watch.prometheus import serve

    host, _, port = address.rpartition(":")
    if not port.isdecimal():
        raise UsageError(f"--metrics takes a port, as in 9464, or HOST:PORT. '{address}' is neither.")
    host = host or "127.0.0.1"
    server = serve(ledger, int(port), host=host.strip("[]"))
    err.print(f"Metrics are at http://{plain(host)}:{server.server_port}/metrics", soft_wrap=True)
