"""One game's board and clocks, drawn in the terminal as it is played."""

import threading
import time

from rich.console import Group, RenderableType
from rich.text import Text

from tiltyard.cli.terminal import out
from tiltyard.files import printable
from tiltyard.games import Colour, get_game
from tiltyard.records.events import Event, Loading, Moved, Paused, Resumed, Started, Waiting
from tiltyard.records.pgn import first_move_number
from tiltyard.referee.spec import GameSpec

_FIGURES = dict(zip("KQRBNP", "♚♛♜♝♞♟", strict=True))
# Breakthrough's letters are colours, and its pieces are drawn as pawns.
_AS_CHESS = {"breakthrough": {"W": "P", "B": "p"}}
_DARK, _LIGHT, _MOVED = "color(94)", "color(137)", "color(100)"
_MOVES_SHOWN = 6


class LiveBoard:
    """`follow` is called by the game's thread, and `render` by the terminal's."""

    def __init__(self, spec: GameSpec) -> None:
        self._spec = spec
        self._lock = threading.Lock()
        self._status = "Starting the agents..."
        self._reset()

    def _reset(self) -> None:
        self._position = get_game(self._spec.game).start(self._spec.start_fen)
        self._number = first_move_number(self._position.fen())
        self._moves: list[str] = []
        self._last_move = ""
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
                self._status = ""
            elif isinstance(event, Moved):
                number = f"{self._number}. " if event.colour is Colour.WHITE else ""
                self._moves.append(number + self._position.notation(event.move.uci))
                self._number += event.colour is Colour.BLACK
                self._position.push(event.move.uci)
                self._last_move = event.move.uci
            if isinstance(event, Started | Moved):
                self._clocks_ms, self._since = event.clocks_ms, time.monotonic()

    def render(self) -> RenderableType:
        with self._lock:
            pieces = self._position.pieces()
            ranks = [
                Text.assemble(f"{rank} ", *(self._square(file + rank, pieces) for file in "abcdefgh"))
                for rank in "87654321"
            ]
            return Group(
                self._player(Colour.BLACK),
                *ranks,
                Text("   " + "  ".join("abcdefgh")),
                self._player(Colour.WHITE),
                Text(self._status or " ".join(self._moves[-_MOVES_SHOWN:]), style="dim"),
            )

    def _square(self, name: str, pieces: dict[str, str]) -> Text:
        letter = pieces.get(name, "")
        if out.no_color or not out.color_system or not out.encoding.startswith("utf"):
            return Text(f" {letter or '.'} ")
        letter = _AS_CHESS.get(self._spec.game, {}).get(letter, letter)
        shade = _LIGHT if (ord(name[0]) + int(name[1])) % 2 else _DARK
        if name in (self._last_move[:2], self._last_move[2:4]):
            shade = _MOVED
        ink = "color(231)" if letter.isupper() else "color(16)"
        return Text(f" {_FIGURES.get(letter.upper(), ' ')} ", style=f"{ink} on {shade}")

    def _player(self, colour: Colour) -> Text:
        to_move = self._since is not None and self._position.turn is colour
        line = f"{'>' if to_move else ' '} {printable(self._spec.seats[colour].agent.name)}"
        if (clock_ms := self._clocks_ms.get(colour)) is not None:
            thought_s = time.monotonic() - self._since if to_move and self._since else 0
            tenths = max(0, int(clock_ms / 100 - 10 * thought_s))
            line = f"{line:<18} {tenths // 600}:{tenths % 600 / 10:04.1f}"
        return Text(line, style="bold" if to_move else "")
