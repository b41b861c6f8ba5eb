"""The policy alone, with no database: whatever the facts, an unclear one never leads to an effect."""

from datetime import UTC, datetime
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from groundcall import Call, Status
from groundcall.core.answers import Answer
from groundcall.gate import policy
from groundcall.gate.facts import NO, YES, Deploy, Facts, Finding, Provenance, Resumed, ToolFacts, Totals
from groundcall.gate.policy import Execute, Fact, Gather, Join, Leave, Queue, Refuse, Wait, decide
from groundcall.ledger.past import Earlier, Past
from groundcall.ledger.records import Lookup, Review, Total

DAY = 24 * 3600
OPEN = ("pending", "approved", "running", "unknown")


def stored(status):
    return Call(
        id="call_1", tool="pay", status=Status(status), conversation="c", created_at=datetime.now(UTC)
    )


def mostly(usual, *others):
    """Each fact is mostly in order, or hardly any walk would get as far as the last rules."""
    return st.sampled_from(range(6)).flatmap(lambda n: st.one_of(others) if n == 5 else st.just(usual))


stopping = st.sampled_from([Status.INVALID, Status.UNRESOLVED, Status.REJECTED, Status.FAILED])
refused = st.builds(Finding, st.just(Answer.NO), stopping)
unclear = st.builds(Finding, st.just(Answer.UNCLEAR), stopping, error=st.sampled_from([None, "KeyError"]))
calls = st.sampled_from(Status).map(stored)
earlier = st.builds(Earlier, st.just("call_1"), st.none() | calls, st.sampled_from([0.0, DAY - 1, DAY + 1]))
total = st.builds(
    Total,
    name=st.just("amount"),
    total=st.sampled_from([None, Decimal(100), Decimal(101)]),
    limit=st.just(100),
)
limits = mostly((), st.tuples(total))

FOUND = {
    Fact.ARGUMENTS: mostly(YES, refused, unclear),
    Fact.ARGUMENTS_UNDER_LOCK: mostly(YES, refused, unclear),
    Fact.CHECK: mostly(YES, refused, unclear),
    Fact.CONFIRM: mostly(NO, st.just(YES), unclear),
    Fact.NEEDS_APPROVAL: mostly(NO, st.just(YES), unclear),
    Fact.APPROVERS: mostly(Finding(Answer.YES, count=1), st.just(Finding(Answer.YES, count=2)), unclear),
    Fact.DESCRIPTION: mostly(YES, unclear),
    Fact.USER_AGREED: st.sampled_from(Answer),
    Fact.USER_WANTS_REPEAT: st.sampled_from(Answer),
    Fact.PROVENANCE: st.builds(
        Provenance,
        invented=mostly((), st.just((Lookup("iban", "DE1", "unmentioned"),))),
        unchosen=mostly((), st.just(("order:7",))),
        hearsay=mostly((), st.just(("Mentioned:de1",))),
    ),
    Fact.PAST: st.builds(
        Past,
        became=mostly(None, calls),
        latest=mostly((), st.tuples(earlier)),
        is_decided_in_turn=st.booleans(),
        last_started=mostly(None, earlier),
        receipt=mostly(None, earlier),
        has_locks=mostly(True, st.just(False)),
        in_the_way=st.none() | st.sampled_from(["running", "unknown"]).map(stored),
        is_resumed_elsewhere=st.booleans(),
        approvals=st.integers(0, 2),
        records_were_written=st.booleans(),
    ),
}
tools = st.sampled_from(["read", "write", "irreversible"]).flatmap(
    lambda effect: st.builds(
        ToolFacts,
        is_write=st.just(effect != "read"),
        is_irreversible=st.just(effect == "irreversible"),
        is_repeatable=st.booleans(),
        is_worker_only=mostly(False, st.just(True)),
        needs_claim=st.just(True),
    )
)
resumes = st.builds(
    Resumed,
    by_worker=st.booleans(),
    lacks_deps=mostly(False, st.just(True)),
    is_new_edit=st.booleans(),
    deploy=st.sampled_from(Deploy),
    has_other_version=mostly(False, st.just(True)),
)
beginnings = st.builds(
    Facts,
    tool=tools,
    resumed=st.none() | resumes,
    scope=st.sampled_from([{}, {"tenant": "other"}]),
    still_unknown=st.sampled_from([None, "call_1"]),
    has_reviewer=st.booleans(),
    review=st.builds(Review, mostly(Answer.YES, st.sampled_from(Answer))),
    insists=st.booleans(),
    sees_history=st.booleans(),
    is_shared_conversation=st.booleans(),
    totals=st.builds(
        Totals, check=limits, confirm=limits, needs_approval=limits, missing_key=mostly("", st.just("tenant"))
    ),
    has_waited_too_long=st.booleans(),
)


@st.composite
def walks(draw):
    """The facts that the policy asked for, and what it then decided."""
    facts = draw(beginnings)
    while isinstance(decision := decide(facts), Gather):
        assert getattr(facts, decision.fact.value) is None, "It asked for one fact twice."
        found = draw(FOUND[decision.fact])
        if isinstance(found, Past) and not facts.resumed:
            found = replace(found, approvals=0)
        facts = replace(facts, **{decision.fact.value: found})
    return facts, decision


def within(totals):
    return all(each.total is not None and each.total <= each.limit for each in totals)


def has_agreed(facts):
    return Answer.YES in (facts.user_agreed, facts.user_wants_repeat)


def assert_all_is_clear(facts):
    tool, past, resumed = facts.tool, facts.past, facts.resumed
    findings = [facts.arguments, facts.arguments_under_lock, facts.check, facts.confirm, facts.needs_approval]
    assert Answer.UNCLEAR not in [finding.answer for finding in findings if finding]
    assert facts.arguments == facts.check == YES
    assert past.has_locks
    assert past.became is None
    assert not any(each.call and each.call.status in OPEN for each in past.latest)
    assert facts.arguments_under_lock == YES or not past.records_were_written
    assert within(facts.totals.check)
    assert not facts.totals.missing_key
    if resumed:
        assert not resumed.lacks_deps
        assert not resumed.has_other_version
    else:
        assert facts.description == YES
        assert not (tool.is_write and facts.provenance.invented)
        assert has_agreed(facts) or not (tool.is_write and facts.provenance.unchosen)
        assert has_agreed(facts) or (facts.confirm == NO and within(facts.totals.confirm))


def assert_nobody_else_has_to_agree(facts):
    tool, past = facts.tool, facts.past
    assert not tool.is_worker_only or facts.resumed.by_worker
    if tool.is_write and not facts.resumed:
        assert has_agreed(facts) or not facts.provenance.hearsay
        assert not facts.has_reviewer or facts.review.answer is Answer.YES
        is_recent = past.receipt and not (facts.is_shared_conversation and past.receipt.age > DAY)
        if is_recent and not tool.is_repeatable and (past.receipt.call or not tool.is_irreversible):
            assert facts.user_wants_repeat is Answer.YES
    if past.approvals:
        assert facts.approvers.answer is Answer.YES
        assert past.approvals >= facts.approvers.count
    else:
        assert facts.needs_approval == NO
        assert within(facts.totals.needs_approval)
        assert not (tool.is_irreversible and past.last_started and past.last_started.age < DAY)


def test_no_unclear_fact_leads_to_an_effect():
    seen = set()

    @settings(max_examples=1500)
    @given(walks())
    def walk(walked):
        facts, decision = walked
        seen.add((type(decision), facts.resumed is not None))
        if isinstance(decision, Execute | Queue):
            assert_all_is_clear(facts)
        if isinstance(decision, Execute):
            assert_nobody_else_has_to_agree(facts)
        if isinstance(decision, Refuse) and facts.resumed:
            assert decision.status is not Status.FAILED, "An outage cost an approval."
        if isinstance(decision, policy.Reconcile):
            assert decision.call.scope == facts.scope
        if isinstance(decision, Leave):
            assert facts.resumed

    walk()

    both = {
        (kind, is_resumed) for kind in (Execute, Queue, Refuse, Join, Wait) for is_resumed in (False, True)
    }
    assert seen >= {*both, (Leave, True), (policy.Hold, False), (policy.Reconcile, False)}
    assert (policy.Hold, True) not in seen


def test_a_fact_that_was_not_gathered_is_no_yes():
    tool = ToolFacts(is_write=True, needs_claim=True)
    known = {
        Fact.ARGUMENTS: YES,
        Fact.PROVENANCE: Provenance(),
        Fact.PAST: Past(has_locks=True, records_were_written=True),
        Fact.ARGUMENTS_UNDER_LOCK: YES,
        Fact.CHECK: YES,
        Fact.DESCRIPTION: YES,
        Fact.CONFIRM: YES,
        Fact.USER_AGREED: Answer.YES,
        Fact.NEEDS_APPROVAL: NO,
    }
    facts = Facts(tool=tool, **{fact.value: found for fact, found in known.items()})

    assert known.keys() == set(Fact) - {Fact.USER_WANTS_REPEAT, Fact.APPROVERS}
    assert decide(facts) == Execute()
    for fact in known:
        assert decide(replace(facts, **{fact.value: None})) == Gather(fact)
    assert decide(replace(facts, has_reviewer=True)) == policy.Review()
    assert decide(
        replace(facts, past=replace(facts.past, receipt=Earlier("call_1", stored("ok"))))
    ) == Gather(Fact.USER_WANTS_REPEAT)
