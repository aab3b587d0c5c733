"""What went wrong in a game, judged from Stockfish's evaluations and the clocks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from tiltyard.analysis import Evaluation
from tiltyard.games import Colour, Result, Termination, get_game
from tiltyard.games.chess import CHESS
from tiltyard.records.game import GameRecord
from tiltyard.reports.replay import move_numbers, replay_of
from tiltyard.scoring.acpl import move_loss

DEFAULT_DEPTH = 12
LOST_CENTIPAWNS = 200
WON_CENTIPAWNS = 300
TIME_TROUBLE_SHARE = 0.1
REPETITIONS = (Termination.THREEFOLD_REPETITION, Termination.FIVEFOLD_REPETITION)
# How far a move must lower the winning chances, which run from -1 to 1. The curve and steps are lichess's.
_MARKS = ((0.3, "??"), (0.2, "?"), (0.1, "?!"))
_CHANCES_PER_CENTIPAWN = 0.00368208


@dataclass(frozen=True)
class ReviewedMove:
    # The number of plies played before it.
    ply: int
    colour: Colour
    # With its number, as in "12... Nf6".
    label: str
    ms: float
    clock_ms: int | None
    # The referee chose it, so it says nothing of the agent's play.
    substituted: bool
    # None in a game that Stockfish does not play.
    loss: int | None
    mark: str


@dataclass(frozen=True)
class TimeTrouble:
    first: ReviewedMove
    lowest_ms: int
    mistakes: int


def positions_of(record: GameRecord) -> list[str]:
    """The start position, and the one after each ply."""
    position = get_game(record.game).start(record.start_fen)
    fens = [position.fen()]
    for move in record.moves:
        position.push(move.uci)
        fens.append(position.fen())
    return fens


def positions_to_analyse(record: GameRecord) -> list[str]:
    is_chess = record.game == CHESS.name and not record.plugin
    return positions_of(record) if is_chess and record.moves else []


class GameReview:
    def __init__(self, record: GameRecord, evaluations: Mapping[str, Evaluation], source: str = "") -> None:
        self.record = record
        self.title = f"{source}, game {record.number}" if source else f"Game {record.number}"
        # None of either in a game that Stockfish does not play.
        self.fens = positions_to_analyse(record)
        self.evaluations = [evaluations[fen] for fen in self.fens]

    def value(self, ply: int, colour: Colour) -> int:
        """Centipawns for this side, after `ply` plies."""
        return self.evaluations[ply].centipawns * (1 if colour is Colour.WHITE else -1)

    @cached_property
    def moves(self) -> list[ReviewedMove]:
        replay = replay_of(self.record)
        numbers = move_numbers(replay.movers, replay.first_number)
        moves = []
        for ply, (move, number) in enumerate(zip(replay.frames, numbers, strict=True)):
            colour = move.colour
            label = f"{number}{'.' if colour is Colour.WHITE else '…'} {move.san}"
            loss, mark = self._judge(ply, colour) if self.evaluations else (None, "")
            moves.append(
                ReviewedMove(ply, colour, label, move.ms, move.clock_ms, move.substituted, loss, mark)
            )
        return moves

    def moves_of(self, colour: Colour) -> list[ReviewedMove]:
        return [move for move in self.moves if move.colour is colour]

    def _judge(self, ply: int, colour: Colour) -> tuple[int, str]:
        before, after = self.evaluations[ply : ply + 2]
        # If the value falls after Stockfish's own choice, it only saw further the second time.
        if before.best_move == self.record.moves[ply].uci:
            return 0, ""
        fall = _chances(self.value(ply, colour)) - _chances(self.value(ply + 1, colour))
        mark = next((mark for least, mark in _MARKS if fall >= least), "")
        return move_loss(before.centipawns, after.centipawns, colour), mark

    @property
    def loser(self) -> Colour | None:
        return next((colour for colour in Colour if self.record.result is Result.win_for(colour.other)), None)

    @cached_property
    def losing_move(self) -> ReviewedMove | None:
        """The move after which the loser's position stayed lost. None if it was not lost on the board."""
        if self.loser is None or not self.evaluations:
            return None
        held = [ply for ply in range(len(self.fens)) if self.value(ply, self.loser) > -LOST_CENTIPAWNS]
        if not held or held[-1] == len(self.moves):
            return None
        suspects = [move for move in self.moves_of(self.loser) if move.ply <= held[-1]]
        return next((move for move in reversed(suspects) if move.loss), None)

    @cached_property
    def missed_win(self) -> tuple[Colour, int] | None:
        """Who stood to win when the game was drawn, and the ply at which that was clearest.

        Stockfish is shown no history, so a repetition does not pull its value to zero.
        """
        if self.record.result is not Result.DRAW or not self.evaluations:
            return None
        first = len(self.moves) - 1
        if self.record.termination in REPETITIONS:
            placements = [fen.split()[:4] for fen in self.fens]
            first = min(first, placements.index(placements[-1]))
        ply = max(range(first, len(self.fens)), key=lambda ply: abs(self.evaluations[ply].centipawns))
        return next(((colour, ply) for colour in Colour if self.value(ply, colour) >= WON_CENTIPAWNS), None)

    def time_trouble(self, colour: Colour) -> TimeTrouble | None:
        timed = [(move, move.clock_ms) for move in self.moves_of(colour) if move.clock_ms is not None]
        if not timed:
            return None
        seat = self.record.seats.get(colour)
        start_ms = seat.rules.clock.base_s * 1000 if seat and seat.rules.clock else timed[0][1]
        short = [(move, clock_ms) for move, clock_ms in timed if clock_ms < TIME_TROUBLE_SHARE * start_ms]
        if not short:
            return None
        mistakes = sum(move.mark in ("?", "??") for move, _ in short)
        return TimeTrouble(short[0][0], min(clock_ms for _, clock_ms in short), mistakes)


def _chances(centipawns: int) -> float:
    return math.tanh(_CHANCES_PER_CENTIPAWN * centipawns / 2)
