"""Every way that a game ends. Each holds the game's row, so exactly one of them takes effect."""

import logging
from collections.abc import Callable
from datetime import datetime

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from tiltyard.faults import RefusedError
from tiltyard.games import Colour, Result, Termination, get_game
from tiltyard.league import database, statements
from tiltyard.league.play import events, hooks, ratings
from tiltyard.league.play.creating import queue_attempt
from tiltyard.league.play.models import Attempt, Game
from tiltyard.league.play.records import record_from_events, redacted
from tiltyard.records.game import GameRecord

log = logging.getLogger(__name__)

NOT_YOUR_FAULT = (
    "Cancelled because of a platform problem. It is not either agent's fault: "
    "nobody loses, and no rating changes."
)
REPLAYING = "A platform problem, which is not either agent's fault, interrupted the game. It starts again."
_AT_THE_END = (*events.PROGRESS, "rated", "finished_at", "result", "termination", "reason")


def hold(game_id: int, attempt: int | None = None) -> Game | None:
    """Locks the game, unless it is over or has gone on to another attempt."""
    return next(iter(_locked(game_id) if attempt is None else _locked(game_id, attempt)), None)


@statements.compiled
def _locked(game_id: int, attempt: int | None = None) -> QuerySet[Game]:
    games = Game.objects.select_for_update().unfinished().filter(pk=game_id)
    return games if attempt is None else games.filter(attempt=attempt)


@transaction.atomic
def record_result(game_id: int, attempt: int, record: GameRecord, now: datetime | None = None) -> bool:
    """Returns False, and changes nothing, for an attempt that is no longer the current one."""
    game = hold(game_id, attempt)
    if game:
        record_held(game, record, now)
    return game is not None


def record_held(game: Game, record: GameRecord, now: datetime | None = None, last_fen: str = "") -> None:
    """Whoever knows the last position saves it the playing of every move again."""
    if record.termination is Termination.CANCELLED:
        _replay_or_cancel(game, record.reason, now, interrupted=False)
    else:
        _end(game, record, now, last_fen=last_fen)


@transaction.atomic
def complete_record(
    game_id: int, attempt: int, played: GameRecord, moves_by: Callable[[datetime], int]
) -> None:
    """Gives a game that was stopped while unwatched the moves that had been played by then."""
    game = Game.objects.select_for_update().filter(pk=game_id, attempt=attempt, is_behind=True).first()
    if game is None or game.finished_at is None:
        return
    # Locked before asking who has left, so that `forget_output` comes wholly before or after.
    record = GameRecord.model_validate(game.attempts.select_for_update().get(number=attempt).record)
    moves = played.moves[: max(moves_by(game.finished_at), len(record.moves))]
    if len(moves) >= len(record.moves):
        failures = [
            failure for failure in played.failures if failure.ply < len(moves) or failure in record.failures
        ]
        record = record.model_copy(update={"moves": moves, "failures": failures, "start": played.start})
        staying = game.seats.filter(entry__entrant__deleted_at=None).values_list("colour", flat=True)
        _close_attempt(game, redacted(record, list(map(Colour, staying))), game.finished_at)
        _show_last_position(game, record)
    game.is_behind = False
    game.save()
    game.events.filter(kind="ended").delete()
    game.last_event = game.events.aggregate(last=Max("number", default=0))["last"]
    _skip_unwritten(game, record, game.events.filter(attempt=attempt, kind="move").count())
    events.append(game, [events.ending_of(game)])


@transaction.atomic
def record_fault(
    game_id: int, attempt: int, fault: str, now: datetime | None = None, *, interrupted: bool = False
) -> bool:
    """Replays the game if it has attempts left, and otherwise cancels it.

    A game that is interrupted while it still waits for a core goes back in the queue, and uses up nothing.
    """
    game = hold(game_id, attempt)
    if game:
        _replay_or_cancel(game, fault, now, interrupted=interrupted)
    return game is not None


def _replay_or_cancel(game: Game, fault: str, now: datetime | None, *, interrupted: bool) -> None:
    attempt = game.attempt
    log.warning("game %s: platform fault in attempt %s: %s", game.pk, attempt, fault, extra={"game": game.pk})
    Attempt.objects.update_or_create(game=game, number=attempt, defaults={"fault": fault})
    record = record_from_events(game, Result.NONE, Termination.CANCELLED, NOT_YOUR_FAULT)
    never_began = interrupted and game.status == Game.Status.QUEUED
    if not never_began and game.attempt >= game.max_attempts:
        _end(game, record, now)
        return
    _close_attempt(game, record, now or timezone.now())
    game.attempt, game.is_behind = game.attempt + 1, False
    game.max_attempts += never_began
    game.status, game.plies, game.started_at = Game.Status.QUEUED, 0, None
    game.fen, game.scene = "" if game.game_key else game.start_fen or game.played.start_fen, None
    game.save()
    if not never_began:
        replay = {"attempt": game.attempt, "delay_s": game.replay_delay_s, "reason": REPLAYING}
        events.append(game, [events.Draft("replay", replay), events.Draft("waiting")])
    queue_attempt(game, 0 if never_began else game.replay_delay_s)


@transaction.atomic
def stop_game(
    game: Game,
    reason: str = "The game was stopped.",
    result: Result = Result.NONE,
    now: datetime | None = None,
) -> bool:
    """Ends a queued or running game at once: cancelled, or with a result that an arbiter awards.

    Its worker sees that within a second, and lets the agents go. Returns False if it was already over.
    """
    held = hold(game.pk)
    if held:
        _end(held, record_from_events(held, result, Termination.STOPPED, reason), now, is_ruled=True)
    game.refresh_from_db()
    return held is not None


@transaction.atomic
def correct_result(game: Game, result: Result, reason: str) -> None:
    """Changes the result of a game that is over, and every rating that followed. NONE makes it void."""
    held = Game.objects.select_for_update().get(pk=game.pk)
    if not held.is_over:
        raise RefusedError("This game is not over yet. Stop it first.")
    held.result, held.reason = result.value, reason
    if result is not Result.NONE:
        held.status = Game.Status.FINISHED
    held.save()
    for seat in held.seats.all():
        seat.score, seat.rating_after = _score(held, seat.colour), None
        seat.save()
    if held.rated:
        ratings.recompute(held.white.entry.competition, held.game_type)
    game.refresh_from_db()


@transaction.atomic
def award_result(game: Game, result: Result, reason: str, now: datetime | None = None) -> None:
    """An arbiter's result, for a game in any state. NONE makes it void. One not played out is not rated."""
    held = Game.objects.select_for_update().get(pk=game.pk)
    if not held.is_over:
        held.rated = False
        _end(
            held,
            record_from_events(held, result, Termination.STOPPED, reason),
            now,
            is_ruled=True,
            is_awarded=True,
        )
        game.refresh_from_db()
        return
    if held.status == Game.Status.CANCELLED:
        held.rated, held.status, held.termination = False, Game.Status.FINISHED, Termination.STOPPED.value
        held.save()
        attempt = held.attempts.get(number=held.attempt)
        attempt.record = (attempt.record or {}) | {"termination": held.termination}
        attempt.save(update_fields=["record"])
    correct_result(game, result, reason)


def _end(
    game: Game,
    record: GameRecord,
    now: datetime | None,
    *,
    is_ruled: bool = False,
    is_awarded: bool = False,
    last_fen: str = "",
) -> None:
    """A game that is ended by a ruling stays behind until its worker calls `complete_record`."""
    if game.is_behind:
        _skip_unwritten(game, record, game.plies)
    game.is_behind = game.is_behind and is_ruled
    seats = ratings.seats_to_score(game.pk, rated=game.rated)
    # Read under the entries' locks, so that the order of finishing is the order of rating.
    game.finished_at = now or database.now()
    unplayed = record.result is Result.NONE and record.termination is not Termination.BOTH_FAILED
    game.status = Game.Status.CANCELLED if unplayed and not is_awarded else Game.Status.FINISHED
    game.result, game.termination, game.reason = record.result.value, record.termination.value, record.reason
    _show_last_position(game, record, last_fen)
    _close_attempt(game, record, game.finished_at)
    for seat in seats:
        seat.score = _score(game, seat.colour)
    if game.rated and seats[0].score is not None:
        ratings.apply(game, seats)
    for seat in seats:
        statements.save(seat, ["score", "rating_before", "rating_after"])
    events.append(game, [events.ending_of(game, seats)], _AT_THE_END)
    hooks.game_ended(game)
    level = logging.DEBUG if game.kind == Game.Kind.HOUSE else logging.INFO
    log.log(level, "game %s: %s, %s", game.pk, game.result, game.termination, extra={"game": game.pk})


def _skip_unwritten(game: Game, record: GameRecord, moves_written: int) -> None:
    """Leaves their numbers free, for play.retelling."""
    failures = game.events.filter(attempt=game.attempt, kind="failure").count() if record.failures else 0
    written = moves_written + failures
    game.last_event += max(0, len(record.moves) + len(record.failures) - written)


def _show_last_position(game: Game, record: GameRecord, fen: str = "") -> None:
    if shown := record.moves[-1].shown if record.moves else record.start:
        scene = shown.spectator.model_dump(mode="json", exclude_defaults=True)
        game.plies, game.scene = len(record.moves), events.storable(scene)
    elif game.plies != len(record.moves):
        game.plies, game.fen = len(record.moves), fen or _last_fen(record)


def _last_fen(record: GameRecord) -> str:
    position = get_game(record.game).start(record.start_fen)
    for move in record.moves:
        position.push(move.uci)
    return position.fen()


def _score(game: Game, colour: str) -> float | None:
    if game.result == Result.NONE or game.kind == Game.Kind.PRACTICE:
        return None
    return Result(game.result).points(Colour(colour))


def _close_attempt(game: Game, record: GameRecord, now: datetime) -> None:
    stored = record.model_dump(mode="json", exclude_defaults=True) | {"format": record.format}
    ending = {"ended_at": now, "record": events.storable(stored), "checkpoint": None}
    # The game's row is held, so nobody makes the attempt meanwhile.
    if not statements.update(Attempt, {"game_id": game.pk, "number": game.attempt}, **ending):
        Attempt.objects.create(game=game, number=game.attempt, **ending)
