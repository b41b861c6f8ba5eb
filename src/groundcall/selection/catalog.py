"""Tool definitions, read from whichever shape they come in."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from groundcall.core.errors import DeclarationError, UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.schema import resolve_ref
from groundcall.tools.tool import Tool

SHOWN = 20
"""How many tools a model is best given at once."""

WRAPPERS = ("function", "toolSpec")
SCHEMA_FIELDS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema", "params_json_schema")


@dataclass(frozen=True, slots=True)
class Entry:
    """One tool of a catalog."""

    name: str
    description: str
    parameters: JsonObject
    is_write: bool | None
    """None where the definition does not say."""
    tool: Tool[..., Any] | None


def read_catalog(definitions: Iterable[object]) -> list[Entry]:
    """Read tools, and Responses, Chat Completions, Anthropic, Bedrock and MCP definitions."""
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
    if not isinstance(parameters, Mapping):
        raise UsageError(f"The parameters of {name} are a {type(parameters).__name__}. Give a JSON Schema.")
    if parameters.keys() == {"json"} and isinstance(parameters["json"], Mapping):  # Bedrock's wrapping.
        parameters = parameters["json"]
    read_only = _field(_field(given, "annotations"), "readOnlyHint", "read_only_hint")
    return Entry(name, description, dict(parameters), None if read_only is None else not read_only, None)


def _field(value: object, *names: str) -> Any:
    found = (value.get(name) if isinstance(value, Mapping) else getattr(value, name, None) for name in names)
    return next((member for member in found if member is not None), None)


def walk(parameters: JsonObject) -> Iterator[tuple[str, JsonObject]]:
    """Each schema within, shallowest first, with the path of the argument that it describes.

    A schema that is referred to from several places comes once, under the first path.
    """
    queue: list[tuple[str, Any]] = [("", parameters)]
    followed = set()
    for path, schema in queue:
        if not isinstance(schema, dict):
            continue
        yield path, schema
        queue += [(joined(path, name), child) for name, child in properties(schema).items()]
        queue.append((f"{path}[]", schema.get("items")))
        queue += [(path, branch) for key in ("anyOf", "oneOf", "allOf") for branch in listed(schema, key)]
        reference = schema.get("$ref")
        if isinstance(reference, str) and reference not in followed:
            followed.add(reference)
            with suppress(DeclarationError):
                queue.append((path, resolve_ref(parameters, reference)))


def joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def last_name(path: str) -> str:
    return path.rpartition(".")[2].replace("[]", "")


# Catalogs come from other people's servers, so a keyword of the wrong type reads as absent.


def properties(schema: JsonObject) -> JsonObject:
    return value if isinstance(value := schema.get("properties"), dict) else {}


def listed(schema: Any, keyword: str) -> list[Any]:
    return value if isinstance(value := _field(schema, keyword), list) else []


def described(schema: Any) -> str:
    return value if isinstance(value := _field(schema, "description"), str) else ""
