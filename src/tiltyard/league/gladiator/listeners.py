from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.signals import user_logged_in, user_logged_out
from django.dispatch import receiver
from django.utils import timezone

from tiltyard.league.accounts import hooks as account_hooks
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import hooks as entry_hooks
from tiltyard.league.entries.models import Version
from tiltyard.league.gladiator import copies, jobs
from tiltyard.league.hub import pins
from tiltyard.league.hub.guests import PROVIDER
from tiltyard.league.hub.models import Diagnosis, Link

entry_hooks.why_not_play.register(pins.why_not_play)


@receiver(user_logged_in)
def fetch_missing_models(user: User, **_: object) -> None:
    for link in Link.objects.filter(entry__entrant__user=user):
        copies.note_use(link, timezone.now())
        jobs.fetch_model.enqueue(link.pk)
        jobs.look_for_commits.enqueue(link.pk)


@receiver(user_logged_out)
def release_copies(user: User | None, **_: object) -> None:
    # A user who has just been deleted has no key.
    if user is None or user.pk is None:
        return
    links = Link.objects.filter(entry__entrant__user=user)
    links.update(release_at=timezone.now())
    for link in links:
        jobs.release_copies.enqueue(link.pk)


@entry_hooks.loading_version.register
def fetch_missing_files(version: Version) -> None:
    copies.prepare(version, timezone.now())


@account_hooks.deleting_account.register
def forget_repos(user: User) -> None:
    Link.objects.filter(entry__entrant__user=user).delete()
    Diagnosis.objects.filter(entry__entrant__user=user).delete()


@account_hooks.exporting_account.register
def export_repos(user: User) -> dict[str, Any]:
    links = Link.objects.filter(entry__entrant__user=user)
    repos = [
        {"game": link.entry.game_type, "model_repo": link.model_repo, "data_repo": link.data_repo}
        for link in links
    ]
    identity = (
        SocialAccount.objects.filter(user=user, provider=PROVIDER)
        .values_list("extra_data", flat=True)
        .first()
    )
    return {"hugging_face": {"repos": repos, "identity": identity}}
