"""Builds a submission zip from a working folder."""

import fnmatch
import re
import sys
import zipfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tiltyard.faults import InputError
from tiltyard.files import MB, cache_dir, format_size
from tiltyard.intake.agent import Agent, Problem
from tiltyard.intake.contracts import contract_named
from tiltyard.intake.encodings import decode_source
from tiltyard.intake.layout import find_layout
from tiltyard.intake.listing import Listing
from tiltyard.intake.obstacles import clear_obstacles
from tiltyard.intake.resolve import choose_rules
from tiltyard.intake.source import PROVIDED, reachable, read_sources
from tiltyard.intake.store import files_in
from tiltyard.intake.unpacking import open_listing
from tiltyard.intake.usage import Usage
from tiltyard.rulesets import RuleSet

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
_NAMED = 12


@dataclass(frozen=True)
class Packed:
    # Each file's size, in the zip's order.
    sizes: dict[str, int]
    # As clutter, or by a pattern.
    left_out: list[str]
    warnings: list[Problem]


def pack_folder(
    folder: Path,
    output: Path,
    game: str,
    *,
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    rules: RuleSet | Path | str | None = None,
    overrides: Sequence[str] = (),
    label: str | None = None,
) -> Packed:
    """The same files always give the same bytes. Patterns are those of a shell."""
    with open_listing(
        folder, _MAX_FILES, label=label, exclude=[output, cache_dir()], at_home=True
    ) as listing:
        layout = find_layout(listing, game)
        contract, mentioned = contract_named(layout.contract), set(Usage.of(listing, layout).mentioned)
        meant = listing.agent_file.include if listing.agent_file else None
        # Clutter is told by what Python source names. What agent.toml includes is meant.
        if not contract.python or meant is not None:
            mentioned |= {name for name in listing.files if not name.endswith(".zip")}
        spelt_out = [each.lstrip("/") for each in meant or () if re.search(r"(?:^|/)\.\w|\.zip$", each)]
        clutter = [
            name
            for name in sorted((*listing.files, *listing.obstacles))
            if not _belongs(name, mentioned, include, exclude)
            and (_matches(name, exclude) or not _matches(name, spelt_out))
        ]
        listing.remove(clutter)
        chosen = choose_rules(rules or contract.default_rules, overrides)
        warnings = clear_obstacles(listing, layout, chosen, has_data=True)
        names = sorted(listing.files)
        try:
            _write(listing, names, output)
        except OSError as error:
            raise InputError(f"{output}: cannot be written ({error.strerror}). Name another.") from None
        warnings += _unused(listing, Usage.of(listing, layout).unused) if contract.python else []
        return Packed({name: listing.files[name].size for name in names}, clutter, warnings)


def by_folder(names: Iterable[str], others: Iterable[str]) -> list[str]:
    """The names, with a top folder in place of its files unless it holds one of `others` too."""
    shared = {name.partition("/")[0] for name in others}
    tops = (name.partition("/") for name in names)
    return list(dict.fromkeys(top + slash + rest * (top in shared) for top, slash, rest in tops))


def _unused(listing: Listing, unused: list[str]) -> list[Problem]:
    if not unused:
        return []
    parts = by_folder(unused, listing.files.keys() - set(unused))
    size = format_size(sum(listing.files[name].size for name in unused))
    more = f" and {len(parts) - _NAMED:,} more" * (len(parts) > _NAMED)
    text = f"The agent never seems to import or open {', '.join(parts[:_NAMED])}{more} ({size})."
    return [Problem(text=text, fix="It ships all the same, unless `exclude` in agent.toml names it.")]


def missing_things(agent: Agent, rules: RuleSet) -> list[Problem]:
    """What the agent's source asks for, and will find neither in its bundle nor in the runtime."""
    if agent.code is None or not agent.terms.python:
        return []
    files = files_in(agent.code.path)
    sources = read_sources(files, first=agent.modules)
    held = {PurePosixPath(name).name for name in files}
    required = {re.split(r"[^\w.-]", line)[0].lower().replace("-", "_") for line in agent.requirements}
    installs = agent.terms.installs_requirements and rules.requirements
    remedy = "name its package in requirements.txt" if installs else "drop it: nothing can be installed"
    problems = [
        Problem(
            text=f"The source imports {module}, which is not in the zip and not provided.",
            fix=f"Copy it into the folder, or {remedy}.",
        )
        for module in agent.imports
        if module not in PROVIDED | sys.stdlib_module_names and module.lower() not in required
    ]
    strings = {text for source in reachable(sources, agent.modules).values() for text in source.strings}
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
