"""How an approver's edit is read, and what becomes of one that is wrong."""

from decimal import Decimal
from typing import Annotated, Literal

import pytest
from annotated_types import Ge, Gt, Le, MultipleOf
from pydantic import BaseModel

from groundcall import DecisionError, Gate, Unchecked, UsageError, tool
from groundcall.gate.notices import describe
from groundcall.staff.standing import state_of
from groundcall.testing import call
from tests.support.postgres import ledger_url, postgres_url  # noqa: F401
from tests.support.shop import ANN, Shop


class Line(BaseModel):
    sku: str
    price: Annotated[Decimal, Gt(0)]


@pytest.fixture
def desk(ledger_path):
    """A gate, a call that waits in it, and what its tool has been given."""
    paid = []

    @tool(effect="irreversible")
    def pay(
        amount: Annotated[Decimal, Gt(0), Le(5000)],
        lines: list[Line],
        tip: Annotated[Decimal, Ge(Decimal("0.1")), MultipleOf(Decimal("0.01"))] | None = None,
        share: Decimal | Literal["all"] = "all",
        count: int = 1,
        memo: str = "",
    ) -> str:
        """Pay a supplier."""
        prices = [line.price for line in lines]
        paid.append(
            {"amount": amount, "lines": prices, "tip": tip, "share": share, "count": count, "memo": memo}
        )
        return "paid"

    gate = Gate([pay], ledger=ledger_path)
    arguments = {"amount": 70, "lines": [{"sku": "a", "price": "2.125"}]}
    return gate, gate.call("pay", arguments, history=Unchecked), paid


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"amount": "2.500"}, "amount could be read in two ways"),
        ({"amount": "1e3"}, "amount takes a number"),
        ({"amount": "1_000"}, "amount takes a number"),
        ({"tip": "3.000"}, "tip could be read in two ways"),
        ({"tip": "$3"}, "tip takes a number"),
        ({"share": "3.000"}, "share could be read in two ways"),
        ({"count": "1.000"}, "count takes a whole number"),
        ({"lines": [{"sku": "a", "price": "4.000"}]}, r"lines\[0\].price could be read in two ways"),
        ({"amount": "0"}, "amount: 0 is less than or equal to the minimum"),
        ({"amount": Decimal("-7.5")}, "amount: .*minimum"),
        ({"amount": "5000.01"}, "amount: .*maximum"),
        ({"amount": "5000.00000000000000000001"}, "amount: .*maximum"),
        ({"tip": "0.09"}, "tip: .*minimum"),
        ({"tip": "0.1050"}, "tip: .*multiple"),
        ({"tip": Decimal("NaN")}, "Nothing was changed"),
        ({"lines": [{"sku": "a", "price": "-1"}]}, r"lines\[0\].price: .*minimum"),
    ],
)
def test_an_unclear_or_unfit_number_is_refused_at_once(desk, arguments, why):
    gate, asked, _ = desk

    with pytest.raises(UsageError, match=why):
        gate.ledger.approve(asked.id, by="ida", arguments=arguments)
    assert gate.ledger.pending() == [asked]


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("amount", Decimal("2.500"), Decimal("2.5")),
        ("amount", "2.5000", Decimal("2.5")),
        ("amount", "5000", 5000),
        ("amount", "4999.99999999999999999999", Decimal("4999.99999999999999999999")),
        ("tip", "0.1", Decimal("0.1")),
        ("tip", "19.99", Decimal("19.99")),
        ("share", "0.5", Decimal("0.5")),
        ("count", "3", 3),
        ("memo", "2.500", "2.500"),
        (
            "lines",
            [{"sku": "1.000", "price": "2.125"}, {"sku": "b", "price": Decimal("3.375")}],
            [Decimal("2.125"), Decimal("3.375")],
        ),
    ],
)
def test_a_clear_value_reaches_the_tool_exactly(desk, name, given, expected):
    gate, asked, paid = desk

    gate.resume(gate.ledger.approve(asked.id, by="ida", arguments={name: given}).id)

    assert [each[name] for each in paid] == [expected]


def test_the_same_edit_of_a_list_twice_is_one_edit(desk):
    gate, asked, _ = desk
    arguments = {"lines": [{"sku": "b", "price": "2.125"}]}

    first, second = (gate.ledger.approve(asked.id, by="ida", arguments=arguments) for _ in range(2))

    assert first == second


def standing(shop, edit):
    return state_of(shop.ledger.call(edit.id), shop.ledger.now())


@pytest.mark.parametrize(
    ("slip", "why"),
    [({"amount": 999}, "the change was refused: "), ({"order": "ord_2001"}, 'no order matches "ord_2001".')],
)
def test_an_edit_that_the_gate_refuses_waits_to_be_mended(ledger_url, slip, why):  # noqa: F811
    shop = Shop(ledger_url)
    edit = shop.ledger.approve(shop.ask(amount=150).id, by="ida", arguments=slip)

    for _ in range(2):  # Approving it as it is passes no rule.
        back = shop.gate.resume(edit.id)
        assert (back.status, back.votes, shop.refunds) == ("pending", (), [])
        assert standing(shop, edit).detail.startswith(f"It was sent back because {why}")
        assert standing(shop, edit).detail.endswith(". Change it again, or deny it.")
        assert shop.ask(amount=150).id == edit.id
        shop.ledger.approve(edit.id, by="ida")
    shop.gate.resume(edit.id)
    mended = shop.ledger.approve(edit.id, by="ida", arguments={"order": "ord_1001", "amount": 110})

    assert (shop.gate.resume(mended.id).status, shop.refunds) == ("ok", [("ord_1001", 110)])


def test_a_run_waits_through_a_slip_and_tells_only_of_the_outcome(ledger_path):
    shop = Shop(ledger_path)
    agent = shop.agent(call("refund_order", order="ord_1001", amount=150), "It waits.", "Still.", "Sorted!")
    run = agent.run("Refund ord_1001", scope=ANN)
    edit = shop.ledger.approve(run.pending[0].id, by="ida", arguments={"order": "ord_10001"})

    assert [each.id for each in agent.resume(run.id).pending] == [edit.id]
    shop.ledger.approve(edit.id, by="ida", arguments={"order": "ord_1001", "amount": 60})

    assert agent.resume(run.id).text.endswith("Done: refund order ord_1001 ($200) with amount 60.")
    assert shop.refunds == [("ord_1001", 60)]


def test_an_edit_that_was_sent_back_is_still_compared_with_earlier_calls(ledger_path):
    closed = set()
    shop = Shop(ledger_path, check=lambda amount: amount not in closed)
    paid = shop.ask(amount=40)
    edit = shop.ledger.approve(shop.ask(amount=150).id, by="ida", arguments={"amount": 40})
    closed.add(40)
    assert shop.gate.resume(edit.id).repeat_of is None
    closed.clear()

    again = shop.gate.resume(shop.ledger.approve(edit.id, by="ida").id)

    assert (again.status, again.repeat_of, len(shop.refunds)) == ("pending", paid.id, 1)


@pytest.mark.parametrize(("asked", "name"), [(150, "edit_unchecked"), (195, "pending")])
def test_staff_are_not_promised_that_an_unchecked_edit_runs(ledger_path, asked, name):
    shop = Shop(ledger_path, approvers=lambda amount: 2 if amount > 180 else 1)
    edit = shop.ledger.approve(shop.ask(amount=asked).id, by="ida", arguments={"amount": 190})

    assert standing(shop, edit).name == name
    assert "or comes back for approval" in standing(shop, edit).detail


def test_a_second_approver_who_is_early_is_told_why(ledger_path):
    shop = Shop(ledger_path, approvers=lambda amount: 2 if amount > 180 else 1)
    edit = shop.ledger.approve(shop.ask(amount=150).id, by="ida", arguments={"amount": 190})

    with pytest.raises(DecisionError, match="has yet to check"):
        shop.ledger.approve(edit.id, by="max")
    shop.gate.resume(edit.id)
    shop.ledger.approve(edit.id, by="max")

    assert standing(shop, edit).name == "approved"


def test_the_customer_reads_of_an_edit_without_its_empty_arguments(desk):
    gate, asked, _ = desk

    done = gate.resume(gate.ledger.approve(asked.id, by="ida", arguments={"lines": [], "count": 0}).id)

    assert describe(done) == "pay with amount 70, share all and count 0"
