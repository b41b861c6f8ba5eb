"""How `Annotated[Order, orders]` reaches pydantic.

It leaves a mark in the JSON Schema, so that typed and raw tools find their identifiers the same way.
"""

import collections.abc
import dataclasses
import datetime
import enum
import functools
import operator
import types
import typing
import weakref
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, EmailStr, GetCoreSchemaHandler, GetJsonSchemaHandler, TypeAdapter
from pydantic_core import core_schema
from typing_extensions import is_typeddict

from groundcall.core.cached import cached_property
from groundcall.core.errors import DeclarationError
from groundcall.core.hooks import names_around, parameters_of

MARK = "x-groundcall"

Passes = Literal["record", "key", "value"]
"""What the function gets: the record, its canonical key, or what the model supplied."""

_UNIONS = (typing.Union, types.UnionType)
_SCALARS = (str, int, float, Decimal, UUID, EmailStr, enum.Enum, datetime.date)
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
        while _is_alias(hint) or isinstance(hint, typing.NewType):
            hint = hint.__supertype__ if isinstance(hint, typing.NewType) else hint.__value__
        origin, members = typing.get_origin(hint), typing.get_args(hint)
        if hint in (type(None), ...):
            return hint
        if origin is Annotated and typing.get_origin(_bare(hint)) in (*_UNIONS, *_COLLECTIONS):
            return Annotated[self._at_leaves(members[0]), *members[1:]]
        if self._looks_up and hint in (list, set):
            raise DeclarationError(f"Say what the {hint.__name__} beside {self!r} holds, as in list[str].")
        if origin in _UNIONS:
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

    @cached_property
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
        inner, mark = handler(schema), f"{id(self.grounding)}:{self.passes}"
        if inner.get(MARK, mark) != mark:
            other, _ = read_mark(inner[MARK])
            raise DeclarationError(f"One value has both {other!r} and {self.grounding!r}. Keep one.")
        return {**inner, MARK: mark}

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
    parameter = parameters_of(find).get("value")
    hint = parameter.annotation if parameter else None
    if isinstance(hint, str):
        try:
            hint = eval(hint, names_around(find))
        except NameError:
            return None
    hint = _bare(hint)
    is_object = dataclasses.is_dataclass(hint) or is_typeddict(hint) or _is_subclass(hint, BaseModel)
    return hint if is_object or hint in (str, int, UUID, datetime.date) else None


def _bare(hint: Any) -> Any:
    """The type under any aliases, `NewType`s and annotations."""
    if isinstance(hint, typing.NewType):
        return _bare(hint.__supertype__)
    if _is_alias(hint):
        return _bare(hint.__value__)
    return _bare(hint.__origin__) if typing.get_origin(hint) is Annotated else hint


def _is_alias(hint: Any) -> bool:
    return type(hint).__name__ == "TypeAliasType"  # `typing` and `typing_extensions` each have one.


def _is_key_type(hint: Any) -> bool:
    return typing.get_origin(_bare(hint)) is Literal or _is_subclass(_bare(hint), _SCALARS)


def _is_subclass(hint: Any, kinds: type | tuple[type, ...]) -> bool:
    return isinstance(hint, type) and issubclass(hint, kinds)
