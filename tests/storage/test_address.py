"""What names a ledger, and what is refused before it can become a stray file."""

from pathlib import Path

import pytest
import sqlalchemy as sa

from groundcall import Gate, Ledger, LedgerError
from tests.support.shop import Shop


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path / "data"))
    (tmp_path / "data").mkdir()


MISTAKES = {
    "keyword=value": [
        "dbname=shop user=ann password=hunter2",
        "password = hunter2 host = /var/run/postgresql",
        "service=shop",
        "User Id=ann;Password=hunter2;",
        "GROUNDCALL_LEDGER=shop.db",
    ],
    "no postgresql://": [
        "db.internal:5432/shop",
        "db:5432",
        "ann:hunter2@db/shop",
        "a:hunter2@db",
        "//ann:hunter2@db/shop",
        "ann@db.internal",
        "[::1]:5432",
        "localhost",
        "10.0.0.7/shop",
        Path("mysql://ann:hunter2@db/shop"),
    ],
    "without ://": [
        "postgres:/db",
        "postgresql+psycopg:/ann:hunter2@db/shop",
        "postgresql//ann:hunter2@db/shop",
        "sqlite:shop.db",
        "postgres",
        Path("postgresql://ann:hunter2@db/shop"),
    ],
    "JDBC": ["jdbc:postgresql://db/shop?password=hunter2", "jdbc:sqlite:shop.db"],
    "not filled in": [
        "${DATABASE_URL}",
        "$DATABASE_URL",
        "$(LEDGER)",
        "%LEDGER%",
        "{{ ledger }}",
        "<your database>",
        "data/{tenant}.db",
        "$HOME/shop.db",
        "sqlite:///${NAME}.db",
        "postgresql://ann:hunter2@${HOST}/shop",
        "postgresql://db/shop?schema=$TENANT",
    ],
    "quotes": ['"shop.db"', "'data/shop.db'", '"postgresql://ann:hunter2@db/shop"', "\u201cshop.db\u201d"],
    "blanks": [
        " shop.db",
        "data/shop.db\r",
        "postgresql://ann:hunter2@db/shop\n",
        "sqlite:///shop.db ",
        "a\0b",
    ],
    "missing setting": ["None", "null", "undefined", "sqlite:///None", "data/None"],
    "is empty": ["", "  ", "sqlite:///"],
    "is a folder": [".", "data", "~", "new/", "sqlite:///data", Path("data"), Path()],
    "file: URI": ["file:shop.db", "file:///shop.db", "file::memory:?cache=shared", "sqlite:///file:shop.db"],
    "SQLite option": ["sqlite:///file:shop?mode=memory&uri=true", "sqlite:///shop.db?timeout=3&mode=ro"],
    "options after it": ["shop.db?mode=ro"],
    "three slashes": ["sqlite://shop.db", "sqlite://data/shop.db", "sqlite+pysqlcipher://:hunter2@/shop.db"],
    "both colons": [":memory", ":MEMORY:"],
    "%40": ["postgresql://ann:p@hunter2@db/shop", "postgresql://ann:p@ss/hunter2@db/shop"],
    "cannot be read": ["postgresql://ann:hunter2/shop", "://ann:hunter2@db"],
    "no name": ["postgresql://db/shop?schema=", "postgresql://db/shop?schema=&sslmode=require"],
    "more than once": ["postgresql://db/shop?schema=a&schema=b"],
    "folder does not exist": ["db/shop password=hunter2/x"],
}


@pytest.mark.parametrize(
    ("address", "cause"), [(address, cause) for cause, addresses in MISTAKES.items() for address in addresses]
)
def test_a_mistake_is_named_without_its_password(address, cause):
    with pytest.raises(LedgerError, match=cause) as raised:
        Gate([], ledger=address)

    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("address", "file"),
    [
        ("ledger", "ledger"),
        ("Ann's shop (2).db", "Ann's shop (2).db"),
        ("data/../店.sqlite3", "店.sqlite3"),
        ("~/shop.db", "data/shop.db"),
        ("shop@2.db", "shop@2.db"),
        ("data/2027-01-02T10:00.db", "data/2027-01-02T10:00.db"),
        ("./env=test.db", "env=test.db"),
        (r"C:\Users\Ann Lee\shop.db", r"C:\Users\Ann Lee\shop.db"),
        (Path("$5:none"), "$5:none"),
        ("sqlite+aiosqlite:///data/shop.db?check_same_thread=false&timeout=3", "data/shop.db"),
        (sa.URL.create("sqlite", database="why?.db"), "why?.db"),
    ],
)
def test_a_path_names_its_file(address, file):
    made = Shop(address).ask()

    assert Path(file).is_file()
    assert Ledger(Path(file)).call(made.id).status == "ok"


@pytest.mark.parametrize("name", ["None", "a=b", "db:5432", " $X "])
def test_what_exists_is_taken_whatever_its_name(name):
    made = Shop(Path(name)).ask()
    assert Ledger(name).call(made.id).status == "ok"

    Path("data", name).mkdir()
    assert Shop(f"data/{name}/shop.db").ask().status == "ok"


@pytest.mark.parametrize("address", [":memory:", "sqlite://", "sqlite:///:memory:"])
def test_memory_makes_no_file(address, tmp_path):
    assert Shop(address).ask().status == "ok"
    assert list(tmp_path.rglob("*")) == [tmp_path / "data"]


def test_a_password_may_look_like_anything():
    ledger = Ledger("postgres://ann@corp:${x}'%40=@db/shop?schema=books&sslpassword=hunter2")

    assert ledger.database.url.password == "${x}'@="
    assert repr(ledger) == "Ledger('postgresql+psycopg://ann%40corp:***@db/shop?schema=books')"


def test_the_variable_is_read_by_the_same_rules_and_only_without_an_address(monkeypatch):
    monkeypatch.setenv("GROUNDCALL_LEDGER", "'shop.db'")
    with pytest.raises(LedgerError, match="quotes"):
        Ledger()

    monkeypatch.setenv("GROUNDCALL_LEDGER", "shop.db")
    with pytest.raises(LedgerError, match="is empty"):
        Ledger("")

    monkeypatch.setenv("GROUNDCALL_LEDGER", "")
    assert repr(Ledger()) == "Ledger('in memory')"
