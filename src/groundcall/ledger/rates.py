"""Counting lookups, and the resolution failure rate that the tallies give."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, Self

import msgspec
import sqlalchemy as sa

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import storable
from groundcall.ledger import tables
from groundcall.ledger.records import Call
from groundcall.ledger.transaction import Insert, Statement, Transaction

DIMENSIONS = tables.DIMENSIONS
"""What a rate can be narrowed or grouped by."""

_HOUR, _DAY, _EVER = 1, 24, 0
_PERIODS = {"hour": _HOUR, "day": _DAY}

_tallies = tables.tallies
_COUNT = Statement(
    lambda insert: insert(_tallies).on_conflict_do_update(
        index_elements=_tallies.primary_key.columns,
        set_={"count": _tallies.c["count"] + sa.bindparam("more")},
    )
)
_NOTE_SETUP = Statement(lambda insert: insert(tables.setups).on_conflict_do_nothing())
_LOG = Insert(tables.lookups)
_KEY, _SETUP = _tallies.primary_key.columns.keys(), tables.setups.primary_key.columns.keys()


class Rate(float):
    """Failed lookups over identifiers that were looked up. Outages and rechecks are left out.

    A low rate means little if few identifiers are looked up, so `unverified_share` stands beside it.
    """

    failed: int
    looked_up: int
    unverified: int
    identifiers: int
    outages: int
    outcomes: Mapping[str, int]

    def __new__(cls, outcomes: Mapping[str, int]) -> Self:
        counts = Counter(outcomes)
        failed = counts["unresolved"] + counts["ambiguous"]
        looked_up = failed + counts["resolved"]
        rate = super().__new__(cls, failed / looked_up if looked_up else 0.0)
        rate.failed, rate.looked_up, rate.outages = failed, looked_up, counts["outage"]
        rate.unverified = counts["unverified"] + counts["unmentioned"]
        rate.identifiers = counts.total() - rate.outages
        rate.outcomes = counts
        return rate

    def __getnewargs__(self) -> tuple[Any]:
        return (self.outcomes,)

    @classmethod
    def of(cls, parts: Iterable["Rate"]) -> Self:
        """The rate of several groups together."""
        outcomes: Counter[str] = Counter()
        for part in parts:
            outcomes.update(part.outcomes)
        return cls(outcomes)

    @property
    def unverified_share(self) -> float:
        return self.unverified / self.identifiers if self.identifiers else 0.0

    def __repr__(self) -> str:
        unverified = f"{self.unverified} of {self.identifiers} unverified"
        return f"Rate({self.failed} of {self.looked_up} failed, {unverified})"


class Counted(msgspec.Struct, frozen=True):
    """What is counted of a new call. It holds none of the call's values."""

    call: str
    conversation: str
    at: float
    tool: str
    model: str
    prompt_version: str
    tool_version: str
    lookups: Sequence[tuple[str, str, str]]
    """The argument, source and outcome of each."""

    @classmethod
    def of(cls, call: Call) -> Self:
        lookups = [(lookup.argument, lookup.source, lookup.outcome) for lookup in call.lookups]
        setup = (storable(call.tool), call.model, call.prompt_version, call.tool_version)
        return cls(call.id, call.conversation, call.created_at.timestamp(), *setup, lookups)


def count(transaction: Transaction, new_calls: Sequence[Counted]) -> None:
    """Add new calls to the log of lookups, and to the tallies."""
    transaction.execute_many(_LOG, [row for call in new_calls for row in _log_rows(call)])
    _tally(transaction, new_calls)


def _log_rows(call: Counted) -> list[dict[str, Any]]:
    """Only what was looked up can drift."""
    return [
        {**msgspec.structs.asdict(call), "argument": argument, "source": source, "outcome": outcome}
        for argument, source, outcome in call.lookups
        if outcome in ("resolved", "unresolved", "ambiguous")
    ]


def _tally(transaction: Transaction, new_calls: Iterable[Counted]) -> None:
    hourly: Counter[tuple[Any, ...]] = Counter()
    setups: dict[tuple[str, ...], float] = {}
    for call in new_calls:
        if call.tool_version:
            setups.setdefault((call.tool, call.model, call.prompt_version, call.tool_version), call.at)
        for argument, source, outcome in call.lookups:
            hourly[
                int(call.at // 3600), call.tool, argument, source, call.model, call.prompt_version, outcome
            ] += 1
    counts: Counter[tuple[Any, ...]] = Counter()
    for (hour, *key), number in hourly.items():
        for period in ((_HOUR, hour), (_DAY, hour - hour % _DAY), (_EVER, 0)):
            counts[*period, *key] += number
    # Sorted, so that two transactions never wait for each other's rows.
    rows = [dict(zip(_SETUP, key, strict=True), at=at) for key, at in sorted(setups.items())]
    transaction.execute_many(_NOTE_SETUP, rows)
    rows = [dict(zip(_KEY, key, strict=True), count=n, more=n) for key, n in sorted(counts.items())]
    transaction.execute_many(_COUNT, rows)


def grouped(
    transaction: Transaction, by: Sequence[str], since: datetime | None, where: Mapping[str, str]
) -> dict[tuple[Any, ...], Rate]:
    """An `hour` or a `day` in `by` is a number of them since 1970, in UTC."""
    by = [by] if isinstance(by, str) else by
    for names, known in ((by, (*DIMENSIONS, *_PERIODS)), (where, DIMENSIONS)):
        if unknown := [name for name in names if name not in known]:
            raise UsageError(f"Lookups are not counted by '{unknown[0]}'. Use: {', '.join(known)}.")
    keys = [*(_tallies.c["hour" if name in _PERIODS else name] for name in by), _tallies.c.outcome]
    query = sa.select(*keys, sa.func.sum(_tallies.c["count"])).filter_by(**where).group_by(*keys)
    spans = [_PERIODS.get(name) for name in by]
    groups: dict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
    for rows in _covering(by, since):
        for *parts, outcome, count in transaction.connection.execute(query.where(rows)):
            group = tuple(part // span if span else part for part, span in zip(parts, spans, strict=True))
            groups[group][outcome] += int(count)
    return {group: Rate(outcomes) for group, outcomes in sorted(groups.items())}


def _covering(by: Sequence[str], since: datetime | None) -> list[sa.ColumnElement[bool]]:
    """The fewest tallies that hold the answer."""
    span, hour = _tallies.c.span, _tallies.c.hour
    first = int(since.timestamp() // 3600) if since else 0
    if "hour" in by:
        return [(span == _HOUR) & (hour >= first)]
    if since is None and "day" not in by:
        return [span == _EVER]
    midnight = first + -first % _DAY
    return [(span == _HOUR) & (hour >= first) & (hour < midnight), (span == _DAY) & (hour >= midnight)]
