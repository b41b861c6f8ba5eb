"""A `request_id` hands nobody another's login, and repeats no write whose record has been purged."""

import pytest

from groundcall import Agent, Context, Gate, UsageError, tool
from groundcall.testing import ScriptedModel, call
from tests.support.library import NORTH, Library


@tool(effect="read")
def sign_in(card: str, ctx: Context):
    """Sign a reader in."""
    ctx.bind(reader=card)


@tool(effect="read")
def my_card(ctx: Context):
    """Say whose card is signed in."""
    return ctx.scope.get("reader")


def desk(ledger_path, *turns):
    return Agent(ScriptedModel(turns), tools=[sign_in, my_card], ledger=ledger_path)


def test_a_greeting_that_is_delivered_after_a_login_does_not_hand_the_login_out(ledger_path):
    agent = desk(ledger_path, "Welcome.", call(sign_in, card="al"), "Signed in.")
    first = agent.run("/start", request_id="m1")
    agent.run("My card is al", conversation=first.conversation)

    with pytest.raises(UsageError, match="request_id"):
        agent.run("/start", request_id="m1")


def test_nobody_logs_in_to_a_conversation_that_was_handed_out_twice(ledger_path):
    agent = desk(ledger_path, "Welcome.", call(sign_in, card="al"), "Sorry.", call(my_card), "Nobody.")
    first, second = (agent.run("/start", request_id="m1") for _ in range(2))
    assert second.id == first.id

    assert agent.run("My card is al", conversation=first.conversation).calls[0].status == "failed"
    assert agent.run("Who am I?", conversation=second.conversation).calls[0].result is None


def test_a_caller_who_names_the_conversation_can_redeliver_and_log_in(ledger_path):
    agent = desk(ledger_path, "Welcome.", call(sign_in, card="al"), "Signed in.")
    first = agent.run("/start", conversation="al", request_id="m1")

    assert agent.run("/start", conversation="al", request_id="m1").id == first.id
    assert agent.run("My card is al", conversation="al").calls[0].status == "ok"
    assert agent.run("/start", conversation="al", request_id="m1").id == first.id


def test_a_gate_keeps_a_login_in_the_conversation_that_made_it(ledger_path):
    gate = Gate([sign_in, my_card], ledger=ledger_path)
    gate.call("my_card", conversation="first", request_id="m1")
    gate.call("my_card", conversation="second", request_id="m1")
    gate.call("sign_in", {"card": "al"}, conversation="first")

    assert gate.call("my_card", conversation="second", request_id="m1").result is None
    assert gate.call("my_card", conversation="second", request_id="m2").result is None


@pytest.mark.parametrize("options", [{}, {"repeatable": True}], ids=["plain", "repeatable"])
def test_a_gate_does_not_make_a_purged_write_again(ledger_path, options):
    library = Library(ledger_path, **options)
    first = library.ask(request_id="m1")
    assert library.ledger.purge(conversation=first.conversation) == 1

    for cents in (40, 41):
        with pytest.raises(UsageError, match="request_id"):
            library.ask(cents, request_id="m1")
    assert library.waived == [40]
    assert library.ask(41, request_id="m2").status == "ok"


@pytest.mark.parametrize("conversation", [None, "chat"])
def test_an_agent_does_not_make_a_purged_write_again(ledger_path, conversation):
    library = Library(ledger_path, repeatable=True)
    turns = [call("waive", loan="ln_1", cents=40), "Done."] * 2
    agent = Agent(ScriptedModel(turns), tools=[library.tool], ledger=library.ledger)
    where = {"scope": NORTH, "conversation": conversation, "request_id": "m1"}
    first = agent.run("Waive the fine on ln_1", **where)
    assert library.ledger.purge(conversation=first.conversation) == 1

    with pytest.raises(UsageError, match="request_id"):
        agent.run("Waive the fine on ln_1", **where)
    assert library.waived == [40]
