"""Tool definitions out of a JSON or JSON Lines file."""

import re
from collections.abc import Iterator
from typing import IO, Any

from groundcall.core.jsonfile import all_values
from groundcall.selection.catalog import SCHEMA_FIELDS, WRAPPERS

MAX_BYTES = 64 * 2**20

# Where a request body, an MCP reply or a namespace keeps its tools.
_HOLDERS = ("tools", "functions", "result", "toolConfig", "functionDeclarations", "function_declarations")
# Only these are passed over. An entry of any other type is read as a tool, or refused.
_BUILT_IN = re.compile(
    r"(web_search|web_fetch|x_search|file_search|tool_search|computer|code_interpreter|code_execution)\w*"
    r"|image_generation|(local_)?shell|apply_patch|mcp(_toolset)?|\w+_\d{8}"
)
_GEMINI_BUILT_IN = re.compile(r"google_?(search\w*|maps)|code_?execution|url_?context", re.IGNORECASE)
_DEFINING = {"function", "description", *SCHEMA_FIELDS}


def read_definitions(stream: IO[bytes], name: str) -> list[Any]:
    """The definitions in a file, leaving out a provider's built-in tools. `name` is for messages."""
    return list(_definitions(all_values(stream, name, max_bytes=MAX_BYTES)))


def _definitions(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for member in value:
            yield from _definitions(member)
    elif not isinstance(value, dict) or ("name" in value and not value.keys().isdisjoint(SCHEMA_FIELDS)):
        yield value
    elif held := [value[key] for key in _HOLDERS if isinstance(value.get(key), list | dict)]:
        yield from _definitions(held)
    elif value.keys() - WRAPPERS and all(map(_is_definition, value.values())):
        yield from ({"name": name} | member for name, member in value.items())
    elif not _is_built_in(value):
        yield value


def _is_built_in(value: dict[str, Any]) -> bool:
    if "type" not in value:
        return bool(value) and all(map(_GEMINI_BUILT_IN.fullmatch, value))
    is_defined = "name" in value and not _DEFINING.isdisjoint(value)
    return not is_defined and _BUILT_IN.fullmatch(str(value["type"])) is not None


def _is_definition(value: Any) -> bool:
    return isinstance(value, dict) and not _DEFINING.isdisjoint(value)
