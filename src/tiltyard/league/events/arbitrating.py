"""An organiser's hand on one game: scoring it, correcting it, or having it played again."""

from datetime import datetime

from django.db.models import F

from tiltyard.competitions.knockout import winner
from tiltyard.competitions.stages import Knockout
from tiltyard.competitions.state import Progress
from tiltyard.faults import RefusedError
from tiltyard.games import Result
from tiltyard.league.accounts.models import User
from tiltyard.league.events import audit, fixtures
from tiltyard.league.events.models import Event, Fixture
from tiltyard.league.events.organising import acting
from tiltyard.league.events.states import load_state
from tiltyard.league.play.models import Game
from tiltyard.league.play.results import correct_result

_SETTLED = "The next round of the knockout is already paired, so who went on from this match cannot change."


def score(event: Event, actor: User, fixture: Fixture, result: Result, reason: str, now: datetime) -> None:
    """NONE makes the game void. A game that was never played out changes no Elo rating."""
    with acting(event, actor) as held:
        fixture.refresh_from_db()
        was = f"Was {fixture.result}" if fixture.progress == Progress.DONE else f"Was {fixture.progress}"
        went_on = _winner_of(held, fixture) if _decided_a_later_round(fixture) else None
        _overrule(fixture, result, f"An organiser set this result: {reason}", now)
        Fixture.objects.filter(pk=fixture.pk).update(
            progress=Progress.DONE, result=result.value, forfeit=False
        )
        if went_on and went_on != _winner_of(held, fixture):
            raise RefusedError(_SETTLED)
        audit.record(
            held,
            actor,
            "corrected",
            f"{fixture}. {was}, now {result.value}. {reason}",
            now,
            concerns=(fixture.white_id, fixture.black_id),
        )
        if isinstance(fixture.pairing.round.stage.plan, Knockout) and _winner_of(held, fixture) is None:
            _reopen(held, fixture)


def replay(event: Event, actor: User, fixture: Fixture, reason: str, now: datetime) -> None:
    """With the same colours, opening and versions, and with all its tries anew."""
    with acting(event, actor) as held:
        fixture.refresh_from_db()
        if _decided_a_later_round(fixture):
            raise RefusedError(_SETTLED)
        _reopen(held, fixture)
        _overrule(fixture, Result.NONE, f"An organiser had this game played again: {reason}", now)
        Fixture.objects.filter(pk=fixture.pk).update(
            progress=Progress.WAITING,
            result=Result.NONE.value,
            forfeit=False,
            faults=0,
            faulted_at=None,
            game=None,
        )
        audit.record(
            held,
            actor,
            "replayed",
            f"{fixture}. {reason}",
            now,
            concerns=(fixture.white_id, fixture.black_id),
        )


def _overrule(fixture: Fixture, result: Result, reason: str, now: datetime) -> None:
    Event.objects.filter(pk=fixture.event_id).update(rulings=F("rulings") + 1)
    fixtures.stop(fixture, reason, now)
    if fixture.game and fixture.game.status == Game.Status.FINISHED:
        correct_result(fixture.game, result, reason)


def _reopen(event: Event, fixture: Fixture) -> None:
    stage = fixture.pairing.round.stage
    if event.stages.filter(index__gt=stage.index).exists():
        raise RefusedError(
            "The next stage has begun, so this one can have no more games. Set a result instead."
        )
    event.stages.filter(pk=stage.pk).update(finished_at=None)
    Event.objects.filter(pk=event.pk).update(phase=Event.Phase.RUNNING)


def _decided_a_later_round(fixture: Fixture) -> bool:
    played_in = fixture.pairing.round
    later = played_in.stage.rounds.filter(number__gt=played_in.number)
    return isinstance(played_in.stage.plan, Knockout) and later.exists()


def _winner_of(event: Event, fixture: Fixture) -> int | None:
    played_in = fixture.pairing.round
    pairings = load_state(event).stages[played_in.stage.index].rounds[played_in.number - 1].pairings
    return winner(pairings[fixture.pairing.board - 1])
