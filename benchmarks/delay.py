"""A loopback TCP proxy that makes a local PostgreSQL seem far away. It runs in a process of its own."""

import asyncio
import collections
import contextlib
import selectors
import statistics
import subprocess
import sys
import time
from urllib.parse import urlsplit


@contextlib.contextmanager
def delayed(url, milliseconds):
    """Gives the URL of the same database, with so much added to each round trip."""
    port = urlsplit(url).port
    command = [sys.executable, "-m", __name__, str(port), str(milliseconds / 1000)]
    # The proxy ends when its input does, so it cannot outlive this process.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as proxy:
        yield url.replace(f":{port}/", f":{int(proxy.stdout.readline())}/")


def round_trip(url):
    """The median milliseconds that `SELECT 1` really takes."""
    import psycopg

    samples = []
    with psycopg.connect(url, autocommit=True) as connection:
        for _ in range(40):
            began = time.perf_counter()
            connection.execute("SELECT 1")
            samples.append(time.perf_counter() - began)
    return 1000 * statistics.median(samples)


class Answers(asyncio.Protocol):
    """The connection to the server. What it says goes to the client at once."""

    def __init__(self, client):
        self._client = client

    def data_received(self, data):
        self._client.write(data)

    def connection_lost(self, _):
        self._client.close()


class Requests(asyncio.Protocol):
    """A client's connection. The whole delay is on this side, which halves the proxy's timers.

    Each piece has a timer of its own, so those sent together arrive together, as on a real network.
    """

    def __init__(self, port, seconds):
        self._port, self._seconds = port, seconds
        self._loop = asyncio.get_running_loop()
        self._on_their_way = collections.deque()
        self._server = None

    def connection_made(self, client):
        client.pause_reading()
        self._connecting = self._loop.create_task(self._connect(client))

    async def _connect(self, client):
        self._server, _ = await self._loop.create_connection(lambda: Answers(client), "127.0.0.1", self._port)
        client.resume_reading()

    def data_received(self, data):
        self._on_their_way.append(data)
        self._loop.call_later(self._seconds, self._deliver_oldest)

    def _deliver_oldest(self):
        self._server.write(self._on_their_way.popleft())

    def connection_lost(self, _):
        if self._server:
            self._loop.call_later(self._seconds, self._server.close)


async def serve(port, seconds):
    proxy = await asyncio.get_running_loop().create_server(lambda: Requests(port, seconds), "127.0.0.1", 0)
    print(proxy.sockets[0].getsockname()[1], flush=True)
    await asyncio.to_thread(sys.stdin.read)


def precise_loop():
    """epoll rounds each wait up to a whole millisecond, and select does not."""
    return asyncio.SelectorEventLoop(selectors.SelectSelector())


if __name__ == "__main__":
    with asyncio.Runner(loop_factory=precise_loop) as runner:
        runner.run(serve(int(sys.argv[1]), float(sys.argv[2])))
