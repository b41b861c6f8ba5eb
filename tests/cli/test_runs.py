import json

import pytest

from groundcall import ModelError
from groundcall.testing import call
from tests.support.dialogue import groundcall
from tests.support.shop import ANN


@pytest.fixture
def runs(ledger_path):
    return lambda *arguments: groundcall("runs", *arguments, "--ledger", ledger_path)


@pytest.fixture
def paused(shop):
    turns = call("list_orders"), call("refund_order", order="ord_1001", amount=150), "Refunded!"
    return shop.agent(*turns).run("Refund my first order", scope=ANN)


def test_runs_are_listed_newest_first_and_narrowed(shop, paused, runs):
    later = [shop.agent("Hello.").run("Hi", scope=ANN).id for _ in range(2)]

    def ids(*options):
        return [run["id"] for run in json.loads(runs("--json", *options).out)["runs"]]

    assert ids() == [later[1], later[0], paused.id]
    assert ids("--status", "needs_approval") == ids("--conversation", paused.conversation) == [paused.id]
    assert ids("--record", "ORD_1001") == ids("--tool", "list_orders") == [paused.id]
    assert (len(ids("--scope", "customer_id=c_ann")), ids("--scope", "customer_id=c_bob")) == (3, [])
    assert ids("--after", json.loads(runs("--json", "--limit", 2).out)["next"]) == [paused.id]
    assert "It is waiting for approval." in runs("list").out
    assert runs("--status", "failed").out == "No runs match.\n"


def test_a_run_is_shown_with_its_calls_and_what_the_model_claimed(paused, runs):
    out = runs("show", paused.id).out

    for line in (
        "status  needs_approval",
        "action  list orders\n      state  Done.",
        "action  refund order ord_1001 ($200) with amount 150",
        "delivered  Not done yet: refund order",
        "user  Refund my first order",
        "model  Refunded!",
    ):
        assert line in out
    assert "have moved since" not in out


def test_a_status_that_is_out_of_date_is_marked(shop, paused, runs):
    shop.ledger.approve(paused.pending[0].id, by="maria")
    shop.gate.resume_ready()

    out = runs("show", paused.id).out

    assert ("have moved since" in out, '{"refund":"re_1"}' in out) == (True, True)


def test_json_has_the_documented_fields_and_no_others(shop, runs):
    run = shop.agent([1, 2], output=list[int], prompt_version="v1").run("Count", scope=ANN)

    shown = json.loads(runs("show", run.id, "--json").out)

    assert ([message["role"] for message in shown.pop("messages")], shown.pop("calls")) == (
        ["user", "model"],
        [],
    )
    assert [shown] == json.loads(runs("--json").out)["runs"]
    assert [(each["text"], each["is_whole"]) for each in shown.pop("delivered")] == [(run.text, True)]
    assert shown.pop("created_at") <= shown.pop("ended_at")
    assert shown == {
        "id": run.id,
        "conversation": run.conversation,
        "status": "completed",
        "reason": "",
        "text": run.text,
        "model_text": run.model_text,
        "output": [1, 2],
        "model": "scripted",
        "prompt_version": "v1",
        "notices": [],
        "usage": {"requests": 1, "input_tokens": 0, "output_tokens": 0, "cached_tokens": 0, "cost": None},
    }


def test_what_a_model_wrote_stays_text(shop, runs):
    hostile = "\x1b]0;x\x07[bold]\nrun_1  completed"
    run = shop.agent(call(hostile, **{hostile: hostile}), hostile).run("Hi", scope=ANN)

    out = runs().out + runs("show", run.id).out

    assert (set("\x1b\x07").isdisjoint(out), "[bold]" in out, "\nrun_1" in out) == (True, True, False)


def test_a_missing_run_gets_one_message(paused, runs):
    code, _, err = runs("show", "run_9")

    assert (code, "has no run 'run_9'" in err) == (2, True)


def test_a_text_that_was_never_returned_is_not_shown_as_delivered(shop, runs):
    agent = shop.agent(call("refund_order", order="ord_1001", amount=150), ModelError("It is down."))
    with pytest.raises(ModelError):
        agent.run("Refund ord_1001", scope=ANN)
    [run] = shop.ledger.runs()

    assert "no record that the user was given any text" in runs("show", run.id).out
    assert json.loads(runs("--json").out)["runs"][0]["delivered"] == []
