"""Watching a ledger, and delivering each alert once."""

import asyncio
import logging
import os
from collections.abc import Callable

from groundcall.core.blocking import blocking, threaded
from groundcall.core.errors import GroundcallError, UsageError
from groundcall.core.hooks import call_with
from groundcall.gate.endpoint import DeliveryError, Secrets
from groundcall.ledger.ledger import Ledger
from groundcall.watch import streams
from groundcall.watch.alert import Alert, decode, with_values
from groundcall.watch.webhook import AlertWebhook

log = logging.getLogger("groundcall.watch")

_DELIVERY_SECONDS = 60


class Watcher:
    """Raises an alert when an argument's lookups start to fail more often than they used to.

    Every alert is logged, and goes to `on_alert(alert)` and to `webhook` if those are given. However
    many watchers share the ledger, each of the three gets it once; twice only if a watcher dies, or
    stops waiting, after sending it. With `webhook_secret`, the posts are signed as those of a `Webhook` are.

    What the model supplied may be a customer's data, so the log and the webhook name examples by their
    call ids. Only your own code, in `on_alert` or from `check`, gets the values. `values=True` gives them
    to all, and `values=False` to none.
    """

    def __init__(
        self,
        ledger: Ledger | str | os.PathLike[str] | None = None,
        *,
        on_alert: Callable[[Alert], object] | None = None,
        webhook: str | None = None,
        webhook_secret: Secrets | None = None,
        values: bool | None = None,
    ) -> None:
        self.ledger = shared_ledger(ledger)
        if on_alert is not None and not callable(on_alert):
            raise UsageError("on_alert is a function of one alert. A URL goes in webhook=.")
        if not isinstance(values, bool | None):
            raise UsageError(f"values must be True or False, or be left out; not {values!r}.")
        self._own_code_gets_values = values is not False
        self._others_get_values = values is True
        self._destinations: dict[str, Callable[[Alert], object]] = {"log": _log}
        if on_alert is not None:
            self._destinations["callback"] = on_alert
        if webhook:
            self._destinations["webhook"] = AlertWebhook(webhook, webhook_secret)

    async def acheck(self) -> list[Alert]:
        """Read the new lookups, and deliver the alerts that are due. Returns those that it delivered.

        Raises `DeliveryError` if one did not arrive, after trying all the others.
        """
        await self.ledger.lookups.study_new(streams.study)
        delivered: dict[str, Alert] = {}
        failures: list[DeliveryError] = []
        for destination in self._destinations:
            delivered |= {alert.id: alert for alert in await self._deliver(destination, failures)}
        if failures:
            raise failures[0]
        return list(delivered.values())

    async def arun(self, *, every: float = 10) -> None:
        """Check every so many seconds until cancelled. A failed check is logged, and tried again."""
        if not 0 < every < float("inf"):
            raise UsageError(f"The time between checks is a number of seconds above 0, not {every}.")
        while True:
            try:
                await self.acheck()
            except GroundcallError as error:
                log.error("%s", error, exc_info=error.__cause__ if isinstance(error, DeliveryError) else None)
            await asyncio.sleep(every)

    check = blocking(acheck)
    run = blocking(arun)

    async def _deliver(self, destination: str, failures: list[DeliveryError]) -> list[Alert]:
        """Returns the alerts that arrived, and adds to `failures` for those that did not."""
        delivered = []
        gets_values = self._own_code_gets_values if destination == "callback" else self._others_get_values

        async def send(body: str) -> bool:
            bare = decode(body)
            full = await threaded(with_values)(self.ledger, bare) if self._own_code_gets_values else bare
            try:
                await self._send(destination, full if gets_values else bare)
            except DeliveryError as error:
                failures.append(error)
                return False
            delivered.append(full)
            return True

        await self.ledger.alerts.deliver(destination, send)
        return delivered

    async def _send(self, destination: str, alert: Alert) -> None:
        try:
            async with asyncio.timeout(_DELIVERY_SECONDS):
                await call_with(self._destinations[destination], alert)
        except Exception as error:
            # The user's own exception is chained for its traceback. Ours is said in full.
            theirs = None if isinstance(error, DeliveryError) else error
            cause = f"it raised {type(error).__name__}" if theirs is not None else error
            raise DeliveryError(
                f"The alert on {alert.tool}.{alert.argument} did not reach the {destination}: {cause}. "
                "It is kept, and the next check tries again."
            ) from theirs


def shared_ledger(ledger: Ledger | str | os.PathLike[str] | None) -> Ledger:
    if isinstance(ledger, Ledger):
        return ledger
    opened = Ledger(ledger)
    if opened.in_memory:  # A second one in memory would stay empty for ever.
        raise UsageError("There is no ledger to read. Pass the application's, or set GROUNDCALL_LEDGER.")
    return opened


def _log(alert: Alert) -> None:
    log.warning("%s", alert, extra={"alert": alert})
