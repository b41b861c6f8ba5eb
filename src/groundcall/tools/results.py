"""What a function returned, and what a record holds, as JSON."""

import contextlib
import dataclasses
import re
from collections.abc import Mapping
from typing import Any

import pydantic_core
from pydantic import BaseModel

from groundcall.core.errors import ToolError
from groundcall.core.jsontext import JsonObject, dumps, loads, storable

MAX_RESULT = 32_000_000
_MAX_FIELD = 2000
_FLAGS = ("success", "ok")
_SECRET = re.compile(r"(?i)passw|secret|token|credential|(?:api|private|access)_?key|hash|salt|cvv|cvc|ssn")


def as_json(result: Any) -> str:
    """Never raises: a write that happened must not be put in doubt by what it returned."""
    for mode in ("utf8", "base64"):
        with contextlib.suppress(Exception):
            text = pydantic_core.to_json(
                result, inf_nan_mode="null", bytes_mode=mode, fallback=_unfamiliar
            ).decode()
            return text if len(text) <= MAX_RESULT else dumps(text[:MAX_RESULT])
    return dumps(storable(result[:MAX_RESULT]) if isinstance(result, str) else f"<{type(result).__name__}>")


def _unfamiliar(value: Any) -> Any:
    if isinstance(value, BaseException) and not isinstance(value, ToolError):
        return type(value).__name__  # Its text and its fields can hold anything.
    if (state := getattr(value, "_sa_instance_state", None)) and state.identity:
        # A commit empties an ORM instance, but its primary key still says what was written.
        mapper = state.mapper
        keys = [mapper.get_property_by_column(column).key for column in mapper.primary_key]
        identity = {key: part for key, part in zip(keys, state.identity, strict=True) if _is_shown(key)}
        return identity | dict(sorted(_fields(value).items()))
    return _fields(value) or str(value)


def error_in(result: Any) -> Any:
    """The top-level `error` of a dict, a model or JSON text; or a `ToolError` that was not raised."""
    if isinstance(result, ToolError):
        return str(result) or True
    error = _field(_parsed(result, "error"), "error")
    return None if callable(error) else error


def write_failed(result: Any) -> bool:
    """Of a read, `"ok": false` can be the very answer that was asked for."""
    result = _parsed(result, "error", *_FLAGS)
    # Not any object: an HTTP response is not `ok` after a gateway's timeout either, when it may have worked.
    is_data = isinstance(result, Mapping | BaseModel) or dataclasses.is_dataclass(result)
    return bool(error_in(result)) or (is_data and any(_field(result, name) is False for name in _FLAGS))


def _parsed(result: Any, *names: str) -> Any:
    """JSON text as an object, if it may hold one of `names`. Anything else as it is."""
    if isinstance(result, str) and result.lstrip().startswith("{") and any(f'"{n}"' in result for n in names):
        try:
            return loads(result)
        except ValueError:
            return None
    return result


def _field(result: Any, name: str) -> Any:
    return result.get(name) if isinstance(result, Mapping) else getattr(result, name, None)


def snapshot(record: Any) -> JsonObject | None:
    """A record's fields for an approver, without those that are named like secrets."""
    shown = {name: as_json(value) for name, value in _fields(record).items()}
    return {
        name: _without_secrets(loads(text)) if len(text) <= _MAX_FIELD else "(too long to show)"
        for name, text in shown.items()
    } or None


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseModel):
        fields: Any = value.model_dump()
    elif dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif hasattr(value, "_asdict"):
        fields = value._asdict()
    else:
        fields = dict(value) if hasattr(value, "keys") else getattr(value, "__dict__", {})
    return {str(name): member for name, member in fields.items() if _is_shown(str(name))}


def _is_shown(name: str) -> bool:
    return not name.startswith("_") and not _SECRET.search(name)


def _without_secrets(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_secrets(member) for name, member in value.items() if _is_shown(name)}
    return [_without_secrets(member) for member in value] if isinstance(value, list) else value
