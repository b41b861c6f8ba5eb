"""What keeps, ends or joins a call that waits, and for how long an earlier call bears on a new one."""

from typing import Annotated

import pytest
from pydantic import AfterValidator

from groundcall import Agent, DecisionError, Gate, Limit, Unchecked, UsageError, tool
from groundcall.testing import ScriptedModel, call
from tests.support.library import NORTH, SOUTH, Library, answer
from tests.support.shop import said

DAY = 24 * 3600


def chat(name, *texts):
    return {"conversation": name, "history": said(*texts or ["Waive it"])}


def statuses_of_turn(library, where):
    return [call.status for call in library.gate.verdict(scope=NORTH, **where).calls]


# The user's yes, and the approver's


def test_the_user_is_asked_before_the_approver_and_not_again(ledger_path):
    library = Library(ledger_path, confirm=True, needs_approval=True)
    assert library.ask(**chat("a")).status == "unconfirmed"

    approved = library.approved(**chat("a", "Waive it", "Yes"))

    assert (library.gate.resume(approved.id).status, library.waived) == ("ok", [40])


def test_a_yes_is_spent_on_the_call_that_it_queued(ledger_path):
    library = Library(ledger_path, confirm=True, needs_approval=True)
    library.ask(**chat("a"))
    library.ledger.cancel(library.ask(**chat("a", "Waive it", "Yes")).id)

    assert library.ask(**chat("a", "Waive it", "Yes")).status == "unconfirmed"


def test_a_button_frees_the_record_that_a_call_was_held_for(shop):
    history = said("Refund my last order")
    shop.gate.confirm(shop.ask("ord_1002", history=history).id)

    assert shop.ask("ord_1002", history=history).status == "ok"


def test_a_second_click_changes_nothing_and_another_decision_is_refused(ledger_path):
    library = Library(ledger_path, needs_approval=True)
    ledger, approved = library.ledger, library.approved()
    lost = library.lost(13, "ln_2")
    settled = ledger.settle(lost.id, happened=True, by="maria", reason="It is on the statement.")

    assert ledger.approve(approved.id, by="maria").moves == approved.moves
    assert ledger.settle(lost.id, happened=True, by="maria").moves == settled.moves
    assert (settled.moves[-1].by, settled.moves[-1].reason) == ("maria", "It is on the statement.")
    with pytest.raises(DecisionError):
        ledger.approve(approved.id, by="omar")
    with pytest.raises(DecisionError):
        ledger.settle(lost.id, happened=False, by="maria", was="unknown")
    assert ledger.deny(approved.id, by="maria").status == "denied"


def test_a_call_that_has_started_cannot_be_approved_again(ledger_path):
    library, refused = Library(ledger_path, needs_approval=True), []

    def approve(id):
        with pytest.raises(DecisionError):
            library.ledger.approve(id, by="omar")
        refused.append(library.ledger.call(id).status)

    approved = library.approved()
    library.provider = lambda: approve(approved.id) or answer(ConnectionError())
    approve(library.gate.resume(approved.id).id)

    assert (refused, library.gate.resume_ready(), library.waived) == (["running", "unknown"], [], [40])


def test_a_call_waits_and_is_resumed_whatever_its_tool_is_called_on_the_wire(ledger_path):
    @tool(name="fines.waive", effect="irreversible")
    def waive(ticket_id: Annotated[str, Unchecked]):
        """Waive a fine."""

    gate = Gate([waive], ledger=ledger_path)
    waiting = gate.call(gate.schemas()[0]["name"], {"ticket_id": "t_1"})

    assert gate.resume(gate.ledger.approve(waiting.id, by="maria").id).status == "ok"


def test_candidates_are_not_held_where_no_answer_could_free_them(ledger_path):
    library = Library(ledger_path)
    library.find = lambda value: [{"id": key} for key in ("ln_1", "ln_2") if key.startswith(value)]

    assert [library.ask(loan=loan, conversation="a").status for loan in ("ln", "ln_2")] == ["ambiguous", "ok"]


def test_staff_are_told_of_every_wait_for_them_and_of_nothing_else(ledger_path):
    library, told = Library(ledger_path), []
    library.deploy(worker_only=True, needs_approval=Limit("cents", 100, per="loan"), on_pending=told.append)
    library.ask(60)
    second = library.ask(70)
    assert told == []

    assert [call.status for call in library.gate.resume_ready()] == ["ok", "pending"]
    assert [call.id for call in told] == [second.id]


def test_a_call_still_waits_if_on_pending_raises(ledger_path, caplog):
    library = Library(ledger_path)
    library.deploy(needs_approval=True, on_pending=lambda call: answer(OSError()))

    assert library.ask().id == library.ledger.pending()[0].id
    assert "on_pending" in caplog.text


@pytest.mark.parametrize(
    ("options", "status"),
    [
        ({"confirm": True}, "unconfirmed"),
        ({"needs_approval": True}, "pending"),
        ({"check": Limit(None, 1, per="branch")}, "rejected"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_rules_of_a_read_bind_each_call_to_it(ledger_path, options, status):
    library = Library(ledger_path, effect="read", **options)
    first = library.ask(1, **chat("a"))
    second = library.ask(2, **chat("a", "Look", "Yes"))

    assert second.status == status
    assert (library.ask(2, **chat("b")).id == second.id) == (status == "pending")
    assert library.waived == ([1] if first.status == "ok" else [])


# How long an earlier call counts


@pytest.mark.parametrize(("conversation", "later"), [(None, "ok"), ("a", "duplicate")])
def test_only_the_shared_conversation_forgets_a_receipt_after_a_day(ledger_path, conversation, later):
    library = Library(ledger_path)
    library.ask(conversation=conversation)

    library.now += DAY - 1
    assert library.ask(conversation=conversation).status == "duplicate"
    library.now += 2
    assert library.ask(conversation=conversation).status == later


def test_a_purged_write_is_still_a_duplicate_in_its_conversation(ledger_path):
    library = Library(ledger_path)
    library.ask(conversation="a")
    library.ledger.purge(conversation="a")

    assert (library.ask(conversation="a").status, library.waived) == ("duplicate", [40])


@pytest.mark.parametrize("history", [None, Unchecked], ids=["no history", "unchecked"])
def test_a_denial_stands_for_a_day_where_the_user_cannot_be_heard(ledger_path, history):
    library = Library(ledger_path, needs_approval=True)
    denied = library.ledger.deny(library.ask(history=history).id, by="maria")

    library.now += DAY - 1
    assert library.ask(history=history).id == denied.id
    library.now += 2
    assert library.ask(history=history).status == "pending"


def test_a_denial_stands_in_each_conversation_until_its_user_speaks(ledger_path):
    library = Library(ledger_path, needs_approval=True)
    waiting = library.ask(**chat("a"))
    library.ask(**chat("b"))
    for name in "ab":
        statuses_of_turn(library, chat(name, "Waive it", "Any news?"))
    library.ledger.deny(waiting.id, by="maria")

    for name in "ab":
        assert library.ask(**chat(name, "Waive it", "Any news?")).id == waiting.id
    assert library.ask(**chat("b", "Waive it", "Any news?", "Try again")).status == "pending"


# Joining


def test_a_joined_call_is_part_of_the_conversation_that_joined_it(ledger_path):
    library, later = Library(ledger_path, needs_approval=True), chat("b", "Hello", "Waive it")
    waiting = library.ask(**chat("a"))
    library.ask(**later, request_id="m1")
    assert statuses_of_turn(library, later) == ["pending"]

    library.gate.resume(library.ledger.approve(waiting.id, by="maria").id)

    assert library.ask(**later, request_id="m1").id == waiting.id
    assert library.ask(**later).status == "duplicate"


def test_a_joined_call_is_stored_with_the_run_that_joined_it(ledger_path):
    library = Library(ledger_path, needs_approval=True)
    waiting, model = library.ask(), ScriptedModel([call("waive", loan="ln_1", cents=40), "It waits."])

    run = Agent(model, tools=[library.tool], ledger=library.ledger).run("Waive it", scope=NORTH)

    assert [each.id for each in library.ledger.run(run.id).calls] == [waiting.id]


def test_a_redelivered_call_is_part_of_the_turn_that_it_was_delivered_in(ledger_path):
    library = Library(ledger_path, needs_approval=True)
    library.ask(**chat("a"), request_id="m1")
    library.ask(**chat("b"), request_id="m1")

    assert statuses_of_turn(library, chat("b")) == ["pending"]


def test_first_call_finds_what_a_request_id_became(ledger_path):
    library = Library(ledger_path)
    made, first_call = library.ask(40, request_id="m1"), library.gate.first_call

    assert first_call("m1", scope=NORTH).id == made.id
    assert first_call("m1", scope=NORTH, other_than=("waive", {"loan": "ln_1", "cents": 41})).id == made.id
    assert first_call("m1", scope=NORTH, other_than=("waive", {"loan": "ln_1", "cents": 40})) is None
    assert first_call("m1", scope=SOUTH) is first_call("m2", scope=NORTH) is None


# Resuming in another process


def test_a_process_without_the_tool_moves_none_of_its_calls(ledger_path):
    library = Library(ledger_path, needs_approval=True, reconcile=lambda: True)
    approved, lost = library.approved(), library.lost(13, "ln_2")
    other = Gate([], ledger=library.ledger)

    with pytest.raises(UsageError, match="waive"):
        other.resume(approved.id)
    assert other.resume(lost.id).status == "unknown"


def test_reconcile_is_asked_only_about_an_unknown_call(ledger_path):
    asked = []
    library = Library(ledger_path, needs_approval=True, reconcile=lambda: asked.append(True))

    assert (library.gate.resume(library.ask().id).status, asked) == ("pending", [])


def test_a_limit_that_is_new_since_the_approval_counts_earlier_calls(ledger_path):
    library = Library(ledger_path, needs_approval=lambda cents: cents > 65)
    library.ask(60)
    fits, too_much = library.approved(70), library.approved(80)
    library.deploy(check=Limit("cents", 150, per="loan"))

    assert [library.gate.resume(call.id).status for call in (fits, too_much)] == ["ok", "rejected"]


def test_a_limit_that_cannot_be_counted_is_a_mistake_that_costs_no_approval(ledger_path):
    library = Library(ledger_path, needs_approval=True)
    approved = library.approved()
    library.deploy(check=Limit("cents", 100, per="region"))

    assert library.ask(1, "ln_2").error == "ScopeError"
    assert (library.gate.resume(approved.id).status, library.waived) == ("approved", [])


def test_a_blocked_approval_says_so_in_the_ledger_and_once_in_the_log(ledger_path, caplog):
    library = Library(ledger_path, needs_approval=True)
    approved, lost = library.approved(), library.lost()
    caplog.clear()

    for _ in range(2):
        assert library.gate.resume(approved.id).blocked_by == lost.id
    assert library.ledger.call(approved.id).blocked_by == lost.id
    assert len(caplog.records) == 1


def test_a_call_that_is_left_for_a_worker_is_not_touched(ledger_path):
    library = Library(ledger_path, worker_only=True)
    queued = library.ask()

    assert library.gate.resume(queued.id).message == queued.message != ""


class Releases:
    """Releases of one tool. `fault` is what its validator raises."""

    def __init__(self, ledger_path):
        self.library, self.fault = Library(ledger_path), None

    def gate(self, *, default=0, is_wide=False, **options):
        cents_type = Annotated[float if is_wide else int, AfterValidator(lambda n: answer(self.fault) or n)]

        def waive(loan: Annotated[str, self.library.loans], cents: cents_type, days: int = default):
            """Waive a fine."""
            self.library.waived.append(cents)

        return Gate([tool(waive, effect="write", needs_approval=True, **options)], ledger=self.library.ledger)

    def approved(self, gate, loan="ln_1"):
        return self.library.ledger.approve(gate.call("waive", {"loan": loan, "cents": 40}).id, by="maria")


@pytest.mark.parametrize("is_wide", [False, True], ids=["same release", "another release"])
def test_a_record_that_has_gone_ends_an_approval_in_any_release(ledger_path, is_wide):
    releases = Releases(ledger_path)
    releases.approved(releases.gate())
    releases.library.find = lambda value: None

    assert [call.status for call in releases.gate(is_wide=is_wide).resume_ready()] == ["unresolved"]


def test_an_outage_after_a_deploy_voids_no_approval(ledger_path):
    releases = Releases(ledger_path)
    approved = releases.approved(releases.gate())
    releases.fault = OSError()

    assert releases.gate(is_wide=True).resume(approved.id).status == "approved"


def test_arguments_that_the_same_release_no_longer_takes_are_invalid(ledger_path):
    releases = Releases(ledger_path)
    approved = releases.approved(releases.gate())
    releases.fault = ValueError("The fine has been paid.")

    ended = releases.gate().resume(approved.id)

    assert ended.status == "invalid"
    assert "has been paid" in ended.moves[-1].reason


def test_a_worker_of_the_old_release_leaves_a_call_that_it_would_read_otherwise(ledger_path):
    releases = Releases(ledger_path)
    old, new = releases.gate(default=0), releases.gate(default=7)
    releases.library.ledger.cancel(releases.approved(old, "ln_2").id)
    releases.approved(new)

    assert (old.resume_ready(), releases.library.waived) == ([], [])
    assert [call.status for call in new.resume_ready()] == ["ok"]


def test_a_worker_of_a_newer_version_voids_an_approval(ledger_path):
    releases = Releases(ledger_path)
    releases.approved(releases.gate(version="1"))

    assert [call.status for call in releases.gate(version="2").resume_ready()] == ["rejected"]
    assert releases.library.waived == []
