"""Anthropic's Messages API."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple
from weakref import WeakSet

from groundcall.core.jsontext import JsonObject
from groundcall.core.log import log
from groundcall.core.messages import NOTE_PREFIX, Attachment, Message, ToolRequest
from groundcall.schema.dialects import DIALECTS, OPTIONAL, UNIONS
from groundcall.wire import anthropic_replies as replies
from groundcall.wire import base, outputs, settings
from groundcall.wire.exchange import Completion, Definition, Request
from groundcall.wire.profiles import SAMPLING, UNKNOWN, Profile

VERSION = "2026-10-21"

_TOOLS = "strict tools"
_ALLOWANCE = {_TOOLS: 20, **DIALECTS["anthropic"].limits}
"""What strict mode takes across all the schemas of one request."""
_SAMPLING_VERSION = "2023-06-01"
_ROOM_AFTER_THINKING = 4096
_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_ADDITION_BETA = "mid-conversation-tool-changes-2026-07-01"
_MEDIA_TYPES = {"image/jpeg", "image/png", "image/gif", "image/webp", "application/pdf"}
_CHOICES = {"auto": "auto", "none": "none", "required": "any"}
_CONTINUE = base.encode({"role": "user", "content": [{"type": "text", "text": NOTE_PREFIX + "Continue."}]})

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
        self, model: str, request: Request, *, stream: bool, profile: Profile = UNKNOWN
    ) -> base.Outgoing:
        first, added = self.additions(request, profile)
        offer = _offer_for(request, profile, first)
        _warn_once(offer.crowded_out)
        betas = [_ADDITION_BETA] if added else []
        given = settings.given(request)
        fields: JsonObject = {"model": model, "max_tokens": _max_tokens(given.get("thinking"), profile)}
        if profile.body_version:
            fields["anthropic_version"] = profile.body_version
        turns = list(self._turns(request, profile, added))
        system = _system(request, offer)
        if system:
            fields["system"] = system
        marker = settings.cache_marker(request, profile)
        if marker and system:  # A marker of its own, so that a new conversation starts from the cache too.
            fields["system"] = [{"type": "text", "text": system, "cache_control": marker}]
        if marker and profile.cache == "block":
            _mark_last_block(turns, marker)
        fields["messages"] = base.array(turns)
        if request.output and offer.enforces_output:
            schema = request.output.compiled("anthropic").schema
            fields["output_config"] = {"format": {"type": "json_schema", "schema": schema}}
        if stream:
            fields["stream"] = True
        headers = {}
        # The current version has removed these.
        if any(given.get(name) is not None for name in SAMPLING - profile.left_out):
            headers["anthropic-version"] = _SAMPLING_VERSION
        if self._thought_under_another_prefix(request, profile):
            # Thinking is bound to the tools and system text that it saw. Asked, the API drops it.
            betas.append(_BINDING_BETA)
            thinking = request.settings.get("thinking") or {"type": "adaptive"}
            if thinking.get("type") != "disabled":
                fields["thinking"] = thinking | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}
        if betas:
            headers["anthropic-beta"] = ",".join(betas)
        own = {"tool_choice": _choice(given), "parallel_tool_calls": None}
        own["cache_control"] = marker if profile.cache == "request" else None
        translated = replace(request, settings=given | own | {"extra_body": {}})
        body = settings.body_of(fields, translated, profile, limit="max_tokens", tools=offer.tools)
        return base.Outgoing(body, headers)

    def mark(self, turn: Message, request: Request, profile: Profile) -> None:
        if any(map(replies.is_thinking, turn.raw["content"])):
            turn.raw["prefix"] = _prefix(request, profile)

    def _thought_under_another_prefix(self, request: Request, profile: Profile) -> bool:
        seen = {message.raw.get("prefix") for message in request.messages if self.is_own(message)} - {None}
        return bool(seen) and (profile.drops_stale_thinking or seen != {_prefix(request, profile)})

    def _turns(self, request: Request, profile: Profile, added: dict[int, slice]) -> Iterator[bytes]:
        """Results and the user's text that follow one another must share a message."""
        by_model = False
        history = self.history(request, profile)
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

    def items(self, message: Message, ids: base.Ids, profile: Profile) -> list[JsonObject]:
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
        return replies.read(body, request)

    def assembly(self) -> base.Assembly:
        return replies.Assembly()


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


def _max_tokens(thinking: Any, profile: Profile) -> int:
    """The API refuses a limit that is not above the budget for thinking."""
    budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
    return max(profile.max_tokens, budget + _ROOM_AFTER_THINKING if isinstance(budget, int) else 0)


def _mark_last_block(turns: list[bytes], marker: JsonObject) -> None:
    """Add the marker to the user's last block as it is encoded, so that nothing is encoded again."""
    for place in reversed(range(len(turns))):
        if turns[place].startswith(b'{"role":"user"'):
            turns[place] = b'%b,"cache_control":%b}]}' % (
                turns[place].removesuffix(b"}]}"),
                base.encode(marker),
            )
            return


def _choice(given: JsonObject) -> Any:
    """OpenAI's `tool_choice` words and `parallel_tool_calls`, so that one set of settings serves all."""
    choice = given.get("tool_choice")
    if isinstance(choice, str):
        choice = {"type": _CHOICES.get(choice, choice)}
    if given.get("parallel_tool_calls") is False and choice != {"type": "none"}:
        return (choice or {"type": "auto"}) | {"disable_parallel_tool_use": True}
    return choice


class _Budget:
    def __init__(self, strict: bool) -> None:
        self.strict = strict
        self._left = _ALLOWANCE
        self.crowded_out: list[Definition] = []
        """Those that could have been strict alone."""

    def spend(self, definition: Definition, *, tools: int) -> bool:
        compiled = definition.compiled("anthropic")
        if not (self.strict and compiled.strict):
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
        log.warning(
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
            # Some models on Bedrock and Vertex refuse the key itself.
            **({"strict": budget.spend(tool, tools=1)} if budget.strict else {}),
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


def _offer_for(request: Request, profile: Profile, loaded: int) -> _Offer:
    output = None if profile.output == "words" else request.output
    return _offer(request.tools, output, loaded, profile.strict)


def _system(request: Request, offer: _Offer) -> str:
    parts = [
        request.instructions,
        *(message.text for message in request.messages if message.role == "system"),
    ]
    system = "\n\n".join(filter(None, parts))
    if request.output and not offer.enforces_output:
        return outputs.asking_for(request.output, "anthropic", system)
    return system


def _prefix(request: Request, profile: Profile) -> str:
    """Names the tools and system text that a reply's thinking is bound to."""
    offer = _offer_for(request, profile, len(request.tools))
    return hashlib.blake2b(offer.digest + _system(request, offer).encode(), digest_size=8).hexdigest()


def _part(attachment: Attachment) -> JsonObject:
    if attachment.url:
        source = {"type": "url", "url": attachment.url}
    elif base.is_text(attachment):
        source = {"type": "text", "media_type": "text/plain", "data": base.text_of(attachment)}
    else:
        source = {"type": "base64", "media_type": attachment.media_type, "data": base.base64_of(attachment)}
    return {"type": "image" if attachment.media_type.startswith("image/") else "document", "source": source}
