"""Who may play ShiRi, and under which rules."""

import secrets
from dataclasses import dataclass

from django.db import transaction

from tiltyard.faults import RefusedError
from tiltyard.games import Colour, get_game
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.entering import house_version, playable_version
from tiltyard.league.entries.models import Version
from tiltyard.league.lobby.choices import ColourChoice
from tiltyard.league.play.creating import Side, create_game
from tiltyard.league.play.models import Game
from tiltyard.rulesets import load_rules

# What a game against her changes. The champion keeps the limits under which it was checked.
_OWN_RULES = {"name", "clock", "failed_move", "ply_cap", "ply_cap_result"}


@dataclass(frozen=True)
class Terms:
    game_type: str
    shiri_colour: ColourChoice
    minutes: int
    increment_s: int
    thinking_s: int
    shiri_thinking_s: int
    # With none, she plays at full strength.
    level: int | None = None

    @property
    def kind(self) -> str:
        return f"shiri-{self.level}" if self.level else "shiri"


def champion_of(user: User, game_type: str) -> Version:
    """Raises RefusedError, saying why the user has none that may play her."""
    version = playable_version(user, game_type)
    if version.entry.last_check_failed:
        raise RefusedError(
            f"Your {get_game(game_type).title} agent failed its last check. "
            "Read the report, fix it, and submit it again."
        )
    return version


def game_in_progress(user: User) -> Game | None:
    return Game.objects.unfinished().filter(kind=Game.Kind.PRACTICE, created_by=user).first()


@transaction.atomic
def start_game(user: User, terms: Terms) -> Game:
    # The lock makes two clicks on Start take turns.
    User.objects.select_for_update().get(pk=user.pk)
    if game_in_progress(user):
        raise RefusedError("You already have a game against ShiRi. Stop it, or wait for it to end.")
    version = champion_of(user, terms.game_type)
    rules = load_rules("agl-shiri").changed(clock=f"{60 * terms.minutes}+{terms.increment_s}")
    own_rules = version.entry.rule_set().changed(**rules.model_dump(include=_OWN_RULES))
    champion = Side(version, own_rules, terms.thinking_s)
    thinking_s = None if terms.level else terms.shiri_thinking_s
    # Pondering is what lets her practise off her turn, when a core is spare. A level does not.
    her_rules = rules.changed(ponder=not terms.level, warm=False)
    shiri = Side(house_version(terms.kind, terms.game_type), her_rules, thinking_s)
    colour = secrets.choice(list(Colour)) if terms.shiri_colour == "random" else Colour(terms.shiri_colour)
    white, black = (shiri, champion) if colour is Colour.WHITE else (champion, shiri)
    return create_game(white, black, kind=Game.Kind.PRACTICE, rules=rules, created_by=user)
