"""`ctx.receipts`, and what it takes for a rule to be able to rely on them."""

from collections.abc import Mapping
from typing import Any

from groundcall.core.errors import UsageError
from groundcall.ledger.claims import Receipts
from groundcall.ledger.leases import Lease
from groundcall.ledger.records import Call
from groundcall.ledger.store import Store
from groundcall.tools.tool import Tool


class ReceiptReader:
    """For one call. With a lease, what a rule reads is locked until the call has ended."""

    def __init__(self, store: Store, tools: Mapping[str, Tool[..., Any]], lease: Lease | None = None) -> None:
        self._store, self._tools, self._lease = store, tools, lease
        self.read: set[Receipts] = set()
        """All that the call's rules have asked for."""
        self.was_certain = True
        """False once a rule has got receipts that could still change. Its answer then does not count."""

    def __call__(self, tag: str, tool: Any) -> list[Call]:
        wanted = (tag, None if tool is None else self._name(tool))
        receipts, is_certain = self._store.receipts(wanted, self._lease)
        if self._lease:
            self.read.add(wanted)
            self.was_certain = self.was_certain and is_certain
        return receipts

    def _name(self, tool: Any) -> str:
        """A misspelt name has no receipts, so a total over them would allow anything."""
        if isinstance(tool, Tool):
            return tool.name
        for known in self._tools.values():
            if tool in (known.name, known.function):
                return known.name
        if isinstance(tool, str) and self._store.has_seen_tool(tool):
            return tool  # One of another service, or this one's name before a deploy.
        raise UsageError(f"ctx.receipts: tool={tool!r} is no tool. Use one of: {', '.join(self._tools)}.")
