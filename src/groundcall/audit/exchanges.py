"""Each request to a model repeats the history so far. Of such records, only the longest counts."""

import json
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from groundcall.audit.conversation import Conversation
from groundcall.core.messages import ToolRequest

_FAILURES = 50_000


class _Held(NamedTuple):
    conversation: Conversation
    prefixes: list[int]
    response: str
    names: tuple[str, str]
    size: int


class Exchanges:
    def __init__(self) -> None:
        self.held: OrderedDict[int, _Held] = OrderedDict()
        self.by_response: dict[object, Sequence[Any]] = {}
        """The history up to each response, for a request that names it as `previous_response_id`."""
        self._prefixes: set[int] = set()
        self._failures: OrderedDict[tuple[str, str], None] = OrderedDict()
        self._size = 0

    def add(
        self,
        conversation: Conversation,
        thread: object,
        response: object = None,
        entries: Sequence[Any] = (),
        trace: str = "",
    ) -> None:
        prefixes, size = [hash(str(thread))], 1000
        for message in conversation.messages:
            size += len(message.text) + 300
            if message.role != "system":
                size += sum(len(request.arguments) for request in message.requests)
                prefixes.append(hash((prefixes[-1], message.text, *map(_identity, message.requests))))
        if prefixes[-1] in self._prefixes:
            return
        for prefix in prefixes:
            if prefix in self.held:
                self._drop(prefix)
        self.held[prefixes[-1]] = _Held(conversation, prefixes, str(response), (str(thread), trace), size)
        self._prefixes.update(prefixes)
        self._size += size
        if response:
            self.by_response[str(response)] = entries

    def fail(self, names: Iterable[str], call: str) -> None:
        """A span of this conversation or trace says that the call raised."""
        for name in names:
            self._failures[name, call] = None
            if len(self._failures) > _FAILURES:
                self._failures.popitem(last=False)

    def release(self, keep: int) -> Iterator[Conversation]:
        """The oldest conversations, until fewer than `keep` characters are held."""
        while len(self.held) > bool(keep) and self._size >= keep:
            held = self._drop(next(iter(self.held)))
            for message in held.conversation.messages if self._failures else ():
                if request := message.answers:
                    message.failed |= any((name, request.id) in self._failures for name in held.names)
            yield held.conversation

    def _drop(self, key: int) -> _Held:
        held = self.held.pop(key)
        self._prefixes.difference_update(held.prefixes)
        self.by_response.pop(held.response, None)
        self._size -= held.size
        return held


def _identity(request: ToolRequest) -> tuple[str, str, str]:
    """Ids can be constant, and a framework may write the arguments again with other spacing."""
    try:
        return request.id, request.name, json.dumps(json.loads(request.arguments), sort_keys=True)
    except (ValueError, RecursionError):
        return request.id, request.name, ""
