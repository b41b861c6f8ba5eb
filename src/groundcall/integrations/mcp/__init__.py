"""Serve a gate over MCP, and put the tools of other MCP servers behind one."""

import importlib.util

from groundcall.core.errors import MissingExtraError

if importlib.util.find_spec("mcp") is None:
    raise MissingExtraError("MCP", "mcp")

from groundcall.integrations.mcp.http import http_app
from groundcall.integrations.mcp.server import create_server
from groundcall.integrations.mcp.upstream import Upstream

__all__ = ["Upstream", "create_server", "http_app"]
