"""Alembic runs this file, inside the transaction that `run_migrations` was given."""

from alembic import context

from groundcall.ledger import tables

transaction = context.config.attributes["transaction"]
context.configure(connection=transaction.connection, version_table=tables.version.name)
context.run_migrations()
