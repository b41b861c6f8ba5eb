"""Putting a held call to the user, by elicitation."""

import secrets
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext

from groundcall.ledger.records import Call

MAX_OPEN = 1000

# A form with no field would do, but a client may accept one without showing it.
FORM: dict[str, Any] = {
    "type": "object",
    "properties": {"confirm": {"type": "boolean", "title": "Go ahead", "default": False}},
    "required": ["confirm"],
}


def can_ask(ctx: ServerRequestContext[Any]) -> bool:
    capabilities = ctx.session.client_capabilities
    modes = capabilities.elicitation if capabilities else None
    # Older clients name no mode, which means forms.
    return modes is not None and (modes.form is not None or modes.url is None)


def is_yes(answer: object) -> bool:
    return (
        isinstance(answer, types.ElicitResult)
        and answer.action == "accept"
        and (answer.content or {}).get("confirm") is True
    )


class Questions:
    """Those that await an answer. One that is forgotten, as by a restart, is only asked again."""

    def __init__(self) -> None:
        self._open: dict[str, tuple[str, Call]] = {}

    def open(self, request: str, call: Call) -> str:
        """A ticket that is good for one answer, to this very request."""
        ticket = secrets.token_urlsafe(16)
        self._open[ticket] = request, call
        if len(self._open) > MAX_OPEN:
            del self._open[next(iter(self._open))]
        return ticket

    def close(self, ticket: str | None, request: str) -> Call | None:
        if ticket not in self._open or self._open[ticket][0] != request:
            return None
        _, call = self._open.pop(ticket)
        # A yes to "go ahead?" that was asked twice at once is not a yes to "do it a second time?".
        for other, (_, twin) in list(self._open.items()):
            if call.fingerprint and twin.fingerprint == call.fingerprint:
                del self._open[other]
        return call
