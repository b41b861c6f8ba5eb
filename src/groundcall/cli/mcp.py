"""`groundcall mcp`: serve a gate to MCP clients, or stand between them and another server."""

import asyncio
import os
import signal
import socket
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TextIO

from cyclopts import App, Parameter

from groundcall.cli.targets import load_gate, load_target, open_ledger, parse_scope
from groundcall.cli.terminal import plain
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.gate.gate import Gate
from groundcall.gate.notices import describe

TOKEN = "GROUNDCALL_MCP_TOKEN"

mcp = App(name="mcp", help="Serve gated tools over MCP, or guard another server.")


@Parameter(name="*", negative=())
@dataclass(kw_only=True)
class Serving:
    scope: list[str] | None = None
    """Whom the calls are for, as KEY=TEXT or as a JSON object. May be repeated."""
    http: bool = False
    """Serve streamable HTTP at /mcp, not stdio. If GROUNDCALL_MCP_TOKEN is set, clients must send it."""
    host: Annotated[str | None, Parameter(show_default="127.0.0.1")] = None
    """The address to listen on. Any but loopback needs authentication."""
    port: Annotated[int | None, Parameter(show_default="8000")] = None
    """The port to listen on; 0 takes a free one."""
    auth: str | None = None
    """A function from a bearer token to the caller's scope or None, as module:name."""
    allow_host: list[str] | None = None
    """A name by which clients reach this server. May be repeated."""


@mcp.command(sort_key=1)
def serve(target: str, /, *, serving: Serving | None = None) -> None:
    """Serve a gate's tools. They really run.

    Args:
        target: A Gate or an Agent, as module:name or path/to/file.py:name.
    """
    transport = _Transport(serving or Serving())
    from groundcall.integrations.mcp.server import needs_ledger

    gate = load_gate(target)
    if gate.ledger.in_memory and needs_ledger(gate.tools.values()):
        raise UsageError(
            f"The ledger of {target} is in memory, so a restart would forget which writes were done. "
            "Give the gate ledger='ledger.db', or set GROUNDCALL_LEDGER."
        )
    transport.serve(gate, transport.scope)


@mcp.command(sort_key=2)
def proxy(config: Path, /, *, serving: Serving | None = None) -> None:
    """Guard another MCP server, as a YAML file describes.

    Args:
        config: The file that names the server, each tool's effect and the sources.
    """
    transport = _Transport(serving or Serving())
    from groundcall.integrations.mcp.config import Config
    from groundcall.integrations.mcp.proxy import open_proxy, scope_keys

    file = Config(config)
    scope = file.settings.scope | transport.scope
    with open_proxy(file) as gate:
        missing = scope_keys(file) - scope.keys()
        if missing and not transport.options.auth:
            raise UsageError(
                f"{config} reads $scope.{min(missing)}. Give it under `scope`, by --scope or by --auth."
            )
        transport.serve(gate, scope)


@mcp.command(sort_key=3)
def confirm(call: str, /, *, ledger: str | None = None) -> None:
    """Say that the user agreed to a held call, where their client cannot ask. It executes nothing.

    Args:
        call: The id that the refusal gave.
        ledger: Its path or URL. By default, GROUNDCALL_LEDGER.
    """
    gate = Gate([], ledger=open_ledger(ledger))
    gate.confirm(call)
    print(plain(f"Confirmed: {describe(gate.ledger.call(call))}. The client can now call it again."))


class _Transport:
    """Made before any of the user's code is imported, since that may print."""

    def __init__(self, options: Serving) -> None:
        from groundcall.integrations.mcp.http import is_loopback

        self.options, self._host = options, options.host or "127.0.0.1"
        self.scope = parse_scope(options.scope or [])
        if not options.http and (
            options.host or options.port is not None or options.auth or options.allow_host
        ):
            raise UsageError("--host, --port, --auth and --allow-host are for HTTP. Add --http.")
        is_open = not all(map(is_loopback, [self._host, *(options.allow_host or ())]))
        if is_open and not (options.auth or os.environ.get(TOKEN)):
            raise UsageError(f"Anyone who can reach it could call these tools. Set {TOKEN}, or pass --auth.")
        if self._host in ("0.0.0.0", "::") and not options.allow_host:
            raise UsageError(
                "Say by which name clients reach this server, as in --allow-host mcp.example.com."
            )
        self._wire = None if options.http else _take_stdout()

    def serve(self, gate: Gate, scope: JsonObject) -> None:
        if self._wire:
            # The SDK reads stdin in a thread, for which Ctrl-C would otherwise wait.
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            _announce(gate, "stdio")
            asyncio.run(_serve_stdio(gate, scope, self._wire))
        else:
            self._serve_http(gate, scope)

    def _serve_http(self, gate: Gate, scope: JsonObject) -> None:
        import uvicorn

        from groundcall.integrations.mcp import http_app

        options, host = self.options, self._host
        authenticate: Any = load_target(options.auth) if options.auth else None
        if options.auth and not callable(authenticate):
            raise UsageError(f"{options.auth} is not a function. Name one that takes a bearer token.")
        hosts = [host, *(options.allow_host or ())]
        app = http_app(gate, scope=scope, token=os.environ.get(TOKEN), authenticate=authenticate, hosts=hosts)
        port = 8000 if options.port is None else options.port
        family, in_url = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
        try:
            listener = socket.create_server((host, port), family=family)
        except (OSError, OverflowError) as error:
            raise UsageError(f"Cannot listen on {host}, port {port}: {error}. Pass another --port.") from None
        # Inherited by each connection. Without it, every reply waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        _announce(gate, f"http://{in_url}:{listener.getsockname()[1]}/mcp")
        settings = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=30)
        uvicorn.Server(settings).run([listener])


def _take_stdout() -> TextIO:
    """Keep it for the protocol. What modules, tools and their children print goes to stderr, for good."""
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return wire


async def _serve_stdio(gate: Gate, scope: JsonObject, wire: TextIO) -> None:
    import anyio
    from mcp import stdio_server

    from groundcall.integrations.mcp import create_server

    server = create_server(gate, scope=scope)
    async with stdio_server(stdout=anyio.wrap_file(wire)) as (read, write):
        await server.run(read, write, server.create_initialization_options())


def _announce(gate: Gate, where: str) -> None:
    lines = []
    for tool in gate.tools.values():
        guards = [f"{i.path}: {i.source.name if i.source else 'no source'}" for i in tool.identifiers]
        if tool.confirm:
            guards.append("asks the user")
        if tool.needs_approval:
            guards.append("approval")
        lines.append(f"  {tool.name}: {tool.effect}" + (f" ({', '.join(guards)})" if guards else ""))
    print(plain("\n".join([f"Serving on {where}; ledger {gate.ledger.address}", *lines])), file=sys.stderr)
