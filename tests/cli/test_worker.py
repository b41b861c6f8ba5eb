import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from decimal import Decimal

import pytest

from groundcall import Gate, tool
from tests.support.dialogue import groundcall
from tests.support.postgres import Postgres, ledger_url, postgres_url  # noqa: F401

# Files in the working directory tell the payment provider how to behave, and record what it was asked.
APP = """
import os, pathlib, time
from decimal import Decimal
from groundcall import Agent, Context, Gate, tool
from groundcall.ledger import database
from groundcall.testing import ScriptedModel

database.WAIT = 1
credentials = "the key"

def note(name, line):
    with open(name, "a") as file:
        print(line, file=file)

def look_up():
    note("asked", time.monotonic())
    return pathlib.Path("found").exists() or None

@tool(effect="irreversible", reconcile=look_up)
def pay(amount: Decimal, ctx: Context):
    note("started", amount)
    while pathlib.Path("slow").exists() or pathlib.Path(f"slow {amount}").exists():
        time.sleep(0.01)
    if amount == 13:
        raise RuntimeError("\\x1b[2J")
    note("paid", amount)
    return {"with": ctx.deps}

gate = Gate([pay], ledger=os.environ["PAYMENTS_LEDGER"])
agent = Agent(ScriptedModel(), tools=[pay], ledger=os.environ["PAYMENTS_LEDGER"])
forgetful = Gate([])
"""


class Office:
    """The application's side, which never pays, and the workers that it starts."""

    def __init__(self, folder, ledger, stack):
        def pay(amount: Decimal):
            raise AssertionError("only a worker pays")

        self.folder, self._stack = folder, stack
        self._env = {**os.environ, "PAYMENTS_LEDGER": str(ledger)}
        self.gate = Gate([tool(pay, effect="irreversible")], ledger=ledger)
        self.gate.ledger.pending()
        (folder / "payments_app.py").write_text(APP)

    def approved(self, amount):
        return self.gate.ledger.approve(self.gate.call("pay", {"amount": amount}).id, by="maria").id

    def status(self, id):
        return self.gate.ledger.call(id).status

    def start(self, *options, target="gate"):
        command = [sys.executable, "-m", "groundcall", "worker", f"payments_app:{target}", "--every=0.05"]
        setup = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": self._env}
        process = self._stack.enter_context(subprocess.Popen([*command, *options], cwd=self.folder, **setup))
        self._stack.callback(process.kill)
        return process

    def lines(self, name):
        path = self.folder / name
        return path.read_text().split() if path.exists() else []

    def wait_for(self, name, count=1):
        deadline = time.monotonic() + 60
        while len(self.lines(name)) < count:
            assert time.monotonic() < deadline
            time.sleep(0.01)

    @contextlib.contextmanager
    def outage(self):
        with contextlib.closing(sqlite3.connect(self.folder / "ledger.db", timeout=30)) as other:
            other.execute("BEGIN IMMEDIATE")
            yield


@pytest.fixture
def office(tmp_path, ledger_path):
    with contextlib.ExitStack() as stack:
        yield Office(tmp_path, ledger_path, stack)


@pytest.fixture
def either_office(tmp_path, ledger_url):  # noqa: F811
    """On each database."""
    with contextlib.ExitStack() as stack:
        yield Office(tmp_path, ledger_url, stack)


def read_until(stream, text):
    assert any(text in line for line in stream)


def test_once_executes_what_is_approved_with_its_deps_and_exits(office):
    approved, pending = office.approved(5), office.gate.call("pay", {"amount": 6}).id

    worker = office.start("--once", "--deps", "payments_app:credentials", "--json", target="agent")

    (line,) = map(json.loads, worker.stdout)
    assert (worker.wait(), line["id"], line["status"], line["result"]) == (
        0,
        approved,
        "ok",
        {"with": "the key"},
    )
    assert (office.lines("paid"), office.status(pending)) == (["5"], "pending")


def test_it_takes_up_later_approvals_and_prints_a_line_for_each(office):
    worker = office.start()
    read_until(worker.stderr, "Executing approved calls")

    for amount in (5, 6):
        id = office.approved(amount)
        assert worker.stdout.readline().endswith(f"{id}  pay  ok\n")
    worker.terminate()

    assert (worker.wait(), office.lines("paid")) == (0, ["5", "6"])


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_finishes_the_call_in_hand_and_starts_no_other(office, number):
    ids = [office.approved(5), office.approved(6)]
    (office.folder / "slow").touch()
    worker = office.start()
    office.wait_for("started")

    worker.send_signal(number)
    read_until(worker.stderr, "Stopping")
    worker.terminate()
    (office.folder / "slow").unlink()

    assert (worker.wait(), office.lines("started")) == (0, ["5"])
    assert [office.status(id) for id in ids] == ["ok", "approved"]


@pytest.mark.parametrize("options", [[], ["--once"]])
def test_a_signal_finishes_every_call_in_hand_and_reports_each_once(either_office, options):
    office = either_office
    ids = [office.approved(amount) for amount in range(1, 6)]
    (office.folder / "slow").touch()
    worker = office.start("--concurrency=3", "--json", *options)
    office.wait_for("started", 3)

    worker.terminate()
    read_until(worker.stderr, "Stopping")
    (office.folder / "slow").unlink()

    assert (sorted(json.loads(line)["id"] for line in worker.stdout), worker.wait()) == (ids[:3], 0)
    assert [office.status(id) for id in ids] == ["ok"] * 3 + ["approved"] * 2


def test_a_slow_call_does_not_hold_up_those_approved_meanwhile(either_office):
    office = either_office
    slow = office.approved(5)
    (office.folder / "slow 5").touch()
    worker = office.start("--concurrency=2")
    office.wait_for("started")

    for amount, status in [(6, "ok"), (13, "unknown"), (7, "ok")]:
        id = office.approved(amount)
        assert f"{id}  pay  {status}" in worker.stdout.readline()
    (office.folder / "slow 5").unlink()

    assert worker.stdout.readline().endswith(f"{slow}  pay  ok\n")
    assert office.lines("started") == ["5", "6", "13", "7"]


def test_a_second_ctrl_c_ends_it_and_the_call_is_never_run_again(office):
    id = office.approved(5)
    (office.folder / "slow").touch()
    worker = office.start()
    office.wait_for("started")

    worker.send_signal(signal.SIGINT)
    read_until(worker.stderr, "Stopping")
    worker.send_signal(signal.SIGINT)

    assert worker.wait() == -signal.SIGINT
    assert (office.start("--once").wait(), office.status(id), office.lines("started")) == (
        0,
        "unknown",
        ["5"],
    )


def test_an_unknown_call_is_reconciled_less_and_less_often(office):
    id = office.approved(13)
    worker = office.start()
    assert worker.stdout.readline().endswith(f"{id}  pay  unknown: it raised an unexpected error\n")

    office.wait_for("asked", 5)
    (office.folder / "found").touch()

    assert worker.stdout.readline().endswith(f"{id}  pay  ok (reconciled)\n")
    asked = [float(moment) for moment in office.lines("asked")]
    assert asked[5] - asked[0] > 1  # Five polls take a quarter of that.
    worker.terminate()
    assert ("RuntimeError: \\u001b[2J" in worker.stderr.read(), office.lines("started")) == (True, ["13"])


def test_it_waits_out_a_ledger_outage(office):
    office.approved(5)
    id = office.approved(6)
    (office.folder / "slow").touch()
    worker = office.start()
    office.wait_for("started")

    with office.outage():
        (office.folder / "slow").unlink()
        read_until(worker.stderr, "keeps trying")
        assert office.lines("started") == ["5"]
    read_until(worker.stdout, id)

    assert office.lines("paid") == ["5", "6"]


@pytest.mark.heavy("PostgreSQL")
def test_it_goes_on_after_postgres_restarts(tmp_path):
    with Postgres() as server, contextlib.ExitStack() as stack:
        office = Office(tmp_path, server.new_database(), stack)
        worker = office.start()
        read_until(worker.stderr, "Executing approved calls")

        server.stop()
        read_until(worker.stderr, "keeps trying")
        server.start()

        read_until(worker.stderr, "The ledger is back")
        id = office.approved(5)
        assert worker.stdout.readline().endswith(f"{id}  pay  ok\n")


@pytest.mark.parametrize(
    "database", ["sqlite", pytest.param("server", marks=pytest.mark.heavy("PostgreSQL"))]
)
def test_an_outage_abandons_none_of_the_calls_in_hand(tmp_path, ledger_path, database):
    with contextlib.ExitStack() as stack:
        server = stack.enter_context(Postgres()) if database == "server" else None
        office = Office(tmp_path, server.new_database() if server else ledger_path, stack)
        ids = [office.approved(amount) for amount in (1, 2, 3, 4)]
        for amount in (1, 2, 3):
            (tmp_path / f"slow {amount}").touch()
        worker = office.start("--concurrency=3", "--json")
        office.wait_for("started", 3)

        with stopped(server) if server else office.outage():
            (tmp_path / "slow 1").unlink()
            read_until(worker.stderr, "keeps trying")
        read_until(worker.stderr, "The ledger is back")
        for amount in (2, 3):
            (tmp_path / f"slow {amount}").unlink()
        office.wait_for("paid", 4)
        worker.terminate()

        assert (sorted(json.loads(line)["id"] for line in worker.stdout), worker.wait()) == (ids, 0)
        assert ([office.status(id) for id in ids], len(office.lines("started"))) == (["ok"] * 4, 4)


@contextlib.contextmanager
def stopped(server):
    server.stop()
    yield
    server.start()


def test_an_outcome_that_an_outage_held_up_is_recorded_before_it_exits(office):
    id = office.approved(5)
    (office.folder / "slow").touch()
    worker = office.start()
    office.wait_for("started")

    with office.outage():
        (office.folder / "slow").unlink()
        read_until(worker.stdout, id)
    worker.terminate()

    assert (worker.wait(), office.status(id)) == (0, "ok")


def test_two_workers_share_the_calls(office):
    ids = [office.approved(amount) for amount in range(20, 50)]
    (office.folder / "slow").touch()
    workers = [office.start("--once", "--json") for _ in range(2)]
    office.wait_for("started", 2)
    (office.folder / "slow").unlink()

    reported = [json.loads(line)["id"] for worker in workers for line in worker.stdout]

    assert sorted(office.lines("paid")) == [str(amount) for amount in range(20, 50)]
    assert sorted(reported) == ids


@pytest.mark.parametrize(
    ("target", "cause"),
    [("forgetful", "keeps its ledger in memory"), ("credentials", "Name a Gate or an Agent")],
)
def test_a_target_that_cannot_work_gets_one_message(office, target, cause):
    worker = office.start(target=target)

    (line,) = worker.stderr
    assert (worker.wait(), cause in line) == (2, True)


@pytest.mark.parametrize(
    ("name", "source", "advice"),
    [
        ("lost", "from groundcall import Gate\ngate = Gate([], ledger='shop.db')", "There is no ledger at"),
        ("relative", "from . import tools", "as in shop.relative:NAME"),
        ("unset", "import os\nos.environ['NO_SUCH_SETTING']", "unset.py, line 2"),
    ],
)
def test_a_worker_that_is_set_up_wrongly_says_how(tmp_path, monkeypatch, name, source, advice):
    (tmp_path / "shop").mkdir()
    (tmp_path / "shop" / f"{name}.py").write_text(source)
    monkeypatch.chdir(tmp_path)

    code, _, said = groundcall("worker", f"shop/{name}.py:gate", "--once")

    assert (code, advice in said) == (2, True)
    assert not (tmp_path / "shop.db").exists()


def test_a_ledger_that_is_unusable_at_the_start_is_an_error(office):
    office.gate.ledger.close()
    (office.folder / "ledger.db").write_text("Not a ledger. " * 100)

    worker = office.start()

    assert (worker.wait(), "cannot be used" in worker.stderr.read()) == (2, True)


@pytest.mark.parametrize("number", ["0", "257"])
def test_concurrency_has_limits(number):
    assert (
        "--concurrency is a whole number from 1 to 256"
        in groundcall("worker", "app:gate", "--concurrency", number).err
    )


@pytest.mark.parametrize("every", ["0", "nan", "inf"])
def test_every_is_a_time(every):
    assert "--every is a number of seconds" in groundcall("worker", "app:gate", "--every", every).err
