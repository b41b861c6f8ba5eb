"""The indexes are written in batches, and no reader can tell."""

from datetime import timedelta

import pytest
import sqlalchemy as sa

from groundcall import Ledger
from groundcall.ledger import database, journal, tables
from groundcall.ledger.conditions import Bounds
from tests.support.children import Child, at_once, eventually
from tests.support.shop import ANN, Shop


def count(ledger, table):
    return ledger.database.read(lambda t: t.connection.scalar(sa.select(sa.func.count()).select_from(table)))


ANNS = Bounds(scopes=(ANN,))
READS = {
    "by scope": lambda ledger, call: ledger.calls(scope=ANN) == [call],
    "by record": lambda ledger, call: ledger.calls(record="ord_1001") == [call],
    "a count": lambda ledger, call: ledger.queries.count_matching({"scope": ANN}, up_to=9) == 1,
    "within bounds": lambda ledger, call: ledger.queries.ids_within("call", [call.id], ANNS) == {call.id},
    "a conversation": lambda ledger, call: ledger.queries.is_conversation_within(call.conversation, ANNS),
    "its calls": lambda ledger, call: ledger.queries.latest_calls(call.conversation, limit=9, bounds=ANNS),
    "scope keys": lambda ledger, call: ledger.queries.scope_keys() == list(ANN),
    "the rate": lambda ledger, call: ledger.resolution_rate().looked_up == 1,
    "setups": lambda ledger, call: [each.tool for each in ledger.lookups.setups()] == [call.tool],
    "versions": lambda ledger, call: ledger.queries.versions_in_use(since=call.created_at),
    "an erasure": lambda ledger, call: ledger.erase(scope=ANN).conversations == 1,
}


@pytest.mark.parametrize("read", READS)
def test_a_reader_sees_what_another_process_has_just_committed(ledger_url, read):
    call_id = Child(lambda: Shop(ledger_url).ask().id).result()
    ledger = Ledger(ledger_url)
    assert count(ledger, tables.journal) > 0

    assert READS[read](ledger, ledger.call(call_id))


def test_a_workers_list_writes_nothing(ledger_url):
    shop = Shop(ledger_url)
    waiting = shop.ask(amount=150)

    assert [call.id for call in shop.ledger.pending()] == [waiting.id]
    assert count(shop.ledger, tables.facets) == 0


def test_writers_keep_it_short(ledger_url, monkeypatch):
    monkeypatch.setattr(database, "_WRITES_BETWEEN_UPKEEPS", 10)
    shop = Shop(ledger_url, needs_approval=False)

    for amount in range(1, 21):
        shop.ask(amount=amount)

    eventually(lambda: count(shop.ledger, tables.lookups) > 10)


def test_a_process_that_starts_applies_what_short_lived_ones_have_left(ledger_url, monkeypatch):
    monkeypatch.setattr(journal, "_BATCH", 3)
    for amount in range(1, 9):
        Shop(ledger_url).ask(amount=amount)

    assert count(Ledger(ledger_url), tables.journal) <= 3


def test_readers_that_race_count_each_lookup_once(ledger_url, monkeypatch):
    monkeypatch.setattr(journal, "_BATCH", 4)
    shop = Shop(ledger_url, needs_approval=False)
    for amount in range(1, 31):
        shop.ask(amount=amount)

    seen = at_once(*[lambda: shop.ledger.resolution_rate().looked_up] * 4)

    assert seen == [30] * 4
    assert count(shop.ledger, tables.lookups) == 30


def test_a_purge_leaves_nothing_to_be_indexed_later(ledger_url, monkeypatch):
    shop = Shop(ledger_url)
    shop.ask()
    monkeypatch.setattr(journal, "catch_up", lambda database: None)  # As if the call came just after that.

    assert shop.ledger.purge(timedelta()) == 1

    assert (count(shop.ledger, tables.journal), count(shop.ledger, tables.lookups)) == (0, 0)
    assert count(shop.ledger, tables.facets) == len(ANN)  # The names of the scope's keys.
