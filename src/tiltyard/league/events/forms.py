from collections.abc import Collection

from django import forms

from tiltyard.competitions.loading import FILE_LIMIT
from tiltyard.competitions.state import Status
from tiltyard.games import Colour
from tiltyard.league.events.models import Event


def _reason(
    label: str = "Reason", help_text: str = "Everyone can read this.", required: bool = True
) -> forms.CharField:
    widget = forms.Textarea({"rows": 2})
    return forms.CharField(
        label=label, max_length=2000, widget=widget, help_text=help_text, required=required
    )


class AcceptForm(forms.Form):
    rules_version = forms.IntegerField(widget=forms.HiddenInput)
    accept = forms.BooleanField(
        label="I have read the rules, and accept them",
        error_messages={"required": "Accept the rules to go on."},
    )


class JoinForm(AcceptForm):
    team_name = forms.CharField(max_length=100)
    password = forms.CharField(
        max_length=200, widget=forms.PasswordInput({"autocomplete": "off"}), help_text="From the organisers."
    )
    field_order = ["team_name", "password", "accept"]

    def for_event(self, event: Event) -> "JoinForm":
        for name, is_needed in (("team_name", event.is_season), ("password", event.password_hash)):
            if not is_needed:
                del self.fields[name]
        return self


class UsernameForm(forms.Form):
    username = forms.CharField(max_length=150)


class UploadForm(forms.Form):
    file = forms.FileField(label="Your agent, as a zip", widget=forms.FileInput({"accept": ".zip"}))


class FileForm(forms.Form):
    text = forms.CharField(
        label="Competition file",
        max_length=FILE_LIMIT,
        widget=forms.Textarea({"rows": 28, "spellcheck": "false", "class": "source"}),
    )
    entrants = forms.IntegerField(
        label="Entrants expected",
        min_value=2,
        max_value=100_000,
        required=False,
        help_text="For the forecast only.",
    )


class CreateForm(FileForm):
    slug = forms.CharField(
        label="Address",
        max_length=60,
        required=False,
        help_text="Such as spring-cup. If empty, it follows the name. It cannot change.",
    )
    password = forms.CharField(label="Join password", max_length=200, required=False, help_text="Optional.")


class AmendForm(FileForm):
    note = _reason("Announcement", "Shown with the list of changes.", required=False)
    base = forms.CharField(max_length=64, required=False, widget=forms.HiddenInput)


class RosterForm(forms.Form):
    text = forms.CharField(
        label="Paste or edit the roster",
        required=False,
        strip=False,
        widget=forms.Textarea({"rows": 10, "spellcheck": "false", "class": "source"}),
        help_text="A row of headings, then a person on each row: email, name and ID, in any order.",
    )
    file = forms.FileField(
        label="Or upload it",
        required=False,
        widget=forms.FileInput({"accept": ".csv,.tsv,.txt"}),
        help_text="A file takes the place of the text above.",
    )


class ReferenceForm(forms.Form):
    name = forms.CharField(
        max_length=100, help_text="Entrants see this. A name that is taken gets a new version."
    )
    file = forms.FileField(label="The agent, as a zip", widget=forms.FileInput({"accept": ".zip"}))


class PracticeForm(forms.Form):
    opponent = forms.CharField(max_length=200, widget=forms.Select)


class LocalTimeField(forms.DateTimeField):
    """Read and shown in the current time zone."""

    widget = forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M")


class DeadlineForm(forms.Form):
    deadline = LocalTimeField(label="Uploads close", required=False)


class ReasonForm(forms.Form):
    reason = _reason()


class AnnouncementForm(forms.Form):
    text = _reason("Announcement", "Shown on the overview.")


class PasswordForm(forms.Form):
    password = forms.CharField(
        label="Join password", max_length=200, required=False, help_text="Leave it empty to ask for none."
    )


class StatusForm(forms.Form):
    _ACTIONS = {Status.WITHDRAWN: "withdraw", Status.DISQUALIFIED: "disqualify", Status.ACTIVE: "reinstate"}

    action = forms.ChoiceField(
        choices=[(each, each.capitalize()) for each in _ACTIONS.values()], widget=forms.RadioSelect
    )
    reason = _reason()

    def offering(self, statuses: Collection[Status]) -> "StatusForm":
        """The others are still understood, so that a stale page is told what has happened since."""
        offered = [action for status, action in self._ACTIONS.items() if status in statuses]
        self.fields["action"].widget.choices = [(each, each.capitalize()) for each in offered]
        return self


class RulingForm(forms.Form):
    ruling = forms.ChoiceField(
        choices=[
            ("replay", "Play it again"),
            ("1-0", "1–0"),
            ("1/2-1/2", "½–½"),
            ("0-1", "0–1"),
            ("*", "Void"),
        ],
        widget=forms.RadioSelect,
    )
    reason = _reason()


class SuspicionForm(forms.Form):
    reason = _reason("What did you see?", "Only judges and organisers read this.")


class FlagForm(SuspicionForm):
    colour = forms.ChoiceField(
        label="Which side", choices=[(each.value, each.label) for each in Colour], widget=forms.RadioSelect
    )
    field_order = ["colour", "reason"]


class VerdictForm(forms.Form):
    verdict = forms.ChoiceField(
        choices=[("cleared", "Clear it"), ("disqualified", "Disqualify")], widget=forms.RadioSelect
    )
    finding = _reason("Finding")
