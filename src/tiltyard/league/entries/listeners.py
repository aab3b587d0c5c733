from typing import Any

from django.utils import timezone

from tiltyard.league.accounts import hooks
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.closing import close_entrant
from tiltyard.league.entries.models import Entrant, Entry

_VERSION_FIELDS = (
    "number", "source", "origin", "contract", "code_digest", "data_digest", "status", "problems", "warnings",
    "measures", "log", "created_at",
)  # fmt: skip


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
