"""What a model needs of HTTP."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager
from typing import NamedTuple, Protocol

from groundcall.wire.base import Outgoing


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    chunks: AsyncIterator[bytes]


class Transport(Protocol):
    url: str
    secrets: tuple[str, ...]
    """What must not show in an error."""

    def post(self, path: str, outgoing: Outgoing) -> AbstractAsyncContextManager[Reply]:
        """One attempt, following no redirect. Raises `OSError` when the connection fails."""
