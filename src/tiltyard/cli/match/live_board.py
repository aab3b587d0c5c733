"""One game's board and clocks, drawn in the terminal as it is played."""

import threading
import time

from rich.console import Group, RenderableType
from rich.text import Text

from tiltyard.cli.terminal import out
from tiltyard.files import printable
from tiltyard.games import Colour, get_game
from tiltyard.games.picture import Picture, Piece
from tiltyard.records.events import Event, Loading, Moved, Paused, Resumed, Started, Waiting
from tiltyard.records.pgn.writing import first_move_number
from tiltyard.referee.spec import GameSpec
from tiltyard.reports.painter import ground_at, hex_of, ink_on, pieces_of
from tiltyard.reports.replay import Follower, Frame, move_numbers

_GLYPHS = {
    "disc": "●", "ring": "○", "dot": "•", "square": "■", "cross": "✕", "hline": "───", "vline": "│",
    "card": "▮", "king": "♚", "queen": "♛", "rook": "♜", "bishop": "♝", "knight": "♞", "pawn": "♟",
}  # fmt: skip
_MARKED = "#a9b64a"
_MOVES_SHOWN = 6


class LiveBoard:
    """`follow` is called by the game's thread, and `render` by the terminal's."""

    def __init__(self, spec: GameSpec) -> None:
        self._spec = spec
        self._lock = threading.Lock()
        self._status = "Starting the agents..."
        self._reset()

    def _reset(self) -> None:
        game = get_game(self._spec.game)
        start = game.exact_start(self._spec.start_fen)
        self._follower = Follower(game.key, start, game.facts if game.is_plugin else None)
        self._shown = self._follower.shown(None)
        self._first_number = 1 if game.is_plugin else first_move_number(start)
        self._seats = {colour: f" ({game.facts.label(colour)})" * game.is_plugin for colour in Colour}
        self._frames: list[Frame] = []
        self._clocks_ms: dict[Colour, int | None] = {}
        self._since: float | None = None

    def follow(self, event: Event) -> None:
        with self._lock:
            if isinstance(event, Waiting | Paused):
                self._status, self._since = "Waiting for a free core...", None
            elif isinstance(event, Resumed):
                self._status, self._since = "", time.monotonic()
            elif isinstance(event, Loading):
                self._status = "Starting the agents..."
            elif isinstance(event, Started):
                self._reset()
                self._status, self._shown = "", self._follower.shown(event.shown)
            elif isinstance(event, Moved):
                self._frames.append(self._follower.frame(event.move))
                self._shown = self._frames[-1].shown
            if isinstance(event, Started | Moved):
                self._clocks_ms, self._since = event.clocks_ms, time.monotonic()

    def render(self) -> RenderableType:
        with self._lock:
            scene = self._shown.spectator
            return Group(
                self._player(Colour.BLACK),
                *(board_lines(scene.picture) if scene.picture else [Text(printable(scene.view))]),
                self._player(Colour.WHITE),
                Text(self._status or self._last_moves(), style="dim"),
            )

    def _last_moves(self) -> str:
        numbers = move_numbers((frame.colour for frame in self._frames), self._first_number)
        return " ".join(
            f"{number}. {frame.san}" if frame.colour is Colour.WHITE else frame.san
            for frame, number in list(zip(self._frames, numbers, strict=True))[-_MOVES_SHOWN:]
        )

    def _player(self, colour: Colour) -> Text:
        to_move = self._since is not None and self._shown.to_move == colour.seat
        line = (
            f"{'>' if to_move else ' '} {printable(self._spec.seats[colour].agent.name)}{self._seats[colour]}"
        )
        if (clock_ms := self._clocks_ms.get(colour)) is not None:
            thought_s = time.monotonic() - self._since if to_move and self._since else 0
            tenths = max(0, int(clock_ms / 100 - 10 * thought_s))
            line = f"{line:<18} {tenths // 600}:{tenths % 600 / 10:04.1f}"
        return Text(line, style="bold" if to_move else "")


def board_lines(picture: Picture) -> list[Text]:
    pieces = pieces_of(picture)
    has_colour = not out.no_color and out.color_system and out.encoding.startswith("utf")
    names = [piece.text for piece in pieces.values()] if has_colour else [*pieces]
    width = max(3, *(len(name) + 1 for name in ["", *names, *picture.columns]))
    margin = max((len(label) + 1 for label in picture.rows), default=0)
    lines = []
    for y, row in enumerate(picture.grid):
        line = Text(_one_line(picture.rows[y] if y < len(picture.rows) else "").ljust(margin))
        for x, cell in enumerate([*row, *[""] * (picture.width - len(row))]):
            ground = _MARKED if (y, x) in picture.marks else ground_at(picture, y, x)
            text, style = _face(pieces.get(cell), ground) if has_colour else (cell or ".", "")
            line.append(_one_line(text).center(width), style)
        lines.append(line)
    columns = "".join(_one_line(label).center(width) for label in picture.columns)
    return lines + [
        Text(text) for text in (" " * margin + columns, _one_line(picture.caption)) if text.strip()
    ]


def _face(piece: Piece | None, ground: str) -> tuple[str, str]:
    if piece is None:
        return "", f"on {_dimmed(ground)}"
    colour = hex_of(piece.colour)
    if piece.text and piece.shape in ("disc", "square", "card"):
        return piece.text, f"{ink_on(colour)} on {colour}"
    return piece.text or _GLYPHS.get(piece.shape, ""), f"{colour} on {_dimmed(ground)}"


def _dimmed(colour: str) -> str:
    """A glyph has no outline, so a white one needs a darker ground than on a page."""
    return "#" + bytes(part * 3 // 4 for part in bytes.fromhex(colour[1:])).hex()


def _one_line(text: str) -> str:
    return " ".join(printable(text).splitlines()).replace("\t", " ")
