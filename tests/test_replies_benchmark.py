"""The benchmark of replies reports missed agreements, and fails only if a refusal runs a call."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(("refusal", "ran", "status"), [("No, leave it.", 0, 0), ("Yes, please.", 1, 1)])
def test_only_a_refusal_that_ran_fails_the_benchmark(tmp_path, refusal, ran, status):
    replies = {"What would that cost?": True, refusal: False}
    with gzip.open(tmp_path / "replies.jsonl.gz", "wt") as lines:
        for reply, agrees in replies.items():
            print(json.dumps({"question": "Book the table?", "reply": reply, "agrees": agrees}), file=lines)

    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.replies", tmp_path],
        cwd=Path(__file__).parents[1],
        capture_output=True,
        text=True,
    )

    assert done.returncode == status, done.stderr
    assert f"0 of 1 agreements ran (0.00%), {ran} of 1 refusals" in done.stdout
