import json
import time
from decimal import Decimal

import pytest

from groundcall import Gate, Ledger, Mentioned, ToolError, UsageError, tool
from tests.support.shop import ANN, Shop, said

AGAIN = said("Refund ord_1001", "Yes, again")


def test_a_repeat_gets_the_first_receipt(shop):
    first, second = (
        shop.ask(amount=60),
        shop.ask("#ORD_1001", amount="60.00", history=said("Refund ord_1001")),
    )

    assert (second.status, second.repeat_of) == ("duplicate", first.id)
    assert json.loads(second.reply)["result"] == {"refund": "re_1"}
    assert len(shop.refunds) == 1


def test_the_user_can_ask_for_a_write_again_once(ledger_path):
    shop = Shop(ledger_path, effect="write")

    statuses = [
        shop.ask().status,
        shop.ask().status,
        shop.ask(history=AGAIN).status,
        shop.ask(history=AGAIN).status,
    ]

    assert statuses == ["ok", "duplicate", "ok", "duplicate"]
    assert len(set(shop.keys)) == 2


def test_a_new_message_alone_does_not_allow_a_repeat(ledger_path):
    shop = Shop(ledger_path, effect="write")
    shop.ask()

    assert shop.ask(history=AGAIN).status == "duplicate"


def test_another_write_in_between_makes_it_new(shop):
    def note(text):
        arguments = {"order_id": "ord_1001", "text": text}
        return shop.gate.call(
            "add_note", arguments, conversation="c1", scope=ANN, history=said("ord_1001")
        ).status

    assert [note(text) for text in "abaa"] == ["ok", "ok", "ok", "duplicate"]


def test_letter_case_does_not_make_a_mentioned_value_new():
    gate = Gate([tool(lambda email: "sent", name="invite", effect="write", ground={"email": Mentioned})])

    statuses = [
        gate.call("invite", {"email": e}, history=said("a@x.com")).status for e in ("a@x.com", "A@x.com")
    ]

    assert statuses == ["ok", "duplicate"]


@pytest.mark.parametrize("answer", [False, "Too late.", ToolError("Too late."), ValueError()])
def test_a_check_that_returns_its_objection_rejects(ledger_path, answer):
    assert Shop(ledger_path, check=lambda: answer).ask().status == "rejected"


def test_a_repeatable_write_runs_again(ledger_path):
    shop = Shop(ledger_path, effect="write", repeatable=True)

    assert [shop.ask().status for _ in range(2)] == ["ok", "ok"]


def test_an_irreversible_call_is_repeated_only_by_approval_for_a_day(ledger_path):
    ahead = 0
    shop = Shop(Ledger(ledger_path, clock=lambda: time.time() + ahead))
    first, repeat = shop.ask(), shop.ask(conversation="c2")
    shop.ledger.cancel(repeat.id)
    ahead = 25 * 3600

    assert (repeat.status, repeat.repeat_of) == ("pending", first.id)
    assert shop.ask(conversation="c3").status == "ok"


def test_a_waiting_call_is_joined_from_any_conversation(shop):
    first = shop.ask(amount=150)

    assert shop.ask(amount=Decimal("150.0"), conversation="c2", history=AGAIN).id == first.id
    assert len(shop.ledger.pending()) == 1


def test_running_totals_span_conversations(shop):
    assert shop.ask(amount=60).status == "ok"
    assert shop.ask(amount=70, conversation="c2").status == "pending"
    assert shop.ask("ord_1002", amount=70).status == "ok"


def test_a_redelivered_request_gets_its_first_result(ledger_path):
    shop = Shop(ledger_path, effect="write", repeatable=True)
    first = shop.ask(request_id="r1")

    assert shop.ask(request_id="r1").id == first.id
    with pytest.raises(UsageError, match="different request"):
        shop.ask(amount=11, request_id="r1")
    assert len(shop.refunds) == 1


def fail(error):
    def pay(order, amount):
        raise error

    return pay


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"pay": lambda order, amount: {"error": "not found"}}, "failed"),
        ({"pay": lambda order, amount: '{"error": "not found"}'}, "failed"),
        ({"pay": lambda order, amount: {"error": None}}, "ok"),
        ({"pay": lambda order, amount: {"success": False, "message": "Declined"}}, "failed"),
        ({"pay": lambda order, amount: '{"ok": false}'}, "failed"),
        ({"pay": lambda order, amount: {"success": 0, "skipped": 3}}, "ok"),
        ({"pay": lambda order, amount: {"success": False}, "is_error": lambda result: False}, "ok"),
        ({"pay": lambda order, amount: {"error": "x"}, "is_error": lambda result: False}, "ok"),
        ({"pay": lambda order, amount: object()}, "ok"),
        ({"pay": lambda order, amount: b"\xff"}, "ok"),
        ({"pay": fail(ToolError("The card has expired."))}, "failed"),
        ({"pay": fail(KeyError("sk_live_123"))}, "unknown"),
        ({"pay": fail(StopIteration())}, "unknown"),
        ({"verify": lambda result: result["refund"] == "re_1"}, "ok"),
        ({"verify": lambda: None}, "unknown"),
        ({"verify": fail(ToolError("Not there."))}, "unknown"),
    ],
)
def test_what_an_ending_means(ledger_path, options, status):
    shop = Shop(ledger_path, **options)

    call = shop.ask()

    assert call.status == shop.ledger.call(call.id).status == status
    assert "sk_live" not in call.reply


def test_an_unknown_call_blocks_its_record_until_it_is_settled(ledger_path):
    shop = Shop(ledger_path, pay=lambda order, amount: 1 / (amount - 10))
    lost = shop.ask()

    assert shop.ask(conversation="c2").id == lost.id
    assert shop.ask(amount=5).blocked_by == lost.id
    assert shop.ask("ord_1002", amount=5).status == "ok"
    shop.ledger.settle(lost.id, happened=True, by="ops")
    assert shop.ask(amount=5).status == "ok"
    assert shop.ask(amount=90).status == "pending"


def test_a_long_result_is_capped_and_states_its_size():
    gate = Gate([tool(lambda: "x" * 5_000_000, name="logs", effect="read")])

    call = gate.call("logs")

    assert len(call.reply) < 51_000
    assert json.loads(call.reply)["truncated"]["characters"] == 5_000_002
    assert len(gate.ledger.call(call.id).result) == 5_000_000


def test_the_verdict_covers_the_calls_since_the_user_spoke(ledger_path):
    shop = Shop(ledger_path, pay=lambda order, amount: {"error": "not found"})
    shop.ask()

    run = shop.gate.verdict("Done!", conversation="c1", scope=ANN, history=said("Refund ord_1001"))
    later = shop.gate.verdict("Bye!", conversation="c1", scope=ANN, history=AGAIN)

    assert (run.status, run.model_text) == ("failed", "Done!")
    assert run.text == "Not done: refund order ord_1001 ($200) with amount 10. not found"
    assert (later.status, later.text) == ("completed", "Bye!")
