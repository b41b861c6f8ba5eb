"""What a team does at the command line: edit, vote, read later messages, find, dismiss and erase."""

import json
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Literal

import pytest

from groundcall import Gate, Ledger, Unchecked, tool
from tests.support.dialogue import groundcall
from tests.support.shop import BOB, Shop, said


@pytest.fixture
def command(shop, ledger_path):
    shop.ledger.pending()
    return lambda *arguments, **how: groundcall(
        *arguments, env={"GROUNDCALL_LEDGER": str(ledger_path)}, **how
    )


@pytest.fixture
def shipment(ledger_path):
    """A gate, and a waiting call with a parameter of each kind."""

    def ship(
        price: Decimal,
        boxes: int,
        kilos: float,
        label: str,
        is_gift: bool,
        sizes: list[int],
        lane: Literal["1", "2"],
        tip: Decimal | None = None,
    ):
        return repr([price, boxes, kilos, label, is_gift, sizes, lane, tip])

    gate = Gate([tool(ship, effect="irreversible")], ledger=ledger_path)
    asked = {"price": "1E+3", "boxes": 1, "kilos": 2, "label": "a\u00ad\u3164b", "is_gift": False}
    return gate, gate.call("ship", asked | {"sizes": [1], "lane": "1"}, history=Unchecked)


def test_arguments_are_shown_as_they_are(command, shipment):
    out = command("approvals", "show", shipment[1].id).out

    assert "price = 1000\n" in out
    assert "label = a<U+00AD><U+3164>b\n" in out
    assert set("\u00ad\u3164").isdisjoint(out + command("approvals").out)


def test_each_edit_is_read_by_the_type_of_its_parameter(command, shipment):
    gate, call = shipment
    edits = "price=900.10 boxes=3 kilos=0.125 label=007=x is_gift=true sizes=[2,3] lane=2 tip=0.10"

    out = command("approvals", "approve", call.id, *(f"--set={each}" for each in edits.split())).out

    assert "changed  price from 1000 to 900.10" in out
    done = gate.resume(gate.ledger.call(call.id).replaced_by)
    assert done.result == repr([Decimal("900.10"), 3, 0.125, "007=x", True, [2, 3], "2", Decimal("0.10")])


@pytest.mark.parametrize(
    "edit",
    [
        *(f"price={text}" for text in ["1,200", "12,50", "1.200", "$45", "1e2", "1_0", "4 5", "NaN", ""]),
        *["price=\u0664", "tip=5k", "boxes=2.5", "kilos=0.12345678901234567890", "is_gift=nope", "is_gift=1"],
        *["lane=3", "sizes=1,2", "colour=red", "price", "price=null"],
    ],
)
def test_an_unclear_edit_changes_nothing(command, shipment, edit):
    gate, call = shipment

    code, out, err = command("approvals", "approve", call.id, "--set", edit)

    assert (code, out, edit.partition("=")[0] in err) == (2, "", True)
    assert [(each.id, each.status) for each in gate.ledger.calls()] == [(call.id, "pending")]


def test_a_second_approver_sees_the_first_ones_vote_and_note(ledger_path, command):
    shop = Shop(ledger_path, approvers=2)
    call = shop.ask(amount=150)

    first = command("approvals", "approve", call.id, "--by", "ida", "--note", "Photo seen")
    assert ("1 of 2" in first.out, "Somebody else" in first.err) == (True, True)
    assert "Approved by ida\n staff note  Photo seen" in command("approvals", "show", call.id).out

    command("approvals", "deny", call.id, "--by", "max", "--reason", "Too late.", "--note", "Fraud?")
    denied = shop.ledger.call(call.id)
    assert (denied.moves[-1].note, "Too late." in denied.reply, "Fraud" in denied.reply) == (
        "Fraud?",
        True,
        False,
    )


@pytest.fixture
def retracted(shop):
    """Asked for in two chats, and taken back in the second."""
    call = shop.ask(amount=150)
    assert shop.ask(amount=150, conversation="c2").id == call.id
    history = said("Refund ord_1001", "Stop, it came", "Bye \u2764\ufe0f")
    shop.gate.call("list_orders", {}, conversation="c2", scope=call.scope, history=history)
    return call


@pytest.mark.parametrize(("verb", "status"), [("approve", "approved"), ("deny", "denied")])
def test_a_script_decides_only_once_it_has_counted_the_later_messages(shop, command, retracted, verb, status):
    for options in ([], ["--seen", 1], ["--seen", 3], ["--json"]):
        code, out, err = command("approvals", verb, retracted.id, *options, typed="y\n")
        assert (code, out, shop.ledger.call(retracted.id).status) == (2, "", "pending")
        assert all(text in err for text in ("Stop, it came", "Bye \u2764\ufe0f", '"c2"', "--seen 2"))

    assert command("approvals", verb, retracted.id, "--seen", 2).code == 0
    assert shop.ledger.call(retracted.id).status == status


@pytest.mark.parametrize(
    ("typed", "status"), [("y\n", "approved"), ("\n", "pending"), ("yes but\n", "pending")]
)
def test_a_person_at_a_terminal_is_asked(shop, command, retracted, typed, status):
    err = command("approvals", "approve", retracted.id, typed=typed, terminal=True).err

    assert ("Stop, it came" in err, shop.ledger.call(retracted.id).status) == (True, status)


def test_calls_are_found_by_each_filter(shop, ledger_path, command):
    then = time.time() - 3 * 86_400
    old = Shop(Ledger(ledger_path, clock=lambda: then)).ask("ord_1003", 150, conversation="old").id
    done, missing = shop.ask("ord_1002", 5).id, shop.ask("ord_77").id
    bobs = shop.ask("ord_2001", 150, scope=BOB, conversation="bob").id
    day = datetime.fromtimestamp(then, UTC).date()

    def ids(*options):
        return [call["id"] for call in json.loads(command("approvals", *options, "--json").out)["calls"]]

    assert ids("--scope", "customer_id=c_bob") == ids("--since", day + timedelta(days=1)) == [bobs]
    assert ids("--day", day) == ids("--until", f"{day + timedelta(days=1)}T12:00+01:00") == [old]
    assert (ids("--record", "ord_1002"), ids("--record", "ord_1002", "--status", "any")) == ([], [done])
    assert (ids("--failing", "order"), ids("--tool", "add_note", "--status", "any")) == ([missing], [])
    assert ids("--newest-first", "--status", "any") == [bobs, missing, done, old]
    assert ids("--needs-person", "list", "--limit", 1, "--after", old) == [bobs]
    for wrong in (["--day", "3/1/27"], ["--since", "noon"], ["--status", "paid"], ["--scope", "c_bob"]):
        assert command("approvals", *wrong).code == 2


def test_a_voided_approval_is_listed_until_it_is_dismissed(shop, ledger_path, command):
    call, done = shop.ask(amount=150), shop.ask("ord_1002", 5, conversation="c2")
    command("approvals", "approve", call.id)
    Shop(ledger_path, version="2").gate.resume(call.id)

    assert "Approved, but it will not run." in command("approvals", "--needs-person").out
    assert command("approvals", "dismiss", done.id).code == 2
    assert "Dealt with by ida" in command("approvals", "dismiss", call.id, "--by", "ida").out
    assert command("approvals", "--needs-person").out == "No calls that need a person.\n"


@pytest.mark.parametrize(
    ("how", "options", "is_erased"),
    [
        ({"typed": "y\n"}, [], False),
        ({"typed": "\n", "terminal": True}, [], False),
        ({"typed": "y\n", "terminal": True}, [], True),
        ({}, ["--yes"], True),
    ],
)
def test_erasing_takes_a_yes(shop, command, how, options, is_erased):
    anns, bobs = shop.ask(amount=150), shop.ask("ord_2001", 150, scope=BOB, conversation="bob")

    code, out, _ = command("erase", "--scope", "customer_id=c_ann", *options, **how)

    assert (code, anns.id in out) == (0 if is_erased else 2, is_erased)
    assert shop.ledger.pending() == ([bobs] if is_erased else [anns, bobs])


def test_erasing_says_what_is_left(ledger_path, command):
    unknown = Shop(ledger_path, pay=lambda order, amount: 1 / 0).ask()
    erase = ("erase", "--scope", "customer_id=c_ann", "--yes")

    code, out, _ = command(*erase)
    assert (code, f"groundcall settle {unknown.id}" in out) == (3, True)

    command("settle", unknown.id, "--happened")
    code, out, _ = command(*erase, "--json")
    whole = {"conversations": 1, "withdrawn": [], "kept": [], "is_out_of_files": True, "is_complete": True}
    assert (code, json.loads(out)) == (0, whole)
    assert "No conversation has the scope" in command(*erase).out
    assert command("erase", "--yes").code == 2
