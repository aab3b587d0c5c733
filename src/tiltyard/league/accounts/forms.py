from typing import Any

from allauth.account import forms as allauth_forms
from django import forms
from django.core.exceptions import ValidationError

from tiltyard.league.accounts.models import User
from tiltyard.league.accounts.names import NAME_LENGTH, clean_display_name, clean_username, country_choices

_LONGEST_ADDRESS = 254


def _countries() -> list[tuple[str, str]]:
    return [("", "Choose a country"), *country_choices()]


class LoginForm(allauth_forms.LoginForm):  # type: ignore[misc]
    def clean_login(self) -> str:
        login: str = super().clean_login()
        if len(login) > _LONGEST_ADDRESS:
            raise ValidationError("That is too long to be a username or an email address.")
        return login


class SignupForm(allauth_forms.SignupForm):  # type: ignore[misc]
    agent_name = forms.CharField(
        label="Agent name",
        max_length=NAME_LENGTH,
        help_text="What your agents are called in games and on the leaderboard. It cannot be changed.",
    )
    country = forms.ChoiceField(
        label="Country of residence", choices=_countries, help_text="Only an organiser can change it later."
    )
    field_order = ["username", "agent_name", "country", "email", "password1"]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["username"].help_text = "Your name on the site. It cannot be changed."
        self.fields["password1"].help_text = "At least 8 characters, and not a common password."

    def clean_username(self) -> str:
        return clean_username(super().clean_username())

    def clean_agent_name(self) -> str:
        name = clean_display_name(self.cleaned_data["agent_name"])
        if User.objects.filter(agent_name__iexact=name).exists():
            raise ValidationError("Another agent has this name. Choose a different one.")
        return name


class DeletionForm(forms.Form):
    confirmation = forms.CharField(label="Type your username to confirm")
    password = forms.CharField(
        widget=forms.PasswordInput(attrs={"autocomplete": "current-password"}), strip=False
    )

    def __init__(self, user: User, *args: Any) -> None:
        super().__init__(*args)
        self.user = user
        if not user.has_usable_password() or user.is_guest:
            del self.fields["password"]

    def clean_confirmation(self) -> None:
        if self.cleaned_data["confirmation"].casefold() != self.user.username.casefold():
            raise ValidationError(f"Type {self.user.username}.")

    def clean_password(self) -> None:
        if not self.user.check_password(self.cleaned_data["password"]):
            raise ValidationError("That is not your password.")


class InvitationForm(forms.Form):
    note = forms.CharField(label="Who it is for", max_length=100, required=False)
    uses = forms.IntegerField(label="People", min_value=1, max_value=10_000, initial=1)
    days = forms.IntegerField(label="Days it lasts", min_value=1, max_value=365, initial=14)
    organiser = forms.BooleanField(label="Makes an organiser", required=False)

    def clean(self) -> None:
        if self.cleaned_data.get("organiser") and self.cleaned_data.get("uses", 1) > 1:
            self.add_error("uses", "A link that makes an organiser is for one person.")


class ResetLinkForm(forms.Form):
    user = forms.CharField(label="Username or email", max_length=_LONGEST_ADDRESS)

    def clean_user(self) -> User:
        text = self.cleaned_data["user"]
        user = User.objects.filter(**{"email__iexact" if "@" in text else "username__iexact": text}).first()
        if user is None or user.is_guest:
            raise ValidationError("No account has that username or email. Check the spelling.")
        return user
