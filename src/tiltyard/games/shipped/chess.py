"""Chess. A game is drawn without a claim at the third occurrence of a position, or the hundredth quiet ply,
unless the rule set says otherwise.

A move is exact UCI, such as `e2e4` or `e7e8q`. The view is a FEN.
"""

import copy

import chess

TITLE = "Chess"
SEATS = ("White", "Black")

VALUES = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}


class State:
    def __init__(self, seed: int, position: str = chess.STARTING_FEN) -> None:
        self.board = chess.Board(position)

    def __deepcopy__(self, memo: object) -> "State":
        twin = copy.copy(self)
        # No position from before the last capture or pawn move can come again.
        twin.board = self.board.copy(stack=self.board.halfmove_clock)
        return twin

    def to_move(self) -> int:
        return int(self.board.turn == chess.BLACK)

    def legal_moves(self) -> list[str]:
        return [move.uci() for move in self.board.legal_moves]

    def play(self, move: str) -> None:
        self.board.push(chess.Move.from_uci(move))

    def scores(self) -> list[float] | None:
        board = self.board
        if board.is_checkmate():
            return [self.to_move(), 1 - self.to_move()]
        is_drawn = board.is_stalemate() or board.is_insufficient_material() or board.halfmove_clock >= 100
        return [0.5, 0.5] if is_drawn or board.is_repetition(3) else None

    def view(self, seat: int | None) -> str:
        return self.board.fen()

    def evaluate(self, seat: int) -> float:
        own, count = seat == 0, self.board.pieces_mask
        lead = sum(
            value * (count(kind, own).bit_count() - count(kind, not own).bit_count())
            for kind, value in VALUES.items()
        )
        return lead / (abs(lead) + 5)

    def gain(self, move: str) -> float:
        """Mate, or the material that it takes and promotes to."""
        board, parsed = self.board, chess.Move.from_uci(move)
        taken = chess.PAWN if board.is_en_passant(parsed) else board.piece_type_at(parsed.to_square)
        board.push(parsed)
        mates = board.is_checkmate()
        board.pop()
        promoted = VALUES[parsed.promotion] - 1 if parsed.promotion else 0
        return 1000 if mates else (VALUES[taken] if taken else 0) + promoted
