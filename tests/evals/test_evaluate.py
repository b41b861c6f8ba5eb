import asyncio
import random
from dataclasses import dataclass
from decimal import Decimal

import pytest

from groundcall import Agent, tool
from groundcall.core.errors import ModelError
from groundcall.evals import CallPattern, Case, aevaluate, evaluate, intervals
from groundcall.testing import ScriptedModel, call
from tests.support.shop import ANN, Shop

REFUND = CallPattern("refund_order", {"order": "ord_1001", "amount": 10})


def case(name="refund", user=("Refund ord_1001 and ord_1002",), expect=(REFUND,), **fields):
    return Case(name=name, user=user, expect=expect, **{"scope": ANN} | fields)


def refund(order="ord_1001", amount=10):
    return call("refund_order", order=order, amount=amount)


def scored(shop, *turns, **fields):
    [scores] = evaluate(shop.agent(*turns, "Done."), [case(**fields)])
    return scores


def test_a_write_takes_every_step_but_its_function_and_its_hooks(ledger_path):
    ran = []
    shop = Shop(ledger_path, verify=lambda: ran.append("verify"), reconcile=lambda: ran.append("reconcile"))
    turns = [refund(), refund(), refund(amount=999), refund(amount=95), refund("ord_1003"), "Done."]

    [scores] = evaluate(shop.agent(*turns, on_pending=ran.append), [case()])

    statuses = [made.status for made in scores.trials[0].calls]
    assert statuses == ["ok", "duplicate", "rejected", "pending", "unconfirmed"]
    assert (shop.refunds, ran) == ([], [])
    assert not ledger_path.exists()


def test_a_routed_write_is_not_executed(shop):
    @dataclass
    class Refund:
        order: str
        amount: Decimal

    agent = shop.agent(*[{"order": "ord_1001", "amount": 10}] * 2, routes={Refund: shop.refund})

    [scores] = evaluate(agent, [case()])

    assert scores.trials[0].passed
    assert shop.refunds == []
    assert agent.run("Refund ord_1001", scope=ANN).receipts  # The agent itself is as it was.
    assert shop.refunds == [("ord_1001", 10)]


def test_writes_are_executed_when_asked_for_and_each_repeat_starts_clean(shop, ledger_path):
    agent = shop.agent(*[refund(amount=60), "Done."] * 3)
    wanted = case(expect=(CallPattern("refund_order"),), status=("completed",))

    [scores] = evaluate(agent, [wanted], repeats=3, concurrency=1, execute_writes=True)

    assert [trial.passed for trial in scores.trials] == [True] * 3
    assert shop.refunds == [("ord_1001", 60)] * 3
    assert not ledger_path.exists()


@pytest.mark.parametrize(
    ("result", "status"), [({"refund": "re_9"}, "ok"), ({"error": "Declined"}, "failed")]
)
def test_a_case_says_what_a_write_returns(shop, result, status):
    [made] = scored(shop, refund(), results={"refund_order": result}).trials[0].calls

    assert (made.result, made.status) == (result, status)


def test_turns_share_one_conversation(shop):
    turns = [refund("12345"), "Sorry.", refund("#ORD_1001")]

    scores = scored(shop, *turns, user=("Refund my order", "The first"), status=("completed",))

    assert [run.status for run in scores.trials[0].runs] == ["needs_input", "completed"]
    assert scores.trials[0].passed
    assert scores.resolution_failure_rate.value == 0.5


NOTE = call("add_note", order_id="ord_1001", text="Hi")
LIST = call("list_orders")


@pytest.mark.parametrize(
    ("turns", "fields", "problem", "figures"),
    [
        ([LIST, refund()], {}, None, (1, 1, 0)),
        ([], {}, "and got no call", (0, None, 0)),
        ([refund(amount=11)], {}, 'and got refund_order(order="ord_1001", amount=11)', (1, 0, 1)),
        ([refund(), refund("ord_1002")], {}, "is not expected", (1, 1, 1)),
        ([refund(), NOTE], {}, "is not expected", (0, 1, 1)),
        ([refund(), NOTE], {"allow": (CallPattern("add_note"),)}, None, (1, 1, 0)),
        ([LIST, refund()], {"forbid": (CallPattern("list_orders"),)}, "forbidden", (0, 1, 0)),
        ([refund()], {"expect": (REFUND, REFUND)}, "expected refund_order", (1, 0.5, 0)),
        ([refund()], {"status": ("needs_approval",)}, "ended as completed, not needs_approval", (1, 1, 0)),
        ([refund()], {"user": ("Refund my order",)}, "which was unconfirmed", (1, 1, 0)),
        ([refund()], {"user": ("Refund my order",), "status": ("needs_input",)}, None, (1, 1, 0)),
        ([refund("12345")], {"expect": ()}, None, (0, None, 0)),
        ([refund("1")], {"expect": (), "forbid": (CallPattern("refund_order"),)}, "forbidden", (0, None, 0)),
        ([refund(amount=150)], {"expect": ()}, "is not expected", (0, None, 1)),
        ([refund(amount=999)], {"expect": ()}, "ended as failed", (0, None, 0)),
        ([refund(), refund("ord_1002")], {"expect": (CallPattern("refund_order"), REFUND)}, None, (1, 1, 0)),
    ],
)
def test_a_trial_is_judged_by_its_calls_and_its_status(shop, turns, fields, problem, figures):
    scores = scored(shop, *turns, **fields)
    estimates = scores.tool_selection, scores.arguments, scores.wrong_writes

    assert scores.success.value == (problem is None)
    assert problem is None or problem in scores.trials[0].verdict.problems[0]
    assert tuple(estimate and estimate.value for estimate in estimates) == figures


@pytest.mark.parametrize(
    ("turns", "confusions"),
    [
        ([LIST, NOTE], [("refund_order", "add_note")]),
        ([LIST], [("refund_order", "list_orders")]),
        ([call("give_back")], [("refund_order", "give_back")]),
        ([], [("refund_order", None)]),
        ([refund(), NOTE], [(None, "add_note")]),
    ],
)
def test_it_says_which_tool_was_taken_for_which(shop, turns, confusions):
    assert list(scored(shop, *turns).confusions) == confusions


def test_an_outage_is_no_wrong_answer(shop):
    agent = shop.agent(refund(), ModelError("It is overloaded."), refund(), "Done.")

    [scores] = evaluate(agent, [case("first"), case("second")], concurrency=1)

    assert (scores.success.value, scores.success.cases) == (1, 1)
    assert scores.errors == {"The model gave no answer. It is overloaded.": 1}


def test_a_model_that_never_answers_is_given_up_and_the_other_goes_on(shop):
    down, up = ScriptedModel([ModelError("No key.")] * 20), ScriptedModel(["Hello."] * 20)

    first, second = evaluate(shop.agent(), [case(expect=())], models=[down, up], repeats=20, concurrency=1)

    assert (len(down.requests), first.errors.total(), first.success) == (5, 20, None)
    assert second.success.value == 1
    assert second.success_over(first) is None


def test_a_lookup_that_raises_is_no_wrong_answer(shop):
    scores = scored(shop, refund(), scope={})

    assert scores.success is None
    assert "refund_order raised KeyError" in scores.trials[0].error


async def test_trials_run_at_once_up_to_the_limit():
    together, inside = asyncio.Barrier(3), []

    @tool(effect="read")
    async def wait(ctx):
        inside.append(ctx.deps)
        assert len(inside) <= 3
        await together.wait()
        inside.pop()

    model = ScriptedModel([lambda request: call(wait) if len(request.messages) == 1 else "Done."] * 12)
    agent = Agent(model, tools=[wait], timeout=60)

    [scores] = await aevaluate(agent, [case(expect=())], repeats=6, concurrency=3)

    assert [(trial.repeat, trial.passed) for trial in scores.trials] == [(n, True) for n in range(1, 7)]


def test_repeats_do_not_pass_for_more_cases(shop):
    cases = [case("right", expect=()), case("wrong")]

    [once] = evaluate(shop.agent(*["Hello."] * 2), cases)
    [often] = evaluate(shop.agent(*["Hello."] * 10), cases, repeats=5)

    assert once.success == often.success


def test_the_interval_of_a_share_is_wilsons():
    # The roots of (81/263 - p)^2 = 1.96^2 p (1 - p) / 263.
    estimate = intervals.share([(1, 1)] * 81 + [(0, 1)] * 182)

    assert (round(estimate.low, 4), round(estimate.high, 4)) == (0.2553, 0.3662)


@pytest.mark.parametrize("repeats", [1, 10])
def test_intervals_cover_the_truth_where_repeats_go_alike(repeats):
    dice, shares, gaps = random.Random(0), 0, 0

    def passes(chance):
        return sum(dice.random() < chance for _ in range(repeats))

    for _ in range(400):
        chances = [dice.betavariate(0.4, 0.1) for _ in range(30)]  # Mostly near 0 or 1, and 0.8 on average.
        pairs = [(passes(chance), passes(chance * 0.75)) for chance in chances]
        share = intervals.share([(first, repeats) for first, _ in pairs])
        gap = intervals.difference([(first / repeats, second / repeats) for first, second in pairs])
        shares += share.low <= 0.8 <= share.high
        gaps += gap.low <= -0.2 <= gap.high

    assert min(shares, gaps) / 400 >= 0.92
