"""Reading and writing call rows, inside a transaction."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgspec
import sqlalchemy as sa

from groundcall.core.errors import DecisionError, UsageError
from groundcall.core.jsontext import storable
from groundcall.core.states import MOVES, OPEN, WAITING, Status
from groundcall.ledger import facets, journal, outbox, rates, tables, totals
from groundcall.ledger.records import Call, Move
from groundcall.ledger.transaction import Insert, Statement, Transaction

_calls, _tags = tables.calls, tables.tags
_named = sa.bindparam


_INSERT, _INSERT_TAG = Insert(_calls), Insert(_tags)
_SELECT = Statement(lambda _: sa.select(_calls.c.body).where(_calls.c.id == _named("call")))
_SELECT_TO_CHANGE = Statement(
    lambda _: sa.select(_calls.c.body).where(_calls.c.id == _named("call")).with_for_update()
)
_update = (
    sa.update(_calls)
    .where(_calls.c.id == _named("call"))
    .values({name: _named(name) for name in ("status", "expires_at", "body")})
)
_UPDATE = Statement(lambda _: _update)
_UPDATE_IF_UNCHANGED = Statement(lambda _: _update.where(_calls.c.body == _named("before")))
_with_name = _tags.c.name == _named("name")
_most = _named("most", type_=sa.Integer)
_tagged = (
    sa.select(_tags.c.call, _calls.c.body)
    .outerjoin_from(_tags, _calls, _calls.c.id == _tags.c.call)
    .where(_with_name, sa.or_(_calls.c.id.is_not(None), _tags.c.kept_until > _named("now")))
    .order_by(_tags.c.id.desc())
)
_TAGGED = Statement(lambda _: _tagged.limit(_most))
# With its limit written out, PostgreSQL plans this once, and not for each call.
_NEWEST_TAGGED = Statement(lambda _: _tagged.limit(sa.literal_column("1")))
_OLDEST_TAGS = Statement(
    lambda _: sa.select(_tags.c.id, _tags.c.call).where(_with_name).order_by(_tags.c.id).limit(_most)
)
_ANY_OF_TOOL = Statement(lambda _: sa.select(_calls.c.id).where(_calls.c.tool == _named("tool")).limit(1))
_TAGS_OF = Statement(lambda _: sa.select(_tags.c.name).where(_tags.c.call == _named("call")))

_SETBACKS = {
    Status.INVALID,
    Status.UNRESOLVED,
    Status.AMBIGUOUS,
    Status.REJECTED,
    Status.EXPIRED,
    Status.FAILED,
}

# JSON has no such types, and a running total needs its amounts back as Decimals.
_TYPES: dict[str, type] = {kind.__name__: kind for kind in (Decimal, datetime, date, time, UUID)}
_CONTAINERS = (dict, list)
_Path = list[str | int]


class _Body(msgspec.Struct, omit_defaults=True):
    call: Call
    types: list[tuple[str, _Path]] = []


_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder(_Body).decode


def _typed_paths(value: Any, path: _Path) -> Iterator[tuple[str, _Path]]:
    for step, child in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(child, _CONTAINERS):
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
    waiting = call.status in WAITING
    return {
        "status": call.status.value,
        "expires_at": call.expires_at.timestamp() if waiting and call.expires_at else None,
        "body": _encode(_Body(call, list(_typed_paths(call.arguments, [])))).decode(),
    }


def insert(transaction: Transaction, new: Sequence[Call]) -> None:
    rows = []
    for call in new:
        where = {"conversation": call.conversation, "turn": call.turn, "run": call.run}
        rows.append({"id": call.id, "tool": storable(call.tool), **where, **_columns(call)})
        if call.status is Status.PENDING:
            outbox.add(transaction, call)
        tag(transaction, call.id, call.request)
    transaction.execute_many(_INSERT, rows)
    # An edit's lookups are those of the call that it replaces, and were counted with that.
    counts = [rates.Counted.of(call) for call in new if not call.edit_of]
    journal.note(transaction, {row for call in new for row in facets.of_call(call)}, counts)


def tag(
    transaction: Transaction, call_id: str, names: Iterable[str], kept_until: float | None = None
) -> None:
    """`kept_until` is for a tag that has no call behind it."""
    if rows := [{"name": name, "call": call_id, "kept_until": kept_until} for name in names]:
        transaction.execute_many(_INSERT_TAG, rows)


def foresee_newest(transaction: Transaction, names: Iterable[str]) -> None:
    """That the newest call under each of these names will be read."""
    for name in names:
        transaction.foresee(_NEWEST_TAGGED, name=name, now=transaction.now)


def tags_of(transaction: Transaction, call_id: str) -> list[str]:
    return [name for (name,) in transaction.rows(_TAGS_OF, call=call_id)]


def oldest_tags(transaction: Transaction, name: str, most: int) -> list[tuple[int, str]]:
    """The number of each, and its call's id."""
    return [(number, call_id) for number, call_id in transaction.rows(_OLDEST_TAGS, name=name, most=most)]


def tagged(transaction: Transaction, name: str, most: int = 2**31 - 1) -> list[Call]:
    """Newest first."""
    return [call for _, call in _newest(transaction, name, most) if call]


def newest_first(transaction: Transaction, name: str) -> Iterator[tuple[str, Call | None]]:
    """The id and the call behind each tag of this name, reading little more than the caller takes.

    The call is None where a purge has kept only its tag.
    """
    seen, most = 0, 1
    while True:
        found = _newest(transaction, name, most)
        yield from found[seen:]
        if len(found) < most:
            return
        seen, most = most, most * 8


def _newest(transaction: Transaction, name: str, most: int) -> list[tuple[str, Call | None]]:
    if most == 1:
        rows = transaction.rows(_NEWEST_TAGGED, name=name, now=transaction.now)
    else:
        rows = transaction.rows(_TAGGED, name=name, most=most, now=transaction.now)
    return [(call_id, decode(body) if body else None) for call_id, body in rows]


def is_tagged(transaction: Transaction, name: str) -> bool:
    """Whether any call has this tag, or had it before a purge that kept it."""
    return bool(transaction.rows(_NEWEST_TAGGED, name=name, now=transaction.now))


def has_any(transaction: Transaction, tool: str) -> bool:
    return bool(transaction.rows(_ANY_OF_TOOL, tool=storable(tool)))


def find(transaction: Transaction, call_id: str, *, to_change: bool = False) -> Call | None:
    rows = transaction.rows(_SELECT_TO_CHANGE if to_change else _SELECT, call=storable(call_id))
    return decode(rows[0][0]) if rows else None


def get(transaction: Transaction, call_id: str, *, to_change: bool = False) -> Call:
    call = find(transaction, call_id, to_change=to_change)
    if call is None:
        advice = "Check the id, and that this is the right ledger."
        if str(call_id).startswith("run_"):
            advice = "That is a run's id. Give the id of one of its calls, which starts with call_."
        raise UsageError(f"The ledger has no call '{call_id}'. {advice}")
    return call


def move(transaction: Transaction, call: Call, status: Status, **changes: Any) -> Call:
    """How a stored call's status changes. `call` was read here with `to_change`."""
    moved = _moved(call, status, moment(transaction.now), **changes)
    _keep_in_step(transaction, call, moved)
    amend(transaction, moved)
    return moved


def succeed_if_unchanged(
    transaction: Transaction, running: Call, **changes: Any
) -> Callable[[], Call | None]:
    """The usual last move, with no read before it. Nothing else in the ledger follows from this one.

    After the commit, what this returns gives the call. It gives None if the stored call had changed.
    """
    moved = _moved(running, Status.OK, moment(transaction.now), **changes)
    before = _columns(running)["body"]
    count = transaction.changed_in_the_end(
        _UPDATE_IF_UNCHANGED, call=moved.id, before=before, **_columns(moved)
    )
    return lambda: moved if count() else None


def _moved(
    call: Call,
    status: Status,
    now: datetime,
    *,
    by: str | None = None,
    reason: str = "",
    note: str = "",
    **changes: Any,
) -> Call:
    if status not in MOVES.get(call.status, ()):
        raise DecisionError(f"Call {call.id} is {call.status}, so it cannot become {status}.")
    # The raw arguments can hold secrets, and only an open call needs them.
    ending = {} if status in OPEN else {"ended_at": now, "supplied": None}
    changes = {"message": "", "cause": None, "obstacle": "", "blocked_by": None, **ending, **changes}
    moves = (*call.moves, Move(status, now, by, reason, note))
    return msgspec.structs.replace(call, status=status, moves=moves, **changes)


def _keep_in_step(transaction: Transaction, before: Call, call: Call) -> None:
    """What else in the ledger follows from a call's status."""
    if call.status in totals.COUNTED and before.status not in totals.COUNTED:
        totals.count(transaction, call)
    elif before.status in totals.COUNTED and call.status not in totals.COUNTED:
        totals.uncount(transaction, call)
    if call.status is Status.PENDING:
        outbox.add(transaction, call)
    elif before.status is Status.PENDING:
        outbox.remove(transaction, call.id)
    # Whoever approved a call takes it for done, so an end that no person chose needs looking at.
    has_ended_badly = call.expires_at and call.status in _SETBACKS and before.status is not Status.PENDING
    if call.is_owed or (has_ended_badly and not call.is_settled):
        facets.add(transaction, [(facets.SETBACK, call.id)])
    elif before.obstacle or before.status is Status.FAILED:
        facets.remove(transaction, [(facets.SETBACK, call.id)])


def amend(transaction: Transaction, call: Call) -> None:
    """Store a call that was read with `to_change` in this transaction."""
    transaction.execute(_UPDATE, call=call.id, **_columns(call))


def moment(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp, UTC)
