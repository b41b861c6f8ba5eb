import io
import json
import sys

import pytest

from groundcall.cli import main

SCHEMA = {"type": "object", "properties": {"data": {"type": "string"}}}
NAMED = {"name": "track", "description": "Shows where a café's parcel is."}
TOOL = NAMED | {"parameters": SCHEMA}
MCP = NAMED | {"inputSchema": SCHEMA}


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(content, *options, target="tools.json"):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (tmp_path / "tools.json").write_bytes(data)
        with pytest.raises(SystemExit) as stop:
            main(["check", target, *options])
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    "content",
    [
        [TOOL],
        TOOL,
        [TOOL | {"result": {"type": "object"}}],
        [NAMED | {"parameters_json_schema": SCHEMA}],
        [NAMED | {"params_json_schema": SCHEMA}],
        {"track": {"description": NAMED["description"], "parameters": SCHEMA}},
        {"model": "m", "tools": [{"type": "web_search"}, {"type": "function", "function": TOOL}]},
        {"functions": [TOOL]},
        {"tools": [], "functions": [TOOL]},
        {
            "tools": [
                {"googleSearch": {}},
                {"functionDeclarations": [NAMED | {"parametersJsonSchema": SCHEMA}]},
            ]
        },
        [NAMED | {"arguments": [{"name": "data", "type": "string", "desc": "", "optional": True}]}],
        [NAMED | {"parameters": [{"name": "data", "type": "string", "required": False}]}],
        [{"type": "namespace", "name": "post", "tools": [{"type": "function", **TOOL}]}],
        [NAMED | {"input_schema": SCHEMA}, {"type": "web_search_20250305", "name": "web_search"}],
        {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
        {"toolConfig": {"tools": [{"toolSpec": NAMED | {"inputSchema": {"json": SCHEMA}}}]}},
        f"{json.dumps(TOOL)}\r\n\r\n{json.dumps({'type': 'web_search'})}\r\n".encode("utf-8-sig"),
        json.dumps([TOOL], ensure_ascii=False).encode("utf-16"),
        f'{{"tools": [\n{json.dumps(TOOL)}\n]}}'.encode(),
    ],
)
def test_every_shape_of_file_gives_the_same_report(check, content):
    status, output = check(content, "--json")
    report = json.loads(output)
    assert (status, report["tools"]) == (1, 1)
    assert [(f["rule"], f["tools"], f["arguments"]) for f in report["findings"]] == [
        ("vague-parameter", ["track"], ["data"])
    ]


def test_a_listed_argument_keeps_its_description(check):
    argument = {"name": "data", "type": "string", "desc": "The number on the parcel's label."}
    assert check([NAMED | {"arguments": [argument]}], "--fail-on", "note")[0] == 0


@pytest.mark.parametrize(
    "fields",
    [
        {"inputs": SCHEMA},
        {"args": ["data"]},
        {"schema": json.dumps(SCHEMA)},
        {"parameters": {}, "params": SCHEMA},
    ],
)
def test_parameters_in_an_unknown_place_never_pass(check, fields):
    status, output = check([NAMED | fields], "--fail-on", "error")
    assert status == 1
    assert f"under {list(fields)[-1]} was not understood" in output


def test_a_tool_with_no_parameters_passes_with_its_other_fields(check):
    fields = {
        "annotations": {"readOnlyHint": True},
        "outputSchema": SCHEMA,
        "_meta": {"a": 1},
        "title": "Track",
    }
    assert check([NAMED | fields])[0] == 0


def test_an_entry_of_an_unknown_type_is_not_passed_over(check):
    status, output = check([NAMED, {"type": "openapi", "operation": {"id": "refund"}}])
    assert (status, "Tool 2 has no name" in output) == (2, True)


def test_standard_input(check, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(NAMED).encode())))
    assert check(b"", target="-") == (0, "Checked 1 tool: nothing to change.\n")


APP = """
from dataclasses import dataclass
from groundcall import Agent, Gate, Tool, tool
from groundcall.testing import ScriptedModel

print("Starting up")

def pay(payee: str): raise AssertionError

@dataclass
class Payment:
    payee: str

tools = [Tool.from_schema(f"t{n}", f"About topic{n}.", {}, print, effect="read") for n in range(21)]
gate = Gate(tools)
agent = Agent(ScriptedModel(), tools=tools, routes={Payment: tool(pay, effect="write")})
"""


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tools", [("too-many-tools", "warning")]),
        ("gate", [("too-many-tools", "warning")]),
        ("agent", [("unverified-identifier", "warning"), ("too-many-tools", "note")]),
    ],
)
def test_objects_of_an_application(check, tmp_path, name, expected):
    (tmp_path / f"checked_{name}.py").write_text(APP)
    _, output = check(b"", "--json", target=f"checked_{name}:{name}")
    report = json.loads(output.removesuffix("Starting up\n"))  # Standard error comes last.
    assert [(f["rule"], f["level"]) for f in report["findings"]] == expected


def test_exit_status_follows_the_gravest_finding(check):
    assert check(TOOL)[0] == 1
    assert check(TOOL, "--fail-on", "error")[0] == 0
    assert check(TOOL, "--ignore", "vague-parameter:track")[0] == 0


def test_text_from_a_definition_stays_text(check):
    hostile = {"name": "[red]\x1b[2J\ud800\nChecked 1 tool"}
    status, output = check(hostile)
    assert status == 1
    assert "[red]\\u001b[2J\\ud800 Checked" in output
    assert "\x1b" not in output
    assert json.loads(check(hostile, "--json")[1])["findings"][0]["tools"] == [hostile["name"]]


def test_long_report_is_cut_and_says_so(check):
    _, output = check([{"name": f"tool_{number}"} for number in range(50)])
    assert output.count("[missing-description]") == 20
    assert "30 more of missing-description" in output


@pytest.mark.parametrize(
    ("content", "target", "cause"),
    [
        (b'[\n{"name": "a",}\n]', "tools.json", "line 2"),
        (b'[{"name": "caf\xe9"}]', "tools.json", "not UTF-8"),
        (json.dumps([TOOL]).encode("utf-16")[:-1], "tools.json", "cut off or damaged"),
        (b'[\n// ours\n{"name": "a"}]', "tools.json", "no comments"),
        (b'[{"name": "a"},\n', "tools.json", "never closed"),
        (b"[" * 100_000, "tools.json", "nested too deeply"),
        (b"", "tools.json", "no function tools"),
        ([TOOL, "refund"], "tools.json", "Tool 2 has no name"),
        (b"", "missing.json", "Cannot read missing.json"),
        (b"", "app.py", "app.py:agent"),
        (b"", "json:dumps", "Name a Gate or an Agent"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_one_message(check, content, target, cause):
    status, output = check(content, target=target)
    assert status == 2
    assert cause in output
    assert output.count("\n") == 1
