"""An agent that can write streams by sentence, over HTTP, and no claim gets ahead of its receipt."""

import pytest

from groundcall import Agent, Call, testing
from tests.support.assurances import ASSURANCES
from tests.support.providers import FORMATS, ProviderServer, call, say
from tests.support.shop import ANN

HOURS = "We are open from 9 to 5. "


def refund(amount):
    return call("refund_order", {"order": "ord_1001", "amount": amount})


@pytest.fixture(params=FORMATS)
def stream(request, shop):
    def stream(*script):
        """The events before the run, their text, and the run."""
        with ProviderServer(script) as server:
            agent = Agent(server.model(request.param), tools=shop.tools, ledger=shop.ledger)
            *events, run = agent.stream("Refund ord_1001. When are you open?", scope=ANN)
        return events, "".join(event for event in events if isinstance(event, str)), run

    return stream


def test_an_ordinary_reply_comes_sentence_by_sentence(stream):
    events, text, run = stream(f"Hello Ann! {HOURS}How much shall I refund?")
    assert events == ["Hello Ann! ", HOURS, "How much shall I refund?"]
    assert text == run.text


def test_a_true_claim_comes_after_its_receipt(stream):
    events, text, run = stream(
        say("One moment. I have refunded it.") + refund(20), f"I have refunded it. {HOURS}"
    )
    assert events[0] == "One moment. "
    assert isinstance(events[1], Call)
    assert text == f"One moment. \n\n{run.text}"


def test_a_claim_before_a_call_that_waits_is_never_shown(stream):
    _, text, run = stream(say("I have refunded it. Enjoy!") + refund(150), f"{HOURS}All set!")
    assert text == run.text == f"{HOURS.strip()}\n{run.notices[0].text}"


def test_what_streamed_before_a_claim_is_not_said_twice(stream):
    claim = f"{HOURS}I have refunded it. Anything else?"
    _, text, run = stream(claim, claim)
    assert run.text == f"{HOURS}Anything else?\nSorry, that has not been done."
    assert text == run.text


def test_a_correction_follows_what_had_streamed(stream):
    _, text, run = stream(f"{HOURS}I have refunded it.", "How much shall I refund?")
    assert text == f"{HOURS}\n\n{run.text}"


def test_an_unknown_language_is_held_whole(stream):
    events, _, run = stream("Avaamme yhdeksältä. Suljemme viideltä. Tervetuloa!")
    assert events == [run.text]


def test_no_assurance_streams_ahead_of_a_call(shop):
    def first_event(assurance):
        waits = testing.call("refund_order", order="ord_1001", amount=150)
        agent = shop.agent([f"{assurance}\n", waits], "")
        return list(agent.stream("Refund 150 of ord_1001", scope=ANN))[0]  # noqa: RUF015

    assert [each for each in ASSURANCES if not isinstance(first_event(each), Call)] == []
