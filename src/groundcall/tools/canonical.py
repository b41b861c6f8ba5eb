"""Arguments as plain data, and what makes two sets of them the same."""

import dataclasses
import decimal
from collections.abc import Mapping
from datetime import UTC, date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Any
from uuid import UUID

import pydantic_core
from pydantic import BaseModel

from groundcall.core.jsontext import digest

_AS_IS = frozenset({str, int, float, bool, type(None), Decimal, datetime, date, time, UUID})
_EPOCH = datetime.fromtimestamp(0, UTC)
_EXACT = decimal.Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)


def plain(value: Any, keys: Mapping[int, Any]) -> Any:
    """`keys` maps the `id()` of each resolved record to its key."""
    if type(value) in _AS_IS:
        return value
    if id(value) in keys:
        return plain(keys[id(value)], {})
    if isinstance(value, Enum):
        return plain(value.value, keys)
    if isinstance(value, BaseModel) or dataclasses.is_dataclass(value):
        value = _fields(value)
    if isinstance(value, Mapping):
        return {str(plain(name, keys)): plain(member, keys) for name, member in value.items()}
    if isinstance(value, set | frozenset):
        return sorted((plain(member, keys) for member in value), key=repr)
    if isinstance(value, list | tuple):
        return [plain(member, keys) for member in value]
    if hasattr(value, "get_secret_value"):
        return f"secret {digest(str(value.get_secret_value()))[:8]}"
    return pydantic_core.to_jsonable_python(value, fallback=str, bytes_mode="base64")


def _fields(value: Any) -> dict[str, Any]:
    if not isinstance(value, BaseModel):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    # A generated default, such as a fresh UUID, would make every repeat look new.
    generated = {name for name, field in type(value).model_fields.items() if field.default_factory}
    generated -= value.model_fields_set
    return {name: member for name, member in value if not (name in generated and member)}


def comparable(value: Any, spellings: Mapping[str, str]) -> Any:
    """Plain data as JSON in which 60 equals 60.00, and one moment equals itself in any zone."""
    if isinstance(value, dict):
        return {name: comparable(member, spellings) for name, member in value.items()}
    if isinstance(value, list):
        return [comparable(member, spellings) for member in value]
    if isinstance(value, str):
        return spellings.get(value, value)
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int | float | Decimal):
        return {"": str(_EXACT.normalize(Decimal(str(value)))) if value else "0"}
    if isinstance(value, datetime) and value.tzinfo:
        return str(value - _EPOCH)  # Converting it could overflow, near the year 1.
    return str(value)
