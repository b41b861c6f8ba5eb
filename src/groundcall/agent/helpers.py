"""The agent's own tools. Each is offered only once it is of use, and none touches the application."""

import functools
from collections.abc import Callable
from typing import Annotated, Any, Protocol

from pydantic import Field

from groundcall.core.errors import ToolError
from groundcall.core.jsontext import JsonObject
from groundcall.core.states import Status
from groundcall.ledger.records import Call
from groundcall.tools.tool import Tool, tool

SEARCH, READ, WITHDRAW = "search_tools", "read_result", "withdraw_request"


class Host(Protocol):
    """The run that a helper serves. It stands in for `ctx`."""

    max_result: int

    async def find_tools(self, query: str, page: int) -> JsonObject:
        """Offer the tools that fit, and say which they are."""

    async def own_call(self, call_id: str) -> Call:
        """Raises `ToolError` unless this conversation has it."""

    def is_of_this_turn(self, call: Call) -> bool: ...

    async def withdraw(self, call: Call) -> None: ...


@functools.cache
def helper(name: str) -> Tool[..., Any]:
    return tool(HELPERS[name], effect="read")


async def search_tools(query: str, ctx: Any, page: Annotated[int, Field(ge=1)] = 1) -> object:
    """Load more tools, when none of yours fits. Those returned under `tools` can be called at once.

    Args:
        query: What you need to do, in a few words and in the language of the tools' names.
        page: For more of a group that has several pages.
    """
    host: Host = ctx
    return await host.find_tools(query, page)


async def read_result(call: str, start: Annotated[int, Field(ge=0)], ctx: Any) -> object:
    """Read more of a result that was truncated.

    Args:
        call: The `call` given under `truncated`.
        start: The number of characters to skip.
    """
    host: Host = ctx
    found = await host.own_call(call)
    if found.status is not Status.OK or found.result_json is None:
        raise ToolError("That call has no result to read.")
    end = min(start + host.max_result, len(found.result_json))
    return {"text": found.result_json[start:end], "end": end, "characters": len(found.result_json)}


async def withdraw_request(call: str, ctx: Any) -> object:
    """Withdraw a request that waits for approval, when the user no longer wants it.

    Args:
        call: The `call` given when it became pending.
    """
    host: Host = ctx
    found = await host.own_call(call)
    if host.is_of_this_turn(found):
        raise ToolError("Only the user can withdraw this, and they have not spoken since.")
    await host.withdraw(found)
    return {"withdrawn": found.id}


HELPERS: dict[str, Callable[..., Any]] = {SEARCH: search_tools, READ: read_result, WITHDRAW: withdraw_request}
