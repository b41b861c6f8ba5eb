"""Errors as real clients raise them, and the credentials that they quote."""

import dataclasses
import json
import urllib.request

import httpx
import pytest
import requests
import stripe

from groundcall import Gate, Revealed, ToolError, tool
from groundcall.results import as_json, read_result, without_credentials

CLIENTS = {
    "httpx": lambda url: httpx.get(url, trust_env=False).raise_for_status(),
    "requests": lambda url: requests.get(url, timeout=30).raise_for_status(),
    "urllib": urllib.request.urlopen,
}


def called(function, effect="write", **options):
    return Gate([tool(function, name="pay", effect=effect, **options)]).call("pay")


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("code", "expected"), [(402, "failed"), (409, "unknown"), (500, "unknown"), (521, "unknown")]
)
def test_a_caught_error_goes_by_its_status_however_it_is_carried(service, client, code, expected):
    with pytest.raises((OSError, httpx.HTTPError)) as caught:
        CLIENTS[client](service.url(code))
    error = caught.value

    for result in (
        {"error": error},
        {"error": str(error)},
        f"Error: {error}",
        {"ok": False, "why": str(error)},
    ):
        call = called(returning(result))
        assert call.status == expected, result
        assert "hunter2" not in call.reply + call.message
    assert read_result(str(error), is_write=True).status == "unknown"


def returning(result):
    return lambda: result


def test_stripes_errors():
    declined = stripe.CardError(
        "No.", None, "expired", http_status=402, json_body={"error": {"type": "card_error"}}
    )
    broke = stripe.APIError("No.", http_status=500, json_body={"error": {"type": "api_error"}})

    for error, expected in ((declined, "failed"), (broke, "unknown")):
        for result in ({"error": error}, {"error": error.error}, error.json_body):
            assert called(returning(result)).status == expected
        assert called(returning(error.error)).status == "unknown"
    assert called(returning({"error": stripe.APIConnectionError("No.")})).status == "unknown"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("for url 'https://h/p?page=2&apiKey=abc&sig=d'", "for url 'https://h/p?page=2&apiKey=***&sig=***'"),
        ("postgresql://admin:p@ss@db/shop", "postgresql://***@db/shop"),
        ("sent Bearer abc.123 and sk_live_4eC39H", "sent Bearer *** and ***"),
        (
            "{'X-Api-Key': 'a b', 'Accept': 'x'} password=abc port=1",
            "{'X-Api-Key': '***', 'Accept': 'x'} password=*** port=1",
        ),
        ("Authorization: Basic YTpi", "Authorization: Basic ***"),
        ("Bearer token is missing for task_123456, ana@example.com, https://h/?page_token=a", None),
    ],
)
def test_credentials_in_an_errors_text(text, expected):
    assert without_credentials(text) == (expected or text)


def test_no_way_of_reporting_an_error_shows_its_credentials():
    text = "No access to https://h/p?token=hunter2"

    def refuse():
        raise ToolError(text)

    results = (
        {"success": False, "why": [text]},
        ToolError(text),
        {"id": 1, "warnings": [text]},
        f"Error: {text}",
    )
    calls = [called(returning(result)) for result in results]
    calls += [called(refuse), called(returning(1), check=refuse), called(returning(1), check=returning(text))]

    for call in calls:
        assert "token=***" in call.reply
        assert "hunter2" not in call.reply + call.message


def test_an_authors_data_loses_only_unmistakable_credentials():
    kept = {"token": "t", "page_token": "p", "hash": "h", "api_key_id": "k", "has_password": True}
    kept |= {"authorization": {"id": "auth_1"}, "link": "https://h/f?signature=s"}
    names = "client_secret stripeApiKey password Authorization Cookie access_token refresh_token private_key"
    data = {"rows": [kept | dict.fromkeys(names.split(), "hunter2")]}
    login = dataclasses.make_dataclass("Login", ["user", "password"])("ana", "hunter2")

    assert json.loads(as_json(data)) == {"rows": [kept]}
    assert json.loads(as_json(login)) == {"user": "ana"}
    for text in (json.dumps(data, indent=1), str(data), json.dumps(data).encode()):
        assert json.loads(json.loads(as_json(text))) == {"rows": [kept]}
    assert json.loads(as_json(json.dumps(kept, indent=1))) == json.dumps(kept, indent=1)


def test_a_credential_can_be_revealed():
    for result in ({"api_key": Revealed("k")}, Revealed({"api_key": "k"})):
        assert json.loads(called(returning(result)).reply) == {"status": "ok", "result": {"api_key": "k"}}
    assert called(returning(Revealed({"status": "declined"}))).status == "failed"
