import itertools
from typing import Any

from django.utils import timezone

from tiltyard.league import hooks
from tiltyard.league.accounts.inbox import notify
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import packages
from tiltyard.league.entries.closing import close_entrant
from tiltyard.league.entries.models import Entrant, Entry, Version

_VERSION_FIELDS = (
    "number", "source", "origin", "contract", "code_digest", "data_digest", "status", "problems", "warnings",
    "measures", "log", "created_at",
)  # fmt: skip
_VERDICTS: dict[str, str] = {
    Version.Status.PASSED: "passed its check",
    Version.Status.FAILED: "failed its check",
    Version.Status.ERROR: "could not be checked",
}
_PROBLEM_SHOWN = 500
# Looking for unwanted packages reads every version that has some, so it is done about once an hour.
_tidyings = itertools.cycle(range(120))

hooks.loading_version.register(packages.note_requirements)


@hooks.tidying_worker.register
def remove_unwanted_packages() -> None:
    if next(_tidyings) == 0:
        packages.remove_unwanted()


@hooks.version_checked.register
def tell_of_verdict(version: Version) -> None:
    entry = version.entry
    where = entry.game.title if entry.competition.is_league else entry.competition.name
    subject = f"{where}: version {version.number} {_VERDICTS[version.status]}"
    first_problem = version.problems[0]["text"][:_PROBLEM_SHOWN] if version.problems else ""
    notify(
        entry.entrant.members.all(),
        subject,
        first_problem,
        path=version.get_absolute_url(),
        about=entry.entrant,
    )


@hooks.deleting_account.register
def close_own_entrant(user: User) -> None:
    if entrant := Entrant.objects.filter(user=user).first():
        close_entrant(entrant, user, timezone.now())


@hooks.exporting_account.register
def export_entries(user: User) -> dict[str, Any]:
    entries = [
        {
            "name": entry.name,
            "competition": entry.competition.slug,
            "game": entry.game_type,
            "rating": entry.rating,
            "versions": list(entry.versions.order_by("number").values(*_VERSION_FIELDS)),
        }
        for entry in Entry.objects.owned_by(user).order_by("pk")
    ]
    return {"entries": entries}


@hooks.account_changed.register
def list_or_unlist(user: User) -> None:
    if entrant := Entrant.objects.filter(user=user).first():
        entrant.entries.filter(current__isnull=False).update(listed=entrant.is_listable)
