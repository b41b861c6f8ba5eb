import contextlib

import pytest

from groundcall import Ledger, LedgerError
from groundcall.ledger import tables
from groundcall.ledger.migrations import run_migrations
from tests.support.postgres import ledger_url, postgres_url  # noqa: F401
from tests.support.shop import Shop

# The database's own account, since Alembic's comparison skips keys and the conditions of indexes.
_SCHEMA = {
    "sqlite": ["SELECT name, sql FROM sqlite_master WHERE tbl_name != 'groundcall_version' ORDER BY name"],
    "postgresql": [
        "SELECT table_name, column_name, data_type, is_nullable, column_default"
        " FROM information_schema.columns WHERE table_schema = 'groundcall' ORDER BY 1, ordinal_position",
        "SELECT indexdef FROM pg_indexes WHERE schemaname = 'groundcall'"
        " AND tablename != 'groundcall_version' ORDER BY 1",
    ],
}


@pytest.fixture
def ledger(ledger_url):  # noqa: F811
    """One that has its tables."""
    with contextlib.closing(Ledger(ledger_url)) as ledger:
        ledger.pending()
        yield ledger


def schema(transaction):
    connection = transaction.connection
    queries = [*_SCHEMA[connection.dialect.name], "SELECT * FROM groundcall_version"]
    rows = [row for query in queries for row in connection.exec_driver_sql(query)]
    # SQLite keeps a table's own text, and lays out a column that was added later in another way.
    return [[" ".join(str(value).split()) for value in row] for row in rows]


def test_the_migrations_make_exactly_what_a_new_ledger_has(ledger):
    expected = ledger.database.read(schema)
    assert len(expected) > len(tables.metadata.tables)

    def rebuild(transaction):
        tables.metadata.drop_all(transaction.connection)
        run_migrations(transaction)

    ledger.database.write(rebuild)
    assert ledger.database.read(schema) == expected
    assert Shop(ledger).ask().status == "ok"


def test_a_ledger_from_a_later_release_is_refused(ledger):
    later = tables.version.update().values(version_num="9999")
    ledger.database.write(lambda transaction: transaction.connection.execute(later))
    reopened = Ledger(ledger.database.url)
    with pytest.raises(LedgerError, match="Upgrade groundcall"):
        reopened.pending()
    reopened.close()
