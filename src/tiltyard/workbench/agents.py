"""From what a person types for agents to those agents. Beyond what intake reads, that may be `git:REV`."""

import os
import shutil
import tempfile
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.games import Game
from tiltyard.intake.agent import Agent, Problem
from tiltyard.intake.git import enclosing, ignored_in
from tiltyard.intake.parameters import named_with, split_reference
from tiltyard.intake.resolve import OnDownload, Reference, resolve_agents
from tiltyard.intake.source import reachable, read_sources
from tiltyard.intake.store import files_in
from tiltyard.rulesets import RuleSet
from tiltyard.workbench import revisions

if TYPE_CHECKING:
    from tiltyard.intake.llm.agents import Connection


@dataclass(frozen=True, kw_only=True)
class Conditions:
    """What every command that plays is told about its agents."""

    game: str = "chess"
    rules: RuleSet | str | Path | None = None
    overrides: Sequence[str] = ()
    clock: str | None = None
    snapshot: bool = False
    data: Path | None = None
    connections: Sequence["Connection"] = ()
    # A git revision gets the work tree's ignored files.
    lend_ignored: bool = False


def load_agents(
    references: Sequence[Reference],
    game: Game,
    conditions: Conditions,
    exclude: Collection[Path] = (),
    on_download: OnDownload | None = None,
    *,
    beside: Sequence[Reference] = (),
) -> tuple[list[Agent], RuleSet]:
    """A revision is of the first folder among the references, or among those `beside` them."""
    changes = [*conditions.overrides, *([] if conditions.clock is None else [f"clock={conditions.clock}"])]

    def resolve(given: Sequence[Reference], has_models: bool = True) -> tuple[list[Agent], RuleSet]:
        return resolve_agents(
            given,
            game=game,
            rules=conditions.rules,
            overrides=changes,
            data=conditions.data,
            exclude=exclude,
            on_download=on_download,
            connections=conditions.connections if has_models else (),
        )

    ready, usual_folder = list(references), work_folder([*references, *beside])
    from_git = {at: split_reference(str(each)) for at, each in enumerate(references) if is_revision(each)}
    with ExitStack() as stack:
        for at, (reference, _) in from_git.items():
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tiltyard-git-")))
            ready[at] = exported = revisions.export_revision(reference, usual_folder, scratch)
            if conditions.lend_ignored:
                folder = revisions.folder_of(reference, usual_folder)
                _lend(resolve([folder], has_models=False)[0][0], folder, exported)
        agents, rules = resolve(ready)
    for at, (reference, values) in from_git.items():
        if not conditions.lend_ignored:
            agents[at] = _warned_of_gaps(agents[at], revisions.folder_of(reference, usual_folder))
        agents[at] = named_with(renamed(agents[at], f"{agents[at].name}@{reference.split(':')[1]}"), values)
    return agents, rules


def is_revision(reference: Reference) -> bool:
    return isinstance(reference, str) and reference.startswith(revisions.PREFIX)


def work_folder(references: Sequence[Reference]) -> Path:
    paths = (
        Path(split_reference(str(each))[0])
        for each in references
        if isinstance(each, str | Path) and not is_revision(each)
    )
    return next((path for path in paths if os.path.isdir(path)), Path())  # noqa: PTH112 (never raises)


def renamed(agent: Agent, name: str) -> Agent:
    return agent.model_copy(update={"name": name})


def _warned_of_gaps(agent: Agent, folder: Path) -> Agent:
    """An agent that plays on without its weights fails in no game, so nothing else would show it."""
    files = files_in(agent.code.path) if agent.code and folder.is_dir() else {}
    sources = reachable(read_sources(files, agent.modules), agent.modules).values()
    named = {word for source in sources for word in source.path_words() | source.imports()}
    ignored = ignored_in(folder) if named else ()
    gaps = sorted(name for name in ignored if Path(name).name.removesuffix(".py") in named)
    if not gaps:
        return agent
    text = f"Its source names {', '.join(gaps[:5])}, which git ignores, and so the revision lacks."
    warning = Problem(text=text, fix="--lend-ignored gives it the work tree's.")
    return agent.model_copy(update={"warnings": (*agent.warnings, warning)})


def _lend(present: Agent, folder: Path, exported: Path) -> None:
    """Of the ignored files, only those that the work tree itself would ship. The revision's own win."""
    ignored, root = ignored_in(folder), exported.resolve()
    for name, path in files_in(present.code.path).items() if present.code else ():
        target = root / name
        # A committed link must not lead the copy elsewhere.
        is_free = not target.exists() and target.resolve() == target
        if enclosing(name, ignored) and is_free and not any(each.is_file() for each in target.parents):
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)
