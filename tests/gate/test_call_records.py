"""What the ledger keeps of a call, for those who read it afterwards."""

import itertools
from decimal import Decimal

import pytest

from groundcall import Agent, Gate, Limit
from groundcall.gate import call_record
from groundcall.testing import ScriptedModel, call
from tests.support.library import NORTH, Library
from tests.support.shop import said


@pytest.mark.parametrize(
    ("effect", "history", "provenance"),
    [("write", said("Waive it"), "checked"), ("write", None, "unchecked"), ("read", said("Look"), None)],
)
def test_a_call_says_when_it_ran_and_whether_its_conversation_was_seen(
    ledger_path, effect, history, provenance
):
    library = Library(ledger_path, effect=effect)

    stored = library.ledger.call(library.ask(history=history).id)

    assert stored.provenance == provenance
    assert stored.started_at == stored.ended_at == library.ledger.now()


def test_a_call_is_labelled_with_its_run_its_model_and_its_tool(ledger_path):
    library = Library(ledger_path)
    model = ScriptedModel([call("waive", loan="ln_1", cents=40), "Done."])

    run = Agent(model, tools=[library.tool], ledger=library.ledger).run("Waive it", scope=NORTH)

    [made] = library.ledger.calls()
    assert (made.run, made.model, made.prompt_version) == (run.id, run.model, run.prompt_version)
    assert all([made.model, made.prompt_version, made.tool_version])


def test_a_call_that_a_limit_stopped_keeps_the_total(ledger_path):
    library = Library(ledger_path, check=Limit("cents", 100, per="loan"))

    assert [total.limit for total in library.ask(101).totals] == [Decimal(100)]


def test_an_unknown_call_tells_staff_why(ledger_path):
    assert "raised" in Library(ledger_path).lost().moves[-1].reason


def test_a_call_to_no_tool_is_recorded_and_told_of_a_near_one(ledger_path):
    library = Library(ledger_path)

    assert "waive?" in library.gate.call("wave").message
    assert [(each.tool, each.status) for each in library.ledger.calls()] == [("wave", "invalid")]


def test_a_duplicate_is_capped_like_its_receipt(ledger_path):
    library = Library(ledger_path)
    library.provider = lambda: "x" * 5000
    library.gate = Gate([library.tool], ledger=library.ledger, max_result=100)
    library.ask(conversation="a")

    duplicate = library.ask(conversation="a")

    assert duplicate.status == "duplicate"
    assert duplicate.message
    assert len(duplicate.reply) < 1000


def test_a_repeatable_write_that_is_asked_for_twice_in_one_reply_is_two_calls(ledger_path):
    library = Library(ledger_path, repeatable=True)
    model = ScriptedModel([[call("waive", loan="ln_1", cents=40) for _ in range(2)], "Done."])

    Agent(model, tools=[library.tool], ledger=library.ledger).run("Waive it twice", scope=NORTH)

    assert library.waived == [40, 40]


def test_the_calls_of_a_turn_keep_their_order_whatever_the_clocks_put_in_their_ids(ledger_path, monkeypatch):
    falling = itertools.count(9, -1)
    monkeypatch.setattr(call_record, "new_id", lambda prefix, at: f"{prefix}_{next(falling)}")
    library, where = Library(ledger_path), {"conversation": "a", "scope": NORTH}

    made = [library.ask(cents, **where).id for cents in (1, 2, 3)]

    assert [each.id for each in library.gate.verdict(**where).calls] == made
