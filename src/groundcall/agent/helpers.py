"""The agent's own tools. Each is offered only once it is of use, and none touches the application."""

import functools
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from groundcall.core.errors import DecisionError, ToolError
from groundcall.core.states import Status
from groundcall.gate import repeats
from groundcall.ledger import calls
from groundcall.ledger.records import Call
from groundcall.tools.tool import Tool, tool

SEARCH, READ, WITHDRAW = "search_tools", "read_result", "withdraw_request"
AT_A_TIME = 5
"""How many tools a search adds."""


@functools.cache
def helper(name: str) -> Tool[..., Any]:
    """Its `ctx` is the loop that serves the run."""
    return tool(HELPERS[name], effect="read")


async def search_tools(query: str, ctx: Any) -> object:
    """Find more tools, when none of yours fits. Those that are found can be called at once.

    Args:
        query: What you need to do, in a few words.
    """
    names = await ctx.agent.offering.search(query, AT_A_TIME)
    ctx.offer(*names)
    return {"tools": [ctx.agent.gate.tools[name].definition.name for name in names]}


async def read_result(call: str, start: Annotated[int, Field(ge=0)], ctx: Any) -> object:
    """Read more of a result that was truncated.

    Args:
        call: The `call` given under `truncated`.
        start: The number of characters to skip.
    """
    found = await _own_call(call, ctx)
    if found.status is not Status.OK or found.result_json is None:
        raise ToolError("That call has no result to read.")
    end = min(start + ctx.agent.gate.steps.max_result, len(found.result_json))
    return {"text": found.result_json[start:end], "end": end, "characters": len(found.result_json)}


async def withdraw_request(call: str, ctx: Any) -> object:
    """Withdraw a request that waits for approval, when the user no longer wants it.

    Args:
        call: The `call` given when it became pending.
    """
    found = await _own_call(call, ctx)
    if found.conversation == ctx.conversation.id and found.turn == ctx.conversation.state.turn:
        raise ToolError("Only the user can withdraw this, and they have not spoken since.")
    try:
        cancelled = await ctx.agent.ledger.acancel(found.id)
    except DecisionError as error:
        raise ToolError(str(error)) from None
    await ctx.conversation.acommit(lambda transaction: repeats.join(transaction, ctx.conversation, cancelled))
    ctx.note(cancelled)
    return {"withdrawn": found.id}


async def _own_call(call_id: str, loop: Any) -> Call:
    found: Call | None = None
    if any(message.call == call_id for message in loop.conversation.messages):
        found = await loop.conversation.acommit(lambda transaction: calls.find(transaction, call_id))
    if found is None:
        raise ToolError("This conversation has no such call.")
    return found


HELPERS: dict[str, Callable[..., Any]] = {SEARCH: search_tools, READ: read_result, WITHDRAW: withdraw_request}
