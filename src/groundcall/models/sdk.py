"""HTTP through the user's own `openai` or `anthropic` client, blocking or async."""

import asyncio
import contextvars
import importlib
import inspect
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any

import msgspec

from groundcall.models.failures import Failure
from groundcall.models.transport import Reply, added_headers
from groundcall.wire.base import Outgoing


class SdkTransport:
    def __init__(self, client: Any, timeout: float) -> None:
        self.url = str(client.base_url)
        keys = (
            getattr(client, name, None)
            for name in ("api_key", "auth_token", "aws_secret_key", "aws_session_token")
        )
        self.secrets = tuple(key for key in keys if isinstance(key, str))
        self._client = client
        self._timeout = timeout
        # httpx or httpx2, whichever this release of the SDK is built on.
        self._http = importlib.import_module(type(client.base_url).__module__.partition(".")[0])

    @asynccontextmanager
    async def post(self, path: str, outgoing: Outgoing) -> AsyncIterator[Reply]:
        opener = self._async if inspect.iscoroutinefunction(self._client.post) else self._blocking
        opened = False
        try:
            async with opener(path, outgoing) as reply:
                opened = True
                yield reply
        except Exception as error:
            if cause := self._network_fault(error):
                raise ConnectionError(str(cause) or type(cause).__name__) from None
            if opened:
                raise
            response = getattr(error, "response", None)
            if not isinstance(response, self._http.Response):
                raise Failure(
                    "could not be asked by your client", f"{type(error).__name__}: {error}"
                ) from None
        else:
            return
        yield Reply(response.status_code, response.headers, _once(response.content))

    def _network_fault(self, error: Exception) -> BaseException | None:
        return next((e for e in (error, error.__cause__) if isinstance(e, self._http.RequestError)), None)

    def _send(self, path: str, outgoing: Outgoing) -> Any:
        options = {"max_retries": 0, "follow_redirects": False, "timeout": self._timeout}
        return self._client.post(
            path,
            cast_to=self._http.Response,
            # Not as bytes: the Azure, Bedrock and Vertex clients move fields of the body into the URL.
            body=msgspec.json.decode(outgoing.body),
            options=options | {"headers": added_headers(self._client.default_headers, outgoing)},
            stream=True,
        )

    @asynccontextmanager
    async def _async(self, path: str, outgoing: Outgoing) -> AsyncIterator[Reply]:
        response = await self._send(path, outgoing)
        try:
            yield Reply(response.status_code, response.headers, response.aiter_bytes())
        finally:
            await response.aclose()

    @asynccontextmanager
    async def _blocking(self, path: str, outgoing: Outgoing) -> AsyncIterator[Reply]:
        # A thread of its own: the loop's small shared pool would make slow replies queue.
        thread = ThreadPoolExecutor(1, "groundcall-model")
        sent = thread.submit(contextvars.copy_context().run, self._send, path, outgoing)
        try:
            response = await asyncio.wrap_future(sent)
            yield Reply(response.status_code, response.headers, _read_in(thread, response.iter_bytes()))
        finally:
            thread.submit(_close, sent)
            thread.shutdown(wait=False)


async def _once(body: bytes) -> AsyncIterator[bytes]:
    yield body


async def _read_in(thread: ThreadPoolExecutor, chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (chunk := await asyncio.wrap_future(thread.submit(next, chunks, None))) is not None:
        yield chunk


def _close(sent: Future[Any]) -> None:
    sent.result().close()
