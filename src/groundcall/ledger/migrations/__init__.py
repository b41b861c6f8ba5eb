"""Bringing a database to this release's tables."""

from pathlib import Path

import sqlalchemy as sa

from groundcall.core.errors import LedgerError
from groundcall.ledger import tables
from groundcall.ledger.database import Database, Transaction


def migrate(database: Database) -> None:
    """Safe when several processes start at once: one migrates while the others wait."""
    revision = database.read(_revision)
    if revision is None:
        database.create_schema()
    if revision != tables.REVISION:
        database.write(_upgrade, durable=True)


def is_ledger(database: Database) -> bool:
    """Looks without creating or migrating anything."""
    prepare, database.prepare = database.prepare, None
    try:
        return database.read(_revision) is not None
    finally:
        database.prepare = prepare


def _revision(transaction: Transaction) -> str | None:
    if not sa.inspect(transaction.connection).has_table(tables.version.name):
        return None
    revision: str | None = transaction.connection.scalar(sa.select(tables.version))
    return revision


def _upgrade(transaction: Transaction) -> None:
    transaction.exclude_others()
    revision = _revision(transaction)
    if revision is None:
        # The same tables as the migrations make (a test compares them), without importing Alembic.
        tables.metadata.create_all(transaction.connection, checkfirst=False)
        transaction.connection.execute(tables.version.insert().values(version_num=tables.REVISION))
    elif revision > tables.REVISION:
        raise LedgerError(
            f"The ledger has format {revision}, and this groundcall knows up to {tables.REVISION}. "
            "Upgrade groundcall."
        )
    elif revision < tables.REVISION:
        run_migrations(transaction)


def run_migrations(transaction: Transaction) -> None:
    """Migrations name no schema: the transaction's search path leads to the ledger's alone."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"transaction": transaction})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
