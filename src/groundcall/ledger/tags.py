"""The names under which calls are found and locked. Ledgers hold them, so their forms do not change.

Tags are numbered as they are written. That number, and never a clock, says which call came first.
"""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from groundcall.core.errors import UsageError
from groundcall.core.jsontext import digest, storable
from groundcall.ledger.records import Call

OWN_REQUEST = "groundcall:"
"""Starts a `request_id` that an adapter made. It names its conversation, so it holds across a login."""
JOINED, ASKED_AT = "joined ", "asked-at "
OUTDATED = "outdated "
"""With a tool's name, marks a call of format 0001 whose identity has not been worked out anew."""


def record(source: str, key: object, owner: Sequence[object] = ()) -> str:
    """`owner` tells apart records whose keys are unique only within a tenant."""
    return f"record {digest([source, storable(str(key)), *owner])}"


def value(scope: Mapping[str, Any] | None, spelling: str) -> str:
    """A value with no table behind it, such as an IBAN: within one scope, or with None in all."""
    return f"value {digest([scope, spelling])}"


def scope(whole: Mapping[str, Any]) -> str:
    return f"scope {digest(whole)}"


def fingerprint_lock(fingerprint: str) -> str:
    """The lock of a call that has no record to lock."""
    return f"call {fingerprint}"


def same(call: Call) -> list[str]:
    """Calls that are one with this, in any conversation."""
    return [f"same {fingerprint}" for fingerprint in call.fingerprints]


def same_in(call: Call, conversations: Iterable[str]) -> list[str]:
    """The same within these conversations. A purge may keep these, so a conversation's id is digested.

    Each sorts just after its `same` tag, and so is written to the same page of the index.
    """
    pairs = itertools.product(call.fingerprints, conversations)
    return [
        f"same {fingerprint}/{digest([fingerprint, conversation])}" for fingerprint, conversation in pairs
    ]


def asked(call: Call) -> list[str]:
    """One request of a model is one call, however many processes take its run up."""
    if not (call.run and call.step):
        return []
    return [f"asked {call.run} {call.step} {call.position} {call.fingerprint}"]


def request(request_id: str, scope: Mapping[str, Any], content: object) -> tuple[str, str]:
    """One tag for a `request_id`, and one for that id with what it asked."""
    if not isinstance(request_id, str) or not request_id:
        raise UsageError(f"request_id is a string that is not empty, not {request_id!r}.")
    scope = {} if request_id.startswith(OWN_REQUEST) else scope
    return f"request {digest([scope, request_id])}", f"request {digest([scope, request_id, content])}"


def run_request(request_tag: str) -> str:
    """What a purge keeps of the `request_id` of a run that wrote."""
    return f"run {request_tag}"


def joined(conversation: str, run_or_turn: str | int) -> str:
    """A call from elsewhere that was the answer to an identical request here."""
    return f"{JOINED}{run_or_turn} {conversation}"


def shared_with(conversation: str) -> str:
    """The same in any of the conversation's turns."""
    return f"shared {digest(conversation)}"


def asked_at(conversation: str, position: int) -> str:
    """A waiting call that was asked for when the conversation had this many messages."""
    return f"{ASKED_AT}{position} {conversation}"


def parts_of(tag: str) -> tuple[str, str]:
    """Of a `joined` or `asked_at` tag: its run, turn or position, and its conversation."""
    _, place, conversation = tag.split(" ", 2)
    return place, conversation


def denied(conversation: str, turn: int) -> str:
    """A call that was denied or edited while the conversation was in this turn."""
    return f"denied {digest([conversation, turn])}"


def awaited(conversation: str) -> str:
    """A waiting call whose approver needs to see this conversation."""
    return f"awaited {conversation}"
