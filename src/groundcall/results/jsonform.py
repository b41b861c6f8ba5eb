"""What a function returned, and what a record holds, as JSON."""

import base64
import dataclasses
import datetime
import decimal
import fractions
import functools
import ipaddress
import itertools
import pathlib
import re
import subprocess
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Set, ValuesView
from enum import Enum, auto
from typing import Any

import pydantic_core
from pydantic import RootModel

from groundcall.core.errors import ToolError
from groundcall.core.jsontext import JsonObject, dumps, loads
from groundcall.core.messages import ATTACHMENT_MARK, Attachment
from groundcall.results.objects import (
    OPENS_AS_DATA,
    attributes,
    data_in,
    declared_fields,
    has_to_dict,
    is_orm_instance,
    orm_state,
    unwrapped,
)
from groundcall.results.responses import response_in
from groundcall.results.secrets import (
    Revealed,
    is_credential,
    is_secret,
    may_name_credential,
    without_credentials,
)

MAX_RESULT = 32_000_000
_MAX_FIELD = 2000
_MAX_VALUES = 4_000_000
# `loads` refuses more than 200 levels, and a number of more than 4,300 digits.
_MAX_DEPTH = 100
_MAX_INT = 10**4000

_WRITTEN_BY_PYDANTIC = (datetime.date, datetime.time, datetime.timedelta, decimal.Decimal, uuid.UUID, complex)
_WRITTEN_AS_TEXT = (pathlib.PurePath, fractions.Fraction, ipaddress.IPv4Address, ipaddress.IPv6Address)
_COLLECTIONS = (list, tuple, Set, deque, range, ValuesView, Iterator)
_ERROR_NAME = re.compile(
    r"(?i)(?:err(?:or)?|exception|warning)s?(?:_?(?:message|msg|description|details?))?$"
)


class _Inside(Enum):
    """What a value lies in, which decides how much of it is shown."""

    REVEALED = auto()
    """The same as `OWN_DATA`, with its credentials."""
    OWN_DATA = auto()
    """Dicts, lists, dataclasses and models. The author chose their fields, so only credentials go."""
    RECORD = auto()
    """A row, an SDK's object or a response. Fields named like secrets are left out, at every depth."""
    PLAIN_OBJECT = auto()
    """The same, and an object of unknown type is only named: it may be a client or a connection."""


def as_json(result: Any, *, is_error: bool = False) -> str:
    """A result as JSON text that `loads` can read. An iterator in it is consumed.

    It never raises: a write that happened must not be put in doubt by what it returned. A value that
    cannot be written is replaced by a short note in angle brackets, and the rest is kept.
    `is_error` says that the call failed, so that all of its text is an error's, which may quote credentials.
    """
    is_prose = type(result) is str and not is_error and not _may_be_data(result)
    text = dumps(_text(result) if is_prose else _Writer(in_error=is_error).plain(result, _Inside.OWN_DATA))
    return text if len(text) <= MAX_RESULT else dumps(text[:MAX_RESULT])


def snapshot(record: Any) -> JsonObject | None:
    """A record's fields for an approver, without private ones and secrets. None if it has no fields."""
    fields = _Writer(by_alias=False).plain(record, _Inside.RECORD)
    if not isinstance(fields, dict):
        return None
    texts = {name: dumps(value) for name, value in fields.items() if not name.startswith("_")}
    shown = {
        name: loads(text) if len(text) <= _MAX_FIELD else "(too long to show)" for name, text in texts.items()
    }
    return shown or None


class _Writer:
    """Turns one value into dicts, lists, text and numbers."""

    def __init__(self, *, by_alias: bool = True, in_error: bool = False) -> None:
        self._in_error = in_error
        self._by_alias = by_alias
        self._ancestors: set[int] = set()
        self._orm_instances: set[int] = set()
        self._room = _MAX_VALUES

    def plain(self, value: Any, inside: _Inside) -> Any:
        kind = type(value)
        if kind is str:
            if (self._in_error or _may_be_data(value)) and inside is not _Inside.REVEALED:
                value = self._safe_text(value, inside)
            return value if value.isascii() else _text(value)
        if value is None or kind is bool or kind is float:
            return value
        if kind is int:
            return value if abs(value) < _MAX_INT else "<a number too long to show>"
        if id(value) in self._ancestors or len(self._ancestors) >= _MAX_DEPTH or self._room <= 0:
            return _named(value)
        self._ancestors.add(id(value))
        try:
            if kind is dict:
                return self._fields(value, inside)
            return self._items(value, inside) if kind is list else self._other(value, inside)
        except Exception:
            return _named(value)
        finally:
            self._ancestors.discard(id(value))

    def _fields(self, fields: Mapping[Any, Any], inside: _Inside) -> JsonObject:
        self._room -= len(fields)
        written = {}
        for key, member in fields.items():
            name = key if type(key) is str and key.isascii() else self._key(key, inside)
            if _is_ordinary(name):
                written[name] = self.plain(member, inside)
            elif not _is_left_out(name, member, inside):
                was_in_error = self._in_error
                self._in_error = was_in_error or _ERROR_NAME.search(name) is not None
                written[name] = self.plain(member, inside)
                self._in_error = was_in_error
        return written

    def _safe_text(self, text: str, inside: _Inside) -> str:
        """JSON text stays text, and is written anew only if it held a credential."""
        data = (
            data_in(text.strip())
            if may_name_credential(text) and OPENS_AS_DATA.match(text.lstrip())
            else None
        )
        if data is not None:
            written = self.plain(data, inside)
            text = text if written == data else dumps(written)
        return without_credentials(text) if self._in_error and data is None else text

    def _key(self, key: Any, inside: _Inside) -> str:
        written = self.plain(key, inside)
        return written if isinstance(written, str) else dumps(written)

    def _items(self, items: Iterable[Any], inside: _Inside) -> list[Any]:
        written: list[Any] = []
        try:
            for item in items:
                if self._room <= 0:
                    return [*written, "<more than can be shown>"]
                self._room -= 1
                written.append(self.plain(item, inside))
        except Exception as error:
            written.append(f"<the rest could not be read: {type(error).__name__}>")
        return written

    def _other(self, value: Any, inside: _Inside) -> Any:
        if isinstance(value, Revealed):
            return self.plain(value.value, _Inside.REVEALED)
        inner = unwrapped(value)
        if inner is not value and not isinstance(value, RootModel):
            return self.plain(inner, inside)
        scalar = _scalar(value)
        if scalar is not None:
            return self.plain(scalar, inside)
        within = inside if inside is _Inside.PLAIN_OBJECT else _Inside.RECORD
        summary = _summary(value)
        if summary is not None:
            return self._fields(summary, within)
        if hasattr(type(value), "__pydantic_serializer__") and not has_to_dict(value):
            return self._model(value, inside)
        fields = declared_fields(value)
        if fields is not None:
            is_own = dataclasses.is_dataclass(value) or (isinstance(value, dict) and not has_to_dict(value))
            if is_orm_instance(value):
                return self._fields(self._without_repeats(value, fields), within)
            return self._fields(fields, inside if is_own else within)
        return self._items(value, inside) if isinstance(value, _COLLECTIONS) else self._unknown(value, inside)

    def _unknown(self, value: Any, inside: _Inside) -> Any:
        if inside is _Inside.PLAIN_OBJECT:
            return _named(value)
        fields = attributes(value)
        if fields.keys() >= {"method", "url", "headers"}:
            return _named(value)  # An HTTP request, whose URL and body may hold a key under any name.
        fields.pop("headers", None)
        if fields:
            return self._fields(fields, _Inside.PLAIN_OBJECT)
        # Its own `__str__` is meant for people. A `repr` can hold anything.
        has_own_text = any("__str__" in vars(kind) for kind in type(value).__mro__[:-1])
        return _text(str(value)) if has_own_text else _named(value)

    def _without_repeats(self, instance: Any, fields: Mapping[str, Any]) -> Mapping[str, Any]:
        """Relationships are followed from each instance once, as the paths through them are countless."""
        if id(instance) not in self._orm_instances:
            self._orm_instances.add(id(instance))
            return fields
        related = orm_state(instance).mapper.relationships
        return {name: member for name, member in fields.items() if name not in related}

    def _model(self, model: Any, inside: _Inside) -> Any:
        """By pydantic's own serializer, which knows the aliases, and the fields to exclude or to mask."""

        def unfamiliar(value: Any) -> Any:
            return self.plain(value, inside)

        def dump(include: set[str] | None) -> Any:
            return model.__pydantic_serializer__.to_python(
                model,
                mode="json",
                include=include,
                by_alias=self._by_alias,
                warnings=False,
                fallback=unfamiliar,
            )

        try:
            return self.plain(dump(None), inside)
        except Exception:
            members = declared_fields(model) or {}
        fields = {}
        for name in itertools.chain(members, getattr(type(model), "model_computed_fields", ())):
            try:
                fields.update(dump({name}))
            except Exception:
                fields[name] = members.get(name, "<could not be read>")
        return self._fields(fields, inside)


def _may_be_data(text: str) -> bool:
    return text.lstrip()[:1] in ("{", "[")


@functools.lru_cache(4096)
def _is_ordinary(name: str) -> bool:
    """Most names need no closer look, wherever they are."""
    return not (name == "HTTPHeaders" or is_secret(name) or is_credential(name) or _ERROR_NAME.search(name))


def _is_left_out(name: str, value: Any, inside: _Inside) -> bool:
    if name == "HTTPHeaders":  # boto3 returns a dict, with the response's headers under this name.
        return True
    if inside is _Inside.REVEALED or isinstance(value, Revealed):
        return False
    if inside is not _Inside.OWN_DATA:
        return is_secret(name) or is_credential(name)
    # `has_password: true` gives nothing away, and a card's `authorization` is a record.
    is_harmless = isinstance(value, bool | None) or (name == "authorization" and isinstance(value, dict))
    return is_credential(name) and not is_harmless


def _scalar(value: Any) -> str | int | float | None:
    """The text or number that stands for a value with no parts to show."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return _bytes_as_text(bytes(value))
    if isinstance(value, _WRITTEN_BY_PYDANTIC):
        return str(pydantic_core.to_jsonable_python(value))
    if isinstance(value, (*_WRITTEN_AS_TEXT, ToolError)):
        return str(value)
    if isinstance(value, BaseException):
        return type(value).__name__  # Its text and its fields can hold anything.
    if isinstance(value, Attachment):
        size = None if value.data is None else f"{len(value.data):,} bytes"
        return f"{ATTACHMENT_MARK}{', '.join(filter(None, [value.name, value.media_type, size]))}>"
    return None


def _summary(value: Any) -> JsonObject | None:
    """What came back, for objects that also hold what was sent: headers, a URL or a command line."""
    if isinstance(value, subprocess.CompletedProcess):
        return {"returncode": value.returncode, "stdout": value.stdout, "stderr": value.stderr}
    if isinstance(value, subprocess.Popen):
        return {"returncode": value.returncode}
    response = response_in(value)
    return None if response is None else {"status": response.status, "body": response.body}


def _bytes_as_text(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return base64.urlsafe_b64encode(data).decode()


def _text(text: str) -> str:
    """Without half surrogate pairs. Unlike a database's column, JSON can hold a NUL."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _named(value: Any) -> str:
    return f"<{type(value).__name__}>"
