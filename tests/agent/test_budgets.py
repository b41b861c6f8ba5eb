"""Budgets hold across runs, resumes, processes and the agents of a team."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import genai_prices
import pytest

from groundcall import Agent, Budget, DeclarationError, Ledger, Price, tool
from groundcall.core.messages import Usage
from groundcall.core.prices import priced
from groundcall.testing import ScriptedModel
from tests.support.children import at_once
from tests.support.providers import ProviderServer, call, stall
from tests.support.providers.replies import CACHED, INPUT, OUTPUT

TOKENS = INPUT + OUTPUT
PRICE = Price(input=2, cached="0.5", output=10)
COST = Decimal((INPUT - CACHED) * 2 + CACHED * Decimal("0.5") + OUTPUT * 10) / 1_000_000


@tool(effect="read")
def look() -> str:
    """Look."""
    return "nothing"


@pytest.fixture
def talker():
    with ProviderServer(lambda _: "Hello.") as server:
        yield server


@pytest.fixture
def looker():
    with ProviderServer(lambda _: call("look")) as server:
        yield server


def test_a_run_stops_at_its_budget_and_a_resume_gives_it_no_more(looker, ledger_path):
    def agent(requests):
        budget = Budget(usd=COST * requests)
        return Agent(looker.model(), tools=[look], price=PRICE, budget=budget, ledger=ledger_path)

    run = agent(3).run("Look")
    assert (run.status, run.reason, run.usage.cost) == ("stopped", "it reached its budget.", COST * 3)
    assert agent(3).resume(run.id).status == "stopped"
    assert len(looker.requests) == 3

    assert agent(5).resume(run.id).usage.requests == 5


def test_each_conversation_has_its_own(talker):
    agent = Agent(talker.model(), budget=Budget(tokens=TOKENS * 2, per="conversation"))

    ended = [agent.run("Hi", conversation=name).status for name in "aaab"]

    assert ended == ["completed", "completed", "stopped", "completed"]


def test_scopes_without_the_key_share_one_and_old_requests_stop_counting(talker, ledger_url):
    now = [datetime(2027, 1, 1, tzinfo=UTC).timestamp()]
    budget = Budget(tokens=TOKENS, per="tenant", within=timedelta(hours=1))
    agent = Agent(talker.model(), budget=budget, ledger=Ledger(ledger_url, clock=lambda: now[0]))
    scopes = [{"tenant": 17}, {"tenant": "17"}, {"tenant": 18}, {"user": "a"}, {"user": "b"}]

    ended = [agent.run("Hi", scope=scope).status for scope in scopes]
    now[0] += 3601

    assert ended == ["completed", "stopped", "completed", "completed", "stopped"]
    assert agent.run("Hi", scope={"tenant": 17}).status == "completed"


def test_twenty_processes_pass_it_only_by_what_was_under_way(looker, ledger_url):
    Ledger(ledger_url).calls()

    def work():
        budget = Budget(usd=COST * 30, per="tenant")
        agent = Agent(
            looker.model(), tools=[look], price=PRICE, budget=budget, ledger=ledger_url, max_turns=99
        )
        return agent.run("Look", scope={"tenant": "acme"}).reason

    assert set(at_once(*[work] * 20)) == {"it reached its budget."}
    assert 30 <= len(looker.requests) <= 30 + 19


def test_an_inner_agent_spends_the_outer_budget_once(looker):
    budget = Budget(tokens=TOKENS * 4, per="tenant")
    inner = Agent(looker.model(), tools=[look], budget=budget)
    with ProviderServer(lambda _: call("research", {"task": "Look"})) as server:
        outer = Agent(server.model(), tools=[inner.as_tool("research", "Research.")], budget=budget)
        run = outer.run("Find out", scope={"tenant": "acme"})

    assert (run.status, run.usage.requests) == ("stopped", 4)
    assert (len(server.requests), len(looker.requests)) == (1, 3)


@pytest.mark.parametrize("model", ["openai:gpt-4o", "openai-chat:gpt-5", "anthropic:claude-sonnet-4-5"])
@pytest.mark.parametrize("tokens", [10_000, 900_000])
def test_a_listed_model_costs_its_list_price(model, tokens):
    listed = genai_prices.calc_price(
        genai_prices.Usage(
            input_tokens=tokens, cache_read_tokens=3_000, cache_write_tokens=1_000, output_tokens=70
        ),
        model.partition(":")[2],
    )

    assert priced(Usage(1, tokens, 70, 3_000, 1_000), model).cost == listed.total_price > 0


def test_an_unknown_price_is_never_zero(talker):
    assert Agent(talker.model()).run("Hi").usage.cost is None
    assert (Usage(1, cost=Decimal(1)) + Usage(1)).cost is None
    with pytest.raises(DeclarationError, match="needs the price of openai:test-model"):
        Agent(talker.model(), budget=Budget(usd=1))


@pytest.mark.parametrize(
    "options",
    [{}, {"usd": "$5"}, {"usd": -1}, {"usd": float("nan")}, {"tokens": 1.5}, {"tokens": 1, "within": 60}],
)
def test_a_budget_that_is_unclear_is_refused(options):
    with pytest.raises(DeclarationError, match="budget"):
        Budget(**options, per="tenant")


def test_an_agent_with_no_price_inside_a_tool_is_counted_at_the_outer_price(looker):
    @tool(effect="read")
    def research() -> str:
        """Research."""
        return Agent(looker.model(), tools=[look]).run("Look").status

    with ProviderServer([call("research")]) as server:
        Agent(server.model(), tools=[research], price=PRICE, budget=Budget(usd=COST * 3)).run("Find out")

    assert len(looker.requests) == 2


def test_a_server_that_gives_no_usage_is_not_free():
    agent = Agent(ScriptedModel(["Hi."] * 3), price=PRICE, budget=Budget(usd="0.001", per="tenant"))

    assert [agent.run("word " * 1000).status for _ in range(2)] == ["completed", "stopped"]
    assert Agent(ScriptedModel(["Hi."]), price=PRICE).run("Hi").usage.cost is None


def test_a_request_that_runs_out_of_time_is_not_free():
    with ProviderServer(lambda _: stall(30)) as server:
        agent = Agent(server.model(), timeout=0.5, budget=Budget(tokens=100, per="tenant"))
        reasons = [agent.run("word " * 1000).reason for _ in range(2)]

    assert reasons == ["it ran out of time.", "it reached its budget."]


def test_max_tokens_bounds_an_inner_agent(looker):
    research = Agent(looker.model(), tools=[look]).as_tool("research", "Research.")
    with ProviderServer([call("research", {"task": "Look"})]) as server:
        run = Agent(server.model(), tools=[research], max_tokens=TOKENS * 3).run("Find out")

    assert (run.status, run.usage.requests) == ("stopped", 3)
