"""What runs cost, as the ledger sums it and the commands show it."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest

from groundcall import Agent, Ledger
from groundcall.cli import main
from groundcall.core.messages import Usage
from groundcall.core.prices import Price
from groundcall.testing import ScriptedModel, call

PRICE = Price(input=2, output=10)
"""Each request then costs $0.003."""


class Metered(ScriptedModel):
    async def complete(self, request, on_text=None):
        return replace(await super().complete(request, on_text), usage=Usage(1, 1000, 100))


def agent(ledger, name, turns=("Hello.",), **options):
    model = Metered(turns)
    model.name = f"scripted:{name}"
    return Agent(model, ledger=ledger, **options)


@pytest.fixture
def command(capsys, path):
    def command(*arguments):
        with pytest.raises(SystemExit) as exit:
            main([*arguments, "--ledger", path])
        assert exit.value.code == 0
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in arguments else printed

    return command


def test_stats_sums_by_model_and_says_what_had_no_price(path, command):
    for name, price in (("big", PRICE), ("big", PRICE), ("big", None), ("own", None)):
        agent(path, name, price=price, prompt_version="v1" if price else "v2").run("Hi")

    text = command("stats")
    assert "$0.0060  (4 runs, 2 with no price)" in text
    assert re.search(r"scripted:big +3 +1 +3,000 +0 +300 +\$0.0060", text)
    assert re.search(r"scripted:own +1 +1 +1,000 +0 +100 +unknown", text)
    usage = command("stats", "--json")["usage"]
    assert (usage["cost"], usage["unpriced_runs"], usage["input_tokens"]) == ("0.006", 2, 4000)
    assert [each["cost"] for each in usage["models"]] == ["0.006", None]
    assert "unknown  (1 run, 1 with no price)" in command("stats", "--model", "scripted:own")
    assert "$0.0060  (2 runs)" in command("stats", "--prompt-version", "v1")
    assert command("stats", "--tool", "refund", "--json")["usage"] is None


def test_an_agent_inside_a_tool_is_counted_once(path):
    inner = agent(None, "inner", price=PRICE).as_tool(name="research", description="Looks into things.")
    agent(path, "outer", [call("research", task="Look."), "Hello."], tools=[inner], price=PRICE).run("Hi")
    ledger = Ledger(path)
    ((model, costs),) = ledger.costs(datetime.now(UTC) - timedelta(days=1)).items()
    assert len(ledger.runs()) == 2
    assert (model, costs.runs, costs.requests, costs.cost) == ("scripted:outer", 1, 3, Decimal("0.009"))


def test_only_the_runs_of_the_period_count(path):
    runs = [agent(path, "big", price=PRICE).run("Hi") for _ in range(3)]
    assert Ledger(path).costs(runs[1].created_at)["scripted:big"].runs == 2


@pytest.mark.parametrize(
    ("price", "shown", "cost"),
    [
        (PRICE, "$0.0030", "0.003"),
        (Price(input="0.001", output=0), "<$0.0001", "0.000001"),
        (Price(input=0, output=0), "$0.00", "0"),
        (None, "unknown", None),
    ],
)
def test_a_run_shows_its_cost(path, command, price, shown, cost):
    run = agent(path, "big", price=price).run("Hi")
    assert f"{shown} (1,000 tokens in, 100 out)" in command("runs")
    assert f"{shown} (1,000 tokens in, 100 out)" in command("runs", "show", run.id)
    assert command("runs", "show", run.id, "--json")["usage"]["cost"] == cost
