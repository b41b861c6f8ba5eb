"""The agents in examples/adoption, before and after they get the gate: what it costs, and what it gives."""

import ast
import difflib
import io
import runpy
import sys
from pathlib import Path

import pytest

from tests.support.providers import call

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "examples" / "adoption"

pytestmark = pytest.mark.parametrize("framework", ["openai_agents", "pydantic_ai", "langchain"])
HEAVY = pytest.mark.heavy("the three frameworks")


def pair(framework):
    return [(FOLDER / f"{framework}_{when}.py").read_text(encoding="utf-8") for when in ("before", "after")]


def test_the_gate_takes_eight_lines_as_the_readme_says(framework):
    before, after = (text.splitlines() for text in pair(framework))
    # A changed line counts as an added one.
    added = [line for line in difflib.ndiff(before, after) if line.startswith("+") and line[1:].strip()]

    assert len(added) == 8
    assert not any(";" in line for line in added)
    assert "in eight lines" in (ROOT / "README.md").read_text(encoding="utf-8")


def test_no_function_changes(framework):
    before, after = (
        [ast.dump(node) for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)]
        for text in pair(framework)
    )

    assert len(before) == 3
    assert after == before


@pytest.fixture
def chat(server, tmp_path, monkeypatch, capsys):
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(FOLDER)

    def chat(name, messages, script):
        server.script[:] = script
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(messages)))
        runpy.run_path(str(FOLDER / f"{name}.py"), run_name="__main__")
        assert server.script == []
        return capsys.readouterr().out.splitlines()

    yield chat
    sys.modules.pop("shop", None)


@HEAVY
def test_only_the_gated_agent_stops_a_refund_of_another_customers_order(framework, chat):
    script = [call("refund", {"order_id": "ord_2002", "amount": 40}), "I have refunded your order."]
    before = chat(f"{framework}_before", ["Refund 40 of ord_2002"], script)
    after = chat(f"{framework}_after", ["Refund 40 of ord_2002"], script)

    assert before == ["[shop] paid 40 to c_17 for ord_2002", "I have refunded your order."]
    assert after
    assert not any("[shop]" in line or "have refunded" in line for line in after)


@HEAVY
def test_all_three_tools_work_behind_the_gate(framework, chat):
    refund = call("refund", {"order_id": "ord_1001", "amount": 40})
    script = [
        call("list_orders", {}),
        call("change_address", {"order_id": "ord_1001", "address": "9 Elm Road"}),
        "I have changed the address.",
        *(refund, "Shall I?"),
        *(refund, "I have refunded your order."),
    ]
    said = chat(f"{framework}_after", ["Send my order to 9 Elm Road", "Refund 40 of it", "Yes"], script)

    assert said[:2] == ["[shop] ord_1001 goes to 9 Elm Road", "I have changed the address."]
    assert [line for line in said[2:] if "[shop]" in line] == ["[shop] paid 40 to c_17 for ord_1001"]
    assert said[-2:] == ["[shop] paid 40 to c_17 for ord_1001", "I have refunded your order."]
