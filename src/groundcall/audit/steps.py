"""One conversation's calls, with where each value in their arguments came from."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from typing import Literal

import msgspec

from groundcall.audit.conversation import Conversation
from groundcall.audit.names import sounds_like_identifier, sounds_like_list
from groundcall.audit.origins import Origin, Origins
from groundcall.core.jsontext import storable
from groundcall.core.messages import Message, ToolRequest
from groundcall.core.states import OPEN, WAITING, Status
from groundcall.grounding.mentions import token
from groundcall.grounding.source import Unchecked
from groundcall.ledger.records import Call, Lookup
from groundcall.wire.history import reports_success

_LONGEST_IDENTIFIER = 256
_DEEPEST = 32
_DATE_OR_AMOUNT = re.compile(
    r"(?:\d{4}-\d\d-\d\d|\d\d?[./]\d\d?[./]\d{2,4})(?:[T ]\d.*)?|\d\d?:\d\d.{0,8}|-?\d{1,4}|-?\d+\.\d+"
)
_NOTHING = re.compile(
    r"""\s*+(?:\{"status":"ok","result":)?(?:\[\]|\{\}|null|None|""|(?i:no|not) .{0,200})?\}?\s*+"""
)
_RECORDED: dict[str, Origin] = {"resolved": "verified", "mentioned": "copied", "unmentioned": "unmentioned"}
_Leaf = tuple[str, str, str | int]
_token = lru_cache(4096)(token)


class Value(msgspec.Struct, array_like=True, gc=False):
    """A string or a whole number among a call's arguments."""

    argument: str
    """Its path, such as `items[0].id`."""
    pattern: str
    """The path without indexes, such as `items[].id`."""
    value: str | int
    origin: Origin | None
    """None for what is no identifier on its face: a date, an amount, a long text."""
    lookup: str = ""
    """The outcome that a gate gave it, if its tool says what stands behind it."""


class Step(msgspec.Struct, array_like=True, gc=False):
    """A call that the model asked for."""

    index: int
    tool: str
    arguments: str
    write: bool
    outcome: Literal["ok", "failed", "stopped", "unanswered"]
    values: list[Value]
    later: Literal["done", "waits"] | None = None
    """From a ledger, of a write that was open when the model was answered. None if it has failed since."""
    is_echo: bool = False
    """It was answered with the call of an earlier step."""

    @property
    def has_happened(self) -> bool:
        return self.write and (self.outcome == "ok" or self.later == "done")


def read_steps(conversation: Conversation, is_write: Callable[[str], bool], given: str = "") -> list[Step]:
    """`given` is text that the model had beside the history."""
    origins = Origins()
    origins.add(Message("system", given))
    steps: list[Step] = []
    answered: set[str] = set()
    asked: dict[ToolRequest | None, list[Step]] = {}
    for index, message in zip(conversation.indexes, conversation.messages, strict=True):
        for request in message.requests:
            name, arguments = storable(request.name), storable(request.arguments)
            values = [_trace(origins, *leaf) for leaf in _leaves(_parse(arguments), "", "", 0, [])]
            step = Step(index, name, arguments, is_write(name), "unanswered", values)
            asked.setdefault(request, []).append(step)
            steps.append(step)
        if waiting := asked.get(message.answers):
            step = waiting.pop()
            _answer(step, message, origins)
            if call := conversation.calls.get(message.call or ""):
                _take_record(step, call, origins if conversation.has_history else None)
                # A model that asks again for an open call gets the same one, which is no second write.
                step.is_echo = call.id in answered
                answered.add(call.id)
                if message.status in OPEN:
                    step.later = _later(call, conversation.calls)
        else:
            origins.add(message)
    return steps


def attach(step: Step, lookups: Iterable[Lookup]) -> list[tuple[Value, Lookup]]:
    """Give each lookup's outcome to its value. One of a whole object gets a value of its own."""
    waiting: dict[tuple[str, str], list[Value]] = {}
    for value in reversed(step.values):
        waiting.setdefault((value.pattern, token(value.value)), []).append(value)
    pairs = []
    for lookup in lookups:
        if alike := waiting.get((lookup.argument, token(lookup.value))):
            value = alike.pop()
        else:
            value = Value(lookup.argument, lookup.argument, storable(lookup.value), None)
            step.values.append(value)
        # Values that were looked up or must be mentioned are identifiers, whatever the log suggests.
        value.lookup = lookup.outcome if lookup.source else ""
        value.origin = None if lookup.source == Unchecked.name else value.origin or "untraced"
        pairs.append((value, lookup))
    return pairs


def _trace(origins: Origins, argument: str, pattern: str, value: str | int) -> Value:
    text = str(value)
    if len(text) > _LONGEST_IDENTIFIER or "\n" in text:
        return Value(argument, pattern, "", None)
    if _DATE_OR_AMOUNT.fullmatch(text) and not sounds_like_identifier(pattern):
        return Value(argument, pattern, value, None)
    return Value(argument, pattern, value, origins.of(_token(text)))


def _answer(step: Step, message: Message, origins: Origins) -> None:
    """Where the model changed an identifier's spelling, the result tells whether it was right to."""
    if message.failed or (step.write and not reports_success(message, is_write=True)):
        step.outcome = "failed" if message.status in (None, "failed", "unknown", "running") else "stopped"
        for each in step.values:
            if each.origin and str(each.value).startswith("#") and not (step.write or message.status):
                wanted = _token(each.value)
                each.origin = each.origin if origins.spelled(f"#{wanted}", wanted) else "unmentioned"
        return
    step.outcome = "ok"
    if step.write or _NOTHING.fullmatch(message.text):
        # A write repeats whatever it was given, which verifies nothing.
        origins.add(message, {_token(each.value) for each in step.values if each.origin})
        return
    for each in step.values:
        if each.origin == "unmentioned" and origins.has_core(_token(each.value)):
            each.origin = "copied"
        if each.origin == "copied":
            origins.verify(_token(each.value))
    origins.add(message)


def _take_record(step: Step, call: Call, origins: Origins | None) -> None:
    """A ledger knows what a log leaves to inference. `origins` is None if it has no history."""
    step.write = call.is_write
    if origins is None:
        step.values = []
    for value, lookup in attach(step, call.lookups):
        # Only the lookup shows that a short number, say, is an identifier. So it has not been traced yet.
        if value.origin == "untraced" and origins is not None:
            value.origin = origins.of(token(lookup.value))
        # A record that exists may still have been a guess, which is why the gate holds it.
        if not (call.held and lookup.outcome == "resolved" and value.origin == "unmentioned"):
            value.origin = _RECORDED.get(lookup.outcome, value.origin)


def _later(call: Call, calls: Mapping[str, Call]) -> Literal["done", "waits"] | None:
    while call.replaced_by and call.replaced_by in calls:
        call = calls[call.replaced_by]
    if call.status is Status.OK:
        return "done"
    return "waits" if call.status in WAITING else None


def _parse(text: str) -> object:
    for loads in (msgspec.json.decode, json.loads):  # The second takes NaN and half a surrogate pair.
        try:
            return loads(text)
        except (ValueError, RecursionError):
            pass
    return None


def _leaves(value: object, path: str, pattern: str, depth: int, found: list[_Leaf]) -> list[_Leaf]:
    if isinstance(value, str):
        # Models pack a list into a string where a schema is loose.
        if value.startswith(("[", "{")) and depth < _DEEPEST and (packed := _parse(value)) is not None:
            _leaves(packed, path, pattern, depth + 1, found)
        elif "," in value and sounds_like_list(pattern):
            _leaves([each.strip(" []'\"") for each in value.split(",")], path, pattern, depth, found)
        else:
            found.append((path, pattern, value if value.isascii() else storable(value)))
    elif isinstance(value, dict) and depth < _DEEPEST:
        dot = "." if path else ""
        for key, each in value.items():
            key = dot + (key if key.isascii() else storable(key))[:_LONGEST_IDENTIFIER]
            _leaves(each, path + key, pattern + key, depth + 1, found)
    elif isinstance(value, list) and depth < _DEEPEST:
        for at, each in enumerate(value):
            _leaves(each, f"{path}[{at}]", f"{pattern}[]", depth + 1, found)
    elif type(value) is int or (isinstance(value, float) and value.is_integer()):
        found.append((path, pattern, int(value)))
    return found
