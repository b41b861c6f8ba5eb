"""Pages say what was so: what the customer was given, what was down, and what changed when."""

import contextlib
import re
import sqlite3
from itertools import pairwise
from pathlib import Path
from typing import Annotated

import pytest

from groundcall import Agent, Gate, Ledger, ModelError, Source, tool
from groundcall.testing import call as asks
from groundcall.watch import Watcher, changes
from tests.console.staff import links, listed, words
from tests.support import providers
from tests.support.shop import ANN, said
from tests.watch.traffic import Traffic


def shown(page):
    """The texts that a run's page gives as shown to the customer."""
    card = page.partition("What the customer was shown")[2].partition("What was done")[0]
    return card.strip()


@pytest.mark.parametrize("format", providers.FORMATS)
@pytest.mark.parametrize("is_streamed", [False, True])
def test_words_beside_a_call_are_shown_as_said_only_if_they_were(shop, maria, format, is_streamed):
    script = [
        providers.say("Let me look. ") + providers.call("get_order", {"order": "ord_1001"}),
        "It is $200.",
    ]
    with providers.ProviderServer(script) as server:
        agent = Agent(server.model(format), tools=shop.tools, ledger=shop.ledger)
        ask = agent.stream if is_streamed else lambda *given, **options: [agent.run(*given, **options)]
        *events, run = ask("What does ord_1001 cost?", scope=ANN)

    page = maria.read(f"/runs/{run.id}")

    given = "".join(event for event in events if isinstance(event, str)) if is_streamed else run.text
    assert " ".join(given.split()) in shown(page)
    assert ("Let me look." in shown(page)) == is_streamed
    assert ("not shown as written" in page) != is_streamed


@pytest.mark.parametrize("is_streamed", [False, True])
def test_after_a_models_error_only_what_was_really_sent_is_shown(shop, maria, is_streamed):
    script = [
        providers.say("Let me look. ") + providers.call("get_order", {"order": "ord_1001"}),
        providers.error(400),
    ]
    with providers.ProviderServer(script) as server:
        agent = Agent(server.model("chat"), tools=shop.tools, ledger=shop.ledger)
        with pytest.raises(ModelError):
            list(agent.stream("ord_1001?", scope=ANN)) if is_streamed else agent.run("ord_1001?", scope=ANN)

    (run,) = listed(maria.get("/runs"))

    text = shown(maria.read(f"/runs/{run}"))
    assert "cut off Let me look." in text if is_streamed else text == "Nothing was shown."


def test_a_runs_timeline_has_each_step_in_its_place(shop, maria):
    agent = shop.agent("Hello.", asks(shop.refund, order="ord_1001", amount=150), "All paid!", "Now it is.")
    earlier = agent.run("Good morning", scope=ANN)
    run = agent.run("Refund ord_1001", conversation=earlier.conversation, scope=ANN)
    shop.ledger.approve(run.pending[0].id, by="tom")
    assert "has since been decided" in maria.read(f"/runs/{run.id}")
    agent.resume(run.id)

    text = maria.read(links(maria.get("/runs"), "Now it is.")[0])

    steps = [
        r"Customer #3 [\d :-]+ Refund ord_1001",
        "refund_order",
        "Approved by tom",
        r"not shown as written [#\d :-]+ All paid!",
        r"Shown to the customer [\d :-]+ Not done yet",
        "as the model heard later",
        r"Shown to the customer [\d :-]+ Now it is.",
    ]
    assert re.search(".*".join(steps), text)
    assert "Good morning" not in text
    assert "has since been decided" not in text
    runs = links(maria.get("/conversation", params={"id": run.conversation}), "Run")
    assert {f"/runs/{earlier.id}", f"/runs/{run.id}"} <= set(runs)


def test_the_gate_alone_shows_its_verdict(shop, maria):
    call = shop.ask(amount=150)

    verdict = shop.gate.verdict("I have refunded it.", conversation="c1", scope=ANN)

    page = maria.get(links(maria.get("/runs?record=ord_1001"), "Not done yet")[0])
    assert " ".join(verdict.text.split()) in shown(words(page))
    assert "not shown as written I have refunded it." in words(page)
    assert listed(page) == [call.id]


@pytest.mark.parametrize("is_deployed", [False])
def test_a_run_of_the_first_release_says_that_nothing_was_recorded(ledger_path, visit):
    with contextlib.closing(sqlite3.connect(ledger_path)) as database:
        database.executescript((Path(__file__).parents[1] / "ledgers/0.1.0.sql").read_text())
    ledger = Ledger(ledger_path)
    maria, runs = visit(ledger), ledger.runs()

    assert maria.read("/runs").count("Not recorded") == len(runs) > 0
    for run in runs:
        page = maria.read(f"/runs/{run.id}")
        assert shown(page).startswith("Not recorded.")
        assert "Shown to the customer" not in page
    for call in ledger.calls():
        assert "lease" not in maria.read(f"/calls/{call.id}")


def test_an_outage_is_no_clean_record(shop, maria):
    def down(value):
        raise ConnectionError

    @tool(effect="read")
    def track(parcel: Annotated[str, Source("courier", find=down)]):
        """Track a parcel."""

    call = Gate([track], ledger=shop.ledger).call("track", {"parcel": "p1"})

    page = maria.get("/")

    assert "1 lookup could not be made in this period, because of an outage of courier" in words(page)
    assert "0.0%" not in words(page).replace("100.0%", "")
    assert "No model supplied" not in words(page)
    assert listed(maria.get(links(page, "could not be made")[0])) == [call.id]


def test_an_old_alert_is_in_the_past(ledger_url, visit):
    traffic = Traffic(ledger_url)
    traffic.break_down()
    Watcher(traffic.ledger).check()
    traffic.time += 3 * 86_400

    text = visit(traffic.ledger).read("/")

    assert re.search(r"From 2026-03-02 11:30 to 2026-03-02 11:3\d, 100.0% of \d failed.* 3 days ago", text)
    assert "are failing" not in text


@pytest.mark.parametrize("one_by_one", [1000, 3])
def test_a_prompt_that_was_once_tried_is_marked_again_at_its_release(
    ledger_url, visit, monkeypatch, one_by_one
):
    monkeypatch.setattr("groundcall.ledger.versions._ONE_BY_ONE", one_by_one)
    traffic = Traffic(ledger_url)
    for version, times in (("v1", 30), ("v2", 3), ("v1", 27)):
        traffic.deploy(prompt_version=version)
        traffic.send(times)
    traffic.time += 86_400
    traffic.send(25)
    traffic.time += 35 * 60
    released = traffic.now
    traffic.deploy(prompt_version="v2")
    traffic.send(6)

    assert visit(traffic.ledger).read("/").count("the prompt version changed from v1 to v2") == 2
    assert changes(traffic.ledger, since=released)[0].at == released


def test_pins_do_not_cover_each_other(ledger_url, visit):
    traffic = Traffic(ledger_url)
    for version in range(12):
        traffic.deploy(prompt_version=f"v{version}")
        traffic.send(1)
        traffic.time += 3600 * version

    page = visit(traffic.ledger).get("/")

    pins = [float(x) for x in re.findall(r'<circle cx="([\d.]+)%"', page.text)]
    assert len(pins) > 1
    assert all(right - left >= 10 for left, right in pairwise(pins))
    assert words(page).count("the prompt version changed") == 11


def test_ordinary_chat_gets_no_badge_and_a_trick_does(shop, maria):
    plain = shop.ask(amount=150, history=said("ord_1001 \u2764\ufe0f 5\u00a0€ \u0645\u06cc\u200c\u0631"))
    trick = shop.ask("ord_1002", 150, conversation="c2", history=said("ord_1002 \u202eevil"))

    assert "<mark>" not in maria.get(f"/calls/{plain.id}").text
    assert "<mark>U+202E</mark>" in maria.get(f"/calls/{trick.id}").text
