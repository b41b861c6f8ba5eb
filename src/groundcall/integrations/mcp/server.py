"""A gate as an MCP server."""

import asyncio
import contextlib
import importlib.metadata
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from typing import Any

import anyio
import msgspec
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.context import ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from groundcall.core.errors import DecisionError, GroundcallError
from groundcall.core.jsontext import JsonObject, digest, dumps
from groundcall.core.log import log
from groundcall.core.states import Status
from groundcall.gate import notices
from groundcall.gate.gate import Gate
from groundcall.grounding.source import Unchecked
from groundcall.integrations.mcp import questions
from groundcall.integrations.mcp.results import Mixed
from groundcall.ledger.conversation import SHARED, as_scope
from groundcall.ledger.records import Call
from groundcall.tools.tool import Tool

Request = ServerRequestContext[Any]

POLL = 2.0
"""Seconds between looks for approved calls, and for those that staff have yet to be told of."""

_DECLINED = "The user was asked, and did not agree. Do not call it again unless they ask for it."
_CANNOT_ASK = (
    "It needs the user's agreement, and this MCP client cannot ask for it (no elicitation). Calling again "
    "will not help. Tell the user to use a client that can, or to have the operator confirm call {}."
)


def create_server(
    gate: Gate, *, scope: Mapping[str, Any] | None = None, deps: Any = None, name: str = "groundcall"
) -> Server[Any]:
    """The SDK's server for a gate's tools, with one scope for every caller.

    `deps` is what tools get as `ctx.deps`, and `name` is what clients know the server by.
    """
    fixed = as_scope(scope)
    return Service(gate, lambda _: fixed, fixed, deps).server(name)


def needs_ledger(tools: Iterable[Tool[..., Any]]) -> bool:
    """Clients restart a server as they like, and its receipts, holds and approvals must outlast that."""
    return any(tool.needs_claim for tool in tools)


class Service:
    """Calls name no conversation, so all of a scope's connections share its receipts and holds."""

    def __init__(
        self, gate: Gate, scope_of: Callable[[Request], JsonObject], within: JsonObject, deps: Any
    ) -> None:
        """`within` is what the scopes of all callers have in common."""
        self._gate, self._scope_of, self._within, self._deps = gate, scope_of, within, deps
        self._questions = questions.Questions()
        self._listing = {name: _listed(tool) for name, tool in gate.tools.items()}

    def server(self, name: str) -> Server[Any]:
        return Server(
            name,
            version=importlib.metadata.version("groundcall"),
            lifespan=self._lifespan,
            get_tool_input_schema=lambda name: getattr(self._listing.get(name), "input_schema", None),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
        )

    async def _list_tools(self, ctx: Request, params: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(self._listing.values()))

    async def _call_tool(
        self, ctx: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            return await self._converse(ctx, params)
        except GroundcallError:
            log.exception("The gate could not take a call")
            return _error("failed", "An internal error stopped it.")

    async def _converse(
        self, ctx: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        scope = self._scope_of(ctx)
        ticket, answer = params.request_state, (params.input_responses or {}).get("confirm")
        while True:
            agreed = self._questions.close(ticket, _request(scope, params)) if ticket else None
            if answer is not None and not questions.is_yes(answer):
                if agreed:
                    await self._gate.adecline(agreed.id)
                return _refused(agreed, _DECLINED) if agreed else _error("unconfirmed", _DECLINED)
            call = await self._take(params, scope, agreed if answer else None)
            if call.effect is None:
                raise MCPError(types.INVALID_PARAMS, call.message)
            if not call.held:
                return _result(call)
            if not questions.can_ask(ctx):
                return _refused(call, _CANNOT_ASK.format(call.id))
            ticket, text = (
                self._questions.open(_request(scope, params), call),
                self._question(call),
            )
            if ctx.protocol_version in MODERN_PROTOCOL_VERSIONS:
                form = types.ElicitRequestFormParams(message=text, requested_schema=questions.FORM)
                asked = types.ElicitRequest(params=form)
                return types.InputRequiredResult(input_requests={"confirm": asked}, request_state=ticket)
            try:
                answer = await ctx.session.elicit_form(text, questions.FORM, ctx.request_id)
            except MCPError:
                return _refused(call, _CANNOT_ASK.format(call.id))

    def _question(self, call: Call) -> str:
        """A form has its own Yes and No, so it is worded alike whatever the last answer was."""
        return notices.question(msgspec.structs.replace(call, last_answer=None), self._gate.phrases)

    async def _take(
        self, params: types.CallToolRequestParams, scope: JsonObject, agreed: Call | None
    ) -> Call:
        async def take() -> Call:
            return await self._gate.acall(
                params.name, params.arguments, scope=scope, history=Unchecked, deps=self._deps, format="plain"
            )

        tool = self._gate.find(params.name)
        # A client that hangs up must not cut a write short, which would leave it unknown.
        with anyio.CancelScope(shield=tool is not None and tool.is_write):
            if agreed:
                with contextlib.suppress(
                    DecisionError
                ):  # It was asked again meanwhile, and will be once more.
                    await self._gate.aconfirm(agreed.id)
            call = await take()
            if call.status is Status.APPROVED:
                call = await self._gate.aresume(call.id, deps=self._deps)
        return call

    @contextlib.asynccontextmanager
    async def _lifespan(self, _: object) -> AsyncIterator[None]:
        stopping = asyncio.Event()
        waits = any(tool.outlives_process for tool in self._gate.tools.values())
        worker = asyncio.create_task(self._work(stopping)) if waits else None
        try:
            yield
        finally:
            stopping.set()
            with anyio.CancelScope(shield=True):
                if worker:
                    await worker

    async def _work(self, stopping: asyncio.Event) -> None:
        while not stopping.is_set():
            try:
                await self._resume_approved(stopping)
                await self._gate.driver.announce_all_due()
            except Exception:
                log.exception("The calls that wait could not be seen to. They will be tried again.")
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(stopping.wait(), POLL)

    async def _resume_approved(self, stopping: asyncio.Event) -> None:
        """Not `resume_ready`, which acts as a worker, and so runs the functions of `worker_only` tools."""
        after = None
        while page := await self._gate.ledger.acalls(status="approved", after=after):
            after = page[-1].id
            for call in page:
                is_ours = call.conversation.startswith(SHARED) and self._within.items() <= call.scope.items()
                if is_ours and call.tool in self._gate.tools and not stopping.is_set():
                    await self._gate.aresume(call.id, deps=self._deps)


def _request(scope: JsonObject, params: types.CallToolRequestParams) -> str:
    return digest([scope, params.name, params.arguments or {}])


def _listed(tool: Tool[..., Any]) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema={**tool.parameters, "type": "object"},
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.is_write,
            destructive_hint=tool.effect == "irreversible",
            # The gate stops a repeated write, but the user can have it go ahead.
            idempotent_hint=not tool.is_write,
        ),
    )


def _result(call: Call) -> types.CallToolResult:
    # Only a result that is still the function's own object can have attachments.
    result = call.__dict__.get("result")
    attached = result.attachments if isinstance(result, Mixed) else []
    return types.CallToolResult(
        content=[types.TextContent(text=call.reply), *attached], is_error=call.status is not Status.OK
    )


def _refused(call: Call, reason: str) -> types.CallToolResult:
    is_repeat = call.status is Status.DUPLICATE
    lead = "Already done, with this result, and not done again." if is_repeat else "Not done."
    return _result(msgspec.structs.replace(call, message=f"{lead} {reason}"))


def _error(status: str, message: str) -> types.CallToolResult:
    reply = dumps({"status": status, "message": f"Not done. {message}"})
    return types.CallToolResult(content=[types.TextContent(text=reply)], is_error=True)
