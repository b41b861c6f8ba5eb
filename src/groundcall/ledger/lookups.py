"""The log of lookups, as a watcher reads it, and what watchers have learned from it so far.

A batch is studied in a read, and the findings are saved only if no other watcher has saved meanwhile. So
no watcher holds up the application's writes, and each lookup is counted once.
"""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from groundcall.core.jsontext import dumps, loads
from groundcall.ledger import alerts, journal, tables
from groundcall.ledger.database import Database, Statement, Transaction

BATCH = 5000
_MOST_MISSING = 1000
_CURSOR = "cursor"

StreamKey = tuple[str, str, str]
"""A tool, its argument and that argument's source. Their lookups are one stream."""


class LoggedLookup(NamedTuple):
    id: int
    at: float
    call: str
    conversation: str
    outcome: str
    tool: str
    argument: str
    source: str


class LookupSetup(NamedTuple):
    """A lookup's outcome, and what was in use when it was made."""

    at: float
    outcome: str
    prompt_version: str
    model: str
    tool_version: str


class Setup(NamedTuple):
    """When a tool was first called under this prompt, model and definition."""

    at: float
    tool: str
    prompt_version: str
    model: str
    tool_version: str


@dataclass(frozen=True, slots=True)
class Findings:
    """What one batch taught. The ledger keeps the texts without reading them."""

    streams: Mapping[StreamKey, str]
    """The new state of each stream."""
    alerts: Mapping[str, str]
    """The body of each new alert, by its id."""


_watch, _lookups, _named = tables.watch, tables.lookups.c, sa.bindparam
_this = _watch.c.name == _named("which")
_READ = Statement(lambda _: sa.select(_watch.c.body).where(_this))
_CREATE = Statement(lambda insert: insert(_watch).on_conflict_do_nothing())
_SWAP = Statement(
    lambda _: sa.update(_watch).where(_this, _watch.c.body == _named("old")).values(body=_named("body"))
)
_SAVE = Statement(
    lambda insert: insert(_watch).on_conflict_do_update(index_elements=["name"], set_={"body": _named("new")})
)


class Background:
    """What a study may ask about while it has a batch. It serves only until the study returns."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def stream(self, key: StreamKey) -> str | None:
        """The state that was last saved for this stream."""
        return _saved(self._transaction, dumps(key))

    def stream_keys(self) -> list[StreamKey]:
        """Every stream that has a saved state."""
        query = sa.select(_watch.c.name).where(_watch.c.name != _CURSOR)
        return [tuple(loads(name)) for name in self._transaction.connection.scalars(query)]

    def before(self, tool: str, source: str, *, id: int, limit: int) -> list[LookupSetup]:
        """The tool's lookups in that source before the one with this id, newest first."""
        return self._of(tool, source, _lookups.id < id, order=_lookups.id.desc(), limit=limit)

    def between(self, tool: str, source: str, *, first: int, last: int, limit: int) -> list[LookupSetup]:
        """The tool's lookups in that source from the id `first` to `last`, oldest first."""
        return self._of(tool, source, _lookups.id.between(first, last), order=_lookups.id, limit=limit)

    def _of(
        self, tool: str, source: str, ids: sa.ColumnElement[bool], *, order: sa.ColumnElement[int], limit: int
    ) -> list[LookupSetup]:
        query = sa.select(*_lookups[LookupSetup._fields]).filter_by(tool=tool, source=source)
        rows = self._transaction.connection.execute(query.where(ids).order_by(order).limit(limit))
        return [LookupSetup._make(row) for row in rows]

    def setups(self) -> list[Setup]:
        """As `LookupLog.setups`."""
        return _setups(self._transaction)


Study = Callable[[Sequence[LoggedLookup], Background], Findings]
"""May be run again on the same batch, and its findings may be dropped, so it changes nothing."""


class LookupLog:
    """Reached as `ledger.lookups`."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def setups(self) -> list[Setup]:
        """Every setup that a tool has been called under, oldest first."""
        journal.catch_up(self._database)
        return self._database.read(_setups)

    async def study_new(self, study: Study) -> None:
        """Give `study` the lookups that no watcher has had, a batch at a time, and save its findings."""
        await self._database.in_turn(lambda: journal.catch_up(self._database))
        while progress := await self._database.aread(functools.partial(_study_next_batch, study)):
            is_saved = await self._database.awrite(functools.partial(_save, progress))
            if is_saved and not progress.is_full:
                return


class _Cursor(msgspec.Struct, tag_field="format", tag=1):
    last: int = 0
    missing: list[int] = []
    """Ids below `last` that had no row. PostgreSQL can commit a row after one with a higher id."""


@dataclass(frozen=True, slots=True)
class _Progress:
    old_cursor: str | None
    new_cursor: str
    findings: Findings
    is_full: bool


def _study_next_batch(study: Study, transaction: Transaction) -> _Progress | None:
    old = _saved(transaction, _CURSOR)
    cursor = msgspec.json.decode(old, type=_Cursor) if old else _Cursor()
    query = sa.select(*_lookups[LoggedLookup._fields]).order_by(_lookups.id)
    execute = transaction.connection.execute
    late = execute(query.where(_lookups.id.in_(cursor.missing))).all() if cursor.missing else []
    fresh = execute(query.where(_lookups.id > cursor.last).limit(BATCH)).all()
    if not late and not fresh:
        return None
    findings = study([LoggedLookup._make(row) for row in (*late, *fresh)], Background(transaction))
    moved = _moved(cursor, late=[row[0] for row in late], fresh=[row[0] for row in fresh])
    return _Progress(old, msgspec.json.encode(moved).decode(), findings, is_full=len(fresh) == BATCH)


def _moved(cursor: _Cursor, *, late: list[int], fresh: list[int]) -> _Cursor:
    last, missing = cursor.last, sorted({*cursor.missing} - {*late})
    for id in fresh:
        if id > last + 1:
            missing += range(last + 1, id)[-_MOST_MISSING:]
            # The oldest are from rollbacks and purges, and will never come.
            del missing[:-_MOST_MISSING]
        last = id
    return _Cursor(last, missing)


def _save(progress: _Progress, transaction: Transaction) -> bool:
    """False if another watcher got there first."""
    if progress.old_cursor is None:
        won = transaction.changed(_CREATE, name=_CURSOR, body=progress.new_cursor)
    else:
        won = transaction.changed(_SWAP, which=_CURSOR, old=progress.old_cursor, body=progress.new_cursor)
    if not won:
        return False
    states = progress.findings.streams.items()
    transaction.execute_many(_SAVE, [{"name": dumps(key), "body": body, "new": body} for key, body in states])
    alerts.insert(transaction, progress.findings.alerts)
    return True


def _saved(transaction: Transaction, name: str) -> str | None:
    return next((body for (body,) in transaction.rows(_READ, which=name)), None)


def _setups(transaction: Transaction) -> list[Setup]:
    query = sa.select(*tables.setups.c[Setup._fields]).order_by(tables.setups.c.at)
    return [Setup._make(row) for row in transaction.connection.execute(query)]
