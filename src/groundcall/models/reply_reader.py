"""One attempt: from the bytes of a reply to a completion, or to a failure."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager
from typing import TypeVar

from groundcall.models import failures
from groundcall.models.failures import Failure
from groundcall.models.transport import Reply
from groundcall.wire.base import Format, ReportedError
from groundcall.wire.events import EventSplitter, FrameSplitter, splitter_for
from groundcall.wire.exchange import Completion, Request

MAX_REPLY_BYTES = 64 * 2**20
_LINGER = 1
"""Seconds to wait, once a stream's reply is whole, for its usage and for an end that frees the connection."""

T = TypeVar("T")


class ReplyReader:
    def __init__(
        self, wire: Format, request: Request, on_text: Callable[[str], None] | None, timeout: float
    ) -> None:
        self.delivered = False
        self._wire, self._request, self._on_text, self._timeout = wire, request, on_text, timeout
        self._assembly = wire.assembly()
        self._size = 0

    async def of(self, posting: AbstractAsyncContextManager[Reply]) -> Completion:
        """Raises `Failure`, or whatever `on_text` raised."""
        reply = None
        try:
            async with asyncio.timeout(self._timeout) as deadline, posting as reply:
                if reply.status != 200:
                    raise failures.refused(reply.status, reply.headers, await self._whole(reply.chunks))
                splitter = splitter_for(reply.headers.get("content-type", "").lower())
                if splitter is None:
                    body = await self._whole(reply.chunks)
                    return self._finish(self._parsed(self._wire.read, body, self._request))
                await self._stream(reply.chunks, splitter, deadline)
        except _ListenerError as error:
            raise error.args[0] from None
        except TimeoutError:
            if not self._assembly.done:
                what = f"was silent for {self._timeout:g} seconds"
                raise Failure(what, advice="Try again, or raise the model's timeout.", retry=True) from None
        except OSError as error:
            if reply is None:
                raise failures.unreachable(error) from None
        if not self._assembly.done:
            raise Failure("broke off in the middle of its reply", advice="Try again.", retry=True)
        return self._finish(self._parsed(self._assembly.completion, self._request))

    async def _whole(self, chunks: AsyncIterator[bytes]) -> bytes:
        return b"".join([self._counted(chunk) async for chunk in chunks])

    async def _stream(
        self, chunks: AsyncIterator[bytes], splitter: EventSplitter | FrameSplitter, deadline: asyncio.Timeout
    ) -> None:
        async for chunk in chunks:
            was_done = self._assembly.done
            self._feed(self._parsed(splitter.feed, self._counted(chunk)))
            if not was_done:
                patience = _LINGER if self._assembly.done else self._timeout
                deadline.reschedule(asyncio.get_running_loop().time() + patience)

    def _feed(self, events: list[bytes]) -> None:
        for data in events:
            if data == b"[DONE]":
                self._parsed(self._assembly.close)
            else:
                self._deliver(self._parsed(self._assembly.feed, data))

    def _counted(self, chunk: bytes) -> bytes:
        self._size += len(chunk)
        if self._size > MAX_REPLY_BYTES:
            raise Failure(f"sent more than {MAX_REPLY_BYTES >> 20} MiB", advice="Set a lower max_tokens.")
        return chunk

    def _parsed(self, parse: Callable[..., T], *arguments: object) -> T:
        try:
            return parse(*arguments)
        except ReportedError as error:
            raise failures.reported(error.args[0]) from None
        except (ValueError, RecursionError) as error:
            what = f"sent a reply that is not in the {self._wire.name} format"
            raise Failure(what, str(error), "Check the base URL ({url_variable}).") from None

    def _finish(self, completion: Completion) -> Completion:
        if not self.delivered:  # Some servers answer a request for a stream all at once.
            self._deliver(completion.message.text)
        return completion

    def _deliver(self, text: str) -> None:
        if text and self._on_text:
            self.delivered = True
            try:
                self._on_text(text)
            except OSError as error:
                raise _ListenerError(error) from None


class _ListenerError(Exception):
    """Carries an error of `on_text`, such as a closed pipe, past the handling of network errors."""
