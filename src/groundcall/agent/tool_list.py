"""Which tools a model is offered. The list only grows at its end, so prompt caches stay valid."""

import threading
from typing import TYPE_CHECKING

from groundcall.agent.helpers import HELPERS, helper
from groundcall.core.blocking import in_thread
from groundcall.gate.gate import Gate
from groundcall.wire.exchange import Definition

if TYPE_CHECKING:
    from groundcall.selection import ToolIndex

AT_FIRST = 20
"""With more tools than this, a model is offered those that fit the user's message, and a search."""
AT_A_TIME = 5
"""How many tools a search adds."""
_MOST = 128


class ToolList:
    def __init__(self, gate: Gate, transfers: tuple[Definition, ...] = ()) -> None:
        """`transfers` are the handoffs, which are always offered."""
        self._gate = gate
        self._index: ToolIndex | None = None
        self._indexing = threading.Lock()
        self.searches = len(gate.tools) > AT_FIRST
        own = () if self.searches else tuple(tool.definition for tool in gate.tools.values())
        self._always = (*own, *transfers)

    def definitions(self, added: list[str]) -> tuple[Definition, ...]:
        if not added:
            return self._always
        tools = self._gate.tools
        known = [
            (tools.get(name) or helper(name)).definition for name in added if name in tools or name in HELPERS
        ]
        # Providers refuse more tools than this. The first is the search, which finds the others again.
        room = _MOST - len(self._always)
        known = known if len(known) <= room else [known[0], *known[1 - room :]]
        return tuple(dict.fromkeys([*self._always, *known]))

    async def search(self, query: str, count: int) -> list[str]:
        return await in_thread(lambda: self._indexed().search(query, count))

    def _indexed(self) -> "ToolIndex":
        from groundcall.selection import ToolIndex

        with self._indexing:
            if self._index is None:
                self._index = ToolIndex(list(self._gate.tools.values()))
            return self._index
