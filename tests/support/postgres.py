"""A real PostgreSQL on loopback, and a `ledger_url` fixture that runs a test on both databases.

In a conftest.py: `from tests.support.postgres import ledger_url, postgres_url  # noqa: F401`
"""

import atexit
import functools
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest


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
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self) -> "Postgres":
        self._folder = Path(tempfile.mkdtemp(prefix="groundcall-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self._run("initdb", "--username=groundcall", "--auth=trust", "--encoding=UTF8", "--locale=C", "-N")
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
        return f"postgresql://groundcall@127.0.0.1:{self.port}/{name}"

    def connect(self):
        import psycopg

        return psycopg.connect(self.url(), autocommit=True)

    def _run(self, program: str, *arguments: str) -> None:
        command = [_binaries() / program, "--pgdata=data", *arguments]
        done = subprocess.run(command, cwd=self._folder, user=self._user, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{program} failed: {done.stderr or done.stdout}")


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
