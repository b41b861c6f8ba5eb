"""HTTP through aiohttp, with one pool of connections for each event loop."""

import asyncio
import atexit
import functools
import io
import os
import re
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any
from urllib.parse import SplitResult, urlsplit

import aiohttp

from groundcall.models import network
from groundcall.models.failures import Failure
from groundcall.models.transport import Reply, added_headers, is_http
from groundcall.wire.base import Outgoing

MAX_CONNECTIONS = 1000
CONNECT_TIMEOUT = 10
_READ_SIZE = 16_384  # One TLS record.

_Pool = tuple[aiohttp.ClientSession, AsyncGenerator[None, None]]
_pools: dict[asyncio.AbstractEventLoop, _Pool] = {}
_inherited: list[object] = []


class DirectTransport:
    def __init__(self, url: str, headers: Mapping[str, str], *secrets: str, use_proxy: bool = True) -> None:
        self.url = url
        self._parts = parts = urlsplit(url)
        self._headers = {"content-type": "application/json", "user-agent": "groundcall", **headers}
        self._proxy = network.proxy_for(parts) if use_proxy else None
        self.secrets: tuple[str, ...] = (*secrets, *re.findall(r"//[^:]*:(.+)@", self._proxy or ""))

    @asynccontextmanager
    async def post(self, path: str, outgoing: Outgoing) -> AsyncIterator[Reply]:
        if self._proxy and not is_http(self._proxy):
            advice = "Correct HTTPS_PROXY or ALL_PROXY. For a SOCKS proxy, pass your own SDK client."
            raise Failure("cannot be reached", "the proxy's address is not an HTTP one", advice)
        body = outgoing.body
        tls = _trusted() if self._parts.scheme == "https" else True
        try:
            async with (await _session()).post(
                _url(self._parts, path),
                # aiohttp writes a file in pieces, which keeps the loop free during a large upload.
                data=body if len(body) < 2**20 else io.BytesIO(body),
                headers={**self._headers, **added_headers(self._headers, outgoing)},
                proxy=self._proxy,
                ssl=tls,
                allow_redirects=False,
            ) as response:
                yield Reply(response.status, response.headers, response.content.iter_any())
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, ConnectionResetError) as error:
            refused = isinstance(error, aiohttp.ClientConnectorError)
            raise (ConnectionError if refused else ConnectionResetError)(str(error)) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            raise ConnectionError(str(error) or type(error).__name__) from None


@functools.lru_cache(maxsize=64)
def _url(base: SplitResult, path: str) -> str:
    return base._replace(path=base.path.rstrip("/") + path).geturl()


def _trusted() -> ssl.SSLContext:
    try:
        return network.tls_context()
    except OSError as error:
        advice = "Correct SSL_CERT_FILE or SSL_CERT_DIR."
        raise Failure("cannot be reached", f"the certificates cannot be read: {error}", advice) from None


class _Connector(aiohttp.TCPConnector):
    async def connect(self, *arguments: Any, **options: Any) -> aiohttp.connector.Connection:
        connection = await super().connect(*arguments, **options)
        # asyncio takes 256 KB for each read and then shrinks it, which fragments glibc's heap without end.
        reader: Any = getattr(connection.transport, "_ssl_protocol", connection.transport)
        if hasattr(reader, "max_size"):  # Other event loops read their own way.
            reader.max_size = _READ_SIZE
        return connection

    def __del__(self, _warnings: object = None) -> None:
        """Stay silent: a pool is only abandoned when its loop is gone, or is another process's."""


async def _session() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()
    if loop not in _pools:
        for other in list(_pools):
            if other.is_closed() and (pool := _pools.pop(other, None)):
                pool[0].detach()
        session = aiohttp.ClientSession(
            connector=_Connector(limit=MAX_CONNECTIONS, socket_factory=network.kept_alive),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_TIMEOUT),
        )
        _pools[loop] = session, _close_with(loop, session)
        await anext(_pools[loop][1])
    return _pools[loop][0]


async def _close_with(
    loop: asyncio.AbstractEventLoop, session: aiohttp.ClientSession
) -> AsyncGenerator[None, None]:
    """`asyncio.run` closes unfinished generators as it ends, and offers no other such hook."""
    try:
        yield
    finally:
        _pools.pop(loop, None)
        await session.close()


@atexit.register
def _close_all() -> None:
    for loop, (session, _) in list(_pools.items()):
        with suppress(RuntimeError, TimeoutError):
            if loop.is_running():
                asyncio.run_coroutine_threadsafe(session.close(), loop).result(1)
            elif not loop.is_closed():
                loop.run_until_complete(session.close())
        session.detach()


def _disown() -> None:
    # Closing these in a child would take the parent's sockets out of the selector that both share.
    for session, closer in _pools.values():
        _inherited.append((session.connector, closer))
        session.detach()
    _pools.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)
