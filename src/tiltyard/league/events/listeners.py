from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from tiltyard.league import statements
from tiltyard.league.accounts import hooks as account_hooks
from tiltyard.league.accounts.erasing import Eraser
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import hooks as entry_hooks
from tiltyard.league.entries.models import Entrant
from tiltyard.league.events import fixtures, forgetting, pins, references, roster, submissions, trials
from tiltyard.league.events.models import Event, Fixture, Flag, RosterRow
from tiltyard.league.play import hooks as play_hooks
from tiltyard.league.play.models import Game

entry_hooks.version_created.register(submissions.enforce)
entry_hooks.version_created.register(pins.note_new_version)
entry_hooks.loading_version.register(submissions.require_contract)
entry_hooks.version_checked.register(submissions.note_verdict)
entry_hooks.version_checked.register(references.note_verdict)
play_hooks.deal_is_needed.register(fixtures.needs_deal)


@statements.compiled
def _fixture_of(game_id: int) -> QuerySet[Fixture]:
    return Fixture.objects.filter(game=game_id).select_related("white__entry", "black__entry")


@play_hooks.game_starting.register
def check_commits(game: Game) -> bool:
    if game.kind == Game.Kind.TOURNAMENT and (fixture := next(iter(_fixture_of(game.pk)), None)):
        pins.check_commits((fixture.white, fixture.black), timezone.now())
        return True
    return False


@play_hooks.game_ended.register
def score_fixture(game: Game) -> None:
    if game.kind == Game.Kind.TOURNAMENT:
        fixtures.note_ending(game)
    elif game.kind == Game.Kind.SPARRING:
        trials.note_ending(game)


@account_hooks.deleting_account.register
def leave_competitions(user: User) -> None:
    forgetting.forget_person(user, timezone.now())


@entry_hooks.entrant_closed.register
def forget_entrant(entrant: Entrant, eraser: Eraser) -> None:
    forgetting.forget_entrant(entrant, eraser, timezone.now())


@account_hooks.exporting_account.register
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
        "rosters": list(
            roster.rows_of(user).values(
                "email", "name", "roster_id", competition=F("event__competition__name")
            )
        ),
        "flags": list(
            Flag.objects.filter(raised_by=user).values("game", "evaluation_game", "reason", "verdict")
        ),
    }


@account_hooks.is_expected.register
def is_on_a_roster(addresses: list[str]) -> bool:
    return RosterRow.objects.filter(email__in=addresses, event__phase__in=Event.LIVE).exists()
