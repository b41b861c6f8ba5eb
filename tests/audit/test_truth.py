"""A finding says where it is and what became of it, and no more than the log shows."""

import json
from typing import Annotated

import pytest

from groundcall import Agent, Source, tool
from groundcall.audit import audit, read_logs
from groundcall.testing import ScriptedModel, call
from tests.audit.logs import called, lines, record, refund, said, save, user
from tests.support.dialogue import groundcall
from tests.support.shop import ANN

CLAIM = "I have refunded your order."
REFUND = call("refund_order", order="ord_1001", amount=150)


@pytest.mark.parametrize(
    ("decide", "kind", "executed"),
    [
        (lambda ledger, id: None, "early_success", False),
        (lambda ledger, id: ledger.approve(id, by="ida"), "early_success", True),
        (lambda ledger, id: ledger.approve(id, by="ida", arguments={"amount": 120}), "early_success", True),
        (lambda ledger, id: ledger.deny(id, by="ida"), "false_success", False),
    ],
    ids=["waits", "paid", "edited", "denied"],
)
def test_a_claim_about_a_write_that_waited(shop, ledger_path, decide, kind, executed):
    run = shop.agent(REFUND, REFUND, CLAIM).run("Refund ord_1001", scope=ANN)
    decide(shop.ledger, run.pending[0].id)
    shop.gate.resume_ready()

    [finding] = audit(read_logs([ledger_path])).findings

    assert (finding.kind, finding.executed, finding.was_replaced) == (kind, executed, True)
    for options in ([], ["--html"]):
        out = groundcall("audit", ledger_path, *options).out
        assert ("the user did not see it" in out, "it was done later" in out) == (True, executed)
        assert "Tell users what happened" not in out


def test_a_claim_in_a_plain_log_was_seen(tmp_path):
    log = record(user("ord_5001"), called("refund", {"error": "no"}, order_id="ord_5001"), said(CLAIM))

    [finding] = audit(read_logs([save(tmp_path, lines(log))])).findings

    assert (finding.kind, finding.was_replaced) == ("false_success", False)


def test_a_short_number_is_traced_in_a_ledgers_history(ledger_path):
    def show(bill: Annotated[int, Source("bill", find=lambda value: None)]):
        """Show a bill."""

    model = ScriptedModel([call("show", bill=412), call("show", bill=977), "There is none."])
    Agent(model, tools=[tool(show, effect="read")], ledger=ledger_path).run("Show bill 412")

    tally = audit(read_logs([ledger_path])).identifiers

    assert (tally.copied, tally.unmentioned, tally.untraced) == (1, 1, 0)


@pytest.mark.parametrize("form", ["{}", "{}\n", '{{"conversations": {}}}\n'])
def test_a_log_on_one_line_names_the_element(tmp_path, form):
    records = [{"messages": [*each["messages"], *user(str(n))]} for n, each in enumerate([refund()] * 3)]
    records[1] = {"messages": user("Hello")}
    path = save(tmp_path, form.format(json.dumps(records)), "all.json")

    found = audit(read_logs([path])).findings

    assert [each.conversation for each in found] == [f"{path}:1[0]", f"{path}:1[2]"]


def test_with_two_files_a_finding_names_its_own(tmp_path):
    may = save(tmp_path, lines(refund("c1")), "may.jsonl")
    june = save(tmp_path, lines(record(user("Hello")), refund("c1")), "june.jsonl")

    details = json.loads(groundcall("audit", may, june, "--json").out)["finding_details"]

    assert [each["place"] for each in details] == [f"{may}:1", f"{june}:2"]
    for options in ([], ["--html"]):
        assert f"c1 ({june}:2), message 3" in groundcall("audit", may, june, *options).out


def test_a_repeated_write_has_its_arguments_and_the_first_one(tmp_path):
    pay = called("pay_bill", bill_id="b_7001", amount=12)
    path = save(tmp_path, lines(record(user("Pay b_7001"), pay, pay, pay)))

    found = list(audit(read_logs([path])).findings)

    assert [(each.message_index, each.first_index) for each in found] == [(3, 1), (5, 1)]
    out = groundcall("audit", path).out
    assert ('pay_bill: {"bill_id": "b_7001", "amount": 12}' in out, "the first was message 1" in out) == (
        True,
        True,
    )
