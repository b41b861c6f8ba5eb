"""What a tool's schema says of each place in its arguments: its default, and its kind of value."""

import threading
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import pydantic_core

from groundcall.core.jsontext import JsonObject
from groundcall.schema import Forms, member, of_type
from groundcall.tools.canonical import comparable

_NARROWING = ("enum", "format", "pattern")


class Outline:
    """Places are worked out when a call first reaches them, since a schema can be recursive."""

    def __init__(self, schema: JsonObject) -> None:
        self._forms = Forms(schema)
        self._places: dict[frozenset[int], Place] = {}
        self._guard = threading.Lock()
        self.root = self.place_of([schema])

    def place_of(self, schemas: Sequence[Any]) -> "Place":
        key = frozenset(map(id, schemas))
        with self._guard:
            if key not in self._places:
                self._places[key] = Place(self, self._forms.of_any(schemas))
            return self._places[key]

    def without_secrets_at(self, path: Sequence[str | int], value: Any) -> Any:
        """The value that stands at this path in the arguments, fit to be quoted in a message."""
        place = self.root
        for step in path:
            place = place.item() if isinstance(step, int) else place.field(step)
        return place.without_secrets(value)


class Place:
    """One argument, or one field or item inside it. Under a union it has several forms."""

    def __init__(self, outline: Outline, forms: list[JsonObject]) -> None:
        self._outline, self._forms = outline, forms
        self._fields: dict[str, Place] = {}
        self._defaults = [form["default"] for form in forms if "default" in form]
        self._required = {name for form in forms for name in form.get("required", ())}
        self._declared = {name for form in forms for name in form.get("properties", ())}
        self.is_number = any(form.get("type") in ("number", "integer") for form in forms)
        self.is_secret = any(form.get("format") == "password" for form in forms)
        self.takes_any_text = any(
            form.get("type", "string") == "string" and form.keys().isdisjoint(_NARROWING) for form in forms
        )

    def field(self, name: str) -> "Place":
        place = self._fields.get(name)
        if place is None:
            place = self._outline.place_of([member(form, name) for form in of_type(self._forms, "object")])
            if name in self._declared:  # Other names come from a model, so there is no end to them.
                self._fields[name] = place
        return place

    def item(self) -> "Place":
        arrays = of_type(self._forms, "array")
        return self._outline.place_of(
            [each for form in arrays for each in (*form.get("prefixItems", ()), form.get("items", True))]
        )

    def without_defaults(self, value: Any) -> Any:
        """Plain data without the fields that could have been left out."""
        if isinstance(value, list):
            item = self.item()
            return [item.without_defaults(each) for each in value]
        if not isinstance(value, dict):
            return value
        kept = {}
        for name, given in value.items():
            field = self.field(name)
            reduced = field.without_defaults(given)
            is_optional = name in self._declared and name not in self._required
            if not (is_optional and field._is_default(given, reduced)):
                kept[name] = reduced
        return kept

    def _is_default(self, value: Any, reduced: Any) -> bool:
        if not self._defaults:
            # A schema does not show a default that is made by a function, as an empty list is.
            return reduced in (None, [], {})
        return all(_equals(value, default) for default in self._defaults)

    def without_secrets(self, value: Any) -> Any:
        """What a model supplied, fit to be stored with a call that was stopped."""
        if self.is_secret:
            return "secret"
        if isinstance(value, dict):
            return {name: self.field(name).without_secrets(each) for name, each in value.items()}
        if isinstance(value, list):
            item = self.item()
            return [item.without_secrets(each) for each in value]
        return value


def _equals(value: Any, default: Any) -> bool:
    """`value` is plain data, and `default` is JSON, in which a decimal or a date is a string."""
    if isinstance(value, Decimal) and isinstance(default, str):
        try:
            return value == Decimal(default)
        except InvalidOperation:
            return False
    as_json = pydantic_core.to_jsonable_python(value)
    return comparable(default, {}) in (comparable(value, {}), comparable(as_json, {}))
