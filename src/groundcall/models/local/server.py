"""One llama.cpp server for each model in use, in a child process that ends with this one.

A process of its own keeps llama.cpp's log off the terminal, and its aborts away from the application.
"""

import atexit
import json
import os
import secrets
import subprocess
import sys
import tempfile
import threading
import urllib.request
from contextlib import suppress
from pathlib import Path
from typing import IO, cast

from groundcall.core.errors import ModelError

_HERE = Path(__file__).parent
_SMOLLM2_MARK = b"named SmolLM, trained by Hugging Face"
"""From its stock chat template, which stands in the first megabytes of a GGUF file."""

_servers: dict[tuple[Path, int, str], "Server"] = {}
_starting = threading.Lock()


class Server:
    def __init__(self, path: Path, context: int, template: str) -> None:
        self.key = secrets.token_urlsafe(24)
        settings = {"path": str(path), "context": context, "key": self.key}
        settings["template"] = template or _template_for(path)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the server)
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(_HERE / "serve.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            # Threads that spin while they wait make it many times slower on a busy machine.
            env={"OMP_WAIT_POLICY": "passive", **os.environ},
        )
        self._owner = os.getpid()
        self._pipes = stdin, stdout = (
            cast(IO[bytes], self._process.stdin),
            cast(IO[bytes], self._process.stdout),
        )
        try:
            stdin.write(json.dumps(settings).encode() + b"\n")
            self.url = stdout.readline().decode().strip()
            self.takes_tools = self._takes_tools()
        except (OSError, ValueError):
            complaint = self._complaint()
            self.stop()
            raise ModelError(
                f"llama.cpp cannot serve {path}: {complaint}. Check that it is whole and fits in memory."
            ) from None

    def _takes_tools(self) -> bool:
        request = urllib.request.Request(f"{self.url}/props", headers={"authorization": f"Bearer {self.key}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60) as reply:
            return bool(json.load(reply).get("chat_template_caps", {}).get("supports_tools", True))

    @property
    def alive(self) -> bool:
        # In a forked process, the server is the parent's to watch and to stop.
        return self._owner == os.getpid() and self._process.poll() is None

    def has_died(self) -> bool:
        """After a failed request. A dying process closes its sockets a moment before it ends."""
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(0.2)
        return not self.alive

    def _complaint(self) -> str:
        """The first error in the log, which names the cause; or else its last line."""
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines() or [
            "it stopped without a word"
        ]
        return next((line.partition(" E ")[2] for line in lines if " E " in line), lines[-1])[:300].rstrip(
            "."
        )

    def stop(self) -> None:
        if self.alive:
            self._process.kill()
            self._process.wait()
        for file in (*self._pipes, self._log):
            with suppress(OSError):
                file.close()


def serving(path: Path, context: int, template: str) -> Server:
    """The running server for these settings. One that has died is replaced."""
    key = path, context, template
    with _starting:
        if key in _servers and not _servers[key].alive:
            _servers.pop(key).stop()
        if key not in _servers:
            _servers[key] = Server(*key)
        return _servers[key]


def _template_for(path: Path) -> str:
    with path.open("rb") as file:
        is_smollm2 = _SMOLLM2_MARK in file.read(2**23)
    return (_HERE / "smollm2.jinja").read_text(encoding="utf-8") if is_smollm2 else ""


@atexit.register
def _stop_all() -> None:
    for server in list(_servers.values()):
        server.stop()
