"""What is particular to LangChain: async runs, streams, other middleware and agents in tools."""

import pytest

from groundcall import UsageError
from tests.adapters.child import CONTEXT
from tests.support.providers import KEY, call, cut_off, ending
from tests.support.shop import Shop

pytestmark = pytest.mark.heavy("LangChain")

SMALL, LARGE = (call("refund_order", {"order": "ord_1001", "amount": amount}) for amount in (10, 150))
THREAD = {"configurable": {"thread_id": "t1"}}


@pytest.fixture
def gated(shop):
    from groundcall.integrations.langchain import GatedTools

    return GatedTools(shop.gate)


@pytest.fixture
def make(server, gated):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.memory import InMemorySaver

    def make(*before, model=None, **options):
        model = ChatOpenAI(model="m", base_url=server.base_url("chat"), api_key=KEY, **model or {})
        return create_agent(
            model, **{"middleware": [*before, gated], "checkpointer": InMemorySaver()} | options
        )

    return make


def said(text):
    return {"messages": [("user", text)]}


async def test_an_async_run_on_responses_resumes_with_no_input(server, shop, gated, make):
    agent = make(model={"use_responses_api": True}, system_prompt="This is about ord_1001.")
    server.script += [LARGE, "Done!"]
    result = await agent.ainvoke(said("Refund it"), THREAD, context=CONTEXT)
    (question,) = [each.value for each in result["__interrupt__"]]
    assert question["action"] == "refund order ord_1001 ($200) with amount 150"
    assert "__interrupt__" in await agent.ainvoke(None, THREAD, context=CONTEXT)

    await shop.ledger.aapprove(question["groundcall"], by="sam")
    run = await gated.averdict(await agent.ainvoke(None, THREAD, context=CONTEXT), CONTEXT)
    assert (run.status, run.text, shop.refunds) == ("completed", "Done!", [("ord_1001", 150)])


def test_arguments_that_a_stream_repaired_are_refused(server, shop, gated, make):
    server.script += [cut_off(call("refund_order", '{"order": "ord_1001", "amount": 1')), "Done!"]
    result = make(model={"streaming": True}).invoke(said("Refund 100 of ord_1001"), THREAD, context=CONTEXT)

    assert (gated.verdict(result, CONTEXT).status, shop.refunds) == ("failed", [])


def test_a_write_that_other_middleware_refuses_holds_up_no_other(server, shop, gated, make):
    from langchain.agents.middleware import wrap_tool_call
    from langchain_core.messages import ToolMessage

    @wrap_tool_call
    def no_notes(request, handler):
        if request.tool_call["name"] == "add_note":
            return ToolMessage("No notes.", tool_call_id=request.tool_call["id"])
        return handler(request)

    server.script += [call("add_note", {"order_id": "ord_1001", "text": "Hi"}) + SMALL, "Both done!"]
    run = gated.verdict(make(no_notes).invoke(said("Refund ord_1001"), THREAD, context=CONTEXT), CONTEXT)

    assert (run.status, [each.tool for each in run.receipts]) == ("failed", ["refund_order"])
    assert "Not done: add note." in run.text


def test_a_summary_is_not_the_user_speaking(server, shop, gated, make):
    from langchain.agents.middleware import SummarizationMiddleware
    from langchain_core.language_models import FakeListChatModel

    writer = FakeListChatModel(responses=["The user wants ord_1001 refunded."])
    agent = make(SummarizationMiddleware(writer, trigger=("messages", 3), keep=("messages", 2)))
    server.script += [SMALL, SMALL, "Done!"]
    result = agent.invoke(said("Refund it"), THREAD, context=CONTEXT)

    assert "The user wants" in result["messages"][0].text
    assert (gated.verdict(result, CONTEXT).status, shop.refunds) == ("needs_input", [])


def test_an_agent_that_runs_in_a_tool_does_not_write(server, shop, make):
    def helper(task: str) -> str:
        """Helps."""
        return make(checkpointer=None).invoke(said(task))["messages"][-1].text

    server.script += [call("helper", {"task": "Refund ord_1001"}), SMALL]
    with pytest.raises(UsageError, match="runs inside a tool"):
        make(middleware=[], tools=[helper]).invoke(said("Refund something"), THREAD, context=CONTEXT)
    assert shop.refunds == []


def test_a_tool_outside_a_graph_is_refused(gated):
    with pytest.raises(UsageError, match="needs the conversation"):
        gated.tools[0].invoke({"order": "ord_1001", "amount": 10})


def test_a_refused_write_is_reported_beside_one_that_took_two_attempts(server, tmp_path, make):
    from langchain.agents.middleware import wrap_tool_call
    from langchain_core.messages import ToolMessage

    from groundcall.integrations.langchain import GatedTools

    @wrap_tool_call
    def only_the_first(request, handler):
        if request.tool_call["args"]["order"] == "ord_1002":
            return ToolMessage("Not this one.", tool_call_id=request.tool_call["id"])
        return handler(request)

    answers = iter([{"error": "Try again."}, {"refund": "re_1"}])
    gated = GatedTools(Shop(tmp_path / "flaky.db", effect="write", pay=lambda *_: next(answers)).gate)
    server.script += [SMALL, SMALL + call("refund_order", {"order": "ord_1002", "amount": 10}), "Both done!"]
    agent = make(middleware=[only_the_first, gated])
    run = gated.verdict(agent.invoke(said("Refund ord_1001 and ord_1002"), THREAD, context=CONTEXT), CONTEXT)

    assert (run.status, len(run.receipts)) == ("failed", 1)


def test_a_reason_that_was_streamed_twice_is_still_ordinary(server, shop, make):
    server.script += [ending(SMALL, "tool_callstool_calls"), "Done!"]
    make().invoke(said("Refund ord_1001"), THREAD, context=CONTEXT)

    assert shop.refunds == [("ord_1001", 10)]


def test_two_calls_with_one_id_are_no_edit_of_each_other(server, shop, gated):
    from langchain_core.messages import AIMessage, HumanMessage
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.prebuilt import ToolNode

    orders = ["ord_1001", "ord_1002"]
    requests = [{"id": "0", "name": "refund_order", "args": {"order": id, "amount": 10}} for id in orders]
    graph = StateGraph(MessagesState).add_node("tools", ToolNode(gated.tools)).add_edge(START, "tools")
    messages = [HumanMessage("Refund ord_1001 and ord_1002"), AIMessage("", tool_calls=requests)]
    graph.compile().invoke({"messages": messages}, context=CONTEXT)

    assert sorted(order for order, _ in shop.refunds) == orders


@pytest.mark.parametrize(
    ("decision", "paid"),
    [
        ({"name": "refund_order", "args": {"order": "ord_1001", "amount": 20}}, [("ord_1001", 20)]),
        ({"name": "list_orders", "args": {}}, []),
        (None, []),
    ],
    ids=["other arguments", "another tool", "rejected"],
)
def test_a_reviewers_second_decision_withdraws_the_call_of_their_first(server, shop, make, decision, paid):
    from langchain.agents.middleware import HumanInTheLoopMiddleware
    from langgraph.types import Command

    agent = make(HumanInTheLoopMiddleware({"refund_order": True}))
    server.script += [LARGE, "Done!"]
    agent.invoke(said("Refund ord_1001"), THREAD, context=CONTEXT)
    before_review = agent.get_state(THREAD).config
    agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD, context=CONTEXT)
    shop.ledger.approve(shop.ledger.pending()[0].id, by="sam")

    fork = agent.update_state(before_review, {}, as_node="model")
    agent.invoke(None, fork, context=CONTEXT)
    second = {"type": "edit", "edited_action": decision} if decision else {"type": "reject"}
    agent.invoke(Command(resume={"decisions": [second]}), THREAD, context=CONTEXT)
    shop.gate.resume_ready()

    assert (shop.ledger.calls()[0].status, shop.refunds) == ("cancelled", paid)


def test_the_verdict_withdraws_a_rejected_call_where_no_model_is_asked_again(server, shop, gated, make):
    from langchain_core.messages import ToolMessage

    server.script += [LARGE]
    messages = make().invoke(said("Refund ord_1001"), THREAD, context=CONTEXT)["messages"]
    rejected = ToolMessage("No.", tool_call_id=messages[-1].tool_calls[0]["id"])
    run = gated.verdict({"messages": [*messages, rejected]}, CONTEXT)

    assert [each.status for each in run.calls] == ["cancelled"]
