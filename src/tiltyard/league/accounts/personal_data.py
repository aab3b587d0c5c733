"""Exporting and deleting an account. Each app adds its part through a hook."""

from typing import Any

from django.db import transaction

from tiltyard.faults import RefusedError
from tiltyard.league import hooks
from tiltyard.league.accounts.models import Letter, User

_FIELDS = ("username", "agent_name", "email", "country", "is_guest", "date_joined", "last_seen_at")


def export_account(user: User) -> dict[str, Any]:
    export: dict[str, Any] = {"format": 1, "account": {name: getattr(user, name) for name in _FIELDS}}
    for part in hooks.exporting_account(user):
        export |= part
    return export


@transaction.atomic
def delete_account(user: User) -> None:
    """Opponents keep their games and ratings: the entrant stays, without its name, files or logs."""
    organisers = list(User.objects.organisers().select_for_update().order_by("pk")) if user.is_staff else []
    if organisers == [user]:
        raise RefusedError("You are the only organiser. Invite another before you delete this account.")
    hooks.deleting_account(user)
    Letter.objects.filter(recipient=user.email).delete()
    user.delete()
