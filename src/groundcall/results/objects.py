"""The fields of a record, whichever library made it."""

import ast
import contextlib
import dataclasses
import inspect
import json
import re
from collections.abc import Mapping
from enum import Enum
from types import SimpleNamespace
from typing import Any

from pydantic import BaseModel, RootModel

from groundcall.results.secrets import Revealed

PLAIN_TYPES = frozenset({str, int, float, bool, type(None), dict, list})
"""Exactly these types need no closer look, which keeps the usual result cheap."""
OPENS_AS_DATA = re.compile(r"""\{\s*["']|\[\s*(?:[{\["']|true|false)""")
_LONGEST_PRINTED = 20_000


def attribute(value: Any, name: str) -> Any:
    """None if it is missing, or is a property that raises."""
    try:
        return getattr(value, name, None)
    except Exception:
        return None


def unwrapped(value: Any) -> Any:
    """The Python value inside an enum's member, a root model, a `Revealed`, or a numpy number or array."""
    if isinstance(value, Enum | Revealed):
        return value.value
    if isinstance(value, RootModel):
        return value.root
    kind = type(value)
    if kind.__name__ == "ToolReturn" and hasattr(value, "return_value"):
        return value.return_value  # pydantic-ai's, whose `metadata` is for the application alone.
    if hasattr(kind, "dtype") and hasattr(kind, "tolist") and not has_to_dict(value):
        # `tolist` would turn a precise date into a count of nanoseconds.
        return (value.astype(str) if value.dtype.kind == "M" else value).tolist()
    return value


def data_in(text: str) -> Any:
    """JSON, or a dict as Python prints it. None if it is neither."""
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)  # It takes NaN and half a surrogate pair, which `jsontext.loads` refuses.
    if len(text) <= _LONGEST_PRINTED and text.startswith(("{'", "[{'")):
        with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(text)
    return None


def has_to_dict(value: Any) -> bool:
    """How an SDK's object says what it holds. Its attributes may include the client and its key."""
    return callable(getattr(type(value), "to_dict", None))


def is_orm_instance(value: Any) -> bool:
    return hasattr(type(value), "_sa_class_manager")


def orm_state(instance: Any) -> Any:
    """What SQLAlchemy knows of an instance for which `is_orm_instance` holds."""
    import sqlalchemy  # Whoever made the instance has imported it already.

    return sqlalchemy.inspect(instance)


def declared_fields(value: Any) -> Mapping[Any, Any] | None:
    """The fields of an object that says which they are, or None. Nothing is loaded from a database."""
    kind = type(value)
    if is_orm_instance(value):
        return _orm_fields(value)
    if has_to_dict(value) and not dataclasses.is_dataclass(kind):
        fields = _own_dict(value)
        if fields is not None:
            return fields
    if isinstance(value, Mapping):
        return value
    if isinstance(value, BaseModel | SimpleNamespace):
        return attributes(value) | (attribute(value, "__pydantic_extra__") or {})
    if hasattr(kind, "_asdict"):
        return dict(value._asdict())
    names = _declared_names(kind)
    if names is not None:
        return {name: attribute(value, name) for name in names}
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__"):
        return dict(value)
    return None


def attributes(value: Any) -> dict[str, Any]:
    """The public attributes of any object. Code has none that are data."""
    if inspect.isroutine(value) or inspect.isclass(value) or inspect.ismodule(value):
        return {}
    found = dict(attribute(value, "__dict__") or {})
    for kind in type(value).__mro__:
        slots = vars(kind).get("__slots__", ())
        for name in [slots] if isinstance(slots, str) else slots:
            found[name] = attribute(value, name)
    return {name: member for name, member in found.items() if not str(name).startswith("_")}


def _own_dict(value: Any) -> Mapping[Any, Any] | None:
    try:
        fields = value.to_dict()
    except Exception:
        return None
    return fields if isinstance(fields, Mapping) else None


def _declared_names(kind: Any) -> list[str] | None:
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    if hasattr(kind, "__attrs_attrs__"):
        return [field.name for field in kind.__attrs_attrs__ if not field.name.startswith("_")]
    if hasattr(kind, "__struct_fields__"):
        return [name for name in kind.__struct_fields__ if not name.startswith("_")]
    return None


def _orm_fields(instance: Any) -> dict[str, Any]:
    """A commit empties an ORM instance, but its primary key still says what was written."""
    state = orm_state(instance)
    keys = [state.mapper.get_property_by_column(column).key for column in state.mapper.primary_key]
    identity = dict(zip(keys, state.identity, strict=True)) if state.identity else {}
    loaded = attributes(instance)
    return identity | {name: loaded[name] for name in sorted(loaded)}
