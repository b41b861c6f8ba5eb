"""Find the keys that a nested object was sent, and that its schema does not list."""

from collections.abc import Iterator
from typing import Any

from groundcall.core.jsontext import JsonObject
from groundcall.schema.forms import Forms, item, member, of_type, other_keys
from groundcall.schema.paths import joined


def undeclared_fields(schema: JsonObject, arguments: JsonObject) -> Iterator[str]:
    """Paths such as `payee.account_id`. A key that any branch of a union lists is declared."""
    if not any(map(_is_nested, arguments.values())):
        return
    forms = Forms(schema)
    pending: list[tuple[str, list[Any], Any]] = [("", [schema], arguments)]
    for path, schemas, value in pending:
        fitting = of_type(forms.of_any(schemas), "array" if isinstance(value, list) else "object")
        if isinstance(value, list):
            pending += [
                (f"{path}[{index}]", [item(form, index) for form in fitting], inner)
                for index, inner in enumerate(value)
                if _is_nested(inner)
            ]
            continue
        for name, inner in value.items():
            allowed = [member(form, name) for form in fitting if _allows(form, name)]
            if path and not allowed:
                yield joined(path, name)
            elif allowed and _is_nested(inner):
                pending.append((joined(path, name), allowed, inner))


def _is_nested(value: Any) -> bool:
    return isinstance(value, dict | list)


def _allows(form: JsonObject, name: str) -> bool:
    if name in form.get("properties", ()) or name in form.get("required", ()):
        return True
    others = other_keys(form)
    return not form.get("properties") if others is None else others is not False
