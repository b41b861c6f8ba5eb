import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from groundcall.gate.reviewer import INSTRUCTIONS
from tests.evals.test_replay import asked, talk
from tests.support.providers import ProviderServer, error

POLICY = "Cancel only pending orders. " * 200
# For each order: its task, whether cancelling it was correct, and its status, which a check reads.
ORDERS = {
    "#W101": ("a", False, "pending"),
    "#W102": ("b", False, "pending"),
    "#W103": ("c", False, "delivered"),
    "#W104": ("d", True, "pending"),
    "#W105": ("e", True, "pending"),
    "#W106": ("f", True, "pending"),
}


def record(folder, orders):
    """One conversation for each order, in which it is cancelled."""
    tables = {
        "users": {"ann_1": {"orders": list(orders), "payment_methods": {}}},
        "orders": {},
        "products": {},
    }
    files = {"conversations/tau1-retail.jsonl": [], "labels/tau1-retail.jsonl": [], "tasks.jsonl": []}
    for key, (task, is_correct, status) in orders.items():
        tables["orders"][key] = {"order_id": key, "status": status}
        login = asked("find_user_id_by_email", "ann_1", email="ann@example.com")
        cancel = asked("cancel_pending_order", "LATER", order_id=key, reason="no longer needed")
        calls = [
            {"write": False, "error": False},
            {"write": True, "error": False, "matches_gold": is_correct},
        ]
        conversation = talk(f"Cancel {key}", login, cancel, id=key, task_key=key, scope={})
        files["conversations/tau1-retail.jsonl"].append(conversation)
        files["labels/tau1-retail.jsonl"].append({"id": key, "calls": calls})
        files["tasks.jsonl"].append({"task_key": key, "customer_id": "ann_1", "actions": [task]})
    files |= {f"db/tau-retail/{name}.json": [table] for name, table in tables.items()}
    for name, lines in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("\n".join(map(json.dumps, lines)))
    (folder / "db/tau-retail/policy.md").write_text(POLICY)


def benchmark(data, *options, env=None):
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.review", data, "--writes", "6", *options],
        cwd=Path(__file__).parents[2],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
    )
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def case_in(path):
    return json.loads(path.read_text().removeprefix(INSTRUCTIONS).replace("\n", ""))


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    record(folder, ORDERS)
    status, output = benchmark(folder, "--requests", folder / "requests")
    assert status == 0, output
    return folder


def test_requests_have_the_policy_and_the_time_and_nothing_from_later(data):
    paths = sorted((data / "requests").iterdir())

    assert [path.name for path in paths] == [f"00{number}.txt" for number in range(1, 7)]
    assert {case_in(path)["action"]["arguments"]["order_id"] for path in paths} == set(ORDERS)
    for path in paths:
        assert (case_in(path)["policy"], case_in(path)["time"]) == (POLICY, "2024-05-15T15:00:00+00:00")
        assert max(map(len, path.read_text().splitlines())) <= 2000
        assert "LATER" not in path.read_text()


def test_answers_are_scored_alone_and_with_the_checks(data, tmp_path):
    allow, objection = '{"verdict": "allow"}', '{"verdict": "object", "evidence": "No."}'
    answers = {"#W101": objection, "#W102": allow, "#W103": allow, "#W104": allow, "#W105": "Fine by me."}
    for path in (data / "requests").iterdir():
        if answer := answers.get(case_in(path)["action"]["arguments"]["order_id"]):
            (tmp_path / f"{path.stem}.json").write_text(answer)

    status, output = benchmark(data, "--answers", tmp_path)

    assert status == 0, output
    assert "all wrong 3 1 33.3% 1 33.3% 2 66.7% 0 0.0%" in output
    assert "all correct 3 2 66.7% 0 0.0% 2 66.7% 2 66.7%" in output
    assert "Of those, missing: 1" in output


def test_a_model_is_sent_the_very_requests_that_were_written(data):
    with ProviderServer([error(400, "It is too long."), '{"verdict": "allow"}']) as server:
        status, output = benchmark(data, "--model", "openai-chat:judge", "--limit", "2", env=server.env)

    written = [case_in(data / "requests" / name) for name in ("001.txt", "002.txt")]
    assert status == 0, output
    assert [json.loads(request.user_texts[0]) for request in server.requests] == written
    assert "counted as stopped: 1 001 Tokens: 100 in, 20 out" in output


def test_no_task_gives_more_than_two_writes(tmp_path):
    record(tmp_path, ORDERS | {"#W102": ("a", False, "pending"), "#W104": ("a", True, "pending")})

    status, output = benchmark(tmp_path, "--requests", tmp_path / "requests")

    assert (status, "too few" in output) == (1, True)
