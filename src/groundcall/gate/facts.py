"""What the policy decides from: what was asked, what it resolved to, and what the ledger and the user said.

All of it is frozen. The driver never changes a fact; it replaces `Facts` with one that knows more.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import msgspec

from groundcall.core.answers import Answer
from groundcall.core.jsontext import JsonObject
from groundcall.core.messages import Usage
from groundcall.core.states import Status
from groundcall.grounding.transcript import Transcript
from groundcall.ledger.conversation import Conversation
from groundcall.ledger.past import Past
from groundcall.ledger.records import Call, Cause, Lookup, Review, Total
from groundcall.schema import Provider
from groundcall.tools.context import Identified


@dataclass(frozen=True, slots=True)
class Caller:
    """Who asks, and what the gate can see of their conversation."""

    conversation: Conversation
    deps: Any = None
    transcript: Transcript | None = None
    hears_replies: bool = False
    """Something can tell when the user has answered: a history, or a button."""
    shows_holds: bool = False
    """What is held is shown to the user without more ado. An agent marks that when its run ends."""
    model: str = ""
    prompt_version: str = ""
    outer: "Caller | None" = None
    """Of an agent that runs inside a tool: the caller of that tool."""
    nested_calls: list[Call] = field(default_factory=list)
    """The writes of such agents inside this caller's tools, until it has taken note of them."""
    spent: list[Usage] = field(default_factory=list)
    """What readers and reviewers have cost, until it is put on a call or a run."""

    @property
    def outermost(self) -> "Caller":
        """The one who talks to the user, and so has the questions and their answers."""
        return self.outer.outermost if self.outer else self

    def take_spent(self) -> Usage:
        total = sum(self.spent, Usage())
        self.spent.clear()
        return total


class Request(msgspec.Struct, frozen=True):
    """What was asked for. The driver turns it into a `Call`."""

    name: str
    arguments: Any
    provider: Provider | None = None
    """The strict dialect that the arguments may be in."""
    step: int = 0
    position: int = 0
    sequence: int = 0
    """With `step` and `position`, as on `Call`."""
    tags: tuple[str, ...] = ()
    """Those of its `request_id`."""
    provider_id: str = ""


class Finding(msgspec.Struct, frozen=True):
    """The answer to one question about a call, with what to record if it stops the call."""

    answer: Answer
    status: Status = Status.REJECTED
    message: str = ""
    error: str | None = None
    """The type of the exception, if one stood in for the answer."""
    cause: Cause | None = None
    count: int = 0

    @property
    def is_fault(self) -> bool:
        """An outage or a mistake in a hook. It says nothing against the call, and may be mended."""
        return self.status is Status.FAILED or self.error is not None


YES, NO = Finding(Answer.YES), Finding(Answer.NO)


class Resolved(msgspec.Struct, frozen=True):
    """What came of parsing the arguments and looking their identifiers up."""

    finding: Finding
    """Yes if they fit the tool, and every identifier names exactly one record."""
    supplied: JsonObject = {}
    lookups: tuple[Lookup, ...] = ()
    identified: tuple[Identified, ...] = ()
    values: Mapping[str, Any] = {}
    """What the function gets."""
    arguments: JsonObject | None = None
    """The same as plain data, with keys for records. None unless they resolved."""


class Provenance(msgspec.Struct, frozen=True):
    """Which of a write's identifiers did not come from anywhere."""

    invented: tuple[Lookup, ...] = ()
    """`Mentioned` values that nobody gave."""
    unchosen: tuple[str, ...] = ()
    """The holds on records that exist, but that the user has not chosen."""
    hearsay: tuple[str, ...] = ()
    """The holds on values that stand only in other people's prose, or came from an untrusted tool."""


class Deploy(Enum):
    """How this process's tool stands to the one that a waiting call was made to."""

    SAME = "same"
    NEWER = "newer"
    OLDER = "older"
    UNCLEAR = "unclear"


class Resumed(msgspec.Struct, frozen=True, kw_only=True):
    """What is known only of a call that has waited in the ledger."""

    by_worker: bool = False
    lacks_deps: bool = False
    lacks_context: bool = False
    is_new_edit: bool = False
    """An approver changed its arguments, and it has not been judged since."""
    deploy: Deploy = Deploy.SAME
    has_other_version: bool = False
    """The tool's `version=` is not the call's."""


class ToolFacts(msgspec.Struct, frozen=True, kw_only=True):
    is_write: bool = False
    is_irreversible: bool = False
    is_repeatable: bool = False
    is_worker_only: bool = False
    needs_claim: bool = False
    """False of a plain read, which takes no lock and has no row ahead of it."""


class Totals(msgspec.Struct, frozen=True, kw_only=True):
    """Where the call stands against the limits in each of its tool's rules."""

    check: tuple[Total, ...] = ()
    confirm: tuple[Total, ...] = ()
    needs_approval: tuple[Total, ...] = ()
    missing_key: str = ""
    """A key that a limit counts by, and that the scope does not have."""


class Facts(msgspec.Struct, frozen=True, kw_only=True):
    """A fact that is None has not been gathered. The policy asks for it when a rule needs it."""

    tool: ToolFacts
    resumed: Resumed | None = None
    """None of a new call."""
    scope: JsonObject = {}
    sees_history: bool = False
    is_shared_conversation: bool = False
    has_reviewer: bool = False

    arguments: Finding | None = None
    """Whether they fit and resolve. Of a resumed call, also whether they still mean what was approved."""
    provenance: Provenance | None = None
    description: Finding | None = None
    """Whether the tool could put the call in words."""
    review: Review | None = None
    insists: bool = False
    """The model was told of the reviewer's objection, and has made the same call again."""

    past: Past | None = None
    totals: Totals = Totals()
    """Gathered with `past`."""
    arguments_under_lock: Finding | None = None
    check: Finding | None = None
    """Whether the tool's `check` functions allow the call."""
    confirm: Finding | None = None
    """Whether its `confirm` asks for the user."""
    needs_approval: Finding | None = None
    """Whether its `needs_approval` asks for staff."""
    approvers: Finding | None = None
    """How many people have to approve it, if any have to."""
    user_agreed: Answer | None = None
    """To this very call, as it was shown to them."""
    user_wants_repeat: Answer | None = None

    first_saw: frozenset[str] | None = None
    """The identical calls that were there when it first had to wait for a lock."""
    has_waited_too_long: bool = False
    still_unknown: str | None = None
    """A call in its way that `reconcile` could not settle."""


UNDER_THE_LOCKS = (
    "past",
    "totals",
    "arguments_under_lock",
    "check",
    "confirm",
    "needs_approval",
    "approvers",
)
"""The facts that hold only under the locks, and are gathered again if those are let go."""
