"""An HTTP response of any client or framework, as its status and its body."""

import contextlib
import inspect
import json
import re
import weakref
from dataclasses import dataclass
from typing import Any

from groundcall.results.objects import PLAIN_TYPES, attribute, is_orm_instance

MAX_BODY = 32_000_000

_STATUS_ATTRIBUTES = ("status_code", "status", "code")
# aiohttp has no public way to get, without awaiting, a body that it has already read.
_BODY_ATTRIBUTES = ("text", "content", "body", "data", "_body")
_NOT_FOR_READING = re.compile(
    r"image/|audio/|video/|application/(?:pdf|zip|gzip|octet-stream)|text/event-stream"
)

# The standard library's responses give their body only once, and it is both judged and stored.
_bodies_taken: weakref.WeakKeyDictionary[Any, bytes] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Response:
    status: int
    body: Any
    """Parsed if it is JSON, else text. A short note if it is a file, or cannot be had."""
    was_redirected: bool
    """The status is then that of a later request than the one that the tool made."""
    hides_json: bool
    """It has a JSON body that cannot be had, which may report a failure."""


def response_in(value: Any) -> Response | None:
    """None unless `value` is an HTTP response. A blocking client's body is fetched if it has not been."""
    status = _status(value)
    if status is None:
        return None
    media_type = _header(value, "Content-Type").partition(";")[0].strip().lower()
    body = _body(value) if _is_worth_reading(value) else None
    is_missing = body is None and status != 204 and _header(value, "Content-Length") != "0"
    return Response(
        status,
        f"<{media_type[:80] or 'a body'}, not read>" if is_missing else _parsed(body),
        was_redirected=bool(attribute(value, "history")),
        hides_json=is_missing and media_type.endswith("json"),
    )


async def load_async_body(value: Any) -> None:
    """Have a response of aiohttp or httpx fetch its body and keep it. Anything else is left alone."""
    if _status(value) is None or not _is_worth_reading(value):
        return
    read = attribute(value, "aread") or attribute(value, "read")
    if inspect.iscoroutinefunction(read):
        # A closed response has lost its body, which `response_in` then says.
        with contextlib.suppress(Exception):
            await read()


def _status(value: Any) -> int | None:
    if type(value) in PLAIN_TYPES or isinstance(value, BaseException) or is_orm_instance(value):
        return None
    # A record of a request, such as a webhook's delivery, has a status and headers too.
    if attribute(value, "headers") is None or attribute(value, "id") is not None:
        return None
    for name in _STATUS_ATTRIBUTES:
        status = attribute(value, name)
        if isinstance(status, int) and 100 <= status <= 599:
            return int(status)
    return None


def _header(response: Any, name: str) -> str:
    try:
        return str(response.headers.get(name) or response.headers.get(name.lower()) or "")
    except Exception:
        return ""


def _is_worth_reading(response: Any) -> bool:
    """A file is no use to a model, and a stream of events may never end."""
    length = _header(response, "Content-Length")
    is_too_long = length.isdecimal() and float(length) > MAX_BODY
    return not is_too_long and not _NOT_FOR_READING.match(_header(response, "Content-Type").lower())


def _body(response: Any) -> Any:
    for name in _BODY_ATTRIBUTES:
        body = attribute(response, name)
        if isinstance(body, str | bytes | dict | list):
            return body
    read = attribute(response, "read")
    if read is None or inspect.iscoroutinefunction(read):
        return None
    try:
        # Once it is closed it gives no bytes, whatever its body was.
        if response not in _bodies_taken and not attribute(response, "closed"):
            _bodies_taken[response] = read()
        return _bodies_taken.get(response)
    except Exception:
        return None


def _parsed(body: Any) -> Any:
    text = body.decode(errors="replace") if isinstance(body, bytes) else body
    if isinstance(text, str):
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text)
    return "" if text is None else text
