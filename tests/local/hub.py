"""A Hugging Face hub on loopback, which can break a download."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

REVISION = "a" * 40


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repositories = {}
        self.sent = 0
        self.budget = None
        """Bytes to send before every further download breaks off."""
        self.honours_ranges = True
        self.damages = False
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        parts = self.path.partition("?")[0].strip("/").split("/")
        listing = parts[0] == "api"
        name = "/".join(parts[2:4] if listing else parts[:2])
        files = self.server.repositories.get(name)
        if files is None:
            self._head(404, 0, {"x-error-code": "RepoNotFound"})
        elif listing:
            body = json.dumps({"id": name, "sha": REVISION, "siblings": [{"rfilename": n} for n in files]})
            self._head(200, len(body), {})
            self.wfile.write(body.encode())
        else:
            self._file(files["/".join(parts[4:])])

    do_HEAD = do_GET

    def _file(self, data):
        hub = self.server
        large = len(data) > 10_000
        digest = hashlib.sha256(data) if large else hashlib.sha1(b"blob %d\0%b" % (len(data), data))
        start = int(self.headers.get("range", "bytes=0-")[6:-1]) if hub.honours_ranges else 0
        self._head(
            206 if start else 200, len(data) - start, {"etag": digest.hexdigest(), "x-repo-commit": REVISION}
        )
        if self.command == "GET":
            body = (data[:-1] + b"?" if hub.damages else data)[start:]
            body = body if hub.budget is None else body[: hub.budget - hub.sent]
            hub.sent += len(body)
            self.wfile.write(body)

    def _head(self, status, length, headers):
        self.send_response(status)
        for name, value in {"content-length": length, **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
