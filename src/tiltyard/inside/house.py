"""The runner for house:random and house:greedy. A move depends only on the seed and the position."""

import random
from collections.abc import Callable
from typing import Any

import chess

from . import breakthrough

_WIN = 1000
_VALUES = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}


def load(config: dict[str, Any]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    greedy = {"random": False, "greedy": True}[config["house"]]
    score_moves = {"chess": _score_chess, "breakthrough": _score_breakthrough}[config["game"]]

    def handle(request: dict[str, Any]) -> dict[str, Any]:
        scores = score_moves(request["fen"], greedy)
        best = max(scores.values())
        ties = sorted(move for move, score in scores.items() if score == best)
        return {"move": random.Random(f"{request['seed']} {request['fen']}").choice(ties)}

    return handle


def _score_chess(fen: str, greedy: bool) -> dict[str, int]:
    board = chess.Board(fen)
    return {move.uci(): _chess_gain(board, move) if greedy else 0 for move in list(board.legal_moves)}


def _chess_gain(board: chess.Board, move: chess.Move) -> int:
    taken = chess.PAWN if board.is_en_passant(move) else board.piece_type_at(move.to_square)
    board.push(move)
    mates = board.is_checkmate()
    board.pop()
    if mates:
        return _WIN
    return (_VALUES[taken] if taken else 0) + (_VALUES[move.promotion] - 1 if move.promotion else 0)


def _score_breakthrough(fen: str, greedy: bool) -> dict[str, int]:
    board = breakthrough.Board(fen)
    return {breakthrough.uci(move): _step_gain(board, move[1]) if greedy else 0 for move in board.moves()}


def _step_gain(board: breakthrough.Board, target: int) -> int:
    progress = board.progress(target)
    if progress == 7:
        return _WIN
    if board.cells[target] == board.enemy:
        # The best capture is of the piece that is nearest to winning. Taking the last piece is a capture too.
        return 100 - progress
    return progress
