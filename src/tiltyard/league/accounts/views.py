from datetime import timedelta
from typing import Any

from allauth.account import views as allauth_views
from allauth.account.utils import get_next_redirect_url
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.core.exceptions import ValidationError
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from tiltyard.faults import RefusedError
from tiltyard.league.accounts import invitations, personal_data
from tiltyard.league.accounts.access import SignedIn, View, organisers_only, signed_in
from tiltyard.league.accounts.forms import DeletionForm, InvitationForm, ResetLinkForm
from tiltyard.league.accounts.limits import spend
from tiltyard.league.accounts.models import Invitation, User


class SignupView(allauth_views.SignupView):  # type: ignore[misc]
    def form_valid(self, form: Any) -> Any:
        """Two people can pass the form's checks with the same name, or the same invitation, at once."""
        try:
            return super().form_valid(form)
        except IntegrityError:
            form.add_error(None, "Someone has just taken that username or agent name. Choose another.")
        except ValidationError as error:
            form.add_error(None, error)
        return self.form_invalid(form)


def by_mail(view: View) -> View:
    """For a page of allauth's that would say that it has sent mail, whether or not the site can."""

    def if_possible(request: HttpRequest) -> HttpResponseBase:
        return view(request) if settings.SITE.smtp.host else render(request, "accounts/no_mail.html")

    return if_possible


def with_passwords(view: View) -> View:
    """For a page of allauth's that a site with `sign_on_only` has no use for."""

    def if_open(request: HttpRequest) -> HttpResponseBase:
        if not settings.SITE.sign_on_only:
            return view(request)
        if request.user.is_authenticated:
            return redirect(get_next_redirect_url(request) or "accounts:settings")
        return render(request, "accounts/sign_on.html")

    return if_open


@require_GET
def join(request: HttpRequest, token: str) -> HttpResponse:
    """Uses nothing up, because mail and chat programs open links before people do."""
    invitation = invitations.find(token, timezone.now())
    if invitation is None:
        return render(request, "accounts/link_expired.html", status=404)
    if request.user.is_authenticated:
        messages.info(request, "That link makes a new account. Sign out first, and then open it again.")
        return redirect("accounts:settings")
    request.session[invitations.SESSION_KEY] = invitation.token_hash
    if invitation.makes_organiser:
        messages.info(request, "The account that you make now will be an organiser's.")
    return redirect("account_signup")


@signed_in
@require_GET
def account_settings(request: SignedIn) -> HttpResponse:
    return render(request, "accounts/settings.html")


@signed_in
@require_GET
@never_cache
def export(request: SignedIn) -> HttpResponse:
    spend("downloads of your data", request.user.pk, 10, 3600)
    response = JsonResponse(personal_data.export_account(request.user), json_dumps_params={"indent": 1})
    response["Content-Disposition"] = 'attachment; filename="my-data.json"'
    return response


@signed_in
def delete(request: SignedIn) -> HttpResponse:
    form = DeletionForm(request.user, request.POST if request.method == "POST" else None)
    if form.is_bound:
        spend("tries", request.user.pk, 10, 600)
    if form.is_valid():
        try:
            personal_data.delete_account(request.user)
        except RefusedError as error:
            form.add_error(None, str(error))
        else:
            logout(request)
            messages.success(request, "Your account is deleted.")
            return redirect("/")
    return render(request, "accounts/delete.html", {"form": form})


@organisers_only
@never_cache
def people(request: SignedIn) -> HttpResponse:
    now, action = timezone.now(), request.POST.get("action")
    invitation_form = InvitationForm(request.POST if action == "invite" else None)
    reset_form = ResetLinkForm(request.POST if action == "reset" else None)
    path = purpose = None
    if invitation_form.is_valid():
        asked = invitation_form.cleaned_data
        lasts = timedelta(days=asked.pop("days"))
        path, purpose = invitations.invite(request.user, now, lasts=lasts, **asked), "The invitation"
        invitation_form = InvitationForm()
    if reset_form.is_valid():
        user = reset_form.cleaned_data["user"]
        path, purpose = invitations.reset_link(user), f"The reset link for {user.username}"
    context = {
        "invitation_form": invitation_form,
        "reset_form": None if settings.SITE.sign_on_only else reset_form,
        "link": path and request.build_absolute_uri(path),
        "purpose": purpose,
        "invitations": invitations.usable(now).select_related("created_by").order_by("-pk")[:200],
        "by_invitation": settings.SITE.registration == "invitation",
        "accounts": User.objects.filter(is_guest=False).count(),
    }
    return render(request, "accounts/people.html", context)


@organisers_only
@require_POST
def revoke(request: SignedIn, pk: int) -> HttpResponse:
    get_object_or_404(Invitation, pk=pk).delete()
    messages.success(request, "That invitation no longer works.")
    return redirect("accounts:people")
