"""Random walks through the table of call states, against a plain model of what each step should do."""

import itertools
import time
from collections import Counter
from functools import partial
from typing import Annotated
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from pydantic import AfterValidator

from groundcall import Context, DecisionError, Gate, Ledger, LedgerError, Source, ToolError, Unchecked, tool
from groundcall.core.states import MOVES, OPEN
from groundcall.ledger import leases
from tests.support.children import around_commits

LEASE, DAY = 3600, 24 * 3600
TABLE = {(before, after) for before, afters in MOVES.items() for after in afters}
DECISIONS = [("approve", "approved"), ("deny", "denied"), ("cancel", "cancelled")]

# What the application does when a worker gets to an approved call, and how the call then ends.
ENDINGS = {
    **{status: status for status in ("invalid", "unresolved", "ambiguous", "rejected")},
    "pays": "ok",
    "refuses": "failed",
    "raises": "unknown",
    "is down": "approved",
    "loses the commit's answer": "approved",
    "loses the commit's answer and the lease": "approved",
    "is given up while it pays": "ok",
}
RUN_IT = {"pays", "refuses", "raises", "is given up while it pays"}


class Application:
    """One tool, which behaves as `mood` says."""

    def __init__(self, url):
        self.now, self.mood, self.answer, self.runs = time.time(), None, None, Counter()
        self.ledger = Ledger(url, lease=LEASE, clock=lambda: self.now)
        self.elsewhere = Ledger(url, lease=LEASE, clock=lambda: self.now + 2 * LEASE)
        around_commits(self.ledger, after=self._after_commit)
        bills = Source("bill", find=self._find)

        @tool(
            effect="irreversible",
            worker_only=True,
            check=lambda: self.mood != "rejected",
            needs_approval=lambda: self.mood == "asks",
            reconcile=lambda: self.answer,
        )
        def pay(
            bill: Annotated[str, bills], cents: Annotated[int, AfterValidator(self._valid)], ctx: Context
        ):
            """Pay a bill."""
            self.runs[ctx.idempotency_key] += 1
            if self.mood == "is given up while it pays":
                with mock.patch.object(leases, "is_alive", return_value=None):
                    self.elsewhere.settle(ctx.idempotency_key, happened=False, by="maria")
            if self.mood in ("refuses", "raises"):
                raise ToolError("No.") if self.mood == "refuses" else OSError

        self.gate = Gate([pay], ledger=self.ledger)

    def _find(self, value):
        if self.mood == "is down":
            raise OSError
        return [{"id": value}, {"id": "another"}][: {"unresolved": 0, "ambiguous": 2}.get(self.mood, 1)]

    def _valid(self, cents):
        if self.mood == "invalid":
            raise ValueError("No longer allowed.")
        return cents

    def _after_commit(self, durable):
        if durable and str(self.mood).startswith("loses"):
            if self.mood.endswith("lease"):
                self.elsewhere.catch_up()
            raise LedgerError("The commit landed, and its answer was lost.")


class Walk(RuleBasedStateMachine):
    """Follows one call until it ends, tries each step on it once more, and then asks for another."""

    def __init__(self, app, bills, walked):
        super().__init__()
        self.app, self.bills, self.walked = app, bills, walked

    def _ask(self, mood):
        self.app.mood = mood
        return self.app.gate.call("pay", {"bill": self.bill, "cents": 5}, history=Unchecked)

    @initialize(asks=st.booleans())
    def begin(self, asks):
        self.bill = f"bill_{next(self.bills)}"
        self.id = self._ask("asks" if asks else None).id
        self.first = self.status = "pending" if asks else "approved"
        self.has_approver, self.runs = False, 0

    @precondition(lambda self: self.status not in OPEN)
    @rule(asks=st.booleans())
    def begin_again(self, asks):
        self.begin(asks)

    @precondition(lambda self: self.status in OPEN)
    @rule()
    def ask_for_the_same(self):
        assert self._ask(None).id == self.id

    @rule(decision=st.sampled_from(DECISIONS))
    def decide(self, decision):
        verb, status = decision
        allowed = self.status == "pending" or (self.status == "approved" and verb != "approve")
        self._by_a_person(getattr(self.app.ledger, verb), status if allowed else None)
        self.has_approver |= allowed and verb == "approve"

    @rule(happened=st.booleans())
    def settle(self, happened):
        status = ("ok" if happened else "failed") if self.status == "unknown" else None
        self._by_a_person(self.app.ledger.settle, status, happened=happened)

    def _by_a_person(self, decide, status, **options):
        self.app.mood, by = None, f"person {next(self.bills)}"
        if status:
            decide(self.id, by=by, **options)
            self.status = status
        else:
            with pytest.raises(DecisionError):
                decide(self.id, by=by, **options)

    @precondition(lambda self: self.status == "approved")
    @rule(mood=st.sampled_from([*ENDINGS, "asks"]))
    def execute(self, mood):
        self.app.mood = mood
        if mood.startswith("loses"):
            with pytest.raises(LedgerError):
                self._work()
            self.app.ledger.keeper.catch_up()
        else:
            self._work()
        self.status = ENDINGS.get(mood) or ("ok" if self.has_approver else "pending")
        self.runs += mood in RUN_IT or self.status == "ok"

    @precondition(lambda self: self.status != "approved")
    @rule(answer=st.sampled_from([True, False, None]))
    def resume(self, answer):
        self.app.mood, self.app.answer = "pays", answer
        self._work()
        if self.status == "unknown" and answer is not None:
            self.status = "ok" if answer else "failed"

    def _work(self):
        self.app.gate.resume_ready(only=lambda call: call.id == self.id)

    @rule()
    def wait_a_week(self):
        self.app.now += 7 * DAY + 1
        if self.status in ("pending", "approved"):
            self.status = "expired"

    @invariant()
    def the_ledger_agrees(self):
        call = self.app.ledger.call(self.id)
        assert call.status == self.status
        assert self.app.runs[self.id] == self.runs <= 1
        self.walked.update(itertools.pairwise([self.first, *(move.status for move in call.moves)]))


def test_random_walks_keep_to_the_table(ledger_url):
    app, bills, walked = Application(ledger_url), itertools.count(), set()

    run_state_machine_as_test(
        lambda: Walk(app, bills, walked), settings=settings(max_examples=25, stateful_step_count=20)
    )

    assert len(walked) >= 10
    assert walked <= TABLE


def test_every_move_of_the_table_can_be_taken(ledger_url):
    walked = set()
    walk = Walk(Application(ledger_url), itertools.count(), walked)
    endings = [walk.wait_a_week, *(partial(walk.decide, decision) for decision in DECISIONS)]
    paths = [(asks, [step]) for asks in (True, False) for step in endings]
    paths += [(False, [partial(walk.execute, mood)]) for mood in (*ENDINGS, "asks")]
    paths += [
        (False, [partial(walk.execute, "raises"), partial(walk.resume, answer)]) for answer in (True, False)
    ]

    for asks, steps in paths:
        walk.begin(asks)
        for step in steps:
            step()
            walk.the_ledger_agrees()

    # No function or process has a part in these. The tests of buttons and of decisions take them.
    by_word_alone = {("unconfirmed", "cancelled"), ("duplicate", "cancelled"), ("ok", "failed")}
    assert walked == TABLE - by_word_alone
