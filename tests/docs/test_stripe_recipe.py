"""The Stripe recipe, with the real `stripe` package and a stand-in on loopback."""

import json
import runpy
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.docs.pages import DOCS
from tests.docs.reader import run, save_files
from tests.support.shop import said

pytestmark = pytest.mark.heavy("the stripe package")

OWNERS = {"pi_mine": "cus_17", "pi_theirs": "cus_23"}


def error(status, kind, code):
    return status, {"error": {"type": kind, "code": code, "message": "No."}}


class Stripe(ThreadingHTTPServer):
    """`refusal` is answered in place of a refund. With `loses_answer`, it refunds and then hangs up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.refunds, self.keys = [], []
        self.status, self.refusal, self.loses_answer = "succeeded", None, False

    def get(self, path, query):
        if path == "/v1/refunds":
            # One to a page, newest first, so that the recipe has to read on.
            found = [each for each in self.refunds[::-1] if each["payment_intent"] == query["payment_intent"]]
            if "starting_after" in query:
                found = found[[each["id"] for each in found].index(query["starting_after"]) + 1 :]
            return 200, {"object": "list", "url": path, "data": found[:1], "has_more": len(found) > 1}
        payment = path.removeprefix("/v1/payment_intents/")
        if payment not in OWNERS:
            return error(404, "invalid_request_error", "resource_missing")
        fields = {"id": payment, "customer": OWNERS[payment], "amount": 20_000, "status": "succeeded"}
        return 200, {"object": "payment_intent", "client_secret": "pi_1_secret_2", **fields}

    def post(self, form):
        if self.refusal:
            return self.refusal
        refund = self.add(int(form["amount"]), {"call": form["metadata[call]"]})
        return None if self.loses_answer else (200, refund)

    def add(self, amount, metadata):
        fields = {"payment_intent": "pi_mine", "amount": amount, "status": self.status, "metadata": metadata}
        self.refunds.append({"object": "refund", "id": f"re_{len(self.refunds)}", **fields})
        return self.refunds[-1]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        self.answer(*self.server.get(url.path, dict(parse_qsl(url.query))))

    def do_POST(self):
        self.server.keys.append(self.headers["Idempotency-Key"])
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        answer = self.server.post(dict(parse_qsl(form)))
        if answer:
            self.answer(*answer)

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def stripe():
    with Stripe() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def gate(stripe, tmp_path, monkeypatch):
    monkeypatch.setenv("STRIPE_API_KEY", "sk_test_loopback")
    monkeypatch.setenv("STRIPE_API_BASE", f"http://127.0.0.1:{stripe.server_port}")
    monkeypatch.chdir(tmp_path)
    save_files(DOCS / "recipes" / "stripe.md", tmp_path)
    return runpy.run_path("refunds.py")["gate"]


def refund(gate, cents, payment="pi_mine"):
    return gate.call(
        "refund_payment",
        {"payment": payment, "cents": cents},
        scope={"stripe_customer": "cus_17"},
        history=said(f"Refund {payment}"),
    )


@pytest.mark.parametrize(("theirs", "ours"), [("succeeded", "ok"), ("pending", "ok"), ("failed", "failed")])
def test_a_refund_is_sent_under_the_calls_key_and_read_by_its_status(stripe, gate, theirs, ours):
    stripe.status = theirs
    call = refund(gate, 500)

    assert call.status == ours
    assert stripe.keys == [call.id]
    assert stripe.refunds[0]["amount"] == 500


@pytest.mark.parametrize("payment", ["pi_theirs", "pi_invented", "ch_1"])
def test_only_the_customers_own_payment_is_found(stripe, gate, payment):
    assert refund(gate, 500, payment).status == "unresolved"
    assert stripe.keys == []


def test_the_worker_pays_a_large_refund_once_it_is_approved(stripe, gate, tmp_path):
    call = refund(gate, 15_000)
    assert (call.status, stripe.refunds) == ("pending", [])
    assert call.lookups[0].record["amount"] == 20_000
    assert "pi_1_secret_2" not in str(call.lookups)

    gate.ledger.approve(call.id, by="maria")
    run("groundcall worker refunds.py:gate --once", tmp_path)

    assert (gate.resume(call.id).status, stripe.keys) == ("ok", [call.id])


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        (error(400, "invalid_request_error", "charge_disputed"), "charge_disputed"),
        (error(402, "card_error", "expired_card"), "expired_card"),
        (error(429, "invalid_request_error", "rate_limit"), "429"),
    ],
)
def test_a_refusal_is_a_failure_that_blocks_nothing(stripe, gate, refusal, cause):
    stripe.refusal = refusal
    call = refund(gate, 500)
    assert (call.status, call.message) == ("failed", f"Stripe refused the refund ({cause}).")

    stripe.refusal = None
    assert [refund(gate, cents).status for cents in (400, 500)] == ["ok", "pending"]


@pytest.mark.parametrize(("theirs", "ours"), [("succeeded", "ok"), ("failed", "failed")])
def test_a_lost_answer_is_reconciled_and_not_sent_again(stripe, gate, theirs, ours):
    stripe.status, stripe.loses_answer = theirs, True
    call = refund(gate, 500)
    assert call.status == "unknown"
    stripe.add(100, {})  # Made in the dashboard.

    assert gate.resume(call.id).status == ours
    assert stripe.keys == [call.id]


def test_a_server_error_with_no_refund_to_be_found_blocks_the_payment(stripe, gate):
    stripe.refusal = error(500, "api_error", None)
    call = refund(gate, 500)
    stripe.refusal = None

    assert gate.resume(call.id).status == "unknown"
    assert refund(gate, 400).blocked_by == call.id
    assert stripe.refunds == []
