"""What an audit reports."""

from typing import Literal

import msgspec

Kind = Literal[
    "unmentioned",
    "unresolved",
    "ambiguous",
    "false_success",
    "early_success",
    "claim_without_write",
    "repeated_write",
]

TITLES: dict[Kind, str] = {
    "unmentioned": "Identifiers from nowhere",
    "unresolved": "Identifiers that your lookups do not find",
    "ambiguous": "Identifiers that match several records",
    "false_success": "Success claimed after a failed write",
    "early_success": "Success claimed while the write was still open",
    "claim_without_write": "Success claimed with no write",
    "repeated_write": "Writes repeated after they succeeded",
}
FROM_WORDING: tuple[Kind, ...] = ("false_success", "early_success", "claim_without_write")
"""These rest on an English phrase in the model's reply, so read them before you trust them."""


class Finding(msgspec.Struct, frozen=True, gc=False):
    """An identifier, a call or a claim in a log that somebody should look at."""

    conversation: str | int
    message_index: int
    """Where the call or the claim is in the record's list of messages, from 0."""
    tool: str | None
    argument: str | None
    value: str | int | None
    """The identifier, or the sentence that makes a claim."""
    kind: Kind
    executed: bool = False
    """The call was a write, and it succeeded, at once or later."""
    was_replaced: bool = False
    """Of a claim: groundcall caught it, so the user did not see it."""
    arguments: str | None = None
    """Of a repeated write: their start, as the model wrote them."""
    first_index: int | None = None
    """Of a repeated write: the `message_index` of the one that it repeats."""
    place: str = ""
    """The file, and where in it the conversation is."""
