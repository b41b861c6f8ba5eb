"""One request, and the responses that can answer it."""

import base64
import hashlib
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any
from urllib.parse import quote, urlencode

import jinja2
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from groundcall.console import text
from groundcall.core.states import Status
from groundcall.ledger.ledger import Ledger
from groundcall.staff import standing

_STYLE = files("groundcall.console").joinpath("templates/style.css").read_text("utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()

_HEADERS = {
    "content-security-policy": (
        f"default-src 'none'; style-src 'sha256-{_STYLE_HASH}'; img-src data:; "
        "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}

# `finalize` sees every value that a template prints, so none can be forgotten.
_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("groundcall.console"),
    autoescape=True,
    finalize=text.visible,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(text.FILTERS, why_left=standing.why_left, why_voided=standing.why_voided)
_templates.globals["style"] = Markup(_STYLE)


class Refusal(Exception):
    """Ends a request with a page that says why."""

    def __init__(self, status: int, title: str, text: str) -> None:
        self.status, self.title, self.text = status, title, text


@dataclass(slots=True)
class Visit:
    request: Request
    ledger: Ledger
    csrf: str
    person: str = ""
    form: dict[str, str] = field(default_factory=dict)
    can_sign_out: bool = False

    def query(self, name: str) -> str | None:
        return self.request.query_params.get(name) or None

    def url(self, *path: str, **query: object) -> str:
        """An address under the console's mount. Empty parameters are left out."""
        root = quote(self.request.scope.get("root_path", "").rstrip("/"))
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{root}/{'/'.join(quote(part, safe='') for part in path)}{'?' if given else ''}{given}"

    def page(self, template: str, *, code: int = 200, **values: Any) -> Response:
        """With the queues' sizes in its header."""
        self.ledger.catch_up()
        counts = self.ledger.queries.count_calls(
            [Status.PENDING, Status.UNKNOWN], up_to=text.MOST_COUNTED + 1
        )
        waiting = {status.value: count for status, count in counts.items()}
        return self.render(template, code, waiting=waiting, **values)

    def render(self, template: str, code: int, **values: Any) -> Response:
        shared = {"visit": self, "url": self.url, "now": self.ledger.now(), "waiting": {}}
        return HTMLResponse(_templates.get_template(template).render(shared | values), code, _HEADERS)

    def refuse(self, refusal: Refusal) -> Response:
        return self.render("refusal.html", refusal.status, refusal=refusal)

    def redirect(self, *path: str, **query: object) -> Response:
        return RedirectResponse(self.url(*path, **query), 303, _HEADERS)

    def set_cookie(self, response: Response, name: str, value: str) -> None:
        secure = self.request.scope.get("scheme") == "https"
        response.set_cookie(name, value, path=self.url(), secure=secure, httponly=True, samesite="lax")
