"""What a prompt template is given. Models are tuned on these strings, so no byte of them may change."""

from collections.abc import Sequence

import chess

NAMES = (
    "board_utf", "board_ascii", "FEN", "side_to_move", "last_move", "legal_moves_uci", "legal_moves_san",
    "move_history_uci", "move_history_san", "legal_moves_uci_list", "legal_moves_san_list",
    "move_history_uci_list", "move_history_san_list", "first_legal_move",
)  # fmt: skip
_NO_MOVES = "(no moves yet)"


def prompt_variables(start_fen: str, history: Sequence[str]) -> dict[str, str | list[str]]:
    board = chess.Board(start_fen)
    history_san = [board.san_and_push(chess.Move.from_uci(move)) for move in history]
    legal = list(board.legal_moves)
    legal_uci, legal_san = [move.uci() for move in legal], [board.san(move) for move in legal]
    mover, waiter = ("White", "Black") if board.turn == chess.WHITE else ("Black", "White")
    return {
        "board_utf": _framed_board(board),
        "board_ascii": board.unicode(empty_square="⭘"),
        "FEN": board.fen(),
        "side_to_move": mover,
        "last_move": f"{waiter} played {history_san[-1]}" if history else "(start of game)",
        "legal_moves_uci": " ".join(legal_uci),
        "legal_moves_san": " ".join(legal_san),
        "move_history_uci": " ".join(history) or _NO_MOVES,
        "move_history_san": " ".join(history_san) or _NO_MOVES,
        "legal_moves_uci_list": legal_uci,
        "legal_moves_san_list": legal_san,
        "move_history_uci_list": list(history),
        "move_history_san_list": history_san,
        "first_legal_move": legal_uci[0] if legal_uci else "",
    }


def _framed_board(board: chess.Board) -> str:
    files = "   " + "".join(f" {name} " for name in chess.FILE_NAMES) + "  "
    edge = "   +" + "-" * 24 + "+"
    rows = board.unicode(empty_square="·").splitlines()
    ranks = [f"{8 - index} | {'  '.join(row.split())} | {8 - index}" for index, row in enumerate(rows)]
    return "\n".join([files, edge, *ranks, edge, files])
