"""One attempt at a game, on a worker: hands it to a pool, and writes down what comes back."""

import contextlib
import logging
import time

from django.db import DatabaseError, IntegrityError, InterfaceError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from tiltyard.faults import Outage, PlatformFault, RefusedError
from tiltyard.games import Colour, Termination
from tiltyard.league import logs, statements
from tiltyard.league.catalogue import scanning
from tiltyard.league.entries import bundles
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.jobs import stopping
from tiltyard.league.jobs.context import cluster, pool, this_worker
from tiltyard.league.jobs.models import Worker
from tiltyard.league.play import hooks
from tiltyard.league.play.creating import seats_of
from tiltyard.league.play.models import Attempt, Game, Seat
from tiltyard.league.play.results import hold, record_fault
from tiltyard.league.play.scribe import Scribe
from tiltyard.players import base as players
from tiltyard.records.game import GameRecord
from tiltyard.referee.scoresheet import cancelled
from tiltyard.referee.spec import GameSpec
from tiltyard.work.fitness import Streak, is_fault_of_file

log = logging.getLogger(__name__)

_SAVE_PATIENCE_S = 120
# Up to this attempt, a game is not charged for one that a failing worker could not even begin.
_FREE_ATTEMPTS = 10
_LOBBY_ATTEMPTS = 3
_WORKER_STOPPED = "The worker stopped in the middle of the game."


def play_attempt(game_id: int, attempt: int) -> None:
    with logs.about(game=game_id):
        _attempt(game_id, attempt)


def abandon_attempt(game_id: int, attempt: int, outage: Outage | None = None) -> None:
    """Its worker or node is gone. Where there is another, a Lobby game is replayed rather than cancelled."""
    game = hold(game_id, attempt)
    if game is None or not game.attempts.filter(number=attempt).exists():
        return
    is_wanted = game.kind == Game.Kind.LOBBY and game.status == Game.Status.RUNNING
    if is_wanted and attempt < _LOBBY_ATTEMPTS and Worker.objects.alive(timezone.now()).exists():
        Game.objects.filter(pk=game_id, max_attempts=attempt).update(max_attempts=attempt + 1)
    is_free = outage is None or attempt <= _FREE_ATTEMPTS
    record_fault(game_id, attempt, str(outage or _WORKER_STOPPED), interrupted=is_free)


def _attempt(game_id: int, attempt: int) -> None:
    game = _begin(game_id, attempt)
    if game is None:
        return
    scribe = Scribe(game)
    # A node minds its own fitness.
    streak = Streak() if cluster() else this_worker
    try:
        record = _play(game, scribe)
    except Outage as outage:
        scribe.write_all()
        with transaction.atomic():
            abandon_attempt(game_id, attempt, outage)
        return
    except (PlatformFault, RefusedError) as fault:
        # Both versions passed their checks, so whatever is refused now has changed on our side.
        streak.note_game(str(fault))
        is_free = isinstance(fault, bundles.NotHereNow) and attempt <= _FREE_ATTEMPTS
        scribe.write_all()
        record_fault(game_id, attempt, str(fault), interrupted=stopping.is_set() or is_free)
        return
    except Exception as error:
        streak.note_game(f"{type(error).__name__}: {error}")
        scribe.write_all()
        raise
    if record is None:
        return
    streak.note_record(record, game.played)
    if is_fault_of_file(record, game.played):
        scanning.report(game.game_type, record.reason.removeprefix(cancelled("").reason))
    if stopping.is_set() and record.termination in (Termination.STOPPED, Termination.CANCELLED):
        scribe.write_all()
        record_fault(game_id, attempt, "The worker was shut down.", interrupted=True)
    elif record.termination is Termination.STOPPED and game.kind == Game.Kind.HOUSE:
        _save(
            scribe, record.model_copy(update={"reason": "The house agents gave up their core to other work."})
        )
    else:
        _save(scribe, record)


def _begin(game_id: int, attempt: int) -> Game | None:
    worker_id = taker.worker_id if (taker := cluster()) else this_worker.id
    try:
        with transaction.atomic():
            game = hold(game_id, attempt)
            if game is None:
                return None
            statements.insert([Attempt(game_id=game_id, number=attempt, worker_id=worker_id)])
    except IntegrityError:
        # The job is running for the second time, so the first time was cut short.
        record_fault(game_id, attempt, _WORKER_STOPPED, interrupted=True)
        return None
    return game


def _play(game: Game, scribe: Scribe) -> GameRecord | None:
    if any(hooks.game_starting(game)) and not _if_current(game.pk, game.attempt):
        return None
    is_house = game.kind == Game.Kind.HOUSE
    runner, spec, outages = pool(for_entrants=not is_house), spec_of(game), list[Outage]()
    with contextlib.ExitStack() as stack:
        for context in filter(None, hooks.around_game(game, spec)):
            spec = stack.enter_context(context)
        stack.enter_context(scribe.writing())
        # A game may last hours, and needs no connection of its own meanwhile.
        if not connection.in_atomic_block:
            connection.close()
        record = runner.play(
            spec, on_event=scribe.take, stop=scribe.stop, background=is_house, on_outage=outages.append
        )
    if outages and not stopping.is_set():
        raise outages[0]
    if record.termination is not Termination.STOPPED:
        bundles.confirm_intact(blaming=bool(record.failures))
    return record if record.node else record.model_copy(update=this_worker.stamp)


def spec_of(game: Game) -> GameSpec:
    seats = {seat.colour: seat for seat in seats_of(game.pk)}
    shared = (seat.rules for seat in seats.values() if seat.rules_id == game.rules_id)
    return GameSpec(
        game=game.played.key,
        white=_seat(seats[Colour.WHITE]),
        black=_seat(seats[Colour.BLACK]),
        rules=(next(shared, None) or game.rules).rule_set,
        start_fen=game.start_fen or None,
        seed=game.seed,
        rated=game.rated or game.kind == Game.Kind.TOURNAMENT,
        number=game.pk,
        tags=game.tags,
        deal=int(game.deal, 16) if game.deal else None,
    )


def _seat(seat: Seat) -> players.Seat:
    return players.Seat(load_agent(seat.version), seat.rules.rule_set, seat.thinking_s)


@statements.compiled
def _if_current(game_id: int, attempt: int) -> QuerySet[Game, tuple[int]]:
    return Game.objects.unfinished().filter(pk=game_id, attempt=attempt).values_list("pk")


def _save(scribe: Scribe, record: GameRecord) -> None:
    """A game that was played out is worth waiting for the database."""
    game, deadline = scribe.game, time.monotonic() + _SAVE_PATIENCE_S
    while True:
        try:
            if not scribe.record(record) and record.termination is not Termination.STOPPED:
                log.warning(
                    "game %s: the result of attempt %s came too late, and is refused", game.pk, game.attempt
                )
            return
        except (DatabaseError, InterfaceError):
            if time.monotonic() > deadline or stopping.wait(0.5):
                raise
            connection.close()
