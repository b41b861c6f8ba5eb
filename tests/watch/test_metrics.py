import pickle
import random
from collections import Counter
from datetime import timedelta

import pytest

from groundcall import UsageError
from groundcall.watch import changes, rate_over_time
from tests.watch.traffic import START, Traffic


def test_a_rate_since_any_hour_is_that_of_the_calls_since_then(ledger_url):
    traffic, rng, sent = Traffic(ledger_url), random.Random(0), []
    for _ in range(80):
        traffic.time += rng.choice([0, 3600, 5 * 3600, 86_400])
        sent.append((traffic.now, failed := rng.random() < 0.3))
        traffic.send(1, "ord_9" if failed else "ord_1001")

    for hours in range(-30, int((traffic.now - START) / timedelta(hours=1)) + 30, 5):
        since = START + timedelta(hours=hours)
        expected = [(at, failed) for at, failed in sent if at >= since]
        rate = traffic.ledger.resolution_rate(since=since)
        assert (rate.looked_up, rate.failed) == (len(expected), sum(failed for _, failed in expected))
        by_day = traffic.ledger.resolution_rates(["day"], since=since)
        days = Counter((int(at.timestamp()) // 86_400,) for at, _ in expected)
        assert {day: rate.looked_up for day, rate in by_day.items()} == days
    assert traffic.ledger.resolution_rate().looked_up == 80
    traffic.ledger.close()


def test_the_rate_over_time(traffic):
    traffic.send(90)
    traffic.send(30, "ord_9")
    traffic.send(1, tool="track_order")
    assert rate_over_time(traffic.ledger, "hour", tool="get_order") == {
        START: 0,
        START + timedelta(hours=1): 0.5,
    }
    ((day, rate),) = rate_over_time(traffic.ledger, since=traffic.now).items()
    assert (day, rate.looked_up) == (START.replace(hour=0), 121)


def test_rates_outlive_a_purge_and_can_be_pickled(traffic):
    traffic.send(3)
    traffic.send(1, "ord_9")
    traffic.ledger.purge(timedelta())
    rate = pickle.loads(pickle.dumps(traffic.ledger.resolution_rate()))
    assert (rate, rate.failed) == (0.25, 1)


def test_versions_that_run_side_by_side_are_one_change(traffic):
    traffic.send(1)
    traffic.send(1, tool="track_order")
    began = traffic.now
    for model in ("m2", "m1", "m2", "m1"):
        traffic.deploy(model=model)
        traffic.send(1)
        traffic.send(1, tool="track_order")
    assert [(c.at, c.kind, c.before, c.after) for c in changes(traffic.ledger)] == [
        (began, "model", "m1", "m2")
    ]
    assert changes(traffic.ledger, since=traffic.now) == []


def test_a_second_agent_with_its_own_tools_is_no_change(traffic):
    traffic.send(1)
    traffic.deploy(model="m2", prompt_version="v2")
    traffic.send(1, tool="track_order")
    assert changes(traffic.ledger) == []


@pytest.mark.heavy("prometheus-client")
def test_the_collector_counts_what_other_ledger_objects_wrote(traffic, path):
    from prometheus_client import CollectorRegistry

    from groundcall.watch.prometheus import LedgerCollector

    registry = CollectorRegistry()
    registry.register(LedgerCollector(path))
    labels = {
        "tool": "get_order",
        "argument": "order",
        "source": "order",
        "model": "m1",
        "prompt_version": "v1",
    }

    def counted(outcome):
        return registry.get_sample_value("groundcall_identifiers_total", labels | {"outcome": outcome})

    traffic.send(2)
    assert (counted("resolved"), counted("unresolved")) == (2, 0)
    Traffic(path).send(1, "ord_9")
    assert (counted("resolved"), counted("unresolved")) == (2, 1)


@pytest.mark.heavy("prometheus-client")
def test_a_port_in_use_is_named(path, hook):
    from groundcall.watch.prometheus import serve

    with pytest.raises(UsageError, match=f"Cannot serve metrics at 127.0.0.1:{hook.server_port}"):
        serve(path, hook.server_port)
