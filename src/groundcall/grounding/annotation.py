"""How `Annotated[Order, orders]` reaches pydantic.

It leaves a mark in the JSON Schema, so that typed and raw tools find their identifiers the same way.
"""

import collections.abc
import dataclasses
import datetime
import enum
import functools
import inspect
import operator
import types
import typing
import weakref
from collections.abc import Callable
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, EmailStr, GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter
from pydantic_core import core_schema
from typing_extensions import is_typeddict

MARK = "x-groundcall"

Passes = Literal["record", "key", "value"]
"""What the function gets: the record, its canonical key, or what the model supplied."""

_COLLECTIONS = (list, set, frozenset, tuple, collections.abc.Sequence, collections.abc.Set)
_marked: "weakref.WeakValueDictionary[int, Grounding]" = weakref.WeakValueDictionary()


class Grounding:
    """What stands behind an identifier: a source, the conversation, or nothing."""

    def __init__(self, name: str, *, looks_up: bool = False, value_type: Any = None) -> None:
        self.name = name
        self._looks_up = looks_up
        self._value_type = value_type
        _marked[id(self)] = self

    def __repr__(self) -> str:
        return f"Source({self.name!r})" if self._looks_up else self.name

    def __deepcopy__(self, memo: object) -> "Grounding":
        return self  # pydantic copies a field's metadata, and a mark names this very object.

    def __get_pydantic_core_schema__(
        self, hint: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        return handler(self._at_leaves(hint))

    def _at_leaves(self, hint: Any) -> Any:
        """`Annotated[list[str] | None, orders]` means each string."""
        origin, members = typing.get_origin(hint), typing.get_args(hint)
        if hint in (type(None), ...):
            return hint
        if origin in (typing.Union, types.UnionType):
            return functools.reduce(operator.or_, map(self._at_leaves, members))
        if origin in _COLLECTIONS and members:
            return origin[tuple(map(self._at_leaves, members))]
        if not self._looks_up or (hint is self._value_type and not _is_key_type(hint)):
            return Annotated[hint, _Leaf(self, "value")]
        return Annotated[hint, _Leaf(self, "key" if _is_key_type(hint) else "record")]

    def as_declared(self, value: Any) -> Any:
        """The value as the type that `find` asks for. Raises `ValueError` if it is not one."""
        if self._value_type is None:
            return value
        if self._value_type is str:
            return str(value) if isinstance(value, int | float) else value
        return self._adapter.validate_python(value, strict=False)

    @functools.cached_property
    def _adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self._value_type)


@dataclasses.dataclass(frozen=True)
class _Leaf:
    grounding: Grounding
    passes: Passes

    def __get_pydantic_core_schema__(
        self, hint: Any, handler: GetCoreSchemaHandler
    ) -> core_schema.CoreSchema:
        if self.passes == "record":
            supplied = handler.generate_schema(self.grounding._value_type or str)
            return core_schema.with_info_plain_validator_function(
                self._vet, json_schema_input_schema=supplied
            )
        return core_schema.with_info_before_validator_function(self._vet, handler(hint))

    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        return {**handler(schema), MARK: f"{id(self.grounding)}:{self.passes}"}

    def _vet(self, value: Any, info: core_schema.ValidationInfo) -> Any:
        # A union or a validator could carry a value here that the gate never saw in this place.
        vetted = info.context.get(MARK) if isinstance(info.context, dict) else None
        if vetted is not None and not any(
            known is value or (self.passes != "record" and known == value)
            for known in vetted.get(self.grounding, ())
        ):
            raise ValueError(f"this value was not checked against {self.grounding!r}")
        return value


def read_mark(mark: str) -> tuple[Grounding, Passes]:
    number, passes = mark.split(":")
    return _marked[int(number)], typing.cast(Passes, passes)


def value_type_of(find: Callable[..., Any]) -> Any:
    """The annotation of `value`, which is what a model is asked for in place of a record."""
    parameter = inspect.signature(find).parameters.get("value")
    hint = parameter.annotation if parameter else None
    if isinstance(hint, str):
        try:
            hint = eval(hint, getattr(inspect.unwrap(find), "__globals__", {}))
        except NameError:
            return None
    is_object = dataclasses.is_dataclass(hint) or is_typeddict(hint) or _is_subclass(hint, BaseModel)
    return hint if is_object or hint in (str, int, UUID) else None


def _is_key_type(hint: Any) -> bool:
    while isinstance(hint, typing.NewType) or typing.get_origin(hint) is Annotated:
        hint = hint.__supertype__ if isinstance(hint, typing.NewType) else hint.__origin__
    scalars = (str, int, float, UUID, EmailStr, enum.Enum, datetime.date)
    return typing.get_origin(hint) is Literal or _is_subclass(hint, scalars)


def _is_subclass(hint: Any, kinds: type | tuple[type, ...]) -> bool:
    return isinstance(hint, type) and issubclass(hint, kinds)
