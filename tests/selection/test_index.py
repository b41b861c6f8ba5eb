import logging
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundcall.core.errors import UsageError
from groundcall.selection import ToolIndex
from groundcall.selection.embeddings import shared_embedder
from groundcall.selection.meaning import Meaning
from groundcall.tools.tool import tool

needs_model = pytest.mark.heavy("the search extra and its embedding model")

DESCRIPTIONS = {
    "list_invoices": "List the invoices of a customer.",
    "refundOrder": "Give the money for an order back.",
    "get_forecast": "The weather expected in a city.",
    "convert_currency": "Convert an amount between currencies.",
    "book_flight": "Reserve a seat on a flight.",
    "turn_on_light": "Switch a lamp.",
    "turn_off_light": "Switch a lamp.",
    "find_train": "查询火车票余票",
    "search": "Look in the help centre.",
}
TOOLS = [{"name": name, "description": text} for name, text in DESCRIPTIONS.items()]


@pytest.fixture(scope="module")
def index():
    return ToolIndex(TOOLS, embeddings=False)


def run_python(code, **environment):
    prelude = f"from groundcall.selection import ToolIndex\nTOOLS = {TOOLS!r}\n"
    command = [sys.executable, "-c", prelude + code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("I want a refund", "refundOrder"),
        ("LISTING my invoice", "list_invoices"),
        ("a refnud please", "refundOrder"),
        ("convertir 20 euros", "convert_currency"),
        ("turn the light off", "turn_off_light"),
        ("明天的火车票", "find_train"),
        ("Use book_flight, whatever the weather forecast for the city", "book_flight"),
        ("search for the weather forecast", "get_forecast"),
        ("search", "search"),
    ],
)
def test_keywords_find_the_tool(index, query, best):
    assert index.search(query, 1) == [best]


def test_a_word_of_the_catalog_is_not_taken_for_a_slip():
    tools = [{"name": name} for name in ("show_menu", "list_contacts", "list_contracts")]
    index = ToolIndex(tools, embeddings=False)
    assert index.search("my contracts", 3) == ["list_contracts", "show_menu", "list_contacts"]


def test_a_rare_word_counts_for_more_than_a_common_one_and_a_short_text_for_more_than_a_long_one():
    texts = ["Print a report.", "Mail a report.", "Print the payroll for each office.", "Print payroll."]
    tools = [{"name": str(number), "description": text} for number, text in enumerate(texts)]
    index = ToolIndex([*tools, {"name": "4", "description": "File a report."}], embeddings=False)
    assert index.search("payroll report", 3) == ["3", "2", "0"]


def test_a_wordy_step_does_not_crowd_out_a_short_one():
    text = "Hourly weather forecast for a city, with wind, rain, humidity and temperature."
    weather = [{"name": f"weather_{number}", "description": text} for number in range(30)]
    query = "Hourly weather forecast for the city, with wind, rain, humidity and temperature. Then a refund."
    assert "refundOrder" in ToolIndex(weather + TOOLS, embeddings=False).search(query, 3)


def test_request_is_found_after_a_long_paste(index):
    assert index.search("lorem ipsum dolor. " * 50_000 + "Refund this order.", 1) == ["refundOrder"]


def test_every_shape_of_definition_is_searched_by_its_parameters():
    def schema(word):
        return {
            "type": "object",
            "properties": {"a": {"$ref": "#/$defs/A"}},
            "$defs": {"A": {"enum": [word]}},
        }

    @tool(effect="read")
    def typed(heron: str) -> str:
        return heron

    definitions = [
        {"type": "function", "name": "responses", "parameters": schema("otter")},
        {"type": "function", "function": {"name": "chat", "parameters": schema("badger")}},
        {"name": "anthropic", "input_schema": schema("lynx")},
        SimpleNamespace(name="mcp", description=None, inputSchema=schema("stoat")),
        typed,
    ]
    index = ToolIndex(iter(definitions), embeddings=False)
    found = [index.search(word, 1)[0] for word in ("otter", "badger", "lynx", "stoat", "heron")]
    assert found == ["responses", "chat", "anthropic", "mcp", "typed"]


@given(query=st.text(), k=st.integers(0, 12))
def test_any_query_gives_k_different_tools(index, query, k):
    found = index.search(query, k)
    assert len(found) == len(set(found) & DESCRIPTIONS.keys()) == min(k, len(TOOLS))


def test_ties_keep_the_order_of_the_definitions(index):
    assert index.search("", 3) == index.search("zzz", 3) == list(DESCRIPTIONS)[:3]


def test_odd_catalogs():
    assert ToolIndex([]).search("anything") == []
    assert ToolIndex([{"name": "_"}], embeddings=False).search("anything") == ["_"]
    assert len(ToolIndex(TOOLS * 3, embeddings=False).search("refund", 5)) == 5


@pytest.mark.parametrize(
    ("definitions", "cause"),
    [
        (TOOLS[0], "must be a list"),
        ([TOOLS[0], {"description": "Nameless."}], "Tool 2 has no name"),
        ([{"name": "a", "parameters": "{}"}], "parameters of a are a str"),
    ],
)
def test_bad_definitions_are_refused(definitions, cause):
    with pytest.raises(UsageError, match=cause):
        ToolIndex(definitions)


@pytest.mark.parametrize("missing", ["onnxruntime", "numpy"])
def test_without_the_extra_keywords_serve_unless_embeddings_are_demanded(missing):
    done = run_python(
        f"import sys; sys.modules[{missing!r}] = None\n"
        "index = ToolIndex(TOOLS); print(index.embeddings, index.search('refund', 1))\n"
        "ToolIndex(TOOLS, embeddings=True)"
    )
    assert done.stdout == "False ['refundOrder']\n"
    assert "needs the 'search' extra" in done.stderr


@needs_model
def test_model_that_cannot_be_fetched_is_a_warning(tmp_path):
    code = "print(ToolIndex(TOOLS).search('refund', 1))"
    done = run_python(code, HF_HUB_CACHE=str(tmp_path), HF_HUB_OFFLINE="1")
    assert done.stdout == "['refundOrder']\n"
    assert "keywords only" in done.stderr


@needs_model
def test_meaning_finds_tools_that_share_no_word_with_the_request(index):
    wanted = {"Will I need an umbrella?": "get_forecast", "What is 500 yen in euros?": "convert_currency"}
    assert not any(index.search(query, 1) == [name] for query, name in wanted.items())
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(ToolIndex(TOOLS, embeddings=True).search, wanted)
    assert [names[0] for names in found] == list(wanted.values())


@needs_model
def test_a_tool_is_covered_by_a_request_whatever_else_it_says():
    embedder = shared_embedder()
    meaning = Meaning([("Book a flight.", ""), ("Cancel the subscription.", "")], embedder)
    story = "We moved to Leeds in spring, and the children love their school. Cancel the subscription."
    requests = [embedder.read("Cancel the subscription."), embedder.read(story)]

    (plain, _), (told, other) = meaning.coverage(requests, [1, 0])

    assert plain == pytest.approx(1, abs=0.01)
    assert told > meaning.likeness(requests)[1, 1] > other


@needs_model
def test_asking_for_more_than_the_shortlist_only_adds_to_the_end():
    index = ToolIndex([{"name": f"report_{number}"} for number in range(120)] + TOOLS, embeddings=True)

    found = index.search("Will it rain? Then send report 7.", 500)

    assert len(set(found)) == 120 + len(TOOLS)
    assert found[:20] == index.search("Will it rain? Then send report 7.", 20)


@needs_model
def test_embeddings_take_any_text():
    index = ToolIndex([{"name": "_", "description": "\ud800\0"}], embeddings=True)
    assert index.search("12 \udfff", 5) == index.search("12", 5) == ["_"]


@needs_model
def test_next_process_embeds_only_what_changed(tmp_path):
    def embedded(tools):
        code = (
            "from groundcall.selection.embeddings import Embedder\n"
            "read, texts = Embedder.read, []\n"
            "Embedder.read = lambda self, text: texts.append(text) or read(self, text)\n"
            f"ToolIndex({tools}, embeddings=True); print(len(texts))"
        )
        return int(run_python(code, HF_ASSETS_CACHE=str(tmp_path)).stdout)

    assert embedded("TOOLS") > len(TOOLS)
    assert embedded("TOOLS") == 0
    assert embedded("TOOLS + [{'name': 'refund_flight'}]") == 2  # As a whole, and its purpose.


@needs_model
def test_damaged_cache_costs_only_time(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("huggingface_hub.cached_assets_path", lambda *_: tmp_path)
    (tmp_path / "vectors.db").write_text("not a database" * 100)
    with caplog.at_level(logging.WARNING):
        assert ToolIndex(TOOLS, embeddings=True).search("Will it rain?", 1) == ["get_forecast"]
    assert "cannot be cached" in caplog.text
