"""A server over HTTP that turns calls away, or lists tools that are not valid."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from mcp.client.oauth import BearerAuth

from groundcall import DeclarationError, Gate, UsageError
from groundcall.integrations.mcp import Upstream

OBJECT = {"type": "object"}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "s", "version": "1"}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        method = asked["method"]
        if server.token and self.headers["Authorization"] != f"Bearer {server.token}":
            return self.answer(401, {"error": "sk_secret has expired"})
        if status := server.statuses.get(method):
            error = {"code": -32000, "message": "sk_secret may not"}
            return self.answer(status, {"jsonrpc": "2.0", "id": None, "error": error})
        if "id" not in asked:
            return self.answer(202, {})
        if method == "tools/call":
            server.ran += 1
            if server.interrupt:
                return server.interrupt(self, asked)
        results = {
            "initialize": HELLO,
            "server/discover": server.discovery,
            "tools/list": {"tools": server.tools, "ttlMs": 0, "cacheScope": "private"},
            "tools/call": {"content": [{"type": "text", "text": "Sent"}]},
        }
        return self.result(asked, {"resultType": "complete"} | results[method])

    def result(self, asked, result):
        self.answer(200, {"jsonrpc": "2.0", "id": asked["id"], "result": result})

    def answer(self, status, body, kind="application/json"):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/mcp"
        server.token, server.ran, server.interrupt, server.discovery = None, 0, None, {}
        server.statuses = {"server/discover": 403}
        server.tools = [{"name": "send", "inputSchema": OBJECT}]
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def gate_of(upstream):
    return Gate([upstream.tool("send", effect="write", repeatable=True)])


@pytest.mark.parametrize(("status", "told"), [(401, "credentials"), (403, "allow"), (429, "too many")])
@pytest.mark.parametrize("method", ["tools/call", "initialize"])
def test_a_write_that_is_turned_away_failed_and_can_be_tried_again(server, caplog, status, told, method):
    with Upstream(server.url) as upstream:
        gate = gate_of(upstream)
        if method == "initialize":
            upstream.close()
        server.statuses[method] = status
        refused = gate.call("send", {})
        del server.statuses[method]
        assert (refused.status, gate.call("send", {}).status, server.ran) == ("failed", "ok", 1)
    assert told in refused.reply
    assert f"answered {status}" in caplog.text
    assert "sk_secret" not in refused.reply + caplog.text


@pytest.mark.parametrize("status", [408, 500, 502, 504])
def test_any_other_error_leaves_a_write_in_doubt(server, status):
    server.statuses["tools/call"] = status
    with Upstream(server.url) as upstream:
        assert gate_of(upstream).call("send", {}).status == "unknown"


def test_a_write_whose_stream_cannot_be_resumed_is_in_doubt(server):
    def start_and_go_away(handler, asked):
        server.shutdown()
        server.socket.close()
        handler.answer(200, "id: 1\nretry: 1\ndata:\n\n", "text/event-stream")

    server.interrupt = start_and_go_away
    with Upstream(server.url) as upstream:
        assert (gate_of(upstream).call("send", {}).status, server.ran) == ("unknown", 1)


def test_a_write_that_is_turned_away_in_its_second_round_is_in_doubt(server):
    def pause(handler, asked):
        server.statuses["tools/call"] = 429
        handler.result(asked, {"resultType": "input_required", "requestState": "half done"})

    server.statuses, server.interrupt = {}, pause
    server.discovery = {
        "supportedVersions": ["2026-07-28"],
        "capabilities": {},
        "ttlMs": 0,
        "cacheScope": "private",
    }
    with Upstream(server.url) as upstream:
        assert (gate_of(upstream).call("send", {}).status, server.ran) == ("unknown", 1)
    assert server.statuses == {"tools/call": 429}


def test_auth_renews_a_token_and_the_write_runs_once(server):
    tokens = ["first", "second"]

    async def current():
        return tokens[0]

    async def renew(rejected):
        tokens[0] = tokens[-1]

    server.token = "first"
    with Upstream(server.url, auth=BearerAuth(current, on_unauthorized=renew)) as upstream:
        gate = gate_of(upstream)
        server.token = "second"
        assert gate.call("send", {}).status == "ok"
        server.token = "revoked"
        assert (gate.call("send", {}).status, server.ran) == ("failed", 1)


def test_a_server_that_wants_credentials_says_so_at_the_start(server):
    server.token = "first"
    with Upstream(server.url) as upstream, pytest.raises(UsageError, match="401 Unauthorized"):
        upstream.names()
    with pytest.raises(DeclarationError, match="env="):
        Upstream(["shop-mcp"], auth=BearerAuth("first"))


def test_a_tool_that_is_not_valid_costs_no_other(server, caplog):
    server.tools += [
        {"name": "untyped", "inputSchema": {"properties": {"note": {"type": "string"}}, "required": None}},
        {"name": "odd_output", "inputSchema": OBJECT, "outputSchema": {"type": "array"}, "icons": 3},
        {"name": "of_a_list", "inputSchema": {"type": "array"}},
        {"name": "no_schema"},
        None,
    ]
    with Upstream(server.url) as upstream:
        tools = upstream.tools({"send": "read", "untyped": "read", "odd_output": "read", "no_schema": None})
        assert [Gate(tools).call(tool.name, {}).result for tool in tools] == ["Sent"] * 3
        with pytest.raises(DeclarationError, match=r"inputSchema\.type is not valid"):
            upstream.tool("of_a_list")
    assert "'no_schema'" in caplog.text
