"""Between a fixture and the games that try to play it."""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet

from tiltyard.competitions import state as core
from tiltyard.competitions.gauntlet import Leg, leg_of
from tiltyard.competitions.knockout import armageddon_rules
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import Gauntlet, Knockout
from tiltyard.competitions.state import Progress
from tiltyard.games import Colour, Result, Termination
from tiltyard.league import statements
from tiltyard.league.entries.models import Version
from tiltyard.league.events import audit
from tiltyard.league.events.jobs import mail_about_postponement
from tiltyard.league.events.models import Event, Fixture, Pairing, Stage
from tiltyard.league.events.waking import wake
from tiltyard.league.jobs import stopping
from tiltyard.league.play.creating import Side, create_game
from tiltyard.league.play.models import Game
from tiltyard.league.play.results import award_result, correct_result, hold, stop_game
from tiltyard.league.play.withholding import new_deal
from tiltyard.rulesets import RuleSet

POSTPONED = "Match postponed because of a platform problem. The organisers have been notified."
_LEFT = "An entrant left the competition, and forfeits this game."
# The most games that one transaction starts or stops, so that nobody waits long for the database.
BATCH = 10


def tags_of(event: Event, pairing: Pairing) -> dict[str, str]:
    stage = event.plan.stages[pairing.round.stage.index]
    return {"event": f"{event.plan.name}: {stage.title}", "round": f"{pairing.round.number}.{pairing.board}"}


def launch(event: Event, games: Iterable[tuple[core.Pairing, core.Fixture]]) -> None:
    for pairing, fixture in games:
        _launch(event, pairing, fixture)


@statements.compiled
def _to_launch(fixture_id: int) -> QuerySet[Fixture]:
    return Fixture.objects.filter(pk=fixture_id).select_related("pairing__round__stage", "white", "black")


@statements.compiled
def _version(version_id: int) -> QuerySet[Version]:
    return Version.objects.filter(pk=version_id).select_related("entry")


def _launch(event: Event, pairing: core.Pairing, fixture: core.Fixture) -> None:
    """Every try is a new game: it has full clocks, and an earlier one's late result finds no fixture."""
    plan = event.plan
    (row,) = _to_launch(fixture.id)
    stage = plan.stages[row.pairing.round.stage.index]
    clocks: tuple[RuleSet | None, RuleSet | None] = (None, None)
    if fixture.armageddon and isinstance(stage, Knockout):
        clocks = armageddon_rules(stage, plan.rules)
    (white,), (black,) = (_version(pairing.versions[each] or 0) for each in (fixture.white, fixture.black))
    seed = None
    if isinstance(stage, Gauntlet):
        leg = _leg_of(plan, row)
        seed, row.deal = leg.seed, f"{leg.deal:x}" if plan.played.facts.secret else ""
    elif plan.played.facts.secret and not row.deal:
        row.deal = new_deal()
        row.pairing.fixtures.filter(armageddon=row.armageddon, deal="").update(deal=row.deal)
    is_rated = not (
        event.is_season or plan.is_private or fixture.armageddon or row.white.house or row.black.house
    )
    row.game = create_game(
        Side(white, clocks[0]),
        Side(black, clocks[1]),
        kind=Game.Kind.TOURNAMENT,
        competition=event.competition,
        rules=plan.rules,
        rated=is_rated,
        start_fen=fixture.opening,
        seed=seed,
        deal=row.deal,
        tags=tags_of(event, row.pairing),
    )
    row.progress = Progress.PLAYING
    statements.save(row, ["game_id", "progress", "deal"])


def _leg_of(plan: Plan, row: Fixture) -> Leg:
    played_in = row.pairing.round
    colour, opponent = (
        (Colour.WHITE, row.black) if row.white_id == row.pairing.first_id else (Colour.BLACK, row.white)
    )
    return leg_of(
        plan, played_in.stage.index, opponent.house, played_in.number, colour, played_in.stage.secret
    )


def needs_deal(deal: str) -> bool:
    """In a gauntlet everyone meets the same deals, so all are needed until it ends."""
    in_gauntlet = Q(pairing__round__stage__secret__gt="", pairing__round__stage__finished_at=None)
    open_fixtures = Fixture.objects.filter(~Q(progress=Progress.DONE) | in_gauntlet, deal=deal)
    if open_fixtures.exclude(event__phase=Event.Phase.CANCELLED).exists():
        return True
    # A team that is given longer has no fixtures until then, and may be the only one that met this deal.
    running = Stage.objects.filter(secret__gt="", finished_at=None, event__phase=Event.Phase.RUNNING)
    annulled = Game.objects.filter(kind=Game.Kind.TOURNAMENT, fixture=None, deal=deal)
    return running.exists() and annulled.filter(competition__in=running.values("event__competition")).exists()


@statements.compiled
def _playing(game_id: int) -> QuerySet[Fixture]:
    return Fixture.objects.filter(game=game_id, progress=Progress.PLAYING)


def note_ending(game: Game) -> None:
    """In the transaction of the game's result. It takes no lock on the event, which the director may hold."""
    for fixture in _playing(game.pk):
        changes: dict[str, object] = {"progress": Progress.WAITING}
        if game.status == Game.Status.FINISHED:
            changes = {"progress": Progress.DONE, "result": game.result}
        elif not _was_stopped_on_request(game):
            changes |= {"faults": fixture.faults + 1, "faulted_at": game.finished_at}
        statements.update(Fixture, {"game_id": game.pk, "progress": Progress.PLAYING}, **changes)
        wake(fixture.event_id)


def _was_stopped_on_request(game: Game) -> bool:
    """By an organiser, or with a worker that was told to stop: this one, or one that left cleanly."""
    left = game.attempts.filter(number=game.attempt, worker__stopped_at__isnull=False, worker__crashed=False)
    return game.termination == Termination.STOPPED or stopping.is_set() or left.exists()


def forfeit(fixture_id: int, result: Result, now: datetime, reason: str = _LEFT) -> None:
    """A result that its game has just reached stands."""
    fixture = Fixture.objects.get(pk=fixture_id)
    hold(fixture.game_id or 0)
    fixture.refresh_from_db()
    if fixture.progress != Progress.DONE:
        settle(fixture, result, reason, now, is_forfeit=True)


def settle(fixture: Fixture, result: Result, reason: str, now: datetime, *, is_forfeit: bool = False) -> None:
    """Every result that is ruled comes through here, so the fixture and its game always say the same."""
    if fixture.game:
        award_result(fixture.game, result, reason, now)
    Fixture.objects.filter(pk=fixture.pk).update(
        progress=Progress.DONE, result=result.value, forfeit=is_forfeit
    )


def annul(fixture: Fixture, reason: str, now: datetime) -> None:
    """Its game no longer counts, and it waits for a new one with all its tries."""
    game = fixture.game
    if fixture.deal and not needs_deal(fixture.deal):
        # Everyone has seen it by now.
        Fixture.objects.filter(pk=fixture.pk).update(deal="")
    if game and not stop_game(game, reason, now=now) and game.status == Game.Status.FINISHED:
        correct_result(game, Result.NONE, reason)
    Fixture.objects.filter(pk=fixture.pk).update(
        progress=Progress.WAITING,
        result=Result.NONE.value,
        forfeit=False,
        faults=0,
        faulted_at=None,
        game=None,
    )


@transaction.atomic
def stop_some(event: Event, now: datetime) -> bool:
    """A batch of a cancelled event's games. Returns whether there were any."""
    games = list(Game.objects.unfinished().filter(fixture__event=event)[:BATCH])
    for game in games:
        stop_game(game, "The competition was cancelled.", now=now)
    return bool(games)


def postpone(event: Event, fixture_id: int, now: datetime) -> None:
    fixture = Fixture.objects.get(pk=fixture_id)
    fixture.progress = Progress.POSTPONED
    fixture.save(update_fields=["progress"])
    audit.record(event, None, "postponed", f"{fixture}, after {fixture.faults} platform faults.", now)
    mail_about_postponement.enqueue(fixture.pk)
