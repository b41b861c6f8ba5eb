"""How an approver's edit is read, and what becomes of one that is wrong."""

from decimal import Decimal
from typing import Annotated, Literal

import pytest
from annotated_types import Ge, Gt, Le, MultipleOf
from pydantic import BaseModel

from groundcall import Gate, Unchecked, UsageError, tool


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
