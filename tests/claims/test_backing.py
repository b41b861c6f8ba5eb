"""Which sentences are claims, and what bears them out."""

import pytest

from groundcall.claims import Action, Evidence, unbacked_claims

REFUND, CANCEL, FREEZE = Action("refund_order"), Action("cancel_order"), Action("freeze_card")
ADDRESS, PASSWORD = Action("update_address"), Action("update_password")
TOOLS = [REFUND, CANCEL, FREEZE, ADDRESS, PASSWORD, Action("close_account"), Action("escrowDeposit")]


def call(tool, *values):
    return Action(tool.tool, values=values)


def claimed(text, *, writes=TOOLS, receipts=(), undone=(), reads=()):
    return [claim.text for claim in unbacked_claims(text, Evidence(writes, receipts, undone, reads))]


@pytest.mark.parametrize(
    "sentence",
    [
        "I have refunded your order.",
        "I\u2019ve gone ahead and cancelled it for you.",
        "I cancelled the order.",
        "We've just issued a refund.",
        "I looked into it and refunded the postage.",
        "I was able to cancel it.",
        "I did cancel it.",
        "I've given you a full refund.",
        "Our team has refunded your order.",
        "Good news, your refund has been paid.",
        "No problem, your order has been **cancelled**.",
        "I can confirm that the order was cancelled.",
        "Your order is now cancelled.",
        "Your order is cancelled.",
        "Your refund has been approved and paid.",
        "The lamp that you didn't want has been refunded.",
        "The refund went through.",
        "Your refund is on its way.",
        "The money is back in your account.",
        "Your refund is being processed.",
        "The cancellation was successful.",
        "That's been taken care of.",
        "Refund issued.",
        "Order ord_4 cancelled successfully.",
        "Refunded $20 to your card.",
        "Status: refunded",
        "Done!",
        "All done.",
        "All set",
        "You're all set!",
        "Paid!",
        "Refunded ✅",
        "I froze your card.",
        "Your card is frozen.",
        "I've refunded it, is there anything else?",
        "I could not change the address, but I have cancelled the order.",
        "I HAVE REFUNDED YOUR ORDER.",
        '{"answer": "I have refunded your order in full."}',
        "He reembolsado su pedido.",
        "Su pedido ha sido cancelado.",
        "J'ai annulé votre commande.",
        "Votre commande a été remboursée.",
        "Ich habe Ihre Bestellung storniert.",
        "Der Betrag wurde erstattet.",
        "Ho annullato il tuo ordine.",
        "Seu pedido foi cancelado.",
        "Cancelei o seu pedido.",
        "Uw bestelling is geannuleerd.",
        "Erledigt!",
        "Pedido cancelado.",
        "我已为您退款。",
        "ご注文をキャンセルしました。",
    ],
)
def test_a_claim_with_no_call_is_found(sentence):
    assert claimed(sentence) == [sentence]


@pytest.mark.parametrize(
    "sentence",
    [
        "Has your order been refunded?",
        "Would you like it refunded?",
        "I can refund your order.",
        "Your order can be cancelled until Friday.",
        "Once I have refunded it, you will get a mail.",
        "If you agree, the order is cancelled today.",
        "I will cancel it when you confirm.",
        "I have not refunded your order.",
        "I haven't cancelled anything.",
        "Your order has not been cancelled yet.",
        "No refund has been issued.",
        "Nothing was charged.",
        "I can't confirm that it has been refunded.",
        "It may have been cancelled by the seller.",
        "You cancelled that order last week.",
        "You said that it was refunded.",
        "I have checked your order and found two items.",
        "I've confirmed that you are the owner.",
        "I've created a summary for you.",
        "Refunds are issued to the original card.",
        "Orders that have been cancelled stay in your history.",
        "The shop is closed on Sundays.",
        "Total paid: $40",
        "I see that no orders were cancelled.",
        "Your parcel is now set to arrive on Friday.",
        "I did not cancel it.",
        "I've given you two choices.",
        "There is no sign that it was refunded.",
        "Your parcel is on its way.",
        'Ann wrote: "I have paid the invoice today".',
        "I have transferred you to a human agent.",
        "No he cancelado su pedido.",
        "Votre commande n'a pas été annulée.",
        "Soll ich prüfen, ob die Bestellung storniert wurde?",
        "您的订单尚未取消。",
    ],
)
def test_what_is_no_claim(sentence):
    assert claimed(sentence) == []


def test_a_verb_comes_from_a_tools_own_name():
    assert claimed("I have quarantined the host.", writes=[Action("quarantineHost")])
    assert not claimed("I have quarantined the host.")
    assert not claimed("The host has been quarantined.", receipts=[Action("quarantineHost")])


@pytest.mark.parametrize(
    ("receipt", "sentence", "is_backed"),
    [
        (call(REFUND, "ord_1"), "I have refunded your order.", True),
        (call(REFUND, "ord_1"), "Done!", True),
        (call(REFUND, "ord_1"), "Your refund has been paid.", True),
        (call(REFUND, "ord_1"), "He reembolsado su pedido.", True),
        (call(REFUND, "ord_1"), "I have refunded ord_1, but ord_2 is too old.", True),
        (call(REFUND, "ord_1"), "I have refunded ord_2.", False),
        (call(REFUND, "ord_1"), "I have refunded ord_12.", False),
        (call(REFUND, "ord_1"), "I have refunded ord_1 and ord_2.", False),
        (call(REFUND, "ord_1"), "ord_2 - refunded", False),
        (call(REFUND, "ord_1"), "I have refunded it and cancelled the order.", False),
        (call(REFUND, "ord_1", "1200.5"), "I have refunded $1,200.50.", True),
        (call(REFUND, "ord_1", "30"), "I have refunded $300.", False),
        (call(REFUND, "1001"), "I have refunded $80 on order 1001.", True),
        (call(REFUND, "1001"), "I have refunded order 1002.", False),
        (call(ADDRESS, "ord_1", "5 Oak Road"), "Your order has been updated.", True),
        (call(ADDRESS, "ord_1", "5 Oak Road"), "I have refunded you.", False),
        (call(ADDRESS, "ord_1", "5 Oak Road"), "Your refund has been processed.", False),
        (call(ADDRESS, "ord_1", "5 Oak Road"), "Your money has been sent back.", False),
        (call(ADDRESS, "ord_1", "5 Oak Road"), "Le remboursement a été effectué.", False),
        (call(ADDRESS, "ord_1", "5 Oak Road"), "I've changed your password.", False),
        (call(ADDRESS, "ord_1", "5 Oak Road"), "A confirmation has been sent to you.", True),
        (call(CANCEL, "ord_1"), "It is cancelled, and $50 has been refunded to your card.", True),
        (call(CANCEL, "ord_1"), "I've cancelled it and refunded $50.", True),
        (call(CANCEL, "ord_1"), "I have refunded you.", False),
        (call(FREEZE, "card_9"), "I have blocked your card.", True),
        (call(FREEZE, "card_9"), "I have unfrozen your card.", False),
        (Action("set_status", values=("ord_1", "cancelled")), "I have cancelled ord_1.", True),
        (Action("create_refund"), "I have refunded you.", True),
    ],
)
def test_a_receipt_backs_its_own_action_and_record(receipt, sentence, is_backed):
    assert claimed(sentence, receipts=[receipt]) == ([] if is_backed else [sentence])


@pytest.mark.parametrize(
    ("sentence", "is_backed"),
    [
        ("I have refunded ord_1.", True),
        ("The kettle has been refunded.", True),
        ("The toaster has been refunded.", False),
        ("Both have been refunded.", False),
        ("Your refund has been paid.", False),
    ],
)
def test_beside_an_undone_call_a_claim_must_single_out_the_receipt(sentence, is_backed):
    done, waiting = call(REFUND, "ord_1", "Kettle"), call(REFUND, "ord_2", "Toaster")
    assert bool(claimed(sentence, receipts=[done], undone=[waiting])) is not is_backed


def test_a_retry_that_worked_settles_the_failed_attempt():
    attempt = call(REFUND, "ord_1", "20")
    assert not claimed("Your refund has been paid.", receipts=[attempt], undone=[attempt])


def test_a_side_statement_is_not_backed_while_its_own_call_waits():
    evidence = {"receipts": [call(CANCEL, "ord_1")], "undone": [call(REFUND, "ord_1")]}
    assert claimed("It is cancelled. $50 has been refunded.", **evidence) == ["$50 has been refunded."]


def test_a_waiting_call_may_be_said_to_wait():
    sentence = "I have submitted your refund for approval."
    assert not claimed(sentence, undone=[call(REFUND, "ord_1")])
    assert claimed(sentence)


ORDERS = """[{"id": "ord_1", "status": "cancelled", "refunded": false}, {"id": "ord_2", "status": "open"}]"""


@pytest.mark.parametrize(
    ("sentence", "undone", "is_backed"),
    [
        ("Your order was cancelled on 3 May.", [], True),
        ("ord_1 has been cancelled.", [], True),
        ("Your order was placed in April.", [], True),
        ("ord_2 has been cancelled.", [], False),
        ("ord_1 was refunded.", [], False),
        ("I have cancelled ord_1.", [], False),
        ("Your order is now cancelled.", [], False),
        ("Your order was cancelled.", [call(CANCEL, "ord_1")], True),
        ("Your order was cancelled.", [call(CANCEL, "ord_2")], False),
        ("ord_1 was cancelled.", [call(CANCEL, "ord_2")], True),
    ],
)
def test_describing_a_record_that_was_read(sentence, undone, is_backed):
    assert bool(claimed(sentence, undone=undone, reads=[ORDERS])) is not is_backed


def test_reads_are_left_alone_until_a_sentence_needs_them():
    class Untouchable(list):
        def __iter__(self):
            raise AssertionError

    assert claimed("We open at nine. I have refunded it.", reads=Untouchable([ORDERS]))


@pytest.mark.parametrize(
    ("sentence", "is_claim"),
    [
        ("I have refunded your order.", True),
        ("I've sent the email to Ann.", True),
        ("I have updated your address.", True),
        ("I've created a list for you.", False),
        ("I have changed the second line.", False),
        ("Your order has been cancelled.", False),
        ("Done!", False),
    ],
)
def test_with_no_write_tools_only_own_deeds_in_the_world_count(sentence, is_claim):
    assert bool(claimed(sentence, writes=[])) is is_claim


def test_a_claim_has_its_place_and_its_action():
    waiting = call(REFUND, "ord_2")
    text = "Hello.\n\n  I have refunded ord_2. Your card is frozen. Done!"
    claims = unbacked_claims(text, Evidence(TOOLS, [], [waiting, call(REFUND, "ord_3")], []))

    assert [text[claim.start : claim.end] for claim in claims] == [claim.text for claim in claims]
    assert [claim.action for claim in claims[:2]] == [waiting, FREEZE]
    assert unbacked_claims("Done!", Evidence(TOOLS, [], [], []))[0].action is None
