import json

from groundcall.testing import call
from tests.support.shop import ANN, Shop


def refund(order="ord_1001", amount=150):
    return call("refund_order", order=order, amount=amount)


def paused(shop, turn=None):
    return shop.agent(turn or refund(), "Asked.").run("Refund ord_1001 ord_1002 ord_1003", scope=ANN)


def test_a_paused_run_is_resumed_elsewhere_any_number_of_times(shop, ledger_path):
    run, other = paused(shop), Shop(ledger_path)
    agent = other.agent("Refunded.")
    assert agent.resume(run.id).status == "needs_approval"
    agent.ledger.approve(run.pending[0].id, by="maria")

    resumed = [agent.resume(run.id) for _ in range(3)]

    assert {(run.status, run.text, len(run.receipts)) for run in resumed} == {("completed", "Refunded.", 1)}
    assert (shop.refunds, len(other.refunds), len(other.model.requests)) == ([], 1, 1)


def test_each_decision_binds_its_own_call(shop):
    run = paused(shop, [refund("ord_1001"), refund("ord_1002", 10), refund("ord_1002"), refund("ord_1003")])
    first, second, third = run.pending
    shop.ledger.approve(third.id, by="maria")
    shop.ledger.deny(first.id, by="maria", reason="Too old.")

    run = shop.agent("All done!").resume(run.id)

    assert (run.status, [call.id for call in run.pending]) == ("needs_approval", [second.id])
    assert shop.refunds == [("ord_1002", 10), ("ord_1003", 150)]
    assert "Too old." in run.text


def test_a_denial_fails_the_run_and_is_not_asked_again(shop):
    run = paused(shop)
    shop.ledger.deny(run.pending[0].id, by="maria")

    run = shop.agent(refund(), "Done!").resume(run.id)

    assert (run.status, shop.ledger.pending(), shop.refunds) == ("failed", [], [])


def test_the_model_repeating_an_approved_call_pays_once(shop):
    run = paused(shop)
    shop.ledger.approve(run.pending[0].id, by="maria")

    run = shop.agent(refund(), "Done!").resume(run.id)

    assert ([call.status for call in run.calls], len(shop.refunds)) == (["ok", "duplicate"], 1)


def test_the_conversation_goes_on_while_a_call_waits(shop):
    run = paused(shop)
    later = shop.agent("Nine to five.").run("When are you open?", conversation=run.conversation, scope=ANN)
    before = shop.ledger.messages(run.conversation)
    shop.ledger.approve(run.pending[0].id, by="maria")

    run = shop.agent("Your refund went through.").resume(run.id)

    assert (later.status, run.status, run.text) == ("completed", "completed", "Your refund went through.")
    assert shop.ledger.messages(run.conversation)[: len(before)] == before


def test_a_later_run_hears_what_a_worker_did(shop):
    run = paused(shop)
    shop.ledger.approve(run.pending[0].id, by="maria")
    shop.gate.resume_ready()

    shop.agent("Yes.").run("Is it done?", conversation=run.conversation, scope=ANN)
    run = shop.agent().resume(run.id)

    assert '"status":"ok"' in shop.model.requests[-1].messages[-2].text
    assert (run.status, run.text) == (
        "completed",
        "Done: refund order ord_1001 ($200) with amount 150.",
    )
    assert shop.ledger.run(run.id).status == "completed"


def test_the_user_can_withdraw_a_request(shop):
    def withdraw(request):
        reply = next(message.text for message in request.messages if message.role == "tool")
        return call("withdraw_request", call=json.loads(reply)["call"])

    run = paused(shop)

    later = shop.agent(withdraw, "Withdrawn.").run("Never mind", conversation=run.conversation, scope=ANN)

    assert (later.status, shop.ledger.pending()) == ("completed", [])
    assert "withdrawn" in later.text


def test_resuming_reconciles_an_unknown_call(ledger_path):
    shop = Shop(ledger_path, pay=lambda order, amount: 1 / 0, reconcile=lambda order: {"found": order.id})
    run = paused(shop, refund(amount=10))

    resumed = shop.agent("It went through.").resume(run.id)

    assert (run.status, resumed.status) == ("needs_review", "completed")
    assert (resumed.receipts[0].result, len(shop.refunds)) == ({"found": "ord_1001"}, 1)
