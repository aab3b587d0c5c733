"""An organiser's hand on one game: scoring it, correcting it, or having it played again."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db.models import F

from tiltyard.competitions.knockout import needless_armageddon, winner
from tiltyard.competitions.stages import Knockout
from tiltyard.competitions.state import Progress
from tiltyard.faults import RefusedError
from tiltyard.games import Result
from tiltyard.league.accounts.models import User
from tiltyard.league.events import audit, fixtures
from tiltyard.league.events.models import Event, Fixture
from tiltyard.league.events.organising import acting
from tiltyard.league.events.states import load_pairing

_SETTLED = "The next round of the knockout is already paired, so who went on from this match cannot change."
_NEEDLESS = "After a ruling on the match, this armageddon does not count."


def score(event: Event, actor: User, fixture: Fixture, result: Result, reason: str, now: datetime) -> None:
    """NONE makes the game void. A game that was never played out changes no Elo rating."""
    with _ruling(event, actor, fixture) as held:
        was = f"Was {fixture.result}" if fixture.progress == Progress.DONE else f"Was {fixture.progress}"
        went_on = winner(load_pairing(fixture.pairing)) if _decided_a_later_round(fixture) else None
        fixtures.settle(fixture, result, f"An organiser set this result: {reason}", now)
        if went_on and went_on != winner(load_pairing(fixture.pairing)):
            raise RefusedError(_SETTLED)
        _record(held, actor, "corrected", fixture, f"{was}, now {result.value}. {reason}", now)
        _strike_needless_armageddon(held, fixture, now)
        if (
            isinstance(fixture.pairing.round.stage.plan, Knockout)
            and winner(load_pairing(fixture.pairing)) is None
        ):
            _reopen(held, fixture)


def replay(event: Event, actor: User, fixture: Fixture, reason: str, now: datetime) -> None:
    """With the same colours, opening and versions, and with all its tries anew."""
    with _ruling(event, actor, fixture) as held:
        if _decided_a_later_round(fixture):
            raise RefusedError(_SETTLED)
        if left := next((each for each in (fixture.white, fixture.black) if not each.is_active), None):
            raise RefusedError(
                f"{left} is {left.status}, and would forfeit. Reinstate them first, or set a result."
            )
        _reopen(held, fixture)
        fixtures.annul(fixture, f"An organiser had this game played again: {reason}", now)
        _record(held, actor, "replayed", fixture, reason, now)
        _strike_needless_armageddon(held, fixture, now)


@contextmanager
def _ruling(event: Event, actor: User, fixture: Fixture) -> Iterator[Event]:
    with acting(event, actor) as held:
        if not held.fixtures.filter(pk=fixture.pk).exists():
            raise RefusedError(_NEEDLESS)
        fixture.refresh_from_db()
        Event.objects.filter(pk=held.pk).update(rulings=F("rulings") + 1)
        yield held


def _record(
    event: Event, actor: User | None, action: str, fixture: Fixture, detail: str, now: datetime
) -> None:
    audit.record(
        event, actor, action, f"{fixture}. {detail}", now, concerns=(fixture.white_id, fixture.black_id)
    )


def _strike_needless_armageddon(event: Event, fixture: Fixture, now: datetime) -> None:
    if needless := needless_armageddon(load_pairing(fixture.pairing)):
        row = event.fixtures.get(pk=needless.id)
        fixtures.annul(row, _NEEDLESS, now)
        _record(event, None, "struck out", row, _NEEDLESS, now)
        row.delete()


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
