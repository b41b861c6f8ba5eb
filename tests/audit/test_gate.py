"""The audit with a real gate: its lookups, and its ledger."""

import json
import subprocess
import sys
from typing import Annotated

import pytest

from groundcall import Agent, Context, Gate, Mentioned, Source, Unchecked, tool
from groundcall.audit import audit, databases, read_logs
from groundcall.audit.report import Tally
from tests.audit.logs import called, lines, record, run, save, user
from tests.support.providers import ProviderServer, call

ORDERS = {"c1": ["ord_1"], "c2": ["ord_2"]}
ran = []


def find_order(value: str, ctx: Context) -> list[str]:
    return [order for order in ORDERS[ctx.scope["customer"]] if order == value]


orders = Source("order", find=find_order, key=str)


@tool(effect="write", check=lambda: ran.append("check"))
def zap(
    order: Annotated[str, orders],
    speed: Annotated[str, Source.of("speed", ["fast", "slow"])] = "slow",
    notify: Annotated[str, Mentioned] = "",
    trace_id: Annotated[str, Unchecked] = "",
) -> str:
    """Zap an order."""
    ran.append(order)
    return "done"


gate = Gate([zap])
LOG = lines(
    record(user("ord_1"), called("zap", order="ord_1", speed="fast", trace_id="t_9"), id="a", customer="c1"),
    record(user("ord_1"), called("zap", order="ord_1", notify="ann"), id="b", customer="c2"),
    record(called("zap", order=["malformed"]), called("gone", order="ord_1"), id="c", customer="c1"),
)


@pytest.fixture(autouse=True)
def forget():
    ran.clear()


def outline(report):
    return [(each.conversation, each.kind, each.value) for each in report.findings]


def test_a_gate_runs_its_lookups_in_each_scope_and_nothing_else(tmp_path):
    report, _ = run(tmp_path, LOG, gate=gate, scope_from=["customer"])

    assert outline(report) == [("b", "unresolved", "ord_1"), ("b", "unmentioned", "ann")]
    assert report.lookups == {"resolved": 2, "unresolved": 1}
    assert report.write_tools == {"zap"}
    assert (ran, gate.ledger.calls()) == ([], [])


def test_lookups_that_raise_get_one_line_and_advice(tmp_path):
    command = [sys.executable, "-m", "groundcall", "audit", save(tmp_path, LOG), "--json"]
    done = subprocess.run([*command, "--gate", "tests.audit.test_gate:gate"], capture_output=True, text=True)

    [line] = done.stderr.splitlines()
    assert "KeyError('customer')" in line
    assert json.loads(done.stdout)["lookups"] == {"outage": 2}
    assert "--scope-from" in done.stdout


@pytest.mark.parametrize("piece", [1, 2000])
@pytest.mark.parametrize("prefix", ["", "sqlite:///"])
def test_a_ledger_of_the_gate_alone(tmp_path, monkeypatch, prefix, piece):
    monkeypatch.setattr(databases, "_PIECE", piece)
    path = tmp_path / "ledger.db"
    own = Gate([zap], ledger=path)
    for conversation, arguments in [
        ("z", {"order": "ord_1"}),
        ("z", {"order": "ord_7"}),
        ("a", {"order": "ord_1", "notify": "ann"}),
    ]:
        own.call("zap", arguments, conversation=conversation, scope={"customer": "c1"}, history=user("ord_1"))

    report = audit(read_logs([f"{prefix}{path}"]))

    assert outline(report) == [("z", "unresolved", "ord_7"), ("a", "unmentioned", "ann")]
    assert [each.message_index for each in report.findings] == [2, 0]
    assert report.in_writes == Tally(verified=2, unmentioned=1, untraced=1)
    assert {each.scope["customer"] for each in read_logs([path])} == {"c1"}
    own.ledger.close()


def test_an_agents_ledger_has_the_history_and_the_claims(tmp_path):
    @tool(effect="irreversible")
    def refund(order: Annotated[str, orders]) -> str:
        """Refund an order."""
        return "done"

    claim = "I have refunded it."
    script = [
        call("refund", {"order": "ord_7"}),
        claim,
        call("refund", {"order": "ord_1"}),
        "It waits.",
        claim,
    ]
    with ProviderServer(script) as server:
        agent = Agent(server.model("responses"), tools=[refund], ledger=tmp_path / "ledger.db")
        agent.run("Refund my order", conversation="bad", scope={"customer": "c1"})
        waiting = agent.run("Refund ord_1", conversation="good", scope={"customer": "c1"})
        agent.ledger.approve(waiting.pending[0].id, by="staff")
        assert agent.resume(waiting.id).model_text == claim

    report = audit(read_logs([tmp_path / "ledger.db"]))

    assert outline(report) == [
        ("bad", "unmentioned", "ord_7"),
        ("bad", "unresolved", "ord_7"),
        ("bad", "false_success", "I have refunded it"),
    ]
    assert report.in_writes == Tally(verified=1, unmentioned=1)
    agent.ledger.close()
