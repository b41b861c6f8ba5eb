import asyncio
import json
from datetime import UTC, datetime
from typing import Annotated

import pytest
from pydantic import BaseModel

from groundcall import Agent, Context, Gate, Ledger, Source, Tool, UsageError, tool
from groundcall.audit import read_logs
from groundcall.evals import Replay
from groundcall.testing import ScriptedModel, call
from tests.support.shop import ANN, BOB, Order, Shop, orders, said


def asked(name, result="done", /, **arguments):
    request = {"id": "1", "function": {"name": name, "arguments": json.dumps(arguments)}}
    answer = {"role": "tool", "tool_call_id": "1", "content": result}
    return [{"role": "assistant", "tool_calls": [request]}, *([answer] if result is not None else [])]


def refund(amount, order="ord_1001", result="done"):
    return asked("refund_order", result, order=order, amount=amount)


def talk(*parts, **fields):
    messages = [message for part in parts for message in (said(part) if isinstance(part, str) else part)]
    return {"scope": ANN, "messages": messages, **fields}


def replayed(gate, path, **options):
    replay = Replay(gate, **options)
    return [one for conversation in read_logs([path]) for one in replay.calls(conversation)]


def statuses(calls):
    return [one.status for one in calls]


@pytest.fixture
def log(tmp_path):
    def log(*records):
        path = tmp_path / "log.jsonl"
        path.write_text("".join(f"{json.dumps(record)}\n" for record in records))
        return path

    return log


def test_every_step_of_the_gate_judges_a_recorded_call(shop, log):
    path = log(
        talk(
            "Refund ord_1001",
            refund(-1),
            refund(5, "ord_2001"),
            refund(5, "ord_1002"),
            refund(5),
            refund(5),
            refund(900, result="Error: too much"),
            refund(150),
            asked("delete_all"),
            id="c7",
        )
    )

    calls = replayed(shop.gate, path)

    assert statuses(calls) == [
        *("invalid", "unresolved", "unconfirmed", "ok", "duplicate", "rejected", "pending", "invalid")
    ]
    assert [(one.conversation, one.message_index, one.then) for one in calls[4:6]] == [
        ("c7", 9, "ok"),
        ("c7", 11, "failed"),
    ]
    assert calls[5].message == "That is more than the order's total."


def test_nothing_is_executed_and_the_ledger_is_never_opened(ledger_path, log):
    ran = []
    shop = Shop(ledger_path, verify=lambda: ran.append("verify"), reconcile=lambda: ran.append("reconcile"))
    peek = tool(lambda: ran.append("read"), name="peek", effect="read")
    gate = Gate([shop.refund, peek], ledger=ledger_path, on_pending=ran.append)

    calls = replayed(gate, log(talk("Refund ord_1001", asked("peek"), refund(5), refund(150))))

    assert statuses(calls) == ["ok", "ok", "pending"]
    assert (ran, shop.refunds, ledger_path.exists()) == ([], [], False)
    shop.ask()
    assert (ran, shop.refunds) == (["verify"], [("ord_1001", 10)])


def test_totals_count_what_happened_even_if_it_would_now_be_stopped(shop, log):
    path = log(talk("ord_1001", refund(90, result="Error: down"), refund(60), refund(70), refund(1)))

    assert statuses(replayed(shop.gate, path)) == ["ok", "ok", "pending", "pending"]


def test_totals_run_across_conversations_unless_they_are_taken_separately(shop, log):
    path = log(talk("ord_1001", refund(60)), talk("ord_1001", refund(70)))

    assert statuses(replayed(shop.gate, path)) == ["ok", "pending"]
    assert statuses(replayed(shop.gate, path, separately=True)) == ["ok", "ok"]


def test_a_receipt_has_the_recorded_result(ledger_path, log):
    seen = []
    shop = Shop(ledger_path, check=lambda order, ctx: seen.extend(r.result for r in ctx.receipts(order)))
    reply = '{"status":"ok","result":{"refund":"re_1"}}'

    replayed(shop.gate, log(talk("ord_1001", refund(1, result=reply), refund(2))))

    assert seen == [{"refund": "re_1"}]


def test_a_call_that_never_ran_is_not_repeated_by_a_later_one(shop, log):
    held = '{"status":"unconfirmed","message":"Ask first."}'

    calls = replayed(shop.gate, log(talk("ord_1001", refund(5, result=held), "Yes", refund(5))))

    assert [(one.then, one.status) for one in calls] == [("stopped", "ok"), ("ok", "ok")]


def test_a_question_that_nobody_was_shown_is_not_answered(shop, log):
    failed, held = "Error: down", '{"status":"unconfirmed","message":"Ask first."}'

    def after(result):
        return statuses(
            replayed(shop.gate, log(talk("Refund it", refund(5, result=result), "Yes", refund(5))))
        )

    assert after(failed) == ["unconfirmed", "unconfirmed"]
    assert after(held) == ["unconfirmed", "ok"]


def test_a_later_message_or_a_calls_own_result_does_not_vouch_for_it(shop, log):
    path = log(talk("Refund it", refund(5, result="ord_1001 refunded"), "Thanks for ord_1001"))

    assert statuses(replayed(shop.gate, path)) == ["unconfirmed"]
    assert statuses(replayed(shop.gate, path, instructions="The page shows ord_1001.")) == ["ok"]


def test_the_scope_comes_from_an_option_the_record_or_its_fields(shop, log):
    records = [{"scope": None}, {"scope": ANN}, {"scope": BOB, "customer_id": "c_ann"}]
    path = log(*(talk("ord_1001", refund(n), **fields) for n, fields in enumerate(records, 1)))

    assert statuses(replayed(shop.gate, path, scope=BOB, scope_from=["customer_id"])) == [
        *("unresolved", "ok", "ok")
    ]
    unscoped = replayed(shop.gate, path)[0]
    assert (unscoped.error, unscoped.stopped) == ("KeyError", False)


@tool(effect="read")
def log_in(name: str, ctx: Context):
    ctx.bind(customer_id=name)
    return {"customer": {"id": name}}


@pytest.mark.parametrize("binding", ["log_in.result.customer.id", "log_*.arguments.name"])
def test_the_first_login_that_succeeded_binds_the_scope(shop, log, binding):
    def login(name):
        return asked("log_in", json.dumps({"customer": {"id": name}}), name=name)

    failed = asked("log_in", "Error: who?", name="c_bob")
    parts = ["ord_1001, ord_2001", failed, login("c_ann"), refund(1), login("c_bob"), refund(1, "ord_2001")]
    gate = Gate([log_in, shop.refund], ledger=shop.ledger)

    calls = replayed(gate, log(talk(*parts, scope=None)), bind=[f"customer_id={binding}"])

    assert statuses(one for one in calls if one.write) == ["ok", "unresolved"]


@pytest.mark.parametrize("binding", ["customer_id", "id=log_in", "id=log_in.arguments", "id=login.result"])
def test_a_binding_that_cannot_work_is_refused(binding):
    with pytest.raises(UsageError, match="binding"):
        Replay(Gate([log_in]), bind=[binding])


def test_the_clock_is_the_records_or_else_the_one_given(ledger_path, log):
    seen = []
    shop = Shop(ledger_path, check=lambda ctx: seen.append(ctx.now.year))
    times = [{"timestamp": "2020-03-01T10:00:00"}, {"created_at": 1_615_000_000}, {"timestamp": "soon"}]
    path = log(*(talk("ord_1001", refund(5), **time) for time in times))

    calls = replayed(shop.gate, path, now=datetime(2022, 1, 1, tzinfo=UTC))

    assert seen == [2020, 2021, 2022]
    assert statuses(calls) == ["ok"] * 3


def test_the_loop_can_bring_deps_up_to_date_between_calls(ledger_path, log):
    shop = Shop(ledger_path, check=lambda order, ctx: order.id not in ctx.deps)
    [conversation] = read_logs([log(talk("ord_1001", refund(1), refund(2)))])
    refunded, found = set(), []

    for one in Replay(shop.gate).calls(conversation, deps=refunded):
        refunded.add(one.arguments["order"])
        found.append(one.status)

    assert found == ["ok", "rejected"]


def test_the_async_twin_takes_parallel_calls_and_one_with_no_answer(shop, log):
    uses = [
        {"type": "tool_use", "id": order, "name": "refund_order", "input": {"order": order, "amount": 1}}
        for order in ("ord_1001", "ord_9")
    ]
    result = {"type": "tool_result", "tool_use_id": "ord_9", "content": "no", "is_error": True}
    turn = [{"role": "assistant", "content": uses}, {"role": "user", "content": [result]}]
    [conversation] = read_logs([log(talk("ord_1001", turn))])

    async def collect():
        return [(one.then, one.status) async for one in Replay(shop.gate).acalls(conversation)]

    assert asyncio.run(collect()) == [("unanswered", "ok"), ("failed", "unresolved")]


def test_an_agents_ledger_replays_as_it_went_until_a_rule_changes(shop, ledger_path):
    large = call("refund_order", order="ord_1001", amount=150)
    agent = shop.agent(call("refund_order", order="ord_9", amount=150), "Which?", large, large, "Wait.")
    run = agent.run("Refund my order", scope=ANN)
    run = agent.run("The first", conversation=run.conversation, scope=ANN)
    shop.ledger.approve(run.pending[0].id, by="sam")
    shop.model.turns.append("Done.")
    agent.resume(run.id)
    stricter = Shop(ledger_path, check=lambda amount: amount < 100)

    before = [(one.then, one.status) for one in replayed(shop.gate, ledger_path)]

    assert before == [("stopped", "unresolved"), ("ok", "ok")]
    assert statuses(replayed(stricter.gate, ledger_path)) == ["unresolved", "rejected"]
    assert len(Ledger(ledger_path).calls()) == 2


def test_a_ledger_knows_the_scope_before_and_after_a_login(ledger_path):
    seen = []
    peek = tool(lambda: 1, name="peek", effect="read", check=lambda ctx: seen.append(dict(ctx.scope)))
    model = ScriptedModel([call(peek), call(log_in, name="c_ann"), call(peek), "Hello."])
    agent = Agent(model, tools=[peek, log_in], ledger=ledger_path)
    agent.run("I am Ann")
    seen.clear()

    replayed(agent.gate, ledger_path)

    assert seen == [{}, ANN]


def test_a_routed_call_is_replayed(ledger_path):
    class Close(BaseModel):
        order: str

    def close(order: Annotated[Order, orders]): ...

    def agent(**options):
        routes = {Close: tool(close, effect="write", **options)}
        return Agent(
            ScriptedModel([Close(order="ord_1001")]), output=Close, routes=routes, ledger=ledger_path
        )

    agent().run("Close ord_1001", scope=ANN)

    assert statuses(replayed(agent().gate, ledger_path)) == ["ok"]
    assert statuses(replayed(agent(check=lambda: False).gate, ledger_path)) == ["rejected"]


def test_a_ledger_with_no_history_keeps_its_holds_as_they_were(ledger_path):
    shop = Shop(ledger_path, confirm=True)
    shop.ask("ord_1002", history=said("Refund it"))
    shop.gate.confirm(shop.ask(history=said("Refund it", "No, ord_1001")).id)
    shop.ask(history=said("Refund it", "No, ord_1001"))

    assert statuses(replayed(shop.gate, ledger_path)) == ["unconfirmed", "unconfirmed", "ok"]


class Leg(BaseModel):
    number: str
    day: str


def find_flight(value: Leg):
    return {"id": f"{value.number}/{value.day}", "seats": 3}


flights = Source("flight", find=find_flight)
TRIP = {"legs": [{"number": "H1", "day": "May"}]}


def test_a_record_that_an_object_names_is_replayed_from_a_ledger(ledger_path):
    def book(legs: Annotated[list[dict], flights]): ...

    gate = Gate([tool(book, effect="write")], ledger=ledger_path)
    gate.call("book", TRIP, history=said("H1 in May"))

    assert [(one.then, one.status) for one in replayed(gate, ledger_path)] == [("ok", "ok")]


def test_ctx_record_takes_the_object_that_named_the_record():
    def seats(legs: Annotated[list[Leg], flights], ctx: Context):
        return [ctx.record(leg)["seats"] for leg in legs]

    schema = {"properties": {"legs": {"type": "array", "items": Leg.model_json_schema()}}}
    raw = Tool.from_schema("raw", "", schema, seats, effect="read", ground={"legs[]": flights})
    gate = Gate([tool(seats, effect="read"), raw])

    assert [gate.call(name, TRIP).result for name in ("seats", "raw")] == [[3], [3]]
