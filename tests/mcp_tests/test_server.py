"""The official client against our server in this process, on the current protocol and the older one."""

import asyncio
import json
import threading

import pytest
from mcp import Client, MCPError, types

from groundcall import Gate, tool
from groundcall.integrations.mcp import create_server
from tests.mcp_tests.clients import NO, YES, User, reply
from tests.support.shop import ANN, BOB, Shop

REFUND = {"order": "ord_1001", "amount": 10}
both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])


@pytest.fixture
def ledger(tmp_path):
    return tmp_path / "ledger.db"


def connect(shop, user=None, mode="auto", scope=ANN):
    return Client(create_server(shop.gate, scope=scope), elicitation_callback=user, mode=mode)


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


async def test_annotations_follow_the_effect_and_routed_tools_stay_hidden(ledger):
    shop = Shop(ledger)
    routed = tool(lambda: 1, name="place", effect="write")
    async with Client(create_server(Gate(shop.tools, routed=[routed], ledger=ledger))) as client:
        tools = {listed.name: listed for listed in (await client.list_tools()).tools}
        with pytest.raises(MCPError, match="no tool 'place'") as refused:
            await client.call_tool("place")
    hints = {
        name: (t.annotations.read_only_hint, t.annotations.destructive_hint) for name, t in tools.items()
    }
    assert hints == {
        "refund_order": (False, True),
        "add_note": (False, False),
        "get_order": (True, False),
        "list_orders": (True, False),
    }
    assert refused.value.code == types.INVALID_PARAMS
    assert tools["refund_order"].input_schema == shop.refund.parameters


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"amount": "lots"}, "invalid"),
        ({"order": "ord_9999"}, "unresolved"),
        ({"order": "ord_2001"}, "unresolved"),
        ({"order": "ord_2001", "customer_id": "c_bob", "scope": BOB}, "invalid"),
        ({"amount": 999}, "rejected"),
        ({"amount": 150}, "pending"),
    ],
)
async def test_a_stopped_call_is_an_error_and_does_nothing(ledger, change, status):
    shop = Shop(ledger)
    async with connect(shop) as client:
        assert (await reply(client, "refund_order", **REFUND | change))["status"] == status
    assert shop.refunds == []


async def test_a_write_is_recorded_as_unchecked_and_a_crash_leaks_nothing(ledger):
    shop = Shop(ledger, pay=lambda order, amount: {}["sk_secret"])
    async with connect(shop) as client:
        said = await reply(client, "refund_order", **REFUND)
    assert said["status"] == "unknown"
    assert "sk_secret" not in json.dumps(said)
    assert [(call.provenance, call.scope) for call in shop.ledger.calls()] == [("unchecked", ANN)]


@both_protocols
@pytest.mark.parametrize(
    "answer",
    [
        NO,
        types.ElicitResult(action="cancel"),
        types.ElicitResult(action="accept"),
        types.ElicitResult(action="accept", content={"confirm": False}),
    ],
)
async def test_only_a_yes_frees_a_held_call(ledger, mode, answer):
    shop, user = Shop(ledger, confirm=True), User(answer, YES)
    async with connect(shop, user, mode) as client:
        assert "did not agree" in (await reply(client, "refund_order", **REFUND))["message"]
        assert shop.refunds == []
        assert (await reply(client, "refund_order", **REFUND))["status"] == "ok"
    assert (
        user.asked == ["Please confirm: refund order ord_1001 ($200) with amount 10. Shall I go ahead?"] * 2
    )
    assert len(shop.refunds) == 1


@both_protocols
async def test_a_suggested_record_that_also_needs_confirming_is_one_question(ledger, mode):
    shop, user = Shop(ledger, confirm=True), User(YES)
    async with connect(shop, user, mode) as client:
        await reply(client, "refund_order", order="ord_1", amount=10)
        assert (await reply(client, "refund_order", **REFUND))["status"] == "ok"
    assert len(user.asked) == 1


@both_protocols
async def test_a_client_that_cannot_ask_is_refused_also_after_reconnecting(ledger, mode):
    shop = Shop(ledger)
    async with connect(shop, mode=mode) as client:
        assert len((await reply(client, "refund_order", order="ord_1", amount=10))["did_you_mean"]) == 3
    for _ in range(2):
        async with connect(shop, mode=mode) as client:
            said = await reply(client, "refund_order", **REFUND)
        assert said["status"] == "unconfirmed"
        assert "no elicitation" in said["message"]
    assert shop.refunds == []


@both_protocols
async def test_a_repeat_needs_a_yes_each_time(ledger, mode):
    shop, user = Shop(ledger, effect="write"), User(NO, YES, NO)
    statuses = []
    for _ in range(4):
        async with connect(shop, user, mode) as client:
            statuses.append((await reply(client, "refund_order", **REFUND))["status"])
    assert statuses == ["ok", "duplicate", "ok", "duplicate"]
    assert all("already done" in question for question in user.asked)
    assert len(shop.refunds) == 2


async def test_an_answer_counts_once_and_only_for_its_own_question(ledger):
    shop = Shop(ledger, effect="write", confirm=True)
    async with connect(shop, User()) as client:

        async def send(arguments, state=None):
            answers = {"confirm": YES} if state else None
            return await client.session.call_tool(
                "refund_order",
                arguments,
                input_responses=answers,
                request_state=state,
                allow_input_required=True,
            )

        first, twin = await send(REFUND), await send(REFUND)
        assert (await send(REFUND, "made up")).input_requests
        assert (await send(REFUND | {"amount": 20}, first.request_state)).input_requests
        assert shop.refunds == []
        assert not (await send(REFUND, first.request_state)).is_error
        for state in (first.request_state, twin.request_state):
            assert "already done" in (await send(REFUND, state)).input_requests["confirm"].params.message
    assert len(shop.refunds) == 1


async def test_calling_again_after_approval_executes_once(ledger, monkeypatch):
    monkeypatch.setattr("groundcall.integrations.mcp.server.POLL", 60)
    shop, large = Shop(ledger), REFUND | {"amount": 150}
    async with connect(shop) as client:
        waiting = await reply(client, "refund_order", **large)
        assert await reply(client, "refund_order", **large) == waiting
        shop.ledger.approve(waiting["call"], by="sam")
        assert (await reply(client, "refund_order", **large))["status"] == "ok"
        assert (await reply(client, "refund_order", **large))["status"] == "duplicate"
    assert len(shop.refunds) == 1


async def test_the_server_executes_its_own_approved_calls_and_no_others(ledger, monkeypatch):
    monkeypatch.setattr("groundcall.integrations.mcp.server.POLL", 0.02)
    shop = Shop(ledger)
    others = [shop.ask("ord_1002", 150).id]
    async with connect(shop, scope=BOB) as client:
        others.append((await reply(client, "refund_order", order="ord_2001", amount=150))["call"])
    async with connect(shop) as client:
        ours = (await reply(client, "refund_order", order="ord_1001", amount=150))["call"]
        for call in (*others, ours):
            shop.ledger.approve(call, by="sam")
        await until(lambda: shop.ledger.call(ours).status == "ok")
    assert shop.refunds == [("ord_1001", 150)]


@both_protocols
async def test_a_client_that_gives_up_does_not_cut_a_write_short(ledger, mode):
    started, release = threading.Event(), threading.Event()

    async def pay(order, amount):
        started.set()
        await until(release.is_set)

    shop = Shop(ledger, pay=pay)
    async with connect(shop, mode=mode) as client:
        calling = asyncio.create_task(client.call_tool("refund_order", REFUND, read_timeout_seconds=1))
        await until(started.is_set)
        await asyncio.wait([calling], timeout=1.3)
        release.set()
        await asyncio.gather(calling, return_exceptions=True)
        await until(lambda: shop.ledger.calls()[0].status != "running")
    assert shop.ledger.calls()[0].status == "ok"


@pytest.mark.parametrize("poll", [0.02, 60], ids=["by the server", "by calling again"])
async def test_a_call_that_staff_edited_runs_once_and_the_model_is_told(ledger, monkeypatch, poll):
    monkeypatch.setattr("groundcall.integrations.mcp.server.POLL", poll)
    shop, large = Shop(ledger), REFUND | {"amount": 150}
    async with connect(shop) as client:
        waiting = await reply(client, "refund_order", **large)
        edit = shop.ledger.approve(waiting["call"], by="sam", arguments={"amount": 120})
        if poll < 1:
            await until(lambda: shop.ledger.call(edit.id).status == "ok")
        for _ in range(2):
            told = await reply(client, "refund_order", **large)
            assert (told["status"], told["edited"]["arguments"]["amount"]) == ("ok", "120")
    assert shop.refunds == [("ord_1001", 120)]


async def test_the_server_tells_staff_again_after_a_failure(ledger, monkeypatch):
    monkeypatch.setattr("groundcall.integrations.mcp.server.POLL", 0.02)
    shop, tries = Shop(ledger), []
    shop.gate = Gate(
        shop.tools, ledger=ledger, on_pending=lambda call: tries.append(call.id) or len(tries) > 1
    )
    async with connect(shop) as client:
        waiting = await reply(client, "refund_order", order="ord_1001", amount=150)
        await until(lambda: len(tries) == 2)
    assert tries == [waiting["call"]] * 2
