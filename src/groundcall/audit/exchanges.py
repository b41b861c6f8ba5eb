"""Each request to a model repeats the history so far. Of such records, only the longest counts."""

import json
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec

from groundcall.audit.conversation import Conversation
from groundcall.core.messages import ToolRequest
from groundcall.wire.history import read_indexed

_FAILURES = 50_000


@dataclass(slots=True)
class _Held:
    conversation: Conversation
    prefixes: list[int]
    names: tuple[str, str]
    size: int
    entries: list[Any] = field(default_factory=list)
    """Responses items, which a later request may go on from without repeating them."""
    responses: list[str] = field(default_factory=list)


class Exchanges:
    """Holds the newest conversations back, in case a later record continues one."""

    def __init__(self) -> None:
        self._held: OrderedDict[int, _Held] = OrderedDict()
        self._by_response: dict[str, _Held] = {}
        self._prefixes: set[int] = set()
        self._failures: OrderedDict[tuple[str, str], None] = OrderedDict()
        self._size = 0

    def add(
        self, conversation: Conversation, thread: object, *, once: bool = True, trace: str = ""
    ) -> _Held | None:
        """Unless `once`, one that says nothing new still counts, as a conversation that went the same way."""
        prefixes, size = [hash(str(thread))], 1000 + size_of(conversation.fields)
        for message in conversation.messages:
            size += len(message.text) + 300
            if message.requests:
                size += sum(len(request.arguments) for request in message.requests)
                asked = map(_identity, message.requests) if once else message.requests
                prefixes.append(hash((prefixes[-1], message.text, *asked)))
            elif message.role != "system":
                prefixes.append(hash((prefixes[-1], message.text)))
        if prefixes[-1] in self._prefixes:
            if once:
                return None
            prefixes = [id(conversation)]
        for prefix in self._held.keys() & prefixes:
            self._drop(prefix)
        held = self._held[prefixes[-1]] = _Held(conversation, prefixes, (str(thread), trace), size)
        self._prefixes.update(prefixes)
        self._size += size
        return held

    def chain(
        self, conversation: Conversation, thread: object, entries: list[Any], response: str, previous: object
    ) -> None:
        """Add a Responses exchange, which may hold only what is new since the `previous` response."""
        if held := self._by_response.get(str(previous)):
            self._held.move_to_end(held.prefixes[-1])
        elif not (held := self.add(conversation, thread)):
            return
        size = size_of(entries) + 500 * len(entries)
        held.entries += entries
        held.responses.append(response)
        held.size += size
        self._size += size
        self._by_response[response] = held

    def fail(self, names: Iterable[str], call: str) -> None:
        """A span of this conversation or trace says that the call raised."""
        for name in names:
            self._failures[name, call] = None
            if len(self._failures) > _FAILURES:
                self._failures.popitem(last=False)

    def release(self, keep: int) -> Iterator[Conversation]:
        """The oldest conversations, until fewer than `keep` characters are held."""
        spared = 1 if keep else 0  # The newest may go on, however large it is.
        while len(self._held) > spared and self._size >= keep:
            held = self._drop(next(iter(self._held)))
            conversation = held.conversation
            if len(held.responses) > 1:
                given = conversation.indexes.count(-1)
                conversation.messages[given:], conversation.indexes[given:] = read_indexed(held.entries)
            for message in conversation.messages if self._failures else ():
                if request := message.answers:
                    message.failed |= any((name, request.id) in self._failures for name in held.names)
            yield conversation

    def _drop(self, key: int) -> _Held:
        held = self._held.pop(key)
        self._prefixes.difference_update(held.prefixes)
        for response in held.responses:
            self._by_response.pop(response, None)
        self._size -= held.size
        return held


def size_of(value: object) -> int:
    """About as many characters as it has as JSON."""
    try:
        return len(msgspec.json.encode(value))
    except (ValueError, TypeError, OverflowError):
        return len(repr(value))


def _identity(request: ToolRequest) -> tuple[str, str, str]:
    """Ids can be constant, and a framework may write the arguments again with other spacing."""
    try:
        return request.id, request.name, json.dumps(json.loads(request.arguments), sort_keys=True)
    except (ValueError, RecursionError):
        return request.id, request.name, ""
