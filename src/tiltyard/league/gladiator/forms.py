from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from tiltyard.league.accounts.forms import SignupForm

_TYPED = {"placeholder": "username/repo", "autocapitalize": "none", "spellcheck": "false"}


class ReposForm(forms.Form):
    model_repo = forms.CharField(
        max_length=1000, widget=forms.TextInput(_TYPED), help_text="Its id, or the address of its page."
    )
    data_repo = forms.CharField(
        max_length=1000,
        widget=forms.TextInput(_TYPED),
        required=False,
        help_text="Optional: a public dataset.",
    )


class UpgradeForm(SignupForm):
    def clean(self) -> Any:
        cleaned = super().clean()
        # Sign-up answers a known address with a letter. Here that would strand the guest.
        if self.account_already_exists:
            raise ValidationError({"email": "This address cannot be used for a new account."})
        return cleaned
