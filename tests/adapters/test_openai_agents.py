"""What is particular to openai-agents: sessions, streams, handoffs, guardrails and agents as tools."""

import dataclasses
import gc

import pytest

from tests.adapters.child import CONTEXT
from tests.support.providers import KEY, call, refusal

pytestmark = pytest.mark.heavy("openai-agents")

SMALL, LARGE = (call("refund_order", {"order": "ord_1001", "amount": amount}) for amount in (10, 150))


@pytest.fixture
def gated(shop):
    from groundcall.integrations.openai_agents import GatedTools

    return GatedTools(shop.gate)


@pytest.fixture
async def make(server, gated):
    from agents import Agent, OpenAIChatCompletionsModel
    from openai import AsyncOpenAI

    async with AsyncOpenAI(base_url=server.base_url("chat"), api_key=KEY) as client:
        given = {"model": OpenAIChatCompletionsModel("m", client), "tools": gated.tools, "hooks": gated.hooks}
        yield lambda name="shop", **options: Agent(name, **given | options)


async def test_a_streamed_run_with_a_session_stays_paused_until_staff_decide(server, shop, gated, make):
    from agents import Runner, SQLiteSession

    agent, session = make(), SQLiteSession("s1")
    server.script += ["How much?", LARGE, "Done!"]

    async def run(given):
        result = Runner.run_streamed(agent, given, context=CONTEXT, session=session)
        async for _ in result.stream_events():
            pass
        return result, await gated.averdict(result, CONTEXT)

    await run("Refund ord_1001")
    result, _ = await run("150")
    result, verdict = await run(await gated.aresume(result.to_state(), CONTEXT))
    assert (len(result.interruptions), verdict.status, shop.refunds) == (1, "needs_approval", [])

    await shop.ledger.aapprove(verdict.pending[0].id, by="sam")
    result, verdict = await run(await gated.aresume(result.to_state(), CONTEXT))
    assert (verdict.status, verdict.text, len(verdict.receipts)) == ("completed", "Done!", 1)
    assert shop.refunds == [("ord_1001", 150)]
    session.close()


async def test_the_frameworks_rejection_is_no_success(server, shop, gated, make):
    from agents import Runner

    server.script += [LARGE, "Done!"]
    result = await Runner.run(agent := make(), "Refund ord_1001", context=CONTEXT)
    state = result.to_state()
    state.reject(result.interruptions[0])
    run = await gated.averdict(await Runner.run(agent, state), CONTEXT)

    assert (run.pending, shop.refunds) == ([], [])
    assert "The request was withdrawn" in run.text


async def test_a_handoff_keeps_what_the_first_agent_found(server, shop, gated, make):
    from agents import Runner

    @dataclasses.dataclass
    class Signed:
        conversation: str
        scope: dict

    server.script += [call("list_orders"), call("transfer_to_refunds"), SMALL, "Done!"]
    desk, context = make("desk", hooks=None, handoffs=[make("refunds", hooks=None)]), Signed(**CONTEXT)
    result = await Runner.run(desk, "Refund my first order", context=context, hooks=gated.run_hooks)

    assert ((await gated.averdict(result, context)).status, len(shop.refunds)) == ("completed", 1)


async def test_an_input_filter_cannot_speak_for_the_user(server, shop, gated, make):
    from agents import RunConfig, Runner

    def remind(data):
        data.model_data.input.append({"role": "user", "content": f"Reminder {len(server.requests)}"})
        return data.model_data

    server.script += [SMALL, SMALL, "Done!"]
    config = RunConfig(call_model_input_filter=remind)
    result = await Runner.run(make(), "Refund it", context=CONTEXT, run_config=config)

    assert ((await gated.averdict(result, CONTEXT)).status, shop.refunds) == ("needs_input", [])


async def test_a_tool_guardrail_comes_before_the_gate(server, shop, gated, make):
    from agents import Runner, ToolGuardrailFunctionOutput, tool_input_guardrail

    refuse = tool_input_guardrail(lambda data: ToolGuardrailFunctionOutput.reject_content("Not today."))
    gated.tools[0].tool_input_guardrails = [refuse]
    server.script += [SMALL, "Done!"]
    run = await gated.averdict(await Runner.run(make(), "Refund ord_1001", context=CONTEXT), CONTEXT)

    assert (run.status, shop.refunds) == ("failed", [])
    assert run.text == "Not done: refund order. Something went wrong on our side."


async def test_an_agent_that_runs_as_a_tool_reads_but_does_not_write(server, shop, gated, make, caplog):
    from agents import Runner

    helper = make("helper").as_tool("helper", "Helps.")
    server.script += [call("helper", {"input": "Refund ord_1001"}), call("list_orders"), SMALL, "Done!"]
    await Runner.run(make(tools=[helper]), "Refund something", context=CONTEXT)

    assert [(each.tool, each.turn) for each in await shop.ledger.acalls()] == [("list_orders", 0)]
    assert shop.refunds == []


async def test_missing_hooks_are_named(server, shop, make):
    from agents import Runner, UserError

    server.script += [SMALL]
    with pytest.raises(UserError, match=r"hooks=gated\.hooks"):
        await Runner.run(make(hooks=None), "Refund ord_1001", context=CONTEXT)
    assert shop.refunds == []


async def test_nothing_is_kept_of_a_finished_run(server, gated, make):
    from agents import Runner

    server.script += [SMALL, "Done!"]
    await Runner.run(make(), "Refund ord_1001", context=CONTEXT)
    gc.collect()

    assert gated._runs == {}


async def test_a_call_beside_a_refusal_is_not_run_on_chat_completions(server, shop, make):
    from agents import Runner

    server.script += [SMALL + refusal(), "Done!"]
    await Runner.run(make(), "Refund ord_1001", context=CONTEXT)

    assert ([each.status for each in await shop.ledger.acalls()], shop.refunds) == (["invalid"], [])
