"""The tables of the first release. Spelled out, so that this stays as it is when tables.py moves on."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_DIMENSIONS = ("tool", "argument", "source", "model", "prompt_version")
_INDEXES = {
    "conversations": [["updated_at"]],
    "runs": [["conversation", "id"], ["status", "id"]],
    "calls": [["conversation", "turn", "id"], ["status", "id"]],
    "tags": [["name", "id"], ["call"]],
    "locks": [["holder"]],
    "lookups": [["conversation"]],
}


def _keys(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, primary_key=True) for name in names]


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def _number_key(name: str) -> sa.Column[int]:
    return sa.Column(name, sa.Integer, primary_key=True, autoincrement=False)


def _serial() -> sa.Column[int]:
    return sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True)


def _time(name: str) -> sa.Column[float]:
    return sa.Column(name, sa.Double, nullable=False)


def upgrade() -> None:
    op.create_table("groundcall_conversations", *_keys("id"), _time("updated_at"), *_texts("body"))
    op.create_table(
        "groundcall_messages",
        *_keys("conversation"),
        _number_key("position"),
        sa.Column("run", sa.Text),
        *_texts("body"),
    )
    op.create_table(
        "groundcall_runs",
        *_keys("id"),
        *_texts("conversation", "status"),
        sa.Column("request", sa.Text),
        *_texts("body"),
    )
    op.create_table(
        "groundcall_calls",
        *_keys("id"),
        *_texts("conversation"),
        sa.Column("turn", sa.Integer, nullable=False),
        sa.Column("run", sa.Text),
        *_texts("tool", "status"),
        sa.Column("expires_at", sa.Double),
        *_texts("body"),
    )
    op.create_table("groundcall_tags", _serial(), *_texts("name", "call"))
    op.create_table(
        "groundcall_locks",
        *_keys("name"),
        *_texts("holder"),
        sa.Column("process", sa.Text),
        _time("until"),
        sa.Column("call", sa.Text),
    )
    op.create_table(
        "groundcall_lookups",
        _serial(),
        _time("at"),
        *_texts("call", "conversation", *_DIMENSIONS, "tool_version", "outcome"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "groundcall_tallies",
        _number_key("span"),
        _number_key("hour"),
        *_keys(*_DIMENSIONS, "outcome"),
        sa.Column("count", sa.BigInteger, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "groundcall_setups", *_keys("tool", "model", "prompt_version", "tool_version"), _time("at")
    )
    op.create_table("groundcall_alerts", *_keys("id"), *_texts("body"))
    op.create_table("groundcall_deliveries", *_keys("alert", "destination"))
    op.create_table("groundcall_watch", *_keys("name"), *_texts("body"))

    for table, indexes in _INDEXES.items():
        for columns in indexes:
            op.create_index(f"groundcall_{table}_{columns[0]}", f"groundcall_{table}", columns)
    for table, column, unique in (("runs", "request", True), ("calls", "expires_at", False)):
        where = sa.text(f"{column} IS NOT NULL")
        name = f"groundcall_{table}"
        op.create_index(
            f"{name}_{column}", name, [column], unique=unique, sqlite_where=where, postgresql_where=where
        )
