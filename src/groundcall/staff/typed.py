"""Reading the text that an approver typed as the new value of an argument. What is unclear is refused."""

import re
from decimal import Decimal
from typing import Any

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject, loads
from groundcall.ledger.records import Call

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


def read_value(call: Call, schema: JsonObject | None, name: str, text: str) -> Any:
    """`text` as a value for the parameter `name`, to pass to `Ledger.approve`.

    `schema` is `ledger.queries.parameters(call)`. Where it names no type, the present value's is taken.
    """
    present, parameters = call.arguments.get(name), (schema or {}).get("properties", {})
    if name not in parameters and name not in call.arguments:
        raise UsageError(
            f"{call.tool} has no parameter {name!r}. It has: {', '.join(parameters or call.arguments)}."
        )
    types = _types(parameters.get(name), schema or {}) or _TYPES.get(type(present), set())
    is_numeric = bool(types & {"integer", "number"})
    if text == "null" and "null" in types:
        return None
    if "string" in types and (isinstance(present, str) or not is_numeric):
        return text
    if is_numeric:
        return _number(name, text.strip(), types)
    try:
        return loads(text)
    except ValueError:
        wanted = "true or false" if "boolean" in types else 'JSON, such as ["a", "b"] or {"city": "Oslo"}'
        raise _refusal(name, text, wanted) from None


def _number(name: str, text: str, types: set[str]) -> int | float | str:
    if "number" not in types:
        if not _WHOLE.fullmatch(text):
            raise _refusal(name, text, "a whole number in digits alone, such as 1200")
        return int(text)
    if not _NUMBER.fullmatch(text):
        raise _refusal(name, text, "a number such as 1200.50, with no currency, comma or exponent")
    if _ONE_OR_A_THOUSAND.fullmatch(text):
        raise UsageError(
            f"{name} could be read in two ways. Write {text.replace('.', '')} if the point groups thousands, "
            f"or {text}0 if it does not. Nothing was changed."
        )
    if "string" in types:
        return text  # A Decimal, which takes every digit from a string.
    if Decimal(repr(float(text))) != Decimal(text):
        raise _refusal(name, text, "a number of up to 15 digits")
    return float(text)


def _types(part: object, schema: JsonObject, depth: int = 0) -> set[str]:
    """The JSON types that a part of `schema` allows. Empty if it does not say."""
    if not isinstance(part, dict) or depth > _DEEPEST:
        return set()
    named = part.get("type", [])
    others = [*part.get("anyOf", ()), *part.get("oneOf", ())]
    if "$ref" in part:
        others.append(schema.get("$defs", {}).get(part["$ref"].rpartition("/")[2]))
    found = {named} if isinstance(named, str) else set(named)
    return found.union(*(_types(other, schema, depth + 1) for other in others))


def _refusal(name: str, text: str, wanted: str) -> UsageError:
    return UsageError(f"{name} takes {wanted}; not {text[:100]!r}. Nothing was changed.")
