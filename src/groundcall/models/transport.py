"""What a model needs of HTTP."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, suppress
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from groundcall.wire.base import Outgoing


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    chunks: AsyncIterator[bytes]


def is_http(url: str) -> bool:
    with suppress(ValueError):
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    return False


def added_headers(standing: Mapping[str, object], outgoing: Outgoing) -> dict[str, str]:
    """The request's own headers. Its betas join those that the user has asked for."""
    headers = dict(outgoing.headers)
    if "anthropic-beta" in headers:
        asked = [v for name, v in standing.items() if name.lower() == "anthropic-beta" and isinstance(v, str)]
        headers["anthropic-beta"] = ",".join([*asked, headers["anthropic-beta"]])
    return headers


class Transport(Protocol):
    url: str
    secrets: tuple[str, ...]
    """What must not show in an error."""

    def post(self, path: str, outgoing: Outgoing) -> AbstractAsyncContextManager[Reply]:
        """One attempt, following no redirect. Raises `OSError` when the connection fails."""
