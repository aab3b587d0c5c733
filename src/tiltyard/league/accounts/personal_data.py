"""Exporting and deleting an account. Each app adds its part through a hook."""

from collections.abc import Iterable
from typing import Any

from allauth.account.models import EmailAddress
from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import models, transaction

from tiltyard.faults import RefusedError
from tiltyard.league.accounts import hooks
from tiltyard.league.accounts.erasing import Eraser
from tiltyard.league.accounts.jobs import end_sessions
from tiltyard.league.accounts.models import Invitation, Letter, Notice, User

_FIELDS = (
    "username", "agent_name", "email", "country", "is_guest", "gets_copies", "date_joined", "last_seen_at",
)  # fmt: skip


def export_account(user: User) -> dict[str, Any]:
    notices = Notice.objects.filter(deliveries__user=user).order_by("pk")
    export: dict[str, Any] = {
        "format": 1,
        "account": {name: getattr(user, name) for name in _FIELDS},
        "addresses": list(EmailAddress.objects.filter(user=user).values("email", "verified")),
        "inbox": list(notices.values("subject", "text", "path", "created_at")),
        "invitations": list(user.invitations.values("note", "uses_left", "created_at", "expires_at")),
    }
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
    addresses = [user.email, *EmailAddress.objects.filter(user=user).values_list("email", flat=True)]
    Letter.objects.filter(recipient__in=addresses).delete()
    eraser = Eraser([user.username, user.agent_name, *addresses], "a deleted account")
    eraser.rows(Invitation.objects.all(), "note")
    eraser.rows(LogEntry.objects.all(), "object_repr")
    end_sessions.enqueue(user.pk)
    user.delete()
    # Those that were for this person alone.
    Notice.objects.filter(deliveries=None).delete()


def forget_admin_history(model: type[models.Model], ids: Iterable[int]) -> None:
    """The admin notes the title of each row that an organiser changes."""
    kind = ContentType.objects.get_for_model(model)
    LogEntry.objects.filter(content_type=kind, object_id__in=map(str, ids)).delete()
