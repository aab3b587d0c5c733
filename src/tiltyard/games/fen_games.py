"""What Chess and Breakthrough share: a position is a FEN, and a record holds only the moves."""

import re
from collections.abc import Callable, Mapping
from functools import cache

from tiltyard.games.base import SHIPPED, Colour, Game, GameFacts, GameFile, Position
from tiltyard.games.picture import Picture, Piece

_BOARD = ("#f0ddbb", "#b68e68")
# The shape and colour of each letter.
Looks = Mapping[str, tuple[str, str]]


class FenPosition:
    scores: list[float] | None = None

    def fen(self) -> str:
        raise NotImplementedError

    def view(self, colour: Colour | None) -> str:
        return self.fen()

    def shown(self) -> None:
        return None


def fen_game(
    title: str, parse: Callable[[str], Position], check_fens: tuple[str, ...], pieces: Looks
) -> Game:
    """The first of `check_fens` is the start."""
    name = title.lower()

    @cache
    def drawn() -> dict[str, Piece]:
        return {
            letter: Piece.model_validate({"shape": shape, "colour": colour})
            for letter, (shape, colour) in pieces.items()
        }

    source = (SHIPPED / f"{name}.py").read_text(encoding="utf-8")
    return Game(
        name=name,
        key=name,
        facts=GameFacts(title=title),
        rules=source.split('"""')[1],
        file=GameFile(name, f"{name}.py", source),
        begin=lambda fen, deal: parse(fen),
        start_fen=check_fens[0],
        check_fens=check_fens,
        draw=lambda fen, last_move: _draw(drawn(), fen, last_move),
    )


def _draw(pieces: dict[str, Piece], fen: str, last_move: str) -> Picture:
    """Any position can be drawn, legal or not."""
    ranks = re.sub(r"[1-8]", lambda gap: "." * int(gap[0]), fen.partition(" ")[0]).split("/")
    squares = (last_move[:2], last_move[2:4]) if last_move else ()
    return Picture.model_construct(
        grid=list(ranks),
        pieces=pieces,
        board=_BOARD,
        columns=list("abcdefgh"),
        rows=list("87654321"),
        marks=[(8 - int(square[1]), "abcdefgh".index(square[0])) for square in squares],
    )
