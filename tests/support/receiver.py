"""An HTTP server on loopback that keeps what is posted to it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Post(NamedTuple):
    path: str
    headers: dict
    body: bytes


class Receiver(ThreadingHTTPServer):
    """`answer(post)` gives a status and a body. A redirect leads to another path of this server."""

    def __init__(self, answer=lambda post: (200, {})):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.answer, self.posts = f"http://127.0.0.1:{self.server_port}", answer, []
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        post = Post(self.path, dict(self.headers), self.rfile.read(int(self.headers["Content-Length"])))
        self.server.posts.append(post)
        status, body = self.server.answer(post)
        self.send_response(status)
        self.send_header("Location", "/moved")
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass
