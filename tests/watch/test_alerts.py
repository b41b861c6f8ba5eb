import sqlite3
from datetime import timedelta
from typing import Annotated

import pytest
import sqlalchemy as sa

from groundcall import Agent, Source, tool
from groundcall.core.jsontext import loads
from groundcall.ledger import tables
from groundcall.testing import ScriptedModel, call
from groundcall.watch import Watcher, alerts
from tests.support.shop import ANN, orders
from tests.watch.traffic import Traffic, get_order


def test_a_renamed_field_raises_an_alert_that_names_the_argument_and_the_tool_that_changed(traffic):
    @tool(effect="read", name="list_orders")
    def before():
        """List orders, each with its id."""
        return [{"id": "ord_1001"}]

    @tool(effect="read", name="list_orders")
    def after():
        """List orders, each with its reference and the id of its row."""
        return [{"reference": "ord_1001", "id": "77120"}]

    def copy_the_id(request):
        return call("get_order", order=loads(request.messages[-1].text)["result"][0]["id"])

    def converse(listing, times):
        model = ScriptedModel([call("list_orders"), copy_the_id, "There."] * times)
        agent = Agent(model, tools=[listing, get_order], ledger=traffic.ledger)
        for _ in range(times):
            agent.run("Where is my order?", scope=ANN)
            traffic.time += 60

    received = []
    watcher = Watcher(traffic.ledger, on_alert=received.append)
    converse(before, 100)
    assert watcher.check() == []
    deployed = traffic.now
    converse(after, 10)
    watcher.check()

    (alert,) = received
    assert (alert.tool, alert.argument, alert.source, alert.since) == (
        "get_order",
        "order",
        "order",
        deployed,
    )
    assert [example.value for example in alert.examples] == ["77120"] * 3
    assert [(c.kind, c.tool, c.at) for c in alert.changes] == [("tool_version", "list_orders", deployed)]
    assert "get_order.order" in str(alert)
    assert "the definition of list_orders changed" in str(alert)


def test_a_renamed_argument_is_judged_by_the_rate_under_its_old_name(traffic):
    @tool(effect="read", name="get_order")
    def renamed(number: Annotated[str, orders]):
        """Show one order."""

    traffic.send(150)
    Watcher(traffic.ledger).check()
    traffic.deploy([renamed])
    for n in range(8):
        traffic.gate.call("get_order", {"number": "1001"}, conversation=f"new{n}", scope=ANN)

    (alert,) = Watcher(traffic.ledger).check()
    assert (alert.argument, alert.baseline, alert.recent) == ("number", 0, 1)
    assert [str(change) for change in alert.changes] == ["the definition of get_order changed"]


def test_a_renamed_tool_is_too(traffic):
    traffic.send(150)
    traffic.send(8, "1001", tool="track_order")
    (alert,) = Watcher(traffic.ledger).check()
    assert [str(change) for change in alert.changes] == ["track_order was first called"]


def test_an_alert_names_the_prompt_that_changed_and_is_raised_once(ledger_url):
    traffic = Traffic(ledger_url)
    began = traffic.break_down()
    (alert,) = Watcher(traffic.ledger).check()
    assert alert.since == began
    assert [(c.at, str(c)) for c in alert.changes] == [(began, "the prompt version changed from v1 to v2")]
    traffic.send(30, "ord_9")
    assert Watcher(traffic.ledger).check() == []
    assert alerts(traffic.ledger) == [alert]
    assert alerts(traffic.ledger, since=traffic.now) == []
    traffic.ledger.close()


def test_a_rollback_is_named_and_an_old_change_is_not(traffic):
    traffic.send(5)
    traffic.deploy(model="m2", prompt_version="v2")
    traffic.send(150)
    traffic.deploy(model="m1", prompt_version="v2")
    traffic.send(8, "ord_9")
    (alert,) = Watcher(traffic.ledger).check()
    assert [str(change) for change in alert.changes] == ["the model changed from m2 to m1"]


def test_an_alert_says_when_nothing_changed(traffic):
    traffic.send(150)
    traffic.send(8, "ord_9")
    (alert,) = Watcher(traffic.ledger).check()
    assert "No prompt, model or tool definition changed" in str(alert)


@pytest.mark.parametrize("conversation", ["confused", None])
def test_one_confused_conversation_is_no_trend_even_across_checks(traffic, conversation):
    traffic.send(150)
    for attempt in range(30):
        traffic.send(1, f"ord_{attempt}", conversation=conversation)
        assert Watcher(traffic.ledger).check() == []


def test_a_long_conversation_counts_again_on_a_later_day(traffic):
    for n in range(6):
        traffic.send(1, "ord_9", conversation=f"channel{n}")
    traffic.send(600)
    traffic.time += 86_400
    for n in range(6):
        traffic.send(1, "ord_9", conversation=f"channel{n}")
    assert len(Watcher(traffic.ledger).check()) == 1


def test_calls_with_no_conversation_or_scope_are_not_taken_for_one_conversation(traffic):
    @tool(effect="read")
    def get_order(order: Annotated[str, Source.of("order", ["ord_1001"])]):
        """Show one order."""

    traffic.deploy([get_order])
    traffic.send(150, conversation=None, scope=None)
    traffic.send(8, "ord_9", conversation=None, scope=None)
    assert len(Watcher(traffic.ledger).check()) == 1


def test_an_outage_is_no_drift(traffic):
    traffic.send(150)
    traffic.send(10, scope={})  # The source raises without a customer.
    assert traffic.ledger.resolution_rate().outages == 10
    assert Watcher(traffic.ledger).check() == []


def test_a_backlog_of_many_batches_gives_the_same_alert(traffic, monkeypatch):
    monkeypatch.setattr("groundcall.ledger.lookups.BATCH", 7)
    began = traffic.break_down()
    (alert,) = Watcher(traffic.ledger).check()
    assert (alert.since, alert.lookups) == (began, 5)


def test_a_purge_leaves_no_value_or_conversation_behind(traffic, path):
    traffic.send(150)
    for n in range(8):
        traffic.send(1, "ann@example.com", conversation=f"+4477009{n}")
    Watcher(traffic.ledger).check()
    traffic.ledger.purge(timedelta())

    (alert,) = alerts(traffic.ledger)
    assert [example.value for example in alert.examples] == [None] * 3
    dump = "".join(sqlite3.connect(path).iterdump())
    assert "ann@example.com" not in dump
    assert "+4477009" not in dump


@pytest.mark.heavy("a PostgreSQL server")
def test_lookups_that_commit_after_later_ones_are_still_counted(postgres_url):
    traffic = Traffic(postgres_url)
    watcher = Watcher(traffic.ledger)
    traffic.send(150)
    row = {"tool": "get_order", "argument": "order", "source": "order", "outcome": "unresolved"}
    row |= {"at": traffic.time, "model": "m1", "prompt_version": "v1", "tool_version": ""}
    engine = sa.create_engine(traffic.ledger.database.url, poolclass=sa.NullPool)
    with engine.begin() as slow:
        slow.exec_driver_sql("SET LOCAL search_path = groundcall")
        slow.execute(
            tables.lookups.insert(), [row | {"call": f"s{n}", "conversation": f"s{n}"} for n in range(4)]
        )
        traffic.send(3)
        assert watcher.check() == []
    assert watcher.check() == []
    assert watcher.check() == []  # Four failures are too few, unless they are counted twice.
    traffic.send(1, "ord_9")
    assert len(watcher.check()) == 1
    traffic.ledger.close()
