"""The gate as tools and hooks for openai-agents."""

import copy
import functools
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

from msgspec.structs import replace
from pydantic import ValidationError

from groundcall.core.blocking import blocking
from groundcall.core.errors import DeclarationError, MissingExtraError, ToolError, UsageError
from groundcall.core.hooks import is_async
from groundcall.core.jsontext import JsonObject, dumps, loads
from groundcall.core.messages import Message
from groundcall.gate.verdict import Wording
from groundcall.integrations.adapter import Adapter, Answer, Rejection, is_object
from groundcall.integrations.adoption import AdoptedTool, Native, Visit, native_of, visiting
from groundcall.integrations.ordering import WriteOrder
from groundcall.integrations.screen import is_file_block
from groundcall.ledger.records import Effect, Run
from groundcall.results import without_credentials
from groundcall.tools.parameters import explain
from groundcall.tools.tool import Options
from groundcall.wire.base import encode
from groundcall.wire.endings import Ending
from groundcall.wire.exchange import Request
from groundcall.wire.formats import FORMATS

try:
    from agents import (
        AgentHooks,
        FunctionTool,
        RunContextWrapper,
        RunHooks,
        RunState,
        Tool,
        ToolApprovalItem,
        ToolOutputFileContent,
        ToolOutputImage,
        ToolOutputText,
    )
    from agents.function_schema import function_schema
    from agents.tool import (
        maybe_invoke_function_tool_failure_error_function,
        set_function_tool_failure_error_function,
    )
    from agents.tool_context import ToolContext
except ImportError as error:
    raise MissingExtraError("The openai-agents adapter", "openai-agents") from error

__all__ = ["GatedTools", "adopt"]

_TELLING_ITEMS = ("message", "function_call")


def adopt(tool: FunctionTool, *, effect: Effect, **options: Unpack[Options]) -> AdoptedTool:
    """What `@function_tool` made, or any `FunctionTool`, as a tool for a `Gate`.

    `effect` and `options` are those of `groundcall.tool`. The tool's own `needs_approval=True` and timeout
    become the gate's, unless the options say otherwise. It keeps its `is_enabled` and its guardrails, and a
    read keeps its `failure_error_function`.
    """
    if not isinstance(tool, FunctionTool):
        raise DeclarationError(f"adopt takes a FunctionTool, not {tool!r}. Make one with function_tool.")
    if callable(tool.needs_approval) and "needs_approval" not in options:
        raise DeclarationError(
            f"Tool '{tool.name}' has a needs_approval function, and the gate now decides that. "
            "Give its rule to adopt, as in needs_approval=lambda amount: amount > 100."
        )
    if tool.needs_approval:
        options.setdefault("needs_approval", True)
    native = _Native(tool)
    if options.setdefault("timeout", tool.timeout_seconds) and native.is_sync:
        raise DeclarationError(f"Tool '{tool.name}': openai-agents cannot time a sync function out.")
    return AdoptedTool(native, tool.name, tool.description, tool.params_json_schema, effect, options)


class _Native(Native):
    def __init__(self, tool: FunctionTool) -> None:
        self.tool = tool
        # As it is, the tool turns any exception into a sentence, which would pass for a result.
        self._raising = set_function_tool_failure_error_function(copy.copy(tool), None)
        function = getattr(tool, "__wrapped__", None)
        self.is_sync = function is not None and not is_async(function)
        self._schema = function_schema(function, strict_json_schema=False) if function else None
        self.takes_context = self._schema is None or self._schema.takes_context

    async def start(self, arguments: JsonObject, context: ToolContext[Any] | None) -> Any:
        name, text = self.tool.name, dumps(arguments)
        try:
            # Apart from the call, since the same error from inside the function might follow an effect.
            if self._schema:
                self._schema.params_pydantic_model(**loads(text))
        except ValidationError as error:
            raise ToolError(f"The arguments are not valid: {explain(error)}.") from None
        return await self._raising.on_invoke_tool(
            context or ToolContext(None, tool_name=name, tool_call_id="", tool_arguments=text), text
        )

    def plain(self, returned: Any) -> Any:
        parts = returned if isinstance(returned, list | tuple) else [returned]
        texts = [part.text for part in parts if isinstance(part, ToolOutputText)]
        return "\n".join(texts) if texts else returned


@dataclass
class _Seen:
    """What the hooks have seen of one run. A tool is told only the run's first input."""

    instructions: str = ""
    agent: Any = None
    items: list[Any] = field(default_factory=list)
    """All that has come since the user spoke."""
    requests: dict[str, Any] = field(default_factory=dict)
    """The calls of the last response, by id."""
    endings: dict[str, Ending] = field(default_factory=dict)
    """How the response that made each call ended, by the call's id."""
    guarded: set[str] = field(default_factory=set)
    """The tools with input guardrails, which must come before the gate."""
    taken: dict[str, tuple[Answer, Visit]] = field(default_factory=dict)
    """Calls that went through the gate in `needs_approval`, until the framework invokes their tool."""
    nested: set[str] = field(default_factory=set)
    """The ids of calls by agents that run as its tools. They share its usage, and so this record."""

    def history(self, run: RunContextWrapper[Any]) -> list[Any]:
        return [Message("system", self.instructions), *run.turn_input, *self.items]


class _Watcher:
    def __init__(self, adapter: "GatedTools") -> None:
        self._adapter = adapter

    async def on_llm_start(
        self, context: Any, agent: Any, system_prompt: str | None, input_items: Any
    ) -> None:
        if isinstance(context, ToolContext):
            return
        seen = self._adapter._watch(context)
        seen.instructions = system_prompt or ""
        spoke = _user_places(input_items)
        # Where the provider keeps the conversation, a request holds only what is new.
        seen.items = input_items[spoke[-1] + 1 :] if spoke else [*seen.items, *input_items]
        await self._adapter._withdraw_rejected(
            self._adapter._rejections(context, seen.items), context.context
        )

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        seen = self._adapter._watch(context)
        requests = {item.call_id: item for item in response.output if item.type == "function_call"}
        if requests:
            seen.endings |= dict.fromkeys(requests, _ending(response.output))
        if isinstance(context, ToolContext):
            seen.nested.update(requests)
            return
        seen.items, seen.requests, seen.nested = [*seen.items, *response.output], requests, set()
        seen.agent = agent
        seen.guarded = {tool.name for tool in agent.tools if getattr(tool, "tool_input_guardrails", None)}
        for request in seen.requests.values():
            if self._adapter._may_wait(request.name) and not is_object(request.arguments):
                # The framework would pause over these without asking. Let the gate refuse them.
                context.approve_tool(ToolApprovalItem(agent=agent, raw_item=request, tool_name=request.name))


class _AgentHooks(_Watcher, AgentHooks[Any]):
    pass


class _RunHooks(_Watcher, RunHooks[Any]):
    pass


class GatedTools(Adapter):
    """Give an agent its `tools` and `hooks`, or, if the agent has hooks already, give the run `run_hooks`.

    The run's `context` gives `conversation` and `scope`.

    Args:
        gate: The gate with the tools.
        pause: With False, a call that waits for approval is answered `pending`, and the run goes on.
        conversation: The field of the context that has the conversation's id.
        scope: The fields of the context that say who is signed in. By default, it has a field `scope`.
    """

    def _set_up(self) -> None:
        self._refuse_tools_of_others(_Native)
        self.tools: list[Tool] = [self._tool(schema) for schema in self._schemas("responses")]
        self.hooks: AgentHooks[Any] = _AgentHooks(self)
        self.run_hooks: RunHooks[Any] = _RunHooks(self)
        self._order = WriteOrder()
        self._runs: dict[int, _Seen] = {}

    async def aresume(self, state: RunState[Any, Any], context: Any) -> RunState[Any, Any]:
        """The paused run, set to go on if staff have decided its calls. It approves nothing in the ledger."""
        waiting = {call.tool for call in (await self.gate.averdict(**self._caller(context))).pending}
        for item in state.get_interruptions():
            tool = self.gate.find(item.name or "")
            if tool and tool.name not in waiting:
                state.approve(item)
        return state

    async def averdict(self, result: Any, context: Any, *, wording: Wording | None = None) -> Run:
        """How the run ended, by the ledger. Show its `text` in place of the model's."""
        items = [item.to_input_item() for item in result.new_items if item.type == "tool_call_item"]
        await self._withdraw_rejected(self._rejections(result.context_wrapper, items), context)
        history = [*result.context_wrapper.turn_input, *result.new_items]
        history = [item for item in history if not isinstance(item, ToolApprovalItem)]
        return await self._verdict(history, context, wording)

    resume = blocking(aresume)
    verdict = blocking(averdict)

    def _rejections(self, run: RunContextWrapper[Any], items: Iterable[Any]) -> Iterator[Rejection]:
        """The requests among `items` that `state.reject` has turned down."""
        for item in items:
            if item.get("type") != "function_call" or not self._may_wait(item["name"]):
                continue
            if run.is_tool_approved(item["name"], item["call_id"]) is False:
                yield Rejection(_identity(run, item["call_id"], item["name"], item["arguments"]))

    def _tool(self, schema: JsonObject) -> FunctionTool:
        name = schema["name"]
        may_pause = self.pause and self._may_wait(name)
        tool: FunctionTool
        adopted = self.gate.find(name)
        if adopted and (native := native_of(adopted)):
            if native.tool_input_guardrails and adopted.lacks_context and adopted.needs_approval:
                raise DeclarationError(
                    f"Tool '{name}' has input guardrails, so its run cannot pause for approval, and takes "
                    "that run's context, so no worker can execute it. Move the guardrails' rules to check=."
                )
            # A copy keeps its guardrails and the like. The gate has the timeout, and replies of other forms.
            tool = copy.copy(native)
            tool.name, tool.params_json_schema, tool.on_invoke_tool = name, schema["parameters"], self._invoke
            tool.timeout_seconds = tool.output_json_schema = tool._output_type_adapter = None
        else:
            tool = FunctionTool(
                name, schema["description"], schema["parameters"], self._invoke, strict_json_schema=False
            )
        tool.needs_approval = functools.partial(self._needs_approval, name) if may_pause else False
        # Set afterwards, as the constructor would rewrite a schema that is strict already.
        tool.strict_json_schema = schema["strict"]
        return tool

    async def _needs_approval(
        self, name: str, run: RunContextWrapper[Any], arguments: Any, call_id: str
    ) -> bool:
        """The framework can pause only here, and only the whole gate knows whether a call has to wait."""
        seen = self._runs.get(_key(run))
        if seen is None or call_id not in seen.requests or name in seen.guarded:
            return False
        request = seen.requests[call_id]
        context = ToolContext.from_agent_context(run, call_id, tool_call=request, agent=seen.agent)
        with visiting(self.gate.find(name), context) as visit:
            answer = await self._take_in_order(name, request.arguments, run, call_id)
        if self._pauses(answer.call):
            return True
        seen.taken[call_id] = answer, visit
        return False

    async def _invoke(self, run: ToolContext[Any], arguments: str) -> Any:
        seen = self._runs.get(_key(run))
        if seen and run.tool_call_id in seen.taken:
            answer, visit = seen.taken.pop(run.tool_call_id)
        else:
            with visiting(self.gate.find(run.tool_name), run) as visit:
                answer = await self._take_in_order(run.tool_name, arguments, run, run.tool_call_id)
        if error := answer.own_error(visit):
            handled = await maybe_invoke_function_tool_failure_error_function(
                function_tool=native_of(visit.tool), context=run, error=error
            )
            if handled is None:
                raise error
            # In the gate's form, since the bare sentence would vouch for the arguments like any result.
            return replace(answer.call, message=without_credentials(str(handled))).reply
        if not answer.is_plain_success(visit):
            return answer.reply
        return self._screen(answer).parts(visit.returned, is_file=_is_file, as_part=_text_part)

    async def _take_in_order(
        self, name: str, arguments: str, run: RunContextWrapper[Any], own: str
    ) -> Answer:
        seen, writes = self._watch(run), None
        # A call with no known ending was paused by another run, which it would not be after a bad one.
        ending = seen.endings.get(own, "done")
        if own in seen.nested:
            return await self._take(name, arguments, run.context, None, "responses", [own], ending)
        if own in seen.requests:
            writes = [id for id, request in seen.requests.items() if self._is_write(request.name)]
        elif not run.is_tool_approved(name, own):
            raise UsageError(
                "The gate cannot see the conversation. Give this agent hooks=gated.hooks as well."
            )
        identity = _identity(run, own, name, arguments)
        async with self._order.place((_key(run), *seen.requests), own, writes):
            return await self._take(
                name, arguments, run.context, seen.history(run), "responses", identity, ending
            )

    def _watch(self, run: RunContextWrapper[Any]) -> _Seen:
        if _key(run) not in self._runs:
            self._runs[_key(run)] = _Seen()
            weakref.finalize(run.usage, self._runs.pop, _key(run))
        return self._runs[_key(run)]


def _is_file(part: Any) -> bool:
    return isinstance(part, ToolOutputImage | ToolOutputFileContent) or is_file_block(part)


def _text_part(text: str) -> ToolOutputText:
    return ToolOutputText(text=text)


def _identity(run: RunContextWrapper[Any], own: str, name: str, arguments: str) -> list[object]:
    """The framework has no edit, and refuses a saved state whose paused call has other arguments."""
    spoke = _user_places(run.turn_input)
    said = str(run.turn_input[spoke[-1]].get("content")) if spoke else ""
    return [[len(spoke), said, own], name, arguments]


def _ending(output: Sequence[Any]) -> Ending:
    """The framework passes on a response's items alone. They can hold a refusal or an unfinished call."""
    items = [item.model_dump(mode="json", warnings=False) for item in output if item.type in _TELLING_ITEMS]
    return FORMATS["responses"].read(encode({"output": items}), Request([])).stop


def _key(run: RunContextWrapper[Any]) -> int:
    """Each tool gets its own copy of the context. The usage is what they share with their run."""
    return id(run.usage)


def _user_places(items: Sequence[Any]) -> list[int]:
    return [at for at, item in enumerate(items) if item.get("role") == "user"]
