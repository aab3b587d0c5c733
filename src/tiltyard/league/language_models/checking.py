"""What is asked of a submitted repo before any of its weights are fetched."""

from django.conf import settings

from tiltyard.faults import RefusedError
from tiltyard.files import format_size
from tiltyard.intake.hub.client import Commit, Hub, NotApproved
from tiltyard.intake.hub.names import RepoRef
from tiltyard.intake.llm.fetching import inspect_model
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import report_progress
from tiltyard.league.hub.client import NOT_CONFIGURED, anonymous_hub, ownership_code, platform_hub
from tiltyard.league.language_models.models import Submission


def source_of(submission: Submission) -> tuple[Hub, Commit]:
    """The site's token goes only with requests for a gated repo."""
    commit = Commit(RepoRef(submission.repo), submission.sha, gated="manual" if submission.gated else False)
    return platform_hub() if submission.gated else anonymous_hub(), commit


def inspect_repo(submission: Submission) -> None:
    """Raises RefusedError for what the entrant can fix, and PlatformFault if the Hub is down."""
    version, policy = submission.version, submission.plan.models
    report_progress(version, "Reading the repo")
    if not submission.sha:
        _pin(submission)
    if submission.gated and not settings.SITE.hub.reads_gated_repos:
        raise RefusedError(f"{submission.repo} is gated. {NOT_CONFIGURED} Make the repo public.")
    hub, commit = source_of(submission)
    try:
        hub.check_access(commit)
    except NotApproved:
        account = settings.SITE.hub.account
        raise RefusedError(f"{submission.repo} is gated. In its settings, give {account} access.") from None
    # Every team approves the same account, so being able to read a repo does not show whose it is.
    if submission.gated and not submission.is_baseline:
        if version.created_by is None:
            raise RefusedError("The account that made this submission was deleted. Submit it again.")
        # On the main branch, since anyone can put a file in a pull request.
        hub.check_ownership(hub.commit(commit.repo), ownership_code(version.created_by))
    facts, _ = inspect_model(hub, commit, types=policy.types, max_gb=policy.max_gb)
    measures = {
        "type": facts.model_type,
        "weights": format_size(facts.weight_bytes),
        "context": facts.context,
    }
    origin = {"repo": submission.repo, "commit": submission.sha}
    Version.objects.filter(pk=version.pk).update(origin=origin, measures=measures)
    report_progress(version, "Waiting for the accelerator")


def _pin(submission: Submission) -> None:
    """Saved at once, so that a later push is never picked up by a retry."""
    commit = anonymous_hub().commit(RepoRef(submission.repo, revision=submission.revision or None))
    unpinned = Submission.objects.filter(pk=submission.pk, sha="")
    repo = submission.repo if submission.is_baseline else commit.repo.id
    unpinned.update(repo=repo, sha=commit.sha, gated=bool(commit.gated))
    submission.refresh_from_db(fields=["repo", "sha", "gated"])
