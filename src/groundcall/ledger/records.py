"""What the ledger keeps of calls and runs. Each is stored as versioned JSON."""

from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

import msgspec

from groundcall.core.answers import Answer
from groundcall.core.cached import cached_property
from groundcall.core.jsontext import JsonObject, dumps, loads
from groundcall.core.messages import Author, Origin, Usage
from groundcall.core.states import Status

Effect = Literal["read", "write", "irreversible"]
Outcome = Literal["resolved", "unresolved", "ambiguous", "outage", "mentioned", "unmentioned", "unverified"]
Cause = Literal[
    "not_allowed", "over_limit", "busy", "blocked", "changed", "did_not_happen", "needs_checking", "error"
]
RunStatus = Literal[
    "needs_review", "running", "needs_approval", "stopped", "failed", "needs_input", "completed"
]


class _Value(msgspec.Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True):
    pass


class Candidate(_Value, frozen=True):
    """A record that the user may have meant."""

    key: str
    label: str = ""

    def __str__(self) -> str:
        return f"{self.key} ({self.label})" if self.label else self.key


class Lookup(_Value, frozen=True):
    """One identifier that the model supplied, and what was found."""

    argument: str
    """Its path, such as `items[].id`."""
    value: str
    outcome: Outcome
    source: str = ""
    key: str | None = None
    label: str = ""
    candidates: tuple[Candidate, ...] = ()
    record: JsonObject | None = None
    """The record's fields, kept only for a call that an approver will look at."""
    origin: Origin | None = None
    """Of a write's identifier: where it stood before the model used it. None if nowhere, or not known."""
    subject: str = ""
    """Names what was found within its source, for a `Limit` that counts by this argument."""

    @property
    def parameter(self) -> str:
        """The top-level argument that it is in."""
        return self.argument.replace("[]", ".").partition(".")[0]

    @property
    def is_hearsay(self) -> bool:
        """Only somebody else's text gave it. Prose is enough for a record, which its source has found."""
        doubtful = ("untrusted",) if self.key is not None else ("untrusted", "prose")
        return self.origin is not None and self.origin.kind in doubtful


class Counter(_Value, frozen=True, kw_only=True):
    """What a `Limit` adds up. Counters of the same name and window share their totals."""

    name: str
    argument: str | None = None
    """The numeric parameter, or None to count calls."""
    parameters: tuple[str, ...] = ()
    scope_keys: tuple[str, ...] = ()
    """With `parameters`, what each total is for."""
    sources: tuple[str, ...] = ()
    """What names the records behind `parameters`. If that changes, the earlier calls are counted anew."""
    window: float | None = None
    """For how many seconds a call counts. None is for ever."""


class Total(_Value, frozen=True, kw_only=True):
    """Where a call stands against one `Limit`."""

    name: str
    total: Decimal | None
    """With this call. None if an amount in it cannot be told, which counts as over the limit."""
    limit: Decimal
    per: tuple[str, ...] = ()
    within: timedelta | None = None

    @property
    def is_over(self) -> bool:
        """Whether the limit applies to the call."""
        return self.total is None or self.total > self.limit

    def __str__(self) -> str:
        per = f" per {' and '.join(self.per)}" if self.per else ""
        within = f" within {self.within}".removesuffix(", 0:00:00") if self.within else ""
        total = "not known" if self.total is None else f"{self.total:,f}"
        return f"{self.name}{per}{within}: {total} with this call; the limit is {self.limit:,f}"


class Review(_Value, frozen=True):
    """A reviewer's opinion of a write."""

    answer: Answer
    """Yes allows it, and no objects."""
    evidence: str = ""
    """Why it objects, or why there is no usable opinion."""
    turn: int = 0


class Move(_Value, frozen=True):
    """A change of status after a call was first recorded."""

    status: Status
    at: datetime
    by: str | None = None
    reason: str = ""
    note: str = ""
    """For staff alone. Neither the model nor the user is told it."""


class Vote(_Value, frozen=True):
    """One person's approval."""

    by: str
    at: datetime
    reason: str = ""
    note: str = ""


class Call(_Value, frozen=True, dict=True, kw_only=True, tag_field="format", tag=1):
    """One request from a model and what came of it. A call that is an `ok` write is a receipt."""

    id: str
    tool: str
    status: Status
    arguments: JsonObject = {}
    """Canonical keys and typed values once resolved; before that, what the model supplied."""
    message: str = ""
    """Why it is not `ok`, in words that the model may read."""
    cause: Cause | None = None
    """Set where `message` is groundcall's own, and not the application's. It names a field of `Phrases`."""
    description: str = ""
    """The sentence that the tool's `describe` gave, for the user and the approver."""
    effect: Effect | None = None
    """None if there is no such tool."""
    lookups: tuple[Lookup, ...] = ()
    conversation: str
    run: str | None = None
    scope: JsonObject = {}
    created_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None
    expires_at: datetime | None = None
    moves: tuple[Move, ...] = ()
    """Each change of its status, oldest first, with who made it and why."""
    approvers: int = 1
    """How many different people have to approve it, if it is pending."""
    votes: tuple[Vote, ...] = ()
    """The approvals that it has so far."""
    edit_of: str | None = None
    """The call that an approver changed into this one."""
    edited: tuple[str, ...] = ()
    """The arguments that they changed."""
    replaced_by: str | None = None
    """The call that an approver changed this one into."""
    dismissed: Vote | None = None
    """Who has dealt with it, after it was approved and then did not run or succeed, or was done twice."""
    done_twice_with: tuple[str, ...] = ()
    """Other tries that had gone ahead by the time that this call turned out to have happened."""
    repeat_of: str | None = None
    """The earlier call that this one would repeat."""
    blocked_by: str | None = None
    """The unknown call that stood in its way."""
    obstacle: str = ""
    """Of an approved call: why the last process that tried could not run it."""
    error: str | None = None
    """The type of an unexpected exception. Its text is logged, and never stored."""
    provenance: Literal["checked", "unchecked"] | None = None
    """Of a write: whether the gate could see the conversation."""
    review: Review | None = None
    """The reviewer's opinion, if one was asked."""
    usage: Usage = Usage()
    """What its review cost, and in a gate alone, the reading of the reply before it."""
    totals: tuple[Total, ...] = ()
    """Of a call that waits or was stopped: its tool's limits, as they stood when it was judged."""

    result_json: str | None = None
    reply_limit: int | None = None
    """Set if the result is longer than a model is sent."""
    turn: int = 0
    """How many times the user had spoken."""
    step: int = 0
    """Calls that a model asked for together share this. Zero where that is not known."""
    position: int = 0
    sequence: int = 0
    """Its place among the calls of its conversation. Ids come from clocks, which machines disagree on."""
    request: tuple[str, ...] = ()
    """The tags of its `request_id`."""
    model: str = ""
    prompt_version: str = ""
    tool_version: str = ""
    """With `model` and `prompt_version`, what its lookups are counted under."""
    subjects: tuple[str, ...] = ()
    """The identifiers that a later call must have, to count as another attempt at this one."""
    held: tuple[str, ...] = ()
    """Of a call that is put to the user: the name of their agreement, and then the holds on its records."""
    asked_in: str | None = None
    """The conversation that has its question, if it was made by an agent inside another's tool."""
    last_answer: Answer | None = None
    """What the user has just said to the same call, if it is being put to them again."""
    supplied: JsonObject | None = None
    """The decoded arguments of an open call, to be resolved again when it is resumed."""
    version: str = ""
    """A digest of the tool's parameters, sources and `version=`, when the call was made."""
    declared_version: str = ""
    """The tool's `version=` itself."""
    needs_deps: bool = False
    """The request came with `deps`, so only a process that has some can run or reconcile it."""
    fingerprint: str = ""
    """Equal for two calls whose scope, tool and arguments are, apart from those left at their defaults."""
    aliases: tuple[str, ...] = ()
    """Other fingerprints by which it is one with another call."""
    locks: tuple[str, ...] = ()
    records: tuple[str, ...] = ()
    holder: str | None = None
    """The lease under which the function was started."""

    @cached_property
    def result(self) -> Any:
        """What the function returned; read back from the ledger, that value as JSON."""
        return None if self.result_json is None else loads(self.result_json)

    @property
    def is_write(self) -> bool:
        """Whether its effect is "write" or "irreversible"."""
        return self.effect in ("write", "irreversible")

    @property
    def conversations(self) -> tuple[str, ...]:
        """Its own, and the user's if it was made by an agent inside another's tool."""
        return (self.conversation, self.asked_in) if self.asked_in else (self.conversation,)

    @property
    def fingerprints(self) -> tuple[str, ...]:
        return (self.fingerprint, *self.aliases)

    @property
    def did_you_mean(self) -> tuple[Candidate, ...]:
        """The candidates for its identifiers that did not resolve."""
        return tuple(dict.fromkeys(candidate for lookup in self.lookups for candidate in lookup.candidates))

    @property
    def approved_by(self) -> str | None:
        """Who gave the last approval that it needed."""
        return next((m.by for m in reversed(self.moves) if m.status is Status.APPROVED and m.by), None)

    @property
    def is_unchecked_edit(self) -> bool:
        """Staff's edit as they typed it. No process that has the tool has yet found it sound."""
        return self.edit_of is not None and not self.fingerprint

    @property
    def is_settled(self) -> bool:
        """Its outcome is the word of a person or of `reconcile`, and not that of its function."""
        return self.status in (Status.OK, Status.FAILED) and bool(self.moves and self.moves[-1].by)

    @property
    def is_owed(self) -> bool:
        """It was settled as not having happened, after an approval or a finding had made it look done."""
        looked_done = any(move.status in (Status.APPROVED, Status.OK) for move in self.moves)
        return self.status is Status.FAILED and self.is_settled and looked_done

    @property
    def reply(self) -> str:
        """The JSON text to send to the model."""
        fields = [f'"status":"{self.status}"']
        if self.status is not Status.OK:
            fields.append(f'"message":{dumps(self.message)}')
        if self.status in (Status.PENDING, Status.APPROVED):
            fields.append(f'"call":"{self.id}"')
        if self.status in (Status.UNRESOLVED, Status.AMBIGUOUS) and self.did_you_mean:
            fields.append(f'"did_you_mean":{msgspec.json.encode(self.did_you_mean).decode()}')
        if self.result_json is not None and self.reply_limit is not None:
            size = {"call": self.id, "characters": len(self.result_json), "shown": self.reply_limit}
            fields.append(f'"result":{dumps(self.result_json[: self.reply_limit])},"truncated":{dumps(size)}')
        elif self.result_json is not None:
            fields.append(f'"result":{self.result_json}')
        if self.edit_of:
            changed = {"note": "Staff changed the request. Tell the user.", "arguments": self.arguments}
            fields.append(f'"edited":{dumps(changed)}')
        return "{" + ",".join(fields) + "}"

    def __repr__(self) -> str:
        detail = f", message={self.message!r}" if self.message else ""
        return f"Call({self.id!r}, {self.tool!r}, {self.arguments!r}, status={self.status!r}{detail})"


class Notice(_Value, frozen=True):
    """Something that the user must be told, whatever the model wrote."""

    text: str
    kind: str
    """The call's status; or `claim`, `stopped`, `unmet` or `invalid_input` for the run as a whole."""
    call: str | None = None
    candidates: tuple[Candidate, ...] = ()
    replaces_text: bool = True
    """False where no write is at stake, so that the model's text may follow."""
    asks: Literal["confirm", "choose"] | None = None
    """Which buttons go with it: `confirm` and `decline` for its `call`, or `choose` for each candidate."""
    action: str = ""
    """Its call in words, with no question around it."""

    def __str__(self) -> str:
        return self.text


class Delivery(_Value, frozen=True):
    """Text that was really handed to the application for the user: returned by a run, or streamed."""

    text: str
    at: datetime
    position: int = 0
    """How many messages the conversation had by then."""
    is_whole: bool = True
    """False if the run broke off, so that only this much was streamed."""


class Button(_Value, frozen=True):
    """A click that stands in for the user's message."""

    name: Literal["confirm", "decline", "choose"]
    call: str
    key: str | None = None


class Run(_Value, frozen=True, kw_only=True, tag_field="format", tag=1):
    """What came of one message from the user. The ledger decides `status`, not the model."""

    id: str
    conversation: str
    status: RunStatus = "running"
    """`completed`, `needs_input`, `needs_approval`, `needs_review`, `running`, `stopped` or `failed`."""
    reason: str = ""
    """Why it stopped, or which criterion failed."""
    text: str = ""
    """What to show the user."""
    model_text: str = ""
    """What the model wrote, which may be untrue."""
    kept_text: str = ""
    """What is safe to show of `model_text` beside notices that take its place."""
    notices: tuple[Notice, ...] = ()
    """What the ledger tells the user of held, waiting and failed calls. They are part of `text`."""
    output: Any = None
    """The typed answer, if the agent has an `output` type."""
    calls: list[Call] = []
    usage: Usage = Usage()
    """The requests, tokens and cost of all its models."""
    outer_run: str | None = None
    """Of an agent inside a tool: the run that called the tool, and that counts this one's usage."""
    agent: str = ""
    """The name of the agent that had the conversation last."""
    model: str = ""
    prompt_version: str = ""
    created_at: datetime
    ended_at: datetime | None = None

    phase: Literal["talking", "routing", "ended"] = "talking"
    """Where `resume` takes it up. A run that a crash or an outage cut short is not `ended`."""
    stop: Literal["stopped", "unmet", "invalid_input"] | None = None
    explanation: str = ""
    """The application's own words on a criterion that failed, which the user may read."""
    corrections: tuple[Notice, ...] = ()
    """What takes the place of the claims in `model_text` that no receipt backs."""
    author: Author = "user"
    """Who wrote the message that began it."""
    button: Button | None = None
    delivered: tuple[Delivery, ...] = ()
    """One for each time that it ended with anything for the user."""
    verdict_on_turn: int | None = None
    """Set if this is no agent's run, but a gate's verdict on that turn of its conversation."""
    output_json: str | None = None
    input_digest: str = ""

    @property
    def pending(self) -> list[Call]:
        """The calls that wait for approval."""
        return [call for call in self.calls if call.status is Status.PENDING]

    @property
    def receipts(self) -> list[Call]:
        """The writes that really happened."""
        return [call for call in self.calls if call.is_write and call.status is Status.OK]
