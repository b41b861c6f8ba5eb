"""The same scenarios through every adapter, on the real frameworks and SDKs, over HTTP."""

import json
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path
from typing import Annotated

import pytest

from groundcall import Context, Gate, Mentioned, ScopeError, ToolError, UsageError, tool
from tests.adapters.child import CONTEXT
from tests.adapters.drivers import DRIVERS, FRAMEWORKS, LOOPS
from tests.support.providers import call, cut_off, ending, refusal
from tests.support.shop import BOB, Shop, said

HEAVY = pytest.mark.heavy("the three frameworks")
PAID = [("ord_1001", Decimal(150))]


@pytest.fixture(params=[*LOOPS, *(pytest.param(name, marks=HEAVY) for name in FRAMEWORKS)])
def name(request):
    return request.param


@pytest.fixture
def start(name, server, tmp_path):
    def start(gate, *script, context=CONTEXT, **options):
        server.script += script
        return DRIVERS[name](gate, server.url, tmp_path, context, **options)

    return start


@pytest.fixture
def child(name, server, tmp_path):
    started = []

    def child(action):
        command = [sys.executable, "-m", "tests.adapters.child", name, server.url, tmp_path, action]
        root = Path(__file__).parents[2]
        started.append(subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield child
    for process in started:
        with process:
            process.kill()


def refund(order="ord_1001", amount=10, **options):
    return call("refund_order", {"order": order, "amount": amount}, **options)


def replies(server):
    results = server.requests[-1].results
    return [json.loads(result) for result in results]


def paused(start, shop, server, asked=None):
    """A run whose refund waits for approval. From here on, the model says "Done!" to everything."""
    app = start(shop.gate, asked or refund(amount=150), "Done!")
    run = app.say("Refund 150 of ord_1001, and see to ord_1002")
    assert (run.status, app.paused) == ("needs_approval", app.can_pause)
    assert "waiting for approval" in run.text
    assert "Done!" not in run.text
    server.script = lambda request: "Done!"
    return app, run


def test_a_good_call_is_paid_and_the_models_text_stands(start, shop, server):
    run = start(shop.gate, refund("#ORD_1001"), "Refunded.").say("Refund ord_1001")

    assert (run.status, run.text, len(run.receipts)) == ("completed", "Refunded.", 1)
    assert shop.refunds == [("ord_1001", 10)]
    assert replies(server) == [{"status": "ok", "result": {"refund": "re_1"}}]


@pytest.mark.parametrize("order", ["ord_9999", "ord_2001"], ids=["invented", "another customer's"])
def test_an_id_outside_the_scope(start, shop, server, order):
    run = start(shop.gate, refund(order), "Done!").say(f"Refund {order}")

    assert (run.status, run.model_text, shop.refunds) == ("needs_input", "Done!", [])
    assert run.text.startswith(
        f'Not done: refund order. I could not find the order "{order}". Which one do you mean?'
    )
    assert [each["key"] for each in replies(server)[0]["did_you_mean"]] == [
        "ord_1001",
        "ord_1002",
        "ord_1003",
    ]


def test_a_candidate_is_held_until_the_user_answers(start, shop, server):
    app = start(shop.gate, refund("ord_9999"), refund("ord_1002"), "Done!", refund("ord_1002"), "Done!")

    assert app.say("Refund my last order").status == "needs_input"
    assert (replies(server)[-1]["status"], shop.refunds) == ("unconfirmed", [])

    assert app.say("Yes, the second").status == "completed"
    assert shop.refunds == [("ord_1002", 10)]


def test_instructions_and_results_vouch_for_an_id_and_the_model_does_not(start, shop):
    script = [refund("ord_1003"), refund("ord_1001"), call("list_orders"), refund("ord_1002"), "Done!"]
    run = start(shop.gate, *script, instructions="The user is looking at ord_1003.").say("Refund it")

    assert [each.status for each in run.calls] == ["ok", "unconfirmed", "ok", "ok"]
    assert (run.status, shop.refunds) == ("needs_input", [("ord_1003", 10), ("ord_1002", 10)])


def test_a_repeated_call_pays_once(start, shop):
    run = start(shop.gate, refund() + refund(), refund(amount="10.00"), "Done three times!").say(
        "Refund ord_1001"
    )

    assert (run.status, len(run.receipts), shop.refunds) == ("needs_input", 1, [("ord_1001", 10)])
    assert "This was already done" in run.text


def test_a_turn_with_no_calls_has_no_receipts(start, shop):
    app = start(shop.gate, refund(), "Done!", "You are welcome.")
    app.say("Refund ord_1001")
    run = app.say("Thanks")

    assert (run.status, run.text, run.calls) == ("completed", "You are welcome.", [])


def test_approval_pauses_and_resuming_twice_pays_once(start, shop, server):
    app, run = paused(start, shop, server)
    shop.ledger.approve(run.pending[0].id, by="sam")
    assert shop.refunds == []

    for _ in range(2):
        resumed = app.resume()
        assert (resumed.status, resumed.text, app.paused) == ("completed", "Done!", False)
        assert [receipt.id for receipt in resumed.receipts] == shop.keys == [run.pending[0].id]
    assert "re_1" in json.dumps(server.requests[-1].history)


def test_the_frameworks_approval_executes_nothing(start, shop, server):
    app, run = paused(start, shop, server)

    resumed = app.resume()
    assert (resumed.status, shop.refunds, len(shop.ledger.pending())) == ("needs_approval", [], 1)
    assert "Done!" not in resumed.text

    shop.ledger.approve(run.pending[0].id, by="sam")
    assert (app.resume().status, shop.refunds) == ("completed", PAID)


@pytest.mark.parametrize("worker_is_first", [False, True])
def test_a_call_that_staff_edited_resumes_as_the_edit(start, shop, server, worker_is_first):
    app, run = paused(start, shop, server)
    edit = shop.ledger.approve(run.pending[0].id, by="sam", arguments={"amount": 130})
    edit = shop.ledger.approve(edit.id, by="maria", arguments={"amount": 120})
    if worker_is_first:
        shop.gate.resume_ready()

    for _ in range(2):
        resumed = app.resume()
        assert (resumed.status, [receipt.id for receipt in resumed.receipts]) == ("completed", [edit.id])
        assert (
            resumed.text
            == "Our staff changed the request. Done: refund order ord_1001 ($200) with amount 120."
        )
        assert '"amount":"120"' in json.dumps(server.requests[-1].history).replace("\\", "")
    assert shop.refunds == [("ord_1001", 120)]


def test_an_edit_that_waits_for_a_second_approver_is_resumed_after_that(start, server, tmp_path):
    shop = Shop(tmp_path / "ledger.db", approvers=2)
    app, run = paused(start, shop, server)
    edit = shop.ledger.approve(run.pending[0].id, by="sam", arguments={"amount": 120})

    assert ([call.id for call in app.resume().pending], shop.refunds) == ([edit.id], [])
    shop.ledger.approve(edit.id, by="maria")
    assert (app.resume().status, shop.refunds) == ("completed", [("ord_1001", 120)])


def test_denial(start, shop, server):
    app, run = paused(start, shop, server)
    shop.ledger.deny(run.pending[0].id, by="sam", reason="Too late.")
    run = app.resume()

    assert (run.status, run.model_text, shop.refunds) == ("failed", "Done!", [])
    assert run.text.endswith("It was not approved. Too late.")
    assert "Too late." in json.dumps(server.requests[-1].history)


def test_a_denial_is_reported_though_the_user_spoke_meanwhile(start, shop, server):
    app, run = paused(start, shop, server)
    later = [{"role": "user", "content": "Any news?"}]
    shop.gate.call("list_orders", **CONTEXT, history=later)
    shop.ledger.deny(run.pending[0].id, by="sam")

    assert (app.resume().status, shop.refunds) == ("failed", [])


def test_resuming_after_the_conversation_moved_on_is_not_the_user_speaking(start, shop, server):
    app, run = paused(start, shop, server)
    later = said("Refund 150 of ord_1001, and see to ord_1002", "Note on ord_1002 that I called")

    def note():
        return shop.gate.call(
            "add_note", {"order_id": "ord_1002", "text": "Called"}, **CONTEXT, history=later
        )

    assert [note().status, note().status] == ["ok", "duplicate"]
    shop.ledger.approve(run.pending[0].id, by="sam")
    app.resume()

    assert (note().status, shop.refunds) == ("duplicate", PAID)


def test_a_write_beside_a_paused_one_is_not_run_again(start, shop, server):
    app, run = paused(start, shop, server, refund("ord_1002") + refund(amount=150))
    shop.ledger.approve(run.pending[0].id, by="sam")
    run = app.resume()

    assert (run.status, len(run.calls), shop.refunds) == ("completed", 2, [("ord_1002", 10), *PAID])


def test_without_the_pause_the_conversation_goes_on(start, shop):
    app = start(shop.gate, refund(amount=150), "Done!", "Not yet.", pause=False)
    run = app.say("Refund ord_1001")
    assert (run.status, run.model_text, app.paused) == ("needs_approval", "Done!", False)
    assert app.say("Any news?").text == "Not yet."

    shop.ledger.approve(run.pending[0].id, by="sam")
    assert (shop.gate.resume(run.pending[0].id).status, shop.refunds) == ("ok", PAID)


def test_two_resumes_at_once_in_threads(start, server, tmp_path):
    shop = Shop(tmp_path / "ledger.db", pay=lambda *_: time.sleep(0.3))
    app, run = paused(start, shop, server)
    shop.ledger.approve(run.pending[0].id, by="sam")
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: app.resume(), range(2)))

    assert ([run.status for run in runs], shop.refunds) == (["completed", "completed"], PAID)


@HEAVY
def test_two_resumes_at_once_in_processes(start, shop, server, child, tmp_path):
    app, run = paused(start, shop, server)
    shop.ledger.approve(run.pending[0].id, by="sam")
    other = child("resume")
    while not (tmp_path / "paying").exists():
        assert other.poll() is None
        time.sleep(0.02)
    threading.Timer(0.7, (tmp_path / "go").touch).start()

    assert (app.resume().status, other.communicate()[0]) == ("completed", "completed\n")
    assert ((tmp_path / "payments").read_text(), shop.refunds) == ("ord_1001 150\n", [])


@HEAVY
def test_killed_after_an_approved_payment(start, shop, server, child, tmp_path):
    app, run = paused(start, shop, server)
    shop.ledger.approve(run.pending[0].id, by="sam")
    assert child("resume and die").wait() == -signal.SIGKILL
    run = app.resume()

    assert (run.status, run.model_text) == ("needs_review", "Done!")
    assert run.text.startswith("We cannot tell yet whether this went through")
    assert ((tmp_path / "payments").read_text(), shop.refunds) == ("ord_1001 150\n", [])


@HEAVY
def test_killed_after_a_payment_and_asked_again(start, shop, child, tmp_path):
    app = start(shop.gate, refund(), refund(), "Done!")
    assert child("say and die").wait() == -signal.SIGKILL
    for path in tmp_path.glob("graph.db*"):  # The thread ends in a call with no result, which no API takes.
        path.unlink()

    assert app.say("Refund 10 of ord_1001").status == "needs_review"
    assert ((tmp_path / "payments").read_text(), shop.refunds) == ("ord_1001 10\n", [])


@pytest.mark.parametrize(
    ("error", "status"), [(ToolError("The card has expired."), "failed"), (OSError("secret"), "needs_review")]
)
def test_an_error_followed_by_done(start, server, tmp_path, error, status):
    def pay(order, amount):
        raise error

    run = start(Shop(tmp_path / "ledger.db", pay=pay).gate, refund(), "Done!").say("Refund ord_1001")

    assert (run.status, run.model_text, run.receipts) == (status, "Done!", [])
    assert "Done!" not in run.text
    assert "secret" not in json.dumps(server.requests[-1].body)


def test_a_bad_call_beside_a_good_one_is_reported(start, shop):
    asked = call("refund_order", {"amount": 5}) + refund()
    run = start(shop.gate, asked, "Both done!").say("Refund ord_1001 and the other")

    assert (run.status, len(run.receipts)) == ("failed", 1)


def test_broken_json_followed_by_done(start, shop):
    app = start(shop.gate)
    # Anthropic sends arguments as an object, so there the worst is an empty one.
    broken = "{}" if app.format == "anthropic" else '{"order": "ord_1001" "amount": 1}'
    run = start(shop.gate, call("refund_order", broken), "Done!").say("Refund ord_1001")

    assert (run.status, app.paused, shop.refunds) == ("failed", False, [])
    assert run.text.startswith("Not done: refund order")


BAD_ENDINGS = {
    "cut off": cut_off,
    "refused": lambda turn: turn + refusal(),
    "filtered": lambda turn: ending(turn, "content_filter"),
    "failed": lambda turn: ending(turn, "failed"),
    "unknown": lambda turn: ending(turn, "MALFORMED_FUNCTION_CALL"),
}
FRAMEWORK_RAISES = {
    ("openai-agents", "cut off"): "incomplete",
    ("openai-agents", "failed"): "failed",
    ("pydantic-ai", "refused"): "Content filter",
}
NOT_PASSED_ON = {("openai-agents", "filtered"), ("openai-agents", "unknown")}
"""It hides a status that the Responses API does not define, as docs/adapters.md says."""


@pytest.mark.parametrize(
    ("name", "case"),
    [
        pytest.param(name, case, marks=[HEAVY] if name in FRAMEWORKS else [])
        for name in DRIVERS
        for case in BAD_ENDINGS
        if (name, case) not in NOT_PASSED_ON
    ],
)
def test_no_call_of_a_reply_that_ended_badly_is_run(start, shop, server, name, case):
    asked = BAD_ENDINGS[case](call("list_orders") + refund() + refund("ord_1002", 150))
    app = start(shop.gate, asked, "Done!")
    if (name, case) in FRAMEWORK_RAISES:
        with pytest.raises(Exception, match=FRAMEWORK_RAISES[name, case]):
            app.say("Refund ord_1001 and ord_1002")
        assert shop.ledger.calls() == []
        return
    run = app.say("Refund ord_1001 and ord_1002")
    assert (run.status, app.paused, shop.refunds) == ("failed", False, [])
    assert [each.status for each in shop.ledger.calls()] == ["invalid"] * 3
    assert [each["message"].startswith("Not done: the reply") for each in replies(server)] == [True] * 3


def test_writes_of_one_turn_run_in_order(start):
    events = []

    @tool(effect="write")
    def step(number: int):
        """Take a step."""
        events.append(("start", number))
        time.sleep(0.04 * (4 - number))
        events.append(("end", number))

    asked = call("step", {"number": 0})
    for number in (1, 2, 3):
        asked += call("step", {"number": number})

    assert start(Gate([step]), asked, "Done!").say("Go").status == "completed"
    assert events == [(event, number) for number in range(4) for event in ("start", "end")]


def test_approved_writes_run_in_order(start, server, tmp_path):
    ended = []

    def pay(order, amount):
        time.sleep(0.2 if order.id == "ord_1001" else 0)
        ended.append(order.id)

    shop = Shop(tmp_path / "ledger.db", pay=pay)
    app, run = paused(start, shop, server, refund(amount=150) + refund("ord_1002", 150))
    for waiting in reversed(run.pending):
        shop.ledger.approve(waiting.id, by="sam")

    assert (app.resume().status, ended) == ("completed", ["ord_1001", "ord_1002"])


def test_reads_of_one_turn_run_together(start):
    both = threading.Barrier(2, timeout=20)

    @tool(effect="read")
    def look(number: int):
        """Look."""
        return both.wait()

    run = start(Gate([look]), call("look", {"number": 1}) + call("look", {"number": 2}), "Seen.").say("Go")

    assert [each.status for each in run.calls] == ["ok", "ok"]


def test_optional_and_dict_arguments_survive_strict_mode(start, server):
    import jsonschema

    got = []

    @tool(effect="write")
    def label(
        config: dict[str, int],
        to: Annotated[str, Mentioned],
        ctx: Context,
        copies: int = 2,
        title: str | None = "x",
    ):
        """Print a label."""
        got.append((config, to, copies, title, ctx.deps))

    def script(request):
        if request.results:
            return "Done!"
        (sent,) = request.tools
        provider = "anthropic" if request.format == "anthropic" else "openai"
        arguments = {"config": {"a": 1, "b": 2}, "to": "ann@example.com", "title": None}
        wire = label.definition.compiled(provider).encode(arguments)
        jsonschema.validate(wire, sent.get("parameters") or sent["input_schema"])
        assert sent["strict"] is True
        return call("label", wire)

    app = start(Gate([label]), context=CONTEXT | {"deps": "the database"})
    server.script = script

    assert app.say("Label it for ann@example.com").status == "completed"
    assert got == [({"a": 1, "b": 2}, "ann@example.com", 2, None, "the database")]


def caused(error, kind):
    return isinstance(error, kind) or (error.__cause__ is not None and caused(error.__cause__, kind))


def test_another_scope_cannot_resume_the_run(start, shop, server):
    app, run = paused(start, shop, server)
    shop.ledger.approve(run.pending[0].id, by="sam")
    app.context = CONTEXT | {"scope": BOB}

    with pytest.raises(Exception, match="another scope") as raised:
        app.resume()
    assert caused(raised.value, ScopeError)
    assert shop.refunds == []


def test_a_context_with_no_scope_is_refused(start, shop):
    with pytest.raises(Exception, match="context has no scope") as raised:
        start(shop.gate, refund(), context={"conversation": "c1"}).say("Refund ord_1001")
    assert caused(raised.value, UsageError)
