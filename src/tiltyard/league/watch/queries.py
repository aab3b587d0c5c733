"""What the pages and the API look up. Each reads an index, so none slows down as games pile up."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import cast

from django.db.models import Count, Q, QuerySet

from tiltyard.games import GAMES
from tiltyard.league.entries.models import Competition, Entry, Viewer
from tiltyard.league.entries.titles import Title
from tiltyard.league.play.models import Game, Seat

_GRAPH_GAMES = 10_000
_GRAPH_POINTS = 300


@dataclass(frozen=True)
class GameFilter:
    game_type: str = ""
    kind: str = ""
    # Games that one of these entries played. None is anyone's.
    entries: list[int] | None = None
    opponent: int | None = None
    without_plugins: bool = False
    # Whose private competitions to include.
    viewer: Viewer | None = None

    @property
    def has_pgn(self) -> bool:
        return not self.game_type or self.game_type in GAMES


@dataclass(frozen=True)
class GamePage:
    games: list[Game]
    # Give this as `before` for the next page. None on the last.
    older: int | None


@dataclass(frozen=True)
class Score:
    opponent: Entry
    wins: int
    draws: int
    losses: int

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def percent(self) -> int:
        return round(100 * (self.wins + self.draws / 2) / self.games)


def past_game_ids(wanted: GameFilter, before: int | None, count: int) -> list[int]:
    """Games that are over, newest first."""
    rows: QuerySet[Game] | QuerySet[Seat]
    if wanted.entries is None:
        rows, key, game = Game.objects.all(), "pk", ""
    else:
        rows, key, game = Seat.objects.filter(entry__in=wanted.entries), "game_id", "game__"
        rows = rows.filter(opponent=wanted.opponent) if wanted.opponent else rows
    conditions = {f"{game}game_type": wanted.game_type, f"{game}kind": wanted.kind, f"{key}__lt": before}
    rows = rows.filter(**{name: value for name, value in conditions.items() if value})
    rows = rows.filter(**{f"{game}game_key": ""}) if wanted.without_plugins else rows
    # Written as exclusions, which keeps the database on the index that is already in order.
    rows = rows.exclude(**{f"{game}status__in": (Game.Status.QUEUED, Game.Status.RUNNING)})
    rows = rows.exclude(**{f"{game}kind__in": Game.UNLISTED})
    if hidden := Competition.objects.hidden_from(wanted.viewer):
        rows = rows.exclude(**{f"{game}competition__in": hidden})
    return list(rows.order_by(f"-{key}").values_list(key, flat=True)[:count])


def past_games(wanted: GameFilter, before: int | None, count: int) -> GamePage:
    ids = past_game_ids(wanted, before, count + 1)
    games = list(Game.objects.filter(pk__in=ids[:count]).with_seats().order_by("-pk"))
    return GamePage(games, ids[count - 1] if len(ids) > count else None)


def live_games(viewer: Viewer, count: int, entries: list[int] | None = None) -> list[Game]:
    """Those that are being played come before those that wait, and entrants' before the house's."""
    # Few games are unfinished, so they are found first and narrowed afterwards.
    rows = Game.objects.visible_to(viewer).unfinished().kept().values_list("pk", "status", "kind")
    order = {pk: (status != Game.Status.RUNNING, kind == Game.Kind.HOUSE, pk) for pk, status, kind in rows}
    ids = sorted(order, key=order.__getitem__)
    if entries is not None:
        seated = Seat.objects.filter(game__in=ids).values_list("game_id", "entry_id")
        theirs = {game for game, entry in seated if entry in entries}
        ids = [pk for pk in ids if pk in theirs]
    return sorted(Game.objects.filter(pk__in=ids[:count]).with_seats(), key=lambda game: order[game.pk])


def leaderboard(game_type: str, search: str = "", title: Title | None = None) -> QuerySet[Entry]:
    # Not a join, which would be made for every row that a deep page skips.
    entries = Entry.objects.leaderboard(game_type).prefetch_related("entrant__user")
    if search:
        entries = entries.filter(
            Q(entrant__name__icontains=search) | Q(entrant__user__username__icontains=search)
        )
    if title and title.lowest is not None:
        entries = entries.filter(rating__gte=title.lowest)
    if title and title.highest is not None:
        entries = entries.filter(rating__lte=title.highest)
    return entries


def ranked(game_type: str, entries: Iterable[Entry]) -> list[tuple[int, Entry]]:
    """Each with its place on the whole leaderboard, whatever chose it. Equal ratings share a place."""
    entries = list(entries)
    if not entries:
        return []
    higher = Entry.objects.leaderboard(game_type).filter(rating__gt=min(entry.rating for entry in entries))
    counts = list(higher.order_by().values_list("rating").annotate(Count("pk")))
    return [(1 + sum(count for rating, count in counts if rating > entry.rating), entry) for entry in entries]


def rating_history(entry: Entry) -> list[tuple[datetime, int]]:
    """Oldest first, from the rating before the first game. A long history is thinned evenly."""
    rated = entry.seats.filter(rating_after__isnull=False)
    ids = list(rated.order_by("-game_id").values_list("game_id", flat=True)[:_GRAPH_GAMES])
    if not ids:
        return []
    chosen = {*ids[:: math.ceil(len(ids) / _GRAPH_POINTS)], ids[-1]}
    rows = sorted(
        rated.filter(game__in=chosen).values_list("game__finished_at", "rating_before", "rating_after")
    )
    return cast("list[tuple[datetime, int]]", [rows[0][:2], *((moment, after) for moment, _, after in rows)])


def scores_by_opponent(entry: Entry, start: int, count: int) -> list[Score]:
    """The opponents met most often come first. Private competitions are left out."""
    seats = entry.seats.filter(score__isnull=False)
    private = Competition.objects.filter(is_private=True, event__registrations__entry=entry)
    totals = (
        (seats.exclude(game__competition__in=private) if private.exists() else seats)
        .values_list("opponent")
        .annotate(
            games=Count("score"),
            wins=Count("score", filter=Q(score=1)),
            draws=Count("score", filter=Q(score=0.5)),
            losses=Count("score", filter=Q(score=0)),
        )
        .order_by("-games", "opponent_id")
    )
    rows = list(totals[start : start + count])
    opponents = Entry.objects.select_related("entrant__user").in_bulk([row[0] for row in rows])
    return [Score(opponents[opponent], wins, draws, losses) for opponent, _, wins, draws, losses in rows]
