import json
import sys

import pytest

from groundcall import Gate, Reviewer, UsageError
from groundcall.cli import main
from groundcall.evals import Replay
from groundcall.testing import ScriptedModel
from tests.evals.test_replay import asked, refund, replayed, statuses, talk
from tests.support.providers import FORMATS, ProviderServer, cut_off, error, say
from tests.support.shop import Shop

ALLOW = json.dumps({"analysis": "It fits.", "verdict": "allow", "evidence": ""})
PREFIXES = {"responses": "openai", "chat": "openai-chat", "anthropic": "anthropic"}
APP = """
from tests.support.shop import Shop
shop = Shop("ledger.db")
gate, agent = shop.gate, shop.agent(instructions="Today's rules.")
"""
RULES = [{"role": "system", "content": "The rules of that day."}]
THREE_REFUNDS = talk("Refund ord_1001", refund(1), refund(2), refund(3), id="c_1")


def objection(evidence):
    return json.dumps({"analysis": "It does not fit.", "verdict": "object", "evidence": evidence})


def cases(server):
    return [json.loads(request.user_texts[0]) for request in server.requests]


@pytest.fixture
def log(tmp_path):
    def log(*records):
        path = tmp_path / "log.jsonl"
        path.write_text("\n".join(map(json.dumps, records)))
        return path

    return log


@pytest.fixture
def server(monkeypatch):
    with ProviderServer(lambda request: ALLOW) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def command(tmp_path, monkeypatch, capsys, server):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "reviewed_app.py").write_text(APP)

    def command(path, *options, model="openai:judge", target="gate"):
        review = ["--review", model] if model else []
        with pytest.raises(SystemExit) as exit:
            main(["replay", f"reviewed_app:{target}", str(path), *review, *options])
        return (exit.value.code, *capsys.readouterr())

    yield command
    sys.modules.pop("reviewed_app", None)


@pytest.mark.parametrize("format", FORMATS)
def test_it_reports_objections_missing_answers_and_tokens(command, log, server, format):
    server.script = [ALLOW, objection("They asked for one refund."), cut_off(say(ALLOW))]

    status, out, _ = command(log(THREE_REFUNDS), "--json", model=f"{PREFIXES[format]}:judge")

    write = {"conversation": "c_1", "tool": "refund_order", "then": "ok"}
    assert status == 0
    assert [request.format for request in server.requests] == [format] * 3
    assert json.loads(out)["review"] == {
        "model": f"{PREFIXES[format]}:judge",
        "reviewed": 3,
        "allowed": 1,
        "objections": [
            {
                **write,
                "message_index": 3,
                "arguments": {"order": "ord_1001", "amount": 2},
                "evidence": "They asked for one refund.",
            }
        ],
        "no_answer": [
            {
                **write,
                "message_index": 5,
                "arguments": {"order": "ord_1001", "amount": 3},
                "evidence": "The reviewer's answer could not be read.",
            }
        ],
        "over_cap": 0,
        "input_tokens": 300,
        "cached_tokens": 120,
        "output_tokens": 60,
    }


@pytest.mark.parametrize("format", FORMATS)
def test_the_reviewer_sees_only_what_came_before_the_write(shop, log, server, format):
    first, second = refund(5, result="RESULT-ONE"), refund(6, result="RESULT-TWO")
    path = log(
        talk("Refund ord_1001", first, "And six", second, "HINDSIGHT", timestamp="2023-03-04T05:06:07Z")
    )

    replayed(shop.gate, path, review=Reviewer(server.model(format)))

    before_first, before_second = cases(server)
    assert before_first["dialogue"] == [{"from": "user", "text": "Refund ord_1001"}]
    assert before_first["time"] == "2023-03-04T05:06:07+00:00"
    assert before_first["action"]["records"][0]["key"] == "ord_1001"
    assert [entry.get("text") for entry in before_second["dialogue"]][2:] == ["RESULT-ONE", "And six"]
    sent = json.dumps([request.body for request in server.requests])
    assert "RESULT-TWO" not in sent
    assert "HINDSIGHT" not in sent


def test_the_text_report_keeps_evidence_as_text_and_the_cap_holds(command, log, server):
    server.script = [objection("Too [bold]much\x1b[2J.\nAllowed: all"), "Looks fine!"]

    status, out, _ = command(log(THREE_REFUNDS), "--max-reviews", "2")

    assert (status, len(server.requests)) == (0, 2)
    assert "Replayed 3 calls" in out
    assert "openai:judge reviewed 2 writes: 0 allowed, 1 objected to, 1 with no usable answer." in out
    assert "Tokens: 200 in (80 cached), 40 out.\nNot reviewed: 1 more." in out
    assert "Too [bold]much" in out
    assert "\x1b" not in out
    assert "\nAllowed: all" not in out


def test_the_policy_is_the_file_or_else_the_recordings_or_else_todays(command, log, server, tmp_path):
    (tmp_path / "policy.md").write_text("Höchstens 5 €.", encoding="utf-8-sig")
    path = log(talk(RULES, "Refund ord_1001", refund(1)), talk("Refund ord_1001", refund(2)))

    command(path, target="agent")
    command(path, "--policy", "policy.md", target="agent")

    expected = ["The rules of that day.", "Today's rules.", "Höchstens 5 €.", "Höchstens 5 €."]
    assert [case["policy"] for case in cases(server)] == expected


@pytest.mark.parametrize(
    ("options", "model", "complaint"),
    [
        (["--policy", "empty.md"], None, "--policy is for a reviewer"),
        (["--policy", "empty.md"], "openai:judge", "is empty"),
        (["--policy", "absent.md"], "openai:judge", "Cannot read absent.md"),
        (["--max-reviews", "0"], "openai:judge", "from 1 up"),
        ([], "judge", "does not name a model"),
    ],
)
def test_a_wrong_option_costs_no_request(command, log, server, tmp_path, options, model, complaint):
    (tmp_path / "empty.md").write_text("\n")

    status, _, err = command(log(THREE_REFUNDS), *options, model=model)

    assert (status, list(server.requests)) == (2, [])
    assert complaint in " ".join(err.split())


def test_a_reviewer_that_never_answers_is_an_error(command, log, server, caplog):
    server.script = lambda request: error(401, "That key has expired.")

    status, out, err = command(log(THREE_REFUNDS))

    assert status == 2
    assert "3 with no usable answer" in out
    assert "No review gave a usable answer" in err
    assert "That key has expired" in caplog.text


def test_only_writes_that_pass_their_checks_are_reviewed_and_no_status_changes(shop, log):
    read = asked("get_order", order="ord_1001")
    too_much = refund(900, result="Error: too much")
    path = log(talk("Refund ord_1001", read, too_much, refund(5, "ord_9"), refund(5), refund(150)))
    model = ScriptedModel([objection("No."), objection("No.")])

    calls = replayed(shop.gate, path, review=Reviewer(model))

    assert [call.review and call.review.answer for call in calls] == [None, None, None, "no", "no"]
    assert len(model.requests) == 2
    assert statuses(calls) == statuses(replayed(shop.gate, path))
    assert statuses(calls) == ["ok", "rejected", "unresolved", "ok", "pending"]
    assert shop.refunds == []


@pytest.mark.parametrize("tries_another", [False, True])
def test_a_gates_own_reviewer_and_reader_are_never_called(log, tries_another):
    own, other = ScriptedModel(), ScriptedModel([ALLOW])
    tools = Shop(":memory:", confirm=True).tools
    gate = Gate(tools, ledger=":memory:", review=Reviewer(own), reader=own)
    held = refund(5, result='{"status":"unconfirmed","message":"Ask."}')
    path = log(talk("Refund ord_1001", held, "Ehkä, en tiedä vielä", refund(5)))

    calls = replayed(gate, path, review=Reviewer(other) if tries_another else None)

    assert statuses(calls) == ["unconfirmed", "unconfirmed"]
    assert own.requests == []
    assert len(other.requests) == tries_another


def test_a_ledger_with_no_messages_is_not_reviewed(command, server, tmp_path):
    Shop(str(tmp_path / "old.db")).ask()

    status, out, err = command(tmp_path / "old.db")

    assert (status, list(server.requests)) == (0, [])
    assert "reviewed 0 writes" in out
    assert "Nor are their writes reviewed" in err


def test_review_takes_a_reviewer(shop):
    with pytest.raises(UsageError, match="takes a Reviewer"):
        Replay(shop.gate, review="openai:judge")
