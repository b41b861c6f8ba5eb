"""The ledger's tables. Columns are for finding rows; a `body` is the record itself."""

import sqlalchemy as sa

REVISION = "0002"

metadata = sa.MetaData()

# SQLite numbers rows by itself only for a column of exactly this type.
_Serial = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
# Whatever the database's language, so that a range of ids has just those of one prefix.
_Bytewise = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def _text(name: str, *, key: bool = False, optional: bool = False) -> sa.Column[str]:
    return sa.Column(name, sa.Text, primary_key=key, nullable=optional)


def _sparse_index(table: str, *columns: str, unique: bool = False) -> sa.Index:
    """Leaves out the many rows that have no value in the last column, which then cost nothing to write."""
    where = sa.text(f"{columns[-1]} IS NOT NULL")
    name = f"groundcall_{table}_{columns[0]}"
    return sa.Index(name, *columns, unique=unique, sqlite_where=where, postgresql_where=where)


# Every name has a prefix, so the ledger can share a database with the application and its migrations.
version = sa.Table("groundcall_version", metadata, sa.Column("version_num", sa.String(32), primary_key=True))

conversations = sa.Table(
    "groundcall_conversations",
    metadata,
    _text("id", key=True),
    sa.Column("updated_at", sa.Double, nullable=False),
    _text("body"),
    sa.Index("groundcall_conversations_updated_at", "updated_at"),
)

messages = sa.Table(
    "groundcall_messages",
    metadata,
    _text("conversation", key=True),
    sa.Column("position", sa.Integer, primary_key=True, autoincrement=False),
    _text("run", optional=True),
    _text("body"),
    sa.Column("at", sa.Double),
)

runs = sa.Table(
    "groundcall_runs",
    metadata,
    _text("id", key=True),
    _text("conversation"),
    _text("status"),
    _text("request", optional=True),
    _text("body"),
    sa.Index("groundcall_runs_conversation", "conversation", "id"),
    sa.Index("groundcall_runs_status", "status", "id"),
    _sparse_index("runs", "request", unique=True),
)

calls = sa.Table(
    "groundcall_calls",
    metadata,
    _text("id", key=True),
    _text("conversation"),
    sa.Column("turn", sa.Integer, nullable=False),
    _text("run", optional=True),
    _text("tool"),
    _text("status"),
    sa.Column("expires_at", sa.Double),
    _text("body"),
    sa.Index("groundcall_calls_conversation", "conversation", "turn", "id"),
    sa.Index("groundcall_calls_status", "status", "id"),
    sa.Index("groundcall_calls_tool", "tool", "id"),
    _sparse_index("calls", "expires_at"),
)

# Finds calls by what they concern: a record, a scope, an identical write, a request id.
# A purge leaves those that stop a repeat, with no call behind them, and says until when they are kept.
tags = sa.Table(
    "groundcall_tags",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _text("name"),
    _text("call"),
    sa.Column("kept_until", sa.Double),
    sa.Index("groundcall_tags_name", "name", "id"),
    sa.Index("groundcall_tags_call", "call"),
    _sparse_index("tags", "kept_until"),
)

# See totals.py. `counted_to` is the last earlier call that was counted, and NULL once all are.
counters = sa.Table(
    "groundcall_counters",
    metadata,
    _text("tool", key=True),
    _text("id", key=True),
    _text("body"),
    _text("counted_to", optional=True),
)

# Sums are text, because SQLite has no exact decimals.
totals = sa.Table(
    "groundcall_totals",
    metadata,
    _text("key", key=True),
    _text("sum"),
    sa.Column("unclear", sa.Integer, nullable=False),
)

amounts = sa.Table(
    "groundcall_amounts",
    metadata,
    _text("call", key=True),
    _text("total", key=True),
    _text("amount", optional=True),
    sa.Column("until", sa.Double),
    _sparse_index("amounts", "total", "until"),
)

# Tools' definitions, in the order that a call first waited under each. It tells an old worker from a new one.
definitions = sa.Table(
    "groundcall_definitions",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    _text("digest"),
    _text("body"),
    sa.Index("groundcall_definitions_digest", "digest", unique=True),
)

# See facets.py.
facets = sa.Table(
    "groundcall_facets",
    metadata,
    _text("name", key=True),
    sa.Column("id", _Bytewise, primary_key=True),
    sa.Index("groundcall_facets_id", "id"),
    sqlite_with_rowid=False,
)

# See journal.py.
journal = sa.Table("groundcall_journal", metadata, sa.Column("id", _Serial, primary_key=True), _text("body"))

# See outbox.py.
outbox = sa.Table(
    "groundcall_outbox",
    metadata,
    _text("call", key=True),
    _text("tool"),
    sa.Column("due", sa.Double, nullable=False),
    sa.Column("failures", sa.Integer, nullable=False),
    sa.Index("groundcall_outbox_tool", "tool", "due", "call"),
)

# A row with a call stays until that call's outcome is known: that is what blocks its record.
locks = sa.Table(
    "groundcall_locks",
    metadata,
    _text("name", key=True),
    _text("holder"),
    _text("process", optional=True),
    sa.Column("until", sa.Double, nullable=False),
    _text("call", optional=True),
    sa.Index("groundcall_locks_holder", "holder"),
    sqlite_with_rowid=False,
)

DIMENSIONS = ("tool", "argument", "source", "model", "prompt_version")

# Lookups in the order that they were recorded, for alerts. Their values stay with the call.
lookups = sa.Table(
    "groundcall_lookups",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    sa.Column("at", sa.Double, nullable=False),
    _text("call"),
    _text("conversation"),
    *(_text(name) for name in (*DIMENSIONS, "tool_version", "outcome")),
    sa.Index("groundcall_lookups_conversation", "conversation"),
    sqlite_autoincrement=True,
)

# Counted in advance, so that a rate costs the same on a ledger of any size or age.
# A row covers `span` hours from `hour` on: one, a day's, or with a span of 0 all time.
tallies = sa.Table(
    "groundcall_tallies",
    metadata,
    sa.Column("span", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("hour", sa.Integer, primary_key=True, autoincrement=False),
    *(_text(name, key=True) for name in (*DIMENSIONS, "outcome")),
    sa.Column("count", sa.BigInteger, nullable=False),
    sqlite_with_rowid=False,
)

# When each tool was first called under each model, prompt and definition.
setups = sa.Table(
    "groundcall_setups",
    metadata,
    *(_text(name, key=True) for name in ("tool", "model", "prompt_version", "tool_version")),
    sa.Column("at", sa.Double, nullable=False),
)

# An alert names the calls that are its examples, so purging them leaves no value behind.
alerts = sa.Table("groundcall_alerts", metadata, _text("id", key=True), _text("body"))

deliveries = sa.Table(
    "groundcall_deliveries", metadata, _text("alert", key=True), _text("destination", key=True)
)

# How far the lookups have been read, and what has been learned of each argument.
watch = sa.Table("groundcall_watch", metadata, _text("name", key=True), _text("body"))
