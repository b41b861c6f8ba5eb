"""Feeding each argument's lookups to its own detector, whose state the ledger keeps.

Work is done in a read, and saved only if no other watcher has saved meanwhile. So no watcher holds up
the application's writes, and each lookup is counted once.
"""

from dataclasses import dataclass
from typing import Any

import msgspec
import sqlalchemy as sa

from groundcall.core.jsontext import JsonObject, digest, dumps, loads
from groundcall.ledger import tables
from groundcall.ledger.database import Statement, Transaction
from groundcall.tools.context import SHARED
from groundcall.watch import alert as stored
from groundcall.watch.alert import Alert
from groundcall.watch.causes import Failure, Key, explain
from groundcall.watch.drift import DriftDetector

BATCH = 5000
_MOST_MISSING = 1000
_MOST_FAILURES = 500
_REPEAT_SECONDS = 86_400
"""For this long, a conversation's further failures at an argument are the same confusion."""
_NOBODY = SHARED + digest({})
"""Calls with neither a conversation nor a scope. Nothing says that two of them are related."""
_CURSOR = "cursor"

_watch, _lookups, _named = tables.watch, tables.lookups, sa.bindparam
_this = _watch.c.name == _named("which")
_READ = Statement(lambda _: sa.select(_watch.c.body).where(_this))
_CREATE = Statement(lambda insert: insert(_watch).on_conflict_do_nothing())
_SWAP = Statement(
    lambda _: sa.update(_watch).where(_this, _watch.c.body == _named("old")).values(body=_named("body"))
)
_SAVE = Statement(
    lambda insert: insert(_watch).on_conflict_do_update(index_elements=["name"], set_={"body": _named("new")})
)
_ROWS = sa.select(*_lookups.c["id", "at", "call", "conversation", "outcome", "tool", "argument", "source"])


class _Cursor(msgspec.Struct, tag_field="format", tag=1):
    last: int = 0
    missing: list[int] = []
    """Ids below `last` that had no row. PostgreSQL can commit a row after one with a higher id."""


class _Saved(msgspec.Struct, tag_field="format", tag=1):
    detector: JsonObject
    count: int
    failures: list[Failure]


class _Stream:
    def __init__(
        self, detector: DriftDetector, count: int = 0, failures: list[Failure] | None = None
    ) -> None:
        self.detector, self.count, self.failures = detector, count, failures or []
        self._failed_at = {failure.who: failure.at for failure in self.failures}

    def observe(self, lookup: int, at: float, call: str, conversation: str, failed: bool) -> bool:
        if failed:
            who = digest(call if conversation == _NOBODY else conversation)[:12]
            if who in self._failed_at and at - self._failed_at[who] < _REPEAT_SECONDS:
                return False
            self._failed_at[who] = at
            self.failures.append(Failure(self.count, lookup, at, call, who))
        self.count += 1
        return self.detector.observe(failed)

    def saved(self) -> str:
        return _encode(_Saved(self.detector.state(), self.count, self.failures[-_MOST_FAILURES:]))


class _Streams(dict[Key, _Stream]):
    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def __missing__(self, key: Key) -> _Stream:
        if rows := self._transaction.rows(_READ, which=dumps(key)):
            saved = msgspec.json.decode(rows[0][0], type=_Saved)
            self[key] = _Stream(DriftDetector.from_state(saved.detector), saved.count, saved.failures)
        else:
            self[key] = _Stream(self._inherited(key))
        return self[key]

    def _inherited(self, key: Key) -> DriftDetector:
        """A renamed argument or tool has no past of its own, and would learn its failures as usual."""
        tool, _, source = key
        names = self._transaction.connection.scalars(sa.select(_watch.c.name).where(_watch.c.name != _CURSOR))
        kin = sorted(
            other for other in {*self, *(tuple(loads(n)) for n in names.all())} if other[2] == source
        )
        closest = max(kin, key=lambda other: (other[0] == tool, self[other].count), default=None)
        return self[closest].detector.successor() if closest else DriftDetector()


@dataclass(frozen=True, slots=True)
class Progress:
    """What one batch of lookups taught."""

    cursors: tuple[str | None, str]
    """As it was read, and as it is now."""
    streams: dict[str, str]
    alerts: list[Alert]
    is_full: bool

    def save(self, transaction: Transaction) -> bool:
        """False if another watcher got there first."""
        old, new = self.cursors
        if old is None:
            won = transaction.execute(_CREATE, name=_CURSOR, body=new)
        else:
            won = transaction.execute(_SWAP, which=_CURSOR, old=old, body=new)
        if won:
            transaction.execute_many(
                _SAVE, [{"name": n, "body": b, "new": b} for n, b in self.streams.items()]
            )
            for alert in self.alerts:
                stored.insert(transaction, alert)
        return bool(won)


def advance(transaction: Transaction) -> Progress | None:
    """Read the next lookups, if there are any. This changes nothing."""
    old = next((body for (body,) in transaction.rows(_READ, which=_CURSOR)), None)
    cursor = msgspec.json.decode(old, type=_Cursor) if old else _Cursor()
    execute, id = transaction.connection.execute, _lookups.c.id
    late = execute(_ROWS.where(id.in_(cursor.missing)).order_by(id)).all() if cursor.missing else []
    fresh = execute(_ROWS.where(id > cursor.last).order_by(id).limit(BATCH)).all()
    rows = [*late, *fresh]
    if not rows:
        return None
    streams, alerts = _Streams(transaction), []
    for lookup, at, call, conversation, outcome, tool, argument, source in rows:
        stream = streams[tool, argument, source]
        if stream.observe(lookup, at, call, conversation, outcome != "resolved") and stream.detector.drift:
            drift = stream.detector.drift
            climb = [failure for failure in stream.failures if failure.number >= stream.count - drift.ago]
            alerts.append(explain(transaction, (tool, argument, source), drift, climb))
    new = _encode(_moved(cursor, [row[0] for row in late], [row[0] for row in fresh]))
    saved = {dumps(key): stream.saved() for key, stream in streams.items()}
    return Progress((old, new), saved, alerts, len(fresh) == BATCH)


def _moved(cursor: _Cursor, late: list[int], fresh: list[int]) -> _Cursor:
    last, missing = cursor.last, sorted({*cursor.missing} - {*late})
    for id in fresh:
        if id > last + 1:
            missing += range(last + 1, id)[-_MOST_MISSING:]
            # The oldest are from rollbacks and purges, and will never come.
            del missing[:-_MOST_MISSING]
        last = id
    return _Cursor(last, missing)


def _encode(value: Any) -> str:
    return msgspec.json.encode(value).decode()
