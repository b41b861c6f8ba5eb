"""Something else happens in the middle of a call. A hook makes it happen, so the order is always the same."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import BaseModel

from groundcall import Agent, DecisionError, Ledger, LedgerError, Limit
from groundcall.gate import driver, reconcile
from groundcall.testing import ScriptedModel, call
from tests.support.children import around_commits, eventually
from tests.support.library import NORTH, Library, answer
from tests.support.postgres import postgres_url, run_sql  # noqa: F401
from tests.support.shop import said

PAST_THE_LEASE = 3600


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(reconcile, "_SECOND_LOOK", 0)
    monkeypatch.setattr(driver, "_WORKER_LOCK_WAIT", 0.01)


class Meanwhile:
    """A hook that answers `says`. Each piece of work that it is given is done once, when it is next asked."""

    def __init__(self, says=None):
        self.says, self.results, self._work = says, [], []

    def do(self, work):
        self._work.append(work)

    def __call__(self):
        if self._work:
            self.results.append(self._work.pop(0)())
        return self.says


def in_find(library):
    """`find` runs before the call has any lock."""
    meanwhile = Meanwhile()
    library.find = lambda value: meanwhile() or {"id": value}
    return meanwhile


def after_a_stall(library, work):
    def stalled():
        library.now += PAST_THE_LEASE
        return work()

    return stalled


def behind(library, meanwhile, first, second):
    """Both results, where `second` waits for the locks that `first` holds while `meanwhile` is asked."""
    commits = []
    around_commits(library.ledger, after=commits.append)

    with ThreadPoolExecutor() as pool:

        def start_the_second():
            commits.clear()
            waiting = pool.submit(second)
            eventually(lambda: len(commits) > 4 or waiting.done())
            return waiting

        meanwhile.do(start_the_second)
        return first(), meanwhile.results[-1].result()


# Waiting for a lock


def test_a_call_that_cannot_get_its_record_gives_up_and_runs_nothing(ledger_path, monkeypatch):
    monkeypatch.setattr(driver, "LOCK_WAIT", 0.01)
    library = Library(ledger_path, needs_approval=lambda cents: cents > 100)
    approved, library.provider = library.approved(150), Meanwhile()
    library.provider.do(lambda: (library.ask(2), library.gate.resume(approved.id)))

    library.ask(1)

    [(new, resumed)] = library.provider.results
    assert (new.status, new.blocked_by, resumed.status, library.waived) == ("failed", None, "approved", [1])
    assert library.gate.resume(approved.id).status == "ok"


def test_a_worker_passes_over_a_call_that_is_being_resumed(ledger_path):
    library = Library(ledger_path, needs_approval=True, check=(check := Meanwhile()))
    approved = library.approved()
    check.do(lambda: (library.gate.resume_ready(), list(library.waived)))

    assert library.gate.resume(approved.id).status == "ok"
    assert (check.results, library.waived) == ([([], [])], [40])


def test_a_second_resume_waits_and_hears_what_became_of_the_call(ledger_path):
    library = Library(ledger_path, needs_approval=True, check=(check := Meanwhile()))
    id = library.approved().id

    first, second = behind(library, check, lambda: library.gate.resume(id), lambda: library.gate.resume(id))

    assert (first.status, library.waived) == ("ok", [40])
    assert second.status in ("running", "ok")


def test_an_identical_write_that_was_made_during_the_wait_is_the_answer(ledger_path, monkeypatch):
    library = Library(ledger_path, check=(check := Meanwhile()))
    is_waiting, is_over = threading.Event(), threading.Event()

    async def attempts(seconds):
        is_waiting.set()
        await driver.in_thread(lambda: is_over.wait(30))
        yield

    monkeypatch.setattr("groundcall.ledger.leases.attempts", attempts)
    with ThreadPoolExecutor() as pool:
        check.do(lambda: (pool.submit(library.ask), is_waiting.wait(30))[0])
        first = library.ask()
        is_over.set()

    assert (check.results[0].result().id, library.waived) == (first.id, [40])


def test_one_that_was_made_before_the_wait_is_not(ledger_path):
    library = Library(ledger_path, repeatable=True, check=(check := Meanwhile()))
    library.ask(40)

    behind(library, check, lambda: library.ask(5), lambda: library.ask(40))

    assert library.waived == [40, 5, 40]


def test_a_rule_that_has_read_receipts_keeps_others_from_adding_to_them(ledger_path):
    meanwhile = Meanwhile()

    def only_one(ctx):
        is_first = not ctx.receipts()
        meanwhile()
        return is_first

    library = Library(ledger_path, check=only_one)

    both = behind(library, meanwhile, lambda: library.ask(1, "ln_1"), lambda: library.ask(2, "ln_2"))

    assert ([call.status for call in both], library.waived) == (["ok", "rejected"], [1])


def test_a_rule_whose_receipts_are_taken_waits_its_turn_and_is_not_asked_over_and_over(
    ledger_path, monkeypatch
):
    monkeypatch.setattr(driver, "LOCK_WAIT", 0.01)
    meanwhile, asked = Meanwhile(), []

    def counts(cents, ctx):
        asked.append(cents)
        ctx.receipts()
        return meanwhile() or len(asked) < 10 or answer(OverflowError())

    library = Library(ledger_path, check=counts)
    meanwhile.do(lambda: library.ask(2, "ln_2"))
    library.ask(1, "ln_1")

    assert (meanwhile.results[0].status, asked, library.waived) == ("failed", [1, 2], [1])


def test_a_rule_that_had_to_wait_for_receipts_then_has_them_to_itself(ledger_path, monkeypatch):
    monkeypatch.setattr(driver, "LOCK_WAIT", 0.01)
    verdicts = []

    def counts(cents, ctx):
        ctx.receipts()
        if cents == 2:
            verdicts.append(
                lost.id if verdicts else library.ledger.settle(lost.id, happened=True, by="maria")
            )

    library = Library(ledger_path)
    lost = library.lost(1, "ln_1")
    library.deploy(check=counts)
    library.provider = Meanwhile()
    library.provider.do(lambda: library.ask(3, "ln_3").status)

    assert library.ask(2, "ln_2").status == "ok"
    assert (len(verdicts), library.provider.results, library.waived) == (2, ["failed"], [1, 2])


@pytest.mark.parametrize("is_queued", [False, True])
def test_room_under_a_limit_that_is_taken_meanwhile_is_not_used_twice(ledger_path, is_queued):
    check = Meanwhile()
    library = Library(ledger_path, needs_approval=is_queued, check=[check, Limit("cents", 100, per="branch")])

    def prepare(cents, loan):
        if not is_queued:
            return lambda: library.ask(cents, loan)
        approved = library.approved(cents, loan)
        return lambda: library.gate.resume(approved.id)

    sixty, seventy = prepare(60, "ln_1"), prepare(70, "ln_2")
    check.do(seventy)

    assert (sixty().status, library.waived) == ("rejected", [70])


# The same request, or the same yes, used twice


def test_one_yes_is_good_for_one_of_two_calls_that_race(ledger_path):
    library = Library(ledger_path, confirm=True, repeatable=True)
    library.ask(conversation="chat", history=said("Waive it"))
    agreed = {"conversation": "chat", "history": said("Waive it", "Yes")}
    in_find(library).do(lambda: library.ask(**agreed))

    assert (library.ask(**agreed).status, library.waived) == ("unconfirmed", [40])


@pytest.mark.parametrize("is_loan_gone", [False, True])
def test_a_delivery_that_is_overtaken_gets_the_answer_of_the_other(ledger_path, is_loan_gone):
    library, meanwhile = Library(ledger_path, repeatable=True), Meanwhile()
    library.find = lambda value: meanwhile() or (None if is_loan_gone and library.waived else {"id": value})
    meanwhile.do(lambda: library.ask(request_id="m1"))

    overtaken = library.ask(request_id="m1")

    assert (overtaken.id, overtaken.status, library.waived) == (meanwhile.results[0].id, "ok", [40])


def test_a_delivery_that_gave_up_waiting_does_not_hide_the_one_that_ran(ledger_path, monkeypatch):
    monkeypatch.setattr(driver, "LOCK_WAIT", 0.01)
    library = Library(ledger_path, check=(check := Meanwhile()))
    check.do(lambda: library.ask(request_id="m1"))

    made = library.ask(request_id="m1")

    assert (check.results[0].status, library.ask(request_id="m1").id) == ("failed", made.id)


class Waiver(BaseModel):
    loan: str
    cents: int


@pytest.mark.parametrize("joins", [False, True], ids=["its own call", "a call that it joined"])
@pytest.mark.parametrize("is_routed", [False, True], ids=["called", "routed"])
def test_a_stalled_run_does_not_repeat_what_was_done_by_the_process_that_took_it_over(
    ledger_path, is_routed, joins
):
    library = Library(ledger_path, repeatable=True, needs_approval=lambda cents: joins and cents == 40)
    waiting, stall = library.ask() if joins else None, Meanwhile()
    library.find = lambda value: (value == "ln_1" and stall()) or {"id": value}
    if is_routed:
        model = ScriptedModel([Waiver(loan="ln_1", cents=40)])
        agent = Agent(model, routes={Waiver: library.tool}, ledger=library.ledger)
    else:
        # The first write commits the model's reply, so whoever takes the run over goes on with the second.
        reply = [call("waive", loan="ln_0", cents=1), call("waive", loan="ln_1", cents=40)]
        agent = Agent(ScriptedModel([reply, "Done.", "Done."]), tools=[library.tool], ledger=library.ledger)

    def take_over():
        agent.resume(library.ledger.runs()[0].id)
        if waiting:
            library.gate.resume(library.ledger.approve(waiting.id, by="maria").id)

    stall.do(after_a_stall(library, take_over))
    with contextlib.suppress(LedgerError):
        agent.run("Waive my fines", conversation="chat", scope=NORTH)

    assert (library.waived.count(40), library.ledger.pending()) == (1, [])


# A decision that is taken while the call is being resumed


@pytest.mark.parametrize("allows", [True, False])
def test_a_withdrawal_during_the_checks_stands(ledger_path, allows):
    library = Library(ledger_path, needs_approval=True, check=(check := Meanwhile()))
    first, second = library.approved(1), library.approved(2, "ln_2")
    check.says = allows

    check.do(lambda: library.ledger.cancel(first.id))
    assert library.gate.resume(first.id).status == "cancelled"
    check.do(lambda: library.ledger.cancel(second.id))
    assert library.gate.resume_ready() == []
    assert ([call.status for call in library.ledger.calls()], library.waived) == (["cancelled"] * 2, [])


def test_a_worker_does_not_report_what_another_process_did(ledger_path):
    library = Library(ledger_path, needs_approval=True)
    approved = library.approved()
    in_find(library).do(lambda: library.gate.resume(approved.id))

    assert (library.gate.resume_ready(), library.waived) == ([], [40])


# Stalls


def test_a_stalled_resume_does_not_run_what_another_has_started(ledger_path):
    library = Library(ledger_path, needs_approval=True, check=(check := Meanwhile()))
    approved, library.provider = library.approved(), lambda: answer(ConnectionError())
    check.do(after_a_stall(library, lambda: library.gate.resume(approved.id)))

    assert (library.gate.resume(approved.id).status, library.waived) == ("unknown", [40])


def test_a_stalled_request_is_not_queued_beside_its_twin(ledger_path):
    library = Library(ledger_path, needs_approval=True, check=(check := Meanwhile()))
    check.do(after_a_stall(library, library.ask))

    with pytest.raises(LedgerError):
        library.ask()
    assert len(library.ledger.pending()) == 1


def test_a_stalled_resume_does_not_void_an_approval_on_what_it_saw_before(ledger_path):
    meanwhile = Meanwhile()
    library = Library(ledger_path, needs_approval=lambda cents: cents > 100)
    approved = library.approved(150)
    library.deploy(check=lambda cents: meanwhile() or cents < 100)
    meanwhile.do(after_a_stall(library, lambda: library.ask(1)))

    with pytest.raises(LedgerError):
        library.gate.resume(approved.id)
    assert library.ledger.call(approved.id).status == "approved"


def test_a_call_that_was_taken_for_dead_at_its_start_takes_its_lease_up_again(ledger_path, monkeypatch):
    library, stall = Library(ledger_path), Meanwhile()
    library.ledger.calls()  # Making the ledger is a durable commit too.
    around_commits(library.ledger, after=lambda durable: durable and stall())
    stall.do(after_a_stall(library, lambda: library.ledger.calls(status="unknown")[0]))

    def give_it_up_from_another_machine():
        monkeypatch.setattr("groundcall.ledger.leases.is_alive", lambda process: None)
        with pytest.raises(DecisionError):
            library.ledger.settle(stall.results[0].id, happened=False, by="maria")

    library.provider = give_it_up_from_another_machine

    assert (library.ask().status, library.waived) == ("ok", [40])


# Settling


@pytest.mark.parametrize("happened", [True, False])
@pytest.mark.parametrize("by_worker", [True, False])
def test_reconcile_does_not_overrule_a_person_who_was_quicker(ledger_path, happened, by_worker):
    library = Library(ledger_path, reconcile=(look := Meanwhile(says=not happened)))
    lost = library.lost()
    look.do(lambda: library.ledger.settle(lost.id, happened=happened, by="maria"))
    status = "ok" if happened else "failed"

    if by_worker:
        assert library.gate.resume_ready() == []
    else:
        assert library.gate.resume(lost.id).status == status
    assert library.ledger.call(lost.id).status == status


@pytest.mark.parametrize(("found", "then"), [(False, "unknown"), (True, "ok")])
def test_did_not_happen_is_void_if_the_function_has_stirred_since(ledger_path, monkeypatch, found, then):
    library = Library(ledger_path, reconcile=(look := Meanwhile(says=found)))
    may_end = threading.Event()
    library.provider = lambda: may_end.wait(30) and answer(ConnectionError())
    # As from another machine, where only the lease tells whether a process lives.
    monkeypatch.setattr("groundcall.ledger.leases.is_alive", lambda process: None)

    with ThreadPoolExecutor() as pool:
        stalled = pool.submit(library.ask)
        eventually(lambda: library.waived)
        library.now += PAST_THE_LEASE
        look.do(lambda: (may_end.set(), stalled.result()))

        assert library.gate.resume(library.ledger.calls()[0].id).status == then


@pytest.mark.parametrize("happened", [True, False])
def test_a_function_that_outlives_its_timeout_can_only_be_settled_as_done(ledger_path, happened):
    library, may_end = Library(ledger_path, timeout=0.05), threading.Event()
    library.provider = lambda: may_end.wait(30) and answer(ConnectionError())
    lost = library.ask()

    def settle():
        try:
            return library.ledger.settle(lost.id, happened=happened, by="maria").status
        except DecisionError:
            return None

    while_it_runs = settle()
    may_end.set()

    assert while_it_runs == ("ok" if happened else None)
    assert eventually(settle) == ("ok" if happened else "failed")


@pytest.mark.parametrize(("happened", "waived"), [(True, [13]), (False, [13, 95])])
def test_a_write_goes_on_once_it_has_reconciled_what_was_in_its_way(ledger_path, happened, waived):
    library = Library(ledger_path, reconcile=lambda: happened, check=Limit("cents", 100, per="loan"))
    library.lost(13)

    assert (library.ask(95).blocked_by, library.waived) == (None, waived)


def test_the_caller_gets_the_whole_outcome_while_the_ledger_is_down(ledger_path):
    library, is_down = Library(ledger_path), threading.Event()
    library.provider = lambda: is_down.set() or {"waiver": "wv_1"}
    around_commits(library.ledger, before=lambda _: is_down.is_set() and answer(LedgerError("It is full.")))

    done = library.ask()
    is_down.clear()

    assert done.reply == '{"status":"ok","result":{"waiver":"wv_1"}}'
    assert eventually(lambda: library.ledger.calls(status="ok"))[0].id == done.id


def test_a_function_that_outlives_its_timeout_keeps_its_heartbeat(ledger_path, monkeypatch):
    monkeypatch.setattr("groundcall.ledger.leases.is_alive", lambda process: None)
    library, may_end, beats = Library(ledger_path, lease=0.1, timeout=0.05), threading.Event(), []
    library.provider = lambda: may_end.wait(30)
    lost = library.ask()
    library.now += PAST_THE_LEASE
    around_commits(library.ledger, after=beats.append)

    try:
        eventually(lambda: len(beats) > 1)
        with pytest.raises(DecisionError):
            library.ledger.settle(lost.id, happened=False, by="maria")
    finally:
        may_end.set()


@pytest.mark.heavy("PostgreSQL")
def test_a_late_outcome_does_not_overwrite_a_settlement_that_is_being_committed(postgres_url):  # noqa: F811
    library, may_end, commit = Library(postgres_url, timeout=0.05), threading.Event(), Meanwhile()
    library.provider = lambda: may_end.wait(30)
    lost, finished = library.ask(), threading.Event()
    around_commits(library.ledger, after=lambda durable: finished.set())

    def let_the_function_end():
        may_end.set()
        eventually(lambda: run_sql(postgres_url, "SELECT 1 FROM pg_locks WHERE NOT granted"))

    with contextlib.closing(library.ledger), contextlib.closing(Ledger(postgres_url)) as staff:
        staff.call(lost.id)
        around_commits(staff, before=lambda durable: commit())
        commit.do(let_the_function_end)
        staff.settle(lost.id, happened=True, by="maria")
        assert finished.wait(30)

        assert staff.call(lost.id).moves[-1].by == "maria"
