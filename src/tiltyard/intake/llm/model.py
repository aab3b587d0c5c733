"""Checks a model's files, from their names and small JSON files. No weights or code are loaded."""

import hashlib
import json
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tiltyard.faults import InputError, RefusedError
from tiltyard.files import KB, MB, decode_text, format_size, text_of
from tiltyard.rulesets.checking import parse_toml, validate

GB = 1024 * MB
JSON_BYTES = 16 * MB
_OPTIONS_FILE, _OPTIONS_BYTES = "serving.toml", 16 * KB
# vLLM loads these for a model that can also see, such as Gemma 3, even to serve only text.
_PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json", "video_preprocessor_config.json")
# All that a server is given beside the weights. Code and pickles are never among them.
_SMALL_FILES = (
    "config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", "tokenizer.model",
    "special_tokens_map.json", "added_tokens.json", "vocab.json", "merges.txt", "chat_template.jinja",
    "chat_template.json", "model.safetensors.index.json", *_PROCESSOR_FILES, _OPTIONS_FILE,
)  # fmt: skip
_WEIGHTS = re.compile(r"\w[\w.-]{0,200}\.safetensors", re.ASCII)
_OTHER_WEIGHTS = (".bin", ".pt", ".pth", ".ckpt", ".gguf", ".h5", ".msgpack")
_LFS_POINTER = b"version https://git-lfs"


class ServingOptions(BaseModel):
    """All that a model may ask of its server. They reach its command, so none is free text."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    context: int | None = Field(default=None, ge=256, le=1_048_576)
    dtype: Literal["auto", "bfloat16", "float16", "float32"] = "auto"


@dataclass(frozen=True)
class ModelFacts:
    model_type: str
    # The files that a server needs.
    files: tuple[str, ...]
    weight_bytes: int
    # In tokens. None if config.json does not say.
    context: int | None
    options: ServingOptions


@dataclass(frozen=True)
class Model:
    """A checked model on this machine."""

    name: str
    folder: Path
    facts: ModelFacts
    # Changes whenever the files do.
    digest: str


def check_model(
    name: str,
    sizes: Mapping[str, int],
    read: Callable[[str], bytes],
    *,
    types: Collection[str] = (),
    max_gb: float | None = None,
) -> ModelFacts:
    def read_json(file: str) -> dict[str, Any]:
        try:
            value = json.loads(decode_text(read(file))) if file in sizes else {}
        except (ValueError, RecursionError) as error:
            raise RefusedError(f"{file} in {name} is not valid JSON: {error}.") from None
        if not isinstance(value, dict):
            raise RefusedError(f"{file} in {name} must hold a JSON object.")
        return value

    weights = _find_weights(name, sizes, read_json("model.safetensors.index.json"))
    if "config.json" not in sizes:
        raise RefusedError(f"{name} has no config.json. Upload all that save_pretrained() writes.")
    config, tokenizer = read_json("config.json"), read_json("tokenizer_config.json")
    configs = [("config.json", config), ("tokenizer_config.json", tokenizer)]
    for file in _PROCESSOR_FILES:
        # A processor's file may hold the configs of its parts.
        processor = read_json(file)
        configs += [(file, each) for each in (processor, *processor.values()) if isinstance(each, dict)]
    for file, values in configs:
        if values.get("auto_map"):
            raise RefusedError(
                f"{file} in {name} asks for code of its own (auto_map), and such code is never run. "
                "Use an architecture that transformers has, and remove auto_map."
            )
    model_type = str(config.get("model_type", ""))[:100]
    if types and model_type not in types:
        raise RefusedError(f"{name} has the model_type {model_type!r}. Allowed: {', '.join(types)}.")
    weight_bytes = sum(sizes[file] for file in weights)
    if max_gb is not None and weight_bytes > max_gb * GB:
        size = format_size(weight_bytes)
        raise RefusedError(f"The weights of {name} take {size}, and the limit is {max_gb:g} GB.")
    _check_tokenizer(name, sizes, tokenizer)
    text = config["text_config"] if isinstance(config.get("text_config"), dict) else config
    context = text.get("max_position_embeddings", text.get("max_seq_len"))
    context = context if type(context) is int and context > 0 else None
    files = (*(file for file in _SMALL_FILES if file in sizes), *weights)
    return ModelFacts(model_type, files, weight_bytes, context, _read_options(name, sizes, read))


def _read_options(name: str, sizes: Mapping[str, int], read: Callable[[str], bytes]) -> ServingOptions:
    if _OPTIONS_FILE not in sizes:
        return ServingOptions()
    source, raw = f"{_OPTIONS_FILE} in {name}", read(_OPTIONS_FILE)
    if len(raw) > _OPTIONS_BYTES:
        raise RefusedError(f"{source} is over {format_size(_OPTIONS_BYTES)}.")
    try:
        return validate(ServingOptions, parse_toml(text_of(raw, source), source), source)
    except InputError as error:
        raise RefusedError(f"{error} It may set {' and '.join(ServingOptions.model_fields)}.") from None


def local_model(folder: Path) -> Model:
    def read(file: str) -> bytes:
        if stats[file].st_size > JSON_BYTES:
            raise RefusedError(f"{file} in {folder} is over {format_size(JSON_BYTES)}.")
        return (folder / file).read_bytes()

    try:
        stats = {path.name: path.stat() for path in folder.iterdir() if path.is_file()}
        facts = check_model(str(folder), {file: stat.st_size for file, stat in stats.items()}, read)
        for file in facts.files:
            if stats[file].st_size < 1024 and read(file).startswith(_LFS_POINTER):
                raise RefusedError(f"{file} in {folder} is only a Git LFS pointer. Run `git lfs pull`.")
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read ({error.strerror}).") from None
    stamps = [(file, stats[file].st_size, stats[file].st_mtime_ns) for file in facts.files]
    folder = folder.resolve()
    return Model(folder.name, folder, facts, hashlib.sha256(repr((folder, stamps)).encode()).hexdigest()[:24])


def looks_like_model(folder: Path) -> bool:
    """A zip agent or a champion may ship weights and a config too."""
    is_agent = any((folder / name).exists() for name in ("agent.py", "config_model.json"))
    return not is_agent and any((folder / name).exists() for name in ("config.json", "adapter_config.json"))


def _find_weights(name: str, sizes: Mapping[str, int], index: dict[str, Any]) -> list[str]:
    if index:
        mapped = index.get("weight_map")
        shards = sorted({str(file) for file in mapped.values()}) if isinstance(mapped, dict) else []
        for shard in shards:
            if shard not in sizes or not _WEIGHTS.fullmatch(shard):
                raise RefusedError(
                    f"model.safetensors.index.json lists {shard[:200]!r}, which is not a .safetensors file "
                    f"at the top of {name}. The upload may have been cut short."
                )
        if shards:
            return shards
    if "model.safetensors" in sizes:
        return ["model.safetensors"]
    if "adapter_config.json" in sizes:
        raise RefusedError(
            f"{name} holds only an adapter, such as a LoRA, and no whole model. Merge it into its base with "
            "model.merge_and_unload(), and upload the result together with the tokenizer."
        )
    if other := next((file for file in sizes if file.endswith(_OTHER_WEIGHTS) and "args" not in file), None):
        raise RefusedError(
            f"{name} has weights in {other[:200]}, and only safetensors are accepted. "
            "Save the model with save_pretrained(safe_serialization=True)."
        )
    raise RefusedError(
        f"{name} has no model.safetensors at its top. Upload all that save_pretrained() writes."
    )


def _check_tokenizer(name: str, sizes: Mapping[str, int], config: dict[str, Any]) -> None:
    if not any(file in sizes for file in ("tokenizer.json", "tokenizer.model", "vocab.json")):
        raise RefusedError(f"{name} has no tokenizer. Add it with tokenizer.save_pretrained().")
    if not (config.get("chat_template") or sizes.get("chat_template.jinja")):
        raise RefusedError(
            f"{name} has no chat template, so a server cannot turn a message into its input. This is not "
            "your prompt template: set tokenizer.chat_template to the one that you trained with, and save "
            "the tokenizer again."
        )
