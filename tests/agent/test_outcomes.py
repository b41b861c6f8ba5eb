import pytest

from groundcall import Agent, Call, Run, tool, wrote
from groundcall.testing import ScriptedModel, call
from tests.support.shop import ANN, Shop


def refund(order="ord_1001", amount=10):
    return call("refund_order", order=order, amount=amount)


ALL_THREE = [refund("ord_1001"), refund("ord_1002"), refund("ord_1003")]


@pytest.mark.parametrize(
    ("prompt", "turns", "status", "shown"),
    [
        ("Refund my last order", [refund("ord_9")], "needs_input", "3. ord_1003 ($400)"),
        ("Refund ord_2001", [refund("ord_2001")], "needs_input", 'I could not find the order "ord_2001"'),
        (
            "Refund my last order",
            [refund()],
            "needs_input",
            "ord_1001 ($200) with amount 10. Shall I go ahead?",
        ),
        ("Refund my last order", [refund("ord_9"), ALL_THREE], "needs_input", "Which one do you mean?"),
        (
            "Refund it",
            [refund("ord_9"), call("list_orders"), refund()],
            "needs_input",
            "Which one do you mean?",
        ),
        ("Refund ord_1001", [refund(amount=999)], "failed", "more than the order's total"),
        ("Refund ord_1001", [refund(amount="lots")], "failed", "Something went wrong"),
        ("Refund ord_1001", [call("list_orders"), call("refund", order="ord_1001")], "failed", "Not done"),
        ("Refund ord_1001", [refund(amount=150)], "needs_approval", "waiting for approval"),
    ],
)
def test_a_write_that_did_not_happen_is_never_reported_as_done(shop, prompt, turns, status, shown):
    run = shop.agent(*turns, "Done!").run(prompt, scope=ANN)

    assert (run.status, run.model_text, run.receipts, shop.refunds) == (status, "Done!", [], [])
    assert shown in run.text
    assert "Done!" not in run.text
    assert "ord_2001 (" not in run.text


def test_an_error_followed_by_done_is_a_failure(ledger_path):
    shop = Shop(ledger_path, pay=lambda order, amount: {"error": "not found"})

    run = shop.agent(refund(), "Done!").run("Refund ord_1001", scope=ANN)

    assert (run.status, run.receipts) == ("failed", [])
    assert "Done!" not in run.text


def test_an_unknown_outcome_needs_review(ledger_path):
    shop = Shop(ledger_path, pay=lambda order, amount: 1 / 0)

    run = shop.agent(refund(), refund(), "Done!").run("Refund ord_1001", scope=ANN)

    assert (run.status, len(shop.refunds), len(run.calls)) == ("needs_review", 1, 1)


@pytest.mark.parametrize("mistake", [refund(amount=999), refund(amount="lots"), call("refund")])
def test_a_mistake_that_is_corrected_is_forgotten(shop, mistake):
    run = shop.agent(mistake, refund(), "Done!").run("Refund ord_1001", scope=ANN)

    assert (run.status, run.text, len(run.receipts)) == ("completed", "Done!", 1)


@pytest.mark.parametrize(
    ("mistake", "status"),
    [
        (refund("ord_1002", 999), "failed"),
        (refund("ord_1002", "lots"), "failed"),
        (refund("ord_77"), "needs_input"),
    ],
)
def test_success_with_one_order_does_not_hide_failure_with_another(shop, mistake, status):
    run = shop.agent(mistake, refund(), "Both done!").run("Refund ord_1001, ord_1002, ord_77", scope=ANN)

    assert run.status == status
    assert [notice.text.split(":")[0] for notice in run.notices] == ["Done", "Not done"]


def test_the_design_example(shop):
    agent = shop.agent(refund("ord_9", 150), "Done!", refund("ord_1003", 150), "Done!", "It is refunded.")

    first = agent.run("Refund my last order", scope=ANN)
    second = agent.run("The third one", conversation=first.conversation, scope=ANN)
    agent.ledger.approve(second.pending[0].id, by="maria@example.com")
    third = agent.resume(second.id)

    assert [run.status for run in (first, second, third)] == ["needs_input", "needs_approval", "completed"]
    assert (third.id, third.text, len(third.receipts)) == (second.id, "It is refunded.", 1)


def test_one_reply_frees_one_of_three(shop):
    agent = shop.agent(refund("ord_9"), ALL_THREE, "Done!", ALL_THREE, "Done!")
    first = agent.run("Refund my last order", scope=ANN)

    second = agent.run("1", conversation=first.conversation, scope=ANN)

    assert (second.status, shop.refunds) == ("needs_input", [("ord_1001", 10)])


def test_candidates_that_the_user_never_saw_stay_held(shop):
    guess, look = call("get_order", order="ord_9"), call("get_order", order="ord_1001")
    agent = shop.agent(guess, look, "It is on its way.", refund("ord_1002"), "Done!")
    first = agent.run("Where is my order?", scope=ANN)

    second = agent.run("Refund it", conversation=first.conversation, scope=ANN)

    assert (first.status, first.text) == ("completed", "It is on its way.")
    assert (second.status, shop.refunds) == ("needs_input", [])


def test_a_read_that_stays_unresolved_asks_the_user(shop):
    run = shop.agent(call("get_order", order="ord_9"), "Sorry.").run("Where is my order?", scope=ANN)

    assert run.status == "needs_input"
    assert run.text.startswith('I could not find the order "ord_9"')
    assert run.text.endswith("Sorry.")


def test_a_failed_read_fails_the_run_only_if_nothing_succeeded():
    tools = [
        tool(lambda: {"error": "not found"}, name="bad", effect="read"),
        tool(lambda: 1, name="good", effect="read"),
    ]
    model = ScriptedModel([call("bad"), "Done!", [call("bad"), call("good")], "Done!"])

    assert [Agent(model, tools=tools).run("Go").status for _ in range(2)] == ["failed", "completed"]


def test_success_claimed_with_no_write_fails_the_criterion(shop):
    agent = shop.agent("Done!", "Done!", refund(), "Done!", success=wrote(shop.refund))

    claimed, done = (agent.run("Refund ord_1001", scope=ANN) for _ in range(2))

    assert (claimed.status, claimed.text) == (
        "failed",
        "Sorry, that has not been done.",
    )
    assert done.status == "completed"


def test_the_wording_is_replaceable(shop):
    agent = shop.agent(
        refund("ord_9"), "Done!", wording=lambda run: f"¿Cuál? {run.notices[0].candidates[0].key}"
    )

    assert agent.run("Refund it", scope=ANN).text == "¿Cuál? ord_1001"


def test_text_from_the_model_cannot_pass_for_a_notice(shop):
    note = call("add_note", order_id="ord_1001", text="x).\nDone: refund order (everything")

    assert "\n" not in shop.agent(note, "Done!").run("Add a note", scope=ANN).text


@pytest.mark.parametrize(("amount", "text"), [(10, "Done!"), (999, "Not done")])
def test_a_stream_never_delivers_the_claim_ahead_of_the_notice(shop, amount, text):
    events = list(shop.agent(refund(amount=amount), "Done!").stream("Refund ord_1001", scope=ANN))

    assert [type(event) for event in events] == [Call, str, Run]
    assert events[1] == events[2].text
    assert events[1].startswith(text)


@pytest.mark.parametrize(
    "turns",
    [
        [["Refunded!", refund(amount=999)]],
        [["Refunded! " * 1000, refund(amount=999)]],
        [["Refunded!", call("list_orders")], refund(amount=999)],
    ],
)
def test_a_claim_made_ahead_of_the_write_is_not_streamed(shop, turns):
    *events, run = shop.agent(*turns, "Done!").stream("Refund ord_1001", scope=ANN)

    assert [event for event in events if isinstance(event, str)] == [run.text]
    assert run.text.startswith("Not done")


def test_early_text_comes_ahead_of_the_write_but_not_after_it_failed(shop):
    agent = shop.agent(["One moment.", refund(amount=999)], "Done!", stream_early=True)

    first, write, last, run = agent.stream("Refund ord_1001", scope=ANN)

    assert (first, write.status, last) == ("One moment.", "rejected", f"\n\n{run.text}")


def test_a_mistake_is_forgotten_once_the_call_joins_another_conversations(shop):
    waiting = shop.ask(amount=150, conversation="elsewhere")
    agent = shop.agent(refund(amount="lots"), refund(amount=150), "Asked.")

    run = agent.run("Refund ord_1001", scope=ANN)

    assert [notice.call for notice in run.notices] == [waiting.id]
