"""Tool definitions, read from whichever shape they come in."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.tools.tool import Tool

SHOWN = 20
"""How many tools a model is best given at once."""

WRAPPERS = ("function", "toolSpec", "custom")
SCHEMA_FIELDS = (
    "parameters",
    "input_schema",
    "inputSchema",
    "parameters_json_schema",
    "parametersJsonSchema",
    "params_json_schema",
    "arguments",
)
# Fields that are known to hold no parameters. Any other with a structure in it may.
_OTHER_FIELDS = re.compile(
    r"name|description|format|annotations|_?meta(data)?|icons|execution|cache_control|tags|allowed_callers"
    r"|(input_)?examples|(output|response|return|result)s?(_?json)?(_?schema)?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Entry:
    """One tool of a catalog."""

    name: str
    description: str
    parameters: JsonObject
    is_write: bool | None
    """None where the definition does not say."""
    tool: Tool[..., Any] | None
    unread: tuple[str, ...] = ()
    """Where no parameters were found, the fields that may hold them in a form that is not known."""


def read_catalog(definitions: Iterable[object]) -> list[Entry]:
    """Read tools, and Responses, Chat Completions, Anthropic, Gemini, Bedrock, MCP and Docker definitions."""
    if isinstance(definitions, str | Mapping) or not isinstance(definitions, Iterable):
        raise UsageError(f"Tool definitions must be a list, not a {type(definitions).__name__}.")
    return [_read(definition, number) for number, definition in enumerate(definitions, 1)]


def _read(given: object, number: int) -> Entry:
    if isinstance(given, Tool):
        return Entry(given.name, given.description, given.parameters, given.is_write, given)
    given = _field(given, *WRAPPERS) or given
    name, description = _field(given, "name"), _field(given, "description") or ""
    parameters = _field(given, *SCHEMA_FIELDS) or {}
    if not name or not isinstance(name, str):
        raise UsageError(f"Tool {number} has no name. Give each tool a name, a description and parameters.")
    if not isinstance(description, str):
        raise UsageError(f"The description of {name} is a {type(description).__name__}. Make it a string.")
    if isinstance(parameters, list) and all(isinstance(_field(each, "name"), str) for each in parameters):
        parameters = _schema_of(parameters)
    if not isinstance(parameters, Mapping):
        raise UsageError(f"The parameters of {name} are a {type(parameters).__name__}. Give a JSON Schema.")
    if parameters.keys() == {"json"} and isinstance(parameters["json"], Mapping):  # Bedrock's wrapping.
        parameters = parameters["json"]
    read_only = _field(_field(given, "annotations"), "readOnlyHint", "read_only_hint")
    is_write = None if read_only is None else not read_only
    unread = () if parameters else _unread_fields(given)
    return Entry(name, description, dict(parameters), is_write, None, unread)


def _schema_of(arguments: list[Any]) -> JsonObject:
    """Docker's MCP catalog lists arguments, each with its `name`, `desc` and `optional` beside its schema."""
    schemas, required = {}, []
    for argument in arguments:
        schema = dict(argument if isinstance(argument, Mapping) else vars(argument))
        name = schema.pop("name")
        is_required = schema.pop("required") if isinstance(schema.get("required"), bool) else True
        if not schema.pop("optional", False) and is_required:
            required.append(name)
        if description := schema.pop("desc", None):
            schema["description"] = description
        if not schema.get("type"):
            schema.pop("type", None)
        schemas[name] = schema
    return {"type": "object", "properties": schemas, "required": required}


def _unread_fields(definition: object) -> tuple[str, ...]:
    fields = definition if isinstance(definition, Mapping) else {}
    return tuple(
        str(key)
        for key, value in fields.items()
        if _has_structure(value) and not _OTHER_FIELDS.fullmatch(str(key))
    )


def _has_structure(value: object) -> bool:
    if isinstance(value, str):
        return value.startswith(('{"', "[{"))
    return isinstance(value, Mapping | list) and bool(value)


def _field(value: object, *names: str) -> Any:
    found = (value.get(name) if isinstance(value, Mapping) else getattr(value, name, None) for name in names)
    return next((member for member in found if member is not None), None)
