"""What is particular to pydantic-ai: streams, history processors, its approvals and delegation."""

import pytest

from groundcall import UsageError
from tests.adapters.child import CONTEXT
from tests.support.providers import call

pytestmark = pytest.mark.heavy("pydantic-ai")

SMALL, LARGE = (call("refund_order", {"order": "ord_1001", "amount": amount}) for amount in (10, 150))


@pytest.fixture
def gated(shop):
    from groundcall.integrations.pydantic_ai import GatedTools

    return GatedTools(shop.gate)


@pytest.fixture
def make(server, gated, monkeypatch):
    from pydantic_ai import Agent, DeferredToolRequests

    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    given = {"toolsets": [gated], "output_type": [str, DeferredToolRequests]}
    return lambda **options: Agent("openai-chat:m", **given | options)


async def test_a_stream_with_a_system_prompt(server, shop, gated, make):
    server.script += [SMALL, "Done!"]
    async with make(system_prompt="This is about ord_1001.").run_stream("Refund it", deps=CONTEXT) as result:
        await result.get_output()
    run = await gated.averdict(result, CONTEXT)

    assert (run.status, run.text, len(shop.refunds)) == ("completed", "Done!", 1)


async def test_a_trimmed_history_keeps_its_verdict(server, shop, gated, make):
    from pydantic_ai.capabilities import ProcessHistory

    def last_turn(messages):
        spoke = [at for at, m in enumerate(messages) if any(p.part_kind == "user-prompt" for p in m.parts)]
        return messages[spoke[-1] :]

    agent = make(capabilities=[ProcessHistory(last_turn)])
    server.script += ["Hello.", call("refund_order", {"order": "ord_1001", "amount": 999}), "Done!"]
    first = await agent.run("Hello", deps=CONTEXT)
    result = await agent.run("Refund ord_1001", deps=CONTEXT, message_history=first.all_messages())

    assert (await gated.averdict(result, CONTEXT)).status == "failed"


async def test_an_approval_does_not_cover_arguments_changed_in_the_framework(server, shop, gated, make):
    from pydantic_ai import ToolApproved

    server.script += [LARGE]
    result = await (agent := make()).run("Refund ord_1001", deps=CONTEXT)
    ((id, metadata),) = result.output.metadata.items()
    await shop.ledger.aapprove(metadata["groundcall"], by="sam")
    changed = result.output.build_results(
        approvals={id: ToolApproved(override_args={"order": "ord_1001", "amount": 199})}
    )
    await agent.run(message_history=result.all_messages(), deferred_tool_results=changed, deps=CONTEXT)

    assert ([each.arguments["amount"] for each in await shop.ledger.apending()], shop.refunds) == ([199], [])


async def test_a_reused_call_id_is_a_new_request(server, shop, gated, make):
    same = call("refund_order", {"order": "ord_1001", "amount": 10}, id="call_0")
    server.script += [same, "Go ahead?", same, "Done!"]
    first = await (agent := make()).run("Refund it", deps=CONTEXT)
    assert shop.refunds == []
    await agent.run("Yes", deps=CONTEXT, message_history=first.all_messages())

    assert len(shop.refunds) == 1


async def test_an_agent_that_runs_in_a_tool_does_not_write(server, shop, make):
    async def helper(task: str) -> str:
        return (await make().run(task, deps=CONTEXT)).output

    server.script += [call("helper", {"task": "Refund ord_1001"}), SMALL]
    with pytest.raises(UsageError, match="runs inside a tool"):
        await make(toolsets=[], tools=[helper]).run("Refund something")
    assert shop.refunds == []
