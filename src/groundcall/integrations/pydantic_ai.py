"""The gate as a pydantic-ai toolset."""

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, Unpack

from pydantic import ValidationError
from pydantic_core import SchemaValidator, core_schema

from groundcall.core.blocking import blocking
from groundcall.core.errors import DeclarationError, MissingExtraError, UsageError
from groundcall.core.jsontext import JsonObject, dumps
from groundcall.core.messages import NOTE_PREFIX, Message
from groundcall.core.states import Status
from groundcall.gate.verdict import Wording
from groundcall.integrations.adapter import Adapter, Answer, Rejection
from groundcall.integrations.adoption import AdoptedTool, Native, Visit, native_of, visiting
from groundcall.integrations.screen import Screen
from groundcall.ledger.records import Effect, Run
from groundcall.results import finished, is_unfinished
from groundcall.tools.parameters import explain
from groundcall.tools.tool import Options
from groundcall.wire.endings import Ending, ending_of
from groundcall.wire.exchange import FormatName
from groundcall.wire.history import read_history
from groundcall.wire.profiles import dialect_for

try:
    from pydantic_ai import (
        ApprovalRequired,
        DeferredToolRequests,
        DeferredToolResults,
        ModelRetry,
        RunContext,
        Tool,
        ToolFailed,
        ToolReturn,
        _run_context,
    )
    from pydantic_ai.messages import (
        ModelMessage,
        ModelRequest,
        ModelResponse,
        ToolReturnPart,
        UserPromptPart,
        is_multi_modal_content,
    )
    from pydantic_ai.models import AbstractModel
    from pydantic_ai.tools import ToolDefinition
    from pydantic_ai.toolsets import AbstractToolset, ToolsetTool
except ImportError as error:
    raise MissingExtraError("The pydantic-ai adapter", "pydantic-ai") from error

__all__ = ["GatedTools", "adopt"]

_ANY_OBJECT = SchemaValidator(core_schema.dict_schema())  # The gate validates, and records what fails.
_FORMATS: tuple[FormatName, ...] = ("responses", "anthropic")


def adopt(tool: Tool[Any] | Callable[..., Any], *, effect: Effect, **options: Unpack[Options]) -> AdoptedTool:
    """A pydantic-ai `Tool`, or a function as you would give it to an agent, as a tool for a `Gate`.

    `effect` and `options` are those of `groundcall.tool`. The tool's own `requires_approval` and `timeout`
    become the gate's, unless the options say otherwise. It keeps its `max_retries`, `args_validator` and
    `prepare`. That may hide or reword the tool, but not change its name or parameters.
    """
    if not isinstance(tool, Tool):
        if not callable(tool):
            raise DeclarationError(f"adopt takes a pydantic-ai Tool or a function, not {tool!r}.")
        tool = Tool(tool)
    if tool.requires_approval:
        options.setdefault("needs_approval", True)
    options.setdefault("timeout", tool.timeout)
    schema = copy.deepcopy(tool.function_schema.json_schema)
    return AdoptedTool(_Native(tool), tool.name, tool.description or "", schema, effect, options)


class _Native(Native):
    refusals = (ModelRetry, ToolFailed, ApprovalRequired)

    def __init__(self, tool: Tool[Any]) -> None:
        self.tool = tool
        self.takes_context = tool.takes_ctx or tool.args_validator is not None

    def start(self, arguments: JsonObject, context: RunContext[Any] | None) -> Any:
        schema = self.tool.function_schema
        try:
            values = schema.validator.validate_json(
                dumps(arguments), context=context.validation_context if context else None
            )
        except ValidationError as error:
            raise ModelRetry(f"The arguments are not valid: {explain(error)}.") from None
        validator = schema.adapt_args_validator(self.tool.args_validator)
        checked = validator(context, **values) if validator else None
        if schema.is_async or is_unfinished(checked):
            return self._call_after(checked, values, context)
        # Here, and not in a thread of pydantic-ai's, so that the gate sees it end even after a timeout.
        positional = [values.pop(name) for name in schema.positional_fields]
        positional += values.pop(schema.var_positional_field) if schema.var_positional_field else []
        return schema.function(*([context] if schema.takes_ctx else []), *positional, **values)

    async def _call_after(self, checked: Any, values: dict[str, Any], context: Any) -> Any:
        await finished(checked)
        return await self.tool.function_schema.call(values, context)

    def plain(self, returned: Any) -> Any:
        return returned.return_value if isinstance(returned, ToolReturn) else returned

    def reword(self, refusal: Exception, text: str) -> None:
        super().reword(refusal, text)
        if isinstance(refusal, ModelRetry | ToolFailed):
            refusal.message = text


class GatedTools(Adapter, AbstractToolset[Any]):
    """Pass it in `toolsets=`. The run's `deps` give `conversation` and `scope`.

    Args:
        gate: The gate with the tools.
        pause: With False, a call that waits for approval is answered `pending`, and the run goes on.
        conversation: The field of the context that has the conversation's id.
        scope: The fields of the context that say who is signed in. By default, it has a field `scope`.
    """

    def _set_up(self) -> None:
        self._refuse_tools_of_others(_Native)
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
        offers = [await self._offer(each, ctx) for each in self._definitions[_format(ctx.model)]]
        return {offer.tool_def.name: offer for offer in offers if offer}

    async def _offer(self, definition: ToolDefinition, ctx: RunContext[Any]) -> ToolsetTool[Any] | None:
        """None if an adopted tool's `prepare` keeps it out of this step."""
        name, max_retries = definition.name, ctx.max_retries
        if native := native_of(self.gate.find(name)):
            max_retries = max_retries if native.max_retries is None else native.max_retries
            step = replace(ctx, tool_name=name, retry=ctx.retries.get(name, 0), max_retries=max_retries)
            own = await native.prepare_tool_def(step)
            if own is None:
                return None
            if own.name != native.name or own.parameters_json_schema != self.gate.tools[own.name].parameters:
                raise UsageError(
                    f"The prepare function of '{name}' changes its name or parameters, and the gate "
                    "would check the declared ones. Narrow what the model may pass with check= instead."
                )
            definition = replace(
                own,
                name=name,
                parameters_json_schema=definition.parameters_json_schema,
                strict=definition.strict,
                sequential=definition.sequential or own.sequential,
                kind="function",
                timeout=None,
            )
        return ToolsetTool(
            toolset=self, tool_def=definition, max_retries=max_retries, args_validator=_ANY_OBJECT
        )

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        asking = next(m for m in reversed(ctx.messages) if isinstance(m, ModelResponse))
        with visiting(self.gate.find(name), ctx) as visit:
            answer = await self._take(
                name,
                tool_args,
                ctx.deps,
                None if self._is_nested else _history(ctx.messages),
                _format(ctx.model),
                _identity(asking, ctx.tool_call_id, [name, tool_args]),
                _ending(asking),
            )
        if self._pauses(answer.call):
            raise ApprovalRequired({"groundcall": answer.call.id})
        return _result(answer, visit, self._screen(answer))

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


def _result(answer: Answer, visit: Visit, screen: Screen) -> Any:
    """What pydantic-ai gets: an adopted tool's own result or error where that is the whole truth."""
    error = answer.own_error(visit)
    if isinstance(error, ApprovalRequired):
        # The gate has ended this request, so a pause could lead nowhere.
        raise UsageError(
            f"'{answer.call.tool}' asks for approval by itself. Give that rule to adopt as needs_approval=."
        ) from error
    if error:
        raise error
    returned = _screened(visit.returned, screen) if answer.call.status is Status.OK else None
    if isinstance(returned, ToolReturn) and returned.content and visit.context.tool_call_approved:
        # At the start of a resumed run, nothing else would tell this content from the user's next message.
        parts = [returned.content] if isinstance(returned.content, str) else returned.content
        returned = replace(returned, content=[NOTE_PREFIX, *parts])
    if answer.is_plain_success(visit):
        return returned
    if answer.call.status is Status.INVALID and native_of(visit.tool):
        raise ModelRetry(answer.reply)  # Bad arguments use up its retries, as they did before.
    if answer.call.status is Status.OK and isinstance(returned, ToolReturn):
        return replace(returned, return_value=answer.reply)
    return answer.reply


def _screened(returned: Any, screen: Screen) -> Any:
    def shown(output: Any) -> Any:
        return screen.parts(output, is_file=is_multi_modal_content, as_part=str)

    if not isinstance(returned, ToolReturn):
        return shown(returned)
    return replace(returned, return_value=shown(returned.return_value), content=shown(returned.content))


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


def _format(model: AbstractModel) -> FormatName:
    """Claude has Anthropic's dialect of strict schemas, whoever serves it."""
    return "anthropic" if "anthropic" in (model.system, dialect_for(model.model_name)) else "responses"
