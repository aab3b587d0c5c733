"""An agent as it was at a git revision: `git:REV` or `git:REV:FOLDER`."""

from pathlib import Path

from tiltyard.faults import InputError
from tiltyard.intake.git import run_git

PREFIX = "git:"


def folder_of(reference: str, usual_folder: Path) -> Path:
    named = reference.removeprefix(PREFIX).partition(":")[2]
    return (Path(named) if named else usual_folder).resolve()


def export_revision(reference: str, usual_folder: Path, scratch: Path) -> Path:
    """Writes the folder's files beneath `scratch`. The work tree and its index are not touched."""
    revision, folder = reference.split(":")[1], folder_of(reference, usual_folder)
    # The folder may have been renamed or deleted since.
    existing = next(path for path in (folder, *folder.parents) if path.is_dir())
    top = _git(existing, "rev-parse", "--show-toplevel")
    if top is None:
        raise InputError(f"{reference}: {folder} is not in a git repository. Write git:REV:FOLDER.")
    root = Path(top).resolve()
    commit = _git(root, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
    if commit is None:
        raise InputError(f"{reference}: the repository at {root} has no revision {revision!r}.")
    inner = "/".join(folder.relative_to(root).parts)
    target = scratch / (folder.name or "agent")
    target.mkdir(parents=True)
    # Unlike `git archive`, a spare index also brings the files that are marked export-ignore.
    index = scratch / f"{target.name}.index"
    if _git(root, "read-tree", f"{commit}:{inner}", index=index) is None:
        raise InputError(f"{reference}: {inner} is not a folder at that revision. Write git:REV:FOLDER.")
    if _git(root, "checkout-index", "--all", f"--prefix={target.as_posix()}/", index=index) is None:
        raise InputError(f"{reference}: git could not write its files. If they are in Git LFS, fetch them.")
    return target


def _git(folder: Path, *arguments: str, index: Path | None = None) -> str | None:
    try:
        return run_git(folder, *arguments, **({"GIT_INDEX_FILE": str(index)} if index else {}))
    except FileNotFoundError:
        raise InputError("git:REV needs git, which is not installed.") from None
