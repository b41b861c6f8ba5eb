"""What a recording says of each call: what was asked, when, by whom, and what came of it."""

import contextlib
import fnmatch
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

import pydantic

from groundcall.audit import Conversation
from groundcall.core.errors import UsageError
from groundcall.core.jsontext import JsonObject, dumps, loads
from groundcall.core.messages import Message, ToolRequest
from groundcall.ledger.records import Call
from groundcall.wire.history import reports_success

Then = Literal["ok", "failed", "stopped", "undecided", "unanswered"]
"""`undecided` is a call that waited for approval and never ran."""

_THEN: dict[str, Then] = {
    "ok": "ok",
    **dict.fromkeys(("failed", "unknown", "running"), "failed"),
    **dict.fromkeys(("pending", "approved", "denied", "expired", "cancelled"), "undecided"),
}
_TIMES = ("timestamp", "created_at", "started_at")
_moment = pydantic.TypeAdapter(datetime).validate_python
_BINDING = re.compile(r"([^=\s]+)\s*=\s*(\S+?)\.((?:result|arguments(?=\.))(?:\.[^.]+)*)")


@dataclass(slots=True)
class Recorded:
    place: int
    """Of the message that asks for it."""
    request: ToolRequest
    answer: Message | None = None
    call: Call | None = None
    """From a ledger, which knows how a call ended after its answer was sent."""
    is_write: bool = False
    """Set once its tool is known, since more of a write's result counts as a failure."""

    @property
    def status(self) -> str | None:
        """What a gate said of it then, if there was one."""
        return self.call.status if self.call else self.answer.status if self.answer else None

    @property
    def then(self) -> Then:
        if self.answer is None:
            return "unanswered"
        if self.status:
            return _THEN.get(self.status, "stopped")
        return "ok" if reports_success(self.answer, is_write=self.is_write) else "failed"

    @property
    def result(self) -> Any:
        """What the function returned: JSON if it reads as that, and otherwise text."""
        if self.call or self.answer is None:
            return self.call and self.call.result
        result = parsed(self.answer.text)
        return result.get("result") if self.answer.status and isinstance(result, dict) else result


def parsed(text: str) -> Any:
    try:
        return loads(text)
    except ValueError:
        return text


def recorded_calls(conversation: Conversation) -> Iterator[Recorded]:
    """In the order in which they were asked for."""
    asked: list[Recorded] = []
    waiting: dict[ToolRequest | None, list[Recorded]] = {}
    reported: set[str | None] = {None}
    for place, message in enumerate(conversation.messages):
        for request in message.requests:
            asked.append(Recorded(place, request))
            waiting.setdefault(request, []).append(asked[-1])
        call = conversation.calls.get(message.call or "")
        if message.role == "tool" and waiting.get(message.answers):
            one = waiting[message.answers].pop(0)
            one.answer, one.call = message, call
        elif message.role == "note" and message.answers and message.call not in reported:
            # No model asks for a routed call, so a note of its outcome is all that a history has.
            asked.append(Recorded(place, message.answers, message, call))
        reported.add(message.call)
    seen: set[str] = set()
    for one in asked:
        # A request that was answered with a call already under way is no second call.
        if one.call is None or one.call.id not in seen:
            yield one
        if one.call:
            seen.add(one.call.id)


def as_supplied(call: Call) -> str:
    """A ledger keeps a record's key, where the model may have named the record with a whole object."""
    objects = {
        lookup.key: value
        for lookup in call.lookups
        if lookup.key and isinstance(value := parsed(lookup.value), dict)
    }

    def restored(value: Any) -> Any:
        if str(value) in objects:
            return objects[str(value)]
        if isinstance(value, dict):
            return {name: restored(member) for name, member in value.items()}
        return [restored(member) for member in value] if isinstance(value, list) else value

    return dumps(restored(call.arguments) if objects else call.arguments)


def time_of(conversation: Conversation) -> datetime | None:
    for name in _TIMES:
        with contextlib.suppress(ValueError):
            return with_zone(_moment(conversation.fields.get(name)))
    return None


def with_zone(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class Binding:
    """Says what a login's `ctx.bind` did, as the function that called it is not run."""

    def __init__(self, text: str) -> None:
        match = _BINDING.fullmatch(text.strip())
        if not match:
            raise UsageError(
                f"Cannot read the binding {text!r}. Write KEY=TOOL.result, KEY=TOOL.result.FIELD "
                "or KEY=TOOL.arguments.NAME."
            )
        self.text, self.key, self._tool, self._path = text, match[1], match[2], match[3].split(".")

    def fits(self, tool: str) -> bool:
        return fnmatch.fnmatchcase(tool, self._tool)

    def bound_by(self, recorded: Recorded) -> JsonObject:
        """A login that found nobody may still have succeeded as a call, and binds nothing."""
        value: Any = {"result": recorded.result, "arguments": parsed(recorded.request.arguments)}
        for step in self._path:
            value = value.get(step) if isinstance(value, dict) else None
        return {} if value in (None, "") else {self.key: value}
