"""The recipes that need no outside service."""

import runpy

import pytest

from groundcall import Gate, Ledger
from tests.docs.pages import DOCS
from tests.docs.reader import follow, run, save_files
from tests.support.shop import said

BANK_DETAILS = DOCS / "recipes" / "bank-details.md"
NEW_IBAN = "DE89370400440532013000"


def test_a_mail_does_not_redirect_a_payment_and_two_people_can_change_the_account(tmp_path):
    printed = follow(BANK_DETAILS, tmp_path)
    payables = runpy.run_path(str(tmp_path / "payables.py"))
    gate = Gate([payables["change_account"]], ledger=tmp_path / "books.db")
    (change,) = gate.ledger.pending()

    assert "[bank] paid 255 euros to GB29" in printed
    assert "has a new bank" in run(f"groundcall approvals show {change.id} --ledger books.db", tmp_path)
    gate.ledger.approve(change.id, by="maria")
    assert gate.resume(change.id).status == "pending"
    assert payables["ACCOUNTS"]["Northfield Paper"] != NEW_IBAN
    gate.ledger.approve(change.id, by="joe")
    assert gate.resume(change.id).status == "ok"
    assert payables["ACCOUNTS"]["Northfield Paper"] == NEW_IBAN


@pytest.fixture
def payables(tmp_path):
    save_files(BANK_DETAILS, tmp_path)
    module = runpy.run_path(str(tmp_path / "payables.py"))
    return Gate([module["change_account"], module["pay_invoice"]], ledger=tmp_path / "books.db")


def test_a_mistyped_account_number_never_reaches_an_approver(payables):
    arguments = {"supplier": "Northfield Paper", "iban": NEW_IBAN.replace("532", "523")}

    assert payables.call("change_account", arguments, history=said(f"Use {NEW_IBAN}")).status == "unconfirmed"


def test_an_invoice_is_paid_once_whoever_asks(payables):
    calls = [
        payables.call(
            "pay_invoice", {"invoice": "NP-1041"}, scope={"clerk": who}, history=said("Pay NP-1041")
        )
        for who in ("maria", "joe")
    ]

    assert [call.status for call in calls] == ["ok", "rejected"]


def test_erasing_waits_for_the_unknown_call_and_then_leaves_nothing_in_the_files(tmp_path):
    printed = follow(DOCS / "recipes" / "erase.md", tmp_path)

    assert printed.count("Deleting c_17") == 1
    assert [file.name for file in tmp_path.glob("shop.db*") if b"Ada Quill" in file.read_bytes()] == []
    assert Ledger(tmp_path / "shop.db").calls() == []
