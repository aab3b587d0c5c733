from collections.abc import Iterable
from typing import Any

from django import forms
from django.conf import settings

from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.lobby import choices
from tiltyard.league.lobby.terms import Terms


def _chips(label: str, values: Iterable[int], initial: int) -> forms.TypedChoiceField:
    options = [(value, str(value)) for value in values]
    return forms.TypedChoiceField(
        label=label, choices=options, coerce=int, initial=initial, widget=forms.RadioSelect
    )


class PaceForm(forms.Form):
    thinking_s = forms.TypedChoiceField(
        label="Your agent’s thinking time",
        choices=[(0, "None"), *((seconds, f"{seconds} s") for seconds in choices.THINKING_TIMES_S)],
        coerce=int,
        initial=0,
        widget=forms.RadioSelect,
        help_text="A faster move is shown when this time is up. Your clock runs meanwhile.",
    )

    @property
    def pace(self) -> int | None:
        return self.cleaned_data["thinking_s"] or None


class ClockForm(PaceForm):
    minutes = _chips("Minutes a side", choices.MINUTES, choices.DEFAULT_MINUTES)
    increment_s = _chips("Increment, in seconds", choices.INCREMENTS_S, choices.DEFAULT_INCREMENT_S)


class TermsForm(ClockForm):
    game_type = forms.ChoiceField(label="Game", choices=catalogue.choices, widget=forms.RadioSelect)
    colour = forms.ChoiceField(
        label="Your colour",
        help_text="In a game that has no colours, White is the first seat.",
        choices=[("random", "Random"), ("white", "White"), ("black", "Black")],
        initial="random",
        required=False,
        widget=forms.RadioSelect,
    )
    rated = forms.BooleanField(initial=True, required=False)
    count = forms.IntegerField(label="Games", initial=10, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        most = settings.SITE.limits.queued_games
        self.fields["count"].widget.attrs |= {
            "min": 1,
            "max": most,
            "aria-label": "Games to queue for",
            "data-enter": "queue",
        }

    @property
    def terms(self) -> Terms:
        data = self.cleaned_data
        colour = data["colour"] or "random"
        return Terms(
            data["game_type"], data["minutes"], data["increment_s"], self.pace, colour, data["rated"]
        )
