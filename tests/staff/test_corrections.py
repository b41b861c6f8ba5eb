"""What staff are asked and told when a settlement was wrong, or the customer writes too late."""

import pytest

from groundcall import Gate, Limit, Unchecked, tool
from groundcall.staff.attention import needing_a_person
from groundcall.staff.view import view_of
from groundcall.testing import call
from tests.support.postgres import ledger_url, postgres_url  # noqa: F401
from tests.support.shop import ANN, Shop


@pytest.fixture
def shop(ledger_url):  # noqa: F811
    """Every refund needs approval, and one of 70 or 71 loses its answer."""

    def pay(order, amount):
        if amount in (70, 71):
            raise TimeoutError
        return "paid"

    limits = [Limit("amount", 120, per="order"), Limit(None, 0, per="customer_id", name="refunds")]
    return Shop(ledger_url, pay=pay, needs_approval=limits)


def approved(shop, arguments=None, **request):
    return shop.ledger.approve(shop.ask(**request).id, by="ida", arguments=arguments)


def run(shop, **request):
    return shop.gate.resume(approved(shop, **request).id)


def settle(shop, call, happened):
    return shop.ledger.settle(call.id, happened=happened, by="max")


def lost(shop, amount=70):
    return settle(shop, run(shop, amount=amount), False)


def view(shop, call, **options):
    return view_of(shop.ledger, shop.ledger.call(call.id), **options)


def needy(shop):
    return [call.id for call in needing_a_person(shop.ledger, limit=10)]


@pytest.mark.parametrize(
    "retry",
    [
        {"amount": 70},
        {"amount": 65},
        {"amount": 65, "conversation": "c2"},
        {"amount": 70, "arguments": {"amount": 65}},
        {"order": "ord_1002", "amount": 65, "arguments": {"order": "ord_1001"}},
    ],
)
def test_any_retry_goes_back_for_approval(shop, retry):
    first, second = lost(shop), approved(shop, **retry)

    settle(shop, first, True)
    shop.gate.resume_ready()

    seen = view(shop, second)
    assert (seen.call.status, seen.votes, shop.refunds) == ("pending", (), [("ord_1001", 70)])
    assert [(caution.tone, caution.call) for caution in seen.cautions] == [("bad", first.id)]
    assert ("identical" in seen.cautions[0].text) == (retry == {"amount": 70})
    assert needy(shop) == [second.id]


def test_every_retry_goes_back_and_a_call_on_another_record_does_not(shop):
    first = lost(shop)
    others = [approved(shop, amount=20), approved(shop, amount=30), approved(shop, order="ord_1002")]

    settle(shop, first, True)

    assert [shop.ledger.call(call.id).status for call in others] == ["pending", "pending", "approved"]
    shop.ledger.approve(others[0].id, by="ida")
    assert shop.gate.resume(others[0].id).status == "ok"


def test_without_records_a_retry_is_a_call_in_the_same_scope(ledger_url):  # noqa: F811
    @tool(effect="irreversible")
    def pay(amount: int):
        """Pay the customer."""
        raise TimeoutError

    gate = Gate([pay], ledger=ledger_url)

    def ask(amount, customer):
        asked = gate.call("pay", {"amount": amount}, scope={"customer": customer}, history=Unchecked)
        return gate.ledger.approve(asked.id, by="ida").id

    first = gate.ledger.settle(gate.resume(ask(5, "ann")).id, happened=False, by="max")
    others = [ask(6, "ann"), ask(6, "bob")]
    gate.ledger.settle(first.id, happened=True, by="max")

    assert [gate.ledger.call(id).status for id in others] == ["pending", "approved"]


@pytest.mark.parametrize("ask", [approved, Shop.ask])
def test_a_retry_shows_totals_that_count_the_corrected_call(shop, ask):
    first, second = lost(shop), ask(shop, amount=65)
    assert [total.total for total in second.totals] == [65, 1]

    settle(shop, first, True)

    assert [(total.total, total.is_over) for total in view(shop, second).totals] == [(135, True), (2, True)]


def test_a_retry_that_was_paid_is_flagged_until_it_is_dismissed(shop):
    run(shop, amount=5)
    first, second = lost(shop), run(shop, amount=65)
    run(shop, order="ord_1002")
    shop.ledger.dismiss(first.id, by="ida", note="Asked again")

    assert settle(shop, first, True).done_twice_with == (second.id,)

    seen = view(shop, first)
    assert (seen.state.name, seen.state.can_dismiss, needy(shop)) == ("done_twice", True, [first.id])
    assert [(caution.kind, caution.call) for caution in seen.cautions] == [("done_twice", second.id)]
    assert "Asked again" in seen.history[-1].note
    assert view(shop, first, may_see=lambda call: False).cautions == []
    assert [caution.call for caution in view(shop, second).cautions] == [first.id]
    shop.ledger.dismiss(first.id, by="ida")
    assert (view(shop, first).state.needs_person, needy(shop)) == (False, [])


@pytest.mark.parametrize("order", [1, -1])
def test_two_tries_that_are_both_corrected_were_done_twice(shop, order):
    one, other = [lost(shop), lost(shop, 71)][::order]

    assert settle(shop, one, True).done_twice_with == ()
    assert settle(shop, other, True).done_twice_with == (one.id,)
    assert needy(shop) == [other.id]


def test_an_approved_call_that_did_not_happen_needs_a_person(shop):
    first = lost(shop)
    assert (view(shop, first).state.can_dismiss, needy(shop)) == (True, [first.id])

    shop.ledger.dismiss(first.id, by="ida")
    assert needy(shop) == []
    settle(shop, first, True)
    assert needy(shop) == []

    settle(shop, first, False)
    assert (view(shop, first).state.can_dismiss, needy(shop)) == (True, [first.id])


def test_a_call_that_needed_no_approval_is_listed_only_once_it_had_looked_done(ledger_url):  # noqa: F811
    shop = Shop(ledger_url, pay=lambda *_: 1 / 0)
    first = settle(shop, shop.ask(), False)
    assert needy(shop) == []

    settle(shop, first, True)
    settle(shop, first, False)
    assert needy(shop) == [first.id]


def test_what_the_customer_wrote_between_approval_and_start_is_flagged(shop):
    agent = shop.agent()
    shop.model.turns += [call(shop.refund, order="ord_1001", amount=9), "I have asked.", *["I see."] * 3]
    asked = agent.run("Refund 9 of ord_1001", scope=ANN)
    (waiting,) = asked.pending

    def write(text):
        agent.run(text, conversation=asked.conversation, scope=ANN)
        return [caution.text for caution in view(shop, waiting).cautions]

    write("Please hurry")
    shop.ledger.approve(waiting.id, by="ida")
    assert view(shop, waiting).cautions == []

    warning = 'The customer wrote after the approval: "Never mind"'
    assert write("Never mind") == [f"{warning} It will still run unless somebody denies it."]
    assert shop.refunds == []
    shop.gate.resume_ready()
    assert write("Goodbye") == [f"{warning} It was started all the same."]
    assert shop.refunds == [("ord_1001", 9)]
