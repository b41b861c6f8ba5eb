"""The gate as LangChain middleware, and as tools for a LangGraph `ToolNode`."""

from collections.abc import Awaitable, Callable, Iterator
from typing import Annotated, Any, NotRequired

from groundcall.core.blocking import blocking, wait_for
from groundcall.core.errors import MissingExtraError, UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import Message
from groundcall.core.states import Status
from groundcall.gate.gate import Gate
from groundcall.gate.notices import describe
from groundcall.gate.verdict import Wording
from groundcall.integrations.adapter import Adapter, Answer, Rejection, caller_in, field_of
from groundcall.integrations.ordering import WriteOrder
from groundcall.ledger.records import Call, Run
from groundcall.wire.endings import Ending, ending_of
from groundcall.wire.exchange import FormatName
from groundcall.wire.history import read_history

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain.agents.middleware.types import ExtendedModelResponse, PrivateStateAttr
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
    from langchain_core.tools import StructuredTool
    from langgraph.prebuilt import ToolRuntime
    from langgraph.types import Command, interrupt
except ImportError as error:
    raise MissingExtraError("The LangChain adapter", "langchain") from error

__all__ = ["GatedTools"]

_FORMATS: tuple[FormatName, ...] = ("chat", "anthropic")
_REASON_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
"""Where LangChain's models put the reason that a reply ended. The first that is there counts."""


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
        if rejections := list(self._rejections(request.state)):
            wait_for(self._withdraw_rejected(rejections, request.runtime.context))
        request, noted = self._offer(request)
        return ExtendedModelResponse(handler(request), noted)

    async def awrap_model_call(
        self,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]],
    ) -> ExtendedModelResponse[Any]:
        await self._withdraw_rejected(self._rejections(request.state), request.runtime.context)
        request, noted = self._offer(request)
        return ExtendedModelResponse(await handler(request), noted)

    async def averdict(self, result: Any, context: Any, *, wording: Wording | None = None) -> Run:
        """How the run ended, by the ledger. `result` is the graph's state. Show the verdict's `text`."""
        state = getattr(result, "value", result)
        await self._withdraw_rejected(self._rejections(state), context)
        return await self._verdict(_history(state), context, wording)

    verdict = blocking(averdict)

    def _rejections(self, state: Any) -> Iterator[Rejection]:
        """The requests of this turn that other middleware, or an edit of the state, has answered."""
        history = _history(state)
        results: dict[str, ToolMessage] = {}
        has_spoken = False
        for place in reversed(range(len(history))):
            message = history[place]
            if isinstance(message, ToolMessage):
                results[message.tool_call_id] = message
            elif isinstance(message, HumanMessage):
                has_spoken = True
            elif isinstance(message, AIMessage):
                for request in message.tool_calls:
                    name, own = request["name"], str(request["id"])
                    if own in results and self._may_wait(name) and not _is_own(results[own], name):
                        identity = _identity(message, place, own, [name, request["args"]])
                        yield Rejection(identity, told=str(results[own].content))
                if has_spoken:
                    return
                results = {}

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
            while True:
                answer = wait_for(self._take_in_order(name, arguments, groundcall_runtime))
                if not self._pauses(answer.call):
                    return _result(name, answer, groundcall_runtime)
                interrupt(_question(answer.call))  # Whatever it is resumed with, only the ledger can answer.

        async def arun(groundcall_runtime: ToolRuntime, arguments: JsonObject) -> ToolMessage:
            while True:
                answer = await self._take_in_order(name, arguments, groundcall_runtime)
                if not self._pauses(answer.call):
                    return _result(name, answer, groundcall_runtime)
                interrupt(_question(answer.call))

        return _Tool(
            name=name,
            description=schema["description"],
            args_schema=schema["parameters"],
            func=run,
            coroutine=arun,
        )

    async def _take_in_order(self, name: str, arguments: JsonObject, runtime: ToolRuntime) -> Answer:
        own, context, history = str(runtime.tool_call_id), runtime.context, _history(runtime.state)
        place = next(at for at in reversed(range(len(history))) if isinstance(history[at], AIMessage))
        asking = history[place]
        writes = [str(each["id"]) for each in asking.tool_calls if self._is_write(each["name"])]
        noted = field_of(runtime.state, "groundcall") or {"format": "chat", "system": ""}
        outer_nodes = runtime.config["configurable"].get("checkpoint_ns", "").split("|")[:-1]
        is_nested = any(node.startswith("tools:") for node in outer_nodes)
        async with self._order.place((caller_in(context)["conversation"], asking.id), own, writes):
            return await self._take(
                name,
                arguments,
                context,
                None if is_nested else [Message("system", noted["system"]), *history],
                noted["format"],
                _identity(asking, place, own, [name, arguments]),
                _ending(asking),
            )


def _identity(asking: AIMessage, place: int, own: str, content: object) -> list[object]:
    """An edit changes a request's `content`, so that counts only where a server gave two calls one id."""
    ids = [str(request["id"]) for request in asking.tool_calls]
    return [asking.id, place, own, content if ids.count(own) > 1 else None]


def _ending(asking: AIMessage) -> Ending:
    blocks = [block for block in asking.content if isinstance(block, dict)]
    if asking.additional_kwargs.get("refusal") or any(block.get("type") == "refusal" for block in blocks):
        return "refusal"
    reasons = [asking.response_metadata.get(field) for field in _REASON_FIELDS]
    reason = str(next(filter(None, reasons), ""))
    # A reason that a server streams twice is joined like any text, as in "stopstop".
    half = reason[: len(reason) // 2]
    return ending_of(half if reason == half * 2 else reason)


def _is_own(result: ToolMessage, name: str) -> bool:
    """Whether it is the gate's answer for that tool. It spares the usual step a look at the ledger."""
    return result.name == name and read_history([result])[0].status is not None


def _question(call: Call) -> JsonObject:
    return {"groundcall": call.id, "action": describe(call)}


def _result(name: str, answer: Answer, runtime: ToolRuntime) -> ToolMessage:
    status = "success" if answer.call.status is Status.OK else "error"
    return ToolMessage(answer.reply, name=name, tool_call_id=runtime.tool_call_id, status=status)


def _history(state: Any) -> list[Any]:
    messages = state if isinstance(state, list) else field_of(state, "messages")
    if messages is None:
        raise UsageError("The graph's state has no `messages`. Keep the conversation under that key.")
    # A summary travels as a user's message, but a model wrote it.
    return [m for m in messages if getattr(m, "additional_kwargs", {}).get("lc_source") != "summarization"]
