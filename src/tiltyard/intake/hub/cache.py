"""`hf:owner/repo[@rev]` on the command line: fetched with the user's own token, once for each commit."""

import contextlib
import hashlib
from pathlib import Path

from tiltyard.files import MB
from tiltyard.intake.hub.client import Hub, NotApproved, OnProgress, RepoMissing, check_not_empty
from tiltyard.intake.hub.names import Kind, parse_repo
from tiltyard.intake.store import BundleStore
from tiltyard.rulesets import RuleSet


def fetch_repo(
    reference: str, kind: Kind, rules: RuleSet, store: BundleStore, on_progress: OnProgress | None
) -> tuple[Path, str]:
    """The folder that holds the repo's files, and what to call it."""
    repo = parse_repo(reference, kind)
    hub = Hub(None)
    try:
        commit = hub.commit(repo)
        hub.check_access(commit)
    except (RepoMissing, NotApproved) as error:
        raise type(error)(f"{error} `hf auth login` signs you in as an account that may read it.") from None
    name = commit.repo.id + (f"@{repo.revision}" if repo.revision else "")
    note = store.root / ".hub" / hashlib.sha256(f"{kind} {commit.repo.id} {commit.sha}".encode()).hexdigest()
    with contextlib.suppress(OSError):
        if store.has(digest := note.read_text()):
            return store.get(digest).path, name
    files = hub.files(commit, rules.bundle_files)
    if kind == "model":
        check_not_empty(commit, files)
    with store.scratch() as folder:
        hub.download(commit, files, folder, max_bytes=rules.bundle_mb * MB, on_progress=on_progress)
        bundle = store.keep(folder)
        note.parent.mkdir(exist_ok=True)
        note.write_text(bundle.digest)
    return bundle.path, name
