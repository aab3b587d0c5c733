"""Approved commits, and what they allow."""

from dataclasses import dataclass

from django.utils import timezone

from tiltyard.faults import RefusedError
from tiltyard.league.entries.models import Entry
from tiltyard.league.hub.models import Link
from tiltyard.league.hub.origins import origin_of
from tiltyard.league.hub.repos import OpenRepo, find_model, open_data, require_usable

PREPARING = "Preparing your model..."


@dataclass(frozen=True)
class Commits:
    model: str
    # Empty without a data repo.
    data: str


def link_of(entry: Entry) -> Link | None:
    return Link.objects.filter(entry=entry).select_related("entry__entrant__user").first()


def approved_commits(entry: Entry) -> Commits | None:
    """Those that play. None if what plays is not from a repo."""
    origin = origin_of(entry.current)
    return Commits(origin.model_sha, origin.data_sha) if origin else None


def current_commits(entry: Entry, *, with_data: bool = True) -> Commits | None:
    """Asks the Hub, and remembers its answer for `tournament_bar`. Raises PlatformFault if it is down.

    Without `with_data`, only the model's commit is asked for. The rest stays as it was last seen.
    """
    link = link_of(entry) if origin_of(entry.current) else None
    if link is None:
        return None
    try:
        model = find_model(link.owner, link.model_repo, patient=False)
        link.change(model_sha=model.commit.sha)
        if with_data:
            _look_further(link, model)
    except RefusedError as error:
        # No evidence of a new commit, so it disqualifies nobody. It does bar the next tournament.
        link.change(problem=str(error), problem_stage=Link.Stage.REPOS, looked_at=timezone.now())
    return Commits(link.model_sha, link.data_sha)


def _look_further(link: Link, model: OpenRepo) -> None:
    """Asks of the repos what saving them and Diagnostics ask."""
    require_usable(link.owner, model)
    if link.data_repo:
        link.change(data_sha=open_data(link.data_repo, patient=False).commit.sha)
    link.change(looked_at=timezone.now(), approves_everyone=model.commit.gated == "auto")
    if link.verified_at and link.problem_stage == Link.Stage.REPOS:
        link.change(problem="", problem_stage="")


def tournament_bar(entry: Entry) -> str | None:
    """Why the entry may not join one, from what we last saw on the Hub."""
    origin, link = origin_of(entry.current), link_of(entry)
    if origin is None:
        return None
    if reason := why_not_play(entry):
        return reason
    assert link is not None
    if link.problem_stage in (Link.Stage.REPOS, Link.Stage.FILES):
        return f"{link.problem} Then choose Re-check on the Gladiator tab."
    for repo, approved, seen in (
        ("model", (origin.model_repo, origin.model_sha), (link.model_repo, link.model_sha)),
        ("data", (origin.data_repo, origin.data_sha), (link.data_repo, link.data_sha)),
    ):
        if approved != seen:
            return (
                f"Your {repo} repo has a commit that is not approved. Choose Re-check on the Gladiator tab."
            )
    return None


def why_not_play(entry: Entry) -> str | None:
    """An upload that is playing is not held up by repos that are half set up."""
    is_from_repo = origin_of(entry.current) is not None
    if entry.current_id and not is_from_repo:
        return None
    link = link_of(entry)
    if link is None:
        return "Connect your champion's repo again on the Gladiator tab." if is_from_repo else None
    if link.owner.is_guest:
        return _why_not_guest(link, is_from_repo)
    if link.verified_at is None:
        return "Your champion is not verified yet. The Gladiator tab on your profile shows the next step."
    if link.is_busy and not is_from_repo:
        return "Your champion is being fetched. It can play as soon as it passes its check."
    return None


def _why_not_guest(link: Link, has_version: bool) -> str | None:
    is_our_delay = has_version and link.problem_stage == Link.Stage.PLATFORM
    if (link.is_busy and not is_our_delay) or link.entry.versions.filter(checked_at=None).exists():
        return PREPARING
    if link.verified_at is None or (link.problem and not has_version):
        return f"{link.problem} See the Gladiator tab on your profile.".strip()
    return None
