"""Hundreds of tools through an agent, of which few are relevant."""

from dataclasses import dataclass
from itertools import pairwise

import pytest

from groundcall import Agent, Tool, tool
from groundcall.testing import ScriptedModel, call


@dataclass
class Payout:
    amount: int


@pytest.fixture(autouse=True)
def keywords_only(monkeypatch):
    monkeypatch.setattr("groundcall.selection.index._load_embedder", lambda _: None)


def catalog(size=300):
    def read(name, description):
        return Tool.from_schema(name, description, {"type": "object"}, lambda: name, effect="read")

    return [
        *(read(f"report_{number}", f"Figures on topic{number}.") for number in range(size - 3)),
        read("track_parcel", "Where a parcel is."),
        read("billing.list_invoices", "The customer's invoices."),
        read("get_forecast", "The weather in a city."),
    ]


def offered(model):
    return [[definition.name for definition in request.tools] for request in model.requests]


def test_twenty_tools_are_all_offered():
    model = ScriptedModel(["Hello."])
    Agent(model, tools=catalog(20)).run("Hi")
    assert offered(model) == [[each.definition.name for each in catalog(20)]]


def test_what_was_offered_stays_offered_and_in_order(tmp_path):
    model = ScriptedModel(
        [call("search_tools", query="invoices"), call("billing_list_invoices"), "Here.", "Sunny."]
    )
    run = Agent(model, tools=catalog(), ledger=tmp_path / "ledger.db").run("Where is my parcel?")
    restarted = Agent(model, tools=catalog()[::-1], ledger=tmp_path / "ledger.db")
    restarted.run("And the weather?", conversation=run.conversation)

    first, searched, _, last = lists = offered(model)
    assert len(first) == 21
    assert first[:2] == ["search_tools", "track_parcel"]
    assert "billing_list_invoices" in set(searched) - set(first)
    assert "get_forecast" in set(last) - set(searched)
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(lists))
    assert [(made.tool, made.status) for made in run.calls] == [("billing.list_invoices", "ok")]


def test_search_never_reveals_a_routed_tool():
    paid = []

    @tool(effect="write")
    def wire_funds(amount: int) -> None:
        """Wire money from the treasury."""
        paid.append(amount)

    searches = [call("search_tools", query=query) for query in ("wire_funds", "wire money", "")]
    model = ScriptedModel([searches, call("wire_fund", amount=1), call("wire_funds", amount=2), Payout(3)])
    Agent(model, tools=[*catalog(), wire_funds], routes={Payout: wire_funds}).run("Wire money")

    assert not any("wire_funds" in names for names in offered(model))
    replies = [message.text for message in model.requests[2].messages if message.role == "tool"]
    assert len(replies) == 4
    assert not any("wire_funds" in reply or "treasury" in reply for reply in replies)
    assert paid == [3]
