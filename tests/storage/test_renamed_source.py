"""A deploy that gives a source another name loses nothing that protects its records."""

from typing import Annotated

import pytest

from groundcall import Gate, Limit, Source, Unchecked, tool


def deploy(url, name, provider=lambda: None):
    accounts = Source(name, find=lambda value: value, provenance=False)

    @tool(effect="irreversible", needs_approval=False, check=Limit("cents", 100, per="account"))
    def credit(account: Annotated[str, accounts], cents: int):
        """Credit an account."""
        provider()

    gate = Gate([credit], ledger=url)
    return gate.ledger, lambda account, cents: gate.call(
        "credit", {"account": account, "cents": cents}, history=Unchecked
    )


@pytest.mark.parametrize("names", [["wallet"], ["wallet", "account"]], ids=["renamed", "and back"])
def test_its_limit_still_counts_the_earlier_calls(ledger_url, names):
    deploy(ledger_url, "account")[1]("A1", 60)
    left = 40
    for name, spent in zip(names, (7, 9), strict=False):
        _, credit = deploy(ledger_url, name)
        assert [credit("A1", cents).status for cents in (left + 1, spent)] == ["rejected", "ok"]
        left -= spent

    assert [credit("A1", cents).status for cents in (left + 1, left)] == ["rejected", "ok"]
    assert credit("A2", 100).status == "ok"


def test_old_and_new_processes_share_the_limit_during_the_deploy(ledger_url):
    (_, old), (_, new) = deploy(ledger_url, "account"), deploy(ledger_url, "wallet")

    found = [old("A1", 30), new("A1", 31), old("A1", 32), new("A1", 8), old("A1", 8)]

    assert [call.status for call in found] == ["ok", "ok", "ok", "rejected", "rejected"]


def test_its_unknown_call_still_blocks_until_it_is_settled(ledger_url):
    lost = deploy(ledger_url, "account", lambda: 1 / 0)[1]("A1", 60)
    ledger, credit = deploy(ledger_url, "wallet")

    assert (credit("A1", 5).blocked_by, credit("A2", 5).status) == (lost.id, "ok")
    ledger.settle(lost.id, happened=False, by="maria")
    assert credit("A1", 100).status == "ok"
