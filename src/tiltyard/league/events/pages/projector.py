"""One screen for a hall. It asks for nothing, and long standings turn their own pages."""

import math
from datetime import datetime
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe

from tiltyard.competitions.stages import Knockout
from tiltyard.competitions.standings import Line
from tiltyard.league.events import exports, registration
from tiltyard.league.events.models import Event, Stage
from tiltyard.league.events.pages.common import find_event, show, tables_of
from tiltyard.league.play.models import Game
from tiltyard.scoring.crosstable import format_points

_BOARDS, _BOARDS_BESIDE_A_BRACKET = 4, 2
_ROWS, _PAGE_LASTS_S = 10, 12
# In one round of a bracket. More would be too small to read.
_MOST_MATCHES = 4


@require_safe
def show_projector(request: HttpRequest, slug: str) -> HttpResponse:
    event, now = find_event(request, slug), timezone.now()
    stage = event.stages.last()
    table = _table(request, stage, now) if stage else {}
    return show(
        request,
        event,
        "projector",
        stage=stage,
        games=_games(event, _BOARDS_BESIDE_A_BRACKET if "bracket" in table else _BOARDS),
        countdown=_countdown(event, stage, now),
        now=now,
        entrants=event.registrations.active().count(),
        is_open=not registration.why_closed(event, now),
        address=request.get_host() + event.get_absolute_url(),
        **table,
    )


def _countdown(event: Event, stage: Stage | None, now: datetime) -> tuple[datetime, str] | None:
    """The next thing to happen. While uploads are open, their end matters more than the next round."""
    ahead = [(event.plan.uploads_close, "Uploads close")]
    if stage is None:
        ahead.append((event.begins_at, "Play begins"))
    elif not (event.plan.uploads_close and now < event.plan.uploads_close):
        ahead.append((event.waiting_until, event.waiting_for))
    coming = [(moment, what) for moment, what in ahead if moment and moment > now]
    return min(coming) if coming and event.is_live else None


def _games(event: Event, count: int) -> list[Game]:
    """Those being played, and then the latest that are over."""
    ids = list(
        event.fixtures.filter(progress="playing", game__status=Game.Status.RUNNING)
        .order_by("pk")
        .values_list("game", flat=True)[:count]
    )
    over = event.fixtures.filter(progress="done", forfeit=False, game__isnull=False).order_by("-pk")
    ids += over.values_list("game", flat=True)[: count - len(ids)]
    games = Game.objects.with_seats().in_bulk(ids)
    return [games[pk] for pk in ids]


def _table(request: HttpRequest, stage: Stage, now: datetime) -> dict[str, Any]:
    if (leaderboard := exports.own_table(stage)) is not None:
        rows = [(each["rank"], each["name"], f"{each['acpl']:.1f}") for each in leaderboard]
    else:
        tables = tables_of(request, stage)
        rounds = tables.stage.rounds
        if isinstance(stage.plan, Knockout) and rounds and len(rounds[-1].pairings) <= _MOST_MATCHES:
            return {"bracket": tables.results()}
        rows = [
            (line.rank, line.competitor.name, _score(line))
            for line in tables.lines
            if not line.competitor.house
        ]
    pages = max(math.ceil(len(rows) / _ROWS), 1)
    page = int(now.timestamp() // _PAGE_LASTS_S) % pages
    return {"rows": rows[page * _ROWS : (page + 1) * _ROWS], "page_number": page + 1, "pages": pages}


def _score(line: Line) -> str:
    return f"{line.rating.rating.value:.0f}" if line.rating else format_points(line.points)
