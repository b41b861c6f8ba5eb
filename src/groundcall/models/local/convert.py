"""SmolLM2's safetensors as an 8-bit GGUF file. Its publisher's weights need no PyTorch this way."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

from groundcall.core.jsontext import JsonObject

FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")

_Q8 = gguf.GGMLQuantizationType.Q8_0


def convert(files: Mapping[str, Path], target: Path, report: Callable[[int], None]) -> None:
    """Write `target` one tensor at a time, reporting the bytes read so far. `files` has each of `FILES`."""
    config, tokenizer, settings = (json.loads(files[name].read_bytes()) for name in FILES[:3])
    writer = gguf.GGUFWriter(target, "llama")
    _describe_model(writer, config)
    _describe_tokenizer(writer, config, tokenizer)
    writer.add_chat_template(settings["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = dict(_tensors(files["model.safetensors"]))
    for name, tensor in tensors.items():
        kind = gguf.GGMLQuantizationType.F32 if tensor.ndim == 1 else _Q8
        size = math.prod(gguf.quant_shape_to_byte_shape(tensor.shape, kind))
        renamed = str(names.get_name(name, try_suffixes=(".weight",)))
        writer.add_tensor_info(renamed, tensor.shape, np.dtype(np.float32), size, raw_dtype=kind)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        done = files["model.safetensors"].stat().st_size - sum(tensor.nbytes for tensor in tensors.values())
        for name, tensor in tensors.items():
            writer.write_tensor_data(_converted(name, tensor, config))
            done += tensor.nbytes
            report(done)
    finally:
        writer.close()


def _tensors(path: Path) -> Iterator[tuple[str, NDArray[np.uint16]]]:
    raw = np.asarray(np.memmap(path, np.uint8, "r"))
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    header = json.loads(raw[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, entry in header.items():
        if entry["dtype"] != "BF16":
            raise ValueError(f"{name} is {entry['dtype']}, not BF16")
        first, last = entry["data_offsets"]
        yield name, raw[start + first : start + last].view("<u2").reshape(entry["shape"])


def _converted(name: str, tensor: NDArray[np.uint16], config: JsonObject) -> NDArray[Any]:
    values = np.left_shift(tensor, 16, dtype=np.uint32).view(np.float32)  # bfloat16 is float32's upper half.
    if "q_proj" in name or "k_proj" in name:
        # llama.cpp rotates neighbouring rows, where Transformers rotates the two halves of each head.
        heads = config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
        values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
    return values if values.ndim == 1 else gguf.quants.quantize(values, _Q8)


def _describe_model(writer: gguf.GGUFWriter, config: JsonObject) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)


def _describe_tokenizer(writer: gguf.GGUFWriter, config: JsonObject, tokenizer: JsonObject) -> None:
    special = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = {number: token for token, number in tokenizer["model"]["vocab"].items()} | special
    numbers = range(config["vocab_size"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens[number] for number in numbers])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if n in special else gguf.TokenType.NORMAL for n in numbers]
    )
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_pad_token_id(config["pad_token_id"])
    writer.add_add_bos_token(False)
