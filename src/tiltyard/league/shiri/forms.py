from collections.abc import Sequence

from django import forms

from tiltyard.games import GAMES
from tiltyard.league.lobby import choices
from tiltyard.league.shiri.starting import Terms
from tiltyard.players.house.levels import LEVELS


def _numbers(label: str, values: Sequence[int], initial: int, help_text: str = "") -> forms.Field:
    return forms.TypedChoiceField(
        label=label,
        choices=[(value, value) for value in values],
        coerce=int,
        initial=initial,
        help_text=help_text,
        widget=forms.RadioSelect,
    )


class StartForm(forms.Form):
    game_type = forms.ChoiceField(
        label="Game",
        choices=[(name, game.title) for name, game in GAMES.items()],
        initial="chess",
        widget=forms.RadioSelect,
    )
    shiri_colour = forms.ChoiceField(
        label="ShiRi plays",
        choices=[("white", "White"), ("black", "Black"), ("random", "Random")],
        initial="random",
        widget=forms.RadioSelect,
    )
    level = forms.TypedChoiceField(
        label="Her level",
        choices=[*((number, number) for number in range(1, len(LEVELS) + 1)), ("", "Full strength")],
        coerce=int,
        empty_value=None,
        required=False,
        initial="",
        widget=forms.RadioSelect,
    )
    minutes = _numbers("Minutes per side", choices.MINUTES, choices.DEFAULT_MINUTES)
    increment_s = _numbers("Increment in seconds", choices.INCREMENTS_S, choices.DEFAULT_INCREMENT_S)
    thinking_s = _numbers(
        "Your agent's seconds per move",
        choices.THINKING_TIMES_S,
        choices.THINKING_TIMES_S[0],
        "A faster move waits until this time is up, and your clock runs meanwhile.",
    )
    shiri_thinking_s = _numbers(
        "ShiRi's seconds per move",
        choices.THINKING_TIMES_S,
        choices.THINKING_TIMES_S[0],
        "For full strength only. She takes less when her clock is low or her move is forced.",
    )

    def terms(self) -> Terms:
        return Terms(**self.cleaned_data)
