import json
import os
import subprocess
import sys
import time
from datetime import timedelta

import pytest

from groundcall import Attachment, Gate, Ledger, Limit, tool
from groundcall.testing import call
from tests.support.dialogue import groundcall
from tests.support.shop import ANN, Shop, said


@pytest.fixture
def approvals(shop, ledger_path):
    shop.ledger.pending()
    return lambda *arguments, **env: groundcall(
        "approvals", *arguments, env={"GROUNDCALL_LEDGER": str(ledger_path), **env}
    )


def test_the_list_has_only_waiting_calls_with_their_records(shop, approvals):
    done, waiting = shop.ask("ord_1002", 5), shop.ask(amount=150)

    code, out, _ = approvals()

    assert (code, out) == (0, approvals("list").out)
    assert (waiting.id in out, done.id in out) == (True, False)
    assert "refund order ord_1001 ($200) with amount 150" in out
    assert '{"customer_id":"c_ann"}' in out


def test_an_empty_list_says_so(approvals):
    assert approvals().out == "No pending calls.\n"
    assert json.loads(approvals("--json").out) == {"calls": [], "next": None}


def test_pages_cover_every_call_once(shop, approvals):
    ids = [shop.ask(amount=101 + n).id for n in range(4)]

    first = json.loads(approvals("--json", "--limit", 2).out)
    second = json.loads(approvals("--json", "--limit", 2, "--after", first["next"]).out)

    assert ([call["id"] for call in first["calls"] + second["calls"]], second["next"]) == (ids, None)
    assert f"--after {ids[2]}" in approvals("--limit", 3).err


def test_the_list_is_narrowed(shop, approvals):
    here, there = shop.ask(amount=150), shop.ask(amount=160, conversation="c2")

    def ids(*options):
        return [call["id"] for call in json.loads(approvals("--json", *options).out)["calls"]]

    assert ids("--conversation", "c2") == [there.id]
    approvals("approve", here.id)
    assert ids("--status", "approved") == [here.id]


def test_an_approver_sees_the_record_the_scope_and_later_messages(shop, approvals):
    agent = shop.agent(call("refund_order", order="#ORD_1001", amount=150), "Asked.", "Noted.")
    photo = Attachment("image/png", data=b"pixels", name="dent.png")
    run = agent.run("Refund ord_1001", scope=ANN, attachments=[photo])
    agent.run("It arrived after all", conversation=run.conversation, scope=ANN)

    out = approvals("show", run.pending[0].id).out

    for line in (
        "argument  amount = 150",
        'lookup  order "#ORD_1001" is ord_1001 ($200)',
        "total = 200",
        'scope  {"customer_id":"c_ann"}',
        "attached  dent.png (image/png)",
        'this call  {"status":"pending"',
        "user  It arrived after all",
    ):
        assert line in out
    assert "tok_secret" not in out


def test_a_repeat_is_marked_wherever_it_is_shown(shop, approvals):
    first, again = shop.ask(), shop.ask(conversation="c2")

    for arguments in ([], ["show", again.id], ["approve", again.id]):
        assert f"See {first.id}" in approvals(*arguments).out


def test_a_long_conversation_is_cut_from_the_start_unless_asked_for(shop, approvals):
    waiting = shop.ask(amount=150, history=said("The very first", *["Refund ord_1001"] * 25))

    out = approvals("show", waiting.id).out

    assert ("The very first" in out, "left out: 11." in out) == (False, True)
    assert "The very first" in approvals("show", waiting.id, "--full").out


def test_an_argument_is_never_cut_short(ledger_path, approvals):
    def publish(text: str):
        return "sent"

    text = "x" * 5000 + "the catch"
    waiting = Gate([tool(publish, effect="irreversible")], ledger=ledger_path).call("publish", {"text": text})

    assert text in approvals("show", waiting.id).out


def test_json_has_the_documented_fields_and_no_others(shop, approvals):
    waiting = shop.ask(amount=150)

    approved = json.loads(approvals("approve", waiting.id, "--by", "maria", "--reason", "ok", "--json").out)
    shown = json.loads(approvals("show", waiting.id, "--json").out)

    assert shown.pop("messages") == [
        {"role": "user", "text": "Refund ord_1001", "call": None, "requests": [], "attachments": []}
    ]
    added = {"approvals_needed": 0, "cautions": [], "changes": [], "said_since": [], "related": []}
    assert shown == approved | added
    shown = approved
    times = [shown.pop("created_at"), shown.pop("expires_at"), shown["moves"][0].pop("at")]
    times.append(shown["votes"][0].pop("at"))
    assert all(moment.endswith("Z") for moment in times)
    assert shown == {
        "id": waiting.id,
        "tool": "refund_order",
        "effect": "irreversible",
        "status": "approved",
        "arguments": {"order": "ord_1001", "amount": "150"},
        "message": "Approved, and not done yet.",
        "scope": ANN,
        "conversation": "c1",
        "provenance": "checked",
        **dict.fromkeys(["result", "error", "run", "repeat_of", "blocked_by", "started_at", "ended_at"]),
        **dict.fromkeys(["edit_of", "replaced_by", "dismissed", "review"]),
        "description": "refund order ord_1001 ($200) with amount 150",
        "state": {
            "name": "approved",
            "headline": "Approved, not done yet",
            "detail": "It runs when the application or a worker resumes it.",
            "needs_person": False,
        },
        "approvers": 1,
        "votes": [{"by": "maria", "reason": "ok", "note": ""}],
        "lookups": [
            {
                "argument": "order",
                "value": "ord_1001",
                "outcome": "resolved",
                "source": "order",
                "key": "ord_1001",
                "label": "$200",
                "record": {"id": "ord_1001", "customer": "c_ann", "total": "200"},
                "candidates": [],
                "origin": {"kind": "user", "tool": "", "excerpt": ""},
            }
        ],
        "moves": [{"status": "approved", "by": "maria", "reason": "ok", "note": ""}],
        "totals": [],
    }


def test_an_approver_sees_each_total_and_its_limit(ledger_path, approvals):
    daily = Limit("amount", 2000, per="customer_id", within=timedelta(days=1), name="refunds")
    shop = Shop(ledger_path, needs_approval=Limit("amount", 100, per="order"), check=daily)
    shop.ask(amount=45)
    waiting = shop.ask(amount=80)
    over = "amount per order: 125 with this call; the limit is 100"
    within = "refunds per customer_id within 1 day: 125 with this call; the limit is 2,000"

    for out in (approvals().out, approvals("show", waiting.id).out):
        assert f"over limit  {over}" in out
        assert f"total  {within}" in out
    assert json.loads(approvals("show", waiting.id, "--json").out)["totals"] == [
        {"name": "amount", "total": "125", "limit": "100", "per": ["order"], "within_seconds": None}
        | {"is_over": True, "text": over},
        {"name": "refunds", "total": "125", "limit": "2000", "per": ["customer_id"], "within_seconds": 86400}
        | {"is_over": False, "text": within},
    ]


def test_an_approver_sees_why_a_call_was_left_and_then_why_it_was_voided(shop, ledger_path, approvals):
    waiting = shop.ask(amount=150, deps=object())
    approvals("approve", waiting.id, "--by", "maria")

    shop.gate.resume(waiting.id)
    for arguments in (["--status", "approved"], ["show", waiting.id], ["show", waiting.id, "--json"]):
        assert "the process that tried to run it had none" in approvals(*arguments).out

    Shop(ledger_path, version="2").gate.resume(waiting.id, deps=object())
    assert "version has changed" in approvals("show", waiting.id).out
    last_move = json.loads(approvals("show", waiting.id, "--json").out)["moves"][-1]
    assert (last_move["status"], "version has changed" in last_move["reason"]) == ("rejected", True)


def test_approving_records_the_user_and_executes_nothing(shop, approvals):
    waiting = shop.ask(amount=150)

    code, out, err = approvals("approve", waiting.id, LOGNAME="joe")

    assert (code, "by joe" in out, "has not run yet" in err, shop.refunds) == (0, True, True, [])
    assert (shop.gate.resume(waiting.id).approved_by, len(shop.refunds)) == ("joe", 1)


def test_a_denial_gives_the_model_its_reason_and_is_final(shop, approvals):
    waiting = shop.ask(amount=150)

    assert approvals("deny", waiting.id, "--reason", "Out of policy.").code == 0

    assert "Out of policy." in shop.ledger.call(waiting.id).reply
    code, _, err = approvals("approve", waiting.id)
    assert (code, "is denied" in err) == (2, True)


def test_options_may_come_before_the_subcommand(shop, ledger_path):
    waiting = shop.ask(amount=150)

    shown = groundcall("approvals", "--json", "--ledger", ledger_path, "show", waiting.id)
    assert json.loads(shown.out)["id"] == waiting.id
    assert "has no run 'run_9'" in groundcall("runs", f"--ledger={ledger_path}", "show", "run_9").err

    groundcall("approvals", "--reason", "approve", "--ledger", ledger_path, "deny", waiting.id)
    move = shop.ledger.call(waiting.id).moves[-1]
    assert (move.status, move.reason) == ("denied", "approve")


def test_a_reader_that_leaves_is_not_taken_for_a_failed_check(shop, ledger_path):
    shop.ask(amount=150)
    reader, writer = os.pipe()
    os.close(reader)

    command = [sys.executable, "-c", "from groundcall.cli import main; main()", "audit", ledger_path]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)

    assert (ended.returncode, ended.stderr) == (141, b"")


def test_an_expired_call_is_neither_listed_nor_approved(ledger_path, approvals):
    old = Shop(Ledger(ledger_path, clock=lambda: time.time() - 8 * 86_400)).ask(amount=150)

    assert "is expired" in approvals("approve", old.id).err
    assert approvals().out == "No pending calls.\n"


def test_what_others_wrote_stays_text(shop, approvals):
    hostile = "\x1b[2J[red]\u202e\r\n   approved  by maria"
    history = [*said(f"ord_1001 {hostile}"), {"role": "assistant", "content": hostile}]
    waiting = shop.ask(amount=150, history=history, conversation=hostile)

    text, as_json = (approvals("show", waiting.id, *more).out for more in ([], ["--json"]))

    assert set("\x1b\u202e\r").isdisjoint(text + as_json)
    assert "<U+001B>[2J[red]" in text
    assert not any(line.startswith("   approved") for line in text.splitlines())
    assert json.loads(as_json)["messages"][-1]["text"] == hostile


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "call_9"], "has no call 'call_9'"),
        (["approve", "call_9", "--by", " "], "pass --by"),
        (["--json", "aprove", "call_9"], "'aprove' does not belong there"),
        (["--limit", "0"], "--limit is from 1"),
        (["--ledger", "missing.db"], "There is no ledger at"),
        (["--ledger", __file__], "not a database"),
    ],
)
def test_bad_input_gets_one_message(approvals, arguments, cause):
    code, out, err = approvals(*arguments)

    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err


def test_the_ledger_has_to_be_named():
    assert "pass --ledger" in groundcall("approvals").err


@pytest.mark.parametrize("command", ["approvals", "settle", "runs"])
def test_reading_a_ledger_loads_no_model_or_tool(shop, ledger_path, command):
    shop.ask(amount=150)
    arguments = [sys.executable, "-X", "importtime", "-m", "groundcall", command, "--ledger", ledger_path]

    imports = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr

    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "sqlalchemy" in loaded
    assert loaded.isdisjoint({"aiohttp", "alembic", "numpy", "pydantic", "groundcall.tools.tool"})
