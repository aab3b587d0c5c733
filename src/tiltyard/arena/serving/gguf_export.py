"""Writes a Llama, Qwen2 or Qwen3 model with a byte-level tokenizer as GGUF, for llama.cpp.

    python -m tiltyard.arena.serving.gguf_export FOLDER FILE

Packaged builds of llama.cpp leave out its own converter, which also needs torch. This needs NumPy only.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

_ARCHITECTURES = {
    "llama": gguf.MODEL_ARCH.LLAMA,
    "qwen2": gguf.MODEL_ARCH.QWEN2,
    "qwen3": gguf.MODEL_ARCH.QWEN3,
}
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}

Json = dict[str, Any]


class Unsupported(Exception):
    pass


def export(folder: Path, target: Path) -> None:
    config = _read_json(folder / "config.json")
    model_type = config.get("model_type", "")
    if model_type not in _ARCHITECTURES:
        raise Unsupported(f"models of the type {model_type!r}")
    writer = gguf.GGUFWriter(target, model_type, use_temp_file=True)
    _add_shape(writer, config)
    _add_tokenizer(writer, folder, config)
    names = gguf.get_tensor_name_map(_ARCHITECTURES[model_type], config["num_hidden_layers"])
    for name, tensor in _tensors(folder):
        if name.endswith("inv_freq"):
            continue
        if model_type == "llama" and (".q_proj." in name or ".k_proj." in name):
            tensor = _interleave_heads(tensor, _head_size(config))
        if (new_name := names.get_name(name, try_suffixes=(".weight", ".bias"))) is None:
            raise Unsupported(f"the tensor {name}")
        writer.add_tensor(new_name, tensor.astype(np.float16) if tensor.ndim > 1 else tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _read_json(path: Path) -> Json:
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _head_size(config: Json) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _add_shape(writer: gguf.GGUFWriter, config: Json) -> None:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    if rope.get("rope_type", rope.get("type", "default")) != "default":
        raise Unsupported("scaled rotary embeddings")
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config.get("num_key_value_heads") or config["num_attention_heads"])
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(float(rope.get("rope_theta") or config.get("rope_theta") or 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: Json) -> None:
    tokenizer = _read_json(folder / "tokenizer.json")
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_splitting_rule(tokenizer))
    tokens = {number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()}
    for added in tokenizer.get("added_tokens", []):
        kind = gguf.TokenType.CONTROL if added.get("special") else gguf.TokenType.USER_DEFINED
        tokens[added["id"]] = (added["content"], kind)
    # The embedding may have more rows than the tokenizer has tokens.
    rows = [tokens.get(at, (f"[PAD{at}]", gguf.TokenType.UNUSED)) for at in range(config["vocab_size"])]
    writer.add_token_list([text for text, _ in rows])
    writer.add_token_types([kind for _, kind in rows])
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def _splitting_rule(tokenizer: Json) -> str:
    """llama.cpp's name for the way that text is split before merging."""
    first = tokenizer.get("pre_tokenizer") or {}
    steps = first.get("pretokenizers", [first])
    kinds = [step.get("type") for step in steps]
    pattern = steps[0].get("pattern", {}).get("Regex", "")
    if kinds == ["ByteLevel"]:
        return "gpt-2"
    if kinds == ["Digits", "ByteLevel"]:
        return "smollm"
    if kinds == ["Split", "ByteLevel"] and r"|\p{N}{1,3}|" in pattern:
        return "llama-bpe"
    if kinds == ["Split", "ByteLevel"] and r"|\p{N}|" in pattern:
        return "qwen2"
    raise Unsupported("this model's tokenizer")


def _tensors(folder: Path) -> Iterator[tuple[str, NDArray[np.float32]]]:
    index = _read_json(folder / "model.safetensors.index.json").get("weight_map", {})
    for file in sorted(set(index.values())) or ["model.safetensors"]:
        raw = np.memmap(folder / file, dtype=np.uint8, mode="r")
        start = 8 + int.from_bytes(bytes(raw[:8]), "little")
        header = json.loads(bytes(raw[8:start]))
        header.pop("__metadata__", None)
        for name, entry in header.items():
            if entry["dtype"] not in _STORED_AS:
                raise Unsupported(f"{entry['dtype']} weights")
            begin, end = entry["data_offsets"]
            values = np.frombuffer(raw[start + begin : start + end], _STORED_AS[entry["dtype"]])
            if entry["dtype"] == "BF16":
                # NumPy has no bfloat16, which is the upper half of a float32.
                values = (values.astype(np.uint32) << 16).view(np.float32)
            yield name, values.astype(np.float32).reshape(entry["shape"])


def _interleave_heads(tensor: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """Transformers rotates row i of a head with row i + half; llama.cpp's Llama rotates neighbours."""
    one_head = np.arange(head_size).reshape(2, -1).T.ravel()
    rows = (np.arange(0, len(tensor), head_size)[:, None] + one_head).ravel()
    return np.asarray(tensor[rows])


if __name__ == "__main__":
    try:
        export(Path(sys.argv[1]), Path(sys.argv[2]))
    except Unsupported as what:
        sys.stderr.write(
            f"Tiltyard's converter does not handle {what}. "
            "Set `prepare` in the server's settings to llama.cpp's convert_hf_to_gguf.py.\n"
        )
        # EX_UNAVAILABLE, so that the model is not blamed.
        sys.exit(69)
