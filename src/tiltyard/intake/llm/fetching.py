"""Models on the Hub: checked before a byte of their weights is fetched, and kept by commit."""

import hashlib
import shutil
from collections.abc import Collection
from pathlib import Path

import filelock

from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.files import cache_dir, format_size
from tiltyard.intake.hub.client import Commit, Hub, HubFile, OnProgress
from tiltyard.intake.llm.model import GB, JSON_BYTES, Model, ModelFacts, check_model

_MOST_FILES = 2000
_SMALL_FILES_BYTES = GB // 4


def inspect_model(
    hub: Hub, commit: Commit, *, types: Collection[str] = (), max_gb: float | None = None
) -> tuple[ModelFacts, list[HubFile]]:
    hub.check_access(commit)
    files = {file.name: file for file in hub.files(commit, _MOST_FILES)}
    sizes = {name: file.size or 0 for name, file in files.items()}
    facts = check_model(
        commit.repo.id,
        sizes,
        lambda name: hub.read(commit, files[name], JSON_BYTES),
        types=types,
        max_gb=max_gb,
    )
    if sum(sizes[name] for name in facts.files) > facts.weight_bytes + _SMALL_FILES_BYTES:
        limit = format_size(_SMALL_FILES_BYTES)
        raise RefusedError(f"The tokenizer and configs of {commit.repo.id} take more than {limit}.")
    return facts, [files[name] for name in facts.files]


def kept_model(repo_id: str, sha: str) -> Model | None:
    """Needs no Hub, so a model that was fetched still plays while the Hub is down."""
    folder = _folder(repo_id, sha)
    if not folder.is_dir():
        return None
    sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
    facts = check_model(repo_id, sizes, lambda name: (folder / name).read_bytes())
    return Model(f"{repo_id}@{sha[:8]}", folder, facts, folder.parent.name)


def fetch_model(hub: Hub, commit: Commit, on_progress: OnProgress | None = None) -> Model:
    folder = _folder(commit.repo.id, commit.sha)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(folder.with_name("fetching")):
        if not folder.is_dir():
            facts, files = inspect_model(hub, commit)
            draft = folder.with_name("draft")
            try:
                draft.mkdir(exist_ok=True)
                limit = facts.weight_bytes + _SMALL_FILES_BYTES
                hub.download(commit, files, draft, max_bytes=limit, on_progress=on_progress, resume=True)
                draft.rename(folder)
            except (OSError, RefusedError) as error:
                # After any other failure, the next try goes on from the draft.
                shutil.rmtree(draft, ignore_errors=True)
                if isinstance(error, RefusedError):
                    raise
                raise PlatformFault(f"{commit.repo.id} could not be saved: {error.strerror}.") from None
    model = kept_model(commit.repo.id, commit.sha)
    assert model is not None
    return model


def _folder(repo_id: str, sha: str) -> Path:
    return cache_dir() / "models" / hashlib.sha256(f"{repo_id}@{sha}".encode()).hexdigest()[:24] / "files"
