"""Reading and writing run rows, inside a transaction."""

from typing import Any

import msgspec
import sqlalchemy as sa

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import loads, storable
from groundcall.core.states import OPEN
from groundcall.ledger import calls, leases, tables, tags
from groundcall.ledger.database import Statement, Transaction
from groundcall.ledger.records import Call, Run

_runs, _calls, _named = tables.runs, tables.calls, sa.bindparam
_INSERT = Statement(lambda insert: insert(_runs).on_conflict_do_nothing())
_UPDATE = Statement(
    lambda _: (
        sa.update(_runs)
        .where(_runs.c.id == _named("run"))
        .values(status=_named("status"), body=_named("body"))
    )
)
_BY_ID = Statement(lambda _: sa.select(_runs.c.body).where(_runs.c.id == _named("run")))
_BY_REQUEST = Statement(lambda _: sa.select(_runs.c.body).where(_runs.c.request == _named("request")))
_in_conversation = sa.select(_calls.c.body).where(_calls.c.conversation == _named("conversation"))
_CALLS_OF_RUN = Statement(lambda _: _in_conversation.where(_calls.c.run == _named("run")))
_CALLS_OF_TURN = Statement(lambda _: _in_conversation.where(_calls.c.turn == _named("turn")))

_encode, _decode = msgspec.json.Encoder().encode, msgspec.json.Decoder(Run).decode


def decode(text: str) -> Run:
    run = _decode(text)
    return msgspec.structs.replace(run, output=loads(run.output_json)) if run.output_json else run


def _columns(run: Run) -> dict[str, Any]:
    return {
        "status": run.status,
        "body": _encode(msgspec.structs.replace(run, calls=[], output=None)).decode(),
    }


def insert(transaction: Transaction, run: Run, request: str | None) -> bool:
    """False if the request already has a run."""
    where = {"id": run.id, "conversation": run.conversation, "request": request}
    return bool(transaction.changed(_INSERT, **where, **_columns(run)))


def update(transaction: Transaction, run: Run) -> None:
    transaction.execute(_UPDATE, run=run.id, **_columns(run))


def of_request(transaction: Transaction, request: str) -> Run | None:
    return next((decode(body) for (body,) in transaction.rows(_BY_REQUEST, request=request)), None)


def get(transaction: Transaction, run_id: str) -> Run:
    """The run with its calls as they stand now."""
    rows = transaction.rows(_BY_ID, run=storable(run_id))
    if not rows:
        advice = "Check the id, and that this is the right ledger."
        if str(run_id).startswith("call_"):
            advice = "That is a call's id. Give the id of its run, which is `call.run`."
        raise UsageError(f"The ledger has no run '{run_id}'. {advice}")
    run = decode(rows[0][0])
    if run.verdict_on_turn is not None:
        return msgspec.structs.replace(
            run, calls=calls_of_turn(transaction, run.conversation, run.verdict_on_turn)
        )
    own = transaction.rows(_CALLS_OF_RUN, conversation=run.conversation, run=run.id)
    return msgspec.structs.replace(
        run, calls=_with_joined(transaction, own, tags.joined(run.conversation, run.id))
    )


def calls_of_turn(transaction: Transaction, conversation: str, turn: int) -> list[Call]:
    own = transaction.rows(_CALLS_OF_TURN, conversation=conversation, turn=turn)
    return _with_joined(transaction, own, tags.joined(conversation, turn))


def _with_joined(transaction: Transaction, own: Any, tag: str) -> list[Call]:
    found = sorted((calls.decode(body) for (body,) in own), key=lambda call: (call.sequence, call.id))
    distinct = {call.id: call for call in (*found, *calls.tagged(transaction, tag))}
    now = {id: leases.current(transaction, id) for id in sorted(distinct) if distinct[id].status in OPEN}
    return list({**distinct, **now}.values())
