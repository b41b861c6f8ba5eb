"""A run must not report a write that did not happen, nor deny one that did."""

import asyncio
from typing import Annotated

import pytest
from pydantic import BaseModel, Field

from groundcall import Agent, DeclarationError, Mentioned, ScopeError, Source, ToolError, tool, wrote
from groundcall.testing import ScriptedModel, call
from tests.support.shop import ANN, BOB, orders


def refund(order="ord_1001", amount=10):
    return call("refund_order", order=order, amount=amount)


@pytest.mark.parametrize(
    "turns",
    [
        [refund("ord_1002", "lots"), refund()],
        [[refund(amount=999), refund()]],
    ],
    ids=["a listed order", "asked together"],
)
def test_a_later_success_does_not_hide_another_write(shop, turns):
    run = shop.agent(call("list_orders"), *turns, "All done!").run("Refund them all", scope=ANN)

    assert (run.status, len(run.receipts), "All done!" in run.text) == ("failed", 1, False)


def test_an_attempt_that_was_given_up_does_not_take_an_earlier_failure_with_it(shop):
    carriers = Source.of("carrier", ["post", "DHL", "DPD", "GLS", "TNT", "UPS"])  # None is near "drone".

    @tool(effect="write")
    def ship(order: Annotated[str, orders], by: Annotated[str, carriers]):
        if order == "ord_1002":
            raise ToolError("It is out of stock.")

    tries = [("ord_1002", "post"), ("ord_1002", "drone"), ("ord_1001", "post")]
    turns = [call("list_orders"), *(call(ship, order=order, by=by) for order, by in tries), "Both shipped!"]
    run = shop.agent(*turns, tools=[*shop.tools, ship]).run("Ship them", scope=ANN)

    assert (run.status, "out of stock" in run.text) == ("failed", True)


def test_a_payment_to_one_account_does_not_hide_a_failed_one_to_another():
    @tool(effect="write")
    def pay_out(order: Annotated[str, orders], iban: Annotated[str, Mentioned]):
        if iban == "DE11":
            raise ToolError("That account is closed.")

    turns = [call(pay_out, order="ord_1001", iban=iban) for iban in ("DE11", "FR22")]
    run = Agent(ScriptedModel([*turns, "Both paid!"]), tools=[pay_out]).run("ord_1001: DE11, FR22", scope=ANN)

    assert (run.status, "closed" in run.text) == ("failed", True)


@pytest.mark.parametrize("success", [wrote("refund_order"), lambda run: bool(run.receipts), None])
def test_a_run_is_judged_again_when_a_worker_has_made_its_write(shop, success):
    agent = shop.agent(refund(amount=150), "It waits.", "It went through.", success=success)
    first = agent.run("Refund ord_1001", scope=ANN, request_id="r")
    shop.ledger.approve(first.pending[0].id, by="maria")
    shop.gate.resume_ready()

    redelivered = agent.run("Refund ord_1001", scope=ANN, request_id="r")
    agent.run("Any news?", conversation=first.conversation, scope=ANN)

    for run in (redelivered, agent.resume(first.id), agent.resume(first.id)):
        assert (run.status, run.text) == (
            "completed",
            "Done: refund order ord_1001 ($200) with amount 150.",
        )


@pytest.mark.parametrize(("resumes", "refunds"), [(True, 1), (False, 0)])
def test_a_write_that_a_timeout_cut_off_is_not_lost(shop, resumes, refunds):
    @tool(effect="read")
    async def slow():
        if agent.timeout:
            await asyncio.Event().wait()

    agent = shop.agent([call(slow), refund()], "Done!", tools=[slow, shop.refund], timeout=0.5)
    stopped = agent.run("Refund ord_1001", conversation="c", scope=ANN)
    agent.timeout = None

    run = agent.resume(stopped.id) if resumes else agent.run("Never mind", conversation="c", scope=ANN)

    assert (stopped.status, len(run.receipts), len(shop.refunds)) == ("stopped", refunds, refunds)
    assert [message.role for message in shop.model.requests[-1].messages].count("tool") == 2


def test_a_route_passes_its_fields_as_they_are():
    class Line(BaseModel):
        unit_price: int = Field(alias="unitPrice")

    class Purchase(BaseModel):
        line: Line
        quantity: int = Field(exclude=True)

    @tool(effect="write")
    def buy(line: Line, quantity: int = 1):
        return line.unit_price * quantity

    agent = Agent(ScriptedModel([{"line": {"unitPrice": 3}, "quantity": 5}]), routes={Purchase: buy})

    assert [receipt.result for receipt in agent.run("Buy").receipts] == [15]


@pytest.mark.parametrize(
    "options", [{"tools": None}, {"routes": [1]}, {"success": True}, {"max_turns": None}, {"timeout": 0}]
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(DeclarationError, match=next(iter(options))):
        Agent(ScriptedModel(), **options)


def test_a_redelivered_stream_has_its_text(shop):
    agent = shop.agent("Hello.")

    assert [list(agent.stream("Hi", request_id="r"))[:-1] for _ in range(2)] == [["Hello."]] * 2


def test_a_customer_cannot_resume_the_run_of_another(shop):
    agent = shop.agent(refund(amount=150), "It waits.", "Done.")
    run = agent.run("Refund ord_1001", scope=ANN)
    shop.ledger.approve(run.pending[0].id, by="maria")

    with pytest.raises(ScopeError):
        agent.resume(run.id, scope=BOB)
    assert shop.refunds == []
    assert agent.resume(run.id, scope=ANN).status == "completed"


def after_a_mistyped_order(shop, *turns):
    agent = shop.agent(refund("ord_1091"), "I cannot find it.", *turns)
    assert agent.run("Refund 10 of ord_1091", conversation="c", scope=ANN).status == "needs_input"
    return lambda text: agent.run(text, conversation="c", scope=ANN)


@pytest.mark.parametrize("said", ["Done!", "Your refund has been issued.", "I have refunded the order."])
def test_an_identifier_that_the_user_corrected_casts_no_doubt_on_the_write(shop, said):
    send = after_a_mistyped_order(shop, refund(), said, said)

    runs = [send("Sorry, it is ord_1001"), send("Thanks. Did it work?")]

    assert [(run.status, run.text) for run in runs] == [("completed", said)] * 2


@pytest.mark.parametrize("said", ["I have refunded ord_1091.", "I have refunded both orders."])
def test_a_write_to_another_record_does_not_back_a_claim_on_the_one_that_was_not_found(shop, said):
    send = after_a_mistyped_order(shop, refund(), said, said)

    run = send("Sorry, it is ord_1001")

    assert (run.status, len(run.receipts), said in run.text) == ("failed", 1, False)


def test_a_write_before_the_identifier_that_was_not_found_does_not_correct_it(shop):
    turns = [refund(), "Done!", refund("ord_1091"), "I cannot find it.", "Done!", "Done!"]
    agent = shop.agent(*turns)
    for text in ("Refund 10 of ord_1001", "Refund 10 of ord_1091"):
        agent.run(text, conversation="c", scope=ANN)

    assert agent.run("Any news?", conversation="c", scope=ANN).status == "failed"
