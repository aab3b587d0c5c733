from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.utils import timezone

from tiltyard.league import hooks
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Version
from tiltyard.league.hub import copies, jobs, pins
from tiltyard.league.hub.models import Diagnosis, Link

hooks.why_not_play.register(pins.why_not_play)


@hooks.signed_in.register
def fetch_missing_models(user: User) -> None:
    for link in Link.objects.filter(entry__entrant__user=user):
        copies.note_use(link, timezone.now())
        jobs.fetch_model.enqueue(link.pk)
        jobs.look_for_commits.enqueue(link.pk)


@hooks.signed_out.register
def release_copies(user: User) -> None:
    links = Link.objects.filter(entry__entrant__user=user)
    links.update(release_at=timezone.now())
    for link in links:
        jobs.release_copies.enqueue(link.pk)


@hooks.loading_version.register
def fetch_missing_files(version: Version) -> None:
    copies.prepare(version, timezone.now())


@hooks.deleting_account.register
def forget_repos(user: User) -> None:
    Link.objects.filter(entry__entrant__user=user).delete()
    Diagnosis.objects.filter(entry__entrant__user=user).delete()


@hooks.exporting_account.register
def export_repos(user: User) -> dict[str, Any]:
    links = Link.objects.filter(entry__entrant__user=user)
    repos = [
        {"game": link.entry.game_type, "model_repo": link.model_repo, "data_repo": link.data_repo}
        for link in links
    ]
    identity = SocialAccount.objects.filter(user=user).values_list("extra_data", flat=True).first()
    return {"hugging_face": {"repos": repos, "identity": identity}}
