"""Find the keys that a nested object was sent, and that its schema does not list."""

from collections.abc import Iterator
from typing import Any

from groundcall.core.jsontext import JsonObject
from groundcall.schema.forms import Forms, member, other_keys


def undeclared_fields(schema: JsonObject, arguments: JsonObject) -> Iterator[str]:
    """Paths such as `payee.account_id`. A key that any branch of a union lists is declared."""
    if not any(map(_is_nested, arguments.values())):
        return
    forms = Forms(schema)
    read: dict[int, list[JsonObject]] = {}  # Forms limits its steps, and a list can be long.
    pending: list[tuple[str, list[Any], Any]] = [("", [schema], arguments)]
    for path, schemas, value in pending:
        read |= {id(each): forms.of(each) for each in schemas if id(each) not in read}
        kind = "array" if isinstance(value, list) else "object"
        choices = {id(form): form for each in schemas for form in read[id(each)]}
        fitting = [form for form in choices.values() if form.get("type", kind) == kind]
        if isinstance(value, list):
            pending += [
                (f"{path}[{index}]", [_item(form, index) for form in fitting], item)
                for index, item in enumerate(value)
                if _is_nested(item)
            ]
            continue
        for name, item in value.items():
            place = f"{path}.{name}" if path else name
            allowed = [member(form, name) for form in fitting if _allows(form, name)]
            if path and not allowed:
                yield place
            elif allowed and _is_nested(item):
                pending.append((place, allowed, item))


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list)


def _allows(form: JsonObject, name: str) -> bool:
    if name in form.get("properties", ()) or name in form.get("required", ()):
        return True
    others = other_keys(form)
    return not form.get("properties") if others is None else others is not False


def _item(form: JsonObject, index: int) -> Any:
    prefix = form.get("prefixItems", ())
    return prefix[index] if index < len(prefix) else form.get("items", True)
