"""Alembic runs this file, inside the transaction that `run_migrations` was given."""

from alembic import context

from groundcall.ledger import tables

context.configure(connection=context.config.attributes["connection"], version_table=tables.version.name)
context.run_migrations()
