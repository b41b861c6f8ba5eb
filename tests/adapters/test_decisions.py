"""A framework's own edit or rejection of a paused call: one effect at most, and none that was turned down."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundcall import UsageError
from tests.adapters.child import CONTEXT
from tests.support.providers import KEY, call
from tests.support.shop import Shop

pytestmark = pytest.mark.heavy("the three frameworks")


def arguments(amount, order="ord_1001"):
    return {"order": order, "amount": amount}


class Paused:
    """A run whose refund of 150 waits. Every resume starts from that pause, as another process would.

    Each has a gate and an adapter of its own, so that only the ledger is shared.
    """

    def __init__(self, server, path, **options):
        self.context, self.options = CONTEXT, options
        self.server, self.path, self.paid, self.on_pay = server, path, [], lambda: None
        self.ledger = self.gate().ledger
        asked = call("refund_order", arguments(150))
        server.script = lambda request: "Done!" if request.results else asked
        self.start()
        (self.first,) = self.ledger.pending()

    def gate(self):
        def pay(order, amount):
            self.paid.append(amount)
            self.on_pay()
            return {"refund": "re_1"}

        return Shop(self.path, pay=pay, **self.options).gate

    def edit_as(self, name, edited):
        self.context = CONTEXT | {"edited_by": name}
        self.edit(edited)

    def told(self):
        return json.loads(self.server.requests[-1].results[-1])

    def approve_all_and_work(self):
        for waiting in self.ledger.pending():
            self.ledger.approve(waiting.id, by="sam")
        self.gate().resume_ready()


class PydanticAI(Paused):
    def run(self, *prompt, **options):
        from pydantic_ai import Agent, DeferredToolRequests
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        from groundcall.integrations.pydantic_ai import GatedTools

        model = OpenAIChatModel("m", provider=OpenAIProvider(self.server.base_url("chat"), KEY))
        agent = Agent(model, toolsets=[GatedTools(self.gate())], output_type=[str, DeferredToolRequests])
        return agent.run_sync(*prompt, deps=self.context, **options)

    def start(self):
        self.result = self.run("Refund ord_1001")

    def decide(self, decision):
        results = self.result.output.build_results(
            approvals=dict.fromkeys(self.result.output.metadata, decision)
        )
        self.run(message_history=self.result.all_messages(), deferred_tool_results=results)

    def resume(self):
        self.decide(True)

    def edit(self, edited):
        from pydantic_ai import ToolApproved

        self.decide(ToolApproved(override_args=edited))

    def reject(self):
        self.decide(False)


class LangChain(Paused):
    """Edits and rejects by changing the state."""

    def agent(self):
        from langchain.agents import create_agent
        from langchain_openai import ChatOpenAI

        from groundcall.integrations.langchain import GatedTools

        model = ChatOpenAI(model="m", base_url=self.server.base_url("chat"), api_key=KEY)
        return create_agent(model, middleware=[GatedTools(self.gate())], checkpointer=self.saver)

    def start(self):
        from langgraph.checkpoint.memory import InMemorySaver

        self.saver, thread = InMemorySaver(), {"configurable": {"thread_id": "t1"}}
        self.agent().invoke({"messages": [("user", "Refund ord_1001")]}, thread, context=self.context)
        self.state = self.agent().get_state(thread)
        self.asking = self.state.values["messages"][-1]

    def go_on(self, message, as_node):
        agent = self.agent()
        config = agent.update_state(self.state.config, {"messages": [message]}, as_node=as_node)
        agent.invoke(None, config, context=self.context)

    def resume(self):
        self.go_on(self.asking, "model")

    def edit(self, edited):
        requests = [self.asking.tool_calls[0] | {"args": edited}]
        self.go_on(self.asking.model_copy(update={"tool_calls": requests}), "model")

    def reject(self):
        from langchain_core.messages import ToolMessage

        self.go_on(ToolMessage("No.", tool_call_id=self.asking.tool_calls[0]["id"]), "tools")


class OpenAIAgents(Paused):
    def run(self, decide=None, change=lambda saved: saved):
        import asyncio

        from agents import Agent, OpenAIResponsesModel, Runner, RunState
        from openai import AsyncOpenAI

        from groundcall.integrations.openai_agents import GatedTools

        async def run():
            gated, given = GatedTools(self.gate()), "Refund ord_1001"
            async with AsyncOpenAI(base_url=self.server.base_url("responses"), api_key=KEY) as client:
                agent = Agent(
                    "shop", model=OpenAIResponsesModel("m", client), tools=gated.tools, hooks=gated.hooks
                )
                if decide:
                    given = await RunState.from_string(agent, change(self.saved))
                    decide(given, given.get_interruptions()[0])
                return await Runner.run(agent, given, context=self.context)

        return asyncio.run(run())

    def start(self):
        self.saved = self.run().to_state().to_string()

    def resume(self, **options):
        self.run(lambda state, item: state.approve(item), **options)

    def reject(self):
        self.run(lambda state, item: state.reject(item))


@pytest.fixture(params=[PydanticAI, LangChain])
def editable(request, server, tmp_path):
    return request.param(server, tmp_path / "ledger.db")


@pytest.fixture(params=[PydanticAI, LangChain, OpenAIAgents])
def rejectable(request, server, tmp_path):
    return request.param(server, tmp_path / "ledger.db")


@pytest.mark.parametrize("is_approved", [False, True])
def test_an_edit_takes_the_first_calls_place_however_the_run_is_resumed(editable, is_approved):
    if is_approved:
        editable.ledger.approve(editable.first.id, by="sam")
    for resume in (
        lambda: editable.edit(arguments(40)),
        editable.resume,
        lambda: editable.edit(arguments(30)),
    ) * 2:
        resume()
        told = editable.told()
        assert (told["status"], float(told["edit"]["arguments"]["amount"])) == ("ok", 40)
    editable.approve_all_and_work()

    assert (editable.paid, editable.ledger.call(editable.first.id).status) == ([40], "cancelled")


def test_an_edit_that_needs_approval_waits_for_its_own(editable):
    editable.ledger.approve(editable.first.id, by="sam")
    editable.edit(arguments(180))
    editable.edit(arguments(170))
    (waiting,) = editable.ledger.pending()
    assert (float(waiting.arguments["amount"]), editable.paid) == (170, [])

    editable.ledger.approve(waiting.id, by="sam")
    editable.resume()
    assert (editable.paid, editable.told()["call"]) == ([170], waiting.id)


def test_an_edit_takes_every_step_and_its_refusal_ends_the_request(editable):
    editable.edit(arguments(40, "ord_2001"))
    assert (editable.told()["status"], editable.ledger.pending()) == ("unresolved", [])

    editable.edit(arguments(40))
    editable.approve_all_and_work()
    assert (editable.told()["status"], editable.paid) == ("unresolved", [])


@pytest.mark.parametrize("status", ["ok", "unknown"])
def test_an_edit_comes_too_late_for_a_call_that_has_run(editable, status):
    editable.on_pay = lambda: 1 / (status == "ok")
    editable.approve_all_and_work()
    editable.edit(arguments(5))

    told = editable.told()
    assert (editable.paid, told["status"], float(told["edit"]["arguments"]["amount"])) == ([150], status, 150)


def test_an_edit_comes_too_late_for_a_call_that_is_running(editable, monkeypatch):
    monkeypatch.setattr("groundcall.integrations.adapter.RUNNING_WAIT", 0)
    paying, go = threading.Event(), threading.Event()
    editable.on_pay = lambda: (paying.set(), go.wait(60))
    with ThreadPoolExecutor() as pool:
        pool.submit(editable.approve_all_and_work)
        assert paying.wait(60)
        editable.edit(arguments(5))
        go.set()

    assert (editable.paid, editable.told()["status"]) == ([150], "running")


@pytest.mark.parametrize("refuse", ["deny", "cancel"])
def test_an_edit_does_not_undo_a_no(editable, refuse):
    refused = getattr(editable.ledger, refuse)(editable.first.id, by="sam")
    editable.edit(arguments(5))

    assert (editable.paid, editable.told()["status"]) == ([], refused.status)


def test_different_edits_at_once_pay_one(editable):
    with ThreadPoolExecutor() as pool:
        list(pool.map(editable.edit, map(arguments, [11, 12, 13, 14])))
    editable.approve_all_and_work()

    assert editable.paid in ([11], [12], [13], [14])


@pytest.mark.parametrize("is_approved", [False, True])
def test_an_edit_that_bears_a_name_is_that_persons_approval(editable, is_approved):
    if is_approved:
        editable.ledger.approve(editable.first.id, by="sam")
    editable.edit_as("maria", arguments(180))
    editable.edit_as("joe", arguments(190))
    editable.resume()

    first, edit = editable.ledger.calls()
    assert (first.replaced_by, [vote.by for vote in edit.votes], editable.paid) == (edit.id, ["maria"], [180])
    assert (editable.told()["status"], editable.told()["edited"]["arguments"]["amount"]) == ("ok", "180")


@pytest.mark.parametrize("framework", [PydanticAI, LangChain])
def test_resuming_with_a_named_edit_again_is_no_vote_and_undoes_no_later_edit(framework, server, tmp_path):
    paused = framework(server, tmp_path / "ledger.db", approvers=2)
    for name in ("maria", "joe"):
        paused.edit_as(name, arguments(180, "#ORD_1001"))
    (edit,) = paused.ledger.pending()
    assert [vote.by for vote in edit.votes] == ["maria"]

    lower = paused.ledger.approve(edit.id, by="sam", arguments={"amount": 120})
    paused.ledger.approve(lower.id, by="joe")
    paused.edit_as("maria", arguments(180, "#ORD_1001"))
    assert paused.paid == [120]


def test_a_named_edit_that_cannot_fit_loses_nothing(editable):
    with pytest.raises(UsageError, match="does not fit"):
        editable.edit_as("maria", arguments(-5))

    assert editable.ledger.pending() == [editable.first]


def test_a_named_edit_does_not_undo_a_no(editable):
    editable.ledger.deny(editable.first.id, by="sam")
    editable.edit_as("maria", arguments(5))

    assert (editable.paid, editable.told()["status"]) == ([], "denied")


def test_named_edits_at_once_pay_one(editable):
    with ThreadPoolExecutor() as pool:
        list(pool.map(editable.edit_as, ["ann", "bo", "cy"], map(arguments, [111, 112, 113])))
    editable.approve_all_and_work()

    assert editable.paid in ([111], [112], [113])


def test_an_edit_with_no_name_does_not_inherit_the_approval_of_staffs_edit(editable):
    editable.ledger.approve(editable.first.id, by="sam", arguments={"amount": 120})
    editable.edit(arguments(140))
    editable.gate().resume_ready()

    assert ([call.arguments["amount"] for call in editable.ledger.pending()], editable.paid) == ([140], [])


def test_a_rejection_withdraws_staffs_edit_too(rejectable):
    rejectable.ledger.approve(rejectable.first.id, by="sam", arguments={"amount": 120})
    rejectable.reject()
    rejectable.approve_all_and_work()

    assert rejectable.paid == []


def test_a_rejection_after_an_edit_withdraws_the_edited_call(editable):
    editable.edit(arguments(180))
    editable.reject()
    editable.approve_all_and_work()

    assert (editable.paid, [each.status for each in editable.ledger.calls()]) == ([], ["cancelled"] * 2)


@pytest.mark.parametrize("is_approved", [False, True])
def test_a_rejection_withdraws_the_call_before_the_model_is_told(rejectable, is_approved):
    if is_approved:
        rejectable.ledger.approve(rejectable.first.id, by="sam")
    seen = []
    rejectable.server.script = lambda _: (
        seen.append(rejectable.ledger.call(rejectable.first.id).status) or "No."
    )
    rejectable.reject()
    rejectable.resume()
    rejectable.approve_all_and_work()

    assert (rejectable.paid, seen) == ([], ["cancelled"] * 2)


def test_a_rejection_leaves_a_paid_call_paid(rejectable):
    rejectable.approve_all_and_work()
    rejectable.reject()

    assert [each.status for each in rejectable.ledger.calls()] == ["ok"]


def test_openai_agents_refuses_a_saved_state_with_other_arguments(server, tmp_path):
    from agents import AgentsException

    paused = OpenAIAgents(server, tmp_path / "ledger.db")
    paused.ledger.approve(paused.first.id, by="sam")
    with pytest.raises(AgentsException, match="different invocation"):
        paused.resume(change=lambda saved: saved.replace(": 150}", ": 15}"))
    paused.approve_all_and_work()

    assert paused.paid == [150]
