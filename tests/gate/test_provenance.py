import json
from typing import Annotated

import pytest

from groundcall import Gate, Mentioned, Source, Unchecked, UsageError, tool
from tests.support.shop import ANN, Order, Shop, orders, said


def chat(name, arguments, result):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return [
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "1", "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": "1", "content": json.dumps(result)},
    ]


def responses(name, arguments, result):
    return [
        {"type": "function_call", "call_id": "1", "name": name, "arguments": json.dumps(arguments)},
        {"type": "function_call_output", "call_id": "1", "output": json.dumps(result)},
    ]


def anthropic(name, arguments, result):
    return [
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": name, "input": arguments}]},
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "1", "content": json.dumps(result)}],
        },
    ]


formats = pytest.mark.parametrize("exchange", [chat, responses, anthropic])
START = said("Refund my last order")


@formats
def test_a_successful_result_vouches_and_an_error_does_not(shop, exchange):
    listed = START + exchange("list_orders", {}, ["ord_1001"])
    failed = START + exchange("list_orders", {}, {"error": "try ord_1002"})

    assert shop.ask("ord_1001", history=listed).status == "ok"
    assert shop.ask("ord_1002", history=failed, conversation="c2").status == "unconfirmed"


@pytest.mark.parametrize(
    ("history", "status"),
    [
        (said("refund ORD_1001, please"), "ok"),
        ([{"role": "system", "content": "The order is ord_1001."}, *START], "ok"),
        (said("refund ord_10011"), "unconfirmed"),
        ([*START, {"role": "assistant", "content": "That is ord_1001."}], "unconfirmed"),
    ],
)
def test_who_can_mention_an_identifier(shop, history, status):
    assert shop.ask("ord_1001", history=history).status == status


def test_the_scope_mentions_too(shop):
    assert shop.ask(history=START, scope=ANN | {"page": {"order": "ord_1001"}}).status == "ok"


@formats
def test_a_lucky_guess_is_held_until_the_user_speaks_whatever_is_read(shop, exchange):
    read = START + exchange("get_order", {"order": "ord_1001"}, {"id": "ord_1001"})

    assert shop.ask(history=START).status == "unconfirmed"
    assert shop.ask(history=read).status == "unconfirmed"
    assert shop.refunds == []
    assert shop.ask(history=read + said("Yes")).status == "ok"


def test_one_reply_frees_one_candidate(shop):
    candidates = [candidate.key for candidate in shop.ask("ord_9", history=START).did_you_mean]
    answered = START + said("The first one")

    assert [shop.ask(key, history=START).status for key in candidates] == ["unconfirmed"] * 3
    assert [shop.ask(key, history=answered).status for key in candidates] == [
        "ok",
        "unconfirmed",
        "unconfirmed",
    ]
    assert shop.refunds == [("ord_1001", 10)]


def test_candidates_that_were_passed_over_are_not_freed_by_later_talk(shop):
    shop.ask("ord_9", history=START)
    shop.ask("ord_1001", history=START + said("The first one"))

    assert shop.ask("ord_1002", history=START + said("The first one", "Thanks")).status == "unconfirmed"


def test_typed_keys_are_all_freed_and_no_other(shop):
    shop.ask("ord_9", history=START)
    answered = START + said("ord_1002 and ord_1003")

    statuses = [shop.ask(key, history=answered).status for key in ("ord_1001", "ord_1002", "ord_1003")]

    assert statuses == ["unconfirmed", "ok", "ok"]


def test_a_models_typo_does_not_hold_the_order_that_the_user_typed(shop):
    history = said("Refund ord_1001")
    shop.ask("ord_101", history=history)

    assert shop.ask("ord_1001", history=history).status == "ok"


def test_all_candidates_in_one_call_are_a_new_question():
    def close(which: Annotated[list[Order], orders]):
        return len(which)

    gate = Gate([tool(close, effect="write")])

    def ask(keys, *texts):
        return gate.call("close", {"which": keys}, conversation="c", scope=ANN, history=said(*texts)).status

    assert ask(["ord_9"], "Close it") == "unresolved"
    assert ask(["ord_1001", "ord_1002"], "Close it", "That one") == "unconfirmed"
    assert ask(["ord_1001", "ord_1002"], "Close it", "That one", "Yes, both") == "ok"


def test_a_trimmed_history_still_shows_that_the_user_spoke(shop):
    shop.ask(history=said("Hello", "Refund it"))

    assert shop.ask(history=said("Yes")).status == "ok"


@tool(effect="write")
def invite(email: Annotated[str, Mentioned], ticket_id: Annotated[str, Unchecked] = ""):
    return "sent"


@tool(effect="read")
def search(email: Annotated[str, Mentioned]):
    return {"query": email, "hits": []}


@formats
def test_a_mentioned_value_must_come_from_the_conversation(exchange):
    gate = Gate([invite, search])
    echoed = said("Invite Bo") + exchange("search", {"email": "bo@x.com"}, {"query": "bo@x.com"})

    def ask(history, email="bo@x.com"):
        return gate.call(
            "invite", {"email": email, "ticket_id": "t9"}, conversation="c", history=history
        ).status

    assert ask(said("Invite Bo")) == "unconfirmed"
    assert ask(said("Invite Bo"), email="") == "unconfirmed"
    assert ask(echoed) == "unconfirmed"
    assert ask(echoed + said("Yes")) == "unconfirmed"
    assert ask(echoed + said("Yes", "It is Bo@x.com")) == "ok"


def test_a_successful_lookup_vouches_for_its_id(shop):
    history = said("Refund 1001") + chat("get_order", {"order": "ord_1001"}, {"total": 200})

    assert shop.ask(history=history).status == "ok"


def test_a_source_can_opt_out():
    def close(ticket: Annotated[str, Source("ticket", find=lambda value: value, provenance=False)]): ...

    assert Gate([tool(close, effect="write")]).call("close", {"ticket": "t1"}).status == "ok"


def test_a_gate_that_needs_history_and_gets_none_raises(shop):
    with pytest.raises(UsageError, match="history="):
        shop.gate.call("refund_order", {"order": "ord_1001", "amount": 1}, scope=ANN)


def test_confirm_asks_the_user_about_that_very_call(ledger_path):
    shop = Shop(ledger_path, confirm=True)
    first, second = said("Refund ord_1001"), said("Refund ord_1001", "Yes")

    assert [shop.ask(history=first).status for _ in range(2)] == ["unconfirmed"] * 2
    assert shop.ask(amount=11, history=second).status == "unconfirmed"
    assert shop.ask(history=second).status == "ok"
    assert shop.refunds == [("ord_1001", 10)]


def test_without_a_history_a_button_answers_for_the_user(ledger_path):
    shop = Shop(ledger_path, confirm=True)
    held = shop.ask(history=Unchecked)

    assert shop.ask(history=Unchecked).status == "unconfirmed"
    shop.gate.confirm(held.id)
    done = shop.ask(history=Unchecked)
    assert (done.status, done.provenance) == ("ok", "unchecked")
    assert shop.ask(history=Unchecked).status == "duplicate"
