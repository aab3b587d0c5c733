"""Unrated games that a team starts, against fixed agents and the teams that are willing."""

import secrets
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction

from tiltyard.competitions.openings import opening_for
from tiltyard.competitions.times import day_around, format_moment
from tiltyard.faults import RefusedError
from tiltyard.games import Termination
from tiltyard.league.accounts.models import User
from tiltyard.league.events import references
from tiltyard.league.events.models import Event, Registration
from tiltyard.league.events.registration import membership_of
from tiltyard.league.play.creating import Side, create_game
from tiltyard.league.play.models import Game, GameQuerySet

AT_ONCE = 2


@dataclass(frozen=True)
class Opponent:
    # "reference:NAME", "house:KIND" or "team:ID".
    id: str
    name: str


def is_offered(event: Event) -> bool:
    entry = event.plan.entry
    return event.is_season and entry.takes_files and entry.practice_per_day > 0


def opponents_of(team: Registration) -> list[Opponent]:
    event = team.event
    willing = (
        event.registrations.active().filter(takes_practice=True).exclude(version=None).exclude(pk=team.pk)
    )
    return [
        *(Opponent(f"reference:{name}", f"{name} (reference)") for name in references.ready(event)),
        *(Opponent(f"house:{kind}", f"house:{kind}") for kind in references.house_opponents(event.plan)),
        *(
            Opponent(f"team:{each.pk}", str(each))
            for each in willing.select_related("entrant").order_by("entrant__name")
        ),
    ]


def games_of(team: Registration) -> GameQuerySet:
    """Whichever team started them."""
    return Game.objects.filter(
        kind=Game.Kind.SPARRING, seats__entry=team.entry_id, created_by__isnull=False
    ).order_by("-pk")


def left_today(team: Registration, now: datetime) -> int:
    """A game that the platform cancels is not counted."""
    plan = team.event.plan
    today = _started_by(team).filter(created_at__gte=day_around(now, plan.zone)[0])
    return max(plan.entry.practice_per_day - today.exclude(termination=Termination.CANCELLED).count(), 0)


def why_not_start(team: Registration, now: datetime) -> str | None:
    event = team.event
    if not is_offered(event):
        return "This competition has no practice games."
    if not (event.is_live and team.is_active):
        return "This competition is over for your team."
    if event.paused:
        return "The competition is paused. Try again when it goes on."
    if team.version_id is None:
        return "Your team has no version that can play yet. Upload one first."
    if not left_today(team, now):
        tomorrow = format_moment(day_around(now, event.plan.zone)[1], event.plan.zone)
        return (
            f"Your team has started its {event.plan.entry.practice_per_day} games for today. "
            f"The next day begins on {tomorrow}."
        )
    if _started_by(team).unfinished().count() >= AT_ONCE:
        return f"{AT_ONCE} of your practice games are not over yet. Wait for one to end."
    return None


@transaction.atomic
def start(event: Event, user: User, opponent_id: str, now: datetime) -> Game:
    """The team has the first seat and the second in turn."""
    event = Event.objects.locked(event.pk)
    team, plan = event.registrations.get(pk=membership_of(event, user).registration_id), event.plan
    if reason := why_not_start(team, now):
        raise RefusedError(reason)
    if opponent_id not in (each.id for each in opponents_of(team)):
        raise RefusedError("That opponent takes no practice games. Choose another.")
    kind, _, name = opponent_id.partition(":")
    other = (
        event.registrations.get(pk=name).version if kind == "team" else references.version_named(event, name)
    )
    assert team.version and other
    earlier = _started_by(team).filter(seats__entry=other.entry_id).count()
    white, black = (other, team.version) if earlier % 2 else (team.version, other)
    return create_game(
        Side(white),
        Side(black),
        kind=Game.Kind.SPARRING,
        competition=event.competition,
        rules=plan.rules,
        start_fen=opening_for(plan.model_copy(update={"seed": secrets.randbits(31)}), 0, 1),
        tags={"event": f"{plan.name}: practice"},
        created_by=user,
    )


def set_willing(event: Event, user: User, is_willing: bool) -> None:
    event.registrations.filter(pk=membership_of(event, user).registration_id).update(
        takes_practice=is_willing
    )


def _started_by(team: Registration) -> GameQuerySet:
    """Also for another team, or a new team would be a new allowance."""
    members = team.memberships.values("user")
    return Game.objects.filter(
        kind=Game.Kind.SPARRING, competition=team.event.competition_id, created_by__in=members
    )
