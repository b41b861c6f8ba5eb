"""Hundreds of tools through an agent, of which few are relevant."""

import json
from dataclasses import dataclass
from itertools import pairwise, product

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


def overview(model):
    """The names or groups, which must be the same in every request."""
    (text,) = {
        request.tools[0].parameters["properties"]["query"]["description"] for request in model.requests
    }
    return text.rpartition(": ")[2]


def search(tools, *searches):
    """The model, and the reply to each search."""
    model = ScriptedModel([[call("search_tools", **each) for each in searches], "Bitte."])
    Agent(model, tools=tools).run("Guten Tag")
    return model, [json.loads(each.text) for each in model.requests[-1].messages if each.role == "tool"]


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
    assert "wire" not in overview(model)
    replies = [message.text for message in model.requests[2].messages if message.role == "tool"]
    assert len(replies) == 4
    assert not any("wire_funds" in reply or "treasury" in reply for reply in replies)
    assert paid == [3]


def test_the_model_sees_every_name_whatever_the_order_of_the_tools():
    model, _ = search(catalog(), {"query": "parcel"})
    restarted, _ = search(catalog()[::-1], {"query": "weather"})
    assert overview(model).split(", ") == sorted(each.definition.name for each in catalog())
    assert overview(restarted) == overview(model)


def test_listed_names_are_loaded_as_the_model_spells_them():
    names = ["billing_list_invoices", *(f"report_{number}" for number in range(200, 207))]
    model, (reply,) = search(catalog(), {"query": ", ".join(names)})
    assert reply["result"] == {"tools": names}
    assert set(names) <= set(offered(model)[-1]) - set(offered(model)[0])


def test_groups_stand_in_for_too_many_names_and_lead_to_every_tool():
    rare = ["".join(letters) for letters in product("bcdfghklmnp", repeat=3)]
    names = [*rare, *(f"ledger_entry_{number}" for number in range(250)), "x1"]
    tools = [
        Tool.from_schema(name, "A tool.", {"type": "object"}, lambda: 1, effect="read") for name in names
    ]
    model, (first, beyond) = search(tools, {"query": "Ledger"}, {"query": "ledger", "page": 4})
    assert len(overview(model)) <= 6000
    assert (len(first["result"]["tools"]), first["result"]["pages"]) == (5, 3)
    assert beyond == {"status": "failed", "message": "The last page of this group is 3."}

    groups = overview(model).split(", ")
    pages = [("ledger", 1), ("ledger", 2), ("ledger", 3), ("(other)", 1), ("(other)", 2), ("bbb", 1)]
    _, replies = search(tools, *({"query": group, "page": page} for group, page in pages))
    listed = [name for reply in replies for name in reply["result"]["in_group"]]
    assert {group for group, _ in pages} <= set(groups)
    assert sorted(listed) == sorted({*names} - {*groups} | {"bbb"})
    assert replies[1]["result"]["tools"] == []


def test_a_tool_that_gave_way_is_offered_again_also_after_a_restart(tmp_path):
    def load(numbers):
        return call("search_tools", query=" ".join(f"report_{number}" for number in numbers))

    crowd = [load(range(start, start + 20)) for start in range(100, 260, 20)]
    model = ScriptedModel([crowd, call("search_tools", query="track_parcel"), "Here.", "Bye."])
    run = Agent(model, tools=catalog(), ledger=tmp_path / "ledger.db").run("Where is my parcel?")
    Agent(model, tools=catalog(), ledger=tmp_path / "ledger.db").run("Thanks", conversation=run.conversation)
    assert ["track_parcel" in names for names in offered(model)] == [True, False, True, True]
    assert {(names[0], len(names)) for names in offered(model)[1:]} == {("search_tools", 128)}


def test_a_listed_tool_that_is_called_with_guessed_arguments_is_then_offered():
    @tool(effect="read")
    def zone_time(zone: str) -> str:
        """The time in a zone."""
        return "noon"

    model = ScriptedModel([call("zone_time", city="Köln"), call("zone_time", zone="CET"), "Mittag."])
    run = Agent(model, tools=[*catalog(), zone_time]).run("Wie spät ist es?")
    assert ["zone_time" in names for names in offered(model)] == [False, True, True]
    assert [made.status for made in run.calls] == ["invalid", "ok"]
