"""How a run ends when the provider fails it, and that its conversation can go on."""

import json

import pytest
from pydantic import BaseModel

from groundcall import Agent, Attachment, ModelError, tool
from tests.support.providers import (
    FORMATS,
    KEY,
    broken,
    call,
    cut_off,
    drop,
    ending,
    error,
    refusal,
    say,
    stall,
)

FIRST, SECOND = call("pay", {"amount": 5}), call("pay", {"amount": 7})


class Shop:
    """Each run has an agent of its own, so that the history always comes back from the ledger."""

    def __init__(self, server, format, streamed, ledger):
        self.server, self.format, self.streamed, self.ledger = server, format, streamed, ledger
        self.paid, self.shown, self.approval, self.output = [], "", False, None

    def agent(self, **options):
        @tool(effect="write", needs_approval=self.approval)
        def pay(amount: int) -> dict:
            """Pay an amount."""
            self.paid.append(amount)
            return {"paid": amount}

        model = self.server.model(self.format, **options)
        return Agent(model, tools=[pay], ledger=self.ledger, output=self.output)

    def run(self, *steps, attachments=(), **options):
        self.server.script[:] = steps
        agent, given = self.agent(**options), {"conversation": "customer-17", "attachments": attachments}
        if not self.streamed:
            return agent.run("Pay", **given)
        self.shown = ""
        for event in agent.stream("Pay", **given):
            self.shown += event if isinstance(event, str) else ""
        return event

    def resume(self, run):
        self.server.script[:] = ["Hello again."]
        return self.agent().resume(run.id)

    def goes_on(self):
        run = self.run("Still here.")
        assert (run.status, run.text) == ("completed", "Still here.")
        return self.server.requests[-1]


@pytest.fixture(
    params=[(format, streamed) for format in FORMATS for streamed in (False, True)],
    ids=lambda way: way[0] + "-streamed" * way[1],
)
def shop(request, server, waits, tmp_path):
    return Shop(server, *request.param, tmp_path / "ledger.db")


FAILURES = {
    "500": (error(500), "HTTP 500"),
    "429": (error(429, headers={"retry-after": "2"}), "HTTP 429"),
    "quota": (error(429, code="insufficient_quota"), "quota is used up"),
    "revoked key": (error(401, f"Incorrect API key: {KEY}"), "Check the API key"),
    "dropped": (drop(), "cannot be reached"),
    "broken": (broken(say("And now ") + SECOND), "broke off"),
}


@pytest.mark.parametrize("then", ["resume", "speak"])
@pytest.mark.parametrize("case", FAILURES)
def test_a_failure_after_a_payment_keeps_the_receipt_and_never_pays_again(shop, case, then):
    step, words = FAILURES[case]
    with pytest.raises(ModelError, match=words) as caught:
        shop.run(FIRST, step, step, step)
    run = caught.value.run
    assert (run.status, [receipt.result for receipt in run.receipts]) == ("stopped", [{"paid": 5}])
    assert KEY not in f"{caught.value} {run}"
    if then == "resume":
        resumed = shop.resume(run)
        assert (resumed.status, resumed.text, len(resumed.receipts)) == ("completed", "Hello again.", 1)
    assert [json.loads(result)["status"] for result in shop.goes_on().results] == ["ok"]
    assert (shop.paid, shop.server.refused) == ([5], [])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"api_key": "sk-wrong-secret"}, "Check the API key"),
        ({"name": "no-such-model"}, "Check the model's name"),
        ({"timeout": 0.05, "max_retries": 0}, "was silent"),
    ],
    ids=["key", "name", "timeout"],
)
def test_a_run_that_never_got_an_answer_can_be_resumed_once_that_is_mended(shop, options, words):
    with pytest.raises(ModelError, match=words) as caught:
        shop.run(stall(), **options)
    assert "wrong-secret" not in str(caught.value)
    assert shop.resume(caught.value.run).text == "Hello again."


def test_a_rate_limit_is_waited_out(shop, waits):
    run = shop.run(FIRST, error(429, headers={"retry-after": "7"}), "Paid.")
    assert (run.status, run.text, shop.paid, waits) == ("completed", "Paid.", [5], [7])
    assert (run.usage.requests, run.usage.input_tokens, run.usage.cached_tokens) == (2, 200, 80)


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        (refusal("No."), "refused"),
        (cut_off(say("And now ") + SECOND), "cut off"),
        (cut_off(SECOND), "cut off"),
        (ending(SECOND, "guardrail_intervened"), "refused"),
        (ending(SECOND, "MALFORMED_FUNCTION_CALL"), "MALFORMED_FUNCTION_CALL"),
        (ending(say("All paid."), "repetition"), "repetition"),
    ],
    ids=["refusal", "cut off", "cut off in a call", "guardrail", "unknown", "unknown with no call"],
)
def test_a_stopped_reply_stops_the_run_and_runs_nothing(shop, step, reason):
    run = shop.run(FIRST, step)
    assert (run.status, len(run.receipts)) == ("stopped", 1)
    assert reason in run.reason
    assert (run.text in shop.shown) == shop.streamed
    shop.goes_on()
    assert (shop.paid, shop.server.refused) == ([5], [])


def test_signed_reasoning_outlasts_a_pause(shop):
    shop.approval = True
    run = shop.run(FIRST, "Waiting.")
    assert (run.status, shop.paid) == ("needs_approval", [])
    shop.agent().ledger.approve(run.pending[0].id, by="staff")
    assert (shop.resume(run).status, shop.paid) == ("completed", [5])
    assert "sealed1" in json.dumps(shop.server.requests[-1].history)


def test_typed_output_is_decoded(shop):
    class Totals(BaseModel):
        by_day: dict[str, int]

    shop.output = Totals
    assert shop.run('{"by_day": [{"key": "mon", "value": 5}]}').output == Totals(by_day={"mon": 5})


def test_an_attachment_is_kept_and_the_conversations_name_is_not_sent(shop):
    shop.run("Seen.", attachments=[Attachment("image/png", b"\x89PNG")])
    sent = json.dumps(shop.goes_on().body)
    assert "iVBORw==" in sent
    assert "customer-17" not in sent


def test_a_file_that_cannot_be_sent_does_not_end_the_conversation(server, tmp_path):
    shop = Shop(server, "chat", False, tmp_path / "ledger.db")
    by_url = Attachment("application/pdf", url="https://example.com/a.pdf")
    run = shop.run("I cannot open it.", attachments=[by_url])
    assert run.text == "I cannot open it."
    assert "cannot be shown" in server.requests[-1].user_texts[0]
    shop.goes_on()
