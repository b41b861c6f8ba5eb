"""The search through a result for signs: which of its parts are looked at, and as what."""

import asyncio
import functools
import inspect
import re
import subprocess
from collections import deque
from collections.abc import Mapping, Sequence
from enum import Enum
from http import HTTPStatus
from typing import Any

from groundcall.core.errors import ToolError
from groundcall.results import wording
from groundcall.results.causes import leaves_outcome_open
from groundcall.results.echoes import Echoes
from groundcall.results.fields import OutcomeFields
from groundcall.results.futures import is_lazy, is_statement, is_unfinished
from groundcall.results.objects import (
    OPENS_AS_DATA,
    PLAIN_TYPES,
    attributes,
    data_in,
    declared_fields,
    is_orm_instance,
    unwrapped,
)
from groundcall.results.responses import Response, response_in
from groundcall.results.signs import Sign, as_part, error_sign, of_exit_code, of_http_status
from groundcall.results.wording import Field, Says, has_identity

_MAX_DEPTH = 5
_FORGOTTEN_AWAIT = "a coroutine, which may not have run because an `await` is missing"
_SCALAR_TYPES = PLAIN_TYPES - {dict, list}
# Most results that a read gives as JSON text have no sign at all, and need not be parsed.
_READ_CLUES = ("err", "exception", "success", "found", "unauthorized", "forbidden", "code", "exit")
_NUMERIC_STATUS = re.compile(r"""stat(?:us|e)["']\s*:\s*["']?[3-5]""")


class Search:
    """The search through one call's result. A write's is deeper, as more of what it finds counts."""

    def __init__(self, arguments: Mapping[str, Any], *, is_write: bool) -> None:
        self._echoes = Echoes(arguments)
        self._outcomes = OutcomeFields(self._echoes, is_write=is_write)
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
        if kind is int and depth == 0:
            return self._of_number(value)
        if kind in _SCALAR_TYPES:
            return [Sign(Says.TROUBLE, "False")] if value is False else []
        if id(value) in self._seen:
            return []
        self._seen[id(value)] = value
        if kind is dict:
            return self._of_fields(value, depth)
        return self._of_items(value, depth) if kind is list else self._of_object(value, depth)

    def _of_number(self, number: int) -> list[Sign]:
        """`response.status_code` cannot be told from a new row's id, or from an amount."""
        if number < 400 or number not in wording.HTTP_STATUSES or self._echoes.names_of(number):
            return []
        return [Sign(Says.TROUBLE, "a bare number that may be an HTTP error's status")]

    def _of_object(self, value: Any, depth: int) -> list[Sign]:
        if isinstance(value, HTTPStatus):
            return of_http_status(value)
        if isinstance(value, Enum):
            return self._outcomes.of_status("status", value)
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
        if inspect.iscoroutine(value):
            return [Sign(Says.DOUBT, _FORGOTTEN_AWAIT, is_error=True)]
        if is_unfinished(value) or inspect.isasyncgen(value) or inspect.isroutine(value):
            return [Sign(Says.DOUBT, f"a {type(value).__name__}, which may not have run", is_error=True)]
        if is_lazy(value):
            return [Sign(Says.DOUBT, "a generator, which may not have run")]
        if is_statement(value):
            return [Sign(Says.DOUBT, "a database statement, which may not have been executed")]
        if isinstance(value, subprocess.CompletedProcess | subprocess.Popen | asyncio.subprocess.Process):
            if value.returncode is None:
                return [Sign(Says.DOUBT, "a process that had not ended")]
            return of_exit_code(value.returncode)
        response = response_in(value)
        return None if response is None else self._of_response(response, depth)

    def _of_response(self, response: Response, depth: int) -> list[Sign]:
        signs = of_http_status(response.status)
        if signs and response.was_redirected:
            return [Sign(Says.DOUBT, f"HTTP {response.status} after a redirect", is_error=True)]
        if response.hides_json and not signs:
            return [Sign(Says.DOUBT, f"HTTP {response.status} with a JSON body that was closed unread")]
        in_body = self.of(response.body, depth + 1)
        # A refusal's body explains it in any shape, and matters only if it claims the opposite.
        return signs + [sign for sign in in_body if not signs or sign.says is Says.SUCCESS]

    def _of_text(self, text: str, depth: int) -> list[Sign]:
        text = text.strip()
        if OPENS_AS_DATA.match(text) and (self._is_write or _may_hold_error(text)):
            data = data_in(text)
            if data is not None:
                signs = self.of(data, depth + 1)
                return [] if signs and self._echoes.names_of(text) else signs
        says = wording.opening_says(text)
        if says is not None:
            message = "" if text.startswith(("Traceback", "{")) else text
            sign = error_sign(says, "text that opens as an error message", message)
        elif wording.is_error_page(text):
            sign = Sign(Says.DOUBT, "an HTML error page", is_error=True)
        elif not self._is_write:
            return []
        elif wording.UNAWAITED in text:
            sign = Sign(Says.DOUBT, _FORGOTTEN_AWAIT)
        elif wording.is_status(text):
            return self._outcomes.of_status("status", text)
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
            is_envelope = len(items) == 1 and isinstance(items[0], dict) and not has_identity(items[0])
            return self.of(items[0], depth + 1) if is_envelope else []
        are_outcomes = all(map(_is_outcome, items))
        signs: list[Sign] = []
        for item in items:
            # Among other values, a lone word is a label or a name, and a False is a column.
            is_bare = item is False or (type(item) is str and item.isidentifier())
            if are_outcomes or not is_bare:
                signs += self.of(item, depth + 1)
        return as_part(list(dict.fromkeys(signs)))

    def _of_pair(self, items: Sequence[Any], depth: int) -> list[Sign]:
        """`(False, why)`, `(None, why)`, and a body with its HTTP status in either order."""
        first, second = items[0], items[1]
        is_excuse = isinstance(second, str) and bool(second)
        if (first is False and (is_excuse or depth == 0)) or (first is None and is_excuse and depth == 0):
            return [Sign(Says.TROUBLE, "a pair that opens with False or None")]
        body, status = (second, first) if isinstance(first, int) else (first, second)
        if not (isinstance(status, int) and status >= 400 and status in wording.HTTP_STATUSES):
            return []
        if not isinstance(items, tuple) or not isinstance(body, dict | str | bytes | None):
            return []
        [sign] = of_http_status(status)
        is_record = isinstance(body, dict) and has_identity(body)
        if is_record or not (isinstance(body, dict) or isinstance(status, HTTPStatus)):
            # The number may be an amount or a count, as in ("re_1", 402).
            if self._echoes.names_of(status):
                return []
            says = Says.TROUBLE if sign.says is Says.FAILURE else sign.says
            sign = Sign(says, f"a pair with what may be HTTP {status}", is_error=not is_record)
        return [sign, *self.of(body, depth + 1)]

    def _of_fields(
        self, fields: Mapping[Any, Any], depth: int, *, is_record: bool = False, is_part: bool = False
    ) -> list[Sign]:
        """`is_part` says that they lie inside a record, where every list is history."""
        signs: list[Sign] = []
        members: list[tuple[Field | None, str, Any]] = []
        for name, value in fields.items():
            field = wording.field_named(name) if isinstance(name, str) else None
            if field is None and type(value) in _SCALAR_TYPES:
                if value is False and not is_part:
                    signs += self._outcomes.of_false_deed(name, fields)
                continue
            if field in wording.OUTCOME_FIELDS:
                signs += self._outcomes.of(field, name, value, fields)
            elif field is Field.IDENTITY:
                is_record = True
            elif name == "ResponseMetadata":  # boto3's, with the status of the response itself.
                signs += self.of(value, depth + 1)
            elif field is not Field.ASIDE:
                members.append((field, name, value))
        is_failure = bool(signs) and self._is_write and any(sign.says is Says.FAILURE for sign in signs)
        if is_failure and leaves_outcome_open(fields, self._echoes):
            signs.append(Sign(Says.DOUBT, wording.OPEN_OUTCOME))
        for field, name, value in members:
            live = None if type(value) in PLAIN_TYPES else self._of_live_object(value, depth + 1)
            if live is not None:
                signs += as_part(live)
            elif self._is_write and field is not Field.PAST:
                role = None if is_part and field is Field.WRAPPER and isinstance(value, list) else field
                signs += as_part(
                    self._of_member(role, name, value, depth + 1, in_record=is_record or is_part)
                )
        return signs

    def _of_member(
        self, field: Field | None, name: str, value: Any, depth: int, *, in_record: bool
    ) -> list[Sign]:
        """What a write's result holds under a name that does not itself report the outcome."""
        is_status = field is Field.NAMED_STATUS or (in_record and name == "result")
        if is_status and isinstance(value, str | int | Enum):
            return self._outcomes.of_named_status(name, value)
        if type(value) not in PLAIN_TYPES:
            value = unwrapped(value)
        if isinstance(value, str | bytes | int):
            is_report = not in_record and field in (Field.WRAPPER, Field.MESSAGE)
            return self.of(value, depth) if is_report else []
        if field is Field.WRAPPER:
            return self.of(value, depth)
        if in_record and field is Field.LAST:
            return []
        signs = self._of_part_of_record(value, depth) if in_record else self.of(value, depth)
        # That an order is `paid` does not contradict an error about it.
        return [sign for sign in signs if sign.says is not Says.SUCCESS]

    def _of_part_of_record(self, value: Any, depth: int) -> list[Sign]:
        """One thing beside an id may be what the write made. A collection is the record's history."""
        if depth > _MAX_DEPTH or type(value) is list or id(value) in self._seen:
            return []
        fields = value if type(value) is dict else declared_fields(value)
        if not fields or all(map(_is_key_of_record, fields)):
            return []
        self._seen[id(value)] = value
        return self._of_fields(fields, depth, is_part=True)


def _is_key_of_record(name: Any) -> bool:
    """As in `{"pay_1": {...}, "pay_2": {...}}`, which is a collection too."""
    return any(map(str.isdigit, str(name)))


def _is_outcome(item: Any) -> bool:
    return type(item) is bool or (type(item) is str and wording.is_listed(item.lower()))


def _properties(value: Any) -> dict[str, Any]:
    """An object may work out its `ok` or `error`. One that raises makes the whole result unreadable."""
    names = () if is_orm_instance(value) else ("error", "errors", "is_error", "ok", "success", "status")
    return {
        name: getattr(value, name)
        for name in names
        if isinstance(getattr(type(value), name, None), property | functools.cached_property)  # noqa: TID251
    }


def _may_hold_error(text: str) -> bool:
    lowered = text.lower()
    return any(map(lowered.__contains__, _READ_CLUES)) or _NUMERIC_STATUS.search(lowered) is not None
