"""The events that an unwatched game never wrote, made from its record for a stream that comes late."""

from collections.abc import Iterator

from tiltyard.games import Colour
from tiltyard.league.play import events
from tiltyard.league.play.models import Game, GameEvent
from tiltyard.league.play.records import record_of
from tiltyard.records.events import Failed, Moved, Started
from tiltyard.records.game import GameRecord


def retold(game: Game, numbers: range) -> list[GameEvent]:
    """Unsaved, for the numbers that were left free before the ending. Their times follow from the moves'."""
    record = record_of(game, list(Colour))
    drafter, at_ms = events.Drafter(game), (game.started_at or game.created_at).timestamp() * 1000
    drafts = []
    for event in _as_played(game, record):
        at_ms += event.move.ms if isinstance(event, Moved) else 0
        if draft := drafter.draft(event, round(at_ms)):
            drafts.append(draft)
    missing = zip(numbers, drafts[-len(numbers) :], strict=False)
    return [events.row_of(game, number, draft) for number, draft in missing]


def _as_played(game: Game, record: GameRecord) -> Iterator[Started | Moved | Failed]:
    position = None if record.plugin else game.played.start(record.start_fen)
    clocks = {seat.colour: seat.rules.rule_set.clock for seat in game.seats.all()}
    clocks_ms = {Colour(colour): round(it.base_s * 1000) if it else None for colour, it in clocks.items()}
    yield Started(record.start_fen, clocks_ms, record.start)
    for played, (move, colour) in enumerate(zip(record.moves, record.movers(), strict=True)):
        yield from (Failed(failure) for failure in record.failures if failure.ply == played)
        if position:
            position.push(move.uci)
        fen = position.fen() if position else move.shown.spectator.view if move.shown else ""
        clocks_ms = clocks_ms | {colour: move.clock_ms}
        yield Moved(played + 1, colour, move, fen, clocks_ms)
    yield from (Failed(failure) for failure in record.failures if failure.ply >= len(record.moves))
