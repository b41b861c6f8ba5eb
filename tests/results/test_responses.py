"""Real clients against a server on loopback, through the gate."""

import json
import urllib.error
import urllib.request

import aiohttp
import httpx
import pytest
import requests
import stripe
import urllib3
from starlette.responses import JSONResponse, Response, StreamingResponse

from groundcall import Gate, tool
from groundcall.results import as_json, read_result

KEY = {"Authorization": "Bearer hunter2"}


def with_httpx(url):
    return httpx.post(url, headers=KEY, trust_env=False)


def with_httpx_streamed(url):
    client = httpx.Client(trust_env=False)
    return client.send(client.build_request("POST", url, headers=KEY), stream=True)


async def with_httpx_async(url):
    async with httpx.AsyncClient(trust_env=False) as client:
        return await client.post(url, headers=KEY)


async def with_httpx_async_streamed(url):
    client = httpx.AsyncClient(trust_env=False)
    return await client.send(client.build_request("POST", url, headers=KEY), stream=True)


def with_requests(url):
    return requests.post(url, headers=KEY)


def with_requests_streamed(url):
    return requests.post(url, headers=KEY, stream=True)


async def with_aiohttp(url):
    async with aiohttp.ClientSession() as session, session.post(url, headers=KEY) as response:
        await response.read()
        return response


def with_urllib3(url):
    return urllib3.request("POST", url, headers=KEY)


def with_urllib3_streamed(url):
    return urllib3.request("POST", url, headers=KEY, preload_content=False)


CLIENTS = [value for name, value in list(globals().items()) if name.startswith("with_")]


def called(function, effect="write"):
    return Gate([tool(function, name="send", description="Send.", effect=effect)]).call("send")


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("status", "body", "write", "read"),
    [
        (201, {"id": "tr_4"}, "ok", "ok"),
        (200, {"ok": False, "error": "channel_not_found"}, "failed", "failed"),
        (200, {"id": "tr_4", "status": "declined"}, "failed", "ok"),
        (422, {"errors": [{"field": "amount"}], "docs": "x"}, "failed", "failed"),
        (400, {"success": True}, "unknown", "failed"),
        (409, {"error": "in progress"}, "unknown", "failed"),
        (503, {"error": "busy"}, "unknown", "failed"),
    ],
)
def test_a_response_is_its_status_and_body(service, client, status, body, write, read):
    url = service.url(status, json.dumps(body))

    as_write, as_read = called(lambda: client(url)), called(lambda: client(url), "read")

    assert (as_write.status, as_read.status) == (write, read)
    assert json.loads(as_read.result_json) == {"status": status, "body": body}
    assert "hunter2" not in as_write.reply + as_read.reply


@pytest.mark.parametrize("client", CLIENTS)
def test_an_empty_body_a_text_and_a_file(service, client):
    def body_of(url):
        call = called(lambda: client(url))
        assert call.status == "ok"
        return json.loads(call.result_json)["body"]

    assert body_of(service.url(204)) == ""
    assert body_of(service.url(200, "Saved", type="text/plain")) == "Saved"
    assert body_of(service.url(200, "%PDF", type="application/pdf")) == "<application/pdf, not read>"


def test_urllib_gives_its_body_once_and_it_is_both_read_and_stored(service):
    call = called(lambda: urllib.request.urlopen(service.url(200, '{"error": "No funds."}')))

    assert (call.status, call.message) == ("failed", "No funds.")
    assert json.loads(call.result_json) == {"status": 200, "body": {"error": "No funds."}}


def test_urllibs_error_is_an_exception_and_only_named(service):
    with pytest.raises(urllib.error.HTTPError) as caught:
        urllib.request.urlopen(service.url(502))

    assert read_result(caught.value, is_write=True).status == "unknown"
    assert as_json(caught.value) == '"HTTPError"'


async def test_an_open_async_response_is_read_before_it_is_judged(service):
    async with aiohttp.ClientSession() as session:
        send = tool(lambda: session.post(service.url(200, '{"ok": false}')), name="send", effect="write")

        assert (await Gate([send]).acall("send")).status == "failed"


@pytest.mark.parametrize(
    ("status", "media_type", "expected"),
    [(200, "application/json", "unknown"), (200, "text/plain", "ok"), (402, "application/json", "failed")],
)
def test_a_body_that_was_closed_unread(service, status, media_type, expected):
    url = service.url(status, '{"ok": false}', type=media_type)

    def by_httpx():
        with httpx.stream("POST", url, trust_env=False) as response:
            return response

    def by_urllib():
        with urllib.request.urlopen(url) as response:
            return response

    async def by_aiohttp():
        async with aiohttp.ClientSession() as session, session.post(url) as response:
            return response

    for function in [by_httpx, by_aiohttp, *([by_urllib] if status == 200 else [])]:
        assert called(function).status == expected, function


def test_a_refusal_after_a_redirect_says_nothing_of_the_first_request(service):
    url = service.url(303, location=service.url(404))

    assert called(lambda: requests.post(url)).status == "unknown"
    assert called(lambda: with_httpx(url)).status == "unknown"


def test_a_response_inside_a_result(service):
    call = called(lambda: {"id": "tr_4", "sent": with_requests(service.url(402, "{}"))}, "read")

    assert call.status == "failed"
    assert json.loads(call.result_json) == {"id": "tr_4", "sent": {"status": 402, "body": {}}}
    assert called(lambda: {"id": "tr_4", "sent": with_httpx(service.url(402))}).status == "unknown"
    assert called(lambda: {"id": "tr_4", "sent": with_httpx(service.url(200))}).status == "ok"


@pytest.mark.parametrize(
    ("response", "status", "body"),
    [
        (JSONResponse({"id": 4}, headers=KEY), "ok", {"id": 4}),
        (JSONResponse({"detail": "No."}, 403), "failed", {"detail": "No."}),
        (Response(status_code=500), "unknown", ""),
        (StreamingResponse(iter([b"a"])), "ok", "<a body, not read>"),
    ],
)
def test_a_web_frameworks_response(response, status, body):
    assert read_result(response, is_write=True).status == status
    assert json.loads(as_json(response)) == {"status": response.status_code, "body": body}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"status": "succeeded"}, "ok"),
        ({"status": "processing"}, "ok"),
        ({"status": "requires_capture"}, "ok"),
        ({"status": "canceled"}, "ok"),
        ({"status": "requires_action"}, "unknown"),
        ({"status": "requires_payment_method"}, "unknown"),
        ({"status": "requires_payment_method", "last_payment_error": {"message": "Declined."}}, "failed"),
        ({"object": "refund", "status": "pending"}, "ok"),
        ({"object": "refund", "status": "failed", "failure_reason": "lost_or_stolen_card"}, "failed"),
    ],
)
def test_a_stripe_object(service, fields, expected):
    shown = {"id": "pi_1", "object": "payment_intent", "metadata": {"status": "failed"}, **fields}
    service.next_body = json.dumps(shown | {"client_secret": "pi_1_secret_hunter2"})
    client = stripe.StripeClient("sk_test_hunter2", base_addresses={"api": service.base})

    def pay():
        return client.v1.payment_intents.create({"amount": 500, "currency": "usd"})

    read = called(pay, "read")

    assert called(pay).status == expected
    assert (read.status, json.loads(read.result_json)) == ("ok", shown)
