"""pydantic-ai's messages as one more wire format. pydantic-ai then writes them in each provider's own."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from pydantic_ai import messages as theirs
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from groundcall.core.messages import Attachment, Message, ToolRequest, Usage
from groundcall.wire import base, outputs, settings
from groundcall.wire.endings import Ending, ending_of
from groundcall.wire.exchange import Completion, Definition, Request
from groundcall.wire.profiles import Profile

_STORAGE = {
    "google": "https://generativelanguage.googleapis.com/v1beta/files/",
    "google-cloud": "gs://",
    "bedrock": "s3://",
}
"""The URLs that each provider reads by itself. pydantic-ai may download any other from this machine."""
_LINKS = {"image": theirs.ImageUrl, "audio": theirs.AudioUrl, "video": theirs.VideoUrl}
_SCRIPTED = ("test", "function")
"""pydantic-ai's stand-ins for a model, which give no reason for ending a reply."""
NO_REASON = "no finish reason"


class Bridge(base.Replay):
    """Writes and reads the turns of one model. `system` is pydantic-ai's name for its provider."""

    name = "pydantic-ai"

    def __init__(self, system: str) -> None:
        self._system = system

    def objection(self, attachment: Attachment) -> str | None:
        if attachment.url and not attachment.url.startswith(_STORAGE.get(self._system, ())):
            return "This model takes a URL only from its provider's storage. Attach the file's bytes instead."
        return None

    def messages(self, history: Sequence[Message], profile: Profile) -> list[theirs.ModelMessage]:
        """The history, with all that lies between two turns of the model in one request."""
        self._check_newest(history)
        written: list[theirs.ModelMessage] = []
        parts: list[theirs.ModelRequestPart] = []
        names: dict[str, str] = {}
        for message, ids in self._paired(map(self._sendable, history), set()):
            if message.role == "tool":
                parts.append(_result(message, ids[0], names[ids[0]]))
            elif message.role != "model":
                if parts and isinstance(parts[-1], theirs.ToolReturnPart) and not profile.user_after_result:
                    written += [theirs.ModelRequest(parts), _plain(Message("model", "OK"))]
                    parts = []
                parts += _prompt(message)
            elif message.text or message.requests:
                turn = self._turn(message, ids)
                names = {call.tool_call_id: call.tool_name for call in turn.tool_calls}
                written += [theirs.ModelRequest(parts), turn] if parts else [turn]
                parts = []
        return [*written, theirs.ModelRequest(parts)] if parts else written

    def _turn(self, message: Message, ids: base.Ids) -> theirs.ModelResponse:
        """A model's turn. One of its own keeps its reasoning and signatures."""
        turn = (self.is_own(message) and _stored(message, self._system)) or _plain(message)
        calls = zip(message.requests, ids, strict=True)
        turn.parts = [
            _replayable(part, *next(calls)) if isinstance(part, theirs.ToolCallPart) else part
            for part in turn.parts
        ]
        return turn

    def completion(self, response: theirs.ModelResponse) -> Completion:
        spent = response.usage
        usage = Usage(
            requests=1,
            input_tokens=spent.input_tokens,
            output_tokens=spent.output_tokens,
            cached_tokens=spent.cache_read_tokens,
            cache_write_tokens=spent.cache_write_tokens,
        )
        requests = tuple(
            ToolRequest(call.tool_call_id, call.tool_name, base.arguments_text(call.args))
            for call in response.tool_calls
        )
        text = "".join(part.content for part in response.parts if isinstance(part, theirs.TextPart))
        [stored] = theirs.ModelMessagesTypeAdapter.dump_python([response], mode="json")
        raw = {"system": self._system, "response": stored}
        turn = Message("model", text, requests=requests, format=self.name, raw=raw)
        return base.ended(turn, usage, *self._ending(response))

    def _ending(self, response: theirs.ModelResponse) -> tuple[Ending, str]:
        """A reply is done only if both the provider's reason and pydantic-ai's reading of it say so."""
        given = (response.provider_details or {}).get("finish_reason")
        reasons = [reason for reason in (given, response.finish_reason) if isinstance(reason, str) and reason]
        endings = set(map(ending_of, reasons))
        if not reasons and self._system not in _SCRIPTED:
            return "cut_off", NO_REASON
        if endings <= {"done"}:
            return ("done", "") if response.state == "complete" else ("cut_off", response.state)
        return "refusal" if "refusal" in endings else "cut_off", reasons[0]


def parameters(request: Request, profile: Profile) -> ModelRequestParameters:
    """The instructions, the tools and the typed output."""
    written = ModelRequestParameters(function_tools=[_tool(each, profile) for each in request.tools])
    instructions = request.instructions
    if request.output and profile.output == "schema" and outputs.may_constrain(request, profile):
        output = _tool(request.output, profile)
        written.output_mode = "native"
        written.output_object = OutputObjectDefinition(
            output.parameters_json_schema, output.name, output.description, output.strict
        )
    elif request.output:
        instructions = outputs.asking_for(request.output, profile.dialect, instructions)
    if instructions:
        written.instruction_parts = [theirs.InstructionPart(instructions)]
    return written


def model_settings(request: Request, profile: Profile) -> ModelSettings:
    """The user's settings, which are pydantic-ai's own."""
    chosen: dict[str, Any] = {"cache": True} if profile.cache != "off" else {}
    chosen |= request.settings
    if not request.tools:
        chosen |= {"tool_choice": None, "parallel_tool_calls": None}
    elif chosen.get("tool_choice") not in (None, "none") and settings.has_called(request.messages):
        chosen["tool_choice"] = "auto"  # A model that is forced in every turn can never stop calling.
    kept = {key: value for key, value in chosen.items() if value is not None and key not in profile.left_out}
    return cast(ModelSettings, kept)


def text_in(event: theirs.ModelResponseStreamEvent) -> str:
    """What an event of a stream adds to the reply. Reasoning adds nothing."""
    match event:
        case theirs.PartStartEvent(part=theirs.TextPart(content=text)):
            return text
        case theirs.PartDeltaEvent(delta=theirs.TextPartDelta(content_delta=text)):
            return text
    return ""


def _tool(definition: Definition, profile: Profile) -> ToolDefinition:
    compiled = definition.compiled(profile.dialect)
    return ToolDefinition(
        name=base.portable(definition.name),
        description=definition.description or None,
        parameters_json_schema=compiled.schema,
        strict=profile.strict and compiled.strict,
    )


def _stored(message: Message, system: str) -> theirs.ModelResponse | None:
    """None if another provider wrote it, or a release of pydantic-ai whose form no longer fits."""
    # pydantic-ai would pass another provider's reasoning on as text in the user's role.
    if message.raw.get("system") != system:
        return None
    with suppress(ValueError):
        [turn] = theirs.ModelMessagesTypeAdapter.validate_json(base.encode([message.raw["response"]]))
        if isinstance(turn, theirs.ModelResponse) and len(turn.tool_calls) == len(message.requests):
            return turn
    return None


def _plain(message: Message) -> theirs.ModelResponse:
    calls = [theirs.ToolCallPart(request.name) for request in message.requests]
    return theirs.ModelResponse([theirs.TextPart(message.text), *calls] if message.text else calls)


def _replayable(part: theirs.ToolCallPart, request: ToolRequest, call_id: str) -> theirs.ToolCallPart:
    name = base.portable(request.name)
    return replace(part, tool_name=name, args=base.replayable(request), tool_call_id=call_id)


def _prompt(message: Message) -> list[theirs.ModelRequestPart]:
    if message.role == "system":
        return [theirs.SystemPromptPart(message.text)] if message.text else []
    content = [each for each in (base.spoken(message), *map(_file, message.attachments)) if each != ""]
    return [theirs.UserPromptPart(content)] if content else []


def _result(message: Message, call_id: str, name: str) -> theirs.ToolReturnPart:
    # A file's text joins the result's, since in the user's role it would carry the user's authority.
    texts = [base.text_of(each) for each in message.attachments if base.is_text(each)]
    files = [_file(each) for each in message.attachments if not base.is_text(each)]
    text = "\n\n".join([message.text, *texts])
    outcome: Any = "failed" if message.failed else "success"
    return theirs.ToolReturnPart(name, [text, *files] if files else text, call_id, outcome=outcome)


def _file(attachment: Attachment) -> theirs.UserContent:
    if base.is_text(attachment):
        return base.text_of(attachment)
    if attachment.url is None:
        return theirs.BinaryContent(attachment.data or b"", media_type=attachment.media_type)
    link: Any = _LINKS.get(attachment.media_type.partition("/")[0], theirs.DocumentUrl)
    return cast(theirs.UserContent, link(attachment.url, media_type=attachment.media_type))
