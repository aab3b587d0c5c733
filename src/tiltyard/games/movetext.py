"""Splitting PGN into games, for any of our games.

python-chess's reader knows only chess, keeps no line numbers, and passes over words that are not
moves, so that a damaged game reads as a shorter one.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import chess

from tiltyard.faults import InputError
from tiltyard.games.base import Game, Position
from tiltyard.games.chess import CHESS

_TOKENS = re.compile(
    r"""
      (?P<tag>\[[ \t]*(?P<name>\w[\w+\#=:-]*+)[ \t]*
        "(?P<value>(?:\\.|"(?![ \t]*\])|[^"\n]){0,4000}+)"[ \t]*\])
    | (?P<comment>\{(?:[^}\n]++|\n(?!\[Event[ ]))*+\})
    | (?P<ignored>^%.*|;.*|\$\d+|[!?]+|e\.p\.|[+=/-]{1,3}(?!\S)(?<!--))
    | (?P<open>\() | (?P<close>\))
    | (?P<result>1-0|0-1|1/2-1/2|½-½|1/2(?!\S)|\*)
    | (?P<number>\d++(?:[.…]+|(?!\S))|[.…]+)
    | (?P<unclosed>\{(?:[^\n]++|\n(?!\[Event[ ]))*+|\[.*)
    | (?P<word>[^\s{()\[;$!?*]+|\S)
    """,
    re.VERBOSE | re.MULTILINE,
)
_SQUARE = re.compile(r"[a-h][1-8]")
_COMMENT_LIMIT = 10_000
_FIGURINES = str.maketrans("♔♕♖♗♘♚♛♜♝♞–‑", "KQRBNKQRBN--")


@dataclass
class WrittenMove:
    text: str
    line: int
    comment: str = ""


@dataclass
class WrittenGame:
    """A game's main line as it is written. Nothing has been checked against the rules yet."""

    line: int
    tags: dict[str, str] = field(default_factory=dict)
    moves: list[WrittenMove] = field(default_factory=list)
    result: str | None = None
    numbered: bool = False

    @property
    def is_prose(self) -> bool:
        """A title or a remark between two games."""
        return not (self.tags or any(self.numbered or _SQUARE.search(move.text) for move in self.moves))


class WrittenError(InputError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def split_games(text: str) -> Iterator[WrittenGame]:
    return (game for game in _split(text) if not game.is_prose)


def _split(text: str) -> Iterator[WrittenGame]:
    """A game ends at its result, or where the next one's tags begin."""
    game: WrittenGame | None = None
    line, counted, depth, opened = 1, 0, 0, 0
    for token in _TOKENS.finditer(text):
        kind = token.lastgroup
        if kind == "number" and game and not depth and _begins_again(token, game):
            yield game
            game = None
        if kind == "ignored" or (kind == "number" and token[0] != "1."):
            continue
        line += text.count("\n", counted, token.start())
        counted = token.start()
        if kind == "comment":
            if game and game.moves and not depth and len(game.moves[-1].comment) < _COMMENT_LIMIT:
                game.moves[-1].comment += token[0][1:-1] + " "
            continue
        if game and kind == "tag" and (game.moves or token["name"] == "Event" in game.tags):
            yield _closed(game, opened if depth else None)
            game, depth = None, 0
        game = game or WrittenGame(line)
        if kind == "tag":
            game.tags[token["name"]] = re.sub(r'\\(["\\])', r"\1", token["value"])
        elif kind == "number":
            game.numbered = True
        elif kind == "open":
            opened = opened if depth else line
            depth += 1
        elif depth:
            depth -= kind == "close"
        elif kind == "result":
            game.result = "1/2-1/2" if token[0] in ("½-½", "1/2") else token[0]
            yield game
            game = None
        else:
            game.moves.append(WrittenMove(token[0], line))
    if game:
        yield _closed(game, opened if depth else None)


def _begins_again(number: re.Match[str], game: WrittenGame) -> bool:
    """A bare list of openings has no results: each line just starts from move 1."""
    return (
        number[0] == "1." and bool(game.moves) and not game.tags and number.string[number.start() - 1] == "\n"
    )


def _closed(game: WrittenGame, open_variation_line: int | None) -> WrittenGame:
    """A bracket that is never closed has swallowed the rest of the game, which must not pass unseen."""
    if open_variation_line is not None:
        game.moves.append(WrittenMove("(", open_variation_line))
    return game


def play_through(written: WrittenGame, game: Game) -> tuple[str, list[str], str]:
    """The first position, the moves in UCI, and the last position. Raises WrittenError."""
    try:
        position = game.start(written.tags.get("FEN") or None)
    except InputError as error:
        raise WrittenError(written.line, str(error)) from None
    start_fen = position.fen()
    play, fen = _chess_reader(start_fen) if game is CHESS else _plain_reader(position)
    moves = []
    for ply, move in enumerate(written.moves, 1):
        try:
            moves.append(play(move.text))
        except ValueError as error:
            cause = "ambiguous" if isinstance(error, chess.AmbiguousMoveError) else "not a legal move"
            raise WrittenError(move.line, f"ply {ply}, {move.text[:40]!r}, is {cause} in {fen()}.") from None
    return start_fen, moves, fen()


_Reader = tuple[Callable[[str], str], Callable[[], str]]


def _chess_reader(start_fen: str) -> _Reader:
    board = chess.Board(start_fen)

    def play(text: str) -> str:
        move = board.parse_san(text.translate(_FIGURINES).removesuffix("e.p.").rstrip("+#"))
        if not move:
            raise ValueError("a null move")
        board.push(move)
        return move.uci()

    return play, board.fen


def _plain_reader(position: Position) -> _Reader:
    def play(text: str) -> str:
        move = re.sub(r"[-x+#]", "", text)
        if not position.is_legal(move):
            raise ValueError(text)
        position.push(move)
        return move

    return play, position.fen
