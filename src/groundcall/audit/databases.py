"""Conversations out of a database: a ledger, openai-agents' sessions or LangGraph's checkpoints."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice
from typing import Any

import msgspec

from groundcall.audit.conversation import Conversation
from groundcall.audit.records import Records
from groundcall.core.errors import UsageError
from groundcall.core.jsonfile import Complain
from groundcall.core.jsontext import JsonObject, dumps, storable
from groundcall.core.messages import Message, ToolRequest
from groundcall.ledger.history import answer
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.queries import Queries, are_ledger_tables
from groundcall.ledger.records import Call

_PIECE = 2000
_SESSIONS = "SELECT session_id FROM agent_messages GROUP BY session_id ORDER BY max(id)"
_ITEMS = "SELECT message_data FROM agent_messages WHERE session_id = ? ORDER BY id"
# With one max(), SQLite takes the other columns from the row that has it.
_CHECKPOINTS = """SELECT thread_id, checkpoint FROM checkpoints WHERE rowid IN (SELECT rowid FROM (
    SELECT rowid, max(checkpoint_id) FROM checkpoints WHERE checkpoint_ns = '' GROUP BY thread_id))"""


def read_database(location: str, complain: Complain) -> Iterator[Conversation]:
    """Nothing is created, migrated or written. For `complain`, each conversation counts as a line."""
    with Queries.without_migrating(location) as queries:
        if queries.sqlite_file is None:
            yield from _read_ledger(queries, location)
            return
        try:
            uri = f"{queries.sqlite_file.as_uri()}?mode=ro"
            with closing(sqlite3.connect(uri, uri=True)) as connection:
                names = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
                if are_ledger_tables(names):
                    yield from _read_ledger(queries, location)
                elif "agent_messages" in names:
                    yield from Records(location, complain).read(_sessions(connection, complain))
                elif "checkpoints" in names:
                    yield from Records(location, complain).read(_threads(connection, complain))
                else:
                    raise UsageError(
                        f"{location} holds no ledger, openai-agents sessions or LangGraph checkpoints. "
                        "Export its conversations as JSON Lines."
                    )
        except sqlite3.Error as error:
            raise UsageError(f"Cannot read {location}: {error}. Check the path and the file.") from None


def _sessions(connection: sqlite3.Connection, complain: Complain) -> Iterator[tuple[int, Any]]:
    for number, (session,) in enumerate(connection.execute(_SESSIONS), 1):
        try:
            items = [json.loads(item) for (item,) in connection.execute(_ITEMS, [session])]
        except (ValueError, TypeError, RecursionError):
            complain(number, f"session {session} has an item that is not valid JSON")
        else:
            yield number, {"id": session, "messages": items}


def _threads(connection: sqlite3.Connection, complain: Complain) -> Iterator[tuple[int, Any]]:
    for number, (thread, checkpoint) in enumerate(connection.execute(_CHECKPOINTS), 1):
        try:
            messages = _unpack(checkpoint)["channel_values"]["messages"]
        except (ValueError, TypeError, LookupError, RecursionError):
            complain(number, f"thread {thread} has no readable messages. Export get_state().values as JSON")
        else:
            yield number, {"id": thread, "messages": messages}


def _unpack(data: Any) -> Any:
    """LangGraph packs an object as module, class and fields. Only the fields are taken: no code runs."""

    def fields(code: int, packed: memoryview) -> Any:
        parts = _unpack(packed)
        return parts[2] if isinstance(parts, list) and len(parts) > 2 else parts

    return msgspec.msgpack.decode(data, ext_hook=fields)


def _read_ledger(queries: Queries, location: str) -> Iterator[Conversation]:
    """The most recently active conversation comes last."""
    place = storable(
        Ledger(location).address if "://" in location else location
    )  # A URL may hold a password.
    for name, scope in queries.all_scopes(page=_PIECE):
        for conversation in _conversation(queries, name, {"scope": scope}):
            conversation.place = place
            yield conversation


def _conversation(queries: Queries, name: str, fields: JsonObject) -> Iterator[Conversation]:
    recorded = queries.all_calls(name, page=_PIECE)
    piece = list(islice(recorded, _PIECE))
    if not piece or piece[0].run:
        messages = queries.messages(name)
        by_id = {call.id: call for call in chain(piece, recorded)}
        yield Conversation(name, messages, list(range(len(messages))), fields, by_id)
        return
    # Through the gate alone the history stays with the application, and one conversation may never end.
    start = 0
    while piece:
        messages = [message for call in piece for message in _exchange(call)]
        indexes = list(range(start, start + len(messages)))
        start += len(messages)
        yield Conversation(
            name, messages, indexes, fields, {call.id: call for call in piece}, has_history=False
        )
        piece = list(islice(recorded, _PIECE))


def _exchange(call: Call) -> tuple[Message, Message]:
    request = ToolRequest(call.id, call.tool, dumps(call.arguments))
    return Message("model", requests=(request,)), answer(request, call)
