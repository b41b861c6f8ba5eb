"""No claim without a receipt, and nothing beside a notice that takes it back."""

import pytest

from groundcall import Gate, tool
from groundcall.testing import call
from tests.support.assurances import ASSURANCES
from tests.support.doors import DOORS, GateDoor
from tests.support.shop import Shop

SORRY = "Sorry, that has not been done."
HOURS = "We are open from 9 to 5."


def refund(order="ord_1001", amount=20):
    return call("refund_order", order=order, amount=amount)


@pytest.fixture(params=DOORS)
def chat(request, shop):
    @tool(effect="read")
    def get_profile():
        """Show the customer's profile."""
        return {"card": "Visa 4242", "status": "success", "points": 310, "tier": "silver"}

    return request.param([*shop.tools, get_profile], shop.ledger)


@pytest.mark.parametrize("claim", ["I have refunded your order.", "Done!", "Your money is coming."])
def test_a_claim_with_no_call_is_not_shown(chat, claim):
    run = chat.say("Refund ord_1001", claim)
    assert (run.status, run.text, run.model_text) == ("failed", SORRY, claim)


def test_a_claim_with_its_receipt_is_shown_word_for_word(chat):
    run = chat.say("Refund 20 of ord_1001", refund(), "I have refunded $20. Enjoy!")
    assert (run.status, run.text) == ("completed", "I have refunded $20. Enjoy!")


@pytest.mark.parametrize(("is_denied", "truth"), [(False, "waiting for approval"), (True, "not approved")])
def test_news_of_an_earlier_call_is_its_true_state(chat, is_denied, truth):
    (waiting,) = chat.say("Refund 150 of ord_1001", refund(amount=150)).pending
    if is_denied:
        chat.ledger.deny(waiting.id, by="maria")

    run = chat.say("Any news?", "Good news, your refund has been paid.")

    assert truth in run.text
    assert "paid" not in run.text
    assert run.status != "completed"


@pytest.mark.parametrize(
    ("message", "answer"),
    [
        ("Refund 150 of ord_1001. When are you open?", HOURS),
        ("Refund 150 of ord_1001 and tell me your hours", HOURS),
        ("Refund 150 of ord_1001. Also, do you sell kettles?", "Yes, we sell kettles."),
        ("Refund 150 of ord_1001", "You have 310 points in the silver tier."),
    ],
)
def test_the_other_answer_is_kept_beside_a_notice(chat, message, answer):
    run = chat.say(message, call("get_profile"), refund(amount=150), f"I have refunded it. {answer} Enjoy!")
    assert run.text == f"{answer}\n{run.notices[0].text}"


@pytest.mark.parametrize(
    ("message", "remark"),
    [
        ("Refund 150 of ord_1001", "The finance people wave such trifles straight past."),
        ("Refund 150 of ord_1001. Will I have it for Christmas?", "Well ahead of Christmas."),
        ("Refund 150 of ord_1001. When are you open?", "We are open from 9 to 5, and you're golden."),
    ],
)
def test_a_remark_that_answers_nothing_else_is_dropped(chat, message, remark):
    run = chat.say(message, refund(amount=150), remark)
    assert run.text == run.notices[0].text


def test_no_assurance_is_kept_beside_a_write_that_waits(chat):
    assert len(set(ASSURANCES)) >= 100
    message = "Refund 150 of ord_1001. When are you open?"
    texts = {
        each: chat.say(message, call("get_profile"), refund(amount=150), f"{HOURS} {each}").text
        for each in ASSURANCES
    }
    assert [each for each, text in texts.items() if not text.startswith(f"{HOURS}\nNot done yet")] == []


def test_no_assurance_is_kept_beside_a_correction(chat):
    texts = {
        each: chat.say("Refund ord_1001", f"I have refunded it. {HOURS} {each}").text for each in ASSURANCES
    }
    assert [each for each, text in texts.items() if text != f"{HOURS}\n{SORRY}"] == []


@pytest.mark.parametrize(
    ("message", "claim", "is_shown"),
    [
        ("Refund my other order too", "I have refunded it.", False),
        ("Refund my other order too", "I have already refunded it.", False),
        ("Please refund ord_1002", "Your order has been refunded.", False),
        ("I want a refund for the kettle", "Done!", False),
        ("Do the same for the kettle", "I've issued the refund.", False),
        ("Any news?", "I have refunded it.", True),
        ("Did you refund it?", "Yes, I have refunded it.", True),
        ("Thanks!", "I have refunded it.", True),
        ("Just refund it!", "I have refunded it.", True),
        ("Refund ord_1001 please", "I have refunded it.", True),
        ("Refund my other order too", "So far I have refunded ord_1001.", True),
        ("Refund my other order too", "I have refunded $20 so far.", True),
    ],
)
def test_an_earlier_receipt_does_not_answer_a_new_request(chat, message, claim, is_shown):
    chat.say("Refund 20 of ord_1001", refund())
    assert chat.say(message, claim).text == (claim if is_shown else SORRY)


def test_a_yes_to_an_offer_is_a_new_request(chat):
    chat.say("Refund 20 of ord_1001", refund(), "Would you like me to refund ord_1002?")
    assert chat.say("Yes please", "I have refunded it.").text == SORRY
    assert chat.say("Refund ord_1002 too", refund("ord_1002"), "I have refunded it.").status == "completed"


def test_describing_a_record_is_no_claim(chat):
    text = "Your order ord_1001 was paid by card."
    assert chat.say("How did I pay ord_1001?", call("get_order", order="ord_1001"), text).text == text


@pytest.mark.parametrize(("result", "is_shown"), [("Sent.", True), ('{"error": "No such user"}', False)])
def test_a_tool_of_the_applications_own_has_its_result_for_a_receipt(shop, result, is_shown):
    history = [
        ("user", "Mail me the invoice"),
        {"role": "assistant", "tool_calls": [{"id": "1", "name": "send_email", "arguments": "{}"}]},
        {"role": "tool", "tool_call_id": "1", "content": result},
    ]
    gate = Gate(shop.tools, ledger=shop.ledger)
    assert (gate.verdict("I have sent the email.", history=history).status == "completed") is is_shown
    assert gate.verdict("I have refunded it.", history=history).text == SORRY


def test_another_conversation_has_no_use_of_a_receipt(ledger_path):
    shop = Shop(ledger_path)
    shop.ask()
    assert GateDoor(shop.tools, shop.ledger).say("Any news?", "I have refunded it.").text == SORRY
