"""Reading the text that an approver typed as the new value of an argument. What is unclear is refused."""

from typing import Any

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject, loads
from groundcall.ledger.number_text import alternatives, read_number, refusal, types_of
from groundcall.ledger.records import Call


def read_value(call: Call, schema: JsonObject | None, name: str, text: str) -> Any:
    """`text` as a value for the parameter `name`, to pass to `Ledger.approve`.

    `schema` is `ledger.queries.parameters(call)`. Where it names no type, the present value's is taken.
    """
    present, parameters = call.arguments.get(name), (schema or {}).get("properties", {})
    if name not in parameters and name not in call.arguments:
        raise UsageError(
            f"{call.tool} has no parameter {name!r}. It has: {', '.join(parameters or call.arguments)}."
        )
    types = types_of(alternatives(parameters.get(name), schema or {}), present)
    is_numeric = bool(types & {"integer", "number"})
    if text == "null" and "null" in types:
        return None
    if "string" in types and (isinstance(present, str) or not is_numeric):
        return text
    if is_numeric:
        return read_number(name, text, types)
    try:
        return loads(text)
    except ValueError:
        wanted = "true or false" if "boolean" in types else 'JSON, such as ["a", "b"] or {"city": "Oslo"}'
        raise refusal(name, text, wanted) from None
