from datetime import datetime

from django.contrib.sessions.backends.db import SessionStore
from django.core.mail import send_mail

from tiltyard.league.accounts.models import Invitation, Letter, Tally
from tiltyard.league.jobs import Queue, Service, job, tick


def _give_up(letter_id: int, error: Exception) -> None:
    Letter.objects.filter(pk=letter_id).delete()


@job(Queue.CHORES, retries=8, give_up=_give_up, calls=Service.MAIL)
def send_letter(letter_id: int) -> None:
    if letter := Letter.objects.filter(pk=letter_id).first():
        send_mail(letter.subject, letter.body, None, [letter.recipient])
        letter.delete()


@tick(every_s=3600)
def remove_expired(now: datetime) -> None:
    SessionStore.clear_expired()
    Invitation.objects.filter(expires_at__lt=now).delete()
    Tally.objects.filter(ends_s__lt=now.timestamp()).delete()
