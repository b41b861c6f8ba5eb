"""What the models cost, on the overview and on a run's page."""

from groundcall.console import Access
from tests.console.staff import words
from tests.watch.test_costs import PRICE, agent


def test_cost_is_shown_or_said_to_be_unknown(shop, maria):
    priced = agent(shop.ledger, "big", price=PRICE).run("Hi")
    unpriced = agent(shop.ledger, "<own>").run("Hi")
    overview = words(maria.get("/"))
    assert "$0.0030 (2 runs, 1 with no price)" in overview
    assert "scripted:<own> 1 run, 1 with no price 1,000 100 unknown" in overview
    assert "Cost $0.0030" in words(maria.get(f"/runs/{priced.id}"))
    assert "Cost unknown" in words(maria.get(f"/runs/{unpriced.id}"))


def test_a_person_with_limits_sees_no_sum_over_everybody(shop, visit):
    agent(shop.ledger, "big", price=PRICE).run("Hi")
    for access in (Access("nina", tools=["refund"]), Access("sam", scopes=[{"tenant": "south"}])):
        overview = words(visit(shop.ledger, access).get("/"))
        assert "Overview" in overview
        assert "$" not in overview
