"""The index by which staff find calls, runs and conversations: by a key of the scope, a record or a tool.

A row says that the thing with this id has this facet. Names are digests, so they show no customer's data.
Ids sort by age, so the rows of one name are a list that can be paged in either direction.
Most rows arrive by way of the journal, so a reader first catches up with that.
"""

import functools
import json
from collections.abc import Iterable, Mapping
from typing import Any

import sqlalchemy as sa

from groundcall.core.jsontext import digest, storable
from groundcall.core.states import WAITING
from groundcall.ledger import tables
from groundcall.ledger.records import Call, Run
from groundcall.ledger.transaction import Insert, Statement, Transaction

Row = tuple[str, str]
"""A facet's name, and the id of what has it."""

SETBACK = "setback"
"""An approved call that was not done, or a call that was done twice, until somebody has dealt with it."""
SCOPE_KEYS = "scope keys"
"""Its rows have, in place of an id, each key that a scope has ever had."""
ANY_ARGUMENT = "*"
TROUBLES = {
    "unresolved": "failing",
    "ambiguous": "failing",
    "unverified": "unverified",
    "unmentioned": "unverified",
    "outage": "outage",
}
"""The filter that finds a lookup with each outcome. They are grouped as `Rate` counts them."""

_facets = tables.facets.c
_ADD = Insert(tables.facets, unless_there=True)
_REMOVE = Statement(
    lambda _: sa.delete(tables.facets).where(
        _facets.name == sa.bindparam("of"), _facets.id == sa.bindparam("row")
    )
)


def of_scope(scope: Mapping[str, Any]) -> list[str]:
    return [digest(["scope", key, as_text(value)]) for key, value in scope.items()]


def as_text(value: Any) -> str:
    """Customer 17 and customer "17" are one, as a search box or a command line gives only text."""
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)


def matches(scope: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    """Whether a scope has all of these keys, with these values."""
    return all(key in scope and as_text(scope[key]) == as_text(value) for key, value in wanted.items())


def of_record(key: object) -> str:
    """As people type it into a search box: in any case, and with or without a number sign."""
    return digest(["record", storable(str(key)).strip().removeprefix("#").casefold()])


@functools.lru_cache(maxsize=4096)
def of_tool(name: str) -> str:
    return digest(["tool", name])


@functools.lru_cache(maxsize=4096)
def of_trouble(trouble: str, argument: str) -> str:
    """Calls in which the lookup of this argument had one of the `TROUBLES`."""
    return digest([trouble, argument])


def of_call(call: Call) -> set[Row]:
    """Its rows, and those that it gives its run. A call's own tool is a column."""
    found = _of_lookups(call)
    rows = {(name, call.id) for name in (*found, *of_scope(call.scope))}
    rows |= of_waiting(call)
    if call.run:
        rows |= {(name, call.run) for name in (*found, of_tool(call.tool))}
    return rows


def of_waiting(call: Call) -> set[Row]:
    """A call gets the tags of its records only when it starts. Until then it is found by these."""
    return {(record, call.id) for record in call.records} if call.status in WAITING else set()


def of_verdict(run: Run, scope: Mapping[str, Any]) -> set[str]:
    """A gate's calls are made before their verdict has an id."""
    return {
        *of_scope(scope),
        *(name for call in run.calls for name in (*_of_lookups(call), of_tool(call.tool))),
    }


def _of_lookups(call: Call) -> set[str]:
    found = {of_record(text) for lookup in call.lookups for text in {lookup.key, lookup.value} if text}
    return found | {
        of_trouble(TROUBLES[lookup.outcome], argument)
        for lookup in call.lookups
        if lookup.outcome in TROUBLES
        for argument in (lookup.argument, ANY_ARGUMENT)
    }


def of_conversation(conversation_id: str, scope: Mapping[str, Any]) -> set[Row]:
    rows = {(name, conversation_row(conversation_id)) for name in of_scope(scope)}
    return rows | {(SCOPE_KEYS, storable(key)[:200]) for key in scope}


def conversation_row(conversation_id: str) -> str:
    """An application names its conversations, so the prefix keeps them apart from calls and runs."""
    return f"talk_{conversation_id}"


def add(transaction: Transaction, rows: Iterable[Row]) -> None:
    # Sorted, so that two transactions never wait for each other's rows.
    if ordered := [{"name": name, "id": row} for name, row in sorted(rows)]:
        transaction.execute_many(_ADD, ordered)


def remove(transaction: Transaction, rows: Iterable[Row]) -> None:
    transaction.execute_many(_REMOVE, [{"of": name, "row": row} for name, row in sorted(rows)])
