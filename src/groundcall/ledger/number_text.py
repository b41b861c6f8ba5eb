"""The one rule for a number that an approver gives as text: in the form, the CLI or `Ledger.approve`."""

import re
from decimal import Decimal, InvalidOperation
from typing import Any

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject

_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,99})")
_NUMBER = re.compile(rf"{_WHOLE.pattern}(?:\.[0-9]{{1,100}})?")
_ONE_OR_A_THOUSAND = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_DEEPEST = 8
_TYPES: dict[type, set[str]] = {
    str: {"string"},
    bool: {"boolean"},
    int: {"integer"},
    float: {"number"},
    Decimal: {"number", "string"},
}


def read_number(name: str, text: str, types: set[str]) -> int | float | Decimal:
    """`types` are the JSON types that the parameter `name` allows. What is unclear is refused."""
    text = text.strip()
    if "number" not in types:
        if not _WHOLE.fullmatch(text):
            raise refusal(name, text, "a whole number in digits alone, such as 1200")
        return int(text)
    if not _NUMBER.fullmatch(text):
        raise refusal(name, text, "a number such as 1200.50, with no currency, comma or exponent")
    if _ONE_OR_A_THOUSAND.fullmatch(text):
        raise UsageError(
            f"{name} could be read in two ways. Write {text.replace('.', '')} if the point groups thousands, "
            f"or {text}0 if it does not. Nothing was changed."
        )
    if "string" in types:
        return Decimal(text)  # Its schema allows a string, so that no digit is lost.
    if Decimal(repr(float(text))) != Decimal(text):
        raise refusal(name, text, "a number of up to 15 digits")
    return float(text)


def with_numbers(name: str, value: Any, present: Any, parts: list[JsonObject], schema: JsonObject) -> Any:
    """`value`, with each text in it read as a number where it stands for one, at any depth.

    `present` is what the call has in that place, and `parts` are the `alternatives` of `schema` for it.
    """
    if isinstance(value, str):
        types = types_of(parts, present)
        is_choice = any(value in part.get("enum", [part.get("const")]) for part in parts)
        return (
            read_number(name, value, types) if not is_choice and _is_number(value, present, types) else value
        )
    if not isinstance(value, dict | list | tuple):
        return value
    before = dict(enumerate(present)) if isinstance(present, list) else present
    read = {}
    for step, member in value.items() if isinstance(value, dict) else enumerate(value):
        was = before.get(step) if isinstance(before, dict) else None
        # A list or an object is given whole, so it repeats the amounts that nobody has touched.
        if isinstance(was, Decimal | str) and member == str(was):
            read[step] = was
            continue
        inner = [found for part in parts for found in alternatives(_member(part, step), schema)]
        path = f"{name}.{step}" if isinstance(value, dict) else f"{name}[{step}]"
        read[step] = with_numbers(path[:200], member, was, inner, schema)
    return read if isinstance(value, dict) else list(read.values())


def alternatives(part: object, schema: JsonObject, depth: int = 0) -> list[JsonObject]:
    """A part of `schema`, with every branch of it and all that it refers to."""
    if not isinstance(part, dict) or depth > _DEEPEST:
        return []
    others = [*part.get("anyOf", ()), *part.get("oneOf", ())]
    if "$ref" in part:
        others.append(schema.get("$defs", {}).get(part["$ref"].rpartition("/")[2]))
    return [part, *(found for other in others for found in alternatives(other, schema, depth + 1))]


def types_of(parts: list[JsonObject], present: Any) -> set[str]:
    """The JSON types that these `alternatives` allow. Where they name none, those of the present value."""
    named = [part.get("type", []) for part in parts]
    found = {one for each in named for one in ([each] if isinstance(each, str) else each)}
    return found or _TYPES.get(type(present), set())


def refusal(name: str, text: str, wanted: str) -> UsageError:
    return UsageError(f"{name} takes {wanted}; not {text[:100]!r}. Nothing was changed.")


def _is_number(text: str, present: Any, types: set[str]) -> bool:
    if "string" not in types:
        return bool(types & {"integer", "number"})
    if "number" not in types:
        return False
    if present is None or isinstance(present, Decimal):
        return True
    # A `Decimal` and `float | str` have one schema. Words are text, but digits may become a number.
    try:
        Decimal(text)
    except InvalidOperation:
        return False
    return True


def _member(part: JsonObject, step: object) -> object:
    """The schema for one item of a list, or for one field of an object."""
    if not isinstance(step, int):
        return part.get("properties", {}).get(step, part.get("additionalProperties"))
    first = part.get("prefixItems", ())
    return first[step] if step < len(first) else part.get("items")
