"""Totals for limits, tools' definitions, tags that outlast a purge, the search index, and two queues."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import context, op

from groundcall.core.jsontext import loads
from groundcall.ledger import calls, facets
from groundcall.ledger.database import Transaction

revision = "0002"
down_revision = "0001"


def _keys(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, primary_key=True) for name in names]


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, nullable=False)


def _serial() -> sa.Column[int]:
    return sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True)


def _sparse_index(table: str, *columns: str) -> None:
    where = sa.text(f"{columns[-1]} IS NOT NULL")
    name = f"groundcall_{table}"
    op.create_index(f"{name}_{columns[0]}", name, list(columns), sqlite_where=where, postgresql_where=where)


def upgrade() -> None:
    op.add_column("groundcall_tags", sa.Column("kept_until", sa.Double))
    _sparse_index("tags", "kept_until")
    op.create_index("groundcall_calls_tool", "groundcall_calls", ["tool", "id"])
    op.create_table(
        "groundcall_counters", *_keys("tool", "id"), _text("body"), sa.Column("counted_to", sa.Text)
    )
    op.create_table(
        "groundcall_totals", *_keys("key"), _text("sum"), sa.Column("unclear", sa.Integer, nullable=False)
    )
    op.create_table(
        "groundcall_amounts",
        *_keys("call", "total"),
        sa.Column("amount", sa.Text),
        sa.Column("until", sa.Double),
    )
    _sparse_index("amounts", "total", "until")
    op.create_table(
        "groundcall_definitions",
        _serial(),
        _text("digest"),
        _text("body"),
    )
    op.create_index("groundcall_definitions_digest", "groundcall_definitions", ["digest"], unique=True)
    op.add_column("groundcall_messages", sa.Column("at", sa.Double))
    op.create_table(
        "groundcall_outbox",
        *_keys("call"),
        _text("tool"),
        sa.Column("due", sa.Double, nullable=False),
        sa.Column("failures", sa.Integer, nullable=False),
    )
    op.create_index("groundcall_outbox_tool", "groundcall_outbox", ["tool", "due", "call"])
    op.create_table(
        "groundcall_facets",
        *_keys("name"),
        sa.Column("id", sa.Text().with_variant(sa.Text(collation="C"), "postgresql"), primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_index("groundcall_facets_id", "groundcall_facets", ["id"])
    op.create_table("groundcall_journal", _serial(), _text("body"))
    if op.get_bind().dialect.name == "sqlite":
        _store_locks_by_name()
    _index_what_is_there(context.config.attributes["transaction"])

    # A write's identity now depends on its tool's defaults and sources, which only the application knows.
    # So each is marked, in the order that they were made, and the first gate with that tool does the rest.
    op.execute(
        "INSERT INTO groundcall_tags (name, call) "
        "SELECT 'outdated ' || calls.tool, calls.id "
        "FROM groundcall_calls calls JOIN groundcall_tags tags ON tags.call = calls.id "
        "WHERE substr(tags.name, 1, 5) IN ('same ', 'scope') "
        "GROUP BY calls.id, calls.tool ORDER BY max(tags.id)"
    )
    op.execute(
        "INSERT INTO groundcall_tags (name, call) "
        "SELECT 'awaited ' || conversation, id FROM groundcall_calls "
        "WHERE expires_at IS NOT NULL AND run IS NULL"
    )


def _store_locks_by_name() -> None:
    """Without a rowid, each lock that is taken or released writes one page less."""
    op.drop_index("groundcall_locks_holder")
    op.rename_table("groundcall_locks", "groundcall_old_locks")
    op.create_table(
        "groundcall_locks",
        *_keys("name"),
        _text("holder"),
        sa.Column("process", sa.Text),
        sa.Column("until", sa.Double, nullable=False),
        sa.Column("call", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_index("groundcall_locks_holder", "groundcall_locks", ["holder"])
    op.execute(
        "INSERT INTO groundcall_locks SELECT name, holder, process, until, call FROM groundcall_old_locks"
    )
    op.drop_table("groundcall_old_locks")


def _index_what_is_there(transaction: Transaction) -> None:
    for page in _pages(transaction, "SELECT id, body FROM groundcall_calls WHERE id > :after"):
        facets.add(transaction, {row for _, body in page for row in facets.of_call(calls.decode(body))})
    for page in _pages(transaction, "SELECT id, body FROM groundcall_conversations WHERE id > :after"):
        facets.add(
            transaction, {row for name, body in page for row in facets.of_conversation(name, _scope(body))}
        )
    runs = (
        "SELECT id, (SELECT body FROM groundcall_conversations WHERE id = groundcall_runs.conversation) "
        "FROM groundcall_runs WHERE id > :after"
    )
    for page in _pages(transaction, runs):
        facets.add(transaction, {(name, run) for run, body in page for name in facets.of_scope(_scope(body))})


def _pages(transaction: Transaction, query: str) -> Iterator[list[Any]]:
    statement, after = sa.text(f"{query} ORDER BY id LIMIT 1000"), ""
    while page := list(transaction.connection.execute(statement, {"after": after})):
        yield page
        after = page[-1][0]


def _scope(state: str | None) -> dict[str, Any]:
    fields = loads(state or "{}")
    return {**fields.get("scope", {}), **fields.get("bound", {})}
