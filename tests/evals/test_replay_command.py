import json
import sys

import pytest

from groundcall.cli import main
from tests.evals.test_replay import asked, refund, talk

APP = """
from tests.support.shop import Shop
shop = Shop("ledger.db")
gate, agent = shop.gate, shop.agent(instructions="The page shows ord_1002.")
frozen = {"ord_1001"}
freezing = Shop("ledger.db", check=lambda order, ctx: order.id not in ctx.deps).gate
"""
FINE = talk("Refund ord_1001", refund(5), id="fine")
GUESSED = talk("Refund my order", refund(5, "ord_1002"), id="guessed")
FAILED = talk("Refund my order", refund(5, "ord_9", "Error: no such order"), id="failed")


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "replayed_app.py").write_text(APP)

    def command(records, *options, target="gate"):
        lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
        (tmp_path / "log.jsonl").write_text("\n".join(lines))
        with pytest.raises(SystemExit) as exit:
            main(["replay", f"replayed_app:{target}", "log.jsonl", *options])
        return (exit.value.code, *capsys.readouterr())

    yield command
    sys.modules.pop("replayed_app", None)


def test_it_lists_what_would_be_stopped_and_exits_with_1(command, tmp_path):
    status, out, _ = command([FINE, GUESSED, FAILED])
    new, _, old = out.partition("Had already failed then")

    assert status == 1
    assert "Replayed 3 calls in 3 conversations, and ran none. 1 would now be stopped." in new
    assert "unconfirmed: Not done. The user has not chosen order ord_1002" in new
    assert "in guessed, message 1" in new
    assert "in failed, message 1" in old
    assert not (tmp_path / "ledger.db").exists()


def test_only_new_stops_past_the_threshold_fail_it(command):
    assert command([FINE, FAILED])[0] == 0
    assert command([GUESSED], "--max-stopped", "1")[0] == 0


def test_an_agents_instructions_count_as_a_mention(command):
    assert command([GUESSED], target="agent")[0] == 0


def test_hooks_get_the_named_deps(command):
    status, out, _ = command([FINE], "--deps", "replayed_app:frozen", target="freezing")

    assert (status, "rejected" in out) == (1, True)


def test_a_log_that_was_read_in_part_does_not_pass(command):
    assert command([FINE, "{broken"])[0] == 2
    assert command([FINE, "{broken"], "--max-bad-lines", "1")[0] == 0


def test_json_has_the_documented_fields(command):
    loosened = talk("ord_1001", refund(7, result='{"status":"rejected","message":"No."}'))
    waited = talk("ord_1003", refund(150, "ord_1003", '{"status":"pending","message":"Wait.","call":"c"}'))

    _, out, err = command([GUESSED, "{broken", FAILED, loosened, waited], "--json")
    report = json.loads(out)

    assert {name: len(value) if isinstance(value, list) else value for name, value in report.items()} == {
        "conversations": 4,
        "calls": 4,
        "newly_stopped": 1,
        "already_failed": 1,
        "newly_allowed": 1,
        "not_judged": 0,
        "bad_lines": 1,
    }
    assert report["newly_stopped"][0] | {"message": ""} == {
        "conversation": "guessed",
        "message_index": 1,
        "tool": "refund_order",
        "arguments": {"order": "ord_1002", "amount": 5},
        "write": True,
        "then": "ok",
        "status": "unconfirmed",
        "message": "",
        "error": None,
    }
    assert "line 2" in err


def test_a_missing_scope_is_named_once_and_is_no_verdict(command):
    records = [FINE | {"scope": None, "id": number} for number in range(3)]

    status, _, err = command(records)

    assert status == 2
    assert err.count("KeyError('customer_id')") == 1
    assert "--scope" in err
    assert "Traceback" not in err
    assert command(records[:1], "--scope", "customer_id=c_ann")[0] == 0


def test_a_long_list_is_summed_up_and_text_stays_text(command):
    records = [talk("Hi", asked("wipe\x1b[2J", note=f"[bold]{n}"), id=n) for n in range(25)]

    out = command(records)[1]

    assert "and 5 more" in out
    assert "\x1b" not in out
    assert "[bold]24" in command(records, "--all")[1]


@pytest.mark.parametrize(
    ("records", "options", "cause"),
    [
        ([talk("Hello")], [], "No tool call"),
        ([FINE], ["--now", "noon"], "--now takes"),
        ([FINE], ["--bind", "customer_id"], "KEY=TOOL.result"),
        ([FINE], ["--scope-from", "custmer"], "'custmer'"),
        ([FINE], ["--max-stopped=-1"], "--max-stopped"),
        ([FINE], ["absent.jsonl"], "Cannot read absent.jsonl"),
    ],
)
def test_bad_input_gets_one_message(command, records, options, cause):
    status, out, err = command(records, *options)

    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
