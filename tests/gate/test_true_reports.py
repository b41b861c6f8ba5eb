"""What the user reads agrees with the ledger: on what still waits, and on how much was done."""

import pytest

from groundcall import Gate, UsageError
from groundcall.claims import Action, Evidence, may_claim, unbacked_claims
from groundcall.testing import call
from tests.support.doors import DOORS, AgentDoor, GateDoor
from tests.support.shop import ANN

LARGE, SMALL = (call("refund_order", order="ord_1001", amount=amount) for amount in (150, 20))


@pytest.fixture(params=DOORS)
def chat(request, shop):
    return request.param(shop.tools, shop.ledger)


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("Hm, leave that", "Fine, I won't refund it."),
        ("Hm, leave that", "The refund will not go ahead."),
        ("Hm, leave that", "Your request has been withdrawn."),
        ("Hm, leave that", "Everything stays as it is."),
        ("I changed my mind", "Of course."),
        ("Please don't refund it", "No problem!"),
        ("Doch nicht", "Ich werde den Betrag nicht erstatten."),
    ],
)
def test_a_call_that_waits_is_not_said_to_be_off(chat, message, reply):
    (waiting,) = chat.say("Refund 150 of ord_1001", LARGE).pending
    run = chat.say(message, reply)
    assert (run.status, [notice.call for notice in run.notices]) == ("failed", [waiting.id])
    assert run.text.startswith("This request has not been withdrawn, and may still be carried out: refund")


@pytest.mark.parametrize(
    ("message", "reply"),
    [
        ("Any news?", "It will not be refunded until staff agree."),
        ("Any news?", "It won't take long."),
        ("And the other?", "I will not refund ord_1002."),
        ("Never mind that", "It is still waiting. Shall I withdraw it?"),
        ("Please don't email me", "Of course."),
    ],
)
def test_the_truth_about_a_call_that_waits_is_shown(chat, message, reply):
    chat.say("Refund 150 of ord_1001", LARGE)
    assert chat.say(message, reply).text == reply


def test_a_denied_call_is_off(chat):
    (waiting,) = chat.say("Refund 150 of ord_1001", LARGE).pending
    chat.ledger.deny(waiting.id, by="maria")
    assert chat.say("Never mind", "It will not be refunded.").text == "It will not be refunded."


def test_the_model_gets_a_turn_to_withdraw_it(shop):
    chat = AgentDoor(shop.tools, shop.ledger)
    (waiting,) = chat.say("Refund 150 of ord_1001", LARGE).pending
    run = chat.say(
        "Don't refund it", "I won't refund it.", call("withdraw_request", call=waiting.id), "Fine."
    )
    assert chat.ledger.call(waiting.id).status == "cancelled"
    assert run.text.endswith("The request was withdrawn.")


def test_a_stream_holds_a_withdrawal_back():
    assert may_claim("The order from 3 May remains active.")


@pytest.mark.parametrize("name", [None, "another"])
def test_a_verdict_on_the_wrong_conversation_raises(shop, name):
    chat = GateDoor(shop.tools, shop.ledger)
    chat.say("Refund 20 of ord_1001", SMALL)
    elsewhere = Gate(shop.tools, ledger=chat.ledger)
    with pytest.raises(UsageError, match="the same conversation="):
        elsewhere.verdict("Refunded.", conversation=name, scope=ANN, history=chat.history)


def test_a_forgotten_name_raises_though_the_history_lacks_the_calls(shop):
    gate = Gate(shop.tools, ledger=shop.ledger)
    options = {"scope": ANN, "history": [{"role": "user", "content": "Refund 20 of ord_1001"}]}
    gate.call("refund_order", SMALL.arguments, conversation="c", **options)
    with pytest.raises(UsageError, match="shared conversation"):
        gate.verdict("Refunded.", **options)
    assert gate.verdict("Refunded.", conversation="c", **options).text == "Refunded."


@pytest.mark.parametrize("reply", ["I paid $20 back to you.", "I have given you your money back."])
def test_money_given_back_is_a_refund(chat, reply):
    assert chat.say("Refund 20 of ord_1001", SMALL, reply).text == reply


def test_a_correction_does_not_deny_the_receipt_beside_it(chat):
    done, correction = chat.say("Refund 20 of ord_1001", SMALL, "I have refunded $75.").text.splitlines()
    assert done.startswith("Done: refund")
    assert correction == "I cannot confirm anything beyond that."


@pytest.mark.parametrize(
    ("reply", "is_claim"),
    [
        ("I cancelled the toaster.", True),
        ("Both bookings have been cancelled.", True),
        ("I have cancelled both.", True),
        ("I cancelled it and refunded $90.", True),
        ("I cancelled the kettle.", False),
        ("I cancelled your booking and refunded $15.", False),
        ("I have refunded $15.", False),
    ],
)
def test_one_receipt_backs_only_its_own_record_and_amount(reply, is_claim):
    receipt = Action("cancel_booking", values=("bk_7", "kettle", "Cancel the kettle and refund $15"))
    asked = ["Please cancel the kettle bk_7 and the toaster bk_8.", "Yes"]
    evidence = Evidence(
        [Action("cancel_booking"), Action("refund_booking")], [receipt], [], [], requests=asked
    )
    assert bool(unbacked_claims(reply, evidence)) == is_claim


@pytest.mark.parametrize(
    ("reply", "is_shown"),
    [
        ("It's all sorted now.", False),
        ("Die Erstattung hat geklappt.", False),
        ("Il rimborso è andato a buon fine.", False),
        ("You'll get your money by Friday. Anything else?", False),
        ("Die Erstattung war nicht erfolgreich.", True),
        ("It is sorted by date.", True),
        ("The refund will arrive in a week. Shall I go ahead?", True),
    ],
)
def test_success_that_is_only_implied_needs_a_receipt(chat, reply, is_shown):
    assert chat.say("Refund ord_1001", reply).text.endswith(reply if is_shown else "has not been done.")
