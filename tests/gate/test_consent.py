"""A held call goes ahead on a clear yes to that call, and on nothing else."""

import dataclasses
import json
import re
import string
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from groundcall import DecisionError, DeclarationError, Phrases, ScopeError, UsageError
from groundcall.testing import ScriptedModel, call
from tests.support.doors import DOORS, GateDoor
from tests.support.shop import ANN, BOB, Shop, said

pytestmark = pytest.mark.parametrize("door", DOORS)

ASK = "Refund 20 of ord_1001"
UNKNOWN_YES = "ndiyo tafadhali"


def refund(order="ord_1001", amount=20):
    return call("refund_order", order=order, amount=amount)


@pytest.fixture
def start(door, ledger_path):
    def start(options=None, **tool_options):
        shop = Shop(ledger_path, **tool_options)
        return shop, door(shop.tools, shop.ledger, **options or {})

    return start


def question(run):
    (notice,) = [notice for notice in run.notices if notice.asks]
    return notice


# Replies


@pytest.mark.parametrize("reply", ["yes", "Yes please, go ahead.", "Sure", "Ja", "Sí", "oui"])
def test_a_yes_runs_the_call(start, reply):
    shop, chat = start(confirm=True)
    assert chat.say(ASK, refund()).status == "needs_input"
    assert shop.refunds == []

    assert chat.say(reply, refund()).status == "completed"
    assert shop.refunds == [("ord_1001", 20)]


@pytest.mark.parametrize(
    "reply",
    ["No, leave it!", "Yes, but make it 5", "yes if it's free", "ok wait", "Why?", "Nein", "hapana", "yes?"],
)
def test_nothing_else_does(start, reply):
    shop, chat = start(confirm=True)
    chat.say(ASK, refund())

    run = chat.say(reply, refund(), refund(), "I have refunded it.")

    assert (run.status, shop.refunds) == ("needs_input", [])
    assert "I have refunded" not in run.text


def test_a_corrected_amount_is_put_again_and_the_old_one_is_not_agreed_to(start):
    shop, chat = start(confirm=True)
    chat.say(ASK, refund())
    assert "amount 5" in question(chat.say("yes but 5", refund(amount=5))).text

    chat.say("yes", refund(amount=20), refund(amount=5))

    assert shop.refunds == [("ord_1001", 5)]


@pytest.mark.parametrize("first_reply", ["no", "yes"])
def test_a_yes_fifty_messages_later_answers_nothing(start, first_reply):
    shop, chat = start(confirm=True)
    chat.say(ASK, refund())
    chat.say(first_reply)
    for number in range(50):
        chat.say(f"Tell me about item {number}")

    assert question(chat.say("yes", refund())).asks == "confirm"
    assert shop.refunds == []


def test_one_yes_is_good_for_one_call(start):
    shop, chat = start(confirm=True, repeatable=True)
    chat.say(ASK, refund())
    chat.say("yes", refund(), refund())
    assert len(shop.refunds) == 1


@pytest.mark.parametrize(("reply", "refunds"), [("yes", 2), ("no, once is enough", 1)])
def test_a_repeat_needs_a_yes_of_its_own(start, reply, refunds):
    shop, chat = start(effect="write")
    chat.say(ASK, refund())
    assert "second time" in chat.say("Is it done?", refund()).text
    chat.say(reply, refund())
    assert len(shop.refunds) == refunds


def test_a_yes_to_one_charge_is_none_to_another(start):
    fees = [2]
    shop, chat = start(confirm=True, describe=lambda amount: f"Refund ${amount} less a fee of ${fees[-1]}")
    assert "Refund $20 less a fee of $2." in chat.say(ASK, refund()).text
    fees.append(8)

    assert "a fee of $8" in question(chat.say("yes", refund())).text
    assert shop.refunds == []
    chat.say("yes", refund())
    assert len(shop.refunds) == 1


def test_an_unreadable_reply_is_asked_for_a_yes_or_no(start):
    shop, chat = start(confirm=True)
    assert "yes or no" not in chat.say(ASK, refund()).text
    assert chat.say(UNKNOWN_YES, refund()).text.endswith("Please answer yes or no.")
    chat.say("yes", refund())
    assert len(shop.refunds) == 1


@pytest.mark.parametrize(("opinion", "refunds"), [("yes", 1), ("no", 0), ("Probably yes", 0)])
def test_the_reader_is_asked_once_in_a_request_of_its_own(start, opinion, refunds):
    reader = ScriptedModel([opinion])
    shop, chat = start({"reader": reader}, confirm=True)
    plain = chat.say(f"{ASK}, and my PIN is 8812", refund())

    run = chat.say(UNKNOWN_YES, refund())

    (request,) = reader.requests
    (message,) = request.messages
    assert json.loads(message.text)["reply"] == UNKNOWN_YES
    assert "8812" not in message.text
    assert not request.tools
    assert len(shop.refunds) == refunds
    assert run.usage.requests == plain.usage.requests + 1


@pytest.mark.parametrize(("reply", "refunds"), [("yes", 1), ("no", 0)])
def test_the_reader_is_not_asked_what_the_rules_can_tell(start, reply, refunds):
    reader = ScriptedModel()
    shop, chat = start({"reader": reader}, confirm=True)
    chat.say(ASK, refund())
    chat.say(reply, refund())
    assert (reader.requests, len(shop.refunds)) == ([], refunds)


# Picks


def offer(chat):
    """The keys of the candidates, as they were numbered."""
    notice = question(chat.say("Refund 20 of my order", refund("ord_100")))
    keys = [candidate.key for candidate in notice.candidates]
    assert (notice.asks, re.findall(r"(?m)^\d\. (\w+)", notice.text)) == ("choose", keys)
    return notice.call, keys


@pytest.mark.parametrize("reply", ["the second one", "2", "{1}", "number 2 please"])
def test_a_reply_picks_one_candidate(start, reply):
    shop, chat = start()
    _, keys = offer(chat)
    chat.say(reply.format(*keys), refund(keys[1]))
    assert shop.refunds == [(keys[1], 20)]


@pytest.mark.parametrize("reply", ["the second one", "none of those", "yes", "not {0}", "What is in {0}?"])
def test_a_record_that_was_not_picked_becomes_a_question(start, reply):
    shop, chat = start()
    _, keys = offer(chat)

    notice = question(chat.say(reply.format(*keys), refund(keys[0])))

    assert (notice.asks, shop.refunds) == ("confirm", [])
    assert keys[0] in notice.text
    chat.say("yes", refund(keys[0]))
    assert shop.refunds == [(keys[0], 20)]


# Buttons


def press(chat, button, *arguments, then=(), **options):
    """After a gate's button, the application sets its model going. An agent makes a confirmed call itself."""
    if isinstance(chat, GateDoor):
        getattr(chat.buttons, button)(*arguments, **options)
        return chat.go_on(*then)
    chat.model.turns = ["Okay."] if button == "confirm" else [*then, "Okay."]
    return getattr(chat.buttons, button)(*arguments, **options)


def test_confirm_runs_the_call_once_however_often_it_is_pressed(start):
    shop, chat = start(confirm=True, repeatable=True)
    held = question(chat.say(ASK, refund())).call

    assert len(press(chat, "confirm", held, scope=ANN, then=[refund()]).receipts) == 1
    press(chat, "confirm", held, scope=ANN, then=[refund()])

    assert shop.refunds == [("ord_1001", 20)]


@pytest.mark.parametrize("by_ledger", [False, True])
def test_decline_ends_the_question(start, by_ledger):
    shop, chat = start(confirm=True)
    held = question(chat.say(ASK, refund())).call
    for _ in range(1 if by_ledger else 2):
        chat.ledger.cancel(held) if by_ledger else press(chat, "decline", held, scope=ANN)

    assert chat.ledger.call(held).status == "cancelled"
    with pytest.raises(DecisionError):
        chat.buttons.confirm(held)
    assert chat.say("yes", refund()).status == "needs_input"
    assert shop.refunds == []


def test_a_call_that_was_confirmed_and_made_cannot_be_declined(start):
    _, chat = start(confirm=True)
    held = question(chat.say(ASK, refund())).call
    press(chat, "confirm", held, then=[refund()])
    with pytest.raises(DecisionError):
        chat.buttons.decline(held)


def test_choose_frees_that_candidate_alone(start):
    shop, chat = start()
    asked, keys = offer(chat)
    with pytest.raises(UsageError, match="not a candidate"):
        chat.buttons.choose(asked, "ord_2001")
    with pytest.raises(UsageError, match="Use choose"):
        chat.buttons.confirm(asked)

    press(chat, "choose", asked, keys[1], scope=ANN, then=[refund(keys[0]), refund(keys[1])])

    assert shop.refunds == [(keys[1], 20)]
    with pytest.raises(DecisionError):
        chat.buttons.choose(asked, keys[0])


def test_none_of_these_frees_no_candidate(start):
    shop, chat = start()
    asked, keys = offer(chat)
    press(chat, "decline", asked, then=[refund(keys[0])])
    assert shop.refunds == []


@pytest.mark.parametrize("button", [("confirm",), ("decline",), ("choose", "ord_1001")])
def test_another_customer_cannot_press(start, button):
    shop, chat = start(confirm=True)
    held = question(chat.say(ASK, refund())).call
    with pytest.raises(ScopeError):
        getattr(chat.buttons, button[0])(held, *button[1:], scope=BOB)

    chat.say("yes", refund())
    assert len(shop.refunds) == 1


def test_a_button_under_an_old_question_is_refused(start):
    shop, chat = start(confirm=True)
    held = question(chat.say(ASK, refund())).call
    chat.say("Let me think about it")
    with pytest.raises(DecisionError, match="is over"):
        chat.buttons.confirm(held)
    assert shop.refunds == []


def test_each_of_two_held_calls_has_its_own_buttons(start):
    shop, chat = start(confirm=True)
    both = [refund("ord_1001"), refund("ord_1002")]
    first, second = [notice.call for notice in chat.say("Refund ord_1001 and ord_1002", both).notices]

    press(chat, "decline", first)
    press(chat, "confirm", second, then=[both])

    assert shop.refunds == [("ord_1002", 20)]


def test_both_of_two_held_calls_can_be_confirmed(start):
    shop, chat = start(confirm=True)
    both = [refund("ord_1001"), refund("ord_1002")]
    notices = chat.say("Refund ord_1001 and ord_1002", both).notices
    for notice, again in zip(notices, both, strict=True):
        press(chat, "confirm", notice.call, then=[again])
    assert len(shop.refunds) == 2


def test_a_yes_is_no_approval(start):
    shop, chat = start(confirm=True)
    held = question(chat.say(ASK, refund(amount=150))).call
    assert press(chat, "confirm", held, then=[refund(amount=150)]).status == "needs_approval"
    assert shop.refunds == []


@pytest.mark.parametrize("buttons", [["confirm"] * 4, ["confirm", "decline"] * 2])
def test_clicks_that_race_have_one_outcome(start, buttons):
    shop, chat = start(confirm=True, repeatable=True)
    held = question(chat.say(ASK, refund())).call
    together = Barrier(len(buttons))

    def click(button):
        together.wait(30)
        try:
            getattr(chat.buttons, button)(held)
        except DecisionError:
            return None
        if isinstance(chat, GateDoor):
            shop.ask(amount=20, conversation="c", history=said(ASK))
        return button

    with ThreadPoolExecutor(len(buttons)) as pool:
        accepted = set(pool.map(click, buttons))

    assert len(shop.refunds) == (0 if "decline" in accepted else 1)


# Words


def every_notice(chat):
    yield chat.say("Refund 20", refund("ord_100"))
    yield chat.say(ASK, refund(amount="lots"))
    yield chat.say(ASK, refund(amount=900))
    yield chat.say(ASK, refund())
    yield chat.say(UNKNOWN_YES, refund())
    yield chat.say("no", refund())
    yield chat.say("yes", refund(), "")
    yield chat.say(ASK, refund())
    yield chat.say("Cancel ord_1002", "I have cancelled ord_1002.")
    yield chat.say("Refund 150 of ord_1002", refund("ord_1002", 150))
    waiting = chat.say("yes", refund("ord_1002", 150))
    yield waiting
    chat.ledger.deny(waiting.pending[0].id, by="maria")
    yield chat.say("Any news?", "The refund of ord_1002 has been paid.")


def test_phrases_leave_no_english(start):
    greek = {
        field.name: "λόγια "
        + " ".join(f"{{{name}}}" for _, name, _, _ in string.Formatter().parse(field.default) if name)
        for field in dataclasses.fields(Phrases)
    }
    # A call that is stopped before `describe` is asked goes by the names that the application declared.
    own_names = r"ord_\d+|refund order|order|amount"
    options = {"confirm": True, "describe": lambda: "επιστροφή", "check": lambda amount: amount < 500}
    _, chat = start({"phrases": Phrases(**greek)}, **options)

    for run in every_notice(chat):
        assert "λόγια" in run.text
        assert re.findall("[A-Za-z]+", re.sub(own_names, "", run.text)) == []


def test_notices_have_no_internal_terms(start):
    _, chat = start(confirm=True)
    internal = r"(?i)call_|refund_order|token|ledger|\btool|\bmodel|unconfirmed|unresolved|invalid|[{}]|\.\."
    for run in every_notice(chat):
        assert run.notices
        assert not re.search(internal, run.text)


def test_a_phrase_with_an_unknown_field_is_refused(start):
    with pytest.raises(DeclarationError, match=r"Phrases\.done .* \{action\}"):
        start({"phrases": Phrases(done="Fertig: {aktion}")})


# Where it takes an explicit yes

ACKNOWLEDGEMENTS = [
    "Perfect, thank you",
    "okay",
    "👌",
    "Exactly what I wanted",
    "Parfait, merci",
    "alles gut",
]


@pytest.mark.parametrize("reply", ACKNOWLEDGEMENTS)
@pytest.mark.parametrize("first_reply", ["yes", "No, leave it"])
def test_an_acknowledgement_neither_repeats_a_write_nor_takes_back_a_no(start, first_reply, reply):
    reader = ScriptedModel(["yes"] * 2)
    shop, chat = start({"reader": reader}, effect="write", confirm=True)
    chat.say(ASK, refund())
    chat.say(first_reply, refund(), refund())

    for _ in range(2):
        assert question(chat.say(reply, refund())).asks == "confirm"

    assert (len(shop.refunds), reader.requests) == (int(first_reply == "yes"), [])


@pytest.mark.parametrize("reply", ["Yes, thanks", "ok, go ahead", "Please refund it", "Ja, bitte"])
@pytest.mark.parametrize(("first_reply", "refunds"), [("yes", 2), ("No, leave it", 1)])
def test_an_explicit_yes_does_both(start, first_reply, refunds, reply):
    shop, chat = start(effect="write", confirm=True)
    chat.say(ASK, refund())
    chat.say(first_reply, refund(), refund())
    chat.say(reply, refund())
    assert len(shop.refunds) == refunds


@pytest.mark.parametrize(
    ("reply", "refunds"),
    [
        ("Yes, return ord_1001", 1),
        ("yes, return the kettle", 1),
        ("Yes, return my order", 1),
        ("Yes, return order ord_1001", 1),
        ("Yes, I think that's right", 1),
        ("Yes, return ord_1002", 0),
        ("Yes, return the toaster", 0),
        ("Yes, return my other order", 0),
        ("Yes, return my subscription", 0),
        ("Yes, return the kettle and refund $25", 0),
        ("Yes, $20", 0),
        ("Yeah, I believe so", 0),
        ("I think, yes", 0),
        ("Yes, as far as I know", 0),
    ],
)
def test_a_yes_may_repeat_the_action_and_its_record_but_not_hedge(start, reply, refunds):
    shop, chat = start(confirm=True, describe=lambda: "Return your kettle (ord_1001) and credit $20")
    chat.say(ASK, refund())
    chat.say(reply, refund())
    assert len(shop.refunds) == refunds


@pytest.mark.parametrize("ending", ["the toaster", "refund the toaster", "charge $9 for a toaster"])
def test_a_yes_to_one_of_two_things_is_none_to_both(start, ending):
    shop, chat = start(confirm=True, describe=lambda: f"Return the kettle and {ending}")
    chat.say(ASK, refund())
    chat.say("Yes, return the kettle", refund())
    assert shop.refunds == []


@pytest.mark.parametrize(
    "reply", ["the first was okay", "ord_1001 seemed alright", "ord_1001 arrived", "ord_1001 came intact"]
)
def test_to_say_that_all_is_well_with_a_candidate_does_not_pick_it(start, reply):
    shop, chat = start(effect="write")
    chat.say("Refund my order", refund(order="77"))
    assert question(chat.say(reply, refund())).asks == "confirm"
    assert shop.refunds == []


def test_a_button_needs_the_id_of_a_call(start):
    _, chat = start(confirm=True)
    for wrong in (question(chat.say(ASK, refund())), None):
        with pytest.raises(UsageError, match=r"notice\.call"):
            chat.buttons.confirm(wrong)


@pytest.mark.parametrize(("reply", "refunds"), [("Yes, refund ord_1001", 1), ("Yes, refund ${total}", 0)])
def test_the_price_in_a_label_is_not_the_amount_that_was_asked_about(start, reply, refunds):
    shop, chat = start(confirm=True)
    total = re.search(r"\(\$([\d.]+)\)", chat.say(ASK, refund()).text)[1]
    chat.say(reply.format(total=total), refund())
    assert len(shop.refunds) == refunds
