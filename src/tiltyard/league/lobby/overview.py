"""What the Lobby's page shows one viewer."""

from datetime import datetime
from typing import Any

from django.db.models import F, Q
from django.db.models.functions import Abs

from tiltyard.league.accounts.models import User
from tiltyard.league.entries.entering import forfeit_warning
from tiltyard.league.entries.models import START_RATING, Entry, Viewer
from tiltyard.league.lobby.models import Challenge, Standing
from tiltyard.league.lobby.standing import rivals_of
from tiltyard.league.play.models import Game

_SHOWN = 30


def overview(viewer: Viewer, now: datetime) -> dict[str, Any]:
    own = list(Entry.objects.in_league().filter(entrant__user=viewer)) if viewer.is_authenticated else []
    challenges = Challenge.objects.open_to(viewer).select_related(
        "entry__entrant__user", "opponent__entrant__user"
    )
    personal = Q(entry__in=own) | Q(opponent__in=own)
    is_guest = viewer.is_authenticated and viewer.is_guest
    rating = max((entry.rating for entry in own), default=START_RATING)
    open_agents = (
        Standing.objects.filter(
            is_open=True,
            entry__entrant__user__is_active=True,
            entry__entrant__user__is_guest=is_guest,
            entry__current__isnull=False,
        )
        .exclude(entry__in=own)
        .select_related("entry__entrant__user")
        .order_by(Abs(F("entry__rating") - rating), "pk")
    )
    standings = Standing.objects.filter(Q(is_open=True) | Q(games_left__gt=0), entry__in=own).order_by(
        "entry", "pk"
    )
    games = Game.objects.kept().unfinished().filter(seats__entry__in=own).distinct()
    online = User.objects.online(now)
    return {
        "forfeit_warnings": list(filter(None, map(forfeit_warning, own))),
        "own_ids": [entry.pk for entry in own],
        "challenges": [
            *challenges.filter(personal).order_by("-pk")[:_SHOWN],
            *challenges.exclude(personal).order_by("-pk")[:_SHOWN],
        ],
        "open_agents": open_agents[:_SHOWN],
        "standings": [(standing, rivals_of(standing).exists()) for standing in standings],
        "games": games.with_seats().order_by("-pk")[:_SHOWN] if own else [],
        "online": online.order_by("-last_seen_at")[:_SHOWN],
        "online_count": online.count(),
    }
