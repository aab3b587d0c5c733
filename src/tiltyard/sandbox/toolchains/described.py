"""A toolchain as its TOML file describes it. docs/programs.md says what each key means."""

import os
import tomllib
from functools import cache
from pathlib import Path

import platformdirs
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tiltyard.faults import InputError, PlatformFault
from tiltyard.files import KB, read_text

PYTHON = "python"
SHIPPED = Path(__file__).with_name("shipped")
_SIZE_LIMIT = 256 * KB


class Toolchain(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid")

    # The stem of its file.
    name: str
    title: str
    entries: tuple[str, ...] = Field(min_length=1)
    suffixes: tuple[str, ...] = Field(min_length=1)
    program: str
    search: tuple[str, ...] = ()
    version: str = "--version"
    install: str
    tools: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    build: str = ""
    discard: tuple[str, ...] = ()
    run: str
    runs_on_toolchain: bool = False
    flush: str = "Flush it."
    build_env: dict[str, str] = {}
    run_env: dict[str, str] = {}
    starter: dict[str, str] = {}


def own_folder() -> Path:
    """Where an operator adds a language, or replaces one of ours."""
    chosen = os.environ.get("TILTYARD_TOOLCHAINS")
    return (
        Path(chosen) if chosen else platformdirs.user_config_path("tiltyard", appauthor=False) / "toolchains"
    )


def toolchains() -> dict[str, Toolchain]:
    paths = [*sorted(SHIPPED.glob("*.toml")), *sorted(own_folder().glob("*.toml"))]
    return {path.stem: _read(path, path.stat().st_mtime_ns) for path in paths}


@cache
def _read(path: Path, modified: int) -> Toolchain:
    try:
        return Toolchain.model_validate(tomllib.loads(read_text(path, _SIZE_LIMIT)) | {"name": path.stem})
    except ValidationError as error:
        problem = error.errors()[0]
        cause = f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"
    except (InputError, tomllib.TOMLDecodeError) as error:
        cause = str(error)
    raise PlatformFault(f"The toolchain {path} cannot be used ({cause}). Correct it, or remove it.")
