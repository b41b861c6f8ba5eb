"""A hook allows only on its documented values, for a new call and for one that was approved."""

import logging

import httpx
import pytest

from groundcall import Agent, ToolError
from groundcall.gate import reconcile
from groundcall.testing import ScriptedModel
from tests.support.library import Library, answer

# Some are true to Python and some are false, and none is documented for a rule.
ODD = [0, 1, 0.0, [], ["too old"], (), (True, "fine"), (False, "too old"), {}, {"allowed": False}, b"no", len]
NO_PROOF = [0, "", [], {}, (False, "no row"), {"error": "no row"}, {"ok": False}, "Error: no row", len]
RAISED = [KeyError("card 4242"), TimeoutError()]


def errors_logged(caplog):
    return " ".join(record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR)


@pytest.mark.parametrize("value", ODD + RAISED, ids=repr)
@pytest.mark.parametrize("rule", ["check", "confirm", "needs_approval"])
def test_an_odd_answer_stops_a_new_call_and_is_logged(ledger_path, caplog, rule, value):
    library = Library(ledger_path, **{rule: lambda: answer(value)})

    stopped = library.ask(history=[{"role": "user", "content": "Waive it"}])

    is_raised = isinstance(value, Exception)
    assert (stopped.status, library.waived) == ("failed" if is_raised else "rejected", [])
    assert stopped.error == (type(value).__name__ if is_raised else "TypeError")
    assert f"{rule} of waive" in errors_logged(caplog)
    assert "4242" not in stopped.reply


@pytest.mark.parametrize("value", ["no", "False", ""])
@pytest.mark.parametrize("rule", ["check", "confirm", "needs_approval"])
def test_text_never_lets_a_call_through(ledger_path, rule, value):
    library = Library(ledger_path, **{rule: lambda: value})

    assert (library.ask(history=[{"role": "user", "content": "Go"}]).status, library.waived) == (
        "rejected",
        [],
    )


@pytest.mark.parametrize("rule", ["check", "needs_approval"])
def test_an_async_hook_and_one_late_in_a_list_are_read_the_same_way(ledger_path, rule):
    async def odd():
        return (False, "too old")

    library = Library(ledger_path, **{rule: [lambda: rule == "check", odd]})

    assert (library.ask().status, library.waived) == ("rejected", [])


@pytest.mark.parametrize("value", [1, [], (False, "too old"), {"allowed": True}, *RAISED], ids=repr)
def test_an_odd_check_neither_runs_an_approved_call_nor_costs_its_approval(ledger_path, value):
    answers = [True, value, True]
    library = Library(ledger_path, needs_approval=True, check=lambda: answer(answers.pop(0)))
    approved = library.approved()

    assert (library.gate.resume(approved.id).status, library.waived) == ("approved", [])
    assert (library.gate.resume(approved.id).status, library.waived) == ("ok", [40])


@pytest.mark.parametrize("value", [False, "The loan is closed.", ToolError("The loan is closed.")], ids=repr)
def test_a_check_that_plainly_refuses_ends_an_approved_call(ledger_path, value):
    answers = [None, value]
    library = Library(ledger_path, needs_approval=True, check=lambda: answer(answers.pop(0)))
    approved = library.approved()

    assert library.gate.resume(approved.id).status == library.ledger.call(approved.id).status == "rejected"
    assert library.waived == []


@pytest.mark.parametrize("value", [0, [], "no", *RAISED], ids=repr)
def test_an_odd_needs_approval_keeps_a_queued_call_from_its_worker(ledger_path, value):
    answers = [False, value, False]
    library = Library(ledger_path, worker_only=True, needs_approval=lambda: answer(answers.pop(0)))
    library.ask()

    assert (library.gate.resume_ready(), library.waived) == ([], [])
    assert [call.status for call in library.gate.resume_ready()] == ["ok"]


@pytest.mark.parametrize("value", [None, False, *NO_PROOF, *RAISED, ToolError("No row.")], ids=repr)
@pytest.mark.parametrize("is_approved", [False, True], ids=["new", "approved"])
def test_verify_gives_no_receipt_without_proof(ledger_path, is_approved, value):
    library = Library(ledger_path, needs_approval=is_approved, verify=lambda: answer(value))

    ended = library.gate.resume(library.approved().id) if is_approved else library.ask()

    assert (ended.status, library.waived) == ("unknown", [40])


@pytest.mark.parametrize("value", [None, *NO_PROOF, *RAISED, ToolError("No row.")], ids=repr)
@pytest.mark.parametrize("is_approved", [False, True], ids=["new", "approved"])
def test_an_odd_reconcile_settles_nothing(ledger_path, monkeypatch, is_approved, value):
    monkeypatch.setattr(reconcile, "_SECOND_LOOK", 0)
    library = Library(ledger_path, needs_approval=is_approved, reconcile=lambda: answer(value))
    lost = library.lost()

    assert library.gate.resume(lost.id).status == "unknown"
    assert (library.ask().blocked_by, library.waived) == (lost.id, [13])


@pytest.mark.parametrize("value", [True, {"waiver": "wv_1"}, ["wv_1"], "wv_1"], ids=repr)
def test_what_a_hook_found_is_proof(ledger_path, value):
    library = Library(ledger_path, verify=lambda: value, reconcile=lambda: value)

    assert library.ask().status == library.gate.resume(library.lost().id).status == "ok"


@pytest.mark.parametrize("value", [None, False, *NO_PROOF, ToolError("No row.")], ids=repr)
def test_an_odd_success_does_not_complete_a_run(value):
    agent = Agent(ScriptedModel(["All is well."]), success=lambda: answer(value))

    assert agent.run("Tidy up").status == "failed"


def test_a_success_that_raises_does_not_complete_a_run():
    agent = Agent(ScriptedModel(["All is well."]), success=lambda: answer(KeyError("total")))

    with pytest.raises(KeyError):
        agent.run("Tidy up")
    assert agent.ledger.runs(status="completed") == []


BROKEN_FINDS = {
    "error text": lambda value: "Error: the catalogue is down",
    "error text in a list": lambda value: ["Error: the catalogue is down"],
    "text that says there is none": lambda value: "Loan not found in the catalogue",
    "an error's body": lambda value: {"detail": "Not Found"},
    "an error's body that repeats the id": lambda value: {"id": value, "error": "not_found"},
    "a flag that says there is none": lambda value: {"id": value, "found": False},
    "an HTTP error": lambda value: httpx.Response(404, json={"id": value}),
    "a returned exception": lambda value: OSError("the catalogue is down"),
    "an exception beside a record": lambda value: [{"id": value}, OSError("the catalogue is down")],
    "a raised exception": lambda value: answer(OSError("the catalogue is down")),
}


@pytest.mark.parametrize("kind", BROKEN_FINDS)
def test_an_error_from_find_is_no_record(ledger_path, kind):
    library = Library(ledger_path)
    library.find = BROKEN_FINDS[kind]

    stopped = library.ask()

    assert (stopped.status, stopped.lookups[0].outcome, library.waived) == ("failed", "outage", [])
    assert "catalogue" not in stopped.reply


@pytest.mark.parametrize("kind", BROKEN_FINDS)
def test_an_error_from_find_leaves_an_approved_call_for_later(ledger_path, kind):
    library = Library(ledger_path, needs_approval=True)
    approved, working = library.approved(), library.find

    library.find = BROKEN_FINDS[kind]
    assert (library.gate.resume(approved.id).status, library.waived) == ("approved", [])
    library.find = working
    assert (library.gate.resume(approved.id).status, library.waived) == ("ok", [40])
