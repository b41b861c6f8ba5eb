"""What must survive a power cut is committed while the database is set to wait for the disk."""

import contextlib

import pytest
import sqlalchemy as sa

from groundcall import Ledger
from tests.support.postgres import shared_server
from tests.support.shop import Shop

SQLITE_FULL = 2


def waits_for_the_disk(connection):
    if connection.dialect.name == "sqlite":
        return connection.exec_driver_sql("PRAGMA synchronous").scalar() >= SQLITE_FULL
    return connection.exec_driver_sql("SHOW synchronous_commit").scalar() != "off"


class Disk:
    """Knows the statuses that a power cut would leave: those as of the last commit that waited for it."""

    def __init__(self, ledger, url):
        self.statuses = []
        self.onlooker = Ledger(url)
        self.onlooker.calls()
        begin = ledger.database._begin

        @contextlib.contextmanager
        def watched(writes, durable):
            with begin(writes, durable) as transaction:
                yield transaction
                is_flushed = writes and waits_for_the_disk(transaction.connection)
            if is_flushed:
                self.statuses = [call.status for call in self.onlooker.calls()]

        ledger.database._begin = watched


@pytest.fixture
def ledger(ledger_url):
    if ledger_url.startswith("postgresql"):
        # As on a server that was tuned for speed.
        with shared_server().connect() as connection:
            name = sa.make_url(ledger_url).database
            connection.execute(f"ALTER DATABASE {name} SET synchronous_commit = off")
    with contextlib.closing(Ledger(ledger_url)) as opened:
        yield opened


@pytest.fixture
def disk(ledger, ledger_url):
    disk = Disk(ledger, ledger_url)
    yield disk
    disk.onlooker.close()


@pytest.mark.parametrize("effect", ["write", "irreversible"])
def test_a_new_call_is_on_disk_before_its_function_starts(ledger, disk, effect):
    shop = Shop(ledger, effect=effect, pay=lambda order, amount: {"on disk": disk.statuses})

    assert shop.ask().result == {"on disk": ["running"]}


def test_an_approved_call_is_on_disk_at_every_step(ledger, disk):
    shop = Shop(ledger, pay=lambda order, amount: {"on disk": disk.statuses})

    waiting = shop.ask(amount=150)
    assert disk.statuses == ["pending"]
    ledger.approve(waiting.id, by="maria")
    assert disk.statuses == ["approved"]
    assert shop.gate.resume(waiting.id).result == {"on disk": ["running"]}


@pytest.mark.parametrize(("decision", "status"), [("deny", "denied"), ("cancel", "cancelled")])
def test_a_power_cut_does_not_bring_back_an_approval_that_was_taken_away(ledger, disk, decision, status):
    approved = ledger.approve(Shop(ledger).ask(amount=150).id, by="maria")

    getattr(ledger, decision)(approved.id, by="joe")

    assert disk.statuses == [status]


@pytest.mark.parametrize(("happened", "status"), [(True, "ok"), (False, "failed")])
def test_a_settlement_is_on_disk_when_it_returns(ledger, disk, happened, status):
    lost = Shop(ledger, pay=lambda order, amount: 1 / 0).ask()

    ledger.settle(lost.id, happened=happened, by="ops")

    assert disk.statuses == [status]
