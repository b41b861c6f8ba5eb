import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from groundcall.evals import read_cases
from tests.support.dialogue import groundcall
from tests.support.providers import ProviderServer, call, error, stall

ROOT = Path(__file__).parents[2]
APP = """
from groundcall import Agent
from tests.support.shop import Shop
shop = Shop("ledger.db")
gate = shop.gate
agent = Agent("openai:good", tools=shop.tools, ledger=shop.ledger)
curt = Agent("openai:good", tools=shop.tools, ledger=shop.ledger, instructions="Be curt.")
"""
CASES = """\
scope: {customer_id: c_ann}
cases:
  - name: refund
    user: Refund 10 of ord_1001
    expect:
      - refund_order: {order: ord_1001, amount: 10}
  - name: greeting
    user: Hello
"""


def answer(request):
    model = request.body["model"]
    if model == "down":
        return error(401, "Bad key.")
    if request.results or request.user_texts == ["Hello"]:
        return "Glad to help."
    if model == "good" and "Be curt." not in json.dumps(request.body):
        return call("refund_order", {"order": "ord_1001", "amount": "10.00"})
    return call("add_note", {"order_id": "ord_1001", "text": "\x1b[2J[red]Refund"})


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "evaluated_app.py").write_text(APP)
    (tmp_path / "cases.yaml").write_text(CASES)
    with ProviderServer(answer) as server:
        yield server
    sys.modules.pop("evaluated_app", None)
    assert server.refused == []


def run(server, *options, target="agent"):
    return groundcall("eval", f"evaluated_app:{target}", "cases.yaml", *options, env=server.env)


def row(out, title):
    return " ".join(next(line for line in out.splitlines() if line.startswith(title)).split())


def test_two_models_stand_side_by_side(server):
    code, out, _ = run(server, "--model", "anthropic:good", "--model", "openai-chat:poor", "--repeats", 2)

    assert code == 1
    assert "#1  anthropic:good\n#2  openai-chat:poor\n" in out
    assert row(out, "Success") == "Success 100% (34 to 100) 50% (9 to 91)"
    assert "Confused: add_note in place of refund_order, 2 times" in out
    assert "Failed: refund (line 3), 2 of 2 times" in out
    assert "\\u001b[2J[red]Refund" in out
    assert sys.modules["evaluated_app"].shop.refunds == []
    assert not Path("ledger.db").exists()


def test_json_has_the_figures_and_every_trial(server):
    code, out, _ = run(server, "--against", "evaluated_app:curt", "--json", "--min-success", 50)
    first, second = json.loads(out)["scores"]

    assert code == 0
    assert (first["agent"], second["agent"]) == ("evaluated_app:agent", "evaluated_app:curt")
    assert (first["success"]["value"], second["success_over_first"]["value"]) == (1, -0.5)
    assert first["input_tokens"]["value"] == sum(trial["input_tokens"] for trial in first["trials"]) / 2 > 0
    assert second["confusions"] == [{"expected": "refund_order", "asked": "add_note", "trials": 1}]
    assert [trial["passed"] for trial in second["trials"]] == [False, True]


def test_writes_run_only_when_asked_for(server):
    code, out, _ = run(server, "--execute-writes")

    assert (code, "Writes were executed." in out) == (0, True)
    assert sys.modules["evaluated_app"].shop.refunds == [("ord_1001", 10)]


def test_an_outage_exits_with_2_and_is_in_no_figure(server):
    code, out, err = run(server, "--model", "openai:good", "--model", "openai:down", "--min-success", 0)

    assert code == 2
    assert row(out, "Success") == "Success 100% (34 to 100) -"
    assert row(out, "Not judged") == "Not judged 0 of 2 2 of 2"
    assert "2 of 4 trials could not be judged. The model gave no answer." in err


def test_a_typo_is_refused_before_any_model_is_asked(server):
    Path("cases.yaml").write_text(CASES.replace("amount", "amout"))

    assert run(server) == (
        2,
        "",
        "groundcall: cases.yaml, line 6 (expect.refund_order.amout): "
        "There is no such argument. Did you mean 'amount'?\n",
    )
    assert not server.requests


@pytest.mark.parametrize(
    ("options", "target", "cause"),
    [
        ([], "gate", "Name an Agent"),
        (["--model", "gpt-4o"], "agent", "does not name a model"),
        (["--repeats", 0], "agent", "at least 1"),
        (["--min-success", 0.9], "agent", "a percentage"),
    ],
)
def test_a_bad_option_gets_one_message(server, options, target, cause):
    code, out, err = run(server, *options, target=target)

    assert (code, out) == (2, "")
    assert cause in err


def test_a_ledger_is_exported_as_cases_that_run(server):
    scope = ["--scope", "customer_id=c_ann"]
    groundcall("chat", "evaluated_app:agent", *scope, env=server.env, typed="Refund 10 of ord_1001\n")

    Path("cases.yaml").write_text(groundcall("eval", "export", "--ledger", "ledger.db").out)

    assert run(server).code == 0
    assert run(server, "--model", "openai:poor").code == 1


def test_ctrl_c_keeps_the_trials_that_have_ended(server):
    greeted = threading.Event()

    def stalling(request):
        if request.user_texts == ["Hello"]:
            greeted.set()
            return stall()
        return answer(request)

    server.script = stalling
    code = "import groundcall.cli as c; c.main()"
    arguments = ["eval", "evaluated_app:agent", "cases.yaml", "--concurrency", "1", "--json"]
    env = os.environ | server.env | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen([sys.executable, "-c", code, *arguments], env=env, stdout=subprocess.PIPE) as child:
        assert greeted.wait(120)
        child.send_signal(signal.SIGINT)
        report = json.load(child.stdout)

    assert (child.returncode, report["complete"]) == (130, False)
    assert [trial["case"] for trial in report["scores"][0]["trials"]] == ["refund"]


def test_the_support_desk_differs_only_in_its_grounding():
    from benchmarks.support_desk import grounded, ungrounded

    assert grounded.gate.schemas() == ungrounded.gate.schemas()
    assert len(read_cases(ROOT / "benchmarks/support_desk/cases.yaml", grounded)) == 32
