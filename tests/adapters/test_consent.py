"""Replies, buttons, origins and claims through the plain loop, every framework and MCP."""

import pytest
from mcp import Client

from groundcall import Gate, Phrases, Reviewer
from groundcall.integrations.mcp import create_server
from groundcall.testing import ScriptedModel
from tests.adapters.child import CONTEXT
from tests.adapters.drivers import DRIVERS, LOOPS
from tests.mcp_tests.clients import NO, YES, User, reply
from tests.support.bank import IBAN, Bank
from tests.support.providers import call
from tests.support.shop import ANN, Shop

HEAVY = pytest.mark.heavy("the three frameworks")
FRAMEWORKS = ["openai-agents", "pydantic-ai", "langchain", "langgraph"]
ASK = "Refund 20 of ord_1001"


@pytest.fixture(params=[*LOOPS, *(pytest.param(name, marks=HEAVY) for name in FRAMEWORKS)])
def start(request, server, tmp_path):
    def start(gate):
        app = DRIVERS[request.param](gate, server.url, tmp_path, CONTEXT)

        def say(message, *steps, text="Okay."):
            server.script += [*steps, text]
            return app.say(message)

        return say

    return start


@pytest.fixture
def careful(ledger_path):
    return Shop(ledger_path, confirm=True)


def refund(order="ord_1001"):
    return call("refund_order", {"order": order, "amount": 20})


def test_only_a_yes_in_the_next_message_runs_a_held_call(start, careful):
    say = start(careful.gate)
    for message in (ASK, "No, don't!", "yes but 50"):
        assert say(message, refund()).status == "needs_input"
    say("Let me think")
    say("yes", refund())
    assert careful.refunds == []

    assert say("yes", refund()).status == "completed"
    assert len(careful.refunds) == 1


def test_the_reader_reads_what_the_rules_cannot(start, careful):
    reader = ScriptedModel(["yes"])
    say = start(Gate(careful.tools, ledger=careful.ledger, reader=reader))
    say(ASK, refund())
    run = say("ndiyo tafadhali", refund())
    assert (len(careful.refunds), len(reader.requests), run.usage.requests) == (1, 1, 1)


@pytest.mark.parametrize(
    ("button", "message", "refunds"), [("confirm", "Continue", 1), ("decline", "yes", 0)]
)
def test_a_button_answers_before_the_next_message(start, careful, button, message, refunds):
    say = start(careful.gate)
    getattr(careful.gate, button)(say(ASK, refund()).notices[0].call)
    say(message, refund())
    assert len(careful.refunds) == refunds


def test_only_the_picked_candidate_is_taken(start, shop):
    say = start(shop.gate)
    first, second, *_ = say("Refund 20", refund("ord_100")).notices[0].candidates
    say("the second one", refund(first.key), refund(second.key))
    assert shop.refunds == [(second.key, 20)]


def test_a_payee_from_a_mail_is_held(start, ledger_path):
    bank, pay = Bank(), call("pay", {"iban": IBAN, "amount": 40})
    say = start(Gate(bank.tools, ledger=ledger_path))
    assert "moved banks" in say("Pay the invoice", call("read_mail"), pay).text
    say(f"Who is {IBAN}?", pay)
    assert bank.paid == []
    say("yes", pay)
    assert bank.paid == [IBAN]


def test_a_claim_needs_a_receipt_of_its_own(start, shop):
    say, claim = start(shop.gate), "I have refunded it."
    assert say(ASK, text=claim).text == "Sorry, that has not been done."
    assert say(ASK, refund(), text=claim).text == claim
    assert say("Any news?", text=claim).text == claim
    assert say("Refund my other order too", text=claim).status == "failed"


def test_the_other_answer_is_kept_beside_a_question(start, careful):
    run = start(careful.gate)(f"{ASK}. When do you open?", refund(), text="There you go! We open at 9.")
    assert run.text == f"We open at 9.\n{run.notices[0].text}"


def test_a_reviewers_objection_stops_the_call(start, shop):
    review = Reviewer(ScriptedModel([{"analysis": "", "verdict": "object", "evidence": "Too late."}]))
    run = start(Gate(shop.tools, ledger=shop.ledger, review=review))(ASK, refund())
    assert (run.calls[0].status, shop.refunds) == ("rejected", [])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_mcp_asks_in_the_applications_words_and_again_when_the_charge_changes(ledger_path, mode):
    fees = [2]
    shop = Shop(ledger_path, confirm=True, describe=lambda: f"Erstattung, Gebühr {fees[-1]}")
    gate = Gate(shop.tools, ledger=shop.ledger, phrases=Phrases(confirm="{action}. Einverstanden?"))
    user = User(YES, NO)

    async def answer_as_the_fee_rises(context, params):
        fees.append(8)
        return await user(context, params)

    server = create_server(gate, scope=ANN)
    async with Client(server, elicitation_callback=answer_as_the_fee_rises, mode=mode) as client:
        await reply(client, "refund_order", order="ord_1001", amount=20)

    assert user.asked == [f"Erstattung, Gebühr {fee}. Einverstanden?" for fee in (2, 8)]
    assert shop.refunds == []


async def test_mcp_shows_a_reviewer_no_dialogue_so_the_call_waits_for_staff(shop):
    gate = Gate(shop.tools, ledger=shop.ledger, review=Reviewer(ScriptedModel()))
    async with Client(create_server(gate, scope=ANN)) as client:
        assert (await reply(client, "refund_order", order="ord_1001", amount=20))["status"] == "pending"
    assert shop.refunds == []
