"""From two willing entries to a game."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.conf import settings

from tiltyard.faults import RefusedError
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.entering import seat_rules, why_not_play
from tiltyard.league.entries.models import Entry
from tiltyard.league.lobby.models import Offer
from tiltyard.league.play.creating import Side, create_game
from tiltyard.league.play.models import Game, Seat


@dataclass(frozen=True)
class Player:
    entry: Entry
    thinking_s: int | None


def games_under_way() -> Counter[int]:
    """How many Lobby games each entry is in."""
    games = Game.objects.unfinished().filter(kind=Game.Kind.LOBBY).values("pk")
    return Counter(Seat.objects.filter(game__in=games).values_list("entry_id", flat=True))


def lock(entries: Iterable[Entry]) -> None:
    """Also reads them again. In the order of their ids, as a result does."""
    for entry in sorted(entries, key=lambda entry: entry.pk):
        entry.refresh_from_db(from_queryset=Entry.objects.select_for_update())


def require_match(own: Entry, other: Entry) -> None:
    if own.pk == other.pk:
        raise RefusedError("An agent cannot play itself here. `tiltyard match` can do that on your machine.")
    if (own.competition_id, own.game_type) != (other.competition_id, other.game_type):
        raise RefusedError(f"{other.name} does not play {own.get_game_type_display()} in the league.")
    if own.entrant.is_guest != other.entrant.is_guest:
        raise RefusedError("Guests play only other guests and ShiRi.")
    if why_not_play(other):
        raise RefusedError(f"{other.name} cannot play at the moment.")


def require_room(own: Entry, other: Entry) -> None:
    most, busy = settings.SITE.limits.games_at_once, games_under_way()
    if busy[own.pk] >= most:
        raise RefusedError(f"Your agent is already in {most} games, which is the limit. Wait for one to end.")
    if busy[other.pk] >= most and not other.entrant.is_house:
        raise RefusedError(f"{other.name} is already in {most} games. Try again when one has ended.")


def can_be_rated(*entries: Entry) -> bool:
    return not any(entry.entrant.is_guest or entry.entrant.is_house for entry in entries)


def start_game(white: Player, black: Player, offer: Offer, *, rated: bool, by: User | None) -> Game:
    """`by` is whoever is waiting to watch. Their game goes ahead of games that nobody waits for."""
    rules = white.entry.competition.rule_set().changed(clock=f"{60 * offer.minutes}+{offer.increment_s}")
    sides = []
    for player in (white, black):
        assert player.entry.current is not None
        sides.append(Side(player.entry.current, seat_rules(player.entry, rules), player.thinking_s))
    rated = rated and can_be_rated(white.entry, black.entry)
    return create_game(sides[0], sides[1], kind=Game.Kind.LOBBY, rules=rules, rated=rated, created_by=by)
