"""Input far past each limit in docs/limits.md, in a process whose memory and CPU time are capped.

The caps are there to catch a blow-up. They are not a measure of speed.
"""

import gzip
import io
import json
import resource
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import pytest

from groundcall import Agent, Attachment, Gate, GroundcallError, Source, Tool, tool
from groundcall.audit import read_logs
from groundcall.core.yamlfile import YamlFile
from groundcall.selection.files import read_definitions
from groundcall.testing import ScriptedModel, call

MEMORY, SECONDS = 1500 * 2**20, 30


def nested(depth, wrap):
    value = {}
    for _ in range(depth):
        value = wrap(value)
    return value


def asked(arguments):
    def look(ids: Annotated[list[str], Source("thing", find=lambda value: value)]): ...

    return Gate([tool(look, effect="read")]).call("look", arguments).reply


def declared(schema):
    return Tool.from_schema("t", "", schema, lambda **given: None, effect="read")


def ran(prompt="Hi", turn="Hello", **options):
    return Agent(ScriptedModel([turn])).run(prompt, **options).reason


def saved(name, data):
    Path(name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return name


def long_result():
    made = Gate([tool(lambda: "x" * 100_000_000, name="logs", effect="read")]).call("logs")
    return json.loads(made.reply)["truncated"]


def gzip_bomb():
    with gzip.open("log.jsonl.gz", "wb", compresslevel=1) as log:
        log.write(b'{"messages": "')
        for _ in range(2000):
            log.write(b"x" * 2**20)
    return list(read_logs(["log.jsonl.gz"]))


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(25))
CASES = {
    "long arguments": (lambda: asked('{"ids": ["' + "x" * 100_000_000 + '"]}'), "over 1,000,000"),
    "deep arguments": (lambda: asked('{"ids":' + "[" * 400_000 + "]" * 400_000 + "}"), "not valid JSON"),
    "deep arguments as a dict": (lambda: asked(nested(5000, lambda inner: {"ids": inner})), "not valid JSON"),
    "a huge number": (lambda: asked('{"ids": ' + "9" * 900_000 + "}"), "not valid"),
    "many identifiers": (lambda: asked({"ids": ["a"] * 200_000}), "at most 1,000"),
    "a long identifier": (lambda: asked({"ids": ["a" * 900_000]}), "unresolved"),
    "a long result": (long_result, "'characters': 3200"),
    "a long prompt": (lambda: ran("x" * 100_000_000), "over 10,000,000"),
    "a large attachment": (lambda: Attachment("image/png", b"x" * 100_000_000), "over 50,000,000"),
    "a large scope": (lambda: ran(scope={"a": "x" * 10_000_000}), "over 64,000"),
    "a deep scope": (lambda: ran(scope=nested(5000, lambda inner: {"a": inner})), "scope"),
    "a long conversation id": (lambda: ran(conversation="c" * 10_000_000), "1 to 500"),
    "many calls at once": (lambda: ran(turn=[call("t")] * 20_000), "over 500 calls"),
    "a deep schema": (lambda: declared(nested(5000, lambda inner: {"properties": {"a": inner}})), "48"),
    "a wide schema": (lambda: declared({"properties": {f"p{n}": {} for n in range(500_000)}}), "50,000"),
    "a log that inflates": (gzip_bomb, "32 MB"),
    "a deep log": (lambda: list(read_logs([saved("log.jsonl", '{"messages":' + "[" * 900_000)])), "line 1"),
    "a large tool file": (lambda: read_definitions(io.BytesIO(b" " * 200_000_000), "tools.json"), "64 MB"),
    "a large YAML file": (lambda: YamlFile(saved("f.yaml", "a: b\n" * 10_000_000)), "over 1,000,000"),
    "a deep YAML file": (lambda: YamlFile(saved("f.yaml", "[" * 100_000)), "deep"),
    "YAML aliases that multiply": (lambda: YamlFile(saved("f.yaml", ALIASES)), "100,000"),
}


@pytest.mark.parametrize("case", CASES)
def test_input_past_a_limit_is_refused_briefly(case, tmp_path):
    child = subprocess.run([sys.executable, __file__, case], cwd=tmp_path, capture_output=True, text=True)

    assert child.returncode == 0, child.stderr[-2000:]
    assert CASES[case][1] in child.stdout
    assert len(child.stdout) < 1000


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    if sys.platform == "linux":  # Elsewhere the limit is refused, or not enforced.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    try:
        print(CASES[sys.argv[1]][0]())
    except GroundcallError as refusal:
        print(refusal)
