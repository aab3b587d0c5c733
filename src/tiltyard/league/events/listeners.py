from typing import Any

from django.utils import timezone

from tiltyard.competitions.state import Status
from tiltyard.league import hooks
from tiltyard.league.accounts.models import User
from tiltyard.league.events import fixtures, pins, submissions
from tiltyard.league.events.leaving import set_status
from tiltyard.league.events.models import Event, Fixture, Flag
from tiltyard.league.play.models import Game

hooks.version_created.register(submissions.enforce)
hooks.version_created.register(pins.note_new_version)
hooks.loading_version.register(submissions.require_contract)
hooks.version_checked.register(submissions.note_verdict)


@hooks.game_starting.register
def check_commits(game: Game) -> None:
    if game.kind == Game.Kind.TOURNAMENT and (fixture := Fixture.objects.filter(game=game).first()):
        pins.check_commits((fixture.white, fixture.black), timezone.now())


@hooks.game_ended.register
def score_fixture(game: Game) -> None:
    if game.kind == Game.Kind.TOURNAMENT:
        fixtures.note_ending(game)


@hooks.deleting_account.register
def leave_competitions(user: User) -> None:
    """A team goes on without them, unless they were all of it."""
    for membership in user.event_memberships.select_related("registration"):
        event, registration = Event.objects.locked(membership.event_id), membership.registration
        if event.is_live and registration.is_active and registration.memberships.count() == 1:
            set_status(
                event, None, registration, Status.WITHDRAWN, "The account was deleted.", timezone.now()
            )


@hooks.exporting_account.register
def export_competitions(user: User) -> dict[str, Any]:
    return {
        "competitions": [
            {
                "name": str(each.event),
                "entrant": str(each.registration),
                "status": each.registration.status,
                "rules_accepted": each.rules_accepted,
                "accepted_at": each.accepted_at.isoformat(),
            }
            for each in user.event_memberships.all()
        ],
        "flags": list(
            Flag.objects.filter(raised_by=user).values("game", "evaluation_game", "reason", "verdict")
        ),
    }
