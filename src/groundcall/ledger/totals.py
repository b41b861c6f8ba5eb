"""The running totals behind `Limit`, kept as calls start so that reading one costs the same at any age.

A *counter* says what to add up for a tool. It is stored in the ledger, so every process counts, even one
whose code does not have the limit yet. A *total* is a counter's sum for one record or tenant. Each call's
share of it is a row of *amounts*, by which it is taken off again if the call fails or leaves the window.
"""

import decimal
import itertools
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any, NamedTuple

import msgspec
import sqlalchemy as sa

from groundcall.core.jsontext import digest
from groundcall.core.states import Status
from groundcall.ledger import tables
from groundcall.ledger.database import Statement, Transaction
from groundcall.ledger.records import Call, Counter, Total

COUNTED = frozenset({Status.RUNNING, Status.UNKNOWN, Status.OK})
"""The effect has happened, or may have."""

# Wide enough to add and take off any real amount exactly, and still quick for an absurd one.
_EXACT = decimal.Context(prec=400, traps=[])
_LARGEST = Decimal("1e100")

_counters, _totals, _amounts, _named = tables.counters, tables.totals, tables.amounts, sa.bindparam
_this_total = _totals.c.key == _named("total")
_COUNTERS = Statement(lambda _: sa.select(_counters.c.body).where(_counters.c.tool == _named("tool")))
_OPEN = Statement(lambda insert: insert(_totals).on_conflict_do_nothing())
_is_old = _amounts.c.until <= _named("now")
_has_old = sa.exists().where(_amounts.c.total == _named("total"), _is_old)
_READ = Statement(
    lambda _: sa.select(_totals.c.sum, _totals.c.unclear, _has_old).where(_this_total).with_for_update()
)
_WRITE = Statement(
    lambda _: sa.update(_totals).where(_this_total).values(sum=_named("sum"), unclear=_named("unclear"))
)
_DROP = Statement(lambda _: sa.delete(_totals).where(_this_total))
_NOTE = Statement(lambda insert: insert(_amounts).on_conflict_do_nothing())
_TOTALS_OF_CALL = Statement(lambda _: sa.select(_amounts.c.total).where(_amounts.c.call == _named("call")))
_of_total = sa.delete(_amounts).where(_amounts.c.total == _named("total")).returning(_amounts.c.amount)
_TAKE_CALL = Statement(lambda _: _of_total.where(_amounts.c.call == _named("call")))
_TAKE_OLD = Statement(lambda _: _of_total.where(_is_old))

_decode_counter = msgspec.json.Decoder(Counter).decode


class _Sum(NamedTuple):
    total: Decimal = Decimal(0)
    unclear: int = 0
    """How many of its amounts cannot be told."""
    has_old: bool = False
    """Some of them have left their window."""


def shares(counter: Counter, call: Call) -> dict[str, Decimal | None]:
    """What the call adds, by the key of each total. Empty if it lacks what the counter goes by.

    An amount of None cannot be told, as when `amount=None` means "all of it".
    """
    owners = [
        *([_scope_owner(call, key)] if call.scope.get(key) is not None else [] for key in counter.scope_keys),
        *(
            _subjects(call, path, source)
            for path, source in zip(counter.parameters, counter.sources, strict=True)
        ),
    ]
    amount = _amount(counter, call)
    heading = [counter.name, counter.argument is None, counter.window]
    return {digest([*heading, *sorted(owner)]): amount for owner in itertools.product(*owners)}


def _scope_owner(call: Call, key: str) -> str:
    return f"{key}={call.scope[key]}"  # As text, since tenant 17 and tenant "17" are one.


def _subjects(call: Call, path: str, source: str) -> set[str]:
    """By the counter's own name for the source, so that a rename which is rolled back loses no call."""
    of_path = [lookup for lookup in call.lookups if lookup.argument.removesuffix("[]") == path]
    return {f"{source} {lookup.subject}" for lookup in of_path if lookup.subject}


def _amount(counter: Counter, call: Call) -> Decimal | None:
    if counter.argument is None:
        return Decimal(1)
    amount = _EXACT.create_decimal(str(call.arguments.get(counter.argument)))
    if not amount.is_finite() or amount > _LARGEST:
        return None
    return max(amount, Decimal(0))


def plus(total: Decimal | None, amount: Decimal | None) -> Decimal | None:
    """Unclear if either is."""
    return None if total is None or amount is None else _EXACT.add(total, amount)


def read(transaction: Transaction, keys: Iterable[str]) -> dict[str, Decimal | None]:
    """Each total as it stands, locked until the transaction ends. None while it has an unclear amount."""
    found: dict[str, Decimal | None] = {}
    for key in sorted(keys):
        stored = _locked(transaction, key) or _Sum()
        if stored.has_old:
            stored = _take_off(transaction, key, stored, _TAKE_OLD, now=transaction.now)
        found[key] = None if stored.unclear else stored.total
    return found


def brought_up_to_date(transaction: Transaction, call: Call) -> tuple[Total, ...]:
    """A waiting call's `totals` as they stand now. Of a limit with one for each record, the highest."""
    counters, found = _counters_of(transaction, call.tool), []
    for total in call.totals:
        own = [counter for counter in counters if _is_behind(counter, total, call.tool)]
        amounts = {key: amount for counter in own for key, amount in shares(counter, call).items()}
        sums = [plus(so_far, amounts[key]) for key, so_far in read(transaction, amounts).items()]
        known = [each for each in sums if each is not None]
        highest = max(known) if known and known == sums else None
        found.append(msgspec.structs.replace(total, total=highest))
    return tuple(dict.fromkeys(found))


def _is_behind(counter: Counter, total: Total, tool: str) -> bool:
    """Whether one `Limit` gave both. Without a `name`, it calls each after its argument."""
    is_unnamed = counter.name == f"{tool} {counter.argument}"
    return (
        total.name == ((counter.argument or "calls") if is_unnamed else counter.name)
        and set(total.per) == {*counter.parameters, *counter.scope_keys}
        and counter.window == (total.within.total_seconds() if total.within else None)
    )


def foresee_counting(transaction: Transaction, tool: str) -> None:
    transaction.foresee(_COUNTERS, tool=tool)


def _counters_of(transaction: Transaction, tool: str) -> list[Counter]:
    return [_decode_counter(body) for (body,) in transaction.rows(_COUNTERS, tool=tool)]


def count(transaction: Transaction, call: Call, counters: Sequence[Counter] | None = None) -> None:
    """Add a call that has started: to `counters`, or to all of its tool's. Counting twice does nothing."""
    if counters is None:
        counters = _counters_of(transaction, call.tool)
    started = (call.started_at or call.created_at).timestamp()
    entries: dict[str, tuple[Decimal | None, float | None]] = {}
    for counter in counters:
        until = None if counter.window is None else started + counter.window
        if until is None or until > transaction.now:
            entries |= {key: (amount, until) for key, amount in shares(counter, call).items()}
    # Sorted, so that two transactions never wait for each other's rows.
    for key, (amount, until) in sorted(entries.items()):
        add(transaction, key, call.id, amount, until)


def add(transaction: Transaction, key: str, entry: str, amount: Decimal | None, until: float | None) -> None:
    """Add an amount that can be taken off again by its `entry`, and that counts `until` then."""
    total, unclear, _ = _opened(transaction, key)
    text = None if amount is None else str(amount)
    if transaction.changed(_NOTE, call=entry, total=key, amount=text, until=until):
        total = _EXACT.add(total, amount or 0)
        transaction.execute(_WRITE, total=key, sum=str(total), unclear=unclear + (amount is None))


def add_for_good(transaction: Transaction, key: str, amount: Decimal) -> None:
    total, unclear, _ = _opened(transaction, key)
    transaction.execute(_WRITE, total=key, sum=str(_EXACT.add(total, amount)), unclear=unclear)


def _locked(transaction: Transaction, key: str) -> _Sum | None:
    rows = transaction.rows(_READ, total=key, now=transaction.now)
    return next((_Sum(Decimal(total), unclear, bool(has_old)) for total, unclear, has_old in rows), None)


def _opened(transaction: Transaction, key: str) -> _Sum:
    while True:  # Another transaction can drop an empty total between these two.
        transaction.execute(_OPEN, key=key, sum="0", unclear=0)
        if stored := _locked(transaction, key):
            return stored


def uncount(transaction: Transaction, call: Call) -> None:
    """Take off a call that turned out to have had no effect."""
    for (key,) in sorted(transaction.rows(_TOTALS_OF_CALL, call=call.id)):
        if stored := _locked(transaction, key):
            _take_off(transaction, key, stored, _TAKE_CALL, call=call.id)


def _take_off(transaction: Transaction, key: str, stored: _Sum, take: Statement, **values: Any) -> _Sum:
    """Remove the amounts that `take` picks from a total that is locked. Gives what is left."""
    total, unclear, _ = stored
    taken = transaction.rows(take, total=key, **values)
    for (amount,) in taken:
        total = _EXACT.subtract(total, Decimal(amount or 0))
        unclear -= amount is None
    if taken and (total or unclear):
        transaction.execute(_WRITE, total=key, sum=str(total), unclear=unclear)
    elif taken:
        transaction.execute(_DROP, total=key)
    return _Sum(total, unclear)
