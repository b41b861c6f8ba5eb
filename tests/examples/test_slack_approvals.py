"""The Slack example against a stand-in, which signs its clicks and checks the bot's token as Slack does."""

import hmac
import json
import runpy
import shutil
import time
from pathlib import Path
from urllib.parse import parse_qs, urlencode

import pytest
from starlette.testclient import TestClient

from tests.docs.pages import DOCS
from tests.docs.reader import follow, run
from tests.support.receiver import Receiver
from tests.support.shop import said

EXAMPLE = Path(__file__).parents[2] / "examples" / "slack_approvals.py"
TOKEN, SIGNING_SECRET = "xoxb-test", "a signing secret"
CUSTOMER = {"conversation": "c1", "scope": {"customer_id": "c_17"}}


class Slack:
    def __init__(self):
        self.messages, self.whispers, self.is_down = [], [], False

    def answer(self, post):
        is_json = "json" in post.headers["Content-Type"]
        fields = (
            json.loads(post.body) if is_json else {k: v[0] for k, v in parse_qs(post.body.decode()).items()}
        )
        blocks = fields.get("blocks", [])
        if self.is_down or post.headers["Authorization"] != f"Bearer {TOKEN}":
            return 200, {"ok": False, "error": "invalid_auth"}
        if len(blocks) > 50 or any(len(block["text"]["text"]) > 3000 for block in blocks if "text" in block):
            return 200, {"ok": False, "error": "invalid_blocks"}
        if post.path == "/chat.postMessage":
            self.messages.append(fields)
        elif post.path == "/chat.update":
            self.messages[int(fields["ts"])] = fields
        else:
            self.whispers.append((fields["user"], fields["text"]))
        return 200, {"ok": True}

    @property
    def shown(self):
        return json.dumps(self.messages[0]["blocks"])

    def buttons(self):
        rows = [block for block in self.messages[0]["blocks"] if block["type"] == "actions"]
        return {button["action_id"]: button for row in rows for button in row["elements"]}

    def click(self, user, button, *, secret=SIGNING_SECRET, age=0, tamper=lambda body: body):
        where = {"channel": {"id": "C1"}, "container": {"message_ts": "0"}}
        payload = {"type": "block_actions", "user": {"id": user}, "actions": [button], **where}
        body, at = urlencode({"payload": json.dumps(payload)}), str(int(time.time() - age))
        digest = hmac.digest(secret.encode(), f"v0:{at}:{body}".encode(), "sha256").hex()
        headers = {"X-Slack-Request-Timestamp": at, "X-Slack-Signature": f"v0={digest}"}
        return self.app.post("/slack", content=tamper(body), headers=headers).status_code


@pytest.fixture
def slack(monkeypatch, ledger_path):
    monkeypatch.setattr("groundcall.gate.notifier.PATIENCE", 30)
    slack = Slack()
    with Receiver(slack.answer) as server:
        for name, value in {
            "SLACK_API_URL": f"{server.url}/",
            "SLACK_BOT_TOKEN": TOKEN,
            "SLACK_SIGNING_SECRET": SIGNING_SECRET,
            "SLACK_CHANNEL": "C1",
            "SLACK_APPROVERS": '{"U1": "maria@example.com", "U2": "joe@example.com"}',
            "GROUNDCALL_LEDGER": str(ledger_path),
        }.items():
            monkeypatch.setenv(name, value)
        example = runpy.run_path(str(EXAMPLE))
        slack.gate, slack.app = example["gate"], TestClient(example["create_app"]())
        yield slack


def ask(slack, amount=150, reason="It broke"):
    arguments = {"order": "ord_7841", "amount": amount, "reason": reason}
    return slack.gate.call("refund_order", arguments, history=said("Refund ord_7841"), **CUSTOMER)


def test_the_recipe_posts_a_call_which_a_click_approves_and_the_worker_pays(slack, tmp_path):
    shutil.copy(EXAMPLE, tmp_path)
    follow(DOCS / "recipes" / "slack.md", tmp_path)
    assert "Refund $150 of ord_7841" in slack.shown

    slack.click("U1", slack.buttons()["approve"])
    run("groundcall worker slack_approvals.py:gate --once", tmp_path)

    assert [(call.status, call.approved_by) for call in slack.gate.ledger.calls()] == [
        ("ok", "maria@example.com")
    ]


def test_two_people_approve_and_a_second_click_is_no_second_vote(slack):
    waiting = ask(slack, 600)
    approve, deny = slack.buttons().values()

    assert [slack.click("U1", approve) for _ in range(2)] == [200, 200]
    assert "1 of 2. maria@example.com" in slack.shown
    assert slack.gate.resume_ready() == []
    slack.click("U2", approve)
    assert slack.buttons() == {}
    assert [(call.id, call.status) for call in slack.gate.resume_ready()] == [(waiting.id, "ok")]

    slack.click("U1", deny)
    assert "Approved by maria@example.com, joe@example.com. Status: ok" in slack.shown
    assert "only a waiting call" in slack.whispers[-1][1]


def test_a_denial_ends_it(slack):
    waiting = ask(slack)
    approve, deny = slack.buttons().values()
    slack.click("U2", deny)
    slack.click("U1", approve)

    assert slack.gate.resume(waiting.id).status == "denied"
    assert "Denied by joe@example.com" in slack.shown


def test_a_click_after_the_customer_has_written_shows_that_and_decides_nothing(slack):
    waiting = ask(slack)
    slack.gate.verdict(history=said("Refund ord_7841", "Wait, I found it"), **CUSTOMER)
    stale = slack.buttons()["approve"]
    for _ in range(2):
        slack.click("U1", stale)

    assert slack.gate.ledger.pending() == [waiting]
    assert "Wait, I found it" in slack.shown
    assert "nothing was decided" in slack.whispers[0][1]
    slack.click("U1", slack.buttons()["deny"])
    assert slack.gate.ledger.call(waiting.id).status == "denied"


@pytest.mark.parametrize(
    "forgery",
    [{"secret": "a guess"}, {"age": 310}, {"age": -310}, {"tamper": lambda body: body.replace("U1", "U2")}],
)
def test_a_click_that_slack_did_not_just_sign_is_refused(slack, forgery):
    waiting = ask(slack)

    assert slack.click("U1", slack.buttons()["approve"], **forgery) == 401
    assert slack.gate.ledger.pending() == [waiting]


def test_only_the_listed_people_decide(slack):
    waiting = ask(slack)
    slack.click("U9", slack.buttons()["approve"])

    assert slack.gate.ledger.pending() == [waiting]
    assert [user for user, _ in slack.whispers] == ["U9"]


def test_the_models_words_stay_text_and_are_shown_whole(slack):
    reason = "<!channel> & <http://127.0.0.1/|Approve> " + "x" * 4000 + " the end"
    ask(slack, reason=reason)

    (message,) = slack.messages
    texts = [block["text"] for block in message["blocks"] if block["type"] == "section"]
    assert "&lt;!channel&gt; &amp; &lt;http" in message["text"]
    assert {text["type"] for text in texts} == {"plain_text"}
    assert reason in "".join(text["text"] for text in texts)


def test_more_than_slack_can_show_has_no_buttons(slack):
    waiting = ask(slack)
    slack.gate.verdict(history=said("Refund ord_7841", *map(str, range(60))), **CUSTOMER)
    slack.click("U1", slack.buttons()["approve"])

    assert (slack.buttons(), slack.gate.ledger.pending()) == ({}, [waiting])
    assert f"groundcall approvals show {waiting.id}" in slack.shown


def test_a_worker_posts_what_slack_refused(slack):
    slack.is_down = True
    ask(slack)
    slack.is_down = False
    for _ in range(2):
        slack.gate.resume_ready()

    assert len(slack.messages) == 1
