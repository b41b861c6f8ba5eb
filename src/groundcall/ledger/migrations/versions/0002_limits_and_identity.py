"""Totals for limits, the order of deploys, and tags that outlast a purge."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def _keys(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, primary_key=True) for name in names]


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, sa.Text, nullable=False)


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
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        _text("digest"),
    )
    op.create_index("groundcall_definitions_digest", "groundcall_definitions", ["digest"], unique=True)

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
