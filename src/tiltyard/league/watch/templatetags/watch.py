"""{% load watch %}: agents and games, shown alike in every app."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.urls import reverse
from django.utils.html import format_html

from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries.models import Entrant, Entry
from tiltyard.league.play.models import Game
from tiltyard.league.watch import wording
from tiltyard.league.watch.lists import drawing_of
from tiltyard.reports.board import board

register = template.Library()
register.filter("clock", wording.clock_text)
register.filter("ending", wording.ending_of)
register.filter("game_option", catalogue.option_for)
register.filter("state", wording.state_of)


@register.simple_tag
def player(entry: Entry) -> str:
    """The agent's name, leading to its owner's profile, or to its games if no one person owns it."""
    user = entry.entrant.user
    if user and user.is_active:
        url = f"{reverse('watch:profile', args=[user.username])}?game={entry.game_type}"
    else:
        url = f"{reverse('watch:games')}?entry={entry.pk}"
    return format_html('<a class="player" href="{}"><bdi>{}</bdi></a>', url, entry.name)


@register.inclusion_tag("watch/game_table.html")
def game_table(games: Iterable[Game], side_of: Entrant | None = None) -> dict[str, Any]:
    """Takes games loaded `with_seats()`. With `side_of`, results are coloured from that entrant's side."""
    rows = [(game, game.white, game.black, _tone(game, side_of)) for game in games]
    seats = {game.played.facts.seats for game, *_ in rows}
    return {"rows": rows, "labels": seats.pop() if len(seats) == 1 else ("First seat", "Second seat")}


def _tone(game: Game, entrant: Entrant | None) -> str:
    score = next((seat.score for seat in game.seats.all() if seat.entry.entrant == entrant), None)
    return "good" if score == 1 else "bad" if score == 0 else ""


@register.inclusion_tag("watch/live_boards.html")
def live_boards(games: Iterable[Game]) -> dict[str, Any]:
    """Takes games loaded `with_seats()`. boards.js keeps the unfinished ones moving."""
    return {"games": games}


@register.inclusion_tag("watch/live_board.html")
def live_board(game: Game) -> dict[str, Any]:
    return {"game": game, "board": board(drawing_of(game), game.played.title)}
