"""Calls that 0.1.0 recorded keep their identity: they run once, block, stop repeats and count.

Each test takes every case of a status from one ledger, and a failure names the cases that went wrong.
"""

import importlib
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.migration import MigrationContext
from alembic.operations import Operations

from groundcall import Ledger, Limit
from tests.ledgers.identity.make import AMOUNTS, CASES, SPARE_KEY, STRANGER
from tests.ledgers.make import NOW
from tests.support.postgres import ledger_url, postgres_url  # noqa: F401

WRITTEN = Path(__file__).parent / "identity" / "0.1.0.sql"
HOUR = 3600
SCOPED = {"vocabulary", "tenant_key", "mentioned", "no_identifier"}
"""The tools whose records belong to one scope."""

either_signature = pytest.mark.parametrize("gained", [False, True], ids=["same tool", "new parameter"])


def load_into_postgres(url):
    """As 0.1.0 would have left it: the tables of the first migration, in the schema `public`."""
    first_migration = importlib.import_module("groundcall.ledger.migrations.versions.0001_first_release")
    engine = sa.create_engine(sa.make_url(url).set(drivername="postgresql+psycopg"), poolclass=sa.NullPool)
    with closing(sqlite3.connect(":memory:")) as written, engine.begin() as connection:
        written.executescript(WRITTEN.read_text(encoding="utf-8"))
        written.row_factory = sqlite3.Row
        with Operations.context(MigrationContext.configure(connection)):
            first_migration.upgrade()
        connection.exec_driver_sql("CREATE TABLE groundcall_version (version_num VARCHAR(32) PRIMARY KEY)")
        metadata = sa.MetaData()
        metadata.reflect(connection)
        for name, table in metadata.tables.items():
            rows = [dict(row) for row in written.execute(f"SELECT * FROM {name}")]
            if rows:
                connection.execute(table.insert(), rows)
        for name in ("groundcall_tags", "groundcall_lookups"):
            connection.exec_driver_sql(
                f"SELECT setval(pg_get_serial_sequence('{name}', 'id'), max(id)) FROM {name}"
            )


class Upgraded:
    def __init__(self, url):
        self.now = NOW + HOUR
        self.ledger = Ledger(url, clock=lambda: self.now)
        self.paid = []
        by_conversation = {call.conversation: call for call in self.ledger.calls()}
        self.old = {case: by_conversation[str(case)] for case in CASES}

    def agent(self, case, **options):
        return case.declare(self.ledger, self.paid.append, **options)


@pytest.fixture
def upgraded(ledger_url):  # noqa: F811
    if ledger_url.startswith("postgresql"):
        load_into_postgres(ledger_url)
    else:
        with closing(sqlite3.connect(sa.make_url(ledger_url).database)) as connection:
            connection.executescript(WRITTEN.read_text(encoding="utf-8"))
    opened = Upgraded(ledger_url)
    yield opened
    opened.ledger.close()


def cases(*statuses, without=()):
    return [case for case in CASES if case.status in statuses and case.tool not in without]


def test_every_call_opens_with_its_status_and_amount(upgraded):
    found = {case: (call.status, call.arguments["amount"]) for case, call in upgraded.old.items()}

    assert found == {case: (case.status, AMOUNTS[case.status]) for case in CASES}


@either_signature
def test_a_waiting_call_runs_once(upgraded, gained):
    waiting, found = cases("pending", "approved"), {}
    for case in waiting:
        agent, old = upgraded.agent(case, gained_parameter=gained), upgraded.old[case]
        if case.status == "pending":
            upgraded.ledger.approve(old.id, by="joe@example.com")
        if old.run:
            agent.model.turns += ["Anything else?"]
            agent.resume(old.run)
        agent.gate.resume_ready(only=lambda call, old=old: call.id == old.id)
        found[case] = agent.gate.resume(old.id).status, case.ask(agent, conversation="later").repeat_of

    assert found == {case: ("ok", upgraded.old[case].id) for case in waiting}
    assert upgraded.paid == waiting


@either_signature
def test_an_identical_request_joins_the_open_call(upgraded, gained):
    still_open = cases("pending", "approved", "unknown")

    found = {
        case: case.ask(upgraded.agent(case, gained_parameter=gained), conversation="later").id
        for case in still_open
    }

    assert found == {case: upgraded.old[case].id for case in still_open}
    assert [case for case in upgraded.paid if case.status != "approved"] == []


def test_an_unknown_call_blocks_its_record_until_it_is_settled(upgraded):
    lost, found = cases("unknown", without=["no_identifier"]), {}
    for case in lost:
        agent = upgraded.agent(case)
        blocked = case.ask(agent, amount=5)
        upgraded.ledger.settle(upgraded.old[case].id, happened=True, by="ops")
        found[case] = blocked.blocked_by, case.ask(agent, amount=6).status

    assert found == {case: (upgraded.old[case].id, "ok") for case in lost}
    assert upgraded.paid == lost


def test_an_unknown_call_blocks_another_tenant_only_on_a_record_that_they_share(upgraded):
    lost = cases("unknown")

    found = {
        case: case.ask(
            upgraded.agent(case), conversation="theirs", scope={"tenant": STRANGER}, amount=number
        ).status
        for number, case in enumerate(lost, 1)
    }

    assert found == {case: "ok" if case.tool in SCOPED else "rejected" for case in lost}


@either_signature
def test_a_receipt_stops_a_repeat(upgraded, gained):
    done, found = cases("ok"), {}
    for case in done:
        agent = upgraded.agent(case, gained_parameter=gained)
        repeats = case.ask(agent), case.ask(agent, conversation="later")
        found[case] = [(repeat.status, repeat.repeat_of) for repeat in repeats]

    first = upgraded.old
    assert found == {case: [("duplicate", first[case].id), ("pending", first[case].id)] for case in done}
    assert upgraded.paid == []


@either_signature
@pytest.mark.parametrize("conversation", [None, "later"])
def test_a_receipt_stops_a_repeat_in_other_words(upgraded, gained, conversation):
    for case in cases("ok"):
        if case.tool == "free_text":
            agent = upgraded.agent(case, gained_parameter=gained)

            repeat = case.ask(agent, conversation=conversation, reason="Cracked lid, says the customer")

            assert (repeat.repeat_of, upgraded.paid) == (upgraded.old[case].id, [])


def test_the_guard_against_repeats_ends_a_day_after_the_receipt(upgraded):
    upgraded.now = NOW + 25 * HOUR

    for case in cases("ok"):
        case.ask(upgraded.agent(case), conversation="later")

    assert upgraded.paid == cases("ok")


def test_hooks_see_the_receipts_of_their_record_and_scope(upgraded):
    def seen_by(case, tenant):
        seen = {}

        def look(ctx):
            seen["scope"] = [receipt.id for receipt in ctx.receipts(tool=case.tool)]
            if case.tool != "no_identifier":
                seen["record"] = [receipt.id for receipt in ctx.receipts(case.key)]
            return False

        case.ask(upgraded.agent(case, check=look), conversation=tenant, scope={"tenant": tenant}, amount=5)
        return seen["scope"], seen.get("record", seen["scope"])

    found = {case: (seen_by(case, case.tenant), seen_by(case, STRANGER)) for case in cases("ok")}

    expected = {}
    for case in cases("ok"):
        receipts = [upgraded.old[case].id]
        expected[case] = (receipts, receipts), ([], [] if case.tool in SCOPED else receipts)
    assert found == expected


def test_a_receipt_counts_in_a_new_limit_on_its_record(upgraded):
    done, found = cases("ok", without=["no_identifier"]), {}
    for case in done:
        agent = upgraded.agent(case, check=Limit("amount", 100, per="target"))
        found[case] = [case.ask(agent, amount=amount).status for amount in (41, 40)]

    assert found == {case: ["rejected", "ok"] for case in done}


@pytest.mark.parametrize("within", [None, timedelta(days=1)], ids=["ever", "a day"])
def test_receipts_and_unknown_calls_count_in_a_new_limit_on_their_tenant(upgraded, within):
    counted, found = cases("ok", "unknown"), {}
    for case in counted:
        agent = upgraded.agent(case, check=Limit("amount", 100, per="tenant", within=within))
        left = 100 - AMOUNTS[case.status]
        elsewhere = {"conversation": "later", "scope": {"lang": "fr"}, "target": SPARE_KEY}
        found[case] = [case.ask(agent, amount=amount, **elsewhere).status for amount in (left + 1, left)]

    assert found == {case: ["rejected", "ok"] for case in counted}


def test_a_receipt_from_before_a_new_limits_window_does_not_count(upgraded):
    limit = Limit("amount", 100, per="tenant", within=timedelta(minutes=30))

    for case in cases("ok"):
        case.ask(upgraded.agent(case, check=limit), amount=100)

    assert upgraded.paid == cases("ok")


@either_signature
def test_an_edit_of_a_waiting_call_runs_once_in_its_place(upgraded, gained):
    waiting, found = cases("pending", "approved"), {}
    # All before any gate has opened the ledger, as from a console that was deployed first.
    edits = {
        case: upgraded.ledger.approve(upgraded.old[case].id, by="joe", arguments={"amount": 120})
        for case in waiting
    }
    for case in waiting:
        agent, old = upgraded.agent(case, gained_parameter=gained), upgraded.old[case]
        if old.run:
            agent.model.turns += ["Anything else?"]
            assert [receipt.id for receipt in agent.resume(old.run).receipts] == [edits[case].id], case
        done = agent.gate.resume(edits[case].id)
        again = case.ask(agent, conversation="later", amount=120)
        found[case] = agent.gate.resume(old.id).status, done.status, done.arguments["amount"], again.repeat_of

    assert found == {case: ("cancelled", "ok", 120, edits[case].id) for case in waiting}
    assert upgraded.paid == waiting


def test_calls_and_runs_are_found_by_scope_record_and_tool(upgraded):
    ledger = upgraded.ledger
    for case, old in upgraded.old.items():
        searches = [{"scope": {"tenant": case.tenant}, "tool": case.tool}]
        if case.tool != "no_identifier":
            searches.append({"record": case.key.lower()})
        for filters in searches:
            assert [call.id for call in ledger.calls(**filters)] == [old.id], case
            assert [run.id for run in ledger.runs(**filters)] == ([old.run] if old.run else []), case


def test_erasing_a_tenant_takes_its_data_and_no_other(upgraded):
    ledger = upgraded.ledger
    for tenant in sorted({case.tenant for case in CASES}):
        own = {case: call.id for case, call in upgraded.old.items() if case.tenant == tenant}
        status, before = next(iter(own)).status, {call.id for call in ledger.calls()}

        erased = ledger.erase(scope={"tenant": tenant})

        assert set(erased.withdrawn) == (set(own.values()) if status in ("pending", "approved") else set())
        assert {kept.conversation for kept in erased.kept} == (
            set(map(str, own)) if status == "unknown" else set()
        )
        gone = set() if status == "unknown" else set(own.values())
        assert {call.id for call in ledger.calls()} == before - gone
    assert set(ledger.conversations()) == set(map(str, cases("unknown")))


def test_an_erased_receipt_still_stops_a_repeat(upgraded):
    for tenant in {case.tenant for case in cases("ok")}:
        upgraded.ledger.erase(scope={"tenant": tenant})

    found = {case: case.ask(upgraded.agent(case), conversation="later").status for case in cases("ok")}

    assert (found, upgraded.paid) == (dict.fromkeys(cases("ok"), "pending"), [])
