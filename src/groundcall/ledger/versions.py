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


class Use(NamedTuple):
    at: float
    """When the lookup was made, or the start of its hour or day."""
    tool: str
    prompt_version: str
    model: str
    lookups: int


def in_use(transaction: Transaction, since: datetime, *, by_hour: bool) -> list[Use]:
    log, tallies = tables.lookups.c, tables.tallies.c
    query = sa.select(log.at, log.tool, log.prompt_version, log.model).order_by(log.id.desc())
    newest = sorted(Use(*row, 1) for row in transaction.connection.execute(query.limit(_ONE_BY_ONE)))

    span = 1 if by_hour else 24
    # The period in which the log's part begins is counted whole, and so is taken for mixed if it was.
    last_hour = int((newest[0].at if newest else transaction.now) // 3600)
    keys = [tallies.hour, tallies.tool, tallies.prompt_version, tallies.model]
    counted = sa.select(*keys, sa.func.sum(tallies["count"])).group_by(*keys).order_by(*keys)
    counted = counted.where(
        tallies.span == span, tallies.hour.between(int(since.timestamp() // 3600), last_hour)
    )
    earlier = [
        Use(hour * 3600.0, tool, prompt_version, model, int(count))
        for hour, tool, prompt_version, model, count in transaction.connection.execute(counted)
    ]
    return earlier + [use for use in newest if use.at >= since.timestamp()]
