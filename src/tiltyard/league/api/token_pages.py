"""The page on which a user makes and revokes tokens."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from tiltyard.faults import RefusedError
from tiltyard.league.accounts.access import SignedIn, signed_in
from tiltyard.league.api.models import LONGEST_NAME, Token
from tiltyard.league.api.tokens import create_token


class TokenForm(forms.Form):
    name = forms.CharField(
        max_length=LONGEST_NAME,
        help_text="So that you know which to revoke later, such as “laptop” or “CI”.",
        error_messages={"required": "Give the token a name."},
    )


@never_cache
@signed_in
def token_list(request: SignedIn) -> HttpResponse:
    """The secret is shown in the answer to the form, so that it is never stored, even in a session."""
    user = request.user
    form, secret = TokenForm(request.POST if request.method == "POST" else None), None
    if form.is_valid():
        try:
            form, secret = TokenForm(), create_token(user, form.cleaned_data["name"])
        except RefusedError as error:
            form.add_error(None, str(error))
    return render(request, "api/tokens.html", {"form": form, "secret": secret, "tokens": user.tokens.all()})


@require_POST
@signed_in
def revoke(request: SignedIn, pk: int) -> HttpResponse:
    get_object_or_404(Token, pk=pk, user=request.user).delete()
    messages.success(request, "The token is revoked.")
    return redirect("tokens:list")


app_name = "tokens"
urlpatterns = [path("", token_list, name="list"), path("<int:pk>/revoke/", revoke, name="revoke")]
