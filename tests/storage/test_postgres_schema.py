"""Where in a PostgreSQL database a ledger is made, and where it is found."""

import re
from urllib.parse import quote

import pytest
import sqlalchemy as sa

from groundcall import Ledger, LedgerError
from groundcall.audit import read_logs
from groundcall.cli.targets import open_ledger
from groundcall.core.errors import UsageError
from groundcall.ledger import tables
from tests.support.children import at_once
from tests.support.postgres import ledger_schemas, run_sql
from tests.support.shop import Shop

pytestmark = pytest.mark.heavy("PostgreSQL")


def with_path(url, search_path):
    return f"{url}?options={quote(f'-csearch_path={search_path}')}"


def as_role(url, role):
    """A role with no privilege beyond those that everybody has."""
    if not run_sql(url, f"SELECT 1 FROM pg_roles WHERE rolname = '{role}'"):
        run_sql(url, f'CREATE ROLE "{role}" LOGIN')
    return url.replace("//shop@", f"//{role}@")


def add_waiting_call(url):
    shop = Shop(url)
    call = shop.ask(amount=150)
    shop.ledger.close()
    assert call.status == "pending"
    return call.id


def waiting(url):
    ledger = Ledger(url)
    try:
        return [call.id for call in ledger.pending()]
    finally:
        ledger.close()


def autogenerate(url):
    """What Alembic would do to the database of an application whose one model is `orders`."""
    from alembic.autogenerate import compare_metadata
    from alembic.migration import MigrationContext

    models = sa.MetaData()
    sa.Table("orders", models, sa.Column("id", sa.Text))
    engine = sa.create_engine(sa.make_url(url).set(drivername="postgresql+psycopg"), poolclass=sa.NullPool)
    with engine.connect() as connection:
        changes = compare_metadata(MigrationContext.configure(connection), models)
    return {(change[0], change[1].name) for change in changes}


@pytest.mark.parametrize(
    ("role", "search_path", "schema"),
    [
        ("shop", None, "groundcall"),
        ("shop", "public", "groundcall"),
        ("shop", '"$user",public', "groundcall"),
        ("shop", "App,public", "groundcall_app"),
        ("groundcall", None, "_groundcall"),
    ],
)
def test_autogenerate_leaves_a_new_ledger_alone(postgres_url, role, search_path, schema):
    url = as_role(postgres_url, role)
    run_sql(postgres_url, f"CREATE SCHEMA app; GRANT CREATE ON DATABASE {url.rpartition('/')[2]} TO {role}")
    url = with_path(url, search_path) if search_path else url

    add_waiting_call(url)

    assert ledger_schemas(postgres_url) == [schema]
    assert autogenerate(url) == {("add_table", "orders")}


def test_autogenerate_does_see_a_ledger_in_public(postgres_url):
    add_waiting_call(f"{postgres_url}?schema=public")

    assert ("remove_table", tables.calls.name) in autogenerate(postgres_url)


def test_roles_agree_on_a_ledger_that_the_role_groundcall_made(postgres_url):
    url = as_role(postgres_url, "groundcall")
    run_sql(postgres_url, f"GRANT CREATE ON DATABASE {url.rpartition('/')[2]} TO groundcall")
    id = add_waiting_call(url)

    assert waiting(postgres_url) == [id]


@pytest.mark.parametrize(
    ("schema", "setup", "search_path"),
    [
        ("public", "SELECT", None),
        ("public", "CREATE SCHEMA shop", None),  # The role's own, which now comes before public.
        ("public", "CREATE SCHEMA groundcall", None),
        ("public", "SELECT", "public,app"),
        ("shop", "SELECT", None),
        ("app", "ALTER DATABASE {database} SET search_path = app, public", None),
        ("app", "SELECT", "app,public"),
        ('A,"b', "SELECT", '"A,""b",public'),
    ],
)
def test_a_ledger_on_the_search_path_is_used_in_place(postgres_url, schema, setup, search_path):
    id = add_waiting_call(f"{postgres_url}?schema={quote(schema)}")
    run_sql(postgres_url, setup.format(database=postgres_url.rpartition("/")[2]))

    assert waiting(with_path(postgres_url, search_path) if search_path else postgres_url) == [id]
    assert ledger_schemas(postgres_url) == [schema]


def test_a_role_keeps_the_ledger_in_its_own_schema_when_others_start_one(postgres_url):
    id = add_waiting_call(f"{postgres_url}?schema=shop")
    add_waiting_call(f"{postgres_url}?schema=groundcall")

    assert waiting(postgres_url) == [id]


def test_each_address_has_its_own_ledger(postgres_url):
    names = ["Books", "books", 'x"; DROP SCHEMA public; --', "50% :off's"]
    urls = [postgres_url, with_path(postgres_url, "one,public"), with_path(postgres_url, "two")]
    urls += [f"{postgres_url}?schema={quote(name)}" for name in names]

    ids = [add_waiting_call(url) for url in urls]

    assert [waiting(url) for url in urls] == [[id] for id in ids]
    assert set(ledger_schemas(postgres_url)) == {"groundcall", "groundcall_one", "groundcall_two", *names}


@pytest.mark.parametrize("setup", ["CREATE SCHEMA app", "SELECT"])
def test_a_search_path_of_its_own_neither_joins_nor_abandons_the_ledger_in_public(postgres_url, setup):
    id = add_waiting_call(f"{postgres_url}?schema=public")
    run_sql(postgres_url, setup)
    url = with_path(postgres_url, "app,public")

    with pytest.raises(LedgerError, match=r"unclear.*\?schema=public.*\?schema=groundcall_app"):
        waiting(url)

    assert waiting(f"{url}&schema=public") == [id]
    assert waiting(f"{url}&schema=groundcall_app") == waiting(url) == []


def test_two_ledgers_that_one_address_could_mean_are_refused(postgres_url):
    add_waiting_call(postgres_url)
    add_waiting_call(f"{postgres_url}?schema=public")

    with pytest.raises(LedgerError, match="both hold a ledger"):
        waiting(postgres_url)


@pytest.mark.parametrize("name", ["é" * 32, "pg_temp"])
def test_a_name_that_postgres_would_not_keep_is_refused(postgres_url, name):
    with pytest.raises(LedgerError, match="cannot be named"):
        waiting(f"{postgres_url}?schema={quote(name)}")


@pytest.mark.parametrize(
    "setup",
    [
        "SELECT",
        "CREATE SCHEMA groundcall",
        "CREATE SCHEMA groundcall; GRANT USAGE ON SCHEMA groundcall TO PUBLIC",
    ],
)
def test_a_role_without_the_privilege_is_told_the_sql_that_helps(postgres_url, setup):
    run_sql(postgres_url, setup)
    shop = Shop(as_role(postgres_url, "Web-App"))

    with pytest.raises(LedgerError, match=r"\?schema=NAME") as raised:
        shop.ask()
    run_sql(postgres_url, re.search("run: (.*?;)", str(raised.value))[1])

    assert shop.ask().status == "ok"
    assert ledger_schemas(postgres_url) == ["groundcall"]


def test_processes_that_start_at_once_agree(postgres_url):
    def start(number):
        return Shop(postgres_url).ask(amount=150 + number, conversation=f"c{number}").id

    ids = at_once(*[lambda number=number: start(number) for number in range(6)])

    assert sorted(waiting(postgres_url)) == sorted(ids)
    assert ledger_schemas(postgres_url) == ["groundcall"]


@pytest.mark.parametrize("option", ["", "?schema=books"])
def test_the_commands_and_the_audit_find_a_ledger_and_make_none(postgres_url, option):
    url = postgres_url + option
    with pytest.raises(UsageError, match="no ledger"):
        open_ledger(url)
    assert run_sql(postgres_url, "SELECT 1 FROM pg_namespace WHERE nspname IN ('groundcall', 'books')") == []

    id = add_waiting_call(url)

    assert [call.id for call in open_ledger(url).pending()] == [id]
    assert [conversation.id for conversation in read_logs(url)] == ["c1"]
