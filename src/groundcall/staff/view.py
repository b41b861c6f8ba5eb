"""All that a person needs in order to decide on one call."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from groundcall.core.answers import Answer
from groundcall.core.messages import OriginKind
from groundcall.core.states import OPEN, WAITING, Status
from groundcall.gate.notices import describe
from groundcall.ledger.ledger import Ledger
from groundcall.ledger.records import Call, Lookup, Total, Vote
from groundcall.ledger.sharing import Said
from groundcall.ledger.totals import COUNTED
from groundcall.staff.standing import Event, State, Tone, history_of, state_of
from groundcall.staff.text import Field, fields, hides_characters, span

MaySee = Callable[[Call], bool]

_MOST_RELATED, _RELATED_SEARCHED = 10, 100
_MOST_QUOTED = 300

_ORIGINS: dict[OriginKind, str] = {
    "user": "The customer wrote it.",
    "attachment": "It is in a file that the customer attached.",
    "instructions": "The application gave it.",
    "scope": "It belongs to the customer's session.",
    "result": "It is in the result of {tool}.",
    "prose": "It is inside a text that {tool} returned, which anybody may have written.",
    "untrusted": "It comes only from {tool}, whose results anybody may have written.",
}
_REPEATS: dict[str, tuple[str, str, Tone]] = {
    # By the earlier call's state: what is known of it, and what approving this one means.
    "settled_not_done": (
        "{call} was tried {when}, and a check found that it did not happen.",
        "Approving tries again. If that check was wrong, it is done twice.",
        "warn",
    ),
    "failed": ("{call} was tried {when}, and it failed.", "Approving tries again.", "warn"),
    "ok": ("{call} was already made {when}.", "Approving does it again.", "bad"),
}
_MAY_REPEAT: tuple[str, str, Tone] = (
    "{call} may have been made already.",
    "Approving may do it twice.",
    "bad",
)


@dataclass(frozen=True, slots=True)
class Caution:
    """Something to know before deciding."""

    kind: str
    """`repeat`, `done_twice`, `wrote_after_approval`, `objection`, `no_review`, `hearsay`,
    `hidden_characters`, `unchecked` or `not_told`."""
    text: str
    tone: Tone = "warn"
    call: str | None = None
    """The id of a call that it speaks of, if the person may see that."""


@dataclass(frozen=True, slots=True)
class Identifier:
    """A record or a value that the call names."""

    lookup: Lookup
    record: list[Field]
    """As it was when the call was asked for."""
    origin: str
    """A sentence on where the model got it. Empty if that is not known."""
    excerpt: str
    """The words around it, where somebody else may have written them."""


@dataclass(frozen=True, slots=True)
class Change:
    """One value that staff changed. A side is None where there was no such value."""

    path: str
    before: str | None
    after: str | None


@dataclass(frozen=True, slots=True)
class CallView:
    call: Call
    state: State
    description: str
    arguments: list[Field]
    identifiers: list[Identifier]
    cautions: list[Caution]
    totals: tuple[Total, ...]
    votes: tuple[Vote, ...]
    approvals_needed: int
    """How many more people have to approve. Zero unless it is pending."""
    history: list[Event]
    """With every reason and note."""
    changes: list[Change]
    """From what the model asked for to this edit; or, if this call was edited, from it to its replacement."""
    said_since: list[Said]
    """Of an open call: what the customer wrote later. Its length is the `seen` of a decision."""
    waiting: list[Call]
    """Other calls on the same records that have not started."""
    recent: list[Call]
    """The latest writes to the same records."""
    has_more_related: bool


def view_of(ledger: Ledger, call: Call, *, may_see: MaySee | None = None) -> CallView:
    """The view of `call`. Other calls are named in it only if `may_see` is true of them."""

    def is_visible(other: Call) -> bool:
        return may_see is None or may_see(other)

    related = list(filter(is_visible, ledger.queries.writes_to_same_records(call, limit=_RELATED_SEARCHED)))
    shown = related[:_MOST_RELATED]
    return CallView(
        call=call,
        state=state_of(call, ledger.now()),
        description=describe(call),
        arguments=fields(call.arguments, call.lookups),
        identifiers=[_identifier(lookup) for lookup in call.lookups],
        cautions=cautions_of(ledger, call, may_see=may_see),
        totals=call.totals,
        votes=call.votes,
        approvals_needed=max(call.approvers - len(call.votes), 1) if call.status is Status.PENDING else 0,
        history=history_of(call),
        changes=_changes(ledger, call),
        said_since=ledger.said_since(call.id) if call.status in OPEN else [],
        waiting=[other for other in shown if other.status in WAITING],
        recent=[other for other in shown if other.status not in WAITING],
        has_more_related=len(related) > len(shown),
    )


def cautions_of(ledger: Ledger, call: Call, *, may_see: MaySee | None = None) -> list[Caution]:
    """The `cautions` of its view alone, which cost little enough for each row of a queue."""
    found = []
    if call.repeat_of:
        earlier = ledger.queries.calls_by_id([call.repeat_of]).get(call.repeat_of)
        is_hidden = earlier is not None and may_see is not None and not may_see(earlier)
        found.append(_repeat(call, None if is_hidden else earlier, ledger.now()))
    if call.done_twice_with and call.status is Status.OK:
        for other in ledger.queries.calls_by_id(call.done_twice_with).values():
            if may_see is None or may_see(other):
                text = f"Another try: {describe(other)} ({state_of(other, ledger.now()).headline})."
                found.append(Caution("done_twice", text, "bad", other.id))
    found += _wrote_after_approval(ledger, call)
    if call.review and call.review.answer is Answer.NO:
        found.append(Caution("objection", f"The reviewer objects. {call.review.evidence}".strip(), "bad"))
    elif call.review and call.review.answer is Answer.UNCLEAR:
        found.append(Caution("no_review", f"The reviewer gave no opinion. {call.review.evidence}".strip()))
    if hearsay := sorted({lookup.argument for lookup in call.lookups if lookup.is_hearsay}):
        text = f"The value of {', '.join(hearsay)} comes only from text that somebody else may have written."
        found.append(Caution("hearsay", text, "bad"))
    if hides_characters(call):
        text = "Its arguments hold invisible or direction-changing characters. Each is shown as its code."
        found.append(Caution("hidden_characters", text))
    if call.provenance == "unchecked" and call.status in WAITING:
        text = "The gate could not see the conversation, so it did not check that the user asked for this."
        found.append(Caution("unchecked", text))
    # With no failure yet, the ledger cannot tell a notification that is due from a gate that sends none.
    if call.status is Status.PENDING and (failures := ledger.queries.failures_to_tell(call.id)):
        text = f"Staff have not been notified of it yet (failed tries: {failures:,}). A worker tries again."
        found.append(Caution("not_told", text))
    return found


def _wrote_after_approval(ledger: Ledger, call: Call) -> list[Caution]:
    """No approver has read what came between the last approval and the start, and it stops nothing."""
    approvals = [
        move.at
        for move in call.moves
        if move.status is Status.APPROVED and move.by not in (None, "reconcile")
    ]
    is_waiting = call.status is Status.APPROVED
    if not approvals or not (is_waiting or call.status in COUNTED):
        return []
    said = ledger.queries.said_between(call, approvals[-1], None if is_waiting else call.started_at)
    if not said:
        return []
    words = " / ".join(one.text for one in said)
    if len(words) > _MOST_QUOTED:
        words = f"{words[:_MOST_QUOTED]}..."
    outcome = "It will still run unless somebody denies it." if is_waiting else "It was started all the same."
    text = f'The customer wrote after the approval: "{words}" {outcome}'
    return [Caution("wrote_after_approval", text, "bad")]


def _repeat(call: Call, earlier: Call | None, now: datetime) -> Caution:
    (known, meaning, tone), when, which = _MAY_REPEAT, "", "An identical call"
    if earlier is not None:
        if set(earlier.fingerprints).isdisjoint(call.fingerprints) and earlier.arguments != call.arguments:
            which = "A call like this one, with other arguments,"
        when = span(earlier.started_at or earlier.created_at, now)
        by_status = _REPEATS.get(earlier.status, _MAY_REPEAT)
        known, meaning, tone = _REPEATS.get(state_of(earlier, now).name, by_status)
    text = known.format(call=which, when=when)
    if call.status is Status.PENDING:
        text = f"{text} {meaning}"
    return Caution("repeat", text, tone, earlier.id if earlier else None)


def _identifier(lookup: Lookup) -> Identifier:
    origin = lookup.origin
    return Identifier(
        lookup,
        record=fields(lookup.record),
        origin=_ORIGINS[origin.kind].format(tool=origin.tool or "a tool") if origin else "",
        excerpt=origin.excerpt if origin else "",
    )


def _changes(ledger: Ledger, call: Call) -> list[Change]:
    """An edit has the tool and the scope of the call that it replaces, so whoever sees one may see both."""
    if not (call.replaced_by or call.edit_of):
        return []
    first = last = call
    if call.replaced_by:
        last = ledger.queries.calls_by_id([call.replaced_by]).get(call.replaced_by, call)
    else:
        while first.edit_of and (found := ledger.queries.calls_by_id([first.edit_of])):
            first = found[first.edit_of]
    before, after = ({field.path: field.text for field in fields(one.arguments)} for one in (first, last))
    return [
        Change(path, before.get(path), after.get(path))
        for path in before | after
        if before.get(path) != after.get(path)
    ]
