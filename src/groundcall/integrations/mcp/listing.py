"""A server's list of tools, read tool by tool. The SDK would refuse the whole list for one bad entry."""

from typing import Any

from mcp.types.methods import validate_server_result
from pydantic import ValidationError

from groundcall.core.jsontext import JsonObject
from groundcall.core.log import log

# Later revisions ask no more of a tool than this one does.
_REVISION = "2025-11-25"


class Listing:
    """Client middleware, which leaves only usable tools in each page of the list."""

    def __init__(self, server: str) -> None:
        self._server = server
        self.left_out: dict[str, str] = {}
        """By each tool's name, what is wrong with it."""

    async def __call__(self, message: Any, call_next: Any) -> Any:
        page = await call_next(message)
        if message.method != "tools/list" or not isinstance(page.get("tools"), list):
            return page
        tools = map(_essentials, page["tools"])
        return page | {"tools": [tool for tool in tools if self._is_usable(tool)]}

    def _is_usable(self, tool: JsonObject) -> bool:
        try:
            validate_server_result("tools/list", _REVISION, {"tools": [tool]})
        except ValidationError as error:
            name, fault = str(tool.get("name", "")), error.errors()[0]
            place = ".".join(map(str, fault["loc"][2:]))
            self.left_out[name] = f"Its {place} is not valid ({fault['msg']})."
            log.warning("The tool %r of %s is left out. %s", name, self._server, self.left_out[name])
            return False
        return True


def _essentials(listed: object) -> JsonObject:
    """Only what is used, so that a fault in an output schema or an icon costs nothing."""
    fields = listed if isinstance(listed, dict) else {}
    tool = {key: fields[key] for key in ("name", "description", "inputSchema") if fields.get(key) is not None}
    if isinstance(schema := tool.get("inputSchema"), dict):
        # Arguments are always an object, so saying so changes nothing. Go writes an empty list as null.
        unset = {key for key in ("properties", "required") if schema.get(key) is None}
        tool["inputSchema"] = {"type": "object"} | {key: schema[key] for key in schema if key not in unset}
    return tool
