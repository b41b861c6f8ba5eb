"""What only an agent has: authors, a default reader, runs that begin with a click, and agents in tools."""

from dataclasses import dataclass
from typing import Annotated

import pytest

from groundcall import Agent, Attachment, Context, ModelError, Source, tool
from groundcall.core.messages import CLAIM_NOTE
from groundcall.testing import ScriptedModel, call
from tests.support import providers
from tests.support.bank import IBAN, Bank
from tests.support.shop import ANN, Shop

ASK, REFUND = "Refund 20 of ord_1001", call("refund_order", order="ord_1001", amount=20)
CHAT = {"conversation": "c", "scope": ANN}


@pytest.fixture
def careful(ledger_path):
    return Shop(ledger_path, confirm=True)


@pytest.mark.parametrize("author", ["application", "model"])
def test_only_the_user_can_agree(careful, author):
    agent = careful.agent(*[REFUND, "Okay."] * 3)
    agent.run(ASK, **CHAT)

    assert agent.run("yes", author=author, **CHAT).status == "needs_input"
    assert careful.refunds == []
    agent.run("yes", **CHAT)
    assert len(careful.refunds) == 1


def test_a_hosted_model_is_its_own_reader(careful):
    refund = providers.call("refund_order", REFUND.arguments)
    with providers.ProviderServer([refund, "Okay.", "yes", refund, "Okay."]) as server:
        agent = Agent(server.model(), tools=careful.tools, ledger=careful.ledger)
        agent.run(ASK, **CHAT)
        run = agent.run("ndiyo tafadhali", **CHAT)

    assert (server.requests[2].tools, len(server.requests[2].user_texts)) == ([], 1)
    assert (run.usage.requests, len(careful.refunds)) == (3, 1)


@pytest.mark.parametrize(("name", "reader"), [("scripted", None), ("local:small", None), ("openai:m", False)])
def test_no_other_model_is(careful, name, reader):
    careful.model.name = name
    agent = careful.agent(*[REFUND, "Okay."] * 2, reader=reader)
    agent.run(ASK, **CHAT)
    assert agent.run("ndiyo tafadhali", **CHAT).text.endswith("Please answer yes or no.")


def test_a_second_click_gets_the_same_run(careful):
    agent = careful.agent(REFUND, "Okay.", "I have refunded it.")
    held = agent.run(ASK, **CHAT).notices[0].call

    first, second = agent.confirm(held), agent.confirm(held)

    assert (first.status, first.text) == ("completed", "I have refunded it.")
    assert (second.id, second.text, len(careful.refunds)) == (first.id, first.text, 1)


@pytest.mark.parametrize("by_click", [False, True])
def test_a_click_whose_run_breaks_off_is_resumed_without_a_second_effect(careful, by_click):
    agent = careful.agent(REFUND, "Okay.", ModelError("It is down."), "I have refunded it.")
    held = agent.run(ASK, **CHAT).notices[0].call
    with pytest.raises(ModelError) as outage:
        agent.confirm(held)

    run = agent.confirm(held) if by_click else agent.resume(outage.value.run.id)

    assert (run.status, run.text, len(run.receipts)) == ("completed", "I have refunded it.", 1)
    assert len(careful.refunds) == 1


class Crash(BaseException):
    pass


@pytest.mark.parametrize("step", ["press", "take"])
def test_a_click_whose_run_dies_before_the_call_makes_it_on_resume(careful, monkeypatch, step):
    agent = careful.agent(REFUND, "Okay.")
    held = agent.run(ASK, **CHAT).notices[0].call

    async def crash(*_):
        raise Crash

    target = {"press": "groundcall.gate.buttons.press", "take": "groundcall.gate.driver.Driver.take"}[step]
    with monkeypatch.context() as patch:
        patch.setattr(target, crash)
        with pytest.raises(Crash) as died:
            agent.confirm(held)

    assert careful.refunds == []
    assert len(agent.resume(died.value.run.id).receipts) == len(careful.refunds) == 1


@dataclass
class Refund:
    order: str
    amount: int


@pytest.mark.parametrize(("button", "refunds"), [("confirm", 1), ("decline", 0)])
def test_a_routed_call_has_buttons_and_needs_no_model(careful, button, refunds):
    agent = careful.agent(Refund("ord_1001", 20), output=Refund, routes={Refund: careful.refund})
    held = agent.run(ASK, **CHAT).notices[0].call

    run = getattr(agent, button)(held)

    assert (len(run.receipts), len(careful.refunds), len(careful.model.requests)) == (refunds, refunds, 1)


def test_an_attached_file_vouches(ledger_path):
    bank = Bank()
    agent = Agent(
        ScriptedModel([call("pay", iban=IBAN, amount=5), "Paid."]), tools=bank.tools, ledger=ledger_path
    )
    agent.run("Pay him", attachments=[Attachment("text/csv", data=f"Landlord,{IBAN}".encode())])
    assert bank.paid == [IBAN]


def delegating(shop, times):
    """An agent that passes a refund of ord_1001 on to another, inside a tool."""
    inner = shop.agent(*[REFUND, "Okay."] * times)

    @tool(effect="read")
    def ask_billing(task: str, ctx: Context):
        """Pass a task to the billing agent."""
        return inner.run(task, scope=ctx.scope).text

    model = ScriptedModel([call("ask_billing", task=f"Yes. {ASK}"), "I have refunded it."] * times)
    return Agent(model, tools=[ask_billing], ledger=shop.ledger)


def test_an_inner_agents_receipt_is_the_outer_runs(shop):
    run = delegating(shop, 1).run(ASK, **CHAT)
    assert (run.text, [each.tool for each in run.receipts]) == ("I have refunded it.", ["refund_order"])
    assert len(shop.ledger.run(run.id).receipts) == 1


@pytest.mark.parametrize(("reply", "refunds"), [("yes", 1), ("no", 0), ("confirm", 1)])
def test_an_id_that_only_the_outer_model_wrote_is_put_to_the_real_user(shop, reply, refunds):
    agent = delegating(shop, 2)
    held = agent.run("Refund my order", **CHAT)
    assert (held.status, shop.refunds) == ("needs_input", [])
    assert "ord_1001" in held.text

    run = agent.confirm(held.notices[0].call, scope=ANN) if reply == "confirm" else agent.run(reply, **CHAT)

    assert len(run.receipts) == len(shop.refunds) == refunds
    assert ("I have refunded" in run.text) is bool(refunds)


def test_news_of_an_inner_agents_receipt_is_shown_in_a_later_run(shop):
    agent = delegating(shop, 1)
    agent.run(ASK, **CHAT)
    agent.model.turns = ["I have refunded it."]
    assert agent.run("Any news?", **CHAT).text == "I have refunded it."


@pytest.mark.parametrize(
    ("second_try", "status", "text"),
    [
        ([REFUND, "I have refunded it."], "completed", "I have refunded it."),
        (["I cannot do that."], "completed", "I cannot do that."),
        (["It has been refunded."], "failed", "Sorry, that has not been done."),
    ],
)
def test_a_model_that_claims_gets_one_turn_to_act_or_to_correct_itself(shop, second_try, status, text):
    run = shop.agent("I have refunded it.", *second_try, "Never asked for.").run(ASK, **CHAT)

    assert (run.status, run.text, shop.model.turns) == (status, text, ["Never asked for."])
    assert [message.text for message in shop.model.requests[-1].messages].count(CLAIM_NOTE) == 1


def test_a_limit_is_not_explained_to_the_customer(shop):
    run = shop.agent(call("list_orders"), max_turns=1).run("Hello", **CHAT)
    assert (run.text, "1 turns" in run.reason) == ("Sorry, I could not finish that.", True)


@pytest.mark.parametrize(
    ("said", "status"), [("All done.", "completed"), ("I have voided both invoices.", "failed")]
)
def test_a_question_that_the_user_moved_on_from_casts_no_doubt_on_a_later_write(said, status):
    invoices = Source.of("invoice", ["inv_101", "inv_202"])

    @tool(effect="write", confirm=True)
    def void_invoice(invoice: Annotated[str, invoices]) -> str:
        """Void an invoice."""
        return "voided"

    first, second = (call(void_invoice, invoice=key) for key in ("inv_101", "inv_202"))
    agent = Agent(ScriptedModel([first, "?", second, "?", second, said]), tools=[void_invoice])
    agent.run("Void inv_101", conversation="c")
    agent.run("No, void inv_202", conversation="c")

    assert agent.run("Yes", conversation="c").status == status
