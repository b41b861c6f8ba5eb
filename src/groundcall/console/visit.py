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
from groundcall.console.permitted import PermittedLedger
from groundcall.console.queues import QUEUES
from groundcall.console.refusal import Refusal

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
_templates.filters.update(text.FILTERS)
_templates.globals.update(style=Markup(_STYLE), queues=QUEUES)


@dataclass(slots=True)
class Visit:
    request: Request
    csrf: str
    person: str = ""
    form: dict[str, str] = field(default_factory=dict)
    can_sign_out: bool = False
    ledger: PermittedLedger = field(init=False)
    """Set once the person has been let in."""

    def admit(self, ledger: PermittedLedger) -> None:
        self.ledger, self.person = ledger, ledger.access.name

    def query(self, name: str) -> str | None:
        return self.request.query_params.get(name) or None

    def url(self, *path: str, **query: object) -> str:
        """An address under the console's mount. Empty parameters are left out."""
        root = quote(self.request.scope.get("root_path", "").rstrip("/"))
        given = urlencode({name: value for name, value in query.items() if value})
        return f"{root}/{'/'.join(quote(part, safe='') for part in path)}{'?' if given else ''}{given}"

    def page(self, template: str, *, code: int = 200, **values: Any) -> Response:
        """With the queues' sizes in its header."""
        sizes = {name: self.ledger.count(queue.filters) for name, queue in QUEUES.items()}
        return self.render(template, code, sizes=sizes, now=self.ledger.now(), **values)

    def render(self, template: str, code: int, **values: Any) -> Response:
        shared = {"visit": self, "url": self.url, "sizes": {}}
        return HTMLResponse(_templates.get_template(template).render(shared | values), code, _HEADERS)

    def refuse(self, refusal: Refusal) -> Response:
        return self.render("refusal.html", refusal.status, refusal=refusal)

    def redirect(self, *path: str, **query: object) -> Response:
        return self.redirect_to(self.url(*path, **query))

    def redirect_to(self, address: str) -> Response:
        return RedirectResponse(address, 303, _HEADERS)

    def set_cookie(self, response: Response, name: str, value: str) -> None:
        secure = self.request.scope.get("scheme") == "https"
        response.set_cookie(name, value, path=self.url(), secure=secure, httponly=True, samesite="lax")
