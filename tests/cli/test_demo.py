"""The demo says what happened, whatever the model does. tests/local runs it on the real one."""

import re
import shlex
import sqlite3
import sys
from contextlib import closing

import pytest

from groundcall import Ledger
from tests.support.dialogue import groundcall
from tests.support.providers import ProviderServer, call

SEVILLE = [call("get_current_time", {"timezone": "Europe/Seville"}), "It is noon."]


def refund(order):
    return call("refund_order", {"order_id": order})


def model_that_ignores_a_no(script):
    """Plays `script`, and in the cancellation scene asks to cancel whatever it has been told."""
    turns = iter(script)

    def model(request):
        if not request.user_texts[0].startswith("Cancel"):
            return next(turns)
        is_spoken_to = request.history[-1].get("role") == "user"
        return call("cancel_order", {"order_id": "A1029"}) if is_spoken_to else "Anything else?"

    return model


@pytest.fixture
def demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def demo(script, **options):
        with ProviderServer(model_that_ignores_a_no([*SEVILLE, *script])) as server:
            arguments = "demo", "--model", "openai:test", "--folder", "my demo"
            code, out, err = groundcall(*arguments, env=server.env, **options)
        assert (code, err) == (0, "")
        with closing(sqlite3.connect("my demo/shop.db")) as shop:
            return out, [order for (order,) in shop.execute("select order_id from refunds")]

    return demo


USUAL = [refund("12345"), "Refunded!", refund("A1042"), "Refunded!", "It is on its way."]


def test_without_a_terminal_it_runs_to_the_refund_and_names_its_ledger(demo):
    out, refunds = demo(USUAL)

    assert refunds == ["A1042"]
    assert "Refunded!" not in out
    steps = ['"Europe/Seville" is Europe/Madrid', '"12345" was not found', "waits for staff", "approved by"]
    places = [out.index(step) for step in [*steps, "ran  refund_order", "refunds paid: $129.00 for A1042"]]
    assert places == sorted(places)
    *command, path = shlex.split(out.splitlines()[-1])
    assert command == ["groundcall", "console", "--ledger"]
    assert [call.status for call in Ledger(path).calls()][:3] == ["ok", "unresolved", "ok"]
    assert "waits for staff: Refund $129.00 for your headphones" in out


def test_only_the_yes_cancels(demo):
    out, _ = demo(USUAL)

    assert out.count("asked  cancel_order") == 12
    assert re.findall(r"cancellations so far: (\d)", out) == ["0", "0", "0", "0", "0", "1"]
    assert "orders cancelled: A1029\n" in out


@pytest.mark.parametrize(("answer", "paid"), [("y\n", ["A1042"]), ("\n", []), ("", [])])
def test_at_a_terminal_only_a_yes_approves(demo, answer, paid):
    out, refunds = demo(USUAL, typed=f"\n{answer}", terminal=True)
    assert "Approve? [y/N]" in out
    assert refunds == paid


def test_at_a_terminal_the_customer_chooses(demo):
    script = [refund("12345"), "Which?", refund("A1029"), "Wait.", "Done."]
    assert demo(script, typed="The kettle\nyes\n", terminal=True)[1] == ["A1029"]


@pytest.mark.parametrize(
    "script",
    [
        pytest.param(["Refunded!"] * 4, id="calls nothing"),
        pytest.param([refund("A1043"), "Done.", refund("A1043"), "Done."], id="another customer's order"),
        pytest.param(
            [refund("12345"), refund("A1042") + refund("A1029") + refund("A1007"), *["Done."] * 3],
            id="takes every candidate",
        ),
        pytest.param([refund("12345"), "Which?", refund("A1007"), "Wait.", "Sorry."], id="wrong candidate"),
    ],
)
def test_a_model_that_goes_wrong_gets_nothing_paid_and_the_demo_says_so(demo, script):
    out, refunds = demo(script)
    assert refunds == []
    assert "refunds paid: none" in out
    assert "espresso" not in out
    assert "Refunded!" not in out


def test_it_never_writes_over_an_earlier_ledger(tmp_path):
    (tmp_path / "ledger.db").write_text("mine")
    code, _, err = groundcall("demo", "--model", "openai:test", "--folder", tmp_path)
    assert code == 2
    assert "another --folder" in err
    assert (tmp_path / "ledger.db").read_text() == "mine"


def test_without_the_extra_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)
    code, out, err = groundcall("demo")
    assert (code, out) == (2, "")
    assert "groundcall[local]" in err
