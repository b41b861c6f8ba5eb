"""Conversations out of a database: a ledger, openai-agents' sessions or LangGraph's checkpoints."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa

from groundcall.audit.conversation import Conversation
from groundcall.audit.files import Report
from groundcall.audit.records import Records
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import dumps
from groundcall.core.messages import Message, ToolRequest
from groundcall.ledger import calls, tables
from groundcall.ledger.conversation import history
from groundcall.ledger.database import Database, Transaction
from groundcall.ledger.records import Call

_PAGE = 200
_SESSIONS = "SELECT session_id FROM agent_messages GROUP BY session_id ORDER BY max(id)"
_ITEMS = "SELECT message_data FROM agent_messages WHERE session_id = ? ORDER BY id"
# With one max(), SQLite takes the other columns from the row that has it.
_CHECKPOINTS = """SELECT thread_id, checkpoint FROM checkpoints WHERE rowid IN (SELECT rowid FROM (
    SELECT rowid, max(checkpoint_id) FROM checkpoints WHERE checkpoint_ns = '' GROUP BY thread_id))"""


def read_database(location: str, report: Report) -> Iterator[Conversation]:
    """Nothing is created, migrated or written. For `report`, each conversation counts as a line."""
    with closing(Database(location, float)) as database:
        if not database.is_sqlite:
            yield from _read_ledger(database)
            return
        try:
            uri = f"{Path(database.url.database or '').absolute().as_uri()}?mode=ro"
            with closing(sqlite3.connect(uri, uri=True)) as connection:
                names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
                if tables.calls.name in names:
                    yield from _read_ledger(database)
                elif "agent_messages" in names:
                    yield from Records(location, report).read(_sessions(connection, report))
                elif "checkpoints" in names:
                    yield from Records(location, report).read(_threads(connection, report))
                else:
                    raise UsageError(
                        f"{location} holds no ledger, openai-agents sessions or LangGraph checkpoints. "
                        "Export its conversations as JSON Lines."
                    )
        except sqlite3.Error as error:
            raise UsageError(f"Cannot read {location}: {error}. Check the path and the file.") from None


def _sessions(connection: sqlite3.Connection, report: Report) -> Iterator[tuple[int, Any]]:
    for number, (session,) in enumerate(connection.execute(_SESSIONS), 1):
        try:
            items = [json.loads(item) for (item,) in connection.execute(_ITEMS, [session])]
        except (ValueError, TypeError, RecursionError):
            report(number, f"session {session} has an item that is not valid JSON")
        else:
            yield number, {"id": session, "messages": items}


def _threads(connection: sqlite3.Connection, report: Report) -> Iterator[tuple[int, Any]]:
    for number, (thread, checkpoint) in enumerate(connection.execute(_CHECKPOINTS), 1):
        try:
            messages = _unpack(checkpoint)["channel_values"]["messages"]
        except (ValueError, TypeError, LookupError, RecursionError):
            report(number, f"thread {thread} has no readable messages. Export get_state().values as JSON")
        else:
            yield number, {"id": thread, "messages": messages}


def _unpack(data: Any) -> Any:
    """LangGraph packs an object as module, class and fields. Only the fields are taken: no code runs."""

    def fields(code: int, packed: memoryview) -> Any:
        parts = _unpack(packed)
        return parts[2] if isinstance(parts, list) and len(parts) > 2 else parts

    return msgspec.msgpack.decode(data, ext_hook=fields)


def _read_ledger(database: Database) -> Iterator[Conversation]:
    """The most recently active conversation comes last."""
    columns = tables.conversations.c
    place = columns.updated_at, columns.id
    first = sa.select(*place, columns.body).order_by(*place).limit(_PAGE)
    # One that is continued meanwhile would come twice.
    newest = database.read(lambda transaction: transaction.connection.scalar(sa.func.max(columns.updated_at)))
    first = query = first.where(columns.updated_at <= (newest or 0))
    while rows := database.read(lambda transaction: transaction.connection.execute(query).all()):  # noqa: B023
        for _, name, state in rows:
            yield database.read(lambda transaction: _conversation(transaction, name, state))  # noqa: B023
        query = first.where(sa.tuple_(*place) > tuple(rows[-1][:2]))


def _conversation(transaction: Transaction, name: str, state: str) -> Conversation:
    columns = tables.calls.c
    query = sa.select(columns.body).where(columns.conversation == name).order_by(columns.id)
    recorded = {call.id: call for call in map(calls.decode, transaction.connection.scalars(query))}
    messages = history(transaction, name)
    whole = not recorded or any(call.run for call in recorded.values())
    if not whole:  # Through the gate alone, the history stays with the application.
        messages = [message for call in recorded.values() for message in _exchange(call)]
    stored = json.loads(state)
    fields = {"scope": stored.get("scope", {}) | stored.get("bound", {})}
    return Conversation(name, messages, list(range(len(messages))), fields, recorded, whole)


def _exchange(call: Call) -> tuple[Message, Message]:
    request = ToolRequest(call.id, call.tool, dumps(call.arguments))
    failed = call.status != "ok"
    reply = Message(
        "tool", call.reply, answers=request, failed=failed, call=call.id, status=call.status.value
    )
    return Message("model", requests=(request,)), reply
