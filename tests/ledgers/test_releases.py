"""A ledger written by any release opens whole, and still protects what it protected."""

import json
import sqlite3
from contextlib import closing
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path

import msgspec
import pytest

from groundcall import Ledger, Status
from tests.ledgers.make import ME, NOW, ask, declare

FOLDER = Path(__file__).parent


@pytest.fixture(params=sorted(FOLDER.glob("*.sql")), ids=lambda path: path.stem)
def written(request, ledger_path):
    """The records as that release stored them, by table."""
    with closing(sqlite3.connect(ledger_path)) as connection:
        connection.executescript(request.param.read_text(encoding="utf-8"))
        order = {"calls": "id", "runs": "id", "messages": "conversation, position"}
        query = "SELECT body FROM groundcall_{} ORDER BY {}"
        return {
            name: [json.loads(b) for (b,) in connection.execute(query.format(name, by))]
            for name, by in order.items()
        }


@pytest.fixture
def paid():
    return []


@pytest.fixture
def agent(written, ledger_path, paid):
    return declare(Ledger(ledger_path, clock=lambda: NOW + 1), lambda order, amount: paid.append(order))


def test_this_release_has_left_its_ledger():
    assert (FOLDER / f"{version('groundcall')}.sql").exists()


def test_every_record_opens_with_all_that_was_stored(agent, written):
    ledger = agent.ledger
    messages = [message for name in ledger.conversations() for message in ledger.messages(name)]
    opened = [*ledger.calls(), *ledger.runs(), *messages]
    stored = [*(body["call"] for body in written["calls"]), *written["runs"], *written["messages"]]

    assert {call.status for call in ledger.calls()} == set(Status)
    assert ledger.resolution_rate().failed == 2
    for record, body in zip(opened, stored, strict=True):
        assert body.items() <= json.loads(msgspec.json.encode(record)).items()


def test_its_waiting_calls_can_still_be_executed_once(agent, paid):
    (pending,) = agent.ledger.pending()
    agent.ledger.approve(pending.id, by="joe@example.com")
    agent.model.turns += ["Refunded."]

    assert agent.resume(pending.run).status == "completed"
    agent.gate.resume_ready()
    assert paid == ["ord_104", "ord_105"]


def test_its_receipts_holds_and_unknown_calls_still_count(agent, paid):
    (receipt,) = agent.ledger.calls(status="ok")

    assert receipt.arguments["amount"] == Decimal("60.50")
    assert ask(agent, "ord_101", 50).status == "needs_approval"
    assert ask(agent, "ord_101", 60.5, conversation="new").pending[0].repeat_of == receipt.id
    assert ask(agent, "ord_108", 6).calls[0].blocked_by
    assert agent.run("Refund ord_101", scope=ME, request_id="r1").id == receipt.run
    assert ask(agent, "ord_103", 5, said="Yes").status == "completed"
    assert paid == ["ord_103"]


def test_its_customer_can_be_found_and_erased_from_the_file(agent, ledger_path):
    ledger = agent.ledger
    assert (ledger.calls(scope=ME), ledger.runs(scope=ME)) == (ledger.calls(), ledger.runs())
    assert [call.status for call in ledger.calls(record="ord_104")] == ["pending"]

    later = Ledger(ledger_path, clock=lambda: NOW + 3600)  # The process that crashed has lost its lease.
    kept = later.erase(scope=ME).kept
    for each in kept:
        later.settle(*each.calls, happened=True, by="ops")

    assert [each.conversation for each in kept] == ["ord_108", "ord_110"]
    assert later.erase(scope=ME).is_complete
    stored = b"".join(path.read_bytes() for path in ledger_path.parent.glob("ledger.db*"))
    assert [word for word in (b"c_17", b"ord_1", "señor".encode()) if word in stored] == []
