"""Telling people things. Each has an inbox on the site, and mail is a copy of it."""

from datetime import timedelta

from django.conf import settings
from django.db import models, transaction

from tiltyard.league.accounts.erasing import Eraser
from tiltyard.league.accounts.jobs import copy_notices
from tiltyard.league.accounts.models import Delivery, Letter, Notice, User

NOTICES_LAST = timedelta(days=90)
COPIES_PER_HOUR = 20


@transaction.atomic
def notify(
    people: models.QuerySet[User], subject: str, text: str = "", *, path: str, about: models.Model
) -> None:
    """Joins the caller's transaction. Someone who has yet to read the same notice does not get another."""
    wording = {"subject": " ".join(subject.split()), "text": text, "path": path, "about": tag_of(about)}
    told = Delivery.objects.filter(notice__in=Notice.objects.filter(**wording), is_read=False).values("user")
    untold = people.filter(is_active=True).exclude(pk__in=told)
    readers = sorted(set(untold.values_list("pk", "email", "gets_copies")))
    if not readers:
        return
    notice, has_mail = Notice.objects.create(**wording), bool(settings.SITE.smtp.host)
    Delivery.objects.bulk_create(
        Delivery(notice=notice, user_id=pk, awaits_copy=has_mail and gets_copies and bool(address))
        for pk, address, gets_copies in readers
    )
    if has_mail:
        copy_notices.enqueue()


def notices_about(*rows: models.Model) -> models.QuerySet[Notice]:
    """Deleting one takes it out of every inbox, with any mail that has not gone yet."""
    return Notice.objects.filter(about__in=[tag_of(row) for row in rows])


def erase_from_notices(about: models.Model, eraser: Eraser) -> None:
    notices = notices_about(about)
    eraser.rows(notices, "subject", "text")
    eraser.rows(Letter.objects.filter(copy_of__notice__in=notices), "subject", "body")


def tag_of(row: models.Model) -> str:
    return f"{row._meta.label_lower} {row.pk}"


def mark_read(user: User, *, up_to: int) -> None:
    """Not all, since one may have come that the reader has not seen."""
    user.inbox.filter(is_read=False, pk__lte=up_to).update(is_read=True)
