"""A framework's edit of a paused call, as the changes that `ledger.approve` takes."""

from decimal import Decimal
from typing import Any

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject, dumps
from groundcall.gate import arguments as parsing
from groundcall.gate.stop import Stop
from groundcall.ledger.records import Call
from groundcall.schema import Provider
from groundcall.tools.tool import Tool


def changes(call: Call, tool: Tool[..., Any] | None, arguments: Any, provider: Provider) -> JsonObject | None:
    """A framework gives all of the arguments, as the model would write them. The ledger takes what differs.

    None if no change of values makes the call into that, as when the edit names another tool.
    """
    if tool is None or tool.name != call.tool:
        return None
    try:
        wanted = parsing.decode(tool, parsing.read(arguments), provider)
    except Stop as stop:
        raise UsageError(f"The edit does not fit {call.tool}. {stop.finding.message}") from None
    before = call.supplied or {}
    # An argument that the editor has left out must not keep the model's value.
    for name in before.keys() - wanted.keys():
        schema = tool.parameters.get("properties", {}).get(name, {})
        if "default" not in schema:
            return None
        wanted = {**wanted, name: schema["default"]}
    # In JSON a Decimal has become text, which the ledger would read as if a person had typed it.
    given = arguments if isinstance(arguments, dict) else {}
    exact = {name: value for name, value in given.items() if isinstance(value, Decimal)}
    return {
        name: exact.get(name, value)
        for name, value in wanted.items()
        if name not in before or dumps(value) != dumps(before[name])
    }
