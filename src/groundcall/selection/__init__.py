"""Tool search and lint."""

from groundcall.selection.findings import Finding
from groundcall.selection.index import ToolIndex
from groundcall.selection.lint import check_tools

__all__ = ["Finding", "ToolIndex", "check_tools"]
