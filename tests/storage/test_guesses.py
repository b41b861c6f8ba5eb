"""A gate opens a conversation on a guess. If that is wrong, the call ends as it would have without it.

Each `Desk` has a `Ledger` of its own, and so knows as little of the others as another process would.
"""

from typing import Annotated

import pytest
import sqlalchemy as sa

from groundcall import Context, Gate, ScopeError, Source, UsageError, tool
from groundcall.ledger import tables
from groundcall.ledger.conversation import stored_state
from tests.support.children import Child, around_commits
from tests.support.shop import ANN, BOB, said

ASKED = said("Pay inv_1, inv_2 and inv_3")
OUTCOMES = {
    "ok": ("pay", {"invoice": "inv_1"}),
    "invalid": ("pay", {}),
    "unresolved": ("pay", {"invoice": "nothing"}),
    "rejected": ("pay_checked", {"invoice": "inv_1"}),
    "unconfirmed": ("pay_confirmed", {"invoice": "inv_1"}),
    "pending": ("pay_approved", {"invoice": "inv_1"}),
    "read": ("show", {"invoice": "inv_1"}),
}
every_outcome = pytest.mark.parametrize("outcome", OUTCOMES)


class Desk:
    def __init__(self, url):
        self.acts = []
        """Every function and hook that ran, but for lookups, with the scope that it was given."""
        invoices = Source("invoice", find=lambda value: {"id": value} if value.startswith("inv_") else None)

        def pay(invoice: Annotated[str, invoices], ctx: Context) -> None:
            """Pay an invoice."""
            self.acts.append((invoice, dict(ctx.scope)))

        def refuse(ctx: Context):
            self.acts.append(("check", dict(ctx.scope)))
            return False

        def log_in(user: str, ctx: Context) -> None:
            """Log in."""
            ctx.bind(user=user)

        tools = [
            tool(pay, effect="write"),
            tool(pay, name="pay_checked", effect="write", check=refuse),
            tool(pay, name="pay_confirmed", effect="write", confirm=True),
            tool(pay, name="pay_approved", effect="write", needs_approval=True),
            tool(pay, name="show", effect="read"),
            tool(log_in, effect="read"),
        ]
        self.gate = Gate(tools, ledger=url, on_pending=lambda call: self.acts.append(("told", call.scope)))
        self.ledger = self.gate.ledger

    def call(self, name, arguments, **options):
        return self.gate.call(
            name, arguments, **{"conversation": "c1", "scope": ANN, "history": ASKED} | options
        )

    def ask(self, outcome, **options):
        return self.call(*OUTCOMES[outcome], **options)

    def visit(self, **options):
        """After this it has a guess at the conversation."""
        assert self.call("show", {"invoice": "inv_3"}, **options).status == "ok"
        self.acts.clear()

    def log_in(self):
        assert self.call("log_in", {"user": "ann"}).status == "ok"

    def state(self):
        return self.ledger.database.read(lambda transaction: stored_state(transaction, "c1"))


@pytest.fixture
def here(ledger_url):
    return Desk(ledger_url)


@pytest.fixture
def there(ledger_url):
    return Desk(ledger_url)


@pytest.fixture(params=["taken for new", "taken for unchanged"])
def guesser(request, here):
    if request.param == "taken for unchanged":
        here.visit()
    return here


def assert_ended_as(outcome, call, desk, scope):
    assert (call.status, call.scope) == ("ok" if outcome == "read" else outcome, scope)
    acts = {"ok": "inv_1", "read": "inv_1", "rejected": "check", "pending": "told"}
    assert desk.acts == ([(acts[outcome], scope)] if outcome in acts else [])
    assert desk.ledger.call(call.id).status == call.status


def test_a_right_guess_saves_a_transaction(guesser):
    guesser.visit(conversation="another")
    commits = []
    around_commits(guesser.ledger, after=commits.append)

    assert guesser.ask("ok").status == "ok"
    assert commits == [True, False]
    assert (guesser.state().scope, guesser.state().turn) == (ANN, 1)


@every_outcome
def test_a_conversation_of_another_scope_is_refused_untouched(guesser, there, outcome):
    there.ledger.purge(conversation="c1")
    there.visit(scope=BOB)
    before = there.state(), there.ledger.calls()

    with pytest.raises(ScopeError):
        guesser.ask(outcome)

    assert guesser.acts == []
    assert (there.state(), there.ledger.calls()) == before
    assert there.ask("ok", scope=BOB).status == "ok"  # Its record is not left locked.


def test_a_guess_is_not_used_for_another_scope(here):
    here.visit(scope=BOB)

    with pytest.raises(ScopeError):
        here.ask("ok")

    assert here.acts == []


@every_outcome
@pytest.mark.parametrize("first_in", ["c1", "another"])
def test_a_redelivered_request_gets_its_first_answer(guesser, there, outcome, first_in):
    first = there.ask(outcome, request_id="r1", conversation=first_in)

    again = guesser.ask(outcome, request_id="r1")

    assert (again.id, again.status, guesser.acts) == (first.id, first.status, [])


def test_a_request_id_that_was_used_for_something_else_is_refused(guesser, there):
    there.call("pay", {"invoice": "inv_2"}, request_id="r1", conversation="another")

    with pytest.raises(UsageError, match="already used"):
        guesser.ask("ok", request_id="r1")

    assert guesser.acts == []


def test_a_request_id_does_not_fetch_the_call_of_somebody_who_had_logged_in(here, there):
    there.log_in()
    there.ask("ok", request_id="r1")

    with pytest.raises(UsageError, match="already used"):
        here.ask("ok", request_id="r1", conversation="another")


@every_outcome
def test_a_login_elsewhere_counts(guesser, there, outcome):
    there.log_in()

    assert_ended_as(outcome, guesser.ask(outcome), guesser, {**ANN, "user": "ann"})
    assert guesser.state().bound == {"user": "ann"}


@every_outcome
@pytest.mark.parametrize("how", ["erased", "purged"])
def test_a_login_does_not_outlive_its_conversation(here, there, outcome, how):
    here.log_in()
    there.ledger.erase(scope=ANN) if how == "erased" else there.ledger.purge(conversation="c1")

    assert_ended_as(outcome, here.ask(outcome), here, ANN)
    assert here.state().bound == {}
    assert there.ledger.erase(scope=ANN).conversations == 1


def test_a_conversation_that_a_guess_made_can_be_erased(here, there):
    here.ask("ok")

    assert there.ledger.erase(scope=ANN).conversations == 1
    assert there.ledger.calls() == []


@pytest.mark.parametrize(("reply", "status"), [("Yes", "ok"), ("No", "unconfirmed")])
def test_a_question_that_was_put_elsewhere_is_answered(guesser, there, reply, status):
    there.ask("unconfirmed")

    call = guesser.ask("unconfirmed", history=said(ASKED[0]["content"], reply))

    assert (call.status, len(guesser.acts)) == (status, status == "ok")


def test_a_write_does_not_wipe_out_a_question_that_was_put_elsewhere(guesser, there):
    there.ask("unconfirmed")

    assert guesser.call("pay", {"invoice": "inv_2"}).status == "ok"
    assert there.ask("unconfirmed", history=said(ASKED[0]["content"], "Yes")).status == "ok"


def test_a_record_that_was_put_in_doubt_elsewhere_is_held(guesser, there):
    there.call("pay", {"invoice": "inv_9"})  # Nobody named it.
    result = [
        {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "show", "arguments": "{}"}}]},
        {"role": "tool", "tool_call_id": "1", "content": '{"id": "inv_9"}'},
    ]

    call = guesser.call("pay", {"invoice": "inv_9"}, history=[*ASKED, *result])

    assert (call.status, guesser.acts) == ("unconfirmed", [])


def test_a_denial_elsewhere_stands(guesser, there):
    later = said(ASKED[0]["content"], "Go on")
    denied = there.ledger.deny(there.ask("pending", history=later).id, by="maria")

    again = guesser.ask("pending", history=later)

    assert (again.id, again.status, guesser.acts) == (denied.id, "denied", [])


def test_a_write_that_was_made_elsewhere_is_not_repeated(guesser, there):
    there.ask("ok")

    assert (guesser.ask("ok").status, guesser.acts) == ("duplicate", [])


def test_a_lookup_cannot_log_in_to_a_conversation_of_another_scope(ledger_url, there):
    def find(value, ctx: Context):
        ctx.bind(user="ann")
        return {"id": value}

    @tool(effect="write")
    def pay(invoice: Annotated[str, Source("invoice", find=find)]) -> None:
        """Pay an invoice."""
        raise AssertionError

    there.visit(scope=BOB)
    with pytest.raises(ScopeError):
        Gate([pay], ledger=ledger_url).call(*OUTCOMES["ok"], conversation="c1", scope=ANN, history=ASKED)

    assert there.state().bound == {}


@pytest.mark.parametrize("mishap", ["rolled back", "lost in a crash"])
def test_an_old_yes_is_not_heard_anew_after_a_mishap_to_its_opening(here, mishap):
    """A framework that resumes a paused run brings back the history in which the user last said yes."""
    old = said(ASKED[0]["content"], "Yes")
    here.visit()
    db, conversations = here.ledger.database, tables.conversations
    body = db.read(lambda transaction: transaction.connection.scalar(sa.select(conversations.c.body)))
    once = [True]

    def roll_back(durable):
        if once and once.pop():
            raise sa.exc.TimeoutError

    async def open_and_lose(*given, open_=here.ledger.store.open):
        first = await open_(*given)
        if once and once.pop():
            await db.awrite(lambda t: t.connection.execute(conversations.update().values(body=body)))
        return first

    if mishap == "rolled back":
        around_commits(here.ledger, before=roll_back)
    else:
        here.ledger.store.open = open_and_lose
    assert here.ask("unconfirmed", history=old).status == "unconfirmed"
    assert (once, here.state().turn) == ([], 2)
    assert here.ask("unconfirmed", history=old).status == "unconfirmed"  # That yes came before the question.

    newer = said(ASKED[0]["content"], "Yes", "What about inv_2?")
    assert here.call("pay_confirmed", {"invoice": "inv_2"}, history=newer).status == "unconfirmed"
    assert here.call("pay_confirmed", {"invoice": "inv_2"}, history=old).status == "unconfirmed"
    assert here.acts == []


def test_a_child_can_guess_although_its_parent_was_guessing_at_the_fork(here):
    here.visit()
    with here.ledger.store.guesses._guard:
        child = Child(lambda: here.ask("ok").status)

    with child:
        assert child.result() == "ok"
