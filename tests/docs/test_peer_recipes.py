"""The recipes for moving from a peer: their diffs apply to examples/adoption, and the result runs."""

import io
import runpy
import sys

import pytest

from groundcall import Ledger
from tests.docs.pages import DOCS, ROOT, blocks_of, text_of
from tests.support.providers import ProviderServer, call

ADOPTION = ROOT / "examples" / "adoption"
RECIPES = {
    "openai_agents": "from-openai-agents.md",
    "pydantic_ai": "from-pydantic-ai.md",
    "langchain": "from-langchain.md",
}

pytestmark = pytest.mark.parametrize("framework", RECIPES)


def patched(program, diff):
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines()
        old = "".join(f"{line[1:]}\n" for line in lines if not line.startswith("+"))
        new = "".join(f"{line[1:]}\n" for line in lines if not line.startswith("-"))
        assert program.count(old) == 1, old
        program = program.replace(old, new)
    return program


def diffs_of(framework):
    return blocks_of(DOCS / "recipes" / RECIPES[framework], "diff")


def test_the_first_diff_gives_the_gated_example(framework):
    before, after = (text_of(ADOPTION / f"{framework}_{when}.py") for when in ("before", "after"))

    assert patched(before, diffs_of(framework)[0]) == after


@pytest.mark.heavy("the three frameworks")
def test_after_the_second_diff_a_refund_waits_for_staff(framework, tmp_path, monkeypatch, capsys):
    program = patched(text_of(ADOPTION / f"{framework}_after.py"), diffs_of(framework)[1])
    (tmp_path / "program.py").write_text(program, encoding="utf-8")
    ledger, prompts = Ledger(tmp_path / "shop.db"), []

    def press_enter(prompt):
        """Too early the first time."""
        prompts.append(prompt)
        assert "[shop]" not in capsys.readouterr().out
        if len(prompts) == 2:
            ledger.approve(ledger.pending()[0].id, by="maria")

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ADOPTION)
    monkeypatch.setattr("builtins.input", press_enter)
    monkeypatch.setattr(sys, "stdin", io.StringIO("Refund 40 of ord_1001\nThanks"))
    script = [call("refund", {"order_id": "ord_1001", "amount": 40}), "I have refunded it.", "Goodbye."]
    with ProviderServer(script) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        try:
            runpy.run_path("program.py")
        finally:
            sys.modules.pop("shop", None)

    assert ["waiting for approval" in prompt for prompt in prompts] == [True, True]
    assert capsys.readouterr().out == "[shop] paid 40 to c_17 for ord_1001\nI have refunded it.\nGoodbye.\n"
    assert server.requests[-1].user_texts == ["Refund 40 of ord_1001", "Thanks"]
    assert server.refused == []
