"""{% load events %}: what competitions add to other apps' pages."""

from datetime import datetime

from django import template
from django.db.models import Q, QuerySet
from django.urls import reverse

from tiltyard.competitions.state import Progress, Status
from tiltyard.league.design.navigation import Item
from tiltyard.league.entries.models import Version, Viewer
from tiltyard.league.events import judging, kits, terms
from tiltyard.league.events.fixtures import POSTPONED
from tiltyard.league.events.models import Event, Fixture, Registration
from tiltyard.league.events.placings import placing_of
from tiltyard.league.play.models import Game

_MANAGING = {
    "Running it": "manage",
    "Roster": "roster",
    "Reference agents": "references",
    "Rehearsal": "rehearsal",
    "Grades": "grades",
}

register = template.Library()
register.filter("summary", terms.summary_of)
register.filter("is_organised_by", Event.is_organised_by)
register.filter("kits", kits.offered)
register.filter("may_be_flagged_by", judging.may_flag)


@register.filter
def remark(version: Version, lock: datetime | None) -> str:
    """Beside the verdict of its check."""
    if not version.is_settled:
        return "".join(version.progress[-1:])
    if version.problems:
        return str(version.problems[0]["text"])
    is_late = lock and version.checked_at and version.checked_at > lock
    return "After the lock, so it does not play." if is_late else ""


@register.simple_tag
def live_events(viewer: Viewer, count: int) -> QuerySet[Event]:
    events = Event.objects.visible_to(viewer).live().select_related("competition")
    return events.order_by("pk")[:count]


@register.simple_tag
def managing_links(event: Event, path: str) -> list[Item]:
    urls = {label: reverse(f"events:{route}", args=[event.slug]) for label, route in _MANAGING.items()}
    return [
        Item(label, url, url == max((each for each in urls.values() if path.startswith(each)), key=len))
        for label, url in urls.items()
    ]


@register.simple_tag
def fixture_of(game: Game) -> Fixture | None:
    return Fixture.objects.filter(game=game).first() if game.kind == Game.Kind.TOURNAMENT else None


@register.simple_tag
def notices_for(viewer: Viewer, path: str) -> list[tuple[Event, str]]:
    """What someone must not miss. A competition's own pages say it in place."""
    if not viewer.is_authenticated:
        return []
    notices = []
    invitations = viewer.team_invitations.filter(registration__event__phase__in=Event.LIVE)
    for invitation in invitations.select_related("registration__event")[:3]:
        notices.append(
            (invitation.registration.event, f"{invitation.registration} invites you to their team.")
        )
    own = Registration.objects.filter(
        memberships__user=viewer, event__phase__in=Event.LIVE, status=Status.ACTIVE
    )
    for registration in own.select_related("event__competition"):
        event = registration.event
        if event.fixtures.filter(
            Q(white=registration) | Q(black=registration), progress=Progress.POSTPONED
        ).exists():
            notices.append((event, POSTPONED))
        if (
            not event.is_season
            and _changes_agents(viewer.username, path)
            and placing_of(event, registration).place.is_in
        ):
            notices.append(
                (event, f"Your {event.plan.game} agent is pinned. A new upload or commit disqualifies it.")
            )
    return [(event, text) for event, text in notices if path != event.get_absolute_url()]


def _changes_agents(username: str, path: str) -> bool:
    pages = (reverse("entries:mine"), reverse("hub:gladiator", args=[username]))
    return path.lower().startswith(tuple(page.lower() for page in pages))
