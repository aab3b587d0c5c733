"""What the league asks of a pair of repos. Nothing here writes to the database."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.files import MB
from tiltyard.intake.admit import admit
from tiltyard.intake.agent import Agent
from tiltyard.intake.hub.client import (
    Commit,
    Hub,
    HubFile,
    NotApproved,
    RepoMissing,
    check_not_empty,
    check_size,
)
from tiltyard.intake.hub.names import RepoRef
from tiltyard.intake.store import BundleStore
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import bundles, caps
from tiltyard.league.entries.models import Entry
from tiltyard.league.hub.client import anonymous_hub, ownership_code, platform_hub
from tiltyard.league.hub.guests import hub_username
from tiltyard.league.hub.origins import Origin
from tiltyard.league.jobs import stopping
from tiltyard.players.champion import CONTRACT as CHAMPION
from tiltyard.rulesets import RuleSet


@dataclass(frozen=True)
class OpenRepo:
    """A commit, and the client that may read it."""

    hub: Hub
    commit: Commit

    def files(self, rules: RuleSet) -> list[HubFile]:
        files = self.hub.files(self.commit, rules.bundle_files)
        check_size(self.commit, files, rules.bundle_mb * MB)
        check_not_empty(self.commit, files)
        return files

    @contextlib.contextmanager
    def downloaded(self, rules: RuleSet) -> Iterator[Path]:
        files = self.files(rules)
        try:
            # Once as it arrives, once as a bundle, and twice on its way into storage.
            caps.require_free_disk(4 * sum(file.size or 0 for file in files))
        except RefusedError:
            raise PlatformFault("The site's disk is too full to take the files.") from None
        with bundles.local_store().scratch() as folder:
            self.hub.download(
                self.commit, files, folder, max_bytes=rules.bundle_mb * MB, on_progress=_heed_stop
            )
            yield folder


@dataclass(frozen=True)
class Repos:
    owner: User
    model: OpenRepo
    data: OpenRepo | None

    @property
    def origin(self) -> Origin:
        return Origin(
            model_repo=self.model.commit.repo.id,
            model_sha=self.model.commit.sha,
            data_repo=self.data.commit.repo.id if self.data else "",
            data_sha=self.data.commit.sha if self.data else "",
            guest=self.owner.is_guest,
        )

    def prove_ownership(self) -> None:
        """Must pass before `admit`: everyone approves the same account, so we can read others' code too."""
        for repo in filter(None, (self.model, self.data)):
            if self.owner.is_guest:
                require_guests_own(self.owner, repo.commit.repo)
            else:
                repo.hub.check_ownership(repo.commit, ownership_code(self.owner))

    def admit(self, entry: Entry, store: BundleStore) -> Agent:
        rules, origin = entry.rule_set(), self.origin
        with contextlib.ExitStack() as stack:
            model = stack.enter_context(self.model.downloaded(rules))
            data = stack.enter_context(self.data.downloaded(rules)) if self.data else None
            return admit(
                model,
                rules,
                entry.game_type,
                store,
                data=data,
                name=entry.name,
                label=origin.model_repo,
                data_label=origin.data_repo,
                only=CHAMPION,
            )


def open_repos(owner: User, model_repo: str, data_repo: str) -> Repos:
    return Repos(owner, open_model(owner, model_repo), open_data(data_repo) if data_repo else None)


def open_model(owner: User, repo_id: str, *, patient: bool = True) -> OpenRepo:
    opened = find_model(owner, repo_id, patient=patient)
    require_usable(owner, opened)
    return opened


def find_model(owner: User, repo_id: str, *, patient: bool = True) -> OpenRepo:
    """The Hub names a gated repo's newest commit even to an account that may not read it."""
    repo, hub = RepoRef(repo_id), (anonymous_hub if owner.is_guest else platform_hub)(patient=patient)
    try:
        return OpenRepo(hub, hub.commit(repo))
    except RepoMissing:
        raise _missing(repo, "public" if owner.is_guest else "public and gated") from None
    except NotApproved:
        raise _not_approved(repo) from None


def require_usable(owner: User, model: OpenRepo) -> None:
    commit, repo = model.commit, model.commit.repo
    if owner.is_guest:
        _require_ungated(commit, "A guest's repo must be public")
        return
    if commit.private:
        raise RefusedError(f"{repo.id} is private. In its settings, make it public and gated.")
    if not commit.gated:
        raise RefusedError(
            f"{repo.id} is public, so anyone can copy your code. "
            "In its settings, make it gated by turning on access requests."
        )
    try:
        model.hub.check_access(commit)
    except RepoMissing:
        raise _missing(repo, "public and gated") from None
    except NotApproved:
        raise _not_approved(repo) from None


def open_data(repo_id: str, *, patient: bool = True) -> OpenRepo:
    repo, hub = RepoRef(repo_id, "dataset"), anonymous_hub(patient=patient)
    try:
        commit = hub.commit(repo)
    except RepoMissing:
        raise _missing(repo, "public") from None
    _require_ungated(commit, "A data repo must be public")
    return OpenRepo(hub, commit)


def require_guests_own(guest: User, repo: RepoRef) -> None:
    username = hub_username(guest)
    if repo.owner.lower() != username.lower():
        raise RefusedError(f"{repo.id} is not yours. A guest's repo ids begin with {username}/.")


def _require_ungated(commit: Commit, rule: str) -> None:
    if commit.gated:
        raise RefusedError(f"{commit.repo.id} is gated. {rule}: turn off access requests in its settings.")


def _not_approved(repo: RepoRef) -> RefusedError:
    account = settings.SITE.hub.account
    return RefusedError(
        f"{repo.id} is gated, but has not approved {account}. In its settings, give {account} access."
    )


def _heed_stop(*_: object) -> None:
    if stopping.is_set():
        raise PlatformFault("The worker stopped during the download.")


def _missing(repo: RepoRef, wanted: str) -> RefusedError:
    return RefusedError(
        f"There is no {repo.kind} repo {repo.id} that we can see. "
        f"Check the spelling. If the repo is private, make it {wanted}."
    )
