"""What analysis says of one position."""

from dataclasses import dataclass

import chess

from tiltyard.scoring.acpl import CLAMP, clamp, mate_value


@dataclass(frozen=True)
class Evaluation:
    # From White's side, and never beyond 1000 either way.
    centipawns: int
    # Moves to mate, negative when Black gives it. 0 on the board; `centipawns` then says who won.
    mate: int | None = None
    # The best play, in UCI. Empty when the game is over.
    line: tuple[str, ...] = ()

    @property
    def best_move(self) -> str | None:
        return self.line[0] if self.line else None

    @classmethod
    def of(cls, centipawns: int | None, mate: int | None, line: tuple[str, ...]) -> "Evaluation":
        if mate is not None:
            return cls(mate_value(mate), mate, line)
        if centipawns is None:
            raise ValueError("an evaluation needs centipawns or a mate")
        return cls(clamp(centipawns), None, line)


def evaluate_ending(board: chess.Board) -> Evaluation | None:
    """The value of a position that needs no engine."""
    if board.is_checkmate():
        return Evaluation(-CLAMP if board.turn == chess.WHITE else CLAMP, mate=0)
    if board.is_stalemate() or board.is_insufficient_material():
        return Evaluation(0)
    return None


def position_key(fen: str) -> str:
    """Drops the move number. The fifty-move counter stays, because Stockfish's evaluation depends on it."""
    fields = fen.split()
    return " ".join([*fields[:5], "1"]) if len(fields) == 6 else " ".join(fields)
