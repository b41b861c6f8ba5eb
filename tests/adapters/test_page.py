"""The examples in docs/adapters.md, with a model that asks for a refund, so that their pauses run too."""

import re
from pathlib import Path

import pytest

from tests.support.providers import call

pytestmark = pytest.mark.heavy("the three frameworks")

PAGE = Path(__file__).parents[2] / "docs" / "adapters.md"


@pytest.mark.parametrize(
    ("heading", "status"),
    [
        ("openai-agents", "ok"),
        ("pydantic-ai", "ok"),
        ("LangChain and LangGraph", "ok"),
        ("Your own loop", "pending"),
    ],
)
def test_an_example_takes_a_refund_through_approval(server, tmp_path, monkeypatch, heading, status):
    opening, *sections = PAGE.read_text(encoding="utf-8").split("\n## ")
    text = opening + next(section for section in sections if section.startswith(heading))
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    server.script += [call("refund_order", {"order_id": "ord_1001"}), "Done!"]

    names = {"__name__": "example"}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", text, re.S | re.M)), names)

    assert names["run"].status == "needs_approval"
    assert ([each.status for each in names["gate"].ledger.calls()], server.script) == ([status], [])
