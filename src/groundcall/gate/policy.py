"""Whether a call may run. Every rule of the gate is here, in order, and nothing here does any I/O.

`decide` puts the facts to each rule in `RULES`, and the first with something to say decides. A call is
executed only if none has. A rule that lacks a fact says `Gather`, and the driver comes back with it. So a
hook is never asked about a call that an earlier rule has stopped, and a missing fact is never a yes.

Take a refund. Its arguments must fit and its order must exist (1), and somebody must have named that order
(2). Under the order's lock, the ledger says whether the same refund is already there (3), and whether
another write is in the way (4). The order is looked up once more (5). A refund that was already made is put
to the user (6). Then come the tool's own rules (7), a reviewer's opinion (8), the user's yes (9) and the
approver's (10).

An approved call takes the same way when it is resumed, but it is not put to the user again. What would refuse
a new call voids it, unless the trouble may pass: then it is left as it is, for the next resume.
"""

from collections.abc import Callable
from enum import Enum

import msgspec

from groundcall.core.answers import Answer
from groundcall.core.jsontext import dumps
from groundcall.core.states import OPEN, REPEAT_WINDOW, Status
from groundcall.gate.facts import Deploy, Facts, Finding, Resumed
from groundcall.ledger.past import Earlier, Past
from groundcall.ledger.records import Call, Cause


class Fact(Enum):
    """The fields of `Facts` that the driver gathers on demand."""

    ARGUMENTS = "arguments"
    PROVENANCE = "provenance"
    PAST = "past"
    ARGUMENTS_UNDER_LOCK = "arguments_under_lock"
    CHECK = "check"
    CONFIRM = "confirm"
    NEEDS_APPROVAL = "needs_approval"
    APPROVERS = "approvers"
    DESCRIPTION = "description"
    USER_AGREED = "user_agreed"
    USER_WANTS_REPEAT = "user_wants_repeat"


class Gather(msgspec.Struct, frozen=True):
    """Find this out, and ask again."""

    fact: Fact


class Reconcile(msgspec.Struct, frozen=True):
    """Try to settle the unknown call that is in the way, and ask again."""

    call: Call


class Wait(msgspec.Struct, frozen=True):
    """Another call has its locks. Try for them again shortly."""


class Join(msgspec.Struct, frozen=True):
    """A call that is in the ledger already is the answer to this one."""

    call: Call


class Refuse(msgspec.Struct, frozen=True):
    status: Status
    message: str
    error: str | None = None
    cause: Cause | None = None
    blocked_by: str | None = None


class SendBack(msgspec.Struct, frozen=True):
    """An approver's edit that is refused waits for staff again, so that a slip does not end the request."""

    refusal: Refuse


class Leave(msgspec.Struct, frozen=True):
    """An approved call that cannot run here and now. It keeps its approval, and `why` is noted on it."""

    why: str = ""
    blocked_by: str | None = None


class Hold(msgspec.Struct, frozen=True):
    """Put it to the user."""

    status: Status
    message: str
    repeat_of: Earlier | None = None


class Review(msgspec.Struct, frozen=True):
    """Let the locks go, get a second opinion, and ask again."""


class Queue(msgspec.Struct, frozen=True):
    """`PENDING` for an approver, or `APPROVED` for a worker."""

    status: Status
    repeat_of: str | None = None
    approvers: int = 1
    keeps_votes: bool = False
    """Of a call that goes back to staff: it only needs more of them."""


class Execute(msgspec.Struct, frozen=True):
    pass


Decision = Gather | Reconcile | Wait | Join | Refuse | SendBack | Leave | Hold | Review | Queue | Execute


def decide(facts: Facts) -> Decision:
    for rule in RULES:
        decision = rule(facts)
        if isinstance(decision, Refuse) and _staff_can_mend(facts, decision):
            return SendBack(decision)
        if decision is not None:
            return decision
    return Execute()


def _staff_can_mend(facts: Facts, refuse: Refuse) -> bool:
    """Not if the tool has changed under the edit, or an identical call is already on its way."""
    is_new_edit = facts.resumed is not None and facts.resumed.is_new_edit
    return is_new_edit and refuse.cause not in ("changed", "blocked")


def this_process_can_run_it(facts: Facts) -> Decision | None:
    """0. Only for a call that has waited."""
    resumed = facts.resumed
    if resumed is None:
        return None
    if facts.tool.is_worker_only and not resumed.by_worker:
        return Leave()
    if resumed.has_other_version:
        return _changed_tool(resumed, "The tool's version has changed since this was asked for.")
    if resumed.lacks_context:
        return Leave("Its tool takes the context of a framework's run. Resume the run that asked for it.")
    if resumed.lacks_deps:
        return Leave("It was asked for with deps=, and the process that tried to run it had none.")
    return None


def arguments_fit_and_resolve(facts: Facts) -> Decision | None:
    """1."""
    return _require_arguments(facts, facts.arguments, Fact.ARGUMENTS)


def identifiers_came_from_somewhere(facts: Facts) -> Decision | None:
    """2. A real record that nobody named is a lucky guess."""
    if facts.resumed or not facts.tool.is_write:
        return None
    if facts.provenance is None:
        return Gather(Fact.PROVENANCE)
    if invented := facts.provenance.invented:
        values = ", ".join(f"{lookup.argument} {dumps(lookup.value[:100])}" for lookup in invented)
        return Refuse(Status.UNCONFIRMED, f"Not done. Nobody gave {values}. Ask the user to type it.")
    if unchosen := facts.provenance.unchosen:
        names = " and ".join(name.replace(":", " ", 1) for name in unchosen)
        message = f"Not done. The user has not chosen {names}. Ask them, and call again after they answer."
        return _require_user(facts, Hold(Status.UNCONFIRMED, message))
    return None


def it_is_not_there_already(facts: Facts) -> Decision | None:
    """3. The same request, or an identical call that is open, has just been made, or was just denied."""
    if not facts.tool.needs_claim:
        return None
    if facts.past is None:
        return Gather(Fact.PAST)
    if facts.past.became:
        return Join(facts.past.became)
    for earlier in facts.past.latest:
        if earlier.call and _still_stands(facts, facts.past, earlier, earlier.call.status):
            if facts.resumed:
                message = (
                    f"An identical call, {earlier.id}, is {earlier.call.status}, so this edit was not made."
                )
                return Refuse(Status.REJECTED, message, cause="blocked")
            return Join(earlier.call)
    return None


def nothing_is_in_the_way(facts: Facts) -> Decision | None:
    """4. Writes to one record take turns, and one whose outcome is unknown blocks the rest."""
    past = facts.past
    if past is None or past.has_locks:
        return None
    blocker = past.in_the_way
    if blocker and blocker.status is Status.UNKNOWN:
        # The `deps` at hand are this scope's, so another customer's call is left for its own turn.
        if blocker.scope == facts.scope and blocker.id != facts.still_unknown:
            return Reconcile(blocker)
        why = "An earlier action on this record has an unknown outcome, which a person must check."
        return (
            Leave(why, blocker.id)
            if facts.resumed
            else Refuse(Status.REJECTED, why, cause="blocked", blocked_by=blocker.id)
        )
    if facts.resumed and facts.resumed.by_worker and past.is_resumed_elsewhere:
        return Leave()  # A worker has other calls to get on with.
    if not facts.has_waited_too_long:
        return Wait()
    busy = Refuse(
        Status.FAILED, "Another action on this record is still in progress. Try again later.", cause="busy"
    )
    return Leave() if facts.resumed else busy


def records_are_as_they_were(facts: Facts) -> Decision | None:
    """5. So that the rules below judge the records as they are under the lock."""
    if facts.past is None or not facts.past.records_were_written:
        return None
    return _require_arguments(facts, facts.arguments_under_lock, Fact.ARGUMENTS_UNDER_LOCK)


def it_was_not_done_before(facts: Facts) -> Decision | None:
    """6. Unless the user wants it a second time."""
    receipt = facts.past.receipt if facts.past else None
    if receipt is None or facts.resumed or not facts.tool.is_write or facts.tool.is_repeatable:
        return None
    # Calls that name no conversation share one that never ends.
    if facts.is_shared_conversation and receipt.age > REPEAT_WINDOW:
        return None
    if receipt.call is None and facts.tool.is_irreversible:
        return None  # It was purged, so the user cannot be shown it. Staff are asked, by rule 10.
    result = ", with this result" if receipt.call else ""
    message = f"Not done again: this was already done{result}. Tell the user."
    return _require_user(facts, Hold(Status.DUPLICATE, message, repeat_of=receipt))


def checks_allow_it(facts: Facts) -> Decision | None:
    """7. Also after an approval, so a limit in `check` is one that no approver can pass."""
    if key := facts.totals.missing_key:
        message = f"A limit counts per '{key}', which is neither a grounded argument nor in this scope."
        return _stop(facts, Finding(Answer.UNCLEAR, Status.REJECTED, message, error="ScopeError"))
    if facts.check is None:
        return Gather(Fact.CHECK)
    if facts.check.answer is not Answer.YES:
        return _stop(facts, facts.check)
    for total in facts.totals.check:
        if total.is_over:
            message = f"It would go over the limit on {total.name} ({total.limit:,f})."
            return Refuse(Status.REJECTED, message, cause="over_limit")
    return None


def reviewer_allows_it(facts: Facts) -> Decision | None:
    """8. An objection goes back to the model once. If it insists, or with no opinion, staff are asked."""
    if facts.resumed:
        return _require_description(facts) if facts.resumed.is_new_edit else None
    if decision := _require_description(facts):
        return decision
    if not (facts.has_reviewer and facts.tool.is_write):
        return None
    if facts.review is None:
        return Review()
    if facts.review.answer is Answer.NO and not facts.insists:
        message = (
            f"Not done. A review found a problem: {facts.review.evidence} Correct the call, or ask the user. "
            "If you are sure that it is right, make the same call again, and staff will decide."
        )
        return Refuse(Status.REJECTED, message, cause="needs_checking")
    return None


def user_has_agreed(facts: Facts) -> Decision | None:
    """9. If the tool asks for that, or a value is hearsay and no approver will see where it came from."""
    if facts.resumed:
        return None
    if facts.confirm is None:
        return Gather(Fact.CONFIRM)
    if facts.confirm.answer is Answer.UNCLEAR:
        return _stop(facts, facts.confirm)
    message = "Not done yet. Ask the user to confirm, and call again after they agree."
    if facts.confirm.answer is Answer.YES or any(total.is_over for total in facts.totals.confirm):
        return _require_user(facts, Hold(Status.UNCONFIRMED, message))
    if not (facts.provenance and facts.provenance.hearsay):
        return None
    staff = staff_have_agreed(facts)
    if staff is not None and staff != Queue(Status.APPROVED):
        return staff
    message = f"A value in this call comes only from text that somebody else wrote. {message}"
    return _require_user(facts, Hold(Status.UNCONFIRMED, message))


def staff_have_agreed(facts: Facts) -> Decision | None:
    """10. A call that was only queued is asked about again, since others may have run meanwhile."""
    if repeated := _needs_approval_as_repeat(facts):
        return _require_staff(facts, repeat_of=repeated.id)
    if (facts.past and facts.past.approvals) or (facts.review and facts.review.answer is not Answer.YES):
        return _require_staff(facts)
    if facts.needs_approval is None:
        return Gather(Fact.NEEDS_APPROVAL)
    if facts.needs_approval.answer is Answer.UNCLEAR:
        return _stop(facts, facts.needs_approval)
    if facts.needs_approval.answer is Answer.YES or any(t.is_over for t in facts.totals.needs_approval):
        return _require_staff(facts)
    return Queue(Status.APPROVED) if facts.tool.is_worker_only and not facts.resumed else None


RULES: tuple[Callable[[Facts], Decision | None], ...] = (
    this_process_can_run_it,
    arguments_fit_and_resolve,
    identifiers_came_from_somewhere,
    it_is_not_there_already,
    nothing_is_in_the_way,
    records_are_as_they_were,
    it_was_not_done_before,
    checks_allow_it,
    reviewer_allows_it,
    user_has_agreed,
    staff_have_agreed,
)


def _require_arguments(facts: Facts, finding: Finding | None, fact: Fact) -> Decision | None:
    if finding is None:
        return Gather(fact)
    if finding.answer is Answer.YES:
        return None
    no_longer_fit = finding.status in (Status.INVALID, Status.REJECTED) and not finding.is_fault
    if facts.resumed and facts.resumed.deploy is not Deploy.SAME and no_longer_fit:
        detail = (
            finding.message.partition(". ")[0]
            if finding.status is Status.INVALID
            else "They would mean something else"
        )
        return _changed_tool(
            facts.resumed, f"The tool has changed, and its arguments no longer fit. {detail}."
        )
    return _stop(facts, finding)


def _require_description(facts: Facts) -> Decision | None:
    if facts.description is None:
        return Gather(Fact.DESCRIPTION)
    return None if facts.description.answer is Answer.YES else _stop(facts, facts.description)


def _require_user(facts: Facts, hold: Hold) -> Decision | None:
    """A question shows the whole call, so one yes serves every rule. Only a repeat needs a yes of its own."""
    if decision := _require_description(facts):
        return decision
    if facts.user_wants_repeat is Answer.YES:
        return None
    if hold.repeat_of:
        return Gather(Fact.USER_WANTS_REPEAT) if facts.user_wants_repeat is None else hold
    if facts.user_agreed is None:
        return Gather(Fact.USER_AGREED)
    return None if facts.user_agreed is Answer.YES else hold


def _needs_approval_as_repeat(facts: Facts) -> Earlier | None:
    """Whoever edited a call has not seen that it now repeats another, so they are asked again."""
    past = facts.past or Past()
    if past.last_started and facts.tool.is_irreversible and past.last_started.age < REPEAT_WINDOW:
        return past.last_started
    return past.receipt if facts.resumed and facts.tool.is_write and not facts.tool.is_repeatable else None


def _require_staff(facts: Facts, *, repeat_of: str | None = None) -> Decision | None:
    if facts.approvers is None:
        return Gather(Fact.APPROVERS)
    if facts.approvers.answer is not Answer.YES:
        return _stop(facts, facts.approvers)
    approvals = facts.past.approvals if facts.past and not repeat_of else 0
    if approvals >= facts.approvers.count:
        return None
    return Queue(Status.PENDING, repeat_of, approvers=facts.approvers.count, keeps_votes=approvals > 0)


def _stop(facts: Facts, finding: Finding) -> Decision:
    if facts.resumed and finding.is_fault:
        return Leave(finding.message)  # An outage is no reason to lose an approval.
    return Refuse(finding.status, finding.message, finding.error, finding.cause)


def _changed_tool(resumed: Resumed, why: str) -> Decision:
    """Only the newer code voids a call. Where that cannot be told, a worker leaves it for another."""
    if resumed.deploy is Deploy.OLDER or (resumed.deploy is Deploy.UNCLEAR and resumed.by_worker):
        return Leave("It was asked of another version of the tool than the process that tried to run it has.")
    return Refuse(Status.REJECTED, f"{why} Ask for it again.", cause="changed")


def _still_stands(facts: Facts, past: Past, earlier: Earlier, status: Status) -> bool:
    if status in OPEN:
        return True
    if facts.resumed:
        return False
    if status is Status.DENIED or earlier.was_edited:
        # Staff's word stands until the user speaks again, or for a day where that cannot be seen.
        return past.is_decided_in_turn if facts.sees_history else earlier.age < REPEAT_WINDOW
    # It was made while this one waited for the lock, so the two were asked for at once.
    return status is Status.OK and facts.first_saw is not None and earlier.id not in facts.first_saw
