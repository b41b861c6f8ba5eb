"""One connection to another MCP server, made again whenever it is lost."""

import asyncio
import atexit
import contextlib
import sys
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
from mcp import Client, ConnectionClosedError, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.oauth import OAuthError
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import SessionNotFoundError

from groundcall.core.blocking import after_fork
from groundcall.core.errors import DeclarationError, ToolError, UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.core.log import log
from groundcall.integrations.mcp import refusals
from groundcall.integrations.mcp.listing import Listing

T = TypeVar("T")

MAX_TOOLS = 10_000
MAX_REPLY = 32_000_000
_NOT_STARTED = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND, types.MISSING_REQUIRED_CLIENT_CAPABILITY)


@dataclass(slots=True)
class _Link:
    ready: asyncio.Future[Client]
    ending: asyncio.Event = field(default_factory=asyncio.Event)
    has_exited: Callable[[], bool] = lambda: False


class Connection:
    """It lives on a loop of its own, because its callers come from any thread and any loop."""

    def __init__(
        self,
        server: StdioServerParameters | str,
        *,
        headers: Mapping[str, str],
        auth: httpx2.Auth | None,
        timeout: float,
    ) -> None:
        self._server, self._headers, self._auth, self.timeout = server, dict(headers), auth, timeout
        # The rest of a command line or a URL may hold a secret.
        self.name = _host(server) if isinstance(server, str) else server.command
        self.listing = Listing(self.name)
        self._reset()
        after_fork(self._reset)

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._link: _Link | None = None
        self._holders: set[asyncio.Task[None]] = set()

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_run, args=[self._loop], name="groundcall-mcp", daemon=True).start()
                atexit.register(self.close)
            return asyncio.run_coroutine_threadsafe(work, self._loop)

    def close(self) -> None:
        with self._lock:
            if loop := self._loop:
                asyncio.run_coroutine_threadsafe(self._end(), loop).result()
                loop.call_soon_threadsafe(loop.stop)
                self._loop = None
                atexit.unregister(self.close)

    async def _end(self) -> None:
        if link := self._link:
            link.ending.set()
            if not link.ready.done():
                for holder in self._holders:
                    holder.cancel()
        await asyncio.gather(*self._holders, return_exceptions=True)
        # Calls in flight have just been told, and their callers must hear of it before the loop stops.
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(others, timeout=5)

    async def list_tools(self) -> list[types.Tool]:
        client = await asyncio.shield(self._current().ready)
        tools: list[types.Tool] = []
        cursor = None
        try:
            async with asyncio.timeout(self.timeout):
                while len(tools) <= MAX_TOOLS:
                    page = await client.list_tools(cursor=cursor)
                    tools += page.tools
                    if (cursor := page.next_cursor) is None:  # An empty cursor is a cursor.
                        return tools
        except (MCPError, OAuthError, TimeoutError, ValueError) as error:
            raise self._failure(error) from error
        raise UsageError(
            f"The MCP server {self.name} lists more than {MAX_TOOLS:,} tools. Offer fewer there."
        )

    async def call(self, name: str, arguments: JsonObject, timeout: float | None) -> types.CallToolResult:
        """Raises `ToolError` only where the tool cannot have started. Anything else leaves that open."""
        # A session that the server has forgotten took nothing, so the call can be sent once more.
        for _ in range(2):
            link = self._current()
            try:
                client = await asyncio.shield(link.ready)
            except UsageError as error:
                log.error("%s", error)
                raise ToolError(_reply_to(error.__cause__)) from None
            try:
                async with asyncio.timeout(timeout or self.timeout):
                    return await client.call_tool(name, arguments)
            except SessionNotFoundError:
                link.ending.set()
            except OAuthError as error:
                log.error("%s", self._failure(error))
                raise ToolError(_reply_to(error)) from None
            except ConnectionClosedError as error:
                # Over HTTP only this request is lost, and others may be in flight.
                if not isinstance(self._server, str):
                    link.ending.set()
                if not isinstance(error.__cause__, refusals.TurnedAway):
                    raise
                log.error("%s", self._failure(error))
                raise ToolError(_reply_to(error)) from None
            except MCPError as error:
                if error.code in _NOT_STARTED:
                    raise ToolError(error.message) from None
                raise
        raise ToolError(refusals.UNREACHABLE)

    def _current(self) -> _Link:
        link = self._link
        # A server that died while idle must not make the next write look as if it might have happened.
        if link and link.ready.done() and link.has_exited():
            link.ending.set()
        if link is None or link.ending.is_set():
            link = self._link = _Link(asyncio.get_running_loop().create_future())
            holder = asyncio.create_task(self._hold(link))
            self._holders.add(holder)
            holder.add_done_callback(self._holders.discard)
        return link

    async def _hold(self, link: _Link) -> None:
        """The SDK's client must be entered and left by one task."""
        cause: BaseException = ConnectionError("the connection was closed")
        try:
            async with (
                asyncio.timeout(self.timeout) as starting,
                # A write that happened must not be put in doubt by the shape of its result.
                Client(
                    self._transport(link),
                    cache=None,
                    validate_tool_results=False,
                    middleware=[self.listing, refusals.doubt_later_rounds],
                ) as client,
            ):
                starting.reschedule(None)
                link.ready.set_result(client)
                await link.ending.wait()
        except Exception as error:
            cause = error
        finally:
            link.ending.set()
            if not link.ready.done():
                link.ready.set_exception(self._failure(cause))

    @contextlib.asynccontextmanager
    async def _transport(self, link: _Link) -> AsyncIterator[Any]:
        if isinstance(self._server, str):
            async with (
                refusals.HttpClient(
                    headers=self._headers, auth=self._auth, timeout=httpx2.Timeout(None, connect=10)
                ) as http,
                streamable_http_client(
                    self._server,
                    http_client=http,
                    keep_open_on_network_error=True,
                    max_sse_event_size=MAX_REPLY,
                ) as streams,
            ):
                yield streams
        else:
            # A notebook's sys.stderr has no descriptor to give to a child.
            async with stdio_client(self._server, sys.__stderr__ or sys.stderr) as streams:
                output: Any = streams[0]
                link.has_exited = lambda: not output.statistics().open_send_streams
                yield streams

    def _failure(self, error: BaseException) -> UsageError:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            cause = f"it did not answer in {self.timeout:g} seconds"
        elif isinstance(error, OAuthError):  # Its cause may hold a secret.
            cause = str(error).rstrip(".")
        else:
            cause = str(getattr(error, "strerror", None) or error.__cause__ or error).rstrip(".")
        is_url = isinstance(self._server, str)
        advice = (
            "the URL, its path (often /mcp) and the headers or auth"
            if is_url
            else "the command and its arguments"
        )
        failure = UsageError(f"The MCP server {self.name} cannot be used: {cause}. Check {advice}.")
        failure.__cause__ = error
        return failure


def _reply_to(error: BaseException | None) -> str:
    """What the model is told of a call that was never started."""
    if isinstance(error, OAuthError):
        return refusals.UNAUTHORIZED
    cause = error and error.__cause__
    return cause.reply if isinstance(cause, refusals.TurnedAway) else refusals.UNREACHABLE


def _host(url: str) -> str:
    try:
        return urlsplit(url).netloc.rpartition("@")[2]
    except ValueError:
        raise DeclarationError("The MCP server's URL has no valid host. Check what follows '//'.") from None


def _run(loop: asyncio.AbstractEventLoop) -> None:
    with contextlib.closing(loop):
        loop.run_forever()
