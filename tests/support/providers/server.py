"""The HTTP side: one thread for each connection, on a free loopback port."""

import itertools
import json
import socket
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.providers import contents, hosts, replies, rules
from tests.support.providers.steps import Verbatim, error, say

KEY = "sk-loopback-0123456789"
FORMATS = ("responses", "chat", "anthropic")
PATHS = {"/responses": "responses", "/chat/completions": "chat", "/v1/messages": "anthropic"}


@dataclass
class Received:
    format: str
    path: str
    headers: dict
    body: dict

    @property
    def history(self):
        items = self.body["input" if self.format == "responses" else "messages"]
        return [{"role": "user", "content": items}] if isinstance(items, str) else items

    @property
    def tools(self):
        """Flat definitions, each with a `name`, whatever the format and wherever they are declared."""
        added = [t for item in self.history if item.get("type") == "additional_tools" for t in item["tools"]]
        return [tool.get("function", tool) for tool in [*(self.body.get("tools") or []), *added]]

    @property
    def user_texts(self):
        users = [item for item in self.history if item.get("role") == "user"]
        return [block["text"] for item in users for block in rules.blocks_of(item) if "text" in block]

    @property
    def results(self):
        """The text of every tool result so far."""
        if self.format == "responses":
            found = [item["output"] for item in self.history if item.get("type") == "function_call_output"]
        elif self.format == "chat":
            found = [item["content"] for item in self.history if item["role"] == "tool"]
        else:
            blocks = [block for item in self.history for block in rules.blocks_of(item)]
            found = [block["content"] for block in blocks if block["type"] == "tool_result"]
        return [each if isinstance(each, str) else "".join(p.get("text", "") for p in each) for each in found]

    @property
    def files(self):
        """The media type and bytes of each image and file that is sent inline, also in a result."""
        return list(contents.files_in(self.history))

    @property
    def tokens(self):
        return len(json.dumps(self.body, ensure_ascii=False)) // 4


class ProviderServer(ThreadingHTTPServer):
    """Any model name is known, unless it starts with `no-such`.

    With `reasoning`, each turn carries the format's signed reasoning, and a request must bring it back.
    `context` is the most tokens that a request may have, at four characters each (see `Received.tokens`).
    A request that has the text `filtered` is refused as Azure's content filter does.
    `like` names a host in `hosts.py`, whose own ways are added.
    `key=None` lets anybody in. `keep` bounds the requests that are remembered.
    """

    request_queue_size = 2048

    def __init__(
        self, script=(), *, reasoning=False, key=KEY, keep=None, context=None, filtered=None, like=None
    ):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script = script if callable(script) else list(script)
        self.reasoning, self.key = reasoning, key
        self.context, self.filtered, self.like = context, filtered, like
        self.requests = [] if keep is None else deque(maxlen=keep)
        self.refused = []
        self.connections = 0
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.stopping = threading.Event()
        self.sockets = set()
        self.numbers = itertools.count(1)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.stopping.set()
        self.shutdown()
        for connection in list(self.sockets):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()

    def base_url(self, format):
        return self.url if format == "anthropic" else f"{self.url}/v1"

    @property
    def env(self):
        """The variables that point groundcall's model strings, and both SDKs, at this server."""
        keys = dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY"], self.key or KEY)
        return keys | {"OPENAI_BASE_URL": f"{self.url}/v1", "ANTHROPIC_BASE_URL": self.url}

    def model(self, format="responses", name="test-model", **options):
        from groundcall.models import AnthropicMessages, OpenAIChat, OpenAIResponses

        kind = {"responses": OpenAIResponses, "chat": OpenAIChat, "anthropic": AnthropicMessages}[format]
        if "client" not in options:
            options = {"base_url": self.base_url(format), "api_key": self.key} | options
        return kind(name, **options)

    def step_for(self, request):
        self.requests.append(request)
        if step := self.refusal_of(request):
            self.refused.append(json.loads(step.body)["error"]["message"])
            return step
        if callable(self.script):
            step = self.script(request)
        else:
            step = self.script.pop(0) if self.script else error(400, "The script has no more steps.")
        return hosts.answered(self.like, request, say(step) if isinstance(step, str) else step)

    def refusal_of(self, request):
        names = ("authorization", "x-api-key" if request.format == "anthropic" else "api-key")
        given = [request.headers.get(name, "").removeprefix("Bearer ") for name in names]
        if self.key and self.key not in given:
            return error(401, f"Incorrect API key provided: {max(given)}", code="invalid_api_key")
        if request.body.get("model", "no-such").startswith("no-such"):
            return error(
                404, f"The model {request.body.get('model')} does not exist.", code="model_not_found"
            )
        if refusal := hosts.refusal_of(self.like, request):
            return refusal
        try:
            fault = next(rules.faults(request, self.reasoning), None)
            if not fault:
                return contents.refusal_of(request, self.context, self.filtered)
        except (KeyError, TypeError, AttributeError) as cause:
            fault = f"malformed request: {cause!r}"
        return error(400, fault, code="invalid_request_error")

    def process_request(self, request, client_address):
        self.connections += 1
        self.sockets.add(request)
        super().process_request(request, client_address)

    def close_request(self, request):
        self.sockets.discard(request)
        super().close_request(request)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # Clients hang up on purpose.
            super().handle_error(request, client_address)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        format = next((name for end, name in PATHS.items() if urlsplit(self.path).path.endswith(end)), None)
        if format is None:
            self.send(error(404, f"Unknown path {self.path}."))
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        step = self.server.step_for(Received(format, self.path, headers, body))
        self.server.stopping.wait(step.delay)
        if isinstance(step, Verbatim):
            self.send(step)
            return
        render = getattr(replies, format)
        reply, events, ending = render(step, body, next(self.server.numbers), self.server.reasoning)
        if body.get("stream"):
            self.stream(list(events)[:-ending] if step.broken else events, step.broken)
        else:
            whole = Verbatim(json.dumps(reply).encode(), headers={"content-type": "application/json"})
            self.send(whole, short=bool(step.broken))

    def start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def send(self, step, short=False):
        self.close_connection |= short or step.body is None
        if step.body is not None:
            self.start(step.status, step.headers | {"content-length": len(step.body)})
            self.wfile.write(step.body[:-10] if short else step.body)

    def stream(self, events, broken):
        self.start(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        if broken == "error":
            events.append({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}})
        for data in map(encode_event, events):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(data), data))
        if broken == "dropped":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")


def encode_event(event):
    if isinstance(event, str):
        return f"data: {event}\n\n".encode()
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()
