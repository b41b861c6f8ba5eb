"""The tools that calls have waited under: their parameters, and the order that they came in."""

import sqlalchemy as sa

from groundcall.core.jsontext import JsonObject, dumps, loads
from groundcall.ledger import tables
from groundcall.ledger.database import Statement, Transaction

_columns, _named = tables.definitions.c, sa.bindparam
_NOTE = Statement(
    lambda insert: (
        insert(tables.definitions)
        .inline()
        .values(digest=_named("version"), body=_named("schema"))
        .on_conflict_do_nothing()
    )
)
_NUMBER = Statement(lambda _: sa.select(_columns.id).where(_columns.digest == _named("version")))
_SCHEMA = Statement(lambda _: sa.select(_columns.body).where(_columns.digest == _named("version")))


def note(transaction: Transaction, version: str, parameters: JsonObject) -> None:
    """`version` is that of `Call`, and `parameters` the tool's JSON Schema."""
    if number(transaction, version) is None:
        transaction.execute(_NOTE, version=version, schema=dumps(parameters))


def number(transaction: Transaction, version: str) -> int | None:
    """It is higher for a definition that was seen later, which tells an old worker from a new one."""
    return next((found for (found,) in transaction.rows(_NUMBER, version=version)), None)


def schema(transaction: Transaction, version: str) -> JsonObject | None:
    """None for a call that format 0001 stored."""
    return next((loads(body) for (body,) in transaction.rows(_SCHEMA, version=version)), None)
