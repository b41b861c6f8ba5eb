"""The gate as LangChain middleware, and as tools for a LangGraph `ToolNode`."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, NotRequired

from groundcall.core.blocking import blocking, wait_for
from groundcall.core.errors import MissingExtraError, UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import Message
from groundcall.core.states import Status
from groundcall.gate.gate import Gate
from groundcall.gate.verdict import Wording, describe
from groundcall.integrations.adapter import CUT_OFF, Adapter, caller_in, field_of
from groundcall.integrations.ordering import WriteOrder
from groundcall.ledger.records import Call, Run
from groundcall.wire.exchange import FormatName

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain.agents.middleware.types import ExtendedModelResponse, PrivateStateAttr
    from langchain_core.messages import AIMessage, ToolMessage
    from langchain_core.tools import StructuredTool
    from langgraph.prebuilt import ToolRuntime
    from langgraph.types import Command, interrupt
except ImportError as error:
    raise MissingExtraError("The LangChain adapter", "langchain") from error

__all__ = ["GatedTools"]

_FORMATS: tuple[FormatName, ...] = ("chat", "anthropic")
_TOKEN_LIMIT = {"finish_reason": "length", "stop_reason": "max_tokens", "status": "incomplete"}


class _State(AgentState[Any]):
    groundcall: NotRequired[Annotated[dict[str, str], PrivateStateAttr]]
    """The system prompt and schema format of the last request, which the state's messages leave out."""


class _Tool(StructuredTool):
    def _to_args_and_kwargs(self, tool_input: Any, tool_call_id: str | None) -> tuple[Any, dict[str, Any]]:
        # As keywords, arguments called `config` or `callbacks` would be taken for LangChain's own.
        arguments = dict(tool_input)
        if "groundcall_runtime" not in arguments:
            raise UsageError(f"'{self.name}' needs the conversation. Run it in create_agent or a ToolNode.")
        return (arguments.pop("groundcall_runtime"), arguments), {}


class GatedTools(Adapter, AgentMiddleware[_State, Any]):
    """Pass it last in `middleware=`, or give its `tools` to a `ToolNode`.

    The run's `context` gives `conversation` and `scope`.
    """

    state_schema = _State

    def __init__(self, gate: Gate, *, pause: bool = True) -> None:
        super().__init__(gate, pause=pause)
        self._order = WriteOrder()
        self._offers = {
            format: {schema.get("function", schema)["name"]: schema for schema in self._schemas(format)}
            for format in _FORMATS
        }
        self.tools = [self._tool(schema["function"]) for schema in self._offers["chat"].values()]

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        request, noted = self._offer(request)
        return ExtendedModelResponse(handler(request), noted)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        request, noted = self._offer(request)
        return ExtendedModelResponse(await handler(request), noted)

    async def averdict(self, result: Any, context: Any, *, wording: Wording | None = None) -> Run:
        """How the run ended, by the ledger. `result` is the graph's state. Show the verdict's `text`."""
        return await self._verdict(_history(getattr(result, "value", result)), context, wording)

    verdict = blocking(averdict)

    def _offer(self, request: ModelRequest[Any]) -> tuple[ModelRequest[Any], Command[Any]]:
        """LangChain cannot mark one tool as strict, but it sends a provider's own schema as it is."""
        format: FormatName = "anthropic" if request.model._llm_type.startswith("anthropic") else "chat"
        offers = self._offers[format]
        tools = [offers.get(tool.name, tool) if isinstance(tool, _Tool) else tool for tool in request.tools]
        noted = {
            "format": format,
            "system": str(request.system_message.text) if request.system_message else "",
        }
        return request.override(tools=tools), Command(update={"groundcall": noted})

    def _tool(self, schema: JsonObject) -> StructuredTool:
        name = schema["name"]

        def run(groundcall_runtime: ToolRuntime, arguments: JsonObject) -> ToolMessage:
            while self._pauses(call := wait_for(self._take_in_order(name, arguments, groundcall_runtime))):
                interrupt(_question(call))  # Whatever it is resumed with, only the ledger can answer.
            return _result(name, call, groundcall_runtime)

        async def arun(groundcall_runtime: ToolRuntime, arguments: JsonObject) -> ToolMessage:
            while self._pauses(call := await self._take_in_order(name, arguments, groundcall_runtime)):
                interrupt(_question(call))
            return _result(name, call, groundcall_runtime)

        return _Tool(
            name=name,
            description=schema["description"],
            args_schema=schema["parameters"],
            func=run,
            coroutine=arun,
        )

    async def _take_in_order(self, name: str, arguments: JsonObject, runtime: ToolRuntime) -> Call:
        own, context, history = str(runtime.tool_call_id), runtime.context, _history(runtime.state)
        asking = next(message for message in reversed(history) if isinstance(message, AIMessage))
        writes = [str(each["id"]) for each in asking.tool_calls if self._is_write(each["name"])]
        # A stream's cut-off arguments are closed into valid JSON, in which 100 may have become 10.
        is_cut_off = asking.tool_calls[-1]["id"] == own and any(
            asking.response_metadata.get(field) == value for field, value in _TOKEN_LIMIT.items()
        )
        noted = field_of(runtime.state, "groundcall") or {"format": "chat", "system": ""}
        outer_nodes = runtime.config["configurable"].get("checkpoint_ns", "").split("|")[:-1]
        is_nested = any(node.startswith("tools:") for node in outer_nodes)
        async with self._order.place((caller_in(context)["conversation"], asking.id), own, writes):
            return await self._take(
                name,
                CUT_OFF if is_cut_off else arguments,
                context,
                None if is_nested else [Message("system", noted["system"]), *history],
                noted["format"],
                [asking.id, len(history), own],
            )


def _question(call: Call) -> JsonObject:
    return {"groundcall": call.id, "action": describe(call)}


def _result(name: str, call: Call, runtime: ToolRuntime) -> ToolMessage:
    status = "success" if call.status is Status.OK else "error"
    return ToolMessage(call.reply, name=name, tool_call_id=runtime.tool_call_id, status=status)


def _history(state: Any) -> list[Any]:
    messages = state if isinstance(state, list) else field_of(state, "messages")
    if messages is None:
        raise UsageError("The graph's state has no `messages`. Keep the conversation under that key.")
    # A summary travels as a user's message, but a model wrote it.
    return [m for m in messages if getattr(m, "additional_kwargs", {}).get("lc_source") != "summarization"]
