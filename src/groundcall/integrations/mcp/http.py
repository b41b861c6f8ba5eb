"""The server over streamable HTTP: for this machine alone, or for those who bring a token."""

import hmac
import ipaddress
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from mcp.server.auth.middleware.bearer_auth import BearerAuthBackend
from mcp.server.auth.provider import AccessToken
from mcp.server.transport_security import TransportSecuritySettings
from starlette.applications import Starlette
from starlette.middleware.authentication import AuthenticationMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from groundcall.core.errors import UsageError
from groundcall.core.hooks import call_with
from groundcall.core.jsontext import JsonObject, digest
from groundcall.core.log import log
from groundcall.gate.gate import Gate
from groundcall.integrations.mcp.server import Request, Service
from groundcall.ledger.conversation import as_scope

MIN_TOKEN = 16


def http_app(
    gate: Gate,
    *,
    scope: Mapping[str, Any] | None = None,
    token: str | None = None,
    authenticate: Callable[[str], Any] | None = None,
    hosts: Iterable[str] = (),
    deps: Any = None,
    name: str = "groundcall",
) -> Starlette:
    """An ASGI app that serves a gate's tools at /mcp. With no authentication, only to this machine.

    `token` is one bearer token for all. `authenticate(token)`, sync or async, gives the caller's scope,
    or None to refuse. `hosts` are the names that clients use for the server, besides localhost.
    """
    fixed, hosts = as_scope(scope), [hosts] if isinstance(hosts, str) else list(hosts)
    if token is not None and authenticate:
        raise UsageError("There is both one token for all and a function to authenticate with. Keep one.")
    if token is not None and len(token) < MIN_TOKEN:
        raise UsageError(f"The token is too easy to guess. Use at least {MIN_TOKEN} random characters.")
    verifier = _Verifier(fixed, token, authenticate) if token or authenticate else None
    if not verifier and not all(map(is_loopback, hosts)):
        raise UsageError(
            "Other machines may be served only with authentication. Pass token= or authenticate=."
        )

    def scope_of(ctx: Request) -> JsonObject:
        request: Any = ctx.request
        return dict(request.user.access_token.claims["scope"]) if verifier else fixed

    names = [
        f"[{host}]" if host.count(":") > 1 else host for host in ("127.0.0.1", "localhost", "::1", *hosts)
    ]
    allowed = [host + port for host in names for port in ("", ":*")]
    origins = [f"{scheme}://{host}" for host in allowed for scheme in ("http", "https")]
    security = TransportSecuritySettings(allowed_hosts=allowed, allowed_origins=origins)
    server = Service(gate, scope_of, fixed, deps).server(name)
    app = server.streamable_http_app(transport_security=security, token_verifier=verifier)
    if verifier:
        app.add_middleware(AuthenticationMiddleware, backend=BearerAuthBackend(verifier))
    else:
        app.add_middleware(_local_only)
    return app


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


def _local_only(app: ASGIApp) -> ASGIApp:
    """Whoever runs the app chooses its interface, and any client can write `Host: localhost`."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        is_remote = scope.get("client") and not is_loopback(scope["client"][0])
        refusal = PlainTextResponse(
            "This server has no authentication, so it serves only its own machine.", 403
        )
        await (refusal if is_remote else app)(scope, receive, send)

    return guarded


class _Verifier:
    def __init__(
        self, fixed: JsonObject, token: str | None, authenticate: Callable[[str], Any] | None
    ) -> None:
        self._fixed, self._token, self._authenticate = fixed, token or "", authenticate

    async def verify_token(self, token: str) -> AccessToken | None:
        scope = await self._scope(token)
        if scope is None:
            return None
        # The SDK ties a session to its client_id, so one caller cannot use another's.
        return AccessToken(token=token, client_id=digest(scope), scopes=[], claims={"scope": scope})

    async def _scope(self, token: str) -> JsonObject | None:
        if self._authenticate is None:
            return self._fixed if hmac.compare_digest(token.encode(), self._token.encode()) else None
        try:
            found = await call_with(self._authenticate, token)
        except Exception as error:
            # Libraries refuse a token by raising, and may quote it.
            log.warning("authenticate raised %s, so the caller was refused.", type(error).__name__)
            return None
        if not found:
            return None
        scope = as_scope(found)
        agrees = all(scope.get(key, value) == value for key, value in self._fixed.items())
        return scope | self._fixed if agrees else None
