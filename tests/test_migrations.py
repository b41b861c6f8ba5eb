import pytest
import sqlalchemy as sa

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
        " FROM information_schema.columns WHERE table_schema = 'public' ORDER BY 1, ordinal_position",
        "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'"
        " AND tablename != 'groundcall_version' ORDER BY 1",
    ],
}


@pytest.fixture
def engine(ledger_url):  # noqa: F811
    return sa.create_engine(Ledger(ledger_url).database.url, poolclass=sa.NullPool)


def schema(engine):
    with engine.connect() as connection:
        queries = [*_SCHEMA[engine.name], "SELECT * FROM groundcall_version"]
        return [row for query in queries for row in connection.exec_driver_sql(query)]


def test_the_migrations_make_exactly_what_a_new_ledger_has(engine):
    ledger = Ledger(engine.url)
    ledger.pending()
    ledger.close()
    expected = schema(engine)
    assert len(expected) > len(tables.metadata.tables)

    with engine.begin() as connection:
        tables.metadata.drop_all(connection)
        run_migrations(connection)
    assert schema(engine) == expected
    assert Shop(ledger).ask().status == "ok"
    ledger.close()


def test_a_ledger_from_a_later_release_is_refused(engine):
    with engine.begin() as connection:
        tables.metadata.create_all(connection)
        connection.execute(tables.version.insert().values(version_num="9999"))
    ledger = Ledger(engine.url)
    with pytest.raises(LedgerError, match="Upgrade groundcall"):
        ledger.pending()
    ledger.close()
