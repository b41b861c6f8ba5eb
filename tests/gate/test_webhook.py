"""The signed webhook, as the specification's own package reads it."""

import base64
import threading

import pytest
import standardwebhooks

from groundcall import Gate, UsageError, Webhook
from tests.support.receiver import Receiver
from tests.support.shop import Shop

SECRET, OTHER = ("whsec_" + base64.b64encode(letter * 32).decode() for letter in (b"a", b"b"))


@pytest.fixture
def receiver():
    with Receiver() as receiver:
        yield receiver


def hooked(shop, receiver, secret=SECRET, **options):
    webhook = Webhook(f"{receiver.url}/s3cret", secret=secret, **options)
    shop.gate = Gate(shop.tools, ledger=shop.ledger, on_pending=webhook)
    return shop


def verified(post, secret=SECRET):
    return standardwebhooks.Webhook(secret).verify(post.body, post.headers)


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr("groundcall.gate.notifier.PATIENCE", 30)


def test_it_is_signed_and_holds_nothing_of_the_customers(shop, receiver):
    waiting = hooked(shop, receiver).ask(amount=150, conversation="ann@example.com")

    (post,) = receiver.posts
    assert verified(post) == {
        "type": "call.pending",
        "timestamp": waiting.created_at.isoformat(),
        "data": {
            "call": waiting.id,
            "tool": "refund_order",
            "approvers": 1,
            "expires_at": waiting.expires_at.isoformat(),
        },
    }
    for forged, secret in ((post, OTHER), (post._replace(body=post.body + b" "), SECRET)):
        with pytest.raises(standardwebhooks.WebhookVerificationError):
            verified(forged, secret)


def test_the_description_is_sent_on_request_and_either_secret_verifies_it(ledger_path, receiver):
    shop = Shop(ledger_path, describe=lambda amount: f"Rückzahlung: {amount} €")
    hooked(shop, receiver, [SECRET, OTHER], include_description=True).ask(amount=150)

    found = [verified(receiver.posts[0], secret)["data"]["description"] for secret in (SECRET, OTHER)]
    assert found == ["Rückzahlung: 150 €"] * 2


@pytest.mark.parametrize("status", [307, 302, 404, 500])
def test_a_failure_is_tried_again_under_the_same_id(shop, receiver, status, caplog):
    statuses = [status, 204]
    receiver.answer = lambda post: (statuses.pop(0), {})
    hooked(shop, receiver).ask(amount=150)
    for _ in range(2):
        shop.gate.resume_ready()

    first, second = receiver.posts
    assert (first.headers["webhook-id"], verified(first)) == (second.headers["webhook-id"], verified(second))
    assert second.path == "/s3cret"
    assert f"status {status}" in caplog.text
    assert "s3cret" not in caplog.text


def test_a_call_that_goes_back_to_staff_has_a_new_id(ledger_path, receiver):
    needed = [1]
    shop = hooked(Shop(ledger_path, approvers=lambda: needed[0]), receiver)
    waiting = shop.ledger.approve(shop.ask(amount=150).id, by="maria")
    needed[0] = 2
    shop.gate.resume_ready()

    assert [verified(post)["data"]["call"] for post in receiver.posts] == [waiting.id] * 2
    assert len({post.headers["webhook-id"] for post in receiver.posts}) == 2


def test_a_receiver_that_never_answers_is_a_failure(shop, receiver, caplog):
    over = threading.Event()
    receiver.answer = lambda post: (over.wait(60), (200, {}))[1]
    waiting = hooked(shop, receiver, timeout=0.1).ask(amount=150)
    over.set()

    assert waiting.status == "pending"
    assert "cannot be reached (TimeoutError)" in caplog.text


@pytest.mark.parametrize(
    "wrong",
    [
        *(
            {"secret": secret}
            for secret in (None, "", [], "hunter2", "whsec_c2hvcnQ=", "é" * 40, [SECRET, None])
        ),
        *({"url": url} for url in (None, "hooks/hunter2", "file:///hunter2")),
        *({"timeout": timeout} for timeout in (0, None, float("nan"))),
        {"include_description": "no"},
    ],
)
def test_bad_settings_are_refused_and_not_repeated(wrong):
    with pytest.raises(UsageError) as raised:
        Webhook(**{"url": "http://127.0.0.1:9/", "secret": SECRET} | wrong)
    assert "hunter2" not in str(raised.value)
