from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated

from groundcall import Gate, Source, tool

plans = Source.of("plan", ["Global"])


def test_a_local_source_hides_a_global_one():
    plans = Source.of("plan", ["Local"])  # noqa: F841

    @tool(effect="read")
    def price(plan: Annotated[str, plans]):
        return plan

    assert Gate([price]).call("price", {"plan": "local"}).result == "Local"


def cost(plan: Annotated[str, plans]):
    return plan


def test_the_names_of_whoever_declares_a_function_hide_nothing():
    plans = Source.of("plan", ["Local"])  # noqa: F841

    assert Gate([tool(cost, effect="read")]).call("cost", {"plan": "global"}).result == "Global"


def test_find_can_take_a_local_type():
    @dataclass
    class Leg:
        number: str

    def find(value: Leg):
        return value.number

    flights = Source("flight", find=find)

    @tool(effect="read")
    def status(flight: Annotated[object, flights]):
        return flight

    assert Gate([status]).call("status", {"flight": {"number": "TP1"}}).result == "TP1"
