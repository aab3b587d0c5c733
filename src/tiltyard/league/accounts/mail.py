"""The site's own mail, which a worker sends."""

from django.conf import settings
from django.core.mail import send_mail

from tiltyard.league.accounts.models import User


def email_organisers(subject: str, text: str) -> None:
    """Sends at once, and raises if that fails: call it from a job. Without SMTP it does nothing."""
    addresses = list(User.objects.organisers().exclude(email="").values_list("email", flat=True))
    if addresses:
        send_mail(settings.EMAIL_SUBJECT_PREFIX + " ".join(subject.split()), text, None, addresses)
