"""The site's own mail, which a worker sends."""

from collections.abc import Iterable

from django.conf import settings
from django.core.mail import send_mail, send_mass_mail

from tiltyard.league.accounts.models import User


def email_each(addresses: Iterable[str], subject: str, text: str) -> None:
    """A message apiece, so that nobody sees another's address. Call it from a job."""
    send_mass_mail([(settings.EMAIL_SUBJECT_PREFIX + subject, text, None, [each]) for each in addresses])


def email_organisers(subject: str, text: str) -> None:
    """Sends at once, and raises if that fails: call it from a job. Without SMTP it does nothing."""
    addresses = list(User.objects.organisers().exclude(email="").values_list("email", flat=True))
    if addresses:
        send_mail(settings.EMAIL_SUBJECT_PREFIX + " ".join(subject.split()), text, None, addresses)
