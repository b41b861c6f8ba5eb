"""Reading and writing call rows, inside a transaction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec
import sqlalchemy as sa

from groundcall.core.errors import DecisionError, UsageError
from groundcall.core.jsontext import storable
from groundcall.core.states import MOVES, OPEN, Status
from groundcall.ledger import rates, tables
from groundcall.ledger.database import Statement, Transaction
from groundcall.ledger.records import Call, Move

_calls, _tags = tables.calls, tables.tags
_named = sa.bindparam


def inserting(table: sa.Table) -> Statement:
    columns = [c.name for c in table.columns if c is not table.autoincrement_column]
    return Statement(lambda insert: insert(table).inline().values({name: _named(name) for name in columns}))


_INSERT, _INSERT_TAG, _INSERT_LOOKUP = inserting(_calls), inserting(_tags), inserting(tables.lookups)
_SELECT = Statement(lambda _: sa.select(_calls.c.body).where(_calls.c.id == _named("call")))
_SELECT_TO_CHANGE = Statement(
    lambda _: sa.select(_calls.c.body).where(_calls.c.id == _named("call")).with_for_update()
)
_UPDATE = Statement(
    lambda _: (
        sa.update(_calls)
        .where(_calls.c.id == _named("call"))
        .values({name: _named(name) for name in ("status", "expires_at", "body")})
    )
)
_TAGGED = Statement(
    lambda _: (
        sa.select(_calls.c.body)
        .join_from(_tags, _calls, _calls.c.id == _tags.c.call)
        .where(_tags.c.name == _named("name"))
        .order_by(_tags.c.id.desc())
        .limit(_named("most", type_=sa.Integer))
    )
)

# JSON has no such types, and a running total needs its amounts back as Decimals.
_TYPES: dict[str, type] = {kind.__name__: kind for kind in (Decimal, datetime, date, time, UUID)}
_Path = list[str | int]


class _Body(msgspec.Struct, omit_defaults=True):
    call: Call
    types: list[tuple[str, _Path]] = []


_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder(_Body).decode


def _typed_paths(value: Any, path: _Path) -> Iterator[tuple[str, _Path]]:
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(child, dict | list):
            yield from _typed_paths(child, [*path, step])
        elif type(child).__name__ in _TYPES:
            yield type(child).__name__, [*path, step]


def decode(text: str) -> Call:
    body = _decode(text)
    for kind, (*parents, last) in body.types:
        holder: Any = body.call.arguments
        for step in parents:
            holder = holder[step]
        holder[last] = msgspec.convert(holder[last], _TYPES[kind])
    return body.call


def _columns(call: Call) -> dict[str, Any]:
    waiting = call.status in (Status.PENDING, Status.APPROVED)
    return {
        "status": call.status.value,
        "expires_at": call.expires_at.timestamp() if waiting and call.expires_at else None,
        "body": _encode(_Body(call, list(_typed_paths(call.arguments, [])))).decode(),
    }


@dataclass(frozen=True, slots=True)
class Entry:
    """A new call, with what its lookups are counted under."""

    call: Call
    model: str = ""
    prompt_version: str = ""
    tool_version: str = ""
    tags: tuple[str, ...] = ()


def insert(transaction: Transaction, entries: Sequence[Entry]) -> None:
    rows, lookups = [], []
    for entry in entries:
        call = entry.call
        where = {"conversation": call.conversation, "tool": storable(call.tool)}
        rows.append({"id": call.id, "turn": call.turn, "run": call.run, **where, **_columns(call)})
        at = call.created_at.timestamp()
        for lookup in call.lookups:
            key = (
                call.tool,
                lookup.argument,
                lookup.source,
                entry.model,
                entry.prompt_version,
                lookup.outcome,
            )
            # Only what was looked up can drift.
            if lookup.outcome in ("resolved", "unresolved", "ambiguous"):
                row = dict(zip((*tables.DIMENSIONS, "outcome"), key, strict=True))
                lookups.append(
                    {**row, **where, "at": at, "call": call.id, "tool_version": entry.tool_version}
                )
    transaction.execute_many(_INSERT, rows)
    transaction.execute_many(_INSERT_TAG, [{"name": n, "call": e.call.id} for e in entries for n in e.tags])
    transaction.execute_many(_INSERT_LOOKUP, lookups)
    rates.count(
        transaction, [rates.NewCall(e.call, e.model, e.prompt_version, e.tool_version) for e in entries]
    )


def tag(transaction: Transaction, call_id: str, names: Iterable[str]) -> None:
    transaction.execute_many(_INSERT_TAG, [{"name": name, "call": call_id} for name in names])


def tagged(transaction: Transaction, name: str, most: int = 2**31 - 1) -> list[Call]:
    """Newest first."""
    return [decode(body) for (body,) in transaction.rows(_TAGGED, name=name, most=most)]


def latest(transaction: Transaction, name: str, wanted: Callable[[Call], object]) -> Call | None:
    """The newest call with this tag that is `wanted`, reading little more than it takes to find it."""
    most = 1
    while True:
        found = tagged(transaction, name, most)
        if (call := next(filter(wanted, found), None)) or len(found) < most:
            return call
        most *= 8


def find(transaction: Transaction, call_id: str, *, to_change: bool = False) -> Call | None:
    rows = transaction.rows(_SELECT_TO_CHANGE if to_change else _SELECT, call=storable(call_id))
    return decode(rows[0][0]) if rows else None


def get(transaction: Transaction, call_id: str, *, to_change: bool = False) -> Call:
    call = find(transaction, call_id, to_change=to_change)
    if call is None:
        raise UsageError(
            f"The ledger has no call '{call_id}'. Check the id, and that this is the right ledger."
        )
    return call


def move(
    transaction: Transaction,
    call: Call,
    status: Status,
    *,
    by: str | None = None,
    reason: str = "",
    **changes: Any,
) -> Call:
    """The only way that a stored call changes. `call` was read with `to_change` in this transaction."""
    if status not in MOVES.get(call.status, ()):
        raise DecisionError(f"Call {call.id} is {call.status}, so it cannot become {status}.")
    now = moment(transaction.now)
    # The raw arguments can hold secrets, and only an open call needs them.
    ending = {} if status in OPEN else {"ended_at": now, "supplied": None}
    changes = {"message": "", **ending, **changes}
    moves = (*call.moves, Move(status, now, by, reason))
    moved = msgspec.structs.replace(call, status=status, moves=moves, **changes)
    transaction.execute(_UPDATE, call=call.id, **_columns(moved))
    return moved


def moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
