import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest


class Service(ThreadingHTTPServer):
    """Answers as the query says, or else with `next_body`."""

    next_body = "{}"

    @property
    def base(self):
        return f"http://127.0.0.1:{self.server_port}"

    def url(self, status, body="", **headers):
        return f"{self.base}/?{urlencode({'status': status, 'body': body, 'key': 'hunter2', **headers})}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        query = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True))
        body = query.get("body", self.server.next_body).encode()
        self.send_response(int(query.get("status", 200)))
        self.send_header("Content-Type", query.get("type", "application/json"))
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Set-Cookie", "sid=hunter2")
        if "location" in query:
            self.send_header("Location", query["location"])
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def service():
    with Service(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server
        server.shutdown()
