import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "database", ["sqlite", pytest.param("postgresql", marks=pytest.mark.heavy("PostgreSQL"))]
)
def test_a_short_spell_of_chaos_with_a_deploy_breaks_no_promise(database):
    options = ["--database", database, "--calls=60", "--kills=8", "--stalls=4", "--seed=1"]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.chaos", *options],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stdout + done.stderr
    plain, reconciled = map(json.loads, done.stdout.splitlines())
    assert plain["ok"] + plain["unknown"] == reconciled["ok"] + reconciled["not done, by reconcile"] == 60
    assert plain["interrupted"] + reconciled["interrupted"] > 0
    assert plain["asked again"] == reconciled["asked again"] == 60
