import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from groundcall import Ledger
from tests.support.providers import ProviderServer, call

EXAMPLES = Path(__file__).parents[2] / "examples"


def python(*arguments, **env):
    ended = subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, env={**os.environ, **env}, check=False
    )
    assert (ended.returncode, ended.stderr) == (0, ""), ended.stdout
    return ended.stdout


def statuses(ledger_path):
    return [(call.tool, call.status) for call in Ledger(ledger_path).calls()]


def test_refunds_stops_the_invented_order_and_pays_once():
    out = python(EXAMPLES / "refunds.py")

    assert out.index("[needs_input]") < out.index("[needs_approval]") < out.index("[completed]")
    assert "on its way" not in out
    assert out.endswith("refunds paid: ['ord_7841 $149']\n")


def test_refunds_takes_a_model_over_http():
    script = ["Which one?", call("refund_order", {"order": "ord_7802", "amount": 5}), "Done!"]

    with ProviderServer(script) as server:
        out = python(EXAMPLES / "refunds.py", "--model", "openai:any", **server.env)

    assert 'I could not find the order "ord_7802"' in out  # It is another customer's.
    assert out.endswith("refunds paid: []\n")


def test_procurement_never_buys_from_the_invented_vendor(ledger_path):
    out = python(EXAMPLES / "procurement.py", "--ledger", ledger_path)

    assert out.endswith("purchases: ['ven_204: 10 boxes of paper, $240', 'ven_311: 4 desks, $1520']\n")
    assert statuses(ledger_path)[-1] == ("place_purchase", "unresolved")


def test_invoices_posts_only_the_one_that_adds_up(ledger_path):
    out = python(EXAMPLES / "invoices.py", "--ledger", ledger_path)

    assert "The lines come to 1600, but the total is 1960." in out
    assert out.endswith("posted: ['Northfield Paper NP-1041 $255']\n")
    assert statuses(ledger_path) == [("post_invoice", "ok")]


def test_the_readme_lists_every_example():
    readme = (EXAMPLES / "README.md").read_text()

    assert [path.name for path in EXAMPLES.glob("*.py") if f"({path.name})" not in readme] == []


@pytest.mark.heavy("mypy, temporalio and fastapi")
def test_the_examples_pass_strict_mypy():
    assert "no issues found in 6 source files" in python("-m", "mypy", "--strict", *EXAMPLES.glob("*.py"))


@pytest.mark.heavy("pyright and node")
def test_refunds_passes_strict_pyright(tmp_path):
    assert shutil.which("node"), "Install node, which pyright would otherwise download."
    copy = tmp_path / "refunds.py"
    copy.write_text("# pyright: strict\n" + (EXAMPLES / "refunds.py").read_text())

    # The variable turns its check for a newer version off.
    out = python("-m", "pyright", "--pythonpath", sys.executable, copy, PYRIGHT_PYTHON_IGNORE_WARNINGS="1")

    assert "0 errors, 0 warnings" in out
