"""Games for agents whose owners are away: open to challenges, or queued against near-rated agents."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet

from tiltyard.faults import RefusedError
from tiltyard.games import Colour
from tiltyard.league import statements
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.entering import find_league_entry, playable_version, why_not_play
from tiltyard.league.entries.models import Entry
from tiltyard.league.jobs.models import Worker
from tiltyard.league.lobby import seating
from tiltyard.league.lobby.models import Standing
from tiltyard.league.lobby.seating import Player
from tiltyard.league.lobby.terms import Terms
from tiltyard.league.play.models import Game

_RECENT_GAMES = 6
# A recent meeting counts as this many points apart, so that two neighbours do not play only each other.
_REPEAT_PENALTY = 100
# After each cancelled game in a row, so that a lasting fault does not make games without end.
_PAUSES_MINUTES = (1, 2, 4, 8, 16, 32, 60)


def set_open(user: User, terms: Terms, is_open: bool) -> Standing:
    return _change(user, terms, is_open=is_open)


def queue_games(user: User, terms: Terms, count: int) -> Standing:
    """A count of 0 leaves the queue."""
    most = settings.SITE.limits.queued_games
    if not 0 <= count <= most:
        raise RefusedError(f"Ask for 1 to {most} games, or for 0 to leave the queue.")
    return _change(user, terms, games_left=count)


@transaction.atomic
def _change(user: User, terms: Terms, **change: int) -> Standing:
    """An open offer and a queue each have their own terms. Switching off needs no agent that can play."""
    is_on = any(change.values())
    entry = None if is_on else find_league_entry(user, terms.game_type)
    entry = entry or playable_version(user, terms.game_type).entry
    seating.lock([entry])
    afresh = {"counted_game": None, "cancelled_in_a_row": 0, "paused_until": None}
    fields = change | (afresh if "games_left" in change else {})
    rows = entry.standings.all()
    standing = rows.exclude(**dict.fromkeys(change, 0)).first() or rows.first()
    rows.update(**fields | dict.fromkeys(change, 0))
    if is_on or standing is None:
        agreed: dict[str, Any] = terms.offer | {"rated": terms.rated and seating.can_be_rated(entry)}
        standing = entry.standings.update_or_create(defaults=fields, **agreed)[0]
    rows.filter(is_open=False, games_left=0, counted_game=None).exclude(pk=standing.pk).delete()
    standing.refresh_from_db()
    return standing


@statements.compiled
def _counting(game_id: int) -> QuerySet[Standing]:
    return Standing.objects.select_for_update().filter(counted_game=game_id).order_by("entry")


def note_ending(game: Game) -> None:
    """A cancelled game is not one of those that were asked for."""
    for standing in _counting(game.pk):
        if game.status == Game.Status.CANCELLED:
            assert game.finished_at is not None
            minutes = _PAUSES_MINUTES[min(standing.cancelled_in_a_row, len(_PAUSES_MINUTES) - 1)]
            standing.paused_until = game.finished_at + timedelta(minutes=minutes)
            standing.games_left += 1
            standing.cancelled_in_a_row += 1
        else:
            standing.cancelled_in_a_row, standing.paused_until = 0, None
        standing.counted_game = None
        standing.save()


def rivals_of(standing: Standing) -> QuerySet[Standing]:
    """Whoever has agreed to the same clock and stakes. One who is open to rated games takes unrated ones."""
    entry = standing.entry
    is_open = Q(is_open=True, rated__in=(True, standing.rated))
    return (
        Standing.objects.filter(is_open | Q(games_left__gt=0, rated=standing.rated))
        .filter(minutes=standing.minutes, increment_s=standing.increment_s, entry__game_type=entry.game_type)
        .filter(entry__entrant__user__is_guest=entry.entrant.is_guest, entry__current__isnull=False)
        .exclude(entry=entry)
    )


def pair_queued(now: datetime) -> list[Game]:
    """One game at a time for each agent, longest waiting first, and no more than can start soon."""
    due = Standing.objects.filter(games_left__gt=0).exclude(paused_until__gt=now)
    queued = list(due.order_by("last_paired_at").values_list("pk", "entry"))
    if not queued:
        return []
    waiting = Game.objects.filter(status=Game.Status.QUEUED, kind=Game.Kind.LOBBY).count()
    room = max(1, Worker.objects.total_cores(now)) - waiting
    busy = set(seating.games_under_way())
    games: list[Game] = []
    for pk, entry_id in queued:
        if len(games) >= room:
            break
        standing = None if entry_id in busy else Standing.objects.filter(pk=pk).first()
        if standing and (rival := _nearest(standing, busy)) and (game := _start(standing, rival, now)):
            games.append(game)
            busy |= {standing.entry_id, rival.entry_id}
    return games


def _nearest(standing: Standing, busy: set[int]) -> Standing | None:
    entry = standing.entry
    if why_not_play(entry):
        return None
    met = Counter(entry.seats.order_by("-game_id").values_list("opponent_id", flat=True)[:_RECENT_GAMES])
    offers = rivals_of(standing).values_list("pk", "entry", "entry__rating", "games_left")
    # Of one agent's two offers, its queue comes first, so that the game counts for it.
    distances = sorted(
        (abs(rating - entry.rating) + _REPEAT_PENALTY * met[entry_id], entry_id, -games_left, pk)
        for pk, entry_id, rating, games_left in offers
        if entry_id not in busy
    )
    rivals = (Standing.objects.filter(pk=pk).first() for *_, pk in distances)
    return next((rival for rival in rivals if rival and not why_not_play(rival.entry)), None)


@transaction.atomic
def _start(standing: Standing, rival: Standing, now: datetime) -> Game | None:
    seating.lock([standing.entry, rival.entry])
    # Either owner may have changed their mind since these were read.
    counted = [seen for seen in (standing, rival) if seen.games_left and seen.rated == standing.rated]
    for seen in (standing, rival):
        unchanged = Standing.objects.filter(pk=seen.pk, is_open=seen.is_open, games_left=seen.games_left)
        if seen.entry.current is None or not unchanged.update(
            games_left=seen.games_left - (seen in counted), last_paired_at=now
        ):
            transaction.set_rollback(True)
            return None
    players = [Player(seen.entry, seen.thinking_s) for seen in (standing, rival)]
    white, black = sorted(players, key=lambda player: _recent_whites(player.entry))
    game = seating.start_game(white, black, standing, rated=standing.rated, by=None)
    Standing.objects.filter(pk__in=[seen.pk for seen in counted]).update(counted_game=game)
    return game


def _recent_whites(entry: Entry) -> int:
    colours = entry.seats.order_by("-game_id").values_list("colour", flat=True)[:_RECENT_GAMES]
    return sum(1 if colour == Colour.WHITE else -1 for colour in colours)
