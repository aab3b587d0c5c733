"""How a model is served. Only the operator writes this. An entrant chooses no more than `ServingOptions`."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from tiltyard.faults import InputError
from tiltyard.files import KB, read_text
from tiltyard.intake.llm.model import ModelFacts
from tiltyard.rulesets.checking import parse_toml, suggest, validate

PLACEHOLDERS = ("model", "work", "name", "port", "context", "dtype", "slot", "share", "python")
_PLACEHOLDER = re.compile(r"\{([a-z_]+)\}")
_SHIPPED = Path(__file__).parent / "shipped"
_FOUND_BY_PROGRAM = ("vllm", "llama.cpp")


class ServerSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal[1] = 1
    # Runs once for each model, before its first start.
    prepare: tuple[str, ...] = ()
    command: tuple[str, ...] = Field(min_length=1)
    env: dict[str, str] = {}
    # The server is ready when this answers 200.
    ready_path: str = Field(default="/health", pattern=r"^/[!-~]*$")
    ready_s: float = Field(default=1800, gt=0, le=86_400)
    # The most tokens of prompt and reply together. A model whose own limit is lower keeps that.
    context: int = Field(default=8192, ge=64)
    # The most that a model may ask for instead. With none, it can only ask for less.
    max_context: int | None = Field(default=None, ge=64)
    # Games at once against one server.
    concurrency: int = Field(default=1, ge=1, le=1024)
    # With 1, two models in one game take turns on the accelerator.
    models_at_once: Literal[1, 2] = 1
    # Leased while models are served. With none: half of a worker's, and all of a command's.
    cores: int | None = Field(default=None, ge=1)
    # For each server. With none, the same share of the memory, divided among those that run at once.
    memory_mb: int | None = Field(default=None, ge=64)
    # How many models stay on disk.
    keep_models: int = Field(default=8, ge=2)
    # What the server sees beside the system's folders and its own installation. Devices may have wildcards.
    readable: tuple[Path, ...] = ()
    devices: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_placeholders(self) -> "ServerSettings":
        for word in (*self.prepare, *self.command, *self.env.values()):
            for name in set(_PLACEHOLDER.findall(word)) - set(PLACEHOLDERS):
                raise ValueError(f"{{{name}}} is not one of the placeholders: {', '.join(PLACEHOLDERS)}")
        return self

    def context_for(self, model: ModelFacts) -> int:
        context = min(model.options.context or self.context, max(self.context, self.max_context or 0))
        return min(context, model.context or context)


def fill(word: str, values: Mapping[str, object]) -> str:
    return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), word)


def shipped_servers() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def load_server(name_or_file: str | None, folder: Path = Path()) -> ServerSettings:
    """With no name, the first shipped server whose program is on PATH."""
    names = shipped_servers()
    if not name_or_file:
        for settings in map(load_server, _FOUND_BY_PROGRAM):
            if shutil.which(settings.command[0]):
                return settings
        raise InputError(
            "No model server was found. Install vLLM, or llama.cpp (conda-forge and Homebrew have it); "
            "or name your own with --server FILE or --endpoint URL."
        )
    path = _SHIPPED / f"{name_or_file}.toml" if name_or_file in names else folder / name_or_file
    if not path.is_file():
        guess = suggest(name_or_file, names)
        raise InputError(f"There is no server or file {name_or_file!r}.{guess} Shipped: {', '.join(names)}.")
    return validate(ServerSettings, parse_toml(read_text(path, 64 * KB), str(path)), str(path))
