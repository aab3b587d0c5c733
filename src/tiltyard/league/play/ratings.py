"""Elo, per entry."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby

from django.db import transaction
from django.db.models import QuerySet

from tiltyard.league import statements
from tiltyard.league.entries.models import START_RATING, Competition, Entry
from tiltyard.league.play.models import Game, Seat

PROVISIONAL_GAMES = 30
PROVISIONAL_K, SETTLED_K = 40, 32
_FIGURES = ["rating", "peak_rating", "wins", "draws", "losses"]


@dataclass
class Figures:
    rating: int = START_RATING
    peak_rating: int = START_RATING
    wins: int = 0
    draws: int = 0
    losses: int = 0


def rating_change(rating: int, opponent_rating: int, score: float, games_played: int) -> int:
    k = PROVISIONAL_K if games_played < PROVISIONAL_GAMES else SETTLED_K
    expected = 1 / (1 + 10 ** ((opponent_rating - rating) / 400))
    return round(k * (score - expected))


def _count(figures: Entry | Figures, opponent_rating: int, score: float) -> None:
    played = figures.wins + figures.draws + figures.losses
    figures.rating += rating_change(figures.rating, opponent_rating, score, played)
    figures.peak_rating = max(figures.peak_rating, figures.rating)
    figures.wins += score == 1
    figures.draws += score == 0.5
    figures.losses += score == 0


@statements.compiled
def seats_to_score(game_id: int, *, rated: bool) -> QuerySet[Seat]:
    """Locks a rated game's entries, in the order of their ids so that two games never wait for each other."""
    seats = Seat.objects.filter(game=game_id).order_by("entry_id")
    return seats.select_related("entry").select_for_update(of=["entry"]) if rated else seats


def _rated_after(moment: datetime) -> QuerySet[Game]:
    return Game.objects.filter(kind__in=Game.Kind.values, finished_at__gt=moment, rated=True)


_any_rated_after = statements.compiled(lambda moment: _rated_after(moment).values_list("pk")[:1])


def _date_after_last_rated(game: Game, entry_ids: list[int]) -> None:
    """`recompute` goes by the time of finishing, so that must rise even if the clock was set back."""
    assert game.finished_at is not None
    # The first question is answered from an index, and nearly always with no.
    if _any_rated_after(game.finished_at) and (
        last := _rated_after(game.finished_at)
        .filter(seats__entry__in=entry_ids)
        .order_by("finished_at")
        .last()
    ):
        assert last.finished_at is not None
        game.finished_at = last.finished_at + timedelta(microseconds=1)


def apply(game: Game, seats: list[Seat]) -> None:
    """From the ratings as they are now, which other games may have changed since this one began."""
    before = {seat.entry_id: seat.entry.rating for seat in seats}
    _date_after_last_rated(game, list(before))
    for seat in seats:
        assert seat.score is not None
        _count(seat.entry, before[seat.opponent_id], seat.score)
        seat.rating_before, seat.rating_after = before[seat.entry_id], seat.entry.rating
        statements.save(seat.entry, _FIGURES)


@transaction.atomic
def recompute(competition: Competition, game_type: str) -> int:
    """Works every rating out again from the games. Returns how many rows were wrong."""
    entries = list(competition.entries.select_for_update().filter(game_type=game_type).order_by("pk"))
    figures = {entry.pk: Figures() for entry in entries}
    rows = (
        Seat.objects.filter(entry__competition=competition, entry__game_type=game_type)
        .filter(game__rated=True, score__isnull=False)
        .order_by("game__finished_at", "game_id")
        .values_list("game_id", "pk", "entry_id", "opponent_id", "score", "rating_before", "rating_after")
    )
    wrong_seats = []
    for _, pair in groupby(rows.iterator(), key=lambda row: row[0]):
        seats = list(pair)
        before = {seat[2]: figures[seat[2]].rating for seat in seats}
        for _, pk, entry_id, opponent_id, score, *stored in seats:
            _count(figures[entry_id], before[opponent_id], score or 0)
            if stored != [before[entry_id], figures[entry_id].rating]:
                wrong_seats.append(
                    Seat(pk=pk, rating_before=before[entry_id], rating_after=figures[entry_id].rating)
                )
    Seat.objects.bulk_update(wrong_seats, ["rating_before", "rating_after"], batch_size=500)
    wrong_entries = [
        Entry(pk=entry.pk, **vars(figures[entry.pk]))
        for entry in entries
        if any(getattr(entry, name) != value for name, value in vars(figures[entry.pk]).items())
    ]
    Entry.objects.bulk_update(wrong_entries, _FIGURES, batch_size=200)
    return len(wrong_seats) + len(wrong_entries)


def qualifying_games(entry: Entry) -> int:
    """Finished, rated games outside tournaments, since the entry's code last changed."""
    if entry.current is None:
        return 0
    seats = entry.seats.filter(version__lineage=entry.current.lineage, rating_after__isnull=False)
    return seats.filter(game__kind=Game.Kind.LOBBY).count()
