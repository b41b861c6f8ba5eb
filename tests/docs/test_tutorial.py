"""The tutorial and the README's example do what they say."""

import runpy

import pytest

from groundcall import Ledger, testing
from tests.docs.pages import DOCS, ROOT, blocks_of, code_of
from tests.docs.reader import follow, run, save_files
from tests.support.providers import ProviderServer, call

TUTORIAL = DOCS / "tutorial.md"


def test_the_tutorial_prints_what_it_shows_and_pays_once(tmp_path):
    printed = follow(TUTORIAL, tmp_path)

    assert printed.count("[bank]") == 1
    assert "Done!" not in printed
    assert [each.status for each in Ledger(tmp_path / "shop.db").calls()] == ["unresolved", "ok", "duplicate"]
    assert "would repeat" in run("groundcall approvals list --status any --ledger shop.db", tmp_path)


@pytest.fixture
def say(tmp_path, monkeypatch, capsys):
    """Sends the tutorial's shop a message, to which the model answers with a refund."""
    save_files(TUTORIAL, tmp_path)
    monkeypatch.chdir(tmp_path)
    shop = runpy.run_path("shop.py")

    def say(message, order, amount):
        shop["chat"](message, [testing.call("refund_order", order=order, amount=amount), "Very well."])
        return capsys.readouterr().out

    return say


def test_another_customers_order_is_not_found(say):
    assert 'I could not find the order "ord_7802"' in say("Refund my headphones", "ord_7802", 20)


def test_an_order_that_was_not_picked_is_put_to_the_customer(say):
    say("Refund my headphones", "ord_1234", 10)

    assert say("The first one", "ord_7790", 10).startswith("[needs_input]")


def test_a_yes_to_a_repeat_does_not_refund_more_than_the_order_cost(say):
    assert "[bank] paid $15" in say("Refund ord_7790", "ord_7790", 15)
    assert "already done" in say("Where is my money?", "ord_7790", 15)
    assert "more than is left of the order" in say("Yes", "ord_7790", 15)


def test_the_tutorials_last_step_talks_to_a_model_over_http(tmp_path):
    save_files(TUTORIAL, tmp_path)
    (command,) = blocks_of(TUTORIAL, "sh")

    with ProviderServer([call("refund_order", {"order": "ord_7790", "amount": 15}), "Refunded."]) as server:
        printed = run(command, tmp_path, env=server.env, typed="Refund ord_7790\n")

    assert printed.count("[bank] paid $15 for ord_7790") == 1


def test_the_readmes_example_stops_an_invented_id_and_pays_once_after_approval(tmp_path, monkeypatch, capsys):
    script = [
        *(call("refund_order", {"order": "ord_5555", "amount": 150}), "I have refunded your order."),
        *(call("refund_order", {"order": "ord_7841", "amount": 150}), "It is waiting for approval."),
        "I have refunded $150.",
    ]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "example.py").write_text(code_of(ROOT / "README.md"), encoding="utf-8")

    with ProviderServer(script) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        example = runpy.run_path("example.py")
        again = example["agent"].resume(example["run"].id)

    question, paid = capsys.readouterr().out.split("paid ")
    assert question.startswith("needs_input")
    assert "1. ord_7841" in question
    assert "have refunded" not in question
    assert paid == "$150 for ord_7841\n"
    assert (again.status, again.text) == ("completed", "I have refunded $150.")
    calls = example["agent"].ledger.calls()
    assert [(each.status, each.approved_by) for each in calls] == [
        ("unresolved", None),
        ("ok", "maria@example.com"),
    ]
    assert (server.script, server.refused) == ([], [])
