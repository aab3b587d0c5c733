"""Writes tuned values into an agent's source, and changes nothing else in it."""

import codecs
import shutil
from collections.abc import Mapping
from pathlib import Path

from tiltyard.faults import InputError
from tiltyard.intake.agent import Agent
from tiltyard.intake.constants import constants_in, with_constants
from tiltyard.intake.parameters import find_constant, split_reference

_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def source_folder(reference: str | Path, agent: Agent) -> Path:
    """Asked before any game, so that hours of play do not end in this error."""
    folder = Path(split_reference(str(reference))[0])
    if not (agent.terms.python and all((folder / name).is_file() for name in agent.modules)):
        raise InputError(
            "--write changes the source of a Python agent. Give its own folder, or leave --write out."
        )
    return folder


def write_parameters(folder: Path, agent: Agent, values: Mapping[str, float]) -> list[Path]:
    """Each file is read afresh, since it may have been edited meanwhile. Gives those that changed."""
    by_file: dict[str, dict[str, str]] = {}
    for written, value in values.items():
        constant = find_constant(agent, written)
        by_file.setdefault(constant.file, {})[constant.name] = str(value)
    try:
        changed = {folder / file: _changed(folder / file, constants) for file, constants in by_file.items()}
        changed = {path: raw for path, raw in changed.items() if raw != path.read_bytes()}
        for path, raw in changed.items():
            real = path.resolve()
            draft = real.with_name(f".{real.name}.draft")
            draft.write_bytes(raw)
            shutil.copymode(real, draft)
            draft.replace(real)
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot be changed ({error.strerror}). Copy the values by hand."
        ) from None
    return list(changed)


def _changed(path: Path, constants: dict[str, str]) -> bytes:
    """Its encoding and line ends stay as they are."""
    raw = path.read_bytes()
    encoding = _WIDE.get(raw[:2], "utf-8")
    text = raw.decode(encoding, "surrogateescape")
    if missing := sorted(constants.keys() - constants_in(text).keys()):
        raise InputError(
            f"{path} no longer sets {missing[0]}, so nothing was written. Copy the values by hand."
        )
    return with_constants(text, constants).encode(encoding, "surrogateescape")
