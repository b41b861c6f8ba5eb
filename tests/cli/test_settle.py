import json
import threading

import pytest

from tests.support.dialogue import groundcall
from tests.support.shop import Shop


@pytest.fixture
def shop(ledger_path):
    return Shop(ledger_path, pay=lambda order, amount: 1 / 0)


@pytest.fixture
def settle(ledger_path):
    return lambda *arguments: groundcall("settle", *arguments, "--ledger", ledger_path)


def test_with_no_id_it_lists_the_unknown_calls(shop, settle):
    unknown = [shop.ask("ord_1001").id, shop.ask("ord_1002").id]
    shop.ask("ord_1003", 150)

    assert [call["id"] for call in json.loads(settle("--json").out)["calls"]] == unknown
    assert json.loads(settle("--json", "--limit", 1).out)["next"] == unknown[0]
    assert "refund order ord_1002 ($300) with amount 10\n      state  Outcome unknown." in settle().out


def test_with_no_answer_it_only_shows_the_call(shop, settle):
    call = shop.ask()

    _, out, err = settle(call.id)

    assert ("it raised an unexpected error" in out, "ZeroDivisionError" in out) == (True, True)
    assert ("Nothing was settled" in err, shop.ledger.call(call.id).status) == (True, "unknown")


def test_a_call_that_happened_becomes_a_receipt(shop, settle):
    call = shop.ask()

    ended = settle(call.id, "--happened", "--result", '{"id": "re_9"}', "--by", "maria", "--json")

    settled = json.loads(ended.out)
    assert (settled["status"], settled["result"], settled["moves"][-1]["by"]) == (
        "ok",
        {"id": "re_9"},
        "maria",
    )
    assert (shop.ask().status, len(shop.refunds), settle().out) == ("duplicate", 1, "No unknown calls.\n")


def test_a_call_that_did_not_happen_frees_its_record(shop, settle):
    call = shop.ask()
    assert shop.ask(amount=20).blocked_by == call.id

    out = settle(call.id, "--not-happened", "--by", "maria", "--reason", "Not in the dashboard").out

    assert "maria found that it did not happen: Not in the dashboard" in out
    assert (shop.ledger.call(call.id).status, shop.ask(amount=30).blocked_by) == ("failed", None)


def test_a_function_that_still_runs_may_yet_happen(ledger_path, settle):
    release = threading.Event()
    call = Shop(ledger_path, pay=lambda order, amount: release.wait(60), timeout=0.05).ask()

    code, _, err = settle(call.id, "--not-happened")
    release.set()

    assert (code, "still running" in err) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--happened"], "Name the call"),
        (["ID", "--happened", "--result", "re_9"], "--result is not JSON"),
        (["ID", "--not-happened", "--result", "1"], "goes with --happened"),
        (["ID", "--happened", "--not-happened"], "happened"),
        (["ID", "--happened", "no"], "no"),
    ],
)
def test_an_unclear_answer_settles_nothing(shop, settle, arguments, cause):
    call = shop.ask()

    code, _, err = settle(*(call.id if argument == "ID" else argument for argument in arguments))

    assert (code != 0, cause in err, shop.ledger.call(call.id).status) == (True, True, "unknown")


def test_only_an_unknown_call_can_be_settled(shop, settle):
    assert "is pending" in settle(shop.ask(amount=150).id, "--happened").err


def test_a_settlement_is_reversed_only_on_request(shop, settle):
    call = shop.ask()
    settle(call.id, "--not-happened", "--by", "maria")

    code, _, err = settle(call.id, "--happened", "--by", "joe")
    assert (code, "maria found" in err, "--correct" in err) == (2, True, True)
    assert shop.ledger.call(call.id).status == "failed"

    assert "joe corrected this: it happened" in settle(call.id, "--happened", "--correct", "--by", "joe").out
    assert shop.ask().status == "duplicate"
