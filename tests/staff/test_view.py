import threading
import time
from datetime import timedelta
from decimal import Decimal

import pytest

from groundcall import Gate, Ledger, ToolError, tool
from groundcall.staff.attention import needing_a_person
from groundcall.staff.standing import state_of
from groundcall.staff.text import spelled
from groundcall.staff.view import Change, view_of
from tests.support.shop import Shop, said


def view(shop, call, **options):
    return view_of(shop.ledger, shop.ledger.call(call.id), **options)


def time_out(order, amount):
    raise TimeoutError


def needy(shop):
    return [call.id for call in needing_a_person(shop.ledger, limit=10)]


@pytest.mark.parametrize(
    "chat",
    [
        "Thanks \u2764\ufe0f",
        "10\u00a0000\u202f€",
        "\u0645\u06cc\u200c\u0631\u0648\u0645",
        "👩\u200d💻 1\ufe0f\u20e3 \u2764\ufe0f\u200d🔥",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    ],
)
def test_ordinary_writing_is_left_alone_in_chat_but_not_in_an_argument(chat):
    assert spelled(chat, is_prose=True) == chat
    assert "<U+" in spelled(chat)


@pytest.mark.parametrize("hidden", "\u202e\u2067\u200b\u200c\u200f\u00ad\u3164\ufe0f\U000e0041\x1b\r")
def test_what_hides_in_a_number_is_spelled_out_in_chat_too(hidden):
    assert spelled(f"NL91{hidden}04", is_prose=True) == f"NL91<U+{ord(hidden):04X}>04"


def test_a_waiting_call_comes_with_what_was_said_and_asked_since(shop):
    first = shop.ask(amount=Decimal("1.9E+2"))
    second = shop.ask(amount=180, history=said("Refund ord_1001", "Make it 180", "Thanks"))

    seen = view(shop, first)

    assert [(field.path, field.text) for field in seen.arguments] == [
        ("order", "ord_1001"),
        ("amount", "190"),
    ]
    assert seen.description.endswith("amount 190")
    assert [message.text for message in seen.said_since] == ["Make it 180", "Thanks"]
    assert [other.id for other in seen.waiting] == [second.id]
    assert (seen.identifiers[0].origin, seen.cautions) == ("The customer wrote it.", [])
    assert view(shop, first, may_see=lambda call: False).waiting == []


def test_votes_notes_and_edits_are_told_once_each(ledger_path):
    shop = Shop(ledger_path, approvers=2)
    asked = shop.ask(amount=190)
    lower = shop.ledger.approve(asked.id, by="ida", arguments={"amount": 170})
    lowest = shop.ledger.approve(lower.id, by="max", note="Worn", arguments={"amount": 150})

    assert (view(shop, lowest).approvals_needed, view(shop, asked).state.name) == (1, "edited")
    assert view(shop, asked).changes == [Change("amount", "190", "170")]
    assert view(shop, lowest).changes == [Change("amount", "190", "150")]
    shop.ledger.approve(lowest.id, by="ida")
    history = [(event.text, event.note) for event in view(shop, lowest).history]
    assert history == [("Approved by max", "Worn"), ("Approved by ida", "")]


def test_a_retry_is_a_repeat_only_while_the_first_counts_as_done(ledger_path):
    shop = Shop(ledger_path, pay=time_out)
    first = shop.ask()
    shop.ledger.settle(first.id, happened=False, by="ida")
    retry = shop.ask(conversation="c2")

    [caution] = view(shop, retry).cautions
    assert ("did not happen" in caution.text, "already" in caution.text) == (True, False)
    assert view(shop, retry, may_see=lambda call: False).cautions[0].call is None

    shop.ledger.settle(first.id, happened=True, by="max")
    assert "already made" in view(shop, retry).cautions[0].text
    history = [event.text for event in view(shop, first).history]
    assert history[-2:] == ["ida found that it did not happen", "max corrected this: it happened"]


def test_an_approved_call_that_is_not_done_needs_a_person_until_it_is_dismissed(shop, ledger_path):
    call = shop.ask(amount=150, deps=object())
    shop.ledger.approve(call.id, by="ida")
    assert (view(shop, call).state.name, needy(shop)) == ("approved", [])

    shop.gate.resume(call.id)
    assert (view(shop, call).state.name, needy(shop)) == ("blocked", [call.id])

    Shop(ledger_path, version="2").gate.resume(call.id, deps=object())
    assert (view(shop, call).state.name, needy(shop)) == ("voided", [call.id])

    shop.ledger.dismiss(call.id, by="max")
    assert (view(shop, call).state.needs_person, needy(shop)) == (False, [])


def test_a_failure_or_an_expiry_after_approval_needs_a_person(ledger_path):
    def decline(order, amount):
        raise ToolError("The card is closed.")

    shop = Shop(ledger_path, pay=decline)
    failed = shop.ledger.approve(shop.ask(amount=150).id, by="ida")
    shop.gate.resume(failed.id)
    old = Shop(Ledger(ledger_path, clock=lambda: time.time() - 30 * 86_400))
    forgotten = old.ledger.approve(old.ask("ord_1002", 150, conversation="c2").id, by="ida")

    assert [view(shop, call).state.name for call in (failed, forgotten)] == [
        "failed_after_approval",
        "voided",
    ]
    assert set(needy(shop)) == {failed.id, forgotten.id}


def test_a_write_that_hangs_comes_to_need_a_person(ledger_path):
    started, release = threading.Event(), threading.Event()

    def hang():
        started.set()
        return release.wait(30)

    gate = Gate([tool(hang, effect="write")], ledger=Ledger(ledger_path, lease=3600))
    thread = threading.Thread(target=gate.call, args=("hang", {}))
    thread.start()
    try:
        assert started.wait(30)
        assert needing_a_person(gate.ledger, limit=5) == []
        later = Ledger(ledger_path, clock=lambda: time.time() + timedelta(minutes=6).total_seconds())
        [call] = needing_a_person(later, limit=5)
        assert state_of(call, later.now()).name == "running_too_long"
    finally:
        release.set()
        thread.join()


def test_a_notification_that_failed_is_shown(ledger_path):
    def fail(call):
        raise ConnectionError

    shop = Shop(ledger_path)
    shop.gate = Gate(shop.tools, ledger=shop.ledger, on_pending=fail)

    assert [caution.kind for caution in view(shop, shop.ask(amount=150)).cautions] == ["not_told"]
