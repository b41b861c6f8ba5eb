"""Telling a request that reached no tool from one that may have run.

The SDK reports every HTTP error as one internal error, and a failed reconnection like a failed connection.
Only the first POST of a call can show that nothing ran, so that is judged here, where it is sent.
"""

import json
from typing import Any

import httpx2
from mcp import MCPError
from mcp.client.oauth import OAuthError

UNREACHABLE = "Not done: the tool's server cannot be reached. Try again later."
UNAUTHORIZED = "Not done: the tool's server did not accept this application's credentials."

# What the model is told. The server's own words may hold a secret, and are not passed on.
_REFUSALS = {
    401: UNAUTHORIZED,
    403: "Not done: the tool's server does not allow this application to do that.",
    429: "Not done: the tool's server has had too many requests. Try again later.",
}


class TurnedAway(httpx2.RequestError):
    """No tool saw the request. The SDK passes on this kind of error as the cause of its own."""

    def __init__(self, cause: str, reply: str) -> None:
        super().__init__(cause)
        self.reply = reply


class HttpClient(httpx2.AsyncClient):
    """Raises `TurnedAway`. A response hook would come too early, before `auth` can renew its token."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        if request.method != "POST":
            return await super().send(request, **options)
        try:
            response = await super().send(request, **options)
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            raise TurnedAway(str(error) or "connecting took too long", UNREACHABLE) from error
        status = response.status_code
        if status not in _REFUSALS or _is_probe(request):
            return response
        await response.aclose()
        raise TurnedAway(f"it answered {status} {httpx2.codes.get_reason_phrase(status)}", _REFUSALS[status])


def _is_probe(request: httpx2.Request) -> bool:
    """An older server's gateway may forbid this method, and the SDK then goes on with the older handshake."""
    return bool(json.loads(request.content).get("method") == "server/discover")


async def doubt_later_rounds(message: Any, call_next: Any) -> Any:
    """Client middleware. A call that goes on from the server's saved state has started, whatever follows."""
    try:
        return await call_next(message)
    except (MCPError, OAuthError) as error:
        if message.method == "tools/call" and (message.params or {}).get("requestState") is not None:
            raise ConnectionError("The server's tool started, and could not be continued.") from error
        raise
