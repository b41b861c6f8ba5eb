"""Which tools a model is offered. The list only grows at its end, so prompt caches stay valid."""

import copy
import math
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from groundcall.agent.helpers import HELPERS, SEARCH, helper
from groundcall.agent.overview import REST, Overview
from groundcall.core.blocking import in_thread
from groundcall.core.cached import cached_property
from groundcall.core.errors import ToolError
from groundcall.core.jsontext import JsonObject
from groundcall.gate.gate import Gate
from groundcall.wire.exchange import Definition

if TYPE_CHECKING:
    from groundcall.selection import ToolIndex

AT_FIRST = 20
"""With more tools than this, a model is offered those that fit the user's message, and a search."""
AT_A_TIME = 5
"""How many tools a search adds."""
_NAMES_ON_A_PAGE = 100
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
        return tuple(dict.fromkeys([*self._always, *map(self._definition, self._with_room(added))]))

    def to_move(self, added: list[str], wanted: Sequence[str]) -> list[str]:
        """Which of `wanted` must go from their place in `added` to its end, for all to be offered."""
        after = list(dict.fromkeys([*added, *wanted]))
        if set(wanted) <= set(self._with_room(after)):
            return []
        return [name for name in added if name in wanted and name != SEARCH]

    async def answer(self, query: str, page: int) -> tuple[list[str], JsonObject]:
        """The tools that a model's search adds, and what it is told. `page` is of a group, from 1."""
        group = query.strip().lower()
        listing = self._page_of(group, page) if group in self._overview.groups else {}
        # Leafing through a group loads nothing, or a large one would crowd out what is offered.
        is_leafing = listing and (page > 1 or group == REST)
        names = [] if is_leafing else await self._best_for(query)
        return names, {"tools": [self._definition(name).name for name in names], **listing}

    async def search(self, query: str, count: int) -> list[str]:
        return await in_thread(lambda: self._indexed().search(query, count))

    async def _best_for(self, query: str) -> list[str]:
        # The index knows a tool as it was declared, and a model as providers let it be spelled.
        spelled = [self._gate.find(word) for word in query.replace(",", " ").split()]
        named = [tool.name for tool in spelled if tool][:AT_FIRST] if all(spelled) else []
        ranked = await self.search(query, AT_A_TIME)
        return list(dict.fromkeys([*named, *ranked]))[: max(AT_A_TIME, len(named))]

    def _page_of(self, group: str, page: int) -> JsonObject:
        members = self._overview.groups[group]
        pages = math.ceil(len(members) / _NAMES_ON_A_PAGE)
        if page > pages:
            raise ToolError(f"The last page of this group is {pages}.")
        start = (page - 1) * _NAMES_ON_A_PAGE
        return {
            "in_group": members[start : start + _NAMES_ON_A_PAGE],
            "page": page,
            "pages": pages,
            "next": "Search for one or more of these names to load them.",
        }

    def _with_room(self, added: list[str]) -> list[str]:
        """Providers refuse too many tools, so the earliest give way. The search stays, to find them again."""
        known = [name for name in added if name in self._gate.tools or name in HELPERS]
        room = _MOST - len(self._always)
        if len(known) <= room:
            return known
        return [SEARCH, *[name for name in known if name != SEARCH][1 - room :]]

    def _definition(self, name: str) -> Definition:
        if tool := self._gate.tools.get(name):
            return tool.definition
        return self._search_definition if name == SEARCH else helper(name).definition

    @cached_property
    def _overview(self) -> Overview:
        return Overview(tool.definition.name for tool in self._gate.tools.values())

    @cached_property
    def _search_definition(self) -> Definition:
        plain = helper(SEARCH).definition
        parameters = copy.deepcopy(plain.parameters)
        # Not in the tool's own description, which Azure OpenAI has refused beyond 1,024 characters.
        parameters["properties"]["query"]["description"] += f" {self._overview.text}"
        return Definition(plain.name, plain.description, parameters)

    def _indexed(self) -> "ToolIndex":
        from groundcall.selection import ToolIndex

        with self._indexing:
            if self._index is None:
                self._index = ToolIndex(list(self._gate.tools.values()))
            return self._index
