"""From a detector's climb to an alert: when it began, and what changed then."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from groundcall.core.ids import new_id
from groundcall.ledger import tables
from groundcall.ledger.calls import moment
from groundcall.ledger.database import Transaction
from groundcall.watch.alert import Alert, Example
from groundcall.watch.drift import Drift
from groundcall.watch.trend import KINDS, Change, first_uses

Key = tuple[str, str, str]
"""A tool, its argument and that argument's source."""

_EXAMPLES = 3
_MOST_CHANGES = 10
_DOUBT = 10
"""The true start may lie as far before the estimate as it takes the new rate to fail this many times."""
_USUAL = 100
"""So many lookups before that show what was in use."""
_LEAD_SECONDS = 600
"""Another tool's result is read some turns before it leads to a failure."""


class Failure(NamedTuple):
    number: int
    """Among its stream's observations."""
    lookup: int
    at: float
    call: str
    who: str
    """A digest of the conversation's id."""


def explain(transaction: Transaction, key: Key, drift: Drift, climb: Sequence[Failure]) -> Alert:
    tool, argument, source = key
    since, at = min(failure.at for failure in climb), max(failure.at for failure in climb)
    first, last = min(failure.lookup for failure in climb), max(failure.lookup for failure in climb)
    doubt = round(_DOUBT / drift.recent)

    lookups = tables.lookups.c
    # Whatever the argument's name, since renaming it is one of the changes to find.
    query = sa.select(*lookups["at", "outcome", *KINDS]).where(lookups.tool == tool, lookups.source == source)
    execute = transaction.connection.execute
    earlier = execute(query.where(lookups.id < first).order_by(lookups.id.desc()).limit(doubt + _USUAL)).all()
    during = execute(query.where(lookups.id.between(first, last)).order_by(lookups.id).limit(10_000)).all()
    usual, around = earlier[doubt:] or earlier[-1:], [*reversed(earlier[:doubt]), *during]

    start = min([since, *(row.at for row in around)]) - _LEAD_SECONDS
    own = _own_changes(tool, usual, around) if usual else _first_call(transaction, tool, start)
    others = (
        c for c in first_uses(transaction) if c.tool not in (None, tool) and start <= c.at.timestamp() <= at
    )
    return Alert(
        id=new_id("alert"),
        tool=tool,
        argument=argument,
        source=source,
        since=moment(since),
        at=moment(at),
        baseline=drift.baseline,
        recent=drift.recent,
        lookups=drift.ago,
        examples=tuple(Example(failure.call) for failure in climb[-_EXAMPLES:]),
        changes=tuple(sorted([*own, *others][:_MOST_CHANGES], key=lambda change: change.at)),
    )


def _own_changes(tool: str, usual: Sequence[Any], around: Sequence[Any]) -> Iterator[Change]:
    """Read from the lookups themselves, which also show a rollback. `usual` is newest first."""
    for kind in KINDS:
        new = {getattr(row, kind) for row in around if row.outcome != "resolved"}
        new -= {getattr(row, kind) for row in usual}
        for row in around:
            if (value := getattr(row, kind)) in new:
                new.remove(value)
                whose = tool if kind == "tool_version" else None
                yield Change(moment(row.at), kind, getattr(usual[0], kind), value, whose)


def _first_call(transaction: Transaction, tool: str, start: float) -> Iterator[Change]:
    setups = tables.setups
    first = transaction.connection.execute(
        sa.select(setups).filter_by(tool=tool).order_by(setups.c.at)
    ).first()
    if first and first.at >= start:
        yield Change(moment(first.at), "tool_version", "", first.tool_version, tool)
