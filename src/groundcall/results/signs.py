"""Finding the signs of success and failure in a result. `meaning.py` weighs them."""

import ast
import asyncio
import contextlib
import dataclasses
import functools
import inspect
import json
import re
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from http import HTTPStatus
from typing import Any

from groundcall.core.errors import ToolError
from groundcall.results import wording
from groundcall.results.echoes import Echoes
from groundcall.results.futures import is_unfinished
from groundcall.results.objects import PLAIN_TYPES, attributes, declared_fields, is_orm_instance, unwrapped
from groundcall.results.responses import Response, response_in
from groundcall.results.wording import Field, Says

_MAX_DEPTH = 5
_LONGEST_SEARCHED = 20_000
_LONGEST_PRINTED = 20_000
_SCALAR_TYPES = PLAIN_TYPES - {dict, list}
_OUTCOME_FIELDS = frozenset(Field) - {Field.MESSAGE, Field.WRAPPER, Field.IDENTITY, Field.ASIDE}
_HTTP_STATUSES = frozenset(HTTPStatus)
_OPENS_AS_DATA = re.compile(r"""\{\s*["']|\[\s*(?:[{\["']|true|false)""")
# Most results that a read gives as JSON text have no sign at all, and need not be parsed.
_READ_CLUES = ("err", "exception", "success", "found", "unauthorized", "forbidden", "code", "exit")
_NUMERIC_STATUS = re.compile(r"""stat(?:us|e)["']\s*:\s*["']?[3-5]""")


@dataclass(frozen=True, slots=True)
class Sign:
    says: Says
    what: str
    """For the log and for staff, such as "HTTP 503". It never quotes the result."""
    is_error: bool = False
    """It is about the request and not about a record, so it counts for a read too."""
    message: str = ""
    """The tool's own words for it, which the user may read."""


class Signs:
    """The search through one call's result. A write's is deeper, as more of what it finds counts."""

    def __init__(self, arguments: Mapping[str, Any], *, is_write: bool) -> None:
        self._echoes = Echoes(arguments)
        self._is_write = is_write
        # A result may hold itself. Each value is kept, so that its id is not given to another.
        self._seen: dict[int, Any] = {}

    def of(self, value: Any, depth: int = 0) -> list[Sign]:
        """The signs in a result, or in a part of one that lies `depth` levels down."""
        if depth > _MAX_DEPTH:
            return []
        kind = type(value)
        if kind is str:
            return self._of_text(value, depth)
        if kind in _SCALAR_TYPES:
            return [Sign(Says.TROUBLE, "False")] if value is False else []
        if id(value) in self._seen:
            return []
        self._seen[id(value)] = value
        if kind is dict:
            return self._of_fields(value, depth)
        return self._of_items(value, depth) if kind is list else self._of_object(value, depth)

    def _of_object(self, value: Any, depth: int) -> list[Sign]:
        if isinstance(value, HTTPStatus):
            return _of_http_status(value)
        if isinstance(value, Enum):
            return self._of_status("status", value)
        inner = unwrapped(value)
        if inner is not value:
            return self.of(inner, depth + 1)
        if isinstance(value, str | bytes | bytearray):
            return self._of_text(value if isinstance(value, str) else value.decode(errors="replace"), depth)
        live = self._of_live_object(value, depth)
        if live is not None:
            return live
        fields = declared_fields(value)
        if fields is None and isinstance(value, list | tuple | set | frozenset | deque):
            return self._of_items(value if isinstance(value, tuple) else list(value), depth)
        if fields is None:
            # Its members may be anything, down to a connection's own last error.
            return self._of_fields(_properties(value) | attributes(value), depth, is_record=True)
        return self._of_fields({**_properties(value), **fields}, depth)

    def _of_live_object(self, value: Any, depth: int) -> list[Sign] | None:
        """None for data. These are never part of a stored record, so they are about this call."""
        if isinstance(value, ToolError):
            return [Sign(Says.FAILURE, "a ToolError", is_error=True, message=str(value))]
        if isinstance(value, BaseException):
            return [Sign(Says.DOUBT, f"an exception ({type(value).__name__})", is_error=True)]
        if is_unfinished(value) or inspect.isasyncgen(value) or inspect.isroutine(value):
            return [Sign(Says.DOUBT, f"a {type(value).__name__}, which may not have run", is_error=True)]
        if _is_lazy(value):
            return [Sign(Says.DOUBT, "a generator, which may not have run")]
        if isinstance(value, subprocess.CompletedProcess | subprocess.Popen | asyncio.subprocess.Process):
            if value.returncode is None:
                return [Sign(Says.DOUBT, "a process that had not ended")]
            return _of_exit_code(value.returncode)
        response = response_in(value)
        return None if response is None else self._of_response(response, depth)

    def _of_response(self, response: Response, depth: int) -> list[Sign]:
        signs = _of_http_status(response.status)
        if signs and response.was_redirected:
            return [Sign(Says.DOUBT, f"HTTP {response.status} after a redirect", is_error=True)]
        if response.hides_json and not signs:
            return [Sign(Says.DOUBT, f"HTTP {response.status} with a JSON body that was closed unread")]
        in_body = self.of(response.body, depth + 1)
        # A refusal's body explains it in any shape, and matters only if it claims the opposite.
        return signs + [sign for sign in in_body if not signs or sign.says is Says.SUCCESS]

    def _of_text(self, text: str, depth: int) -> list[Sign]:
        text = text.strip()
        if _OPENS_AS_DATA.match(text) and (self._is_write or _may_hold_error(text)):
            data = _parsed(text)
            if data is not None:
                signs = self.of(data, depth + 1)
                return [] if signs and self._echoes.names_of(text) else signs
        says = wording.opening_says(text)
        if says is not None:
            message = "" if text.startswith(("Traceback", "{")) else text
            sign = _error(says, "text that opens as an error message", message)
        elif not self._is_write:
            return []
        elif wording.is_status(text):
            return self._of_status("status", text)
        elif wording.BAD_NEWS.match(text):
            sign = Sign(Says.TROUBLE, "text that speaks of a failure")
        else:
            return []
        return [] if self._echoes.opens(text) else [sign]

    def _of_items(self, items: Sequence[Any], depth: int) -> list[Sign]:
        pair = self._of_pair(items, depth) if len(items) in (2, 3) else []
        if pair:
            return pair
        if not self._is_write:
            # How a tool that must return a list reports an error. A longer list is of records.
            is_envelope = len(items) == 1 and isinstance(items[0], dict) and not _has_identity(items[0])
            return self.of(items[0], depth + 1) if is_envelope else []
        are_outcomes = all(map(_is_outcome, items))
        signs: list[Sign] = []
        for item in items:
            # Among other values, a lone word is a label or a name, and a False is a column.
            is_bare = item is False or (type(item) is str and item.isidentifier())
            if are_outcomes or not is_bare:
                signs += self.of(item, depth + 1)
        return _as_part(list(dict.fromkeys(signs)))

    def _of_pair(self, items: Sequence[Any], depth: int) -> list[Sign]:
        """`(False, why)`, `(None, why)`, and a body with its HTTP status in either order."""
        first, second = items[0], items[1]
        is_excuse = isinstance(second, str) and bool(second)
        if (first is False and (is_excuse or depth == 0)) or (first is None and is_excuse and depth == 0):
            return [Sign(Says.TROUBLE, "a pair that opens with False or None")]
        body, status = (second, first) if isinstance(first, int) else (first, second)
        if not (isinstance(status, int) and status >= 400 and status in _HTTP_STATUSES):
            return []
        if not isinstance(items, tuple) or not isinstance(body, dict | str | bytes | None):
            return []
        [sign] = _of_http_status(status)
        is_record = isinstance(body, dict) and _has_identity(body)
        if is_record or not (isinstance(body, dict) or isinstance(status, HTTPStatus)):
            # The number may be an amount or a count, as in ("re_1", 402).
            if self._echoes.names_of(status):
                return []
            says = Says.TROUBLE if sign.says is Says.FAILURE else sign.says
            sign = Sign(says, f"a pair with what may be HTTP {status}", is_error=not is_record)
        return [sign, *self.of(body, depth + 1)]

    def _of_fields(self, fields: Mapping[Any, Any], depth: int, *, is_record: bool = False) -> list[Sign]:
        signs: list[Sign] = []
        members: list[tuple[Field | None, Any]] = []
        for name, value in fields.items():
            field = wording.field_named(name) if isinstance(name, str) else None
            if field is None and type(value) in _SCALAR_TYPES:
                continue
            if field in _OUTCOME_FIELDS:
                signs += self._of_outcome_field(field, name, value, fields)
            elif field is Field.IDENTITY:
                is_record = True
            elif name == "ResponseMetadata":  # boto3's, with the status of the response itself.
                signs += self.of(value, depth + 1)
            elif field is not Field.ASIDE:
                members.append((field, value))
        for field, value in members:
            signs += self._of_member(field, value, depth, in_record=is_record)
        return signs

    def _of_member(self, field: Field | None, value: Any, depth: int, *, in_record: bool) -> list[Sign]:
        """A record's own members are its past, such as an order's earlier payments, and are not searched."""
        if type(value) not in PLAIN_TYPES:
            live = self._of_live_object(value, depth + 1)
            if live is not None:
                return _as_part(live)
            value = unwrapped(value)
        if not self._is_write:
            return []
        if isinstance(value, str | bytes | bool):
            is_report = not in_record and field in (Field.WRAPPER, Field.MESSAGE)
            return _as_part(self.of(value, depth + 1)) if is_report else []
        if field is Field.WRAPPER:
            return _as_part(self.of(value, depth + 1))
        if in_record:
            return []
        # That an order is `paid` does not contradict an error about it.
        return [sign for sign in _as_part(self.of(value, depth + 1)) if sign.says is not Says.SUCCESS]

    def _of_outcome_field(self, field: Field, name: str, value: Any, fields: Mapping[Any, Any]) -> list[Sign]:
        if field is Field.STATUS and not isinstance(value, bool):
            return [_in_context(sign, fields) for sign in self._of_status(name, value)]
        value = unwrapped(value)
        is_usual = bool(value) == (field in (Field.SUCCESS_FLAG, Field.STATUS))
        if callable(value) or (not is_usual and self._echoes.has(name, value)):
            return []
        match field:
            case Field.ERROR:
                return self._of_error(value, fields)
            case Field.ERROR_DETAIL if _is_set(value):
                return [Sign(Says.TROUBLE, f"a field `{name}`", is_error=not _has_identity(fields))]
            case Field.ERRORS | Field.FAILURES if _is_set(value):
                return [_of_failures(field, name, value, fields)]
            case Field.SUCCESS_FLAG | Field.STATUS:
                return _of_flag(name, value, fields)
            case Field.CODE if isinstance(value, int) and value >= 400 and value in _HTTP_STATUSES:
                says = Says.TROUBLE if wording.http_says(value) is Says.FAILURE else Says.DOUBT
                return [] if _has_data(fields) else [Sign(says, f"a `code` of {value}", is_error=True)]
            case Field.EXIT_CODE if isinstance(value, int):
                return [_in_context(sign, fields) for sign in _of_exit_code(value)]
        return []

    def _of_error(self, error: Any, fields: Mapping[Any, Any]) -> list[Sign]:
        if isinstance(error, BaseException) and not isinstance(error, ToolError):
            # Its text is searched for a timeout, and never shown.
            sign = _error(Says.FAILURE, "an `error`", f"{type(error).__name__} {error}")
            return [dataclasses.replace(sign, message="")]
        if not error:
            return []
        if not _is_set(error):
            return [Sign(Says.TROUBLE, "an `error` that may mean that there is none", is_error=True)]
        # A read's error that names its argument must not come to vouch for it.
        echoed = self._echoes.names_of(error) if isinstance(error, str) and self._is_write else []
        if any("error" in name.lower() or wording.FREE_TEXT_ARGUMENT.search(name) for name in echoed):
            return []
        message = str(error) if isinstance(error, str | ToolError) else _message(error) or _message(fields)
        # An error may do no more than name the argument that was wrong.
        return [_error(Says.TROUBLE if echoed else Says.FAILURE, "an `error`", message)]

    def _of_status(self, name: str, status: Any) -> list[Sign]:
        if isinstance(status, Enum) and not isinstance(status, HTTPStatus):
            return self._of_status(name, status.value) or self._of_member_name(name, status)
        status = unwrapped(status)
        if isinstance(status, str) and len(status) == 3 and status.isdecimal():
            status = int(status)
        if isinstance(status, int):
            is_echo = any(re.search(r"(?i)status|code", each) for each in self._echoes.names_of(status))
            return _of_http_status(status) if 300 <= status < 600 and not is_echo else []
        if not isinstance(status, str) or len(status) > wording.LONGEST_STATUS:
            return []
        word = wording.status_word(status)
        says = wording.status_says(word)
        if says is None:
            is_message = wording.opening_says(status) is not None and not self._echoes.names_of(status)
            return [Sign(Says.TROUBLE, f"a `{name}` that reads as an error")] if is_message else []
        echoed = [] if says is Says.SUCCESS else self._echoes.names_of(status)
        if not all(map(wording.FREE_TEXT_ARGUMENT.search, echoed)):
            return []
        # A refund whose reason is "declined" can itself be declined.
        says = Says.TROUBLE if echoed and says is Says.FAILURE else says
        quoted = f"the {name} `{word}`" if wording.is_listed(word) else f"a `{name}` that tells of a failure"
        return [Sign(says, quoted, is_error=word in wording.ERROR_STATUSES)]

    def _of_member_name(self, name: str, member: Enum) -> list[Sign]:
        """As in `FAILED = 2`, where only the name says anything."""
        return [] if self._echoes.names_of(member.value) else self._of_status(name, member.name)


def _is_lazy(value: Any) -> bool:
    """Whether its work is done only as it is consumed. A database's cursor has done its work."""
    return (
        inspect.isgenerator(value) or isinstance(value, map | filter) or type(value).__module__ == "itertools"
    )


def _is_outcome(item: Any) -> bool:
    return type(item) is bool or (type(item) is str and wording.is_listed(item.lower()))


def _as_part(signs: list[Sign]) -> list[Sign]:
    """A part that failed does not say that the whole did nothing."""
    return [
        dataclasses.replace(sign, says=Says.TROUBLE, what=f"{sign.what} in one of its parts")
        if sign.says is Says.FAILURE
        else sign
        for sign in signs
    ]


def _error(says: Says, what: str, message: str) -> Sign:
    if wording.MAY_HAVE_WORKED.search(message, 0, _LONGEST_SEARCHED):
        return Sign(
            Says.DOUBT,
            "an error that tells of a timeout or of work done",
            is_error=True,
            message=message,
        )
    return Sign(says, what, is_error=True, message=message)


def _of_http_status(status: int) -> list[Sign]:
    says = wording.http_says(status)
    if says is None:
        return []
    what = f"HTTP {int(status)}"
    return [Sign(says, what, is_error=status >= 300, message=f"The service answered {what}.")]


def _of_exit_code(code: int) -> list[Sign]:
    return [Sign(Says.DOUBT, f"exit code {code}", is_error=True)] if code else []


def _of_flag(name: str, flag: Any, fields: Mapping[Any, Any]) -> list[Sign]:
    spelled = flag.strip().lower() if isinstance(flag, str) else None
    if flag is False or spelled == "false":
        message = _message(fields)
        # Of a read, a false flag can be the very answer. With an excuse and no record, it is an error.
        is_envelope = name.lower() == "success" and bool(message) and not _has_identity(fields)
        sign = _error(Says.FAILURE, f"a false `{name}`", message)
        return [dataclasses.replace(sign, is_error=is_envelope)]
    if flag is None or spelled in ("", "0", "no") or (flag == 0 and not _has_other_count(name, fields)):
        return [Sign(Says.TROUBLE, f"a `{name}` that is neither true nor false")]
    return [Sign(Says.SUCCESS, f"a true `{name}`")] if flag else []


def _of_failures(field: Field, name: str, failures: Any, fields: Mapping[Any, Any]) -> Sign:
    if failures is True and name.lower() == "failed":
        return Sign(Says.FAILURE, "a true `failed`", message=_message(fields))
    # GraphQL's shape. A record that was read may have `errors` of its own, or a count of them.
    is_error = field is Field.ERRORS and not isinstance(failures, int) and not _has_data(fields, but="data")
    if _has_data(fields):
        return Sign(Says.DOUBT, f"`{name}` beside data", is_error)
    return Sign(Says.TROUBLE, f"`{name}`", is_error)


def _in_context(sign: Sign, fields: Mapping[Any, Any]) -> Sign:
    """A status, with what the fields beside it add."""
    if sign.says is Says.SUCCESS:
        return sign
    # How Stripe tells a declined payment from one that has not been tried.
    if fields.get("status") == "requires_payment_method" and fields.get("last_payment_error"):
        return Sign(Says.FAILURE, "a declined payment", message=_message(fields["last_payment_error"]))
    if sign.says is Says.FAILURE:
        explained = _error(sign.says, sign.what, _message(fields) or sign.message)
        sign = dataclasses.replace(explained, is_error=sign.is_error)
    return dataclasses.replace(sign, is_error=sign.is_error and not _has_identity(fields))


def _is_set(value: Any) -> bool:
    return bool(value) and not (isinstance(value, str) and value.strip().lower() in wording.NO_ERROR)


def _has_identity(fields: Mapping[Any, Any]) -> bool:
    """Whether these are a record's fields, and not an envelope around a result."""
    return any(isinstance(name, str) and wording.field_named(name) is Field.IDENTITY for name in fields)


def _has_data(fields: Mapping[Any, Any], *, but: str = "") -> bool:
    return any(
        name != but
        and wording.field_named(str(name)) in (None, Field.WRAPPER, Field.IDENTITY)
        and (type(value) not in PLAIN_TYPES or bool(value))
        for name, value in fields.items()
    )


def _has_other_count(name: str, fields: Mapping[Any, Any]) -> bool:
    """As in `{"success": 0, "skipped": 3}`."""
    return any(
        other != name and type(value) is int and wording.field_named(str(other)) in (None, Field.FAILURES)
        for other, value in fields.items()
    )


def _message(holder: Any) -> str:
    fields = {} if type(holder) in PLAIN_TYPES - {dict} else declared_fields(holder) or {}
    for name, value in fields.items():
        if isinstance(value, str) and wording.field_named(str(name)) is Field.MESSAGE:
            return value
    return ""


def _properties(value: Any) -> dict[str, Any]:
    """An object may work out its `ok` or `error`. One that raises makes the whole result unreadable."""
    names = () if is_orm_instance(value) else ("error", "errors", "is_error", "ok", "success", "status")
    return {
        name: getattr(value, name)
        for name in names
        if isinstance(getattr(type(value), name, None), property | functools.cached_property)
    }


def _may_hold_error(text: str) -> bool:
    lowered = text.lower()
    return any(map(lowered.__contains__, _READ_CLUES)) or _NUMERIC_STATUS.search(lowered) is not None


def _parsed(text: str) -> Any:
    """JSON, or a dict as Python prints it. None if it is neither."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)  # It takes NaN and half a surrogate pair, which `jsontext.loads` refuses.
    if len(text) <= _LONGEST_PRINTED and text.startswith(("{'", "[{'")):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(text)
    return None
