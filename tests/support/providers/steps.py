"""What the server can be told to do with a request."""

import json
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Turn:
    text: str = ""
    calls: tuple = ()
    stop: str = "done"
    reason: str | None = None
    broken: str = ""
    delay: float = 0

    def __add__(self, other):
        return replace(other, text=self.text + other.text, calls=self.calls + other.calls)


@dataclass(frozen=True)
class Verbatim:
    body: bytes | None
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


def say(text):
    return Turn(text)


def call(name, arguments=None, *, id=None):
    """`arguments` is sent as it is if it is text. Strict tools expect their wire form."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments or {})
    return Turn(calls=((name, text, id),))


def refusal(text="I can't help with that."):
    return Turn(text, stop="refusal")


def cut_off(turn):
    """The turn, ended by the token limit."""
    return replace(turn, stop="cut_off")


def ending(turn, reason):
    """The turn, with this as its `finish_reason`, `stop_reason` or `status`."""
    return replace(turn, reason=reason)


def broken(turn, how="dropped"):
    """The turn without its ending: the connection is "dropped", "ended" cleanly, or an "error" comes."""
    return replace(turn, broken=how)


def error(status, message="Something went wrong.", *, code=None, headers=None):
    body = {"type": "error", "error": {"message": message, "type": code or "api_error", "code": code}}
    return verbatim(json.dumps(body), status=status, headers=headers)


def verbatim(body, content_type="application/json", *, status=200, headers=None):
    body = body.encode() if isinstance(body, str) else body
    return Verbatim(body, status, {"content-type": content_type, **(headers or {})})


def drop():
    """Close the connection without a word."""
    return Verbatim(None)


def stall(seconds=3600, then=None):
    """Stay silent for so long, or until the server stops. Then take a step, or drop."""
    return replace(then or drop(), delay=seconds)
