"""A real PostgreSQL and PgBouncer on loopback, and a `ledger_url` fixture that runs a test on both databases.

In a conftest.py: `from tests.support.postgres import ledger_url, postgres_url  # noqa: F401`
"""

import atexit
import contextlib
import functools
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from tests.support.children import eventually

# Neither server will run as root.
_USER = "nobody" if os.geteuid() == 0 else None


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def _binaries() -> Path:
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    found = debian[-1] if debian else shutil.which("initdb")
    if found is None:
        raise RuntimeError("PostgreSQL's initdb was not found. Install postgresql, or add it to PATH.")
    return Path(found).parent


class Postgres:
    """A server in a temporary directory, for the length of a `with` block."""

    def __init__(self, **settings: object) -> None:
        self._settings = {"listen_addresses": "127.0.0.1", "unix_socket_directories": "", **settings}
        self._numbers = itertools.count()

    def __enter__(self) -> "Postgres":
        self._folder = Path(tempfile.mkdtemp(prefix="groundcall-postgres-"))
        if _USER:
            shutil.chown(self._folder, _USER)
        self.port = _free_port()
        self._run("initdb", "--username=shop", "--auth=trust", "--encoding=UTF8", "--locale=C", "-N")
        with (self._folder / "data/postgresql.conf").open("a") as file:
            for name, value in {"port": self.port, **self._settings}.items():
                print(f"{name} = '{value}'", file=file)
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self._folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        self._run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self) -> None:
        """As a crash would: no checkpoint, so the next start recovers from the write-ahead log."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self) -> str:
        """The URL of an empty database."""
        name = f"ledger_{next(self._numbers)}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, name: str = "postgres") -> str:
        return f"postgresql://shop@127.0.0.1:{self.port}/{name}"

    def connect(self):
        import psycopg

        return psycopg.connect(self.url(), autocommit=True)

    def _run(self, program: str, *arguments: str) -> None:
        command = [_binaries() / program, "--pgdata=data", *arguments]
        done = subprocess.run(command, cwd=self._folder, user=_USER, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr or done.stdout}")


def run_sql(url: str, sql: str) -> list[tuple]:
    """On a connection of its own. Gives the rows, if there are any."""
    import psycopg

    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(sql)
        return [] if cursor.description is None else cursor.fetchall()


def ledger_schemas(url: str) -> list[str]:
    """The schemas in which the database has a ledger."""
    query = "SELECT schemaname FROM pg_tables WHERE tablename = 'groundcall_calls' ORDER BY 1"
    return [name for (name,) in run_sql(url, query)]


_POOLER_SETTINGS = """
[databases]
* = host=127.0.0.1 port={server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = users
pool_mode = transaction
"""


@contextlib.contextmanager
def pgbouncer(url: str, **settings: object):
    """PgBouncer in transaction mode, in front of the database at `url`. Gives the URL through it."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if program is None:
        raise RuntimeError("PgBouncer was not found. Install pgbouncer, or add it to PATH.")
    server, port = urlsplit(url), _free_port()
    lines = [_POOLER_SETTINGS.format(server=server.port, port=port)]
    lines += [f"{name} = {value}" for name, value in settings.items()]
    with tempfile.TemporaryDirectory(prefix="groundcall-pgbouncer-") as name:
        folder = Path(name)
        (folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
        (folder / "users").write_text(f'"{server.username}" ""\n')
        if _USER:
            for path in (folder, *folder.iterdir()):
                shutil.chown(path, _USER)
        with (folder / "log").open("w") as log:
            process = subprocess.Popen([program, "pgbouncer.ini"], cwd=folder, user=_USER, stderr=log)

        def listens() -> bool:
            if process.poll() is not None:
                raise RuntimeError(f"pgbouncer failed: {(folder / 'log').read_text()}")
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        try:
            eventually(listens)
            yield url.replace(f":{server.port}/", f":{port}/")
        finally:
            process.kill()
            process.wait()


@functools.cache
def shared_server() -> Postgres:
    """One for the whole test run. A test that stops its server starts a `Postgres` of its own."""
    server = Postgres(fsync="off", max_connections=200).__enter__()
    atexit.register(server.__exit__)
    return server


@pytest.fixture
def postgres_url():
    """An empty database. Mark the test `heavy("PostgreSQL")`."""
    url = shared_server().new_database()
    yield url
    with shared_server().connect() as connection:
        connection.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.heavy("PostgreSQL"))])
def ledger_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'ledger.db'}"
    return request.getfixturevalue("postgres_url")
