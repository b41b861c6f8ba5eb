"""Telling the ledger of a new `Limit`. The calls that were made before it was declared count too."""

from collections.abc import Callable

import msgspec
import sqlalchemy as sa

from groundcall.core.jsontext import digest
from groundcall.ledger import calls, tables, totals
from groundcall.ledger.database import Database, Statement, Transaction
from groundcall.ledger.records import Call, Counter

_BATCH = 500
_counters, _calls, _named = tables.counters.c, tables.calls.c, sa.bindparam
_this = (_counters.tool == _named("of_tool")) & (_counters.id == _named("counter"))
_ADD = Statement(lambda insert: insert(tables.counters).on_conflict_do_nothing())
_PROGRESS = Statement(lambda _: sa.select(_counters.counted_to).where(_this))
_ADVANCE = Statement(
    lambda _: sa.update(tables.counters).where(_this).values(counted_to=_named("counted_to"))
)
_NEXT_CALLS = Statement(
    lambda _: (
        sa.select(_calls.body)
        .where(_calls.tool == _named("tool"), _calls.id > _named("after"))
        .order_by(_calls.id)
        .limit(_BATCH)
        .with_for_update()
    )
)


def is_ready(transaction: Transaction, tool: str, counter: Counter) -> bool:
    return _progress(transaction, tool, counter) == [None]


def declare(database: Database, tool: str, counter: Counter, identify: Callable[[Call], Call]) -> None:
    """Returns once every earlier call is counted. Any number of processes may do this at once."""
    body, counter_id = _body(counter), digest(_body(counter))
    this = {"of_tool": tool, "counter": counter_id}

    def count_some(transaction: Transaction) -> bool:
        transaction.exclude_others()
        (after,) = _progress(transaction, tool, counter)
        if after is None:
            return False
        page = [calls.decode(body) for (body,) in transaction.rows(_NEXT_CALLS, tool=tool, after=after)]
        for call in page:
            if call.status in totals.COUNTED:
                totals.count(transaction, identify(call), [counter])
        has_more = len(page) == _BATCH
        transaction.execute(_ADVANCE, **this, counted_to=page[-1].id if has_more else None)
        return has_more

    # Committed first, so that a call which starts while the earlier ones are counted counts itself.
    database.write(lambda t: t.execute(_ADD, tool=tool, id=counter_id, body=body, counted_to=""))
    while database.write(count_some):
        pass


def _progress(transaction: Transaction, tool: str, counter: Counter) -> list[str | None]:
    rows = transaction.rows(_PROGRESS, of_tool=tool, counter=digest(_body(counter)))
    return [counted_to for (counted_to,) in rows]


def _body(counter: Counter) -> str:
    return msgspec.json.encode(counter).decode()
