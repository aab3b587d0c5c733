"""Where the site differs from allauth's defaults."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from tiltyard.league.accounts import guessing, invitations
from tiltyard.league.accounts.jobs import send_letter
from tiltyard.league.accounts.limits import TooFastError, spend
from tiltyard.league.accounts.models import Letter, User

_MAILS_OF_A_KIND = (3, 600)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return settings.SITE.registration == "open" or invitations.held_by(request) is not None

    def save_user(self, request: HttpRequest, user: User, form: Any, commit: bool = True) -> User:
        # Before the transaction, because hashing a password is slow on purpose.
        super().save_user(request, user, form, commit=False)
        user.agent_name = form.cleaned_data.get("agent_name", "")
        user.country = form.cleaned_data.get("country", "")
        invitation = invitations.held_by(request)
        with transaction.atomic():
            if invitation and invitations.use(invitation, timezone.now()):
                user.is_staff = user.is_superuser = invitation.makes_organiser
            elif settings.SITE.registration != "open":
                raise ValidationError("This invitation has just been used up. Ask an organiser for another.")
            user.save()
        request.session.pop(invitations.SESSION_KEY, None)
        if invitation and invitation.created_by_id is None and user.is_staff:
            # Otherwise a mistake in the SMTP settings would lock out the only organiser.
            self.stash_verified_email(request, user.email)
        return user

    def authenticate(self, request: HttpRequest, **credentials: str) -> Any:
        login = credentials.get("email") or credentials.get("username", "")
        try:
            guessing.count_guess(request, login)
        except TooFastError as error:
            raise ValidationError(str(error)) from None
        if user := super().authenticate(request, **credentials):
            guessing.refund_guess(request, login)
        return user

    def pre_login(self, request: HttpRequest, user: User, **options: Any) -> Any:
        """Every way of signing in ends here."""
        if settings.SITE.sign_on_only and "sociallogin" not in (options.get("signal_kwargs") or {}):
            return redirect("account_login")
        return super().pre_login(request, user, **options)

    def get_signup_redirect_url(self, request: HttpRequest) -> str:
        return reverse("entries:mine")

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        if not settings.SITE.smtp.host:
            return
        try:
            spend("mails", f"{template_prefix} {email.lower()}", *_MAILS_OF_A_KIND)
        except TooFastError:
            # Those that have just gone serve as well, and a refusal would tell who has an account.
            return
        host = self.request.get_host() if self.request else ""
        site = {"name": settings.SITE.site_name, "domain": host}
        message = self.render_mail(
            template_prefix, email, {"email": email} | context | {"current_site": site}
        )
        with transaction.atomic():
            send_letter.enqueue(
                Letter.objects.create(recipient=email, subject=message.subject, body=message.body).pk
            )
