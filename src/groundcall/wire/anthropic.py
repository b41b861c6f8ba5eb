"""Anthropic's Messages API."""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple
from weakref import WeakSet

from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import NOTE_PREFIX, Attachment, Message, ToolRequest
from groundcall.schema.dialects import DIALECTS, OPTIONAL, UNIONS
from groundcall.wire import anthropic_replies as replies
from groundcall.wire import base
from groundcall.wire.exchange import Completion, Definition, Request

VERSION = "2026-10-21"
DEFAULT_MAX_TOKENS = 8192

_TOOLS = "strict tools"
_ALLOWANCE = {_TOOLS: 20, **DIALECTS["anthropic"].limits}
"""What strict mode takes across all the schemas of one request."""
_SAMPLING, _SAMPLING_VERSION = {"temperature", "top_p", "top_k"}, "2023-06-01"
_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_ADDITION_BETA = "mid-conversation-tool-changes-2026-07-01"
_MEDIA_TYPES = {"image/jpeg", "image/png", "image/gif", "image/webp", "application/pdf"}
_CHOICES = {"auto": "auto", "none": "none", "required": "any"}
_CONTINUE = base.encode({"role": "user", "content": NOTE_PREFIX + "Continue."})

_warned_of: WeakSet[Definition] = WeakSet()


class _Offer(NamedTuple):
    tools: bytes
    digest: bytes
    enforces_output: bool
    crowded_out: list[Definition]


class Anthropic(base.Format):
    name = "anthropic"
    provider = "anthropic"
    path = "/v1/messages"

    def tool_schemas(self, definitions: Iterable[Definition], *, strict: bool = True) -> list[JsonObject]:
        budget = _Budget(strict)
        entries = _tools(definitions, budget)
        _warn_once(budget.crowded_out)
        return entries

    def write(
        self, model: str, request: Request, *, stream: bool, can: base.Abilities = base.PLAIN
    ) -> base.Outgoing:
        first, added = self.additions(request, can)
        offer = _offer(request.tools, request.output, first, can.strict)
        _warn_once(offer.crowded_out)
        betas = [_ADDITION_BETA] if added else []
        fields: JsonObject = {"model": model, "max_tokens": DEFAULT_MAX_TOKENS}
        fields["messages"] = base.array(self._turns(request, model, added))
        if system := _system(request, offer):
            fields["system"] = system
        if request.output and offer.enforces_output:
            schema = request.output.compiled("anthropic").schema
            fields["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        if stream:
            fields["stream"] = True
        headers = {}
        if not _SAMPLING.isdisjoint(request.settings):  # The current version has removed these.
            headers["anthropic-version"] = _SAMPLING_VERSION
        if self._thought_under_another_prefix(request):
            # Thinking is bound to the tools and system text that it saw. Asked, the API drops it.
            betas.append(_BINDING_BETA)
            thinking = request.settings.get("thinking") or {"type": "adaptive"}
            if thinking.get("type") != "disabled":
                fields["thinking"] = thinking | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
        if betas:
            headers["anthropic-beta"] = ",".join(betas)
        body = base.body_of(fields, _with_own_choice(request), limit="max_tokens", tools=offer.tools)
        return base.Outgoing(body, headers)

    def _thought_under_another_prefix(self, request: Request) -> bool:
        seen = {message.raw.get("prefix") for message in request.messages if self.is_own(message)} - {None}
        return bool(seen) and seen != {_prefix(request)}

    def _turns(self, request: Request, model: str, added: dict[int, slice]) -> Iterator[bytes]:
        """Results and the user's text that follow one another must share a message."""
        by_model = False
        history = self.history(request, model)
        for by_model, group in groupby(history, lambda entry: entry[0].role == "model"):
            if not by_model:
                yield b'{"role":"user","content":[%b]}' % b",".join([items for _, items in group])
                continue
            for place, (message, items) in enumerate(group):
                if place:
                    yield _CONTINUE
                if id(message) in added:
                    yield _addition(request.tools[added.pop(id(message))])
                yield b'{"role":"assistant","content":[%b]}' % items
        if by_model:  # Current models refuse to go on from their own turn.
            yield _CONTINUE
        if added:
            yield _addition([tool for part in added.values() for tool in request.tools[part]])

    def objection(self, attachment: Attachment) -> str | None:
        if attachment.media_type in _MEDIA_TYPES or base.is_text(attachment):
            return None
        return (
            f"Anthropic does not take this attachment of type {attachment.media_type!r}. "
            "Send JPEG, PNG, GIF, WebP or PDF, or the bytes of a text file."
        )

    def items(self, message: Message, ids: base.Ids, model: str) -> list[JsonObject]:
        if message.role == "system":
            return []
        if message.role == "tool":
            result = {"type": "tool_result", "tool_use_id": ids[0], "content": _result(message)}
            return [result | {"is_error": True} if message.failed else result]
        calls = map(_call, message.requests, ids)
        if self.is_own(message):
            blocks = [b | next(calls) if b["type"] == "tool_use" else b for b in message.raw["content"]]
        else:
            blocks = [
                *map(_part, message.attachments),
                {"type": "text", "text": base.spoken(message)},
                *calls,
            ]
        # Blank text is refused, and so is a turn that is only thinking.
        blocks = [block for block in blocks if block["type"] != "text" or block.get("text", "").strip()]
        return [] if all(map(replies.is_thinking, blocks)) else blocks

    def read(self, body: bytes, request: Request) -> Completion:
        return replies.read(body, request, _prefix)

    def assembly(self) -> base.Assembly:
        return replies.Assembly(_prefix)


def _result(message: Message) -> str | list[JsonObject]:
    if not message.attachments:
        return message.text
    parts = [_part(attachment) for attachment in message.attachments]
    return [{"type": "text", "text": message.text}, *parts] if message.text.strip() else parts


def _call(request: ToolRequest, call_id: str) -> JsonObject:
    arguments = base.arguments_object(request.arguments) or {}
    return {"type": "tool_use", "id": call_id, "name": base.portable(request.name), "input": arguments}


def _addition(tools: Iterable[Definition]) -> bytes:
    blocks = [{"type": "tool_addition", "tool": {"type": "tool_reference", "name": t.name}} for t in tools]
    return base.encode({"role": "system", "content": blocks})


def _with_own_choice(request: Request) -> Request:
    """OpenAI's `tool_choice` words and `parallel_tool_calls`, so that one set of settings serves all."""
    settings = dict(request.settings)
    choice = settings.get("tool_choice")
    if isinstance(choice, str):
        choice = {"type": _CHOICES.get(choice, choice)}
    if settings.pop("parallel_tool_calls", None) is False and choice != {"type": "none"}:
        choice = (choice or {"type": "auto"}) | {"disable_parallel_tool_use": True}
    return replace(request, settings=settings | {"tool_choice": choice})


class _Budget:
    def __init__(self, strict: bool) -> None:
        self._strict = strict
        self._left = _ALLOWANCE
        self.crowded_out: list[Definition] = []
        """Those that could have been strict alone."""

    def spend(self, definition: Definition, *, tools: int) -> bool:
        compiled = definition.compiled("anthropic")
        if not (self._strict and compiled.strict):
            return False
        cost = {_TOOLS: tools, OPTIONAL: compiled.optional_count, UNIONS: compiled.union_count}
        left = {what: have - cost[what] for what, have in self._left.items()}
        if min(left.values()) < 0:
            self.crowded_out.append(definition)
            return False
        self._left = left
        return True


def _warn_once(crowded_out: list[Definition]) -> None:
    if new := [tool for tool in crowded_out if tool not in _warned_of]:
        _warned_of.update(new)
        logging.getLogger("groundcall").warning(
            "Anthropic's strict mode takes, in one request, %s. So these tools are sent as not strict: %s. "
            "Their arguments are still validated. List the tools that matter most first.",
            ", ".join(f"{most} {what}" for what, most in _ALLOWANCE.items()),
            ", ".join(tool.name for tool in new[:10]) + (f" and {len(new) - 10:,} more" if new[10:] else ""),
        )


def _tools(definitions: Iterable[Definition], budget: _Budget) -> list[JsonObject]:
    """The budget is spent in order, so that appending a tool never changes an earlier one."""
    return [
        {
            "name": tool.name,
            "description": tool.description,
            "input_schema": tool.compiled("anthropic").schema,
            "strict": budget.spend(tool, tools=1),
        }
        for tool in definitions
    ]


@lru_cache(maxsize=256)
def _offer(tools: tuple[Definition, ...], output: Definition | None, loaded: int, strict: bool) -> _Offer:
    budget = _Budget(strict)
    enforces_output = output is not None and budget.spend(output, tools=0)
    entries = _tools(tools, budget)
    encoded = base.encode(entries[:loaded] + [entry | {"defer_loading": True} for entry in entries[loaded:]])
    return _Offer(encoded, hashlib.blake2b(encoded).digest(), enforces_output, budget.crowded_out)


def _system(request: Request, offer: _Offer) -> str:
    parts = [
        request.instructions,
        *(message.text for message in request.messages if message.role == "system"),
    ]
    system = "\n\n".join(filter(None, parts))
    if request.output and not offer.enforces_output:
        return base.asking_for(request.output, "anthropic", system)
    return system


def _prefix(request: Request) -> str:
    offer = _offer(request.tools, request.output, len(request.tools), True)
    return hashlib.blake2b(offer.digest + _system(request, offer).encode(), digest_size=8).hexdigest()


def _part(attachment: Attachment) -> JsonObject:
    if attachment.url:
        source = {"type": "url", "url": attachment.url}
    elif base.is_text(attachment):
        source = {"type": "text", "media_type": "text/plain", "data": base.text_of(attachment)}
    else:
        source = {"type": "base64", "media_type": attachment.media_type, "data": base.base64_of(attachment)}
    return {"type": "image" if attachment.media_type.startswith("image/") else "document", "source": source}
