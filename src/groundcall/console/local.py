"""The console on its own: on loopback, behind a token that only the terminal is shown."""

import hmac
import re
import secrets
import socket
import time
from urllib.parse import quote

import uvicorn
from starlette.requests import Request
from starlette.responses import Response

from groundcall.console.app import Console
from groundcall.console.visit import Visit
from groundcall.core.errors import UsageError
from groundcall.ledger.ledger import Ledger

_SIGNED_IN_FOR = 12 * 3600
_MAX_NAME = 200
_OWN_ADDRESS = re.compile(r"/(?:[a-z]+(?:/\w+)?)?(?:\?[!-~]*)?", re.ASCII)


class LocalConsole(Console):
    """Every program and user of a machine can reach its loopback, so even there it takes a login."""

    def __init__(self, ledger: Ledger) -> None:
        super().__init__(ledger, authenticate=self._signed_in)
        self.token = secrets.token_urlsafe(24)
        # Cookies ignore ports, and two consoles must not sign each other out.
        self._cookie = f"groundcall_{secrets.token_hex(4)}"
        self._logins: dict[str, tuple[str, float]] = {}

    async def _signed_in(self, request: Request) -> str | None:
        name, until = self._logins.get(request.cookies.get(self._cookie, ""), (None, 0.0))
        return name if time.time() < until else None

    async def _answer(self, visit: Visit) -> Response:
        request = visit.request
        action = request.scope["path"] if request.method == "POST" else None
        if action == "/login":
            return self._sign_in(visit)
        if action == "/logout":
            self._logins.pop(request.cookies.get(self._cookie, ""), None)
            return visit.redirect()
        if await self._signed_in(request):
            visit.can_sign_out = True
            return visit.redirect() if request.scope["path"] == "/login" else await super()._answer(visit)
        problem = "Nothing was recorded, as you are not signed in." if action else ""
        code = 200 if request.scope["path"] == "/login" else 401
        return _sign_in_page(visit, code, token=visit.query("token") or "", problem=problem)

    def _sign_in(self, visit: Visit) -> Response:
        token, name = visit.form.get("token", "").strip(), visit.form.get("name", "").strip()
        if not hmac.compare_digest(token.encode(), self.token.encode()):
            problem = "That is not this console's token. Each start prints a new one."
            return _sign_in_page(visit, 401, name=name, problem=problem)
        if not 0 < len(name) <= _MAX_NAME:
            problem = f"Give your name, in at most {_MAX_NAME} characters."
            return _sign_in_page(visit, 400, token=token, problem=problem)
        key = secrets.token_urlsafe(24)
        self._logins[key] = name, time.time() + _SIGNED_IN_FOR
        response = visit.redirect_to(_wanted(visit))
        visit.set_cookie(response, self._cookie, key)
        return response


def _sign_in_page(visit: Visit, code: int, *, token: str = "", name: str = "", problem: str) -> Response:
    return visit.render("login.html", code, token=token, name=name, problem=problem, wanted=_wanted(visit))


def _wanted(visit: Visit) -> str:
    """The page that the person had opened. It is never on another site, whatever the form says."""
    path, query = quote(visit.request.scope["path"]), visit.request.url.query
    if path == "/login":
        address = visit.form.get("next", "")
    elif visit.request.method == "POST":
        address = path.rpartition("/")[0]  # The call that they tried to decide.
    else:
        address = f"{path}?{query}" if query else path
    return address if _OWN_ADDRESS.fullmatch(address) else "/"


def listen(port: int) -> socket.socket:
    """Port 0 takes any that is free."""
    if not 0 <= port <= 65_535:
        raise UsageError(f"A port is a number from 0 to 65535, not {port}.")
    try:
        return socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = str(error.strerror).partition(" (")[0]
        raise UsageError(f"The console cannot listen on port {port}: {cause}. Try another --port.") from None


def server(console: Console) -> uvicorn.Server:
    # No access log: it would hold the token and the ids of customers' conversations.
    return uvicorn.Server(
        uvicorn.Config(console, log_level="warning", access_log=False, lifespan="off", ws="none")
    )
