"""A real process is killed on each side of every commit and of the effect, and another takes over."""

import itertools

import pytest

from groundcall.testing import call
from tests.support.children import Child, approved, around_commits, die, until_paid
from tests.support.shop import ANN, Shop


class Door:
    """One way to a refund. `go` is what a process does, and what the next does after a crash."""

    def __init__(self, name, shop, amount):
        self.name, self.shop, self.amount = name, shop, amount
        shop.model.turns.clear()
        self.agent = shop.agent(*[until_paid(call("refund_order", order="ord_1001", amount=amount))] * 9)
        if name == "gate.resume":
            self.id = approved(shop, amount=amount).id
        if name == "agent.resume":
            run = self._run()
            self.id = run.id
            shop.ledger.approve(run.pending[0].id, by="maria")

    def _run(self):
        return self.agent.run("Refund ord_1001", scope=ANN, request_id=str(self.amount))

    def go(self):
        if self.name == "gate.call":
            made = self.shop.ask(amount=self.amount, request_id=str(self.amount))
            return self.shop.gate.resume(made.id).status
        if self.name == "gate.resume":
            return self.shop.gate.resume(self.id).status
        return self.agent.resume(self._run().id if self.name == "agent.run" else self.id).status


def killed_at(number, door, bank):
    """Whether the door has as many boundaries as that."""

    def work():
        numbers = itertools.count()

        def boundary(durable=None):
            if next(numbers) == number:
                die()

        bank.before = bank.after = boundary
        around_commits(door.shop.ledger, before=boundary, after=boundary)
        return door.go()

    return Child(work).result() == "killed"


@pytest.mark.parametrize("reconciles", [False, True], ids=["settled", "reconciled"])
@pytest.mark.parametrize("name", ["gate.call", "gate.resume", "agent.run", "agent.resume"])
def test_a_kill_at_any_boundary_never_pays_twice(ledger_url, bank, name, reconciles):
    options = {"needs_approval": name.endswith("resume"), "reconcile": bank.was_paid if reconciles else None}
    shop, seen = Shop(ledger_url, pay=bank.pay, **options), []
    for number in itertools.count():
        door = Door(name, shop, amount=101 + number)
        if not killed_at(number, door, bank):
            break
        payment = f"ord_1001 {door.amount}"
        was_paid = payment in bank.paid

        def made(door=door):
            return [call for call in shop.ledger.calls() if call.arguments["amount"] == door.amount]

        left = [call.status for call in made()]
        seen.append((left[0] if left in (["unknown"], ["ok"]) else "not started", was_paid))

        ends = [door.go(), door.go()]

        is_lost, first = left == ["unknown"], made()[0]
        assert bank.paid.count(payment) == (was_paid if is_lost else 1)
        if is_lost and not reconciles:
            assert set(ends) == {"needs_review" if name.startswith("agent") else "unknown"}
            assert shop.ask(amount=1).blocked_by == first.id
            shop.ledger.settle(first.id, happened=was_paid, by="maria")
            ends = [door.go()]
        assert bank.paid.count(payment) == (was_paid if is_lost else 1)
        if payment in bank.paid:
            assert [call.status for call in made()] == ["ok"]
            assert set(ends) == {"completed" if name.startswith("agent") else "ok"}
        else:
            # The model may ask again, and then a person has to approve the repeat.
            assert [(call.status, call.repeat_of) for call in made()] in (
                [("failed", None)],
                [("failed", None), ("pending", first.id)],
            )
            assert set(ends) <= {"failed", "needs_approval"}

    stages = [stage for stage, _ in itertools.groupby(seen)]
    assert stages == [("not started", False), ("unknown", False), ("unknown", True), ("ok", True)]


def test_a_kill_during_verify_leaves_it_unknown(ledger_url, bank):
    shop = Shop(ledger_url, pay=bank.pay, verify=die)

    assert Child(shop.ask).result() == "killed"

    assert (shop.ask().status, bank.paid) == ("unknown", ["ord_1001 10"])


def test_a_kill_during_reconcile_leaves_it_to_the_next(ledger_url, bank):
    bank.after = die
    assert Child(Shop(ledger_url, pay=bank.pay).ask).result() == "killed"
    assert Child(Shop(ledger_url, reconcile=die).gate.resume_ready).result() == "killed"

    moved = Shop(ledger_url, pay=bank.pay, reconcile=bank.was_paid).gate.resume_ready()

    assert ([call.status for call in moved], bank.paid) == (["ok"], ["ord_1001 10"])


def test_a_kill_while_the_tables_are_made_leaves_the_ledger_usable(ledger_url):
    def start():
        shop = Shop(ledger_url)
        around_commits(shop.ledger, before=lambda durable: die())
        shop.ask()

    assert Child(start).result() == "killed"
    assert Shop(ledger_url).ask().status == "ok"
