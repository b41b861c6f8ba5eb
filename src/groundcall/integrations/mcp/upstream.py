"""The tools of another MCP server, declared for a gate."""

import asyncio
import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self, Unpack

import httpx2
from mcp import StdioServerParameters, types

from groundcall.core.blocking import threaded
from groundcall.core.errors import DeclarationError
from groundcall.core.jsontext import JsonObject, digest, dumps
from groundcall.core.log import log
from groundcall.core.yamlfile import choices
from groundcall.grounding.source import Mentioned, Source
from groundcall.integrations.mcp import sources
from groundcall.integrations.mcp.connection import Connection
from groundcall.integrations.mcp.results import value_of
from groundcall.integrations.mcp.templates import Template
from groundcall.ledger.records import Effect
from groundcall.tools.context import Context
from groundcall.tools.tool import Options, Tool

_MORE_ARGUMENTS = {"additionalProperties", "patternProperties", "allOf", "anyOf", "oneOf", "if", "$ref"}


class Upstream:
    """Another MCP server: a URL, or a command line as a list. It is started or reached on first use.

    A command gets `env` and the few variables that any program needs, such as PATH.
    A URL gets `headers`, and `auth` for credentials that change, such as those of `mcp.client.oauth`.
    `auth` runs on the connection's own thread and event loop, so it cannot use what is tied to yours.
    `timeout` is the seconds that starting, or one call, may take.
    `prefix` goes before each tool's name, to tell two servers' tools apart.

    A tool whose definition is not valid is skipped with a warning, and `fault(name)` says why.
    """

    def __init__(
        self,
        server: str | Sequence[str | os.PathLike[str]],
        *,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        headers: Mapping[str, str] | None = None,
        auth: httpx2.Auth | None = None,
        timeout: float = 60.0,
        prefix: str = "",
    ) -> None:
        if not server or (isinstance(server, str) and not server.startswith(("http://", "https://"))):
            raise DeclarationError(
                "An MCP server is an http(s) URL, or a command as a list, such as ['uvx', 'mcp-server-git']."
            )
        if auth is not None and not isinstance(server, str):
            raise DeclarationError("auth= is for an MCP server at a URL. Give a command its key in env=.")
        target: StdioServerParameters | str
        if isinstance(server, str):
            target = server
        else:
            command, *args = map(str, server)
            folder = os.path.abspath(cwd or ".")
            target = StdioServerParameters(command=command, args=args, env=dict(env or {}), cwd=folder)
        self._connection = Connection(target, headers=headers or {}, auth=auth, timeout=timeout)
        self._prefix = prefix
        self._listing: dict[str, types.Tool] | None = None

    def names(self) -> list[str]:
        """Its tools, as it first listed them. What it changes later reaches no model."""
        return list(self._listed())

    def tool(
        self,
        name: str,
        *,
        effect: Effect = "irreversible",
        fixed: Mapping[str, Any] | None = None,
        description: str | None = None,
        **options: Unpack[Options],
    ) -> Tool[..., Any]:
        """One of its tools. What the server says of the tool's effect is never believed.

        `fixed` arguments are hidden from the model and filled in: with a value, or with "$scope.KEY".
        """
        listed, template = self._find(name), Template(fixed or {})
        self._require(name, template.keys)
        if template.inputs:
            raise DeclarationError(
                f"Tool '{name}': a fixed argument is a value or $scope.KEY, not ${template.inputs[0]}. "
                "Write $$ for a dollar sign."
            )
        if template.scope_keys and "ctx" in listed.input_schema.get("properties", {}).keys() - template.keys:
            raise DeclarationError(
                f"Tool '{name}': $scope cannot be used beside an argument 'ctx'. Fix that too."
            )
        # The connection keeps the time, as it alone can tell a slow start from a slow write.
        timeout = options.pop("timeout", None)
        is_write = effect != "read"
        if fixed:  # An approval binds what the approver cannot see, too.
            options["version"] = digest([options.get("version"), dumps(fixed)])

        async def with_context(ctx: Context, **arguments: Any) -> Any:
            return await self._call(name, arguments | template.fill({"ctx": ctx}), timeout, is_write=is_write)

        async def without_context(**arguments: Any) -> Any:
            return await self._call(name, arguments | template.fill({}), timeout, is_write=is_write)

        return Tool.from_schema(
            self._prefix + name,
            description or listed.description or "",
            _closed(listed.input_schema, template.keys),
            with_context if template.scope_keys else without_context,
            effect=effect,
            **options,
        )

    def tools(
        self, declared: Mapping[str, Effect | Mapping[str, Any] | None] | None = None
    ) -> list[Tool[..., Any]]:
        """All of its tools. `declared` gives each an effect, the options of `tool`, or None to omit it.

        Every call to any other waits for approval, and takes only identifiers that were mentioned.
        """
        declared, tools = declared or {}, []
        for name, settings in declared.items():
            if settings is not None:
                options: Any = {"effect": settings} if isinstance(settings, str) else settings
                tools.append(self.tool(name, **options))
            elif not self.fault(name):
                self._find(name)
        for name in [name for name in self._listed() if name not in declared]:
            try:
                tools.append(self.tool(name, ground={"*": Mentioned}))
            except DeclarationError as error:
                log.warning("A tool of %s is left out. %s", self._connection.name, error)
        return tools

    def source(
        self,
        name: str,
        tool: str,
        *,
        arguments: Mapping[str, Any] | None = None,
        records: str = "",
        pattern: str | None = None,
        key: str = "id",
        where: Mapping[str, Any] | None = None,
        label: str = "",
        provenance: bool = True,
    ) -> Source[JsonObject]:
        """A source whose records come from one of its tools, which must only read: no gate stands before it.

        In `arguments` and `where`, "$value" is the identifier, "$scope.KEY" comes from the scope, and
        "$NAME" is another argument of the call. `records` is the dotted path to them in the result;
        `pattern` finds them in text. Only a record whose `key` is the identifier, and whose fields are
        as `where` says, resolves it.
        """
        template = Template(arguments or {})
        self._require(tool, template.keys)
        for needed in self._find(tool).input_schema.get("required", ()):
            if needed not in template.keys:
                raise DeclarationError(f"Source '{name}': {tool} needs '{needed}'. Add it to the arguments.")
        reader = sources.Reader(name, records, pattern, key)
        return sources.from_tool(
            reader, lambda given: self._call(tool, given), template, Template(where or {}), label, provenance
        )

    def close(self) -> None:
        """End the connection, and the server if it was started here. A later call starts it again."""
        self._connection.close()

    anames = threaded(names)
    aclose = threaded(close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        """Lists the tools, so that declaring them does not block the loop."""
        try:
            await self.anames()
        except BaseException:
            await self.aclose()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def _call(
        self, name: str, arguments: JsonObject, timeout: float | None = None, *, is_write: bool = False
    ) -> Any:
        connection = self._connection
        result = await asyncio.wrap_future(connection.submit(connection.call(name, arguments, timeout)))
        return value_of(result, is_write=is_write)

    def _listed(self) -> dict[str, types.Tool]:
        if self._listing is None:
            tools = self._connection.submit(self._connection.list_tools()).result()
            self._listing = {tool.name: tool for tool in tools}
        return self._listing

    def fault(self, name: str) -> str | None:
        """Why a tool that the server lists cannot be used. None for any other name."""
        return None if name in self._listed() else self._connection.listing.left_out.get(name)

    def _find(self, name: str) -> types.Tool:
        if fault := self.fault(name):
            raise DeclarationError(f"The MCP server's tool '{name}' cannot be used. {fault} Leave it out.")
        if name not in self._listed():
            raise DeclarationError(f"The MCP server has no tool '{name}'. {choices(name, self._listed())}")
        return self._listed()[name]

    def _require(self, tool: str, arguments: Collection[str]) -> None:
        known = self._find(tool).input_schema.get("properties", {})
        for name in arguments:
            if name not in known:
                raise DeclarationError(f"Tool '{tool}' has no argument '{name}'. {choices(name, known)}")


def _closed(schema: JsonObject, hidden: Collection[str]) -> JsonObject:
    """A server ignores an argument that it does not know, which would make a repeat look like a new call."""
    is_open = "properties" not in schema or schema.keys() & _MORE_ARGUMENTS
    if is_open and not hidden:
        return schema
    return schema | {
        "properties": {name: part for name, part in schema["properties"].items() if name not in hidden},
        "required": [name for name in schema.get("required", ()) if name not in hidden],
        "additionalProperties": False,
    }
