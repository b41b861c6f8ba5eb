"""Which prompt version and model each tool's lookups were made under, in the order of time.

The newest come from the log of lookups, one by one. The rest come from the tallies, by the hour or the day,
so the cost does not grow with the traffic.
"""

from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from groundcall.ledger import tables
from groundcall.ledger.database import Transaction

_ONE_BY_ONE = 1000
_HOUR, _DAY = 1, 24
_BY_HOUR_FOR, _LOOK_BACK = 8 * _DAY, 7 * _DAY


class Use(NamedTuple):
    at: float
    """When the lookup was made, or the start of its hour or day."""
    tool: str
    prompt_version: str | None
    model: str | None
    """Each is None for an hour or a day that had several, in an order that is not known."""
    lookups: int


def in_use(transaction: Transaction, since: datetime) -> list[Use]:
    """They begin a week before `since`, to show what was in use then."""
    log = tables.lookups.c
    query = sa.select(log.at, log.tool, log.prompt_version, log.model).order_by(log.id.desc())
    newest = [Use._make([*row, 1]) for row in transaction.connection.execute(query.limit(_ONE_BY_ONE))][::-1]

    start, now = int(since.timestamp() // 3600), int(transaction.now // 3600)
    span = _HOUR if now - start <= _BY_HOUR_FOR else _DAY
    end = int(newest[0].at // 3600) if newest else now + span
    # Where the log's part begins in the middle of a period's lookups, that period is counted too.
    end += -(end % span) + (span if len(newest) == _ONE_BY_ONE else 0)
    midnight = start - start % _DAY
    before = _tallied(transaction, _DAY, midnight - _LOOK_BACK, min(midnight, end - end % _DAY))
    return [*before, *_tallied(transaction, span, midnight, end), *newest]


def _tallied(transaction: Transaction, span: int, start: int, end: int) -> list[Use]:
    """`start` and `end` are hours since 1970."""
    tallies = tables.tallies.c
    query = sa.select(
        tallies.hour * 3600.0,
        tallies.tool,
        _if_only_one(tallies.prompt_version),
        _if_only_one(tallies.model),
        sa.cast(sa.func.sum(tallies["count"]), sa.BigInteger),
    )
    query = query.where(tallies.span == span, tallies.hour >= start, tallies.hour < end)
    query = query.group_by(tallies.hour, tallies.tool).order_by(tallies.hour, tallies.tool)
    return list(map(Use._make, transaction.connection.execute(query)))


def _if_only_one(column: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    return sa.case((sa.func.min(column) == sa.func.max(column), sa.func.min(column)))
