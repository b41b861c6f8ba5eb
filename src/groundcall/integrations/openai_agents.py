"""The gate as tools and hooks for openai-agents."""

import functools
import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from groundcall.core.blocking import blocking
from groundcall.core.errors import MissingExtraError, UsageError
from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import Message
from groundcall.gate.gate import Gate
from groundcall.gate.verdict import Wording
from groundcall.integrations.adapter import Adapter, Answer, Rejection, caller_in, is_object
from groundcall.integrations.ordering import WriteOrder
from groundcall.ledger.records import Run
from groundcall.wire.base import encode
from groundcall.wire.endings import Ending
from groundcall.wire.exchange import Request
from groundcall.wire.formats import FORMATS

try:
    from agents import AgentHooks, FunctionTool, RunContextWrapper, RunHooks, RunState, Tool, ToolApprovalItem
    from agents.tool_context import ToolContext
except ImportError as error:
    raise MissingExtraError("The openai-agents adapter", "openai-agents") from error

__all__ = ["GatedTools"]

_TELLING_ITEMS = ("message", "function_call")


@dataclass
class _Seen:
    """What the hooks have seen of one run. A tool is told only the run's first input."""

    instructions: str = ""
    items: list[Any] = field(default_factory=list)
    """All that has come since the user spoke."""
    requests: dict[str, Any] = field(default_factory=dict)
    """The calls of the last response, by id."""
    endings: dict[str, Ending] = field(default_factory=dict)
    """How the response that made each call ended, by the call's id."""
    guarded: set[str] = field(default_factory=set)
    """The tools with input guardrails, which must come before the gate."""
    taken: dict[str, Answer] = field(default_factory=dict)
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
    """

    def __init__(self, gate: Gate, *, pause: bool = True) -> None:
        super().__init__(gate, pause=pause)
        self.tools: list[Tool] = [self._tool(schema) for schema in self._schemas("responses")]
        self.hooks: AgentHooks[Any] = _AgentHooks(self)
        self.run_hooks: RunHooks[Any] = _RunHooks(self)
        self._order = WriteOrder()
        self._runs: dict[int, _Seen] = {}

    async def aresume(self, state: RunState[Any, Any], context: Any) -> RunState[Any, Any]:
        """The paused run, set to go on if staff have decided its calls. It approves nothing in the ledger."""
        waiting = {call.tool for call in (await self.gate.averdict(**caller_in(context))).pending}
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
        tool = FunctionTool(
            name,
            schema["description"],
            schema["parameters"],
            self._invoke,
            strict_json_schema=False,
            needs_approval=functools.partial(self._needs_approval, name) if may_pause else False,
        )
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
        answer = await self._take_in_order(name, seen.requests[call_id].arguments, run, call_id)
        if self._pauses(answer.call):
            return True
        seen.taken[call_id] = answer
        return False

    async def _invoke(self, run: ToolContext[Any], arguments: str) -> str:
        seen = self._runs.get(_key(run))
        answer = seen.taken.pop(run.tool_call_id, None) if seen else None
        return (answer or await self._take_in_order(run.tool_name, arguments, run, run.tool_call_id)).reply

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
