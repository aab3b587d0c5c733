"""A game's moves, as one viewer may see them. An agent's output is for its owner and organisers only."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, TypeVar

from django.db.models import Q

from tiltyard.games import Colour, Result, Termination
from tiltyard.games.picture import Shown
from tiltyard.league.entries.models import Viewer
from tiltyard.league.play.events import public_notes
from tiltyard.league.play.models import Game
from tiltyard.league.play.withholding import is_withheld, withheld
from tiltyard.records.game import Failure, GameRecord, MoveRecord

Turn = TypeVar("Turn", MoveRecord, Failure)


@dataclass
class GameView:
    start_fen: str
    moves: list[MoveRecord] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    # The seats whose output the viewer may read, and all that each printed (once the game is over).
    own: frozenset[Colour] = frozenset()
    outputs: dict[Colour, str] = field(default_factory=dict)
    # "waiting", "loading", "playing", "paused" or "ended".
    stage: str = "waiting"
    # While it is played: the clocks, and when they were read, in milliseconds since 1970.
    clocks_ms: dict[str, int | None] = field(default_factory=dict)
    at_ms: int | None = None
    # Ask the stream for what comes after this.
    last_event: int = 0
    # A plug-in's first position.
    start: Shown | None = None
    # Whether all that could reveal its deal has been left out.
    withheld: bool = False


def own_colours(game: Game, viewer: Viewer | None) -> frozenset[Colour]:
    if viewer is None or not viewer.is_authenticated:
        return frozenset()
    if viewer.is_organiser:
        return frozenset(Colour)
    own = game.seats.filter(Q(entry__entrant__members=viewer) | Q(entry__competition__organisers=viewer))
    return frozenset(map(Colour, own.values_list("colour", flat=True)))


def view_of(game: Game, viewer: Viewer | None) -> GameView:
    """For a game in any state. The caller has already asked `Game.objects.visible_to(viewer)`."""
    own = own_colours(game, viewer)
    if not game.is_over:
        view = _view_from_events(game, own)
        if game.deal:
            record = withheld(_as_record(game, view, Result.NONE, Termination.STOPPED, ""))
            view.moves, view.failures, view.start, view.withheld = (
                record.moves,
                record.failures,
                record.start,
                True,
            )
        return view
    record = record_of(game, own)
    return GameView(
        record.start_fen,
        record.moves,
        record.failures,
        own,
        {colour: seat.output for colour, seat in record.seats.items() if colour in own},
        "ended",
        last_event=game.last_event,
        start=record.start,
        withheld=bool(game.deal) and record.deal is None,
    )


def record_of(game: Game, own: Collection[Colour] = ()) -> GameRecord:
    """The record of a game that is over, with today's names and any corrected result.

    For many games, use `.with_seats().prefetch_related("attempts")`.
    """
    stored = next(attempt.record for attempt in game.attempts.all() if attempt.number == game.attempt)
    current = {
        "white": game.white.name,
        "black": game.black.name,
        "result": game.result,
        "reason": game.reason,
    }
    record = redacted(GameRecord.model_validate((stored or {}) | current), own)
    return withheld(record) if is_withheld(game) else record


def redacted(record: GameRecord, own: Collection[Colour]) -> GameRecord:
    moves = [
        move if mover in own else _public(move)
        for move, mover in zip(record.moves, record.movers(), strict=True)
    ]
    failures = [failure if failure.colour in own else _public(failure) for failure in record.failures]
    seats = {
        colour: seat if colour in own else seat.model_copy(update={"output": ""})
        for colour, seat in record.seats.items()
    }
    return record.model_copy(update={"moves": moves, "failures": failures, "seats": seats})


def record_from_events(game: Game, result: Result, termination: Termination, reason: str) -> GameRecord:
    """For a game that ends without word from its referee."""
    view = _view_from_events(game, frozenset(Colour))
    if game.is_behind:
        saved = game.attempts.get(number=game.attempt).checkpoint or []
        view.moves += map(MoveRecord.model_validate, saved[len(view.moves) :])
    return _as_record(game, view, result, termination, reason)


def _as_record(
    game: Game, view: GameView, result: Result, termination: Termination, reason: str
) -> GameRecord:
    return GameRecord(
        number=game.pk,
        game=game.game_type,
        white=game.white.name,
        black=game.black.name,
        start_fen=view.start_fen,
        result=result,
        termination=termination,
        reason=reason,
        moves=view.moves,
        failures=view.failures,
        rules=game.rules.rule_set,
        seed=game.seed,
        started_at=game.started_at,
        tags=game.tags,
        plugin=game.played.facts if game.game_key else None,
        start=view.start,
        deal=game.deal or None,
    )


def _public(turn: Turn) -> Turn:
    if not (turn.output or turn.notes):
        return turn
    return turn.model_copy(update={"output": "", "notes": public_notes(turn.notes)})


def _view_from_events(game: Game, own: frozenset[Colour]) -> GameView:
    view = GameView(game.start_fen or game.played.start_fen, own=own, last_event=game.last_event)
    for event in game.events.filter(attempt=game.attempt, number__lte=game.last_event).order_by("number"):
        data: dict[str, Any] = event.data | (event.private if event.data.get("colour") in own else {})
        data |= event.sealed or {}
        if event.kind == "started" and "shown" in data:
            view.start = Shown.model_validate(data["shown"])
        elif event.kind == "move":
            view.moves.append(MoveRecord.model_validate(data))
        elif event.kind == "failure":
            view.failures.append(Failure.model_validate(data))
        elif event.kind == "loading":
            view.stage = "loading"
        elif event.kind == "paused":
            view.stage, view.at_ms = "paused", None
        elif event.kind == "resumed":
            view.stage, view.at_ms = "playing", data["at_ms"]
        if "clocks_ms" in data:
            view.stage, view.clocks_ms, view.at_ms = "playing", data["clocks_ms"], data["at_ms"]
    return view
