"""The board of either game, as HTML. Squares and pieces are placed by classes in board.css."""

from functools import cache
from urllib.parse import quote

import chess
import chess.svg
from markupsafe import Markup

from tiltyard.games import Game

# Games whose FEN letters are not chess's borrow its images.
_BORROWED_PIECES = {"breakthrough": {"W": "P", "B": "p"}}


def borrowed_pieces(game: Game) -> dict[str, str]:
    return _BORROWED_PIECES.get(game.name, {})


def board(game: Game, fen: str, *, last_move: str = "", flipped: bool = False) -> Markup:
    """A still picture of one position."""
    borrowed = borrowed_pieces(game)
    touched = (last_move[:2], last_move[2:4]) if last_move else ()
    marks = [_placed("last", square) for square in touched]
    pieces = [
        _placed(_piece_class(borrowed.get(letter, letter)), square) for square, letter in _placement(fen)
    ]
    return Markup('<div class="board{}" role="img" aria-label="{} position {}">{}</div>').format(
        " flipped" if flipped else "", game.title, fen, Markup().join(marks + pieces)
    )


@cache
def piece_styles() -> str:
    """A style sheet with python-chess's piece images, which are Colin M.L. Burnett's."""
    rules = []
    for letter in "KQRBNPkqrbnp":
        image = quote(chess.svg.piece(chess.Piece.from_symbol(letter)), safe=" =:/,;")
        rules.append(f'.{_piece_class(letter)} {{ background-image: url("data:image/svg+xml,{image}"); }}\n')
    return "".join(rules)


def _placement(fen: str) -> list[tuple[str, str]]:
    """Reads the first field alone, so that any position can be drawn, legal or not."""
    found = []
    for rank, row in zip("87654321", fen.partition(" ")[0].split("/"), strict=False):
        cells = "".join(" " * int(letter) if letter in "12345678" else letter for letter in row)
        found += [(file + rank, cell) for file, cell in zip("abcdefgh", cells, strict=False) if cell != " "]
    return found


def _piece_class(letter: str) -> str:
    return f"{'w' if letter.isupper() else 'b'}{letter.upper()}"


def _placed(kind: str, square: str) -> Markup:
    return Markup('<i class="{} f{} r{}"></i>').format(kind, square[:1], square[1:])
