import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundcall import Agent, Context, tool
from groundcall.core.errors import UsageError
from groundcall.core.messages import Attachment
from groundcall.evals import CallPattern, evaluate, export_cases, read_cases
from groundcall.testing import ScriptedModel, call
from tests.support.shop import ANN, BOB


def exported(agent, folder, **options):
    (folder / "cases.yaml").write_text(export_cases(agent.ledger, **options), encoding="utf-8")
    return read_cases(folder / "cases.yaml", agent)


def refund(order, amount):
    return call("refund_order", order=order, amount=amount)


def test_the_same_answers_pass_the_exported_cases(shop, tmp_path):
    guessing = [refund("12345", 5), "Which?", refund("ord_1001", "19.90"), "Done."]
    reading = [call("get_order", order="ORD_2001"), "It is $500."]
    agent = shop.agent(*guessing, *reading, "Hello.")
    agent.run("Refund my order", conversation="guessing", scope=ANN)
    agent.run("The first: #1", conversation="guessing", scope=ANN)
    agent.run("How much was ord_2001?", conversation="reading", scope=BOB)
    agent.run("no", conversation="007")

    cases = exported(agent, tmp_path)
    [scores] = evaluate(shop.agent(*guessing, *reading, "Hello."), cases, concurrency=1)
    [silent] = evaluate(shop.agent(*["Hello."] * 4), cases, concurrency=1)

    assert [(case.name, case.scope) for case in cases] == [("guessing", ANN), ("reading", BOB), ("007", {})]
    assert cases[0].user == ("Refund my order", "The first: #1")
    assert [trial.passed for trial in scores.trials] == [True, True, True]
    assert [trial.passed for trial in silent.trials] == [False, False, True]


@pytest.mark.parametrize("decision", ["approve", "deny"])
def test_a_decided_call_is_expected_to_wait_again(shop, tmp_path, decision):
    agent = shop.agent(refund("ord_1001", 150), "Wait.", "Done.")
    run = agent.run("Refund ord_1001", scope=ANN)
    getattr(agent.ledger, decision)(run.pending[0].id, by="staff")
    agent.resume(run.id)

    [case] = exported(agent, tmp_path)
    [scores] = evaluate(shop.agent(refund("ord_1001", 150), "Wait."), [case])

    assert case.status == ("needs_approval",)
    assert scores.trials[0].passed


def test_what_a_login_bound_is_left_out_and_what_a_write_returned_is_kept(tmp_path):
    @tool(effect="read")
    def log_in(ctx: Context):
        ctx.bind(customer="c_1")

    @tool(effect="write")
    def open_ticket():
        return {"ticket": "T-9"}

    model = ScriptedModel([call(open_ticket), call(log_in), "Done."])
    agent = Agent(model, tools=[log_in, open_ticket])
    agent.run("Help", scope={"shop": "es"})

    [case] = exported(agent, tmp_path)

    assert (case.scope, case.expect) == ({"shop": "es"}, (CallPattern("open_ticket"),))
    assert case.results == {"open_ticket": {"ticket": "T-9"}}


def test_conversations_are_chosen_by_name_status_or_age(shop, tmp_path):
    agent = shop.agent(refund("12345", 5), "Which?", "Hello.", "Hello.", "A cat.")
    for name in "abc":
        agent.run("Hi", conversation=name, scope=ANN)
    agent.run("What is this?", conversation="d", attachments=[Attachment("image/png", data=b"png")])

    def names(**options):
        return [case.name for case in exported(agent, tmp_path, **options)]

    assert (names(limit=3), names(status="needs_input"), names(conversation="b")) == (
        ["b", "c"],
        ["a"],
        ["b"],
    )
    assert '# "d" is left out: it has an attachment.' in export_cases(agent.ledger)
    with pytest.raises(UsageError, match="no such run"):
        names(conversation="e")


@settings(max_examples=20)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_text_comes_back_as_it_was(tmp_path_factory, text):
    said = f"\u201c{text}\n- a: #b\x85\u2028\x1b \U000e0041\u201d"
    agent = Agent(ScriptedModel("Hello."))
    agent.run(said, scope={"text": text})

    [case] = exported(agent, tmp_path_factory.mktemp("cases"))

    assert (case.user, case.scope) == ((said,), {"text": text})
