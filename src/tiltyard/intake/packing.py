"""Builds a submission zip from a working folder."""

import fnmatch
import re
import sys
import zipfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tiltyard.faults import InputError
from tiltyard.files import MB, cache_dir
from tiltyard.intake import champion
from tiltyard.intake.agent import Agent, Problem
from tiltyard.intake.contracts import contract_named
from tiltyard.intake.encodings import decode_source
from tiltyard.intake.layout import find_layout
from tiltyard.intake.listing import Listing
from tiltyard.intake.source import FILE_SCAN_BYTES, PROVIDED, Source, reachable, read_sources
from tiltyard.intake.store import files_in
from tiltyard.intake.unpacking import open_listing

# What gathers in a working folder. Each is packed after all if the agent's source names it.
_CLUTTER = (
    "*.zip", "*.pgn", "*.jsonl", "*.html", "*.log", "*.ipynb", "*.pyc", "*.bak", "*.orig", "*~",
    "*.egg-info", "node_modules", "wandb", "tests", "test_*.py",
)  # fmt: skip
_DATA_FILE = re.compile(
    r"[\w./\\: ~-]*\w\.(?:bin|npy|npz|onnx|pt|pth|ckpt|safetensors|nnue|pkl|pickle|json|csv|txt|epd|pgn|db)"
)
# The folder may hold far more than the zip will.
_MAX_FILES = 200_000


@dataclass(frozen=True)
class Packed:
    names: list[str]
    left_out: list[str]


def pack_folder(
    folder: Path, output: Path, game: str, *, include: Sequence[str] = (), exclude: Sequence[str] = ()
) -> Packed:
    """The same files always give the same bytes. Patterns are those of a shell."""
    with open_listing(folder, _MAX_FILES, exclude=[output, cache_dir()]) as listing:
        layout = find_layout(listing, game)
        sources = {
            name: Source.parse(listing.head(name, FILE_SCAN_BYTES))
            for name in listing.files
            if name.endswith(".py") and not name.startswith(".")
        }
        mentioned = _mentions(reachable(sources, layout.modules)) | set(layout.modules)
        contract = contract_named(layout.contract)
        if contract.takes_data:
            mentioned |= set(champion.listed(listing, champion.MODEL_CONFIG, "files"))
        # Clutter is told by what Python source names. What agent.toml includes is meant.
        if not contract.python or (listing.agent_file and listing.agent_file.include is not None):
            mentioned |= {name for name in listing.files if not name.endswith(".zip")}
        names = [name for name in sorted(listing.files) if _belongs(name, mentioned, include, exclude)]
        try:
            _write(listing, names, output)
        except OSError as error:
            raise InputError(f"{output}: cannot be written ({error.strerror}). Name another.") from None
        return Packed(names, sorted(set(listing.files) - set(names)))


def missing_things(agent: Agent) -> list[Problem]:
    """What the agent's source asks for, and will find neither in its bundle nor in the runtime."""
    if agent.code is None or not agent.terms.python:
        return []
    files = files_in(agent.code.path)
    sources = read_sources(files, first=agent.modules)
    held = {PurePosixPath(name).name for name in files}
    required = {re.split(r"[^\w.-]", line)[0].lower().replace("-", "_") for line in agent.requirements}
    problems = [
        Problem(
            text=f"The source imports {module}, which is not in the zip and not provided.",
            fix="Copy it into the folder, or name its package in requirements.txt.",
        )
        for module in agent.imports
        if module not in PROVIDED | sys.stdlib_module_names and module.lower() not in required
    ]
    strings = {text for source in reachable(sources, agent.modules) for text in source.strings}
    for text in sorted(text for text in strings if len(text) < 300 and _DATA_FILE.fullmatch(text)):
        if text.startswith(("/tmp/", "/data/", "/model/")):
            continue
        if re.match(r"[/\\~]|[A-Za-z]:|\.\.", text):
            fix = "Copy the file into the folder, and open it by a relative path."
            problems.append(Problem(text=f"The source names {text}, which is outside the zip.", fix=fix))
        elif re.split(r"[/\\]", text)[-1] not in held:
            fix = "Copy it into the folder, and mind the letter case."
            problems.append(Problem(text=f"The source names {text}, which is not in the zip.", fix=fix))
    return problems


def _mentions(sources: Iterable[Source]) -> set[str]:
    words: set[str] = set()
    for source in sources:
        words.update(part for text in source.strings for part in re.split(r"[/\\]", text))
        words.update(word + suffix for word in source.imported_words() for suffix in ("", ".py"))
    return words


def _belongs(name: str, mentioned: Collection[str], include: Sequence[str], exclude: Sequence[str]) -> bool:
    if _matches(name, include):
        return True
    parts = name.split("/")
    # Dotfiles stay out even when named, because .env holds secrets.
    if _matches(name, exclude) or any(part.startswith(".") for part in parts):
        return False
    globs = [word for word in mentioned if word.startswith("*.")]
    clutter = [part for part in parts if _matches(part, _CLUTTER)]
    return name in mentioned or all(part in mentioned or _matches(part, globs) for part in clutter)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    """By the whole name, by a folder that it is in, or by any one part."""
    path = PurePosixPath(name)
    candidates = [name, *path.parts, *map(str, path.parents[:-1])]
    tidy = [pattern.replace("\\", "/").removeprefix("./").rstrip("/") for pattern in patterns]
    return any(fnmatch.fnmatchcase(candidate, pattern) for pattern in tidy for candidate in candidates)


def _write(listing: Listing, names: list[str], output: Path) -> None:
    with zipfile.ZipFile(output, "w") as archive:
        for name in names:
            info = zipfile.ZipInfo(name)
            info.compress_type, info.create_system, info.external_attr = (
                zipfile.ZIP_DEFLATED,
                3,
                0o100644 << 16,
            )
            member = listing.files[name]
            info.file_size = member.size
            with archive.open(info, "w") as target:
                if name == "requirements.txt" and member.size < MB:
                    # Other platforms may not read PowerShell's UTF-16 as we do.
                    target.write(decode_source(listing.head(name, MB))[0].encode())
                    continue
                for chunk in member.chunks():
                    target.write(chunk)
