"""The gate that a proxy's file describes."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from groundcall.core.cached import cached_property
from groundcall.core.errors import UsageError
from groundcall.core.yamlfile import choices
from groundcall.gate.gate import Gate
from groundcall.grounding.annotation import Grounding
from groundcall.grounding.source import Source, Unchecked
from groundcall.integrations.mcp import sources
from groundcall.integrations.mcp.config import Config, SourceSection, ToolSection
from groundcall.integrations.mcp.server import needs_ledger
from groundcall.integrations.mcp.templates import Template
from groundcall.integrations.mcp.upstream import Upstream
from groundcall.ledger.address import Address, parse_address
from groundcall.ledger.ledger import Ledger
from groundcall.tools.tool import Tool

# A setting that did nothing would look like a guard, and be none.
_SERVERS = {"command": {"args", "env", "cwd", "timeout"}, "url": {"headers", "timeout"}}
_SOURCES = {
    "tool": {"arguments", "records", "pattern", "where", "key", "label"},
    "sql": {"arguments", "suggest", "key", "label"},
    "values": set[str](),
}


@contextlib.contextmanager
def open_proxy(config: Config) -> Iterator[Gate]:
    with contextlib.ExitStack() as stack:
        yield _Builder(config, stack).gate()


def scope_keys(config: Config) -> set[str]:
    """Those that the file reads."""
    values = [part for s in config.settings.sources.values() for part in (s.arguments, s.where)]
    values += [tool.fixed for tool in config.settings.tools.values() if not tool.hidden]
    return {key for value in values for key in Template(value).scope_keys}


class _Builder:
    def __init__(self, config: Config, stack: contextlib.ExitStack) -> None:
        self._config, self._settings, self._stack = config, config.settings, stack
        self._upstream = stack.enter_context(self._connect())
        self._sources: dict[str, Grounding] = {"unchecked": Unchecked}

    def gate(self) -> Gate:
        for name, source in self._settings.sources.items():
            if name == "unchecked":
                raise self._config.fault(("sources", name), "This name means no source. Choose another.")
            self._sources[name] = self._source(name, source)
        tools = [
            tool for name, section in self._settings.tools.items() if (tool := self._tool(name, section))
        ]
        if self._settings.other_tools != "hidden":
            tools += self._upstream.tools(dict.fromkeys(self._settings.tools))
        with self._config.at("ledger"):
            ledger = Ledger(self._ledger_address())
            self._stack.callback(ledger.close)
            if ledger.in_memory and needs_ledger(tools):
                raise UsageError("Receipts and approvals must outlive the proxy. Add `ledger: ledger.db`.")
            ledger.catch_up()
        return Gate(tools, ledger=ledger)

    def _kind(self, key: tuple[str, ...], section: Any, kinds: dict[str, set[str]]) -> str:
        given = [kind for kind in kinds if getattr(section, kind)]
        if len(given) != 1:
            raise self._config.fault(key, f"Give exactly one of: {', '.join(kinds)}.")
        kind = given[0]
        if stray := section.model_fields_set - {kind, *kinds[kind]}:
            raise self._config.fault((*key, min(stray)), f"This has no effect beside `{kind}`. Remove it.")
        return kind

    def _connect(self) -> Upstream:
        server = self._settings.server
        kind = self._kind(("server",), server, _SERVERS)
        folder = self._config.folder / os.path.expanduser(server.cwd)
        if not folder.is_dir():
            raise self._config.fault(("server", "cwd"), f"There is no folder {folder}. Check the path.")
        with self._config.at("server", kind):
            target = server.url or [os.path.expanduser(str(server.command)), *server.args]
            upstream = Upstream(
                target, env=server.env, cwd=folder, headers=server.headers, timeout=server.timeout
            )
            try:
                upstream.names()
            except BaseException:
                upstream.close()
                raise
        return upstream

    def _source(self, name: str, source: SourceSection) -> Source[Any]:
        kind = self._kind(("sources", name), source, _SOURCES)
        engine = self._engine if kind == "sql" else None
        if source.tool:
            self._require_tool(("sources", name, "tool"), source.tool)
            if self._settings.tools.get(source.tool, ToolSection()).effect != "read":
                cause = (
                    f"A lookup must change nothing. If that is so, put `{source.tool}: read` under `tools`."
                )
                raise self._config.fault(("sources", name, "tool"), cause)
        with self._config.at("sources", name):
            if engine and source.sql:
                arguments = Template(source.arguments)
                return sources.from_sql(
                    name, engine, source.sql, source.suggest, arguments, source.key, source.label
                )
            if source.tool:
                return self._upstream.source(name, source.tool, **source.model_dump(include=_SOURCES["tool"]))
            return Source.of(name, source.values or [])

    def _tool(self, name: str, section: ToolSection) -> Tool[..., Any] | None:
        self._require_tool(("tools", name), name)
        if section.hidden:
            return None
        for path, source in section.ground.items():
            if source not in self._sources:
                cause = f"There is no source '{source}'. {choices(source, self._sources)}"
                raise self._config.fault(("tools", name, "ground", path), cause)
        options = section.model_dump(exclude={"ground", "hidden"})
        ground = {path: self._sources[source] for path, source in section.ground.items()}
        with self._config.at("tools", name):
            # Named here, because the gate's own refusal speaks of Python.
            as_read = self._upstream.tool(name, effect="read", fixed=section.fixed, ground=ground)
            bare = [identifier.path for identifier in as_read.identifiers if identifier.source is None]
            if bare and section.effect != "read":
                raise UsageError(
                    f"'{bare[0]}' looks like an identifier, and a write must not take one on trust. "
                    "Under `ground`, give it the name of a source, or `unchecked`."
                )
            return self._upstream.tool(name, ground=ground, **options)

    def _require_tool(self, key: tuple[str, ...], name: str) -> None:
        if name not in (names := self._upstream.names()) and not self._upstream.fault(name):
            raise self._config.fault(key, f"The server has no tool '{name}'. {choices(name, names)}")

    @cached_property
    def _engine(self) -> sa.Engine:
        with self._config.at("database"):
            if not self._settings.database:
                raise UsageError("A `sql` source needs it. Add a SQLAlchemy URL, or a SQLite file's path.")
            try:
                engine = sa.create_engine(self._beside(self._settings.database), pool_pre_ping=True)
                self._stack.callback(engine.dispose)
                # SQLite would make an empty database of a mistyped path.
                if engine.name == "sqlite" and not os.path.isfile(engine.url.database or ""):
                    raise UsageError(
                        f"There is no database at {engine.url.database or engine.url}. Check the path."
                    )
                engine.connect().close()
            except (sa.exc.SQLAlchemyError, ImportError, ValueError) as error:
                cause = str(getattr(error, "orig", error)).splitlines()[0]
                raise UsageError(f"It cannot be opened: {cause}. Check the URL and its driver.") from None
        return engine

    def _ledger_address(self) -> Address | None:
        named = self._settings.ledger
        return None if named is None else parse_address(named, folder=self._config.folder)

    def _beside(self, database: str) -> str:
        """A path counts from the file, because an MCP client starts the proxy in any folder it likes."""
        path = database.removeprefix("sqlite:///")
        if "://" in path or path == ":memory:":
            return database
        return f"sqlite:///{self._config.folder / os.path.expanduser(path)}"
