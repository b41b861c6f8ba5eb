"""What every request passes before it reaches a page: Host, origin, the person, and the form's token."""

import hmac
import re
import secrets
from collections.abc import Awaitable, Callable, Iterable
from fnmatch import fnmatchcase

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match, Route
from starlette.types import Receive, Scope, Send

from groundcall.console import decisions, lists, overview, pages, queue_pages
from groundcall.console.access import Access, access_from
from groundcall.console.permitted import PermittedLedger
from groundcall.console.refusal import Refusal
from groundcall.console.visit import Visit
from groundcall.core.errors import LedgerError, UsageError
from groundcall.core.hooks import call_with
from groundcall.ledger.ledger import Address, Ledger

Authenticate = Callable[[Request], str | Access | Awaitable[str | Access | None] | None]

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_MAX_FIELD, _MAX_FIELDS = 64_000, 200
_CSRF_COOKIE = "groundcall_csrf"
_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")

_ROUTES = [
    Route("/", overview.overview),
    Route("/approvals", queue_pages.approvals),
    Route("/unknown", queue_pages.unknown),
    Route("/stuck", queue_pages.stuck),
    Route("/runs", lists.runs),
    Route("/runs/{id}", pages.run),
    Route("/calls", lists.calls),
    Route("/calls/{id}", pages.call),
    Route("/calls/{id}/approve", decisions.approve, methods=["POST"]),
    Route("/calls/{id}/edit", decisions.edit, methods=["POST"]),
    Route("/calls/{id}/dismiss", decisions.dismiss, methods=["POST"]),
    Route("/calls/{id}/deny", decisions.deny, methods=["POST"]),
    Route("/calls/{id}/settle", decisions.settle, methods=["POST"]),
    # In the query, as an application's id for a conversation may be `..` or hold a slash.
    Route("/conversation", pages.conversation),
    Route("/find", lists.find),
]


class Console:
    """An ASGI app over one ledger, which can be mounted at any path.

    `authenticate` takes the request, and gives a name for full access, an `Access` for less, or None to
    refuse the person. The ledger records the name with each decision.
    `hosts` are the names that the console answers to, such as `admin.example.com` or `*.example.com`.
    """

    def __init__(
        self,
        ledger: Ledger | Address | None = None,
        *,
        authenticate: Authenticate,
        hosts: Iterable[str] = LOOPBACK,
    ) -> None:
        if not callable(authenticate):
            raise UsageError("authenticate is a function from the request to a name, an Access or None.")
        self._ledger = ledger if isinstance(ledger, Ledger) else Ledger(ledger)
        if not isinstance(ledger, Ledger) and not self._ledger.is_named:
            raise UsageError("Name the console's ledger: pass it, or set GROUNDCALL_LEDGER.")
        self._authenticate = authenticate
        self._hosts = [host.lower() for host in ([hosts] if isinstance(hosts, str) else hosts)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return
        request = Request(scope, receive)
        known = request.cookies.get(_CSRF_COOKIE)
        visit = Visit(request, csrf=known or secrets.token_urlsafe(24))
        try:
            self._check_host(request)
            if request.method == "POST":
                await _take_form(visit)
            response = await self._answer(visit)
        except Refusal as refusal:
            response = visit.refuse(refusal)
        except LedgerError as error:
            unsure = " Your decision may not have been recorded: open the call again to see."
            text = f"{error}{unsure if request.method == 'POST' else ''}"
            response = visit.refuse(Refusal(503, "The ledger cannot be reached", text))
        if not known:
            visit.set_cookie(response, _CSRF_COOKIE, visit.csrf)
        await response(scope, receive, send)

    def _check_host(self, request: Request) -> None:
        """A page elsewhere can point its own name at this address, and would then count as the same site."""
        match = _HOST.fullmatch(request.headers.get("host", "").lower())
        if not match or not any(fnmatchcase(match[1] or match[2], host) for host in self._hosts):
            raise Refusal(
                400,
                "Unknown host",
                f"The console does not answer to '{request.headers.get('host', '')[:300]}'. "
                "If that name is yours, mount the console with it in hosts=, without its port.",
            )

    async def _answer(self, visit: Visit) -> Response:
        access = access_from(await call_with(self._authenticate, visit.request))
        if access is None:
            advice = "Sign in to your application as someone who may use the console, then reload this page."
            raise Refusal(401, "You have no access", advice)
        visit.admit(PermittedLedger(self._ledger, access))
        for route in _ROUTES:
            match, found = route.matches(visit.request.scope)
            if match is Match.FULL:
                page: Callable[..., Response] = route.endpoint
                # Only the route's own: the path of the mount may have parameters too.
                values = [found["path_params"][name] for name in route.param_convertors]
                return await run_in_threadpool(page, visit, *values)
        raise Refusal(404, "There is no such page", "Check the address, or start from the overview.")


async def _take_form(visit: Visit) -> None:
    request = visit.request
    if _is_from_here(request) and request.headers.get("content-type", "").startswith("application/x-www-"):
        try:
            form = await request.form(max_fields=_MAX_FIELDS, max_part_size=_MAX_FIELD)
        except (HTTPException, MultiPartException):
            raise Refusal(413, "That form is too long", "Nothing was changed. Shorten the text.") from None
        visit.form = {name: str(value) for name, value in form.items()}
    # The token is the cookie's own value, so that workers need no shared secret.
    if not hmac.compare_digest(visit.form.get("csrf", "").encode(), visit.csrf.encode()):
        raise Refusal(
            403,
            "That form did not come from this console",
            "Nothing was changed. Open the page again, with cookies allowed, and repeat the step.",
        )


def _is_from_here(request: Request) -> bool:
    """The token alone is not enough: another port or a sibling domain can overwrite its cookie."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin"
    origin = request.headers.get("origin")
    return origin is None or origin.partition("://")[2] == request.headers["host"]
