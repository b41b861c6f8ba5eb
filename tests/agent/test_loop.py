import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from groundcall import Agent, BusyError, Context, ModelError, Run, ScopeError, UsageError, tool
from groundcall.agent import entry
from groundcall.testing import ScriptedModel, ToolCall, call
from tests.support import providers
from tests.support.shop import ANN, BOB, Shop

REFUND = call("refund_order", order="ord_1001", amount=10)


def read(function, **options):
    return tool(function, effect="read", **options)


def is_whole(messages):
    return sum(len(message.requests) for message in messages) == sum(m.role == "tool" for m in messages)


def test_reads_run_together_and_writes_in_order():
    together, order = threading.Barrier(3, timeout=10), []

    def look(n: int):
        together.wait()
        order.append("read")

    async def write(n: int):
        await asyncio.sleep(0.03 / n)
        order.append(n)

    turn = [*(call("look", n=n) for n in range(3)), call("write", n=1), call("write", n=2)]
    agent = Agent(ScriptedModel([turn, "Done."]), tools=[read(look), tool(write, effect="write")])

    assert agent.run("Go").status == "completed"
    assert order == ["read", "read", "read", 1, 2]


async def test_a_sync_tool_does_not_block_the_event_loop():
    loop = asyncio.get_running_loop()

    def needs_the_loop():
        return asyncio.run_coroutine_threadsafe(asyncio.sleep(0, "free"), loop).result(10)

    run = await Agent(ScriptedModel([call("needs_the_loop"), "Done."]), tools=[read(needs_the_loop)]).arun(
        "Go"
    )

    assert run.calls[0].result == "free"


def test_a_conversation_goes_on_in_another_agent_under_the_same_scope(shop, ledger_path):
    first = shop.agent("Hello.").run("Hi", scope=ANN)
    other = Shop(ledger_path)

    other.agent("Again.").run("Hi again", conversation=first.conversation, scope=ANN)

    assert [message.text for message in other.model.requests[0].messages] == ["Hi", "Hello.", "Hi again"]
    with pytest.raises(ScopeError):
        other.agent().run("Mine now", conversation=first.conversation, scope=BOB)


def test_deps_reach_tools_and_are_not_stored(ledger_path):
    def size(ctx: Context):
        return len(ctx.deps)

    agent = Agent(ScriptedModel([call("size"), "Done."]), tools=[read(size)], ledger=ledger_path)
    run = agent.run("Go", deps="sk_live_123")
    agent.ledger.close()

    assert run.calls[0].result == 11
    assert b"sk_live_123" not in ledger_path.read_bytes()


def test_the_turn_limit_returns_the_partial_run(shop):
    agent = shop.agent(REFUND, call("list_orders"), "Next.", max_turns=2)

    run = agent.run("Refund ord_1001", scope=ANN)

    assert (run.status, run.reason, len(run.receipts)) == ("stopped", "it reached its limit of 2 turns.", 1)
    assert run.text.startswith("Done: refund order")
    assert agent.run("Go on", conversation=run.conversation, scope=ANN).status == "completed"


def test_the_token_limit_stops_a_run():
    with providers.ProviderServer(lambda request: providers.call("ping")) as server:
        run = Agent(server.model(), tools=[read(lambda: 1, name="ping")], max_tokens=1).run("Go")

    assert (run.status, run.usage.requests) == ("stopped", 1)
    assert "tokens" in run.reason


def test_a_repeated_failing_call_stops_the_run(shop):
    run = shop.agent(*[ToolCall("get_order", '{"order": ')] * 9).run("Go", scope=ANN)

    assert (run.status, len(run.calls)) == ("stopped", 3)
    assert "repeating" in run.reason


async def forever():
    await asyncio.Event().wait()


def test_a_read_that_times_out_fails_and_a_write_is_unknown():
    tools = [read(forever, name="look", timeout=0.01), tool(forever, effect="write", timeout=0.01)]

    run = Agent(ScriptedModel([[call("look"), call("forever")], "Done!"]), tools=tools).run("Go")

    assert [call.status for call in run.calls] == ["failed", "unknown"]
    assert run.status == "needs_review"


def test_a_run_that_times_out_is_stopped():
    run = Agent(ScriptedModel([call("forever")]), tools=[read(forever)], timeout=0.05).run("Go")

    assert (run.status, run.reason) == ("stopped", "it ran out of time.")


async def test_cancelling_keeps_finished_results_and_closes_the_rest():
    started, ended = asyncio.Event(), []

    async def slow():
        started.set()
        try:
            await forever()
        finally:
            ended.append(True)

    async def quick():
        return "kept"

    model = ScriptedModel([[call("quick"), call("slow"), call("quick")], "Hello again."])
    agent = Agent(model, tools=[read(quick), read(slow)])
    task = asyncio.create_task(agent.arun("Go", conversation="c"))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task

    assert (ended, agent.ledger.runs()[0].status) == ([True], "stopped")
    assert (await agent.arun("Hello", conversation="c")).status == "completed"
    assert is_whole(model.requests[-1].messages)
    assert "kept" in model.requests[-1].messages[2].text


async def test_leaving_a_stream_cancels_the_run():
    agent = Agent(ScriptedModel([["Wait.", call("forever")]]), tools=[read(forever)])
    stream = agent.astream("Go")

    assert await anext(stream) == "Wait."
    await stream.aclose()
    assert agent.ledger.runs()[0].status == "stopped"


def test_leaving_a_blocking_stream_cancels_the_run():
    agent = Agent(ScriptedModel([["Wait.", call("forever")]]), tools=[read(forever)])
    stream = agent.stream("Go")

    assert next(stream) == "Wait."
    stream.close()
    assert agent.ledger.runs()[0].status == "stopped"


async def test_text_streams_in_pieces_over_http():
    with providers.ProviderServer(["It is a fine day for it."]) as server:
        *pieces, run = [event async for event in Agent(server.model()).astream("Hi")]

    assert isinstance(run, Run)
    assert len(pieces) > 1
    assert "".join(pieces) == run.text == "It is a fine day for it."


def test_a_model_outage_keeps_the_receipts_and_can_be_resumed(shop):
    agent = shop.agent(REFUND, ModelError("The provider is down."), "Done.")
    with pytest.raises(ModelError) as outage:
        agent.run("Refund ord_1001", scope=ANN)

    run = agent.resume(outage.value.run.id)

    assert (outage.value.run.status, len(outage.value.run.receipts)) == ("stopped", 1)
    assert (run.status, run.text, len(shop.refunds)) == ("completed", "Done.", 1)


def test_a_long_result_can_be_read_in_slices():
    def more(request):
        assert [definition.name for definition in request.tools] == ["logs", "read_result"]
        return call(
            "read_result", call=json.loads(request.messages[-1].text)["truncated"]["call"], start=5000
        )

    model = ScriptedModel([call("logs"), more, call("read_result", call="call_other", start=0), "Found."])
    Agent(model, tools=[read(lambda: "x" * 5000 + "needle", name="logs")], max_result=1000).run("Go")

    replies = [message.text for message in model.requests[-1].messages if message.role == "tool"]
    assert ["needle" in reply for reply in replies] == [False, True, False]
    assert "no such call" in replies[2]


def test_a_redelivered_request_gets_its_first_run(shop):
    agent = shop.agent(REFUND, "Done.")

    first, second = (agent.run("Refund ord_1001", scope=ANN, request_id="r1") for _ in range(2))

    assert (second.id, second.status, second.text) == (first.id, "completed", "Done.")
    assert len(second.receipts) == len(shop.refunds) == 1
    with pytest.raises(UsageError, match="different request"):
        agent.run("Refund ord_1002", scope=ANN, request_id="r1")


def test_one_run_at_a_time_in_a_conversation(monkeypatch):
    monkeypatch.setattr(entry, "CONVERSATION_WAIT", 0.05)
    inside, leave = threading.Event(), threading.Event()
    wait = read(lambda: inside.set() or leave.wait(10), name="wait")
    agent = Agent(ScriptedModel([call("wait"), "First."]), tools=[wait])

    with ThreadPoolExecutor() as pool:
        first = pool.submit(agent.run, "One", conversation="c")
        inside.wait(10)
        with pytest.raises(BusyError):
            agent.run("Two", conversation="c")
        assert agent.resume(agent.ledger.runs()[0].id).status == "running"
        leave.set()

    assert first.result().text == "First."


@pytest.mark.parametrize(
    ("prompt", "options", "cause"),
    [
        (" ", {}, "empty"),
        ("x" * 10_000_001, {}, "over 10,000,000"),
        ("Hi", {"scope": {"db": object()}}, "deps="),
        ("Hi", {"conversation": ""}, "1 to 500"),
        ("Hi", {"converstion": "c"}, "no option"),
        ("Hi", {"attachments": ["photo.png"]}, "Attachment"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_to_a_run_names_its_cause(shop, prompt, options, cause):
    with pytest.raises(UsageError, match=cause):
        shop.agent().run(prompt, **options)


@pytest.mark.parametrize(("seconds", "seen"), [(3600, [0, 2]), (0, [1, 2])])
def test_reads_reach_the_ledger_with_a_write_or_after_a_while(shop, monkeypatch, seconds, seen):
    monkeypatch.setattr("groundcall.agent.loop.SAVE_EVERY", seconds)
    counts = []

    def after_counting(turn):
        return lambda request: counts.append(len(shop.ledger.calls())) or turn

    turns = call("list_orders"), after_counting(REFUND), after_counting(call("list_orders")), "Done."
    shop.agent(*turns).run("Refund ord_1001", scope=ANN)

    assert (counts, len(shop.ledger.calls())) == (seen, 3)


@pytest.mark.parametrize(
    ("turn", "status", "refunds"),
    [
        (REFUND, "completed", 2),
        (call("refund_order", order="ord_9", amount=5), "needs_input", 1),
        ("Hi.", "completed", 0),
    ],
)
def test_a_new_conversation_in_a_ledger_that_is_in_use_is_recorded_whole(shop, turn, status, refunds):
    other = call("refund_order", order="ord_1002", amount=5)
    shop.ledger.runs()
    agent = shop.agent(*([turn] if turn == "Hi." else [turn, "Done."]), other, "Done.")

    run = agent.run("Refund ord_1001", scope=ANN)
    stored = shop.ledger.run(run.id)
    agent.run("The second one" if refunds < 2 else "And ord_1002", conversation=run.conversation, scope=ANN)

    assert (run.status, stored.status, stored.calls) == (status, status, run.calls)
    assert shop.ledger.messages(run.conversation)[0].text == "Refund ord_1001"
    assert len(shop.refunds) == refunds
