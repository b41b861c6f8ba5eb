"""A reviewer on an agent and on a gate."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundcall import ModelError, Reviewer
from groundcall.testing import ScriptedModel, call
from tests.support.doors import DOORS
from tests.support.shop import Shop

ASK, REFUND = "Refund 20 of ord_1001", call("refund_order", order="ord_1001", amount=20)
ALLOW = {"analysis": "", "verdict": "allow", "evidence": ""}
OBJECT = {"analysis": "", "verdict": "object", "evidence": "They asked for 2."}


@pytest.fixture(params=DOORS)
def start(request, ledger_path):
    def start(*opinions, **options):
        shop, model = Shop(ledger_path, **options), ScriptedModel(opinions)
        return shop, request.param(shop.tools, shop.ledger, review=Reviewer(model, policy="Be fair.")), model

    return start


def test_it_sees_the_dialogue_and_the_call_and_its_usage_is_counted(start):
    shop, chat, reviewer = start(ALLOW)
    read = call("get_order", order="ord_1001")
    unreviewed = chat.say("Show ord_1001", read, read)

    run = chat.say(ASK, read, REFUND)

    (request,) = reviewer.requests
    case = json.loads(request.messages[0].text)
    assert [entry["text"] for entry in case["dialogue"] if entry["from"] == "user"] == ["Show ord_1001", ASK]
    assert (case["policy"], case["action"]["records"][0]["key"]) == ("Be fair.", "ord_1001")
    assert (len(shop.refunds), run.usage.requests) == (1, unreviewed.usage.requests + 1)


def test_an_objection_goes_to_the_model_and_not_to_the_user(start):
    shop, chat, _ = start(OBJECT)
    run = chat.say(ASK, REFUND, "Done!")
    assert (run.status, run.calls[0].status, shop.refunds) == ("failed", "rejected", [])
    assert "They asked for 2." in run.calls[0].reply
    assert "They asked" not in run.text


def test_a_corrected_call_is_reviewed_afresh(start):
    shop, chat, _ = start(OBJECT, ALLOW)
    run = chat.say(ASK, REFUND, call("refund_order", order="ord_1001", amount=2))
    assert (run.status, shop.refunds) == ("completed", [("ord_1001", 2)])


def test_a_model_that_insists_sends_the_call_to_staff(start):
    shop, chat, reviewer = start(OBJECT)
    (waiting,) = chat.say(ASK, REFUND, REFUND, REFUND).pending
    assert (chat.ledger.call(waiting.id).review.evidence, shop.refunds) == ("They asked for 2.", [])

    chat.ledger.approve(waiting.id, by="maria")

    assert shop.gate.resume(waiting.id).status == "ok"
    assert len(reviewer.requests) == 1


@pytest.mark.parametrize(
    "opinion", ["allow", "", OBJECT | {"evidence": ""}, ModelError("It is down."), KeyError("choices")]
)
def test_no_usable_answer_sends_the_call_to_staff(start, opinion):
    shop, chat, _ = start(opinion)
    (waiting,) = chat.say(ASK, REFUND).pending
    assert ("reviewer" in waiting.review.evidence, shop.refunds) == (True, [])


def test_a_call_that_fails_its_checks_is_not_reviewed(start):
    _, chat, reviewer = start()
    assert chat.say(ASK, call("refund_order", order="ord_1001", amount=900)).status == "failed"
    assert reviewer.requests == []


@pytest.mark.parametrize("by_button", [False, True])
def test_a_call_is_reviewed_once_and_before_the_user_is_asked(start, by_button):
    shop, chat, reviewer = start(ALLOW, confirm=True)
    held = chat.say(ASK, REFUND).calls[0]
    assert len(reviewer.requests) == 1
    if by_button:
        chat.buttons.confirm(held.id)
    if not shop.refunds:
        chat.say("yes", REFUND)
    assert (len(reviewer.requests), len(shop.refunds)) == (1, 1)


def test_no_lock_is_held_while_it_thinks_and_the_rules_are_asked_again_after(start):
    is_thinking, may_answer = threading.Event(), threading.Event()

    shop, chat, reviewer = start(ALLOW)
    answer = reviewer.complete

    async def slowly(request):
        is_thinking.set()
        await asyncio.to_thread(may_answer.wait, 90)
        return await answer(request)

    reviewer.complete = slowly
    with ThreadPoolExecutor(1) as pool:
        reviewed = pool.submit(chat.say, ASK, REFUND)
        assert is_thinking.wait(30)
        other = shop.ask(amount=90)
        may_answer.set()

    # Together they are over the limit for one order.
    assert (other.status, reviewed.result().status) == ("ok", "needs_approval")
