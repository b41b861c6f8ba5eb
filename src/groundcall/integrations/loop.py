"""The gate in your own loop around the OpenAI or Anthropic SDK."""

import asyncio
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from groundcall.core.blocking import blocking
from groundcall.core.errors import ScopeError, UsageError
from groundcall.core.jsontext import JsonObject, digest
from groundcall.core.messages import NOTE_PREFIX, Message, ToolRequest
from groundcall.core.states import OPEN, Status
from groundcall.gate.gate import Gate
from groundcall.gate.verdict import Wording
from groundcall.integrations.adapter import Adapter, deps_in, is_object, last_turn
from groundcall.ledger.conversation import as_scope
from groundcall.ledger.history import update
from groundcall.ledger.records import Call, Run
from groundcall.wire.base import ReportedError, arguments_text, encode
from groundcall.wire.exchange import Completion, FormatName, Request
from groundcall.wire.formats import FORMATS
from groundcall.wire.history import read_history

__all__ = ["GatedTools"]

_SDK_FIELDS = ("parsed", "parsed_arguments", "parsed_output")
_CALL_ID = re.compile(r'(?:"call":"| \()(call_\w+)[")]')


class GatedTools(Adapter):
    """Send `tools` with each request, and give each response to `answer` until it returns no calls.

    Args:
        gate: The gate with the tools.
        format: The API that you call: "responses", "chat" or "anthropic".
    """

    def __init__(self, gate: Gate, format: FormatName) -> None:
        super().__init__(gate, pause=False)
        self.format = format
        self.tools: list[Any] = gate.schemas(format)

    async def aanswer(self, response: Any, messages: list[Any], context: Any) -> list[Call]:
        """Take the response's calls, then append the response and their results to `messages`.

        A response that was refused, cut off or failed runs none of them, and each is answered `invalid`.
        If it raises, `messages` is as it was, and the same response can safely be given again.
        """
        _require_list(messages)
        body = (
            response.to_dict(mode="json", exclude_none=True, warnings=False)
            if hasattr(response, "to_dict")
            else response
        )
        completion = self._read(body)
        turn = completion.set_aside or completion.message
        requests = turn.requests
        history = [*read_history(messages), Message("model", requests=requests)] if requests else []
        calls: dict[int, Call] = {}

        async def take(places: Iterable[int]) -> None:
            for place in places:
                request = requests[place]
                # Nothing pauses here, so other arguments are another request, and never an edit.
                origin = [body.get("id"), len(history), place, request.id]
                identity = [origin, request.name, request.arguments]
                answer = await self._take(
                    request.name, request.arguments, context, history, self.format, identity, completion.stop
                )
                calls[place] = answer.call

        writes = [place for place, request in enumerate(requests) if self._is_write(request.name)]
        reads = [take([place]) for place in range(len(requests)) if place not in writes]
        # Every call ends before an error is raised, so that none is left running behind the caller's back.
        for error in await asyncio.gather(take(writes), *reads, return_exceptions=True):
            if error:
                raise error
        answered = [(request, calls[place]) for place, request in enumerate(requests)]
        messages += [*map(_replayable, self._entries(turn)), *self._results(answered)]
        return [call for _, call in answered]

    async def aresume(self, messages: list[Any], context: Any) -> list[Call]:
        """Execute the calls in `messages` that have since been approved, and tell the model what has changed.

        Returns the calls that it was told of. Safe to call before every request.
        """
        _require_list(messages)
        waiting = {id: status for id, status in _told(read_history(messages)).items() if status in OPEN}
        changed: dict[str, Call] = {}
        for asked in await self._own(waiting, context):
            call = await self._follow(asked, deps_in(context))
            if call.id != asked.id:  # Staff edited it. The model hears of its end, and then of the edit.
                changed[asked.id] = await self.gate.ledger.acall(asked.id)
            if call.status != waiting.get(call.id):
                changed[call.id] = call
        moved = list(changed.values())
        messages += [{"role": "user", "content": NOTE_PREFIX + update(call).text} for call in moved]
        return moved

    async def averdict(self, messages: Sequence[Any], context: Any, *, wording: Wording | None = None) -> Run:
        """How the turn ended, by the ledger. Show its `text` in place of the model's."""
        history = read_history(messages)
        notes = _told(message for message in last_turn(history) if message.role == "note")
        return await self._verdict(history, context, wording, await self._own(notes, context))

    answer = blocking(aanswer)
    resume = blocking(aresume)
    verdict = blocking(averdict)

    async def _own(self, call_ids: Collection[str], context: Any) -> list[Call]:
        """A history can come from a browser, so an id in it is no proof that the call is this user's."""
        if not call_ids:
            return []
        caller = self._caller(context)
        conversation = self.gate.ledger.store.conversation(caller["conversation"], as_scope(caller["scope"]))
        await conversation.verify_scope()
        own = []
        for call_id in call_ids:
            try:
                call = await self.gate.ledger.acall(call_id)
            except UsageError:
                continue  # It has ended and been purged, and the history has outlived it.
            if call.conversation != conversation.id and digest(call.scope) != digest(conversation.scope):
                raise ScopeError(
                    f"Call {call_id} was made under another scope. Pass this user's own messages."
                )
            own.append(call)
        return own

    def _read(self, body: object) -> Completion:
        try:
            return FORMATS[self.format].read(encode(body), Request([]))
        except (ReportedError, ValueError, TypeError) as error:
            if isinstance(error, ReportedError) and error.partial:
                return error.partial
            raise UsageError(
                f"This is not a whole response of the '{self.format}' API. Give GatedTools the format that "
                "you call, and give `answer` what the SDK returned: for a stream, its final response."
            ) from error

    def _entries(self, turn: Message) -> list[JsonObject]:
        """The model's turn as the next request takes it."""
        if self.format == "responses":
            return list(turn.raw["output"])
        if self.format == "chat":
            filled = {name: value for name, value in turn.raw.items() if value not in (None, [])}
            return [{"content": "", **filled}]
        return [{"role": "assistant", "content": turn.raw["content"]}] if turn.raw["content"] else []

    def _results(self, answered: Sequence[tuple[ToolRequest, Call]]) -> list[JsonObject]:
        if self.format == "responses":
            return [{"type": "function_call_output", "call_id": r.id, "output": c.reply} for r, c in answered]
        if self.format == "chat":
            return [{"role": "tool", "tool_call_id": r.id, "content": c.reply} for r, c in answered]
        blocks = [
            {
                "type": "tool_result",
                "tool_use_id": r.id,
                "content": c.reply,
                "is_error": c.status != Status.OK,
            }
            for r, c in answered
        ]
        return [{"role": "user", "content": blocks}] if blocks else []


def _require_list(messages: object) -> None:
    if not isinstance(messages, list):
        raise UsageError(f"messages must be a list, to be appended to, not a {type(messages).__name__}.")


def _replayable(fields: JsonObject) -> JsonObject:
    """Without what an SDK's `parse` and `stream` add, which the API refuses."""
    kept = {name: value for name, value in fields.items() if name not in _SDK_FIELDS}
    for name in ("content", "tool_calls"):
        if isinstance(kept.get(name), list):
            kept[name] = [_replayable(part) for part in kept[name]]
    if function := kept.get("function"):
        # Some Chat Completions servers refuse a history with arguments that are not JSON.
        arguments = arguments_text(function.get("arguments"))
        kept["function"] = _replayable(function) | {"arguments": arguments if is_object(arguments) else "{}"}
    return kept


def _told(messages: Iterable[Message]) -> dict[str, str]:
    """The status that the model last heard of, for each call that had to wait."""
    waited = (m for m in messages if m.status and (m.role == "note" or m.status in OPEN))
    return {found[1]: str(message.status) for message in waited if (found := _CALL_ID.search(message.text))}
