"""The gate as LangChain middleware, and as tools for a LangGraph `ToolNode`."""

import contextlib
import functools
from collections.abc import Awaitable, Callable, Iterator
from typing import Annotated, Any, NamedTuple, NotRequired, Unpack

from pydantic import ValidationError

from groundcall.core.blocking import blocking, wait_for
from groundcall.core.errors import DeclarationError, MissingExtraError, ToolError, UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import Message
from groundcall.core.states import Status
from groundcall.gate.notices import describe
from groundcall.gate.verdict import Wording
from groundcall.integrations.adapter import Adapter, Answer, Rejection, field_of
from groundcall.integrations.adoption import AdoptedTool, Native, Visit, native_of, parameter_names, visiting
from groundcall.integrations.ordering import WriteOrder
from groundcall.integrations.screen import Screen, is_file_block
from groundcall.ledger.records import Call, Effect, Run
from groundcall.tools.parameters import explain
from groundcall.tools.tool import Options
from groundcall.wire.endings import Ending, ending_of
from groundcall.wire.exchange import FormatName
from groundcall.wire.history import read_history
from groundcall.wire.profiles import dialect_for

try:
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse
    from langchain.agents.middleware.types import ExtendedModelResponse, PrivateStateAttr
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, convert_to_messages
    from langchain_core.tools import BaseTool, StructuredTool, ToolException
    from langchain_core.tools import tool as as_tool
    from langchain_core.utils.function_calling import convert_to_openai_function
    from langgraph.prebuilt import ToolNode, ToolRuntime
    from langgraph.types import Command, interrupt
except ImportError as error:
    raise MissingExtraError("The LangChain adapter", "langchain") from error

__all__ = ["GatedTools", "adopt"]

_FORMATS: tuple[FormatName, ...] = ("chat", "anthropic")
_REASON_FIELDS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
"""Where LangChain's models put the reason that a reply ended. The first that is there counts."""
_KEPT_SETTINGS = ("return_direct", "handle_tool_error", "metadata", "tags", "extras")
"""Of an adopted tool: what the graph reads from the tool that stands in for it."""
_NAME_FIELDS = ("base_model_id", "model_id", "model_name", "model")
"""Where LangChain's models keep the model's name."""


def adopt(tool: BaseTool | Callable[..., Any], *, effect: Effect, **options: Unpack[Options]) -> AdoptedTool:
    """A LangChain tool, or a function as you would give it to `create_agent`, as a tool for a `Gate`.

    `effect` and `options` are those of `groundcall.tool`. The tool keeps its `handle_tool_error` and
    `return_direct`.
    """
    if not isinstance(tool, BaseTool):
        if not callable(tool):
            raise DeclarationError(f"adopt takes a LangChain tool or a function, not {tool!r}.")
        tool = as_tool(tool)
    schema = convert_to_openai_function(tool)["parameters"]
    return AdoptedTool(_Native(tool, schema), tool.name, tool.description, schema, effect, options)


class _Step(NamedTuple):
    """The context of an adopted tool."""

    runtime: ToolRuntime
    is_async: bool


class _Returned(NamedTuple):
    output: Any
    """For the graph: a `ToolMessage`, a `Command`, or a list of them."""
    value: Any
    """The function's own, less its artifact. In LangChain's text of it, a response would lose its status."""


class _Native(Native):
    refusals = (ToolException,)

    def __init__(self, tool: BaseTool, schema: JsonObject) -> None:
        self.tool = tool
        self._node = ToolNode([tool])
        if hasattr(tool, "func"):
            function = tool.func or getattr(tool, "coroutine", None)
            self._has_sync = tool.func is not None
            self._has_async = getattr(tool, "coroutine", None) is not None
        else:
            function, self._has_sync = tool._run, True
            self._has_async = type(tool)._arun is not BaseTool._arun
        declared = {*schema.get("properties", ()), "run_manager", "callbacks"}
        self.takes_context = not declared.issuperset(parameter_names(function))

    def start(self, arguments: JsonObject, context: _Step | None) -> Any:
        request: Any = {"type": "tool_call", "name": self.tool.name, "args": arguments, "id": ""}
        config = None
        if context:
            request["id"], config = context.runtime.tool_call_id, context.runtime.config
            request = self._node._inject_tool_args(request, context.runtime, self.tool)
        watched = _Watched(self.tool)
        if self._has_async and (not self._has_sync or context is None or context.is_async):
            return watched.ainvoke(request, config)
        return watched.invoke(request, config)

    def plain(self, returned: _Returned) -> Any:
        value = returned.value
        if not _is_for_the_graph(value):
            return value
        message = next(reversed(_messages_in(value)), None)
        if message and message.status == "error":
            return {"error": str(message.text) or True}
        return message and str(message.text)


class _Watched:
    """One call of a tool, which notes whether its function started and what that returned."""

    def __init__(self, tool: BaseTool) -> None:
        # The gate must see the errors. The tool that stands in for this one then handles them.
        self._tool = tool.model_copy(update={"handle_tool_error": False, "handle_validation_error": False})
        self._has_started = False
        self._value: Any = None
        run, arun = self._tool._run, self._tool._arun

        @functools.wraps(run)
        def watched_run(*args: Any, **kwargs: Any) -> Any:
            self._has_started = True
            self._value = run(*args, **kwargs)
            return self._value

        @functools.wraps(arun)
        async def watched_arun(*args: Any, **kwargs: Any) -> Any:
            self._has_started = True
            self._value = await arun(*args, **kwargs)
            return self._value

        vars(self._tool).update(_run=watched_run, _arun=watched_arun)

    def invoke(self, request: Any, config: Any) -> _Returned:
        with self._refusing_bad_arguments():
            return self._returned(self._tool.invoke(request, config))

    async def ainvoke(self, request: Any, config: Any) -> _Returned:
        with self._refusing_bad_arguments():
            return self._returned(await self._tool.ainvoke(request, config))

    def _returned(self, output: Any) -> _Returned:
        has_artifact = self._tool.response_format == "content_and_artifact"
        return _Returned(output, self._value[0] if has_artifact else self._value)

    @contextlib.contextmanager
    def _refusing_bad_arguments(self) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            if self._has_started:
                raise
            raise ToolError(f"The arguments are not valid: {explain(error)}.") from None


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

    Args:
        gate: The gate with the tools.
        pause: With False, a call that waits for approval is answered `pending`, and the run goes on.
        conversation: The field of the context that has the conversation's id.
        scope: The fields of the context that say who is signed in. By default, it has a field `scope`.
    """

    state_schema = _State

    def _set_up(self) -> None:
        self._refuse_tools_of_others(_Native)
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
        """How the run ended, by the ledger. `result` is the graph's state. Show the verdict's `text`.

        It withdraws a paused call that was rejected in the graph. In a graph built by hand, nothing else
        does, so ask for the verdict after each run.
        """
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
        format: FormatName = "anthropic" if _is_claude(request.model) else "chat"
        offers = self._offers[format]
        tools = [offers.get(tool.name, tool) if isinstance(tool, _Tool) else tool for tool in request.tools]
        noted = {
            "format": format,
            "system": str(request.system_message.text) if request.system_message else "",
        }
        return request.override(tools=tools), Command(update={"groundcall": noted})

    def _tool(self, schema: JsonObject) -> StructuredTool:
        name = schema["name"]
        tool = self.gate.find(name)
        native = native_of(tool)
        kept = {setting: getattr(native, setting) for setting in _KEPT_SETTINGS} if native else {}

        def run(groundcall_runtime: ToolRuntime, arguments: JsonObject) -> Any:
            while True:
                with visiting(tool, _Step(groundcall_runtime, is_async=False)) as visit:
                    answer = wait_for(self._take_in_order(name, arguments, groundcall_runtime))
                if not self._pauses(answer.call):
                    return _result(name, answer, visit, self._screen(answer))
                interrupt(_question(answer.call))  # Whatever it is resumed with, only the ledger can answer.

        async def arun(groundcall_runtime: ToolRuntime, arguments: JsonObject) -> Any:
            while True:
                with visiting(tool, _Step(groundcall_runtime, is_async=True)) as visit:
                    answer = await self._take_in_order(name, arguments, groundcall_runtime)
                if not self._pauses(answer.call):
                    return _result(name, answer, visit, self._screen(answer))
                interrupt(_question(answer.call))

        return _Tool(
            name=name,
            description=schema["description"],
            args_schema=schema["parameters"],
            func=run,
            coroutine=arun,
            **kept,
        )

    async def _take_in_order(self, name: str, arguments: JsonObject, runtime: ToolRuntime) -> Answer:
        own, context, history = str(runtime.tool_call_id), runtime.context, _history(runtime.state)
        place = next(at for at in reversed(range(len(history))) if isinstance(history[at], AIMessage))
        asking = history[place]
        writes = [str(each["id"]) for each in asking.tool_calls if self._is_write(each["name"])]
        noted = field_of(runtime.state, "groundcall") or {"format": "chat", "system": ""}
        outer_nodes = runtime.config["configurable"].get("checkpoint_ns", "").split("|")[:-1]
        is_nested = any(node.startswith("tools:") for node in outer_nodes)
        async with self._order.place((self._caller(context)["conversation"], asking.id), own, writes):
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


def _result(name: str, answer: Answer, visit: Visit, screen: Screen) -> Any:
    """What the graph gets: an adopted tool's own output or error where that is the whole truth."""
    if error := answer.own_error(visit):
        raise error
    is_ok, own = answer.call.status is Status.OK, visit.context.runtime.tool_call_id
    if not (is_ok and visit.has_returned):
        return ToolMessage(answer.reply, name=name, tool_call_id=own, status="success" if is_ok else "error")
    returned = visit.returned
    # Only the words for the model change. The graph still needs the artifact or the update.
    for message in _messages_in(returned.output):
        if message.tool_call_id == own and not answer.is_plain_success(visit):
            message.content = answer.reply  # The model must hear of the edit.
        elif isinstance(message.content, list):
            message.content = screen.parts(message.content, is_file=is_file_block, as_part=_text_block)
        else:
            # Where LangChain made the text, it is too late to tell its fields apart.
            source = message.content if _is_for_the_graph(returned.value) else answer.call.result
            shown = screen.value(source)
            message.content = message.content if shown is source else shown
    return returned.output


def _text_block(text: str) -> JsonObject:
    return {"type": "text", "text": text}


def _is_for_the_graph(value: Any) -> bool:
    """Whether a function made its own messages, so that LangChain passes them on as they are."""
    return any(isinstance(each, Command | ToolMessage) for each in _listed(value))


def _messages_in(output: Any) -> list[ToolMessage]:
    """One that a `Command` has as a dict is converted in place, as the graph would do later."""
    found = []
    for each in _listed(output):
        update = each.update if isinstance(each, Command) else each
        messages = _listed(field_of(update, "messages", update))
        for place, message in enumerate(messages):
            if isinstance(message, dict) and "tool_call_id" in message:
                [messages[place]] = convert_to_messages([message])
        found += messages
    return [message for message in found if isinstance(message, ToolMessage)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _is_claude(model: Any) -> bool:
    """Claude has Anthropic's dialect of strict schemas, whoever serves it."""
    names = [getattr(model, field, None) for field in _NAME_FIELDS]
    return model._llm_type.startswith("anthropic") or any(
        dialect_for(name) == "anthropic" for name in names if isinstance(name, str)
    )


def _history(state: Any) -> list[Any]:
    messages = state if isinstance(state, list) else field_of(state, "messages")
    if messages is None:
        raise UsageError("The graph's state has no `messages`. Keep the conversation under that key.")
    # A summary travels as a user's message, but a model wrote it.
    return [m for m in messages if getattr(m, "additional_kwargs", {}).get("lc_source") != "summarization"]
