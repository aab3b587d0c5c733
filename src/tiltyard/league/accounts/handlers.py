from datetime import datetime

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.core.mail import send_mail
from django.db import transaction
from django.urls import reverse

from tiltyard.league.accounts import jobs
from tiltyard.league.accounts.inbox import COPIES_PER_HOUR, NOTICES_LAST
from tiltyard.league.accounts.limits import TooFastError, spend
from tiltyard.league.accounts.models import Delivery, Invitation, Letter, Notice, Tally
from tiltyard.league.jobs import Priority
from tiltyard.league.jobs.registry import tick


def _give_up(letter_id: int, error: Exception) -> None:
    Letter.objects.filter(pk=letter_id).delete()


@jobs.send_letter.handler(give_up=_give_up)
def send_letter(letter_id: int) -> None:
    if letter := Letter.objects.filter(pk=letter_id).first():
        send_mail(letter.subject, letter.body, None, [letter.recipient])
        letter.delete()


@jobs.copy_notices.handler()
def copy_notices() -> None:
    """A letter apiece, so that nobody sees another's address. They go after those that confirm accounts."""
    waiting = Delivery.objects.filter(awaits_copy=True)
    while delivery := waiting.select_related("notice", "user").order_by("pk").first():
        with transaction.atomic():
            if not waiting.filter(pk=delivery.pk).update(awaits_copy=False):
                continue
            try:
                spend("copies of notices", delivery.user_id, COPIES_PER_HOUR, 3600)
            except TooFastError:
                continue
            jobs.send_letter.enqueue(_copy(delivery).pk, priority=Priority.BULK)


def _copy(delivery: Delivery) -> Letter:
    notice, site = delivery.notice, settings.SITE.public_url
    footer = (
        f"This is a copy from your inbox, where you can turn copies off: {site}{reverse('accounts:inbox')}"
    )
    return Letter.objects.create(
        recipient=delivery.user.email,
        subject=settings.EMAIL_SUBJECT_PREFIX + notice.subject,
        body="\n\n".join(filter(None, [notice.text, site + notice.path, footer])),
        copy_of=delivery,
    )


@jobs.end_sessions.handler()
def end_sessions(user_id: int) -> None:
    """Of a deleted account. They open nothing, but each notes the name or address that it signed in with."""
    theirs = [
        session.pk
        for session in Session.objects.iterator()
        if session.get_decoded().get(SESSION_KEY) == str(user_id)
    ]
    Session.objects.filter(pk__in=theirs).delete()


@tick(every_s=3600)
def remove_expired(now: datetime) -> None:
    SessionStore.clear_expired()
    Invitation.objects.filter(expires_at__lt=now).delete()
    Tally.objects.filter(ends_s__lt=now.timestamp()).delete()
    for notice in Notice.objects.filter(created_at__lt=now - NOTICES_LAST).only("pk"):
        notice.delete()
