"""The gate as a pydantic-ai toolset."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic_core import SchemaValidator, core_schema

from groundcall.core.blocking import blocking
from groundcall.core.errors import MissingExtraError
from groundcall.core.messages import Message
from groundcall.gate.gate import Gate
from groundcall.gate.verdict import Wording
from groundcall.integrations.adapter import Adapter, Rejection
from groundcall.ledger.records import Run
from groundcall.wire.endings import Ending, ending_of
from groundcall.wire.exchange import FormatName
from groundcall.wire.history import read_history

try:
    from pydantic_ai import (
        ApprovalRequired,
        DeferredToolRequests,
        DeferredToolResults,
        RunContext,
        _run_context,
    )
    from pydantic_ai.messages import ModelMessage, ModelRequest, ModelResponse, ToolReturnPart, UserPromptPart
    from pydantic_ai.tools import ToolDefinition
    from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
except ImportError as error:
    raise MissingExtraError("The pydantic-ai adapter", "pydantic-ai") from error

__all__ = ["GatedTools"]

_ANY_OBJECT = SchemaValidator(core_schema.dict_schema())  # The gate validates, and records what fails.
_FORMATS: tuple[FormatName, ...] = ("responses", "anthropic")


class GatedTools(Adapter, AbstractToolset[Any]):
    """Pass it in `toolsets=`. The run's `deps` give `conversation` and `scope`."""

    def __init__(self, gate: Gate, *, pause: bool = True) -> None:
        super().__init__(gate, pause=pause)
        self._is_nested = False
        self._definitions = {
            format: [
                ToolDefinition(
                    name=schema["name"],
                    description=schema["description"],
                    parameters_json_schema=schema.get("parameters") or schema["input_schema"],
                    strict=schema["strict"],
                    sequential=self._is_write(schema["name"]),
                )
                for schema in self._schemas(format)
            ]
            for format in _FORMATS
        }

    @property
    def id(self) -> str:
        return "groundcall"

    async def for_run(self, ctx: RunContext[Any]) -> "GatedTools":
        # No public name says whether another run's tool started this run, and this one may go.
        marker = getattr(_run_context, "_TOOL_FUNCTION_RUN_CONTEXT", None)
        if marker is None or marker.get() is None:
            return self
        nested = copy.copy(self)
        nested._is_nested = True
        return nested

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        # A toolset is not told of a denial, but it is asked for its tools before the model hears of one.
        await self._withdraw_rejected(self._denials(ctx.messages), ctx.deps)
        return {
            definition.name: ToolsetTool(
                toolset=self, tool_def=definition, max_retries=ctx.max_retries, args_validator=_ANY_OBJECT
            )
            for definition in self._definitions[_format(ctx.model.system)]
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> str:
        asking = next(m for m in reversed(ctx.messages) if isinstance(m, ModelResponse))
        answer = await self._take(
            name,
            tool_args,
            ctx.deps,
            None if self._is_nested else _history(ctx.messages),
            _format(ctx.model.system),
            _identity(asking, ctx.tool_call_id, [name, tool_args]),
            _ending(asking),
        )
        if self._pauses(answer.call):
            raise ApprovalRequired({"groundcall": answer.call.id})
        return answer.reply

    def resume(self, requests: DeferredToolRequests) -> DeferredToolResults:
        """The `deferred_tool_results` that put the paused calls to the ledger again. It approves nothing."""
        ours = [id for id, metadata in requests.metadata.items() if "groundcall" in metadata]
        return requests.build_results(approvals=dict.fromkeys(ours, True))

    async def averdict(self, result: Any, context: Any, *, wording: Wording | None = None) -> Run:
        """How the run ended, by the ledger. Show its `text` in place of the model's."""
        await self._withdraw_rejected(self._denials(result.all_messages()), context)
        return await self._verdict(_history(result.all_messages()), context, wording)

    verdict = blocking(averdict)

    def _denials(self, messages: Sequence[ModelMessage]) -> Iterator[Rejection]:
        """The requests that were denied since the user last spoke, or along with what they then said."""
        denied: list[str] = []
        has_spoken = False
        for message in reversed(messages):
            if isinstance(message, ModelRequest):
                results = [part for part in message.parts if isinstance(part, ToolReturnPart)]
                denied += [result.tool_call_id for result in results if result.outcome == "denied"]
                has_spoken |= any(isinstance(part, UserPromptPart) for part in message.parts)
                continue
            for request in message.tool_calls:
                if request.tool_call_id in denied and self._may_wait(request.tool_name):
                    content = [request.tool_name, request.args_as_dict()]
                    yield Rejection(_identity(message, request.tool_call_id, content))
            if has_spoken:
                return
            denied = []


def _identity(asking: ModelResponse, own: str | None, content: object) -> list[object]:
    """The same before and after `override_args`, unless only `content` tells two requests apart."""
    ids = [request.tool_call_id for request in asking.tool_calls]
    return [asking.timestamp.timestamp(), own, content if ids.count(str(own)) > 1 else None]


def _ending(asking: ModelResponse) -> Ending:
    """pydantic-ai gives no `finish_reason` for one that it does not know, but keeps the provider's."""
    reason = asking.finish_reason or (asking.provider_details or {}).get("finish_reason")
    if not reason and asking.state != "complete":
        return "cut_off"
    return ending_of(str(reason or ""))


def _history(messages: Sequence[ModelMessage]) -> list[object]:
    """pydantic-ai keeps a `ToolReturn`'s content as a user's prompt, which would free what is held."""
    history: list[object] = []
    asking_run = None
    for message in messages:
        if isinstance(message, ModelResponse):
            asking_run = message.run_id if message.tool_calls else None
            history.append(message)
        elif asking_run and (added := _added_by_tools(message, asking_run)):
            rest = [part for part in message.parts if part not in added]
            texts = read_history([ModelRequest([part]) for part in added])
            history += [*(Message("tool", each.text) for each in texts), replace(message, parts=rest)]
        else:
            history.append(message)
    return history


def _added_by_tools(request: ModelRequest, asking_run: str) -> list[UserPromptPart]:
    """The user speaks only to start a run. Where two runs' requests were merged, that is the newest part."""
    prompts = [part for part in request.parts if isinstance(part, UserPromptPart)]
    if not prompts or request.run_id == asking_run:
        return prompts
    newest = max(
        part.timestamp for part in request.parts if isinstance(part, UserPromptPart | ToolReturnPart)
    )
    return [part for part in prompts if part.timestamp < newest]


def _format(system: str) -> FormatName:
    return "anthropic" if system == "anthropic" else "responses"
