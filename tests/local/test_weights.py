"""Getting a model onto the disk. Each attempt is a process: the hub client reads its settings once."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.local.hub import Hub

pytestmark = pytest.mark.heavy("the 'local' extra")

SMALL = "HuggingFaceTB/SmolLM2-360M-Instruct"
GGUF = b"GGUF" + random.Random(0).randbytes(2_000_000)
FETCH = """
import sys
from groundcall.core.errors import ModelError
from groundcall.models.local import convert, weights
{before}
try:
    print(weights.gguf_file(sys.argv[1]))
except ModelError as error:
    sys.exit(str(error))
"""


@pytest.fixture
def hub():
    hub = Hub()
    hub.repositories["acme/tiny-GGUF"] = {"README.md": b"", "tiny.gguf": GGUF}
    yield hub
    hub.stop()


@pytest.fixture
def start(hub, tmp_path):
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    env |= {"HF_ENDPOINT": hub.url, "HF_HOME": str(tmp_path / "home"), "HF_HUB_DISABLE_TELEMETRY": "1"}

    def start(source, before=""):
        command = [sys.executable, "-c", FETCH.format(before=before), source]
        return subprocess.Popen(command, env=env, cwd=tmp_path, text=True, stdout=-1, stderr=-1)

    return start


@pytest.fixture
def fetch(start):
    def fetch(source, before=""):
        path, told = start(source, before).communicate()
        assert "Traceback" not in told
        return Path(path.strip()) if path else None, told

    return fetch


def test_a_model_downloads_once_and_states_its_size(hub, fetch):
    path, told = fetch("acme/tiny-GGUF")
    assert path.read_bytes() == GGUF
    assert "acme/tiny-GGUF (2.0 MB)" in told
    assert "100%" in told

    hub.repositories.clear()
    assert fetch("acme/tiny-GGUF") == (path, "")


@pytest.mark.parametrize(("honours_ranges", "sent_twice"), [(True, 0), (False, 700_000)])
def test_an_interrupted_download_goes_on(hub, fetch, honours_ranges, sent_twice):
    hub.budget = 700_000
    path, told = fetch("acme/tiny-GGUF")
    assert path is None
    assert "goes on where it stopped" in told

    hub.budget, hub.honours_ranges = None, honours_ranges
    assert fetch("acme/tiny-GGUF")[0].read_bytes() == GGUF
    assert hub.sent == len(GGUF) + sent_twice


def test_a_damaged_download_is_never_kept(hub, fetch):
    hub.damages = True
    assert "was damaged" in fetch("acme/tiny-GGUF")[1]

    hub.damages = False
    assert fetch("acme/tiny-GGUF")[0].read_bytes() == GGUF


def test_processes_that_start_together_share_one_download(hub, start):
    processes = [start("acme/tiny-GGUF") for _ in range(3)]
    (path,) = {process.communicate()[0].strip() for process in processes}
    assert Path(path).read_bytes() == GGUF
    assert hub.sent == len(GGUF)


@pytest.mark.parametrize(("choice", "chosen"), [("", "Q4_K_M"), (":q8_0", "Q8_0"), (":m-F16.gguf", "F16")])
def test_a_file_is_chosen_by_its_quantization_or_name(hub, fetch, choice, chosen):
    names = ["BF16", "F16", "Q4_K_M", "Q8_0"]
    hub.repositories["acme/m"] = {f"m-{n}.gguf": f"GGUF{n}".encode() for n in names} | {
        "mmproj-Q8_0.gguf": b""
    }
    assert fetch(f"acme/m{choice}")[0].read_text() == f"GGUF{chosen}"


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        ("acme/typo", "does not offer acme/typo"),
        ("acme/tiny-GGUF:Q2_K", "It has tiny.gguf"),
        ("acme/plain", "no model in a single GGUF file"),
        ("models/missing.gguf", "neither a file nor a hub name"),
        ("gpt-4o", "neither a file nor a hub name"),
        ("notes.txt", "not a GGUF file"),
    ],
)
def test_a_wrong_source_gets_one_clear_message(hub, fetch, tmp_path, source, advice):
    hub.repositories["acme/plain"] = {"model.safetensors": b""}
    (tmp_path / "notes.txt").write_text("notes")
    path, told = fetch(source)
    assert path is None
    assert advice in told
    assert told.count("\n") == 1


def test_an_unreachable_hub_says_how_to_work_offline(hub, fetch):
    hub.stop()
    assert "local:PATH.gguf" in fetch(SMALL)[1]


def tiny_smollm2(weights):
    config = dict.fromkeys(["num_hidden_layers", "num_attention_heads", "num_key_value_heads"], 1)
    config |= dict.fromkeys(["hidden_size", "intermediate_size", "max_position_embeddings"], 32)
    config |= dict.fromkeys(["bos_token_id", "eos_token_id", "pad_token_id"], 0)
    config |= {"vocab_size": 2, "rope_theta": 1e4, "rms_norm_eps": 1e-5}
    tokenizer = {"added_tokens": [], "model": {"vocab": {"a": 0, "b": 1}, "merges": ["a b"]}}
    data = (weights.view(np.uint32) >> 16).astype("<u2").tobytes()
    tensor = {"dtype": "BF16", "shape": weights.shape, "data_offsets": [0, len(data)]}
    header = json.dumps({"model.embed_tokens.weight": tensor}).encode()
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "tokenizer_config.json": b'{"chat_template": "t"}',
        "model.safetensors": len(header).to_bytes(8, "little") + header + data,
    }


def test_a_conversion_that_was_killed_is_done_again_without_a_new_download(hub, fetch):
    import gguf

    weights = np.linspace(-1, 1, 64, dtype=np.float32).reshape(2, 32)
    hub.repositories[SMALL] = tiny_smollm2(weights)
    assert fetch(SMALL, before="import os; convert._converted = lambda *_: os._exit(9)")[0] is None
    downloaded = hub.sent

    path, _ = fetch(SMALL)

    (tensor,) = gguf.GGUFReader(path).tensors
    assert gguf.quants.dequantize(tensor.data, tensor.tensor_type) == pytest.approx(weights, abs=0.02)
    assert hub.sent == downloaded > 0
    assert {file.name for file in path.parent.iterdir()} <= {"model.gguf", "lock"}
