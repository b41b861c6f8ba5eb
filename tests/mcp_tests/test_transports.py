"""`groundcall mcp serve` as a real process, over stdio and over HTTP on loopback."""

import json
import re
import subprocess

import httpx2
import pytest

from groundcall import UsageError
from groundcall.integrations.mcp import http_app
from tests.mcp_tests.clients import (
    GROUNDCALL,
    NO,
    YES,
    User,
    effects,
    environment,
    listening,
    over_http,
    over_stdio,
    reply,
)
from tests.support.shop import ANN, Shop

APP = "tests.mcp_tests.app"
AS_ANN = ["serve", f"{APP}:gate", "--scope", "customer_id=c_ann"]
HTTP = ["--http", "--port", "0"]
REFUND = {"order": "ord_1001", "amount": 10}
HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    },
}
ACCEPT = {"Accept": "application/json, text/event-stream"}


def run(folder, *arguments, text="", **variables):
    options = {"cwd": folder, "env": environment(**variables), "capture_output": True, "text": True}
    return subprocess.run([*GROUNDCALL, *arguments], input=text, timeout=60, **options)


async def shop_around(client, user, order):
    refund = REFUND | {"order": order}
    assert (await reply(client, "refund_order", order="ord_2001", amount=10))["status"] == "unresolved"
    assert (await reply(client, "refund_order", **refund))["result"] == {"refunded": order}
    assert (await reply(client, "refund_order", **refund))["status"] == "duplicate"
    assert [question.split(":")[0] for question in user.asked] == [
        "Please confirm",
        "This was already done, so I have not done it again",
    ]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_stdio(tmp_path, mode):
    user = User(YES, NO)
    async with over_stdio(tmp_path, *AS_ANN, mode=mode, elicitation_callback=user) as client:
        await shop_around(client, user, "ord_1001")
    assert effects(tmp_path) == ["ord_1001 10"]


async def test_http(tmp_path):
    with listening(tmp_path, [*GROUNDCALL, *AS_ANN, *HTTP]) as url:
        for mode, order in (("auto", "ord_1001"), ("legacy", "ord_1002")):
            user = User(YES, NO)
            async with over_http(url, mode=mode, elicitation_callback=user) as client:
                await shop_around(client, user, order)
        async with httpx2.AsyncClient(headers=ACCEPT) as http:
            for headers, status in (
                ({}, 200),
                ({"Host": "evil.test"}, 421),
                ({"Origin": "https://evil.test"}, 403),
            ):
                assert (await http.post(url, json=HELLO, headers=headers)).status_code == status
    assert effects(tmp_path) == ["ord_1001 10", "ord_1002 10"]


async def test_a_new_process_remembers_receipts_and_holds_and_the_operator_can_confirm(tmp_path):
    other = {"order": "ord_1002", "amount": 5}
    async with over_stdio(tmp_path, *AS_ANN) as client:
        await reply(client, "refund_order", **REFUND)
    async with over_stdio(tmp_path, *AS_ANN) as client:
        assert (await reply(client, "refund_order", **REFUND))["status"] == "duplicate"
        await reply(client, "get_order", order="ord_1")
    async with over_stdio(tmp_path, "serve", f"{APP}:agent", "--scope", json.dumps(ANN)) as client:
        held = re.search(r"call_\w+", (await reply(client, "refund_order", **other))["message"])[0]
        assert effects(tmp_path) == ["ord_1001 10"]
        assert "ord_1002" in run(tmp_path, "confirm", held, "--ledger", "ledger.db").stdout
        assert (await reply(client, "refund_order", **other))["status"] == "ok"


def test_printing_never_reaches_the_wire(tmp_path):
    call = {"jsonrpc": "2.0", "id": 2, "method": "tools/call"}
    call["params"] = {"name": "refund_order", "arguments": REFUND}
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(
        [*GROUNDCALL, *AS_ANN], cwd=tmp_path, env=environment(), text=True, **pipes
    ) as server:
        for message in (HELLO, {"jsonrpc": "2.0", "method": "notifications/initialized"}, call):
            print(json.dumps(message), file=server.stdin, flush=True)
        assert [json.loads(server.stdout.readline())["id"] for _ in range(2)] == [1, 2]
        rest, log = server.communicate()
    assert (rest, server.returncode) == ("", 0)
    assert {"importing", "paying", "a child prints too"} <= set(log.splitlines())


async def test_each_token_has_its_own_scope(tmp_path):
    with listening(
        tmp_path, [*GROUNDCALL, "serve", f"{APP}:gate", *HTTP, "--auth", f"{APP}:authenticate"]
    ) as url:
        for token, mode, status in (("ann-token", "auto", "ok"), ("bob-token", "legacy", "unresolved")):
            async with over_http(url, token, mode=mode) as client:
                assert (await reply(client, "refund_order", **REFUND))["status"] == status
        async with httpx2.AsyncClient(headers=ACCEPT) as http:
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                assert (await http.post(url, json=HELLO, headers=headers)).status_code == 401


async def status_of(app, token=None, host="localhost", client="127.0.0.1"):
    """Straight into the app, with no socket."""
    headers = ACCEPT | ({"Authorization": f"Bearer {token}"} if token else {})
    transport = httpx2.ASGITransport(app, client=(client, 1))
    async with app.router.lifespan_context(app), httpx2.AsyncClient(transport=transport) as http:
        return (await http.post(f"http://{host}/mcp", json=HELLO, headers=headers)).status_code


async def test_who_is_let_in(tmp_path):
    gate, secret = Shop(tmp_path / "ledger.db").gate, "s" * 32
    assert await status_of(http_app(gate), client="192.0.2.1") == 403
    for token, host, status in (
        (secret, "mcp.test", 200),
        ("wrong", "mcp.test", 401),
        (secret, "b.test", 421),
    ):
        assert (
            await status_of(http_app(gate, token=secret, hosts=["mcp.test"]), token, host, "192.0.2.1")
            == status
        )
    scopes = {"ours": {"tenant": "a", "user": 1}, "theirs": {"tenant": "b"}, "empty": {}}
    for token, status in (("ours", 200), ("theirs", 401), ("empty", 401), ("raises", 401)):
        app = http_app(gate, scope={"tenant": "a"}, authenticate=scopes.__getitem__)
        assert await status_of(app, token) == status
    for options in ({"hosts": ["mcp.test"]}, {"token": ""}, {"token": "short"}):
        with pytest.raises(UsageError):
            http_app(gate, **options)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        # The target does not exist, so nothing could listen even if the guard were gone.
        (["absent:gate", "--http", "--host", "0.0.0.0"], "Set GROUNDCALL_MCP_TOKEN, or pass --auth"),
        (["absent:gate", "--http", "--allow-host", "mcp.test"], "Set GROUNDCALL_MCP_TOKEN, or pass --auth"),
        ([f"{APP}:gate", "--auth", f"{APP}:authenticate"], "Add --http"),
        ([f"{APP}:forgetful"], "is in memory"),
    ],
)
def test_unsafe_starts_are_refused(tmp_path, arguments, cause):
    ended = run(tmp_path, "serve", *arguments)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert cause in ended.stderr
    assert "Traceback" not in ended.stderr
