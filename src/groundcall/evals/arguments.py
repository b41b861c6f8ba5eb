"""The arguments that a case names: read as the tool's schema types them, and compared with a call's."""

import contextlib
import functools
import re
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from uuid import UUID

import pydantic

from groundcall.core.jsontext import JsonObject
from groundcall.core.yamlfile import NUMBER, Key, YamlFile, choices
from groundcall.schema import Forms, item, of_type

_FORMATS = {"date": date, "date-time": datetime, "time": time, "uuid": UUID}
_ANY_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_MEANT_AS_NUMBER = re.compile(r"([A-Z]{3} |\W{1,3})?[0-9][0-9.,'\s]*([eE][-+]?[0-9]+|[A-Z]{3}|\W)?")
_WORDS = {
    "string": "text",
    "number": "a number such as 1200.50",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list such as [a, b]",
    "object": "an object such as {name: value}",
}
_adapter = functools.cache(pydantic.TypeAdapter)


class Fitting:
    """The schema decides what a value is, and not its looks: for a text parameter, 1.10 is "1.10"."""

    def __init__(self, file: YamlFile, parameters: JsonObject) -> None:
        self._file, self._parameters, self._forms = file, parameters, Forms(parameters)

    def arguments(self, given: JsonObject, key: Key) -> JsonObject:
        return self._object(given, of_type(self._forms.of_any([self._parameters]), "object"), key)

    def _fit(self, value: Any, schemas: list[Any], key: Key) -> Any:
        forms = self._forms.of_any(schemas)
        kinds = {kind for form in forms for kind in _kinds(form)}
        if isinstance(value, dict) and "object" in kinds:
            return self._object(value, of_type(forms, "object"), key)
        if isinstance(value, list) and "array" in kinds:
            return self._list(value, of_type(forms, "array"), key)
        if value is None and not self._file.written(key):
            raise self._file.fault(key, "This has no value. Quote one that starts with #, or write null.")
        if value is None:
            return None
        is_single = not isinstance(value, dict | list)
        text = self._file.written(key) if is_single else ""
        if kinds - {"null"} == {"number", "string"} and _MEANT_AS_NUMBER.fullmatch(text):
            kinds.remove("string")  # That is a Decimal's schema, and no call's Decimal equals "$1,50".
        typed = _typed(value, text, kinds) if is_single else None
        if typed is None:
            wanted = " or ".join(words for kind, words in _WORDS.items() if kind in kinds)
            raise self._file.fault(key, f"The tool takes {wanted or 'null'} here.")
        self._refuse_impossible(typed, [form for form in forms if form.get("type") != "null"], key)
        return typed

    def _list(self, given: list[Any], forms: list[JsonObject], key: Key) -> list[Any]:
        fitted = [
            self._fit(member, [item(form, place) for form in forms], (*key, place))
            for place, member in enumerate(given)
        ]
        # A call records a set in this order.
        return sorted(fitted, key=repr) if any(form.get("uniqueItems") for form in forms) else fitted

    def _object(self, given: JsonObject, forms: list[JsonObject], key: Key) -> JsonObject:
        known = dict.fromkeys(name for form in forms for name in form.get("properties", ()))
        others = [form.get("additionalProperties", "properties" not in form) for form in forms]
        fitted = {}
        for name, member in given.items():
            schemas = [form["properties"][name] for form in forms if name in form.get("properties", ())]
            schemas = schemas or [other for other in others if other is not False]
            if not schemas:
                advice = choices(name, known)
                if member is None:
                    advice = f"Put a space after each colon, and quote a value that has a comma. {advice}"
                raise self._file.fault((*key, name), f"There is no such argument. {advice}")
            fitted[name] = self._fit(member, schemas, (*key, name))
        return fitted

    def _refuse_impossible(self, value: Any, forms: list[JsonObject], key: Key) -> None:
        if all("enum" in form for form in forms):
            known = [choice for form in forms for choice in form["enum"]]
            if not any(same(value, choice) for choice in known):
                advice = choices(str(value), [str(choice) for choice in known])
                raise self._file.fault(key, f"The tool does not take '{value}'. {advice}")
        kind = _FORMATS.get(forms[0].get("format", "")) if len(forms) == 1 else None
        if kind and _parsed(kind, value) is None:
            advice = "Check it." if kind is UUID else "Write it in ISO 8601, such as 2027-01-31 or 14:30."
            raise self._file.fault(key, f"'{value}' is not a {forms[0]['format']}. {advice}")


def _kinds(form: JsonObject) -> list[str]:
    if "type" in form:
        return [form["type"]]
    return ["object"] if "properties" in form else list(_WORDS)


def _typed(value: Any, text: str, kinds: set[str]) -> Any:
    """None if the parameter cannot take it."""
    if isinstance(value, bool) and "boolean" in kinds:
        return value
    is_number = (NUMBER if "string" in kinds else _ANY_NUMBER).fullmatch(text)
    if is_number and kinds & {"number", "integer"}:
        number = Decimal(text)
        if number == int(number) and ("." not in text or "number" not in kinds):
            return int(number)
        if "number" in kinds:
            return number
    return text if "string" in kinds else None


def _parsed(kind: type, value: Any) -> Any:
    with contextlib.suppress(ValueError):
        return _adapter(kind).validate_python(value)


def same(wanted: Any, given: Any) -> bool:
    """60 equals 60.00. An object may have more fields than are wanted; a list is compared in order."""
    if isinstance(wanted, dict):
        return isinstance(given, dict) and all(same(part, given.get(name)) for name, part in wanted.items())
    if isinstance(wanted, list):
        return isinstance(given, list) and len(wanted) == len(given) and all(map(same, wanted, given))
    if isinstance(wanted, bool | None) or isinstance(given, bool | None):
        return wanted is given
    if isinstance(wanted, int | float | Decimal) or isinstance(given, Decimal):
        numbers = [Decimal(text) for text in (str(wanted), str(given)) if _ANY_NUMBER.fullmatch(text)]
        return len(numbers) == 2 and numbers[0] == numbers[1]
    if isinstance(given, date | time | UUID):
        return bool(_parsed(type(given), wanted) == given)
    return bool(wanted == given or (isinstance(given, int) and wanted == str(given)))
