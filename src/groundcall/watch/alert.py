"""Alerts, and how the ledger keeps them."""

from datetime import datetime

import msgspec
import sqlalchemy as sa
from msgspec.structs import replace

from groundcall.core.jsontext import JsonObject
from groundcall.ledger import calls, tables
from groundcall.ledger.database import Statement, Transaction
from groundcall.ledger.ledger import Ledger
from groundcall.watch.trend import Change

FAILED = ("unresolved", "ambiguous")
_LONGEST_VALUE = 80
_MARK = Statement(lambda insert: insert(tables.deliveries).on_conflict_do_nothing())


class Example(msgspec.Struct, frozen=True):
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
    """The alerts that a watcher has raised, newest first."""
    query = sa.select(tables.alerts.c.body).order_by(tables.alerts.c.id.desc()).limit(limit)

    def read(transaction: Transaction) -> list[Alert]:
        found = map(decode, transaction.connection.scalars(query).all())
        start = since.timestamp() if since else 0
        return [with_values(alert, transaction) for alert in found if alert.at.timestamp() >= start]

    return ledger.database.read(read)


decode = msgspec.json.Decoder(Alert).decode


def insert(transaction: Transaction, alert: Alert) -> None:
    body = msgspec.json.encode(alert).decode()
    transaction.connection.execute(tables.alerts.insert().values(id=alert.id, body=body))


def due(destination: str, transaction: Transaction) -> list[Alert]:
    """Those that this destination has not had, oldest first."""
    kept, deliveries = tables.alerts.c, tables.deliveries.c
    delivered = sa.exists().where(deliveries.alert == kept.id, deliveries.destination == destination)
    bodies = transaction.connection.scalars(sa.select(kept.body).where(~delivered).order_by(kept.id))
    return [decode(body) for body in bodies]


def mark(destination: str, alert: Alert, transaction: Transaction) -> None:
    transaction.execute(_MARK, alert=alert.id, destination=destination)


def with_values(alert: Alert, transaction: Transaction) -> Alert:
    def value(call_id: str) -> str | None:
        call = calls.find(transaction, call_id)
        for lookup in call.lookups if call else ():
            if lookup.argument == alert.argument and lookup.outcome in FAILED:
                return lookup.value[:_LONGEST_VALUE]
        return None

    return replace(alert, examples=tuple(Example(e.call, value(e.call)) for e in alert.examples))
