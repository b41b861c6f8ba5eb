"""A recorded conversation, in one form whatever wrote it."""

from dataclasses import dataclass, field

from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import Message
from groundcall.ledger.records import Call


@dataclass(slots=True)
class Conversation:
    """One conversation of a log, as `read_logs` gives it."""

    id: str | int
    """The record's `id`, else its conversation, session or trace id, else its `place`."""
    messages: list[Message]
    indexes: list[int]
    """For each message, its place in the record's own list. Instructions kept beside it have -1."""
    fields: JsonObject = field(default_factory=dict)
    """The record's other top-level fields. From a ledger, `scope`."""
    calls: dict[str, Call] = field(default_factory=dict)
    """From a ledger: the calls by id, which each tool message has as `call`."""
    has_history: bool = True
    """False for a ledger of the gate alone. Its `messages` are only the calls and their replies."""
    place: str = ""
    """`FILE:LINE`, with `[ELEMENT]` where a line has several. Of a ledger, its address."""
    line: int = 0
    """The line of its file at which it was read."""

    @property
    def scope(self) -> JsonObject:
        recorded = self.fields.get("scope")
        return recorded if isinstance(recorded, dict) else {}
