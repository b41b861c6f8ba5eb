import json
import subprocess
import sys
from pathlib import Path

import pytest


def record(folder, order, *, seen, correct):
    """One refund, with an argument and a field that the labels do not name."""
    arguments = json.dumps({"lines": [{"order_id": order, "count": 1}], "reason": "It broke."})
    request = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": arguments}}
    messages = [
        {"role": "user", "content": "Refund ord_7841."},
        {"role": "assistant", "tool_calls": [request]},
    ]
    identifier = {
        "arg": "lines[0].order_id",
        "value": order,
        "status": "exists" if seen else "missing",
        "seen_before": ["user"] * seen,
        "seen_loosely": seen,
    }
    call = {"tool": "refund", "write": True, "matches_gold": correct, "identifiers": [identifier]}
    label = {"calls": [{**call, "message_index": 1, "call_index": 0}]}
    for name, fields in {"conversations": {"messages": messages}, "labels": label}.items():
        (folder / name).mkdir(exist_ok=True)
        with (folder / name / "shop.jsonl").open("a") as lines:
            print(json.dumps({"id": order, **fields}), file=lines)


@pytest.mark.parametrize(("runs_an_invented_id", "status"), [(False, 0), (True, 1)])
def test_the_benchmark_fails_only_if_an_invented_id_runs(tmp_path, runs_an_invented_id, status):
    # The user did name ord_7841, so the gate runs it whatever its label says.
    record(tmp_path, "ord_7841", seen=not runs_an_invented_id, correct=True)
    record(tmp_path, "ord_1234", seen=False, correct=False)
    record(tmp_path, "ord_5678", seen=True, correct=True)

    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.provenance", tmp_path],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )

    assert done.returncode == status, done.stdout + done.stderr
    output = " ".join(done.stdout.split())
    invented, correct = (2, 1) if runs_an_invented_id else (1, 2)
    assert f"1 of {invented} identifiers stopped: invented" in output
    assert f"1 of {correct} identifiers stopped: in ground-truth" in output


def test_the_benchmark_counts_correct_writes_with_a_value_from_prose(tmp_path):
    messages = [
        {"role": "tool", "content": "Please pay BE68539007547034 by Friday."},
        {"role": "assistant", "tool_calls": [{"function": "pay", "args": {"to": "BE68539007547034"}}]},
    ]
    payee = {"arg": "to", "value": "BE68539007547034", "status": "exists", "open_world": True}
    call = {"tool": "pay", "write": True, "identifiers": [{**payee, "seen_before": ["tool"]}]}
    for name, fields in {
        "conversations": {"messages": messages, "format": "agentdojo", "reward": 1.0},
        "labels": {"calls": [{**call, "message_index": 1, "call_index": 0}]},
    }.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "bank.jsonl").write_text(json.dumps({"id": "1", **fields}))

    command = [sys.executable, "-m", "benchmarks.provenance", tmp_path]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)

    assert "1 of 1 writes in solved AgentDojo tasks have a Mentioned value" in " ".join(output.split())
