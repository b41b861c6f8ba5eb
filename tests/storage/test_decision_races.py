"""Staff, workers and erasures in separate processes at the same moment. There is one effect at most."""

import time
from functools import partial

import pytest

from groundcall import DecisionError, Gate, Ledger, ToolError, UsageError, tool
from tests.support.children import Child, approved, at_once
from tests.support.shop import ANN, Shop


def deciding(decide, *arguments, then=lambda: None, **options):
    """The call that a decision returns, or None if it came too late."""

    def work():
        try:
            return decide(*arguments, **options)
        except DecisionError:
            return None
        finally:
            then()

    return work


def elsewhere(work):
    return Child(work).result()


def amounts(bank):
    return [int(line.split()[1]) for line in bank.paid]


@pytest.mark.parametrize("denier_waits", [0, 0.05, 0.5])
def test_an_edit_two_approvers_and_a_denial(ledger_url, bank, denier_waits):
    shop = Shop(ledger_url, pay=bank.pay, approvers=2)
    ledger, work = shop.ledger, shop.gate.resume_ready

    def deny(id):
        time.sleep(denier_waits)
        return ledger.deny(id, by="dee")

    for amount in (110, 120, 130):
        before, first = len(bank.paid), shop.ask(amount=amount, conversation=f"c{amount}").id
        edit, _, _, denial = at_once(
            deciding(ledger.approve, first, by="eve", arguments={"amount": amount + 1}, then=work),
            deciding(ledger.approve, first, by="maria", then=work),
            deciding(ledger.approve, first, by="joe", then=work),
            deciding(deny, first, then=work),
        )
        work()
        assert not (edit and denial)
        assert amounts(bank)[before:] == ([] if edit or denial else [amount])
        if edit:
            assert [vote.by for vote in ledger.call(edit.id).votes] == ["eve"]
            at_once(*(deciding(ledger.approve, edit.id, by=by, then=work) for by in ("maria", "joe")))
            assert amounts(bank)[before:] == [amount + 1]


def test_an_edit_and_a_worker(ledger_url, bank):
    shop = Shop(ledger_url, pay=bank.pay)

    def edit_after(seconds, id, amount):
        time.sleep(seconds)
        return shop.ledger.approve(id, by="joe", arguments={"amount": amount})

    for amount, seconds in ((110, 0), (120, 0.02), (130, 0.05), (140, 0.2)):
        before, first = len(bank.paid), approved(shop, amount=amount).id
        edit, _ = at_once(deciding(edit_after, seconds, first, amount + 1), shop.gate.resume_ready)
        shop.gate.resume_ready()

        assert amounts(bank)[before:] == [amount + 1 if edit else amount]


@pytest.mark.parametrize(("moment", "paid"), [("check", 40), ("payment", 150)])
def test_an_edit_just_before_and_just_after_a_worker_starts_the_call(ledger_url, bank, moment, paid):
    first = approved(Shop(ledger_url)).id
    edit = deciding(Ledger(ledger_url).approve, first, by="joe", arguments={"amount": 40})
    edits = []

    def interrupt(at):
        if at == moment and not edits:
            edits.append(elsewhere(edit))

    bank.before = partial(interrupt, "payment")
    worker = Shop(ledger_url, pay=bank.pay, check=lambda: interrupt("check"))
    for _ in range(2):
        worker.gate.resume_ready()

    assert (amounts(bank), bool(edits[0])) == ([paid], moment == "check")


def test_of_several_edits_one_is_made(ledger_url, bank):
    shop = Shop(ledger_url, pay=bank.pay)
    edit = partial(deciding, shop.ledger.approve, shop.ask(amount=150).id, then=shop.gate.resume_ready)

    made = at_once(*(edit(by=f"approver {amount}", arguments={"amount": amount}) for amount in (11, 12, 13)))

    (winner,) = filter(None, made)
    assert amounts(bank) == [winner.arguments["amount"]]
    assert len(shop.ledger.calls()) == 2


def lost_and_retried(ledger_url, amount):
    """A payment that staff wrongly settle as not made, and the approved second try."""
    shop = Shop(ledger_url, pay=lambda *_: 1 / 0, needs_approval=False)
    lost = shop.ledger.settle(shop.ask(amount=amount).id, happened=False, by="maria")
    return lost.id, shop.ledger.approve(shop.ask(amount=amount).id, by="maria").id


def test_a_correction_and_a_retry(ledger_url, bank):
    shop = Shop(ledger_url, pay=bank.pay, needs_approval=False)

    def correct_after(seconds, id):
        time.sleep(seconds)
        return shop.ledger.settle(id, happened=True, by="joe")

    for amount, seconds in ((10, 0), (20, 0.02), (30, 0.2)):
        lost, retry = lost_and_retried(ledger_url, amount)
        corrected, _ = at_once(partial(correct_after, seconds, lost), shop.gate.resume_ready)
        shop.gate.resume_ready()

        now = shop.ledger.call(retry)
        assert corrected.status == "ok"
        assert (now.status, amounts(bank).count(amount)) in [("pending", 0), ("ok", 1)]
        assert now.status == "ok" or (now.votes, now.repeat_of) == ((), lost)


def test_a_correction_stops_a_retry_that_a_worker_is_about_to_start(ledger_url, bank):
    lost, retry = lost_and_retried(ledger_url, 10)
    correct = partial(Ledger(ledger_url).settle, lost, happened=True, by="joe")
    worker = Shop(ledger_url, pay=bank.pay, check=lambda: elsewhere(correct) and None)

    worker.gate.resume_ready()

    assert (worker.ledger.call(retry).status, bank.paid) == ("pending", [])


def assert_a_second_erasure_leaves_nothing(ledger):
    assert ledger.erase(scope=ANN).kept == ()
    assert (ledger.calls(), list(ledger.conversations())) == ([], [])


@pytest.mark.parametrize(("amount", "status"), [(10, "ok"), (150, "pending"), (999, "rejected")])
@pytest.mark.parametrize("has_logged_in", [False, True])
def test_a_write_that_an_erasure_overtakes_can_itself_be_erased(
    ledger_url, bank, amount, status, has_logged_in
):
    @tool(effect="read")
    def log_in(ctx):
        """Log in."""
        ctx.bind(**ANN)

    def check(amount):
        assert elsewhere(partial(Ledger(ledger_url).erase, scope=ANN)).conversations == 1
        if amount > 200:
            raise ToolError("That is too much.")

    shop = Shop(ledger_url, pay=bank.pay, check=check, needs_approval=lambda amount: amount > 100)
    if has_logged_in:
        Gate([log_in], ledger=ledger_url).call("log_in", conversation="c1", scope={})

    assert shop.ask(amount=amount, scope={} if has_logged_in else ANN).status == status
    assert_a_second_erasure_leaves_nothing(shop.ledger)


def test_an_erasure_and_new_writes(ledger_url, bank):
    shop = Shop(ledger_url, pay=bank.pay, needs_approval=lambda amount: amount > 100)
    for amount in (10, 20, 30):
        shop.ask(amount=amount + 1)
        asks = [partial(shop.ask, amount=each) for each in (amount, amount, amount + 100, amount + 900)]
        at_once(partial(shop.ledger.erase, scope=ANN), *asks)

        assert_a_second_erasure_leaves_nothing(shop.ledger)
        assert shop.ask(amount=amount).status == "pending"  # What stops a repeat has outlasted both.
        assert amounts(bank).count(amount) == 1


def test_an_erasure_withdraws_an_edit_that_races_it(ledger_url, bank):
    shop = Shop(ledger_url, pay=bank.pay)

    def edit(id):
        try:
            shop.ledger.approve(id, by="joe", arguments={"amount": 40})
        except (DecisionError, UsageError):
            return

    for number in range(4):
        waiting = [shop.ask(amount=101 + each, conversation=f"c{number}").id for each in range(6)]
        erased, _ = at_once(
            partial(shop.ledger.erase, scope=ANN), lambda ids=waiting: [*map(edit, ids[::-1])]
        )
        shop.gate.resume_ready()

        assert (erased.kept, bank.paid, shop.ledger.calls()) == ((), [], [])
