"""An alert: what it says, and the text that the ledger keeps of it."""

from datetime import datetime

import msgspec
from msgspec.structs import replace

from groundcall.core.jsontext import JsonObject
from groundcall.ledger.ledger import Ledger
from groundcall.watch.trend import Change

FAILED = ("unresolved", "ambiguous")
_LONGEST_VALUE = 80


class Example(msgspec.Struct, frozen=True):
    """One of the failed lookups behind an alert."""

    call: str
    value: str | None = None
    """What the model supplied. None once the call has been purged, or where values are withheld."""


class Alert(msgspec.Struct, frozen=True, kw_only=True, tag_field="format", tag=1):
    """Lookups of one argument have started to fail more often."""

    id: str
    tool: str
    argument: str
    source: str
    since: datetime
    """When the climb most likely began."""
    at: datetime
    """When the lookup that settled it was made."""
    baseline: float
    recent: float
    """The failure rate before `since`, and from then on. A conversation's repeated failures count once."""
    lookups: int
    """How many `recent` is taken from."""
    examples: tuple[Example, ...] = ()
    changes: tuple[Change, ...] = ()
    """What changed around `since`."""

    def __str__(self) -> str:
        text = (
            f"Lookups of {self.tool}.{self.argument} in '{self.source}' are failing: {self.recent:.1%} of "
            f"{self.lookups:,} since {_time(self.since)}, up from {self.baseline:.1%}."
        )
        if self.examples:
            shown = (
                example.call if example.value is None else repr(example.value) for example in self.examples
            )
            text += f" Examples: {', '.join(shown)}."
        if not self.changes:
            return f"{text} No prompt, model or tool definition changed then, so check the data."
        return " ".join([text, *(f"At {_time(change.at)} {change}." for change in self.changes)])

    def to_dict(self) -> JsonObject:
        """As JSON, with the sentence in `text`."""
        return {**msgspec.json.decode(msgspec.json.encode(self)), "text": str(self)}


def _time(at: datetime) -> str:
    return f"{at:%Y-%m-%d %H:%M} UTC"


def alerts(ledger: Ledger, *, since: datetime | None = None, limit: int = 100) -> list[Alert]:
    """The alerts that a watcher has raised at `since` or later, newest first, and at most `limit`."""
    start = since.timestamp() if since else 0
    found = map(decode, ledger.alerts.bodies(limit=limit))
    return [with_values(ledger, alert) for alert in found if alert.at.timestamp() >= start]


decode = msgspec.json.Decoder(Alert).decode


def encode(alert: Alert) -> str:
    return msgspec.json.encode(alert).decode()


def with_values(ledger: Ledger, alert: Alert) -> Alert:
    """The alert with what the model supplied in each example. It is stored with the calls' ids alone."""
    calls = ledger.queries.calls_by_id(example.call for example in alert.examples)

    def value(call_id: str) -> str | None:
        for lookup in calls[call_id].lookups if call_id in calls else ():
            if lookup.argument == alert.argument and lookup.outcome in FAILED:
                return lookup.value[:_LONGEST_VALUE]
        return None

    return replace(alert, examples=tuple(Example(e.call, value(e.call)) for e in alert.examples))
