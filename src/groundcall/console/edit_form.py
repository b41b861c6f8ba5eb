"""The form in which an approver changes arguments: a field for each parameter, and reading it back."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal
from urllib.parse import quote

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject, dumps, loads, storable
from groundcall.ledger.records import Call
from groundcall.schema import Forms
from groundcall.staff.text import written
from groundcall.staff.typed import read_value

Kind = Literal["text", "number", "choice", "json"]

_MOST_INPUTS, _LONGEST_VALUE = 150, 5000
"""Beyond these, the form would be larger than the console takes."""


@dataclass(frozen=True, slots=True)
class Input:
    parameter: str
    kind: Kind
    text: str
    """The present value, as the field first shows it."""
    choices: dict[str, Any]
    """By their text."""
    may_be_none: bool

    @property
    def name(self) -> str:
        """Of its field. A browser sends this back as it is, whatever the parameter's name holds."""
        return f"argument.{quote(storable(self.parameter), safe='')}"

    @property
    def is_long(self) -> bool:
        return self.kind == "json" or len(self.text) > 60 or "\n" in self.text


def inputs_for(call: Call, schema: JsonObject | None) -> list[Input]:
    """`schema` is that of the tool's parameters. Without one, the values say what they are."""
    properties = (schema or {}).get("properties", {})
    names = dict.fromkeys([*properties, *call.arguments])
    forms = Forms(schema or {})
    found = [_input(name, call, forms.of_any([properties.get(name, True)])) for name in names]
    return [one for one in found if len(one.text) <= _LONGEST_VALUE][:_MOST_INPUTS]


def changes(call: Call, schema: JsonObject | None, form: Mapping[str, str]) -> JsonObject:
    """The values of the fields that were changed. The others are left out, so a browser cannot alter them."""
    typed = [(one, _lines(form[one.name])) for one in inputs_for(call, schema) if one.name in form]
    return {one.parameter: _value(one, text, call, schema) for one, text in typed if text != one.text}


def _input(name: str, call: Call, forms: Sequence[JsonObject]) -> Input:
    value = call.arguments.get(name)
    types = {form["type"] for form in forms if "type" in form and "enum" not in form}
    may_be_none = "null" in types
    types.discard("null")
    options = [option for form in forms for option in form.get("enum", ())]
    is_untyped = not any("type" in form for form in forms)
    if types == {"boolean"} or (is_untyped and isinstance(value, bool)):
        types, options = set(), [*options, True, False]

    kind: Kind = "json"
    if options and not types:
        kind = "choice"
    elif types == {"string"} or isinstance(value, str):
        kind = "text"
    elif isinstance(value, Decimal | int | float) or (types and types <= {"number", "integer", "string"}):
        kind = "number"
    text = _text(value, as_json=kind == "json")
    choices = {_text(option): option for option in (value, *options, *([None] if may_be_none else []))}
    return Input(name, kind, text, choices if kind == "choice" else {}, may_be_none)


def _text(value: Any, *, as_json: bool = False) -> str:
    if value is None:
        return ""
    if as_json or isinstance(value, dict | list):
        return storable(json.dumps(loads(dumps(value)), indent=2, ensure_ascii=False))
    return _lines(storable(written(value)))


def _lines(text: str) -> str:
    """Browsers send every line break as CR LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _value(field: Input, text: str, call: Call, schema: JsonObject | None) -> Any:
    if field.may_be_none and not text.strip():
        return None
    if field.kind in ("text", "number"):
        return read_value(call, schema, field.parameter, text)
    try:
        return field.choices[text] if field.kind == "choice" else loads(text)
    except (KeyError, ValueError):
        wanted = "one of its choices" if field.kind == "choice" else 'JSON, such as ["a", "b"]'
        raise UsageError(f"{field.parameter} takes {wanted}. Nothing was changed.") from None
