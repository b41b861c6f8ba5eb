"""Approving a call with other arguments. The ledger has no tools, so the gate resolves the new call later."""

from collections.abc import Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from msgspec.structs import replace

from groundcall.core.errors import UsageError
from groundcall.core.ids import new_id
from groundcall.core.jsontext import JsonObject, dumps, loads
from groundcall.core.messages import Usage
from groundcall.core.states import MESSAGES, WAITING, Status
from groundcall.ledger import calls, definitions, number_text, sharing, tags
from groundcall.ledger.database import Transaction
from groundcall.ledger.records import Call, Vote

_MAX_EDIT = 1_000_000
_SHARED_TAGS = (tags.JOINED, tags.ASKED_AT, "shared ", "awaited ")


def changes(transaction: Transaction, call: Call, given: Any) -> JsonObject:
    """Those of `given` that differ from the call's own. Raises for any that plainly do not fit the tool."""
    wanted = _as_json(given)
    schema = definitions.schema(transaction, call.version)
    known = list(schema.get("properties", call.arguments) if schema else call.arguments)
    for name in wanted.keys() - {*known, *call.arguments}:
        raise UsageError(f"{call.tool} has no parameter {name[:100]!r}. It has: {', '.join(known)}.")
    # From `given`, since in JSON a Decimal is text like any other.
    exact = {name: _read(call, schema or {}, name, given.get(name, wanted[name])) for name in wanted}
    changed = {
        name: value
        for name, value in _as_json(exact).items()
        if _typed(call, name, value) != _current(call, name)
    }
    if schema and changed and call.status in WAITING:
        _require_fit(call, schema, changed, exact)
    return changed


def _read(call: Call, schema: JsonObject, name: str, value: Any) -> Any:
    parts = number_text.alternatives(schema.get("properties", {}).get(name), schema)
    return number_text.with_numbers(name, value, call.arguments.get(name), parts, schema)


def _require_fit(call: Call, schema: JsonObject, changed: JsonObject, exact: JsonObject) -> None:
    """A Decimal travels as text, and its schema has bounds for numbers alone. So it has to fit as both."""
    from groundcall.schema import Validator

    validator, supplied = Validator(schema, formats=False), call.supplied or {}
    as_numbers = {name: _as_numbers(exact[name], value) for name, value in changed.items()}
    for edit in (changed, as_numbers):
        if problems := validator.problems({**supplied, **edit}):
            raise UsageError(
                f"The edit does not fit {call.tool}: {'; '.join(problems)}. Nothing was changed."
            )


def _as_numbers(exact: Any, as_json: Any) -> Any:
    """`as_json`, with a number wherever `exact` has a Decimal."""
    if isinstance(exact, dict):
        return {name: _as_numbers(exact.get(name), member) for name, member in as_json.items()}
    if isinstance(exact, list):
        return [_as_numbers(*pair) for pair in zip(exact, as_json, strict=True)]
    return exact if isinstance(exact, Decimal) else as_json


def replace_call(transaction: Transaction, first: Call, changed: JsonObject, vote: Vote) -> Call:
    """End `first`, and store the call that takes its place. The editor's is its first vote."""
    edit = replace(
        first,
        id=new_id("call", vote.at),
        status=Status.PENDING,
        message=MESSAGES[Status.PENDING],
        created_at=vote.at,
        edit_of=first.id,
        edited=tuple(sorted({*changed, *(first.edited if not first.fingerprint else ())})),
        arguments={
            **first.arguments,
            **{name: _typed(first, name, value) for name, value in changed.items()},
        },
        supplied={**(first.supplied or {}), **changed},
        lookups=tuple(lookup for lookup in first.lookups if lookup.parameter not in changed),
        votes=(vote,),
        # These spoke of the arguments as they were.
        **_FORGOTTEN,
    )
    sharing.note_turns(transaction, first)
    message = f"Not done as asked: staff changed it, and call {edit.id} takes its place. Do not ask again."
    calls.move(
        transaction,
        first,
        Status.CANCELLED,
        by=vote.by,
        reason=vote.reason,
        message=message,
        replaced_by=edit.id,
    )
    calls.insert(transaction, [edit])
    shared = [name for name in calls.tags_of(transaction, first.id) if name.startswith(_SHARED_TAGS)]
    calls.tag(transaction, edit.id, shared)
    return edit


_FORGOTTEN: Mapping[str, Any] = {
    "fingerprint": "",
    "aliases": (),
    "request": (),
    "description": "",
    "totals": (),
    "moves": (),
    "usage": Usage(),
    "repeat_of": None,
    "blocked_by": None,
    "obstacle": "",
}


def _as_json(given: object) -> JsonObject:
    try:
        text = dumps(dict(given)) if isinstance(given, Mapping) else ""
        wanted: JsonObject = loads(text if len(text) <= _MAX_EDIT else "")
    except ValueError:
        raise UsageError(
            f"arguments is a dict of the values to change, of up to {_MAX_EDIT:,} characters as JSON, "
            "such as {'amount': 50}."
        ) from None
    return wanted


def _current(call: Call, name: str) -> Any:
    value = call.arguments.get(name)
    return value if isinstance(value, Decimal) else loads(dumps(value))


def _typed(call: Call, name: str, value: Any) -> Any:
    """As `call.arguments` would have it, so that 50 and "50.00" are one amount and no secret is shown."""
    before = call.arguments.get(name)
    if isinstance(before, str) and before.startswith("secret ") and before != (call.supplied or {}).get(name):
        return "secret"
    if not isinstance(before, Decimal) or isinstance(value, bool) or value is None:
        return value
    try:
        amount = Decimal(str(value))
    except InvalidOperation:
        amount = Decimal("NaN")
    if not amount.is_finite():
        raise UsageError(f"{name} is a number such as 49.90, not {str(value)[:100]!r}. Nothing was changed.")
    return amount
