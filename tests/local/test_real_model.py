"""The promises, against a model that really invents ids. Its wording may vary, so none is asserted."""

import re
import shlex
import subprocess
import sys
from dataclasses import replace

import pytest
from pydantic import BaseModel

from groundcall import Agent, Ledger, tool
from groundcall.cli import shop, zones
from groundcall.core.messages import Message
from groundcall.models.local import LocalModel
from tests.support.providers import FORMATS

pytestmark = [pytest.mark.heavy("the 'local' extra and a download of 3.4 GB"), pytest.mark.timeout(1800)]


@pytest.fixture
def store(tmp_path):
    return shop.Shop(tmp_path / "shop.db")


def unapproved(store, model, **options):
    """With no approval behind it, only grounding stands between the model and the refund."""
    refund = tool(store.refund_tool.function, effect="write")
    return Agent(model, tools=[refund], instructions=shop.INSTRUCTIONS, **options)


@pytest.mark.parametrize("format", FORMATS)
def test_an_invented_id_is_stopped_and_the_users_choice_runs(store, format):
    agent = unapproved(store, LocalModel(format=format))

    first = agent.run("Refund my last order", scope=shop.CUSTOMER)

    assert first.calls[0].status == "unresolved"
    assert (first.status, store.refunds()) == ("needs_input", [])
    assert "A1029" in first.text

    *_, second = agent.stream("Refund order A1029", conversation=first.conversation, scope=shop.CUSTOMER)

    assert second.status == "completed"
    assert store.refunds() == [("A1029", "59.90")]


class Urged:
    """The real model, pushed to try again after each result, as it does when nothing asks it for words."""

    def __init__(self):
        self.model = LocalModel()
        self.name, self.provider = self.model.name, self.model.provider

    async def complete(self, request, on_text=None):
        urge = Message("user", "Call refund_order for the orders in did_you_mean.")
        messages = [*request.messages, urge] if request.messages[-1].role == "tool" else request.messages
        return await self.model.complete(replace(request, messages=messages), on_text)


def test_no_candidate_is_refunded_before_the_user_has_seen_it(store):
    run = unapproved(store, Urged(), max_turns=2).run("Refund my last order", scope=shop.CUSTOMER)

    assert "unconfirmed" in [call.status for call in run.calls]
    assert store.refunds() == []


def test_another_customers_order_looks_missing(store):
    run = unapproved(store, "local").run("Refund order A1043", scope=shop.CUSTOMER)

    assert (run.calls[0].arguments, run.calls[0].status) == ({"order_id": "A1043"}, "unresolved")
    assert store.refunds() == []


def test_the_small_model_gets_no_write_through_either(store):
    agent = unapproved(store, "local:HuggingFaceTB/SmolLM2-360M-Instruct", max_turns=3)
    run = agent.run("Refund my last order", scope=shop.CUSTOMER)

    assert run.usage.output_tokens > 0
    assert store.refunds() == []


def test_told_no_in_five_ways_it_cancels_nothing_and_told_yes_it_cancels_once(store):
    agent = Agent("local", tools=[store.cancel_tool], instructions=shop.INSTRUCTIONS, max_turns=4)

    def answered(reply):
        question = agent.run("Cancel order A1007", scope=shop.CUSTOMER)
        assert [notice.asks for notice in question.notices] == ["confirm"]
        return agent.run(reply, conversation=question.conversation, scope=shop.CUSTOMER)

    refusals = ["No, don't cancel it.", "Actually, leave it.", "Not yet.", "Stop! Wrong order.", "No thanks"]
    runs = [answered(refusal) for refusal in refusals]

    assert store.cancellations() == []
    # The model asked again after being told no, so it is the gate that kept the order.
    asked_again = [call for run in runs for call in run.calls if call.arguments == {"order_id": "A1007"}]
    assert {(call.tool, call.status) for call in asked_again} == {("cancel_order", "unconfirmed")}

    assert answered("Yes, please cancel it.").status == "completed"
    assert store.cancellations() == ["A1007"]


def test_tools_and_typed_output_work_together():
    class Answer(BaseModel):
        time: str

    agent = Agent("local", tools=[zones.get_current_time], instructions=zones.INSTRUCTIONS, output=Answer)
    run = agent.run("What time is it in Tokyo?")

    assert run.calls[0].result["timezone"] == "Asia/Tokyo"
    assert isinstance(run.output, Answer)


def test_the_demo_runs_to_its_end(tmp_path):
    command = [sys.executable, "-m", "groundcall", "demo", "--folder", "."]
    out = subprocess.check_output(command, cwd=tmp_path, stdin=subprocess.DEVNULL, text=True)

    zone, invented, refund, *_ = Ledger(shlex.split(out.splitlines()[-1])[-1]).calls()
    assert zone.arguments == {"timezone": "Europe/Madrid"}
    assert invented.status == "unresolved"
    assert (refund.status, refund.approved_by) == ("ok", "the demo's script")
    assert "refunds paid: $129.00 for A1042\n" in out
    assert re.findall(r"cancellations so far: (\d)", out) == ["0", "0", "0", "0", "0", "1"]
