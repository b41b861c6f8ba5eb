"""Finding calls and runs, and erasing a customer's."""

from datetime import UTC, datetime, timedelta

import pytest

from groundcall import Context, Gate, Ledger, UsageError, tool
from groundcall.testing import call
from tests.storage.test_keeping import everything
from tests.support.shop import ANN, BOB, Shop

START = datetime(2030, 5, 1, tzinfo=UTC)


@pytest.fixture
def now():
    return [START.timestamp()]


@pytest.fixture
def shop(ledger_url, now):
    return Shop(Ledger(ledger_url, clock=lambda: now[0]))


def test_calls_and_runs_are_found_by_anything_that_staff_know(shop, now):
    runs = []
    for scope, turn in [
        (ANN | {"lang": "en"}, call("refund_order", order="ord_1001", amount=150)),
        (BOB | {"lang": "en"}, call("get_order", order="ord_2001")),
        (ANN | {"lang": "pt"}, call("get_order", order="ord_9")),
    ]:
        runs.append(shop.agent(turn, "Hm.").run("ord_1001 ord_2001", scope=scope))
        now[0] += 24 * 3600

    for filters, places in [
        ({"scope": ANN}, [0, 2]),
        ({"scope": ANN | {"lang": "en"}}, [0]),
        ({"scope": {"customer_id": "en"}}, []),
        ({"record": "#ORD_1001"}, [0]),
        ({"record": "ord_9"}, [2]),
        ({"tool": "get_order"}, [1, 2]),
        ({"tool": "get_order", "scope": {"lang": "en"}}, [1]),
        ({"failing": "order"}, [2]),
        ({"since": START + timedelta(days=1)}, [1, 2]),
        ({"since": START.date(), "until": START + timedelta(days=1)}, [0]),
        ({"scope": ANN, "newest_first": True}, [2, 0]),
    ]:
        assert [each.run for each in shop.ledger.calls(**filters)] == [runs[n].id for n in places], filters
        assert [each.id for each in shop.ledger.runs(**filters)] == [runs[n].id for n in places], filters
    assert shop.ledger.calls(scope=ANN, status="pending") == runs[0].calls
    assert shop.ledger.calls(scope=ANN, after=runs[0].calls[0].id) == runs[2].calls
    assert shop.ledger.queries.scope_keys() == ["customer_id", "lang"]


@pytest.mark.parametrize("filters", [{"client": "c_ann"}, {"since": "yesterday"}, {"scope": "c_ann"}])
def test_a_filter_that_is_none_is_refused(shop, filters):
    with pytest.raises(UsageError):
        shop.ledger.calls(**filters)


def test_erasing_withdraws_and_deletes_one_customer_and_pays_nothing_twice(shop):
    shop.ask(amount=60, conversation="ann-1")
    waiting = shop.ask(amount=150, conversation="ann-1")
    shop.ask(amount=150, conversation="ann-2")
    other = shop.ask("ord_2001", conversation="bob-1", scope=BOB)

    erased = shop.ledger.erase(scope=ANN)

    assert (erased.conversations, erased.withdrawn, erased.is_complete) == (2, (waiting.id,), True)
    assert shop.ledger.calls() == [other]
    assert not any(text in everything(shop.ledger) for text in ("c_ann", "ann-", "ord_1001"))
    assert shop.ask(amount=60, conversation="new").status == "pending"


def test_erasing_says_what_it_could_not_do_yet(ledger_url):
    shop = Shop(ledger_url, pay=lambda *_: 1 / 0)
    lost = shop.ask()

    erased = shop.ledger.erase(scope=ANN)

    assert (erased.is_complete, erased.kept[0].calls) == (False, (lost.id,))
    shop.ledger.settle(lost.id, happened=True, by="maria")
    assert shop.ledger.erase(scope=ANN).is_complete


def test_erasing_takes_what_came_before_a_login(shop):
    @tool(effect="read")
    def log_in(ctx: Context):
        ctx.bind(customer=17)

    Gate([log_in], ledger=shop.ledger).call("log_in", conversation="visitor")

    assert (shop.ledger.erase(scope={"customer": "17"}).conversations, shop.ledger.calls()) == (1, [])
    with pytest.raises(UsageError, match="whose"):
        shop.ledger.erase(scope={})


@pytest.mark.parametrize(
    "remove", [lambda ledger: ledger.erase(scope=ANN), lambda ledger: ledger.purge(timedelta())]
)
def test_what_is_removed_is_gone_from_the_files_while_they_are_open(tmp_path, remove):
    shop = Shop(tmp_path / "ledger.db")
    shop.agent("Hello.").run("I live at 12 Rua Augusta", scope=ANN)

    remove(shop.ledger)

    assert not any(b"Augusta" in path.read_bytes() for path in tmp_path.iterdir())


def test_an_id_of_the_wrong_kind_is_named():
    with pytest.raises(UsageError, match="That is a run's id"):
        Ledger(":memory:").approve("run_1", by="maria")
    with pytest.raises(UsageError, match="That is a call's id"):
        Ledger(":memory:").run("call_1")
