from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import BaseModel, model_validator

from groundcall import Agent, DeclarationError, Source, ToolError, tool, wrote
from groundcall.testing import ScriptedModel, call

vendors = Source("vendor", find=lambda value: value if value in ("v_1", "v_2") else None)


class Recommendation(BaseModel):
    vendor_id: str
    amount: Decimal
    why: str = ""


class Report(BaseModel):
    summary: str
    buy: list[Recommendation]


class Buyer:
    def __init__(self, ledger, **options):
        self.bought, self.ledger = [], ledger

        def place_purchase(vendor_id: Annotated[str, vendors], amount: Decimal):
            self.bought.append((vendor_id, amount))

        self.place = tool(place_purchase, effect="irreversible", **{"needs_approval": False} | options)

    def agent(self, *turns, **options):
        search = tool(lambda: ["v_1", "v_2"], name="search", effect="read")
        model = ScriptedModel([call(search), *turns])
        routes = {Recommendation: self.place}
        return Agent(model, tools=[search], routes=routes, ledger=self.ledger, **options)


ONE, TWO = Recommendation(vendor_id="v_1", amount=5, why="cheap"), Recommendation(vendor_id="v_2", amount=6)


@pytest.mark.parametrize(
    ("output", "answer", "bought"),
    [
        (None, ONE, 1),
        (list[Recommendation], [ONE, TWO], 2),
        (list[Recommendation], [], 0),
        (Report, Report(summary="", buy=[ONE, TWO]), 2),
        (Recommendation | None, None, 0),
    ],
)
def test_actions_in_the_output_go_through_the_gate(ledger_path, output, answer, bought):
    buyer = Buyer(ledger_path)

    run = buyer.agent(answer, output=output).run("Buy paper")

    assert (run.status, run.output, len(run.receipts)) == ("completed", answer, bought)
    assert buyer.bought == [("v_1", 5), ("v_2", 6)][:bought]


def test_an_invented_vendor_never_reaches_a_purchase(ledger_path):
    buyer = Buyer(ledger_path)

    run = buyer.agent({"vendor_id": "v_9", "amount": 5}).run("Buy paper")

    assert (run.status, buyer.bought) == ("needs_input", [])


def test_a_routed_tool_is_neither_offered_nor_callable(ledger_path):
    buyer = Buyer(ledger_path)
    agent = buyer.agent(call("place_purchase", vendor_id="v_2", amount=1), ONE)

    run = agent.run("Buy paper")

    assert {tool.name for request in agent.model.requests for tool in request.tools} == {"search"}
    assert (run.calls[1].status, buyer.bought) == ("invalid", [("v_1", 5)])
    assert "place_purchase?" not in run.calls[1].reply


def test_success_is_checked_before_anything_is_posted(ledger_path):
    def in_budget(output):
        if output.amount > 4:
            raise ToolError("It is over budget.")
        return True

    buyer = Buyer(ledger_path)

    run = buyer.agent(ONE, success=[in_budget, wrote(buyer.place)]).run("Buy paper")

    assert (run.status, run.reason, buyer.bought) == ("failed", "It is over budget.", [])


def test_a_route_waits_for_approval_and_a_worker(ledger_path):
    app, worker = (Buyer(ledger_path, needs_approval=True, worker_only=True) for _ in range(2))
    agent = app.agent(ONE, success=wrote(app.place))
    run = agent.run("Buy paper")
    agent.ledger.approve(run.pending[0].id, by="maria")

    queued = agent.resume(run.id)
    worker.agent().gate.resume_ready()
    done = agent.resume(run.id)

    assert [run.status, queued.status, done.status] == ["needs_approval", "running", "completed"]
    assert (app.bought, worker.bought, done.output) == ([], [("v_1", 5)], ONE)


def test_output_that_does_not_fit_is_asked_for_again_but_not_for_ever():
    model = ScriptedModel(["Sure!", 7, "no", "no", "no"])
    agent = Agent(model, output=int)

    assert agent.run("Count").output == 7
    assert "not the answer" in model.requests[1].messages[-1].text
    assert agent.run("Count").status == "stopped"


class Invoice(BaseModel):
    lines: list[Decimal]
    total: Decimal

    @model_validator(mode="after")
    def adds_up(self):
        if sum(self.lines) != self.total:
            raise ValueError("the total differs from the sum of the lines")
        return self


def test_input_that_breaks_its_schema_never_reaches_the_model():
    model = ScriptedModel(["Posted.", "You are welcome."])
    agent = Agent(model, input=Invoice)

    bad, prose = agent.run({"lines": [1, 2], "total": 4}), agent.run("Post it anyway")
    assert (bad.status, prose.status, model.requests) == ("failed", "failed", [])
    assert "differs from the sum" in bad.text

    good = agent.run(Invoice(lines=[1, 2], total=3))
    assert agent.run("Thanks", conversation=good.conversation).status == "completed"


def test_wrong_routes_and_criteria_are_refused(ledger_path):
    buyer = Buyer(ledger_path)

    with pytest.raises(DeclarationError, match="never holds a Recommendation"):
        buyer.agent(output=Invoice)
    with pytest.raises(DeclarationError, match="Add that field to Invoice"):
        Agent(ScriptedModel(), routes={Invoice: buyer.place}, ledger=ledger_path)
    with pytest.raises(DeclarationError, match="can never hold"):
        buyer.agent(success=wrote("refund"))
